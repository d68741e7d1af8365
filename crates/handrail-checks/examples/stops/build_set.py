"""Builds the set of control labels on which `measure_stops` measures the person-only stops.

The labels come from the gettext catalogues of Debian 12 packages, which this downloads and unpacks without installing.
`verdicts.tsv` has a model-labelled role and verdict for each English label, and its translations inherit both. It names
a label by its package, its catalogue and a hash of its message id, so the repository holds none of the strings.

The set is held out: do not tune the detector on these packages.
"""

import argparse
import csv
import hashlib
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

VERDICTS = Path(__file__).with_name("verdicts.tsv")
# The locale that stands for each language but English, which the message ids are in.
LOCALES = {"de": "de", "fr": "fr", "es": "es", "pt": "pt_BR", "zh": "zh_CN", "ja": "ja"}
# The packages that mark a mnemonic with `&`. GTK uses `_`.
QT_PACKAGES = {"dolphin", "kwalletmanager", "plasma-discover-common"}
# How many hexadecimal digits of a message id's SHA-256 name it.
HASH_DIGITS = 10
# The first bytes of a little-endian catalogue.
LITTLE_ENDIAN_MAGIC = b"\xde\x12\x04\x95"
# What gettext puts between a message's context and its text.
CONTEXT_SEPARATOR = "\x04"
# What KDE puts between a translation and its scripted form.
SCRIPT_SEPARATOR = "|/|"


@dataclass(frozen=True)
class Verdict:
    """One row of `verdicts.tsv`."""

    package: str
    catalogue: str
    # The hash of the message id, with its context if it has one.
    hash: str
    # How the label was found: `random` by sampling, or `hard` by searching for words that suggest a stop.
    sample: str
    role: str
    # `stop` or `allow`.
    verdict: str


@dataclass(frozen=True)
class Message:
    """One entry of a catalogue, without its context."""

    english: str
    translation: str


def read_verdicts() -> list[Verdict]:
    """Returns the rows of `verdicts.tsv`."""
    with VERDICTS.open(encoding="utf-8", newline="") as file:
        return [Verdict(**row) for row in csv.DictReader(file, delimiter="\t")]


def unpack(package: str, folder: Path) -> None:
    """Downloads a package and unpacks it as `folder`, unless that exists."""
    if folder.exists():
        return
    print(f"Downloading with apt-get, into {folder}: {package}", file=sys.stderr)
    folder.parent.mkdir(parents=True, exist_ok=True)
    # The folder appears only when it is complete, so an interrupted run leaves nothing that looks finished.
    with tempfile.TemporaryDirectory(dir=folder.parent) as name:
        scratch = Path(name)
        # As root, apt-get warns on every download that its own user cannot write here.
        download = subprocess.run(["apt-get", "download", package], cwd=scratch, capture_output=True, text=True)
        if download.returncode != 0:
            sys.exit(f"{download.stderr}Could not download {package}. It may help to run apt-get update.")
        (archive,) = scratch.glob("*.deb")
        subprocess.run(["dpkg", "--extract", archive, scratch / "files"], check=True)
        (scratch / "files").rename(folder)


def read_entries(path: Path) -> Iterator[tuple[bytes, bytes]]:
    """Yields each message id of a `.mo` file with its translation. Python's gettext has no way to list them."""
    data = path.read_bytes()
    order = "<" if data.startswith(LITTLE_ENDIAN_MAGIC) else ">"
    count, ids_table, translations_table = struct.unpack_from(f"{order}3I", data, 8)

    def read_string(table: int, index: int) -> bytes:
        """Returns a string by its place in a table of lengths and offsets."""
        length, start = struct.unpack_from(f"{order}2I", data, table + 8 * index)
        return data[start : start + length]

    for index in range(count):
        yield read_string(ids_table, index), read_string(translations_table, index)


@cache
def read_catalogue(folder: Path, catalogue: str, locale: str) -> dict[str, Message]:
    """Returns an unpacked package's messages by their hashes, or none if it lacks the catalogue."""
    messages = {}
    for path in sorted(folder.rglob(f"{locale}/LC_MESSAGES/{catalogue}.mo")):
        for message_id, translation in read_entries(path):
            key = hashlib.sha256(message_id).hexdigest()[:HASH_DIGITS]
            english = message_id.decode().rpartition(CONTEXT_SEPARATOR)[2]
            messages[key] = Message(english, translation.decode().partition(SCRIPT_SEPARATOR)[0])
    return messages


def find_labels(folder: Path, verdict: Verdict) -> dict[str, str]:
    """Returns a verdict's label in each language that has it."""
    labels = {}
    for language, locale in LOCALES.items():
        message = read_catalogue(folder, verdict.catalogue, locale).get(verdict.hash)
        if message is not None:
            labels["en"] = message.english
            labels[language] = message.translation
    return labels


def accessible_name(label: str, package: str) -> str:
    """Returns a label on one line and without mnemonic markers. A doubled marker stands for the character itself."""
    marker = "&" if package in QT_PACKAGES else "_"
    return re.sub(r"[\t\r\n]+", " ", re.sub(f"{marker}(.)", r"\1", label))


def main() -> None:
    """Writes the set, and says how many verdicts matched no message."""
    parser = argparse.ArgumentParser(description="Builds the set of control labels that measure_stops reads.")
    parser.add_argument("folder", type=Path, help="where to unpack the packages and write labels.tsv")
    folder: Path = parser.parse_args().folder

    verdicts = read_verdicts()
    lines = ["language\tpackage\tsample\trole\tverdict\tname"]
    unmatched = 0
    for verdict in verdicts:
        unpacked = folder / "packages" / verdict.package
        unpack(verdict.package, unpacked)
        labels = find_labels(unpacked, verdict)
        if not labels:
            unmatched += 1
        for language, label in labels.items():
            name = accessible_name(label, verdict.package)
            lines.append("\t".join([language, verdict.package, verdict.sample, verdict.role, verdict.verdict, name]))

    (folder / "labels.tsv").write_text("\n".join(lines) + "\n", encoding="utf-8")
    if unmatched:
        print(f"{unmatched} of {len(verdicts)} labels are not in these versions of the packages.", file=sys.stderr)


if __name__ == "__main__":
    main()
