"""What the aim campaign's forms share: their record of events, and their talk with the campaign."""

import json
import queue
import sys
import threading
import urllib.request
from collections.abc import Callable
from typing import Any

Part = dict[str, Any]
"""One control or container of a scene: its kind, name, style, options and children."""

COMMANDS = [f"Command {number}" for number in range(3)]
"""The items of a form's one menu."""


class Form:
    """A window that shows scenes, and reports what its controls receive."""

    def __init__(self) -> None:
        self.clicks: list[str] = []
        self.fields: dict[str, Callable[[], str]] = {}
        self.places: dict[str, Callable[[], list[int] | None]] = {}

    def show(self, scene: list[Part], number: int) -> None:
        """Replaces the window's content with a scene."""
        raise NotImplementedError

    def run_when_idle(self, work: Callable[[], None]) -> None:
        """Runs work on the main thread, once the toolkit has handled its events. Any thread may call this."""
        raise NotImplementedError

    def build(self, part: Part) -> Any:
        """Builds a part, with the method that is named after its kind."""
        return getattr(self, part["kind"])(part)

    def record_pad(self, is_primary: bool, distance: float) -> None:
        """Records which button was used on the pad, and how far it was dragged."""
        self.clicks.append(f"Pad {'left' if is_primary else 'right'} {round(distance)}")

    def start_reporting(self) -> None:
        """Starts the thread that sends reports to the address in the first argument, and gets commands in return."""
        threading.Thread(target=self.exchange, daemon=True).start()

    def exchange(self) -> None:
        """Sends a report and carries out the command in its answer, over and over."""
        reports: queue.Queue[dict[str, Any]] = queue.Queue()
        while True:
            self.run_when_idle(lambda: reports.put(self.report()))
            with urllib.request.urlopen(sys.argv[1], json.dumps(reports.get()).encode()) as response:
                command = json.load(response)
            if "scene" in command:
                self.replace_scene(command)

    def replace_scene(self, command: dict[str, Any]) -> None:
        """Forgets the old scene's controls, and shows the new one."""

        def replace() -> None:
            self.fields.clear()
            self.places.clear()
            self.show(command["scene"], command["number"])

        self.run_when_idle(replace)

    def report(self) -> dict[str, Any]:
        """Returns the clicks since the last report, each field's value, and where each button of the window is."""
        clicks, self.clicks = self.clicks, []
        values = {name: read() for name, read in self.fields.items()}
        places = {name: place for name, locate in self.places.items() if (place := locate())}
        return {"clicks": clicks, "values": values, "places": places}
