"""Runs LibreOffice Writer for the aim campaign, and reports how its dialogs formatted the text: office.py ADDRESS."""

import subprocess
import time
from collections.abc import Callable
from typing import Any

import uno
from campaign import Form, Part

CONNECTION = "pipe,name=campaign;urp"
HUNDREDTHS_OF_MM_PER_INCH = 2540

# The controls of the dialogs, in the order in which the campaign uses them, with the property that each sets.
LENGTHS = {"Before text": "ParaLeftMargin", "After text": "ParaRightMargin", "Above paragraph": "ParaTopMargin"}
ALIGNMENTS = {1: "Right", 2: "Justified", 3: "Center"}
SWITCHES = {"Keep with next paragraph": "ParaKeepTogether", "Outline": "CharContoured", "Shadow": "CharShadowed"}


def connect() -> Any:
    """Starts LibreOffice, and returns its desktop object once it listens."""
    subprocess.Popen(["soffice", "--nologo", "--nodefault", "--norestore", f"--accept={CONNECTION}"])
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", local)
    while True:
        try:
            context = resolver.resolve(f"uno:{CONNECTION};StarOffice.ComponentContext")
            return context.ServiceManager.createInstanceWithContext("com.sun.star.frame.Desktop", context)
        except uno.getClass("com.sun.star.connection.NoConnectException"):
            time.sleep(0.1)


class Office(Form):
    """A Writer document of one selected paragraph. Its scenes are Writer's own dialogs."""

    def __init__(self) -> None:
        super().__init__()
        self.document = connect().loadComponentFromURL("private:factory/swriter", "_blank", 0, ())

    def run_when_idle(self, work: Callable[[], None]) -> None:
        work()

    def show(self, scene: list[Part], number: int) -> None:
        self.document.Text.String = f"Scene {number}"
        self.document.CurrentController.select(self.document.Text)

    def report(self) -> dict[str, Any]:
        """Reports all the formatting as one click, and removes it for the next batch."""
        text = self.document.Text.createTextCursorByRange(self.document.Text)
        settings = []
        for name, key in LENGTHS.items():
            if length := getattr(text, key):
                settings.append(f"{name} {length / HUNDREDTHS_OF_MM_PER_INCH:.1f}")
        if text.ParaAdjust in ALIGNMENTS:
            settings.append(ALIGNMENTS[text.ParaAdjust])
        settings += [name for name, key in SWITCHES.items() if getattr(text, key)]
        for key in [*LENGTHS.values(), "ParaAdjust", *SWITCHES.values()]:
            text.setPropertyToDefault(key)
        return {"clicks": [", ".join(settings)] if settings else [], "values": {}, "places": {}}


Office().exchange()
