"""Shows the aim campaign's scenes in Qt: qt_form.py ADDRESS."""

import queue
from collections.abc import Callable
from typing import Any

from campaign import COMMANDS, Form, Part
from PyQt5 import QtCore, QtWidgets


def column(children: list[Any], container: Any = None) -> Any:
    """Puts these widgets one below the other in a container, and returns it."""
    container = container or QtWidgets.QWidget()
    layout = QtWidgets.QVBoxLayout(container)
    layout.setContentsMargins(2, 2, 2, 2)
    for child in children:
        layout.addWidget(child)
    return container


def scrolled(content: Any) -> Any:
    """Returns a scrolling area around a widget."""
    area = QtWidgets.QScrollArea(widgetResizable=True)
    area.setWidget(content)
    return area


class QtForm(Form):
    """A Qt window that shows scenes."""

    def __init__(self) -> None:
        super().__init__()
        self.window = QtWidgets.QMainWindow(windowTitle="Scenes")
        self.window.resize(520, 620)
        menu = self.window.menuBar().addMenu("Commands")
        for command in COMMANDS:
            menu.addAction(command)
        menu.triggered.connect(lambda action: self.clicks.append(action.text()))
        self.window.show()
        self.waiting_work: queue.Queue[Callable[[], None]] = queue.Queue()
        self.timer = QtCore.QTimer(interval=10, timeout=self.run_waiting_work)
        self.timer.start()

    def run_when_idle(self, work: Callable[[], None]) -> None:
        self.waiting_work.put(work)

    def run_waiting_work(self) -> None:
        """Runs the oldest piece of work that another thread has asked for."""
        if not self.waiting_work.empty():
            self.waiting_work.get()()

    def show(self, scene: list[Part], number: int) -> None:
        content = scrolled(column([self.build(part) for part in scene]))
        self.window.setCentralWidget(column([self.new_button(f"Scene {number}"), self.new_pad(), content]))

    def new_pad(self) -> Any:
        """Returns the pad, which records clicks and drags."""
        pad = QtWidgets.QLabel("Pad")
        starts: list[int] = []
        pad.mousePressEvent = lambda event: starts.append(event.x())
        pad.mouseReleaseEvent = lambda event: self.record_pad(event.button() == 1, event.x() - starts.pop())
        return pad

    def new_button(self, name: str, on_click: Callable[[], None] = lambda: None) -> Any:
        """Returns a button that records its clicks."""
        button = QtWidgets.QPushButton(name, autoDefault=False)
        button.setFixedWidth(180)
        button.clicked.connect(lambda: self.clicks.append(name))
        button.clicked.connect(lambda: on_click())
        self.places[name] = lambda: self.place_of(button)
        return button

    def place_of(self, widget: Any) -> list[int] | None:
        """Returns a widget's corners in the window, if it is there."""
        if not widget.isVisible() or widget.window() is not self.window:
            return None
        corner = widget.mapTo(self.window, QtCore.QPoint(0, 0))
        return [corner.x(), corner.y(), corner.x() + widget.width(), corner.y() + widget.height()]

    def fill(self, container: Any, part: Part) -> Any:
        """Fills a container with a part's children and a button that hides it, and returns it."""
        children = [self.build(child) for child in part["children"]]
        return column([*children, self.new_button(f"Close {part['name']}", container.hide)], container)

    def button(self, part: Part) -> Any:
        return self.new_button(part["name"])

    def disabled(self, part: Part) -> Any:
        button = self.new_button(part["name"])
        button.setEnabled(False)
        return button

    def checkbox(self, part: Part) -> Any:
        box = QtWidgets.QCheckBox(part["name"])
        box.toggled.connect(lambda: self.clicks.append(part["name"]))
        return box

    def field(self, part: Part) -> Any:
        entry = QtWidgets.QLineEdit(accessibleName=part["name"])
        self.fields[part["name"]] = entry.text
        return entry

    def editor(self, part: Part) -> Any:
        editor = QtWidgets.QPlainTextEdit(accessibleName=part["name"])
        editor.setFixedHeight(60)
        self.fields[part["name"]] = editor.toPlainText
        return editor

    def select(self, part: Part) -> Any:
        chooser = QtWidgets.QComboBox()
        chooser.addItems(part["options"])
        self.fields[part["name"]] = chooser.currentText
        label = QtWidgets.QLabel(part["name"])
        label.setBuddy(chooser)
        return column([label, chooser])

    def upload(self, part: Part) -> Any:
        def finish(path: str) -> None:
            self.fields[part["name"]] = lambda: path.rsplit("/", 1)[-1]

        def ask() -> None:
            dialog = QtWidgets.QFileDialog(self.window, "Open File")
            dialog.fileSelected.connect(finish)
            dialog.open()

        return self.new_button(part["name"], ask)

    def rows(self, part: Part) -> Any:
        rows = QtWidgets.QListWidget()
        rows.addItems(part["options"])
        rows.setFixedHeight(100 + part["style"] % 60)
        rows.itemPressed.connect(lambda item: self.clicks.append(item.text()))
        return rows

    def covered(self, part: Part, width: int = 500) -> Any:
        holder = column([self.new_button(part["name"])])
        QtWidgets.QLabel("Notice", holder).setGeometry(0, 0, width, 200)
        return holder

    def half_covered(self, part: Part) -> Any:
        return self.covered(part, width=120)

    def scroller(self, part: Part) -> Any:
        area = scrolled(column([self.build(child) for child in part["children"]]))
        area.setFixedHeight(110 + part["style"] % 90)
        return area

    def panel(self, part: Part) -> Any:
        panel = self.fill(QtWidgets.QWidget(), part)
        holder = column([self.new_button(part["name"], panel.show), panel])
        panel.hide()
        return holder

    def dialog(self, part: Part) -> Any:
        dialog = self.fill(QtWidgets.QDialog(self.window, windowTitle=part["name"]), part)
        return self.new_button(part["name"], dialog.open)


application = QtWidgets.QApplication([])
QtForm().start_reporting()
application.exec()
