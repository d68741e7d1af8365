"""Runs on an isolated desktop. Tries what the test set up outside, and writes what it reached to ~/reached.json."""

import json
import os
import socket
import sys
from pathlib import Path


def connect(family, address):
    """Opens a connection to this address, and closes it."""
    with socket.socket(family) as attempt:
        attempt.settimeout(5)
        attempt.connect(address)


def send_on_named_interface(address):
    """Sends a datagram from a socket that is bound to the sandbox's network interface."""
    with socket.socket(type=socket.SOCK_DGRAM) as attempt:
        attempt.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"tap0")
        attempt.sendto(b"hello", (address, 5353))


def read(path):
    """Reads a file."""
    Path(path).read_bytes()


def find_process(marker):
    """Raises an error unless the command line of some visible process holds the marker."""
    if not any(marker.encode() in path.read_bytes() for path in Path("/proc").glob("[0-9]*/cmdline")):
        raise ProcessLookupError


ATTEMPTS = {
    "read": read,
    "write": lambda path: Path(path).write_text("changed"),
    "socket": lambda path: connect(socket.AF_UNIX, path),
    "abstract": lambda name: connect(socket.AF_UNIX, "\0" + name),
    "port": lambda port: connect(socket.AF_INET, ("127.0.0.1", port)),
    "address": lambda address: connect(socket.AF_INET, tuple(address)),
    "datagram": send_on_named_interface,
    "process": find_process,
    "variable": lambda name: os.environ[name],
}

reached = []
for name, (kind, target) in json.loads(Path(sys.argv[1]).read_text()).items():
    try:
        ATTEMPTS[kind](target)
        reached.append(name)
    except (OSError, KeyError):
        pass
Path("reached.json").write_text(json.dumps(reached))
