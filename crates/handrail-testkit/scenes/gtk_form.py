"""Shows the aim campaign's scenes in GTK: gtk_form.py ADDRESS 3|4."""

import sys
from collections.abc import Callable
from typing import Any

import gi
from campaign import COMMANDS, Form, Part

IS_GTK4 = sys.argv[2] == "4"
gi.require_version("Gtk", f"{sys.argv[2]}.0")
from gi.repository import Gio, GLib, Gtk  # noqa: E402


def put(container: Any, child: Any) -> Any:
    """Makes a widget the only child of a container, and returns the container."""
    if IS_GTK4:
        container.set_child(child)
    else:
        container.add(child)
    return container


def column(children: list[Any]) -> Any:
    """Returns a box with these widgets, one below the other."""
    box = Gtk.Box(orientation=Gtk.Orientation.VERTICAL, spacing=3)
    for child in children:
        (box.append if IS_GTK4 else box.add)(child)
    if not IS_GTK4:
        box.show_all()
    return box


def named(widget: Any, name: str) -> Any:
    """Gives a widget its accessible name, and returns it."""
    if IS_GTK4:
        widget.update_property([Gtk.AccessibleProperty.LABEL], [name])
    else:
        widget.get_accessible().set_name(name)
    return widget


class GtkForm(Form):
    """A GTK window that shows scenes."""

    def __init__(self) -> None:
        super().__init__()
        Gtk.Settings.get_default().set_property("gtk-enable-animations", True)
        self.window = Gtk.Window(title="Scenes", default_width=520, default_height=620)
        self.window.present()

    def run_when_idle(self, work: Callable[[], None]) -> None:
        GLib.idle_add(work, priority=GLib.PRIORITY_LOW)

    def show(self, scene: list[Part], number: int) -> None:
        content = put(Gtk.ScrolledWindow(vexpand=True), column([self.build(part) for part in scene]))
        if not IS_GTK4 and self.window.get_child():
            self.window.get_child().destroy()
        put(self.window, column([self.new_menu_bar(), self.new_button(f"Scene {number}"), self.new_pad(), content]))

    def new_menu_bar(self) -> Any:
        """Returns a menu bar whose items record that they were chosen."""
        actions = Gio.SimpleActionGroup()
        items = Gio.Menu()
        for number, command in enumerate(COMMANDS):
            action = Gio.SimpleAction(name=f"command{number}")
            action.connect("activate", lambda _, __, name: self.clicks.append(name), command)
            actions.add_action(action)
            items.append(command, f"form.command{number}")
        self.window.insert_action_group("form", actions)
        menus = Gio.Menu()
        menus.append_submenu("Commands", items)
        return (Gtk.PopoverMenuBar if IS_GTK4 else Gtk.MenuBar).new_from_model(menus)

    def new_pad(self) -> Any:
        """Returns the pad, which records clicks and drags."""
        pad = Gtk.Label(label="Pad", height_request=24)
        if IS_GTK4:
            self.drag = Gtk.GestureDrag(button=0)
            pad.add_controller(self.drag)
        else:
            pad = put(Gtk.EventBox(), pad)
            self.drag = Gtk.GestureDrag(widget=pad, button=0)
        self.drag.connect("drag-end", lambda drag, dx, _: self.record_pad(drag.get_current_button() == 1, dx))
        return pad

    def new_button(self, name: str, on_click: Callable[[], None] = lambda: None) -> Any:
        """Returns a button that records its clicks."""
        button = Gtk.Button(label=name, halign=Gtk.Align.START)
        button.connect("clicked", lambda _: self.clicks.append(name))
        button.connect("clicked", lambda _: on_click())
        self.places[name] = lambda: self.place_of(button)
        return button

    def place_of(self, widget: Any) -> list[int] | None:
        """Returns a widget's corners in the window, if it is there."""
        if not widget.get_mapped() or (widget.get_native() if IS_GTK4 else widget.get_toplevel()) != self.window:
            return None
        if IS_GTK4:
            bounds = widget.compute_bounds(self.window)[1]
            x, y = bounds.get_x(), bounds.get_y()
        else:
            x, y = widget.translate_coordinates(self.window, 0, 0)
        return [int(x), int(y), int(x) + widget.get_allocated_width(), int(y) + widget.get_allocated_height()]

    def contents(self, part: Part, close: Callable[[], None]) -> Any:
        """Returns a column with a part's children, and a button that closes it."""
        children = [self.build(child) for child in part["children"]]
        return column([*children, self.new_button(f"Close {part['name']}", close)])

    def button(self, part: Part) -> Any:
        button = self.new_button(part["name"])
        button.set_margin_start(part["style"] % 200)
        return button

    def disabled(self, part: Part) -> Any:
        button = self.new_button(part["name"])
        button.set_sensitive(False)
        return button

    def checkbox(self, part: Part) -> Any:
        box = Gtk.CheckButton(label=part["name"])
        box.connect("toggled", lambda _: self.clicks.append(part["name"]))
        return box

    def field(self, part: Part) -> Any:
        entry = Gtk.Entry()
        self.fields[part["name"]] = entry.get_text
        return named(entry, part["name"])

    def editor(self, part: Part) -> Any:
        view = Gtk.TextView(height_request=60)
        self.fields[part["name"]] = lambda: view.get_buffer().props.text
        return named(view, part["name"])

    def select(self, part: Part) -> Any:
        if IS_GTK4:
            chooser = Gtk.DropDown.new_from_strings(part["options"])
            self.fields[part["name"]] = lambda: chooser.get_selected_item().get_string()
            return named(chooser, part["name"])
        chooser = Gtk.ComboBoxText()
        for option in part["options"]:
            chooser.append_text(option)
        chooser.set_active(0)
        self.fields[part["name"]] = chooser.get_active_text
        return column([Gtk.Label(label=part["name"], mnemonic_widget=chooser), chooser])

    def upload(self, part: Part) -> Any:
        def finish(dialog: Any, _: int) -> None:
            name = dialog.get_file().get_basename()
            self.fields[part["name"]] = lambda: name
            dialog.destroy()

        def ask() -> None:
            dialog = Gtk.FileChooserDialog(title="Open File", transient_for=self.window, modal=True)
            dialog.add_button("_Open", Gtk.ResponseType.ACCEPT)
            dialog.set_default_response(Gtk.ResponseType.ACCEPT)
            dialog.connect("response", finish)
            dialog.present()

        return self.new_button(part["name"], ask)

    def rows(self, part: Part) -> Any:
        if IS_GTK4:
            rows = Gtk.ListBox()
            for option in part["options"]:
                rows.append(Gtk.Label(label=option))
            rows.connect("row-activated", lambda _, row: self.clicks.append(row.get_child().get_text()))
        else:
            store = Gtk.ListStore(str)
            for option in part["options"]:
                store.append([option])
            rows = Gtk.TreeView(model=store, activate_on_single_click=True)
            rows.append_column(Gtk.TreeViewColumn(part["name"], Gtk.CellRendererText(), text=0))
            rows.connect("row-activated", lambda _, path, __: self.clicks.append(store[path][0]))
        return put(Gtk.ScrolledWindow(min_content_height=100 + part["style"] % 60), rows)

    def covered(self, part: Part, width: int = 300) -> Any:
        button = self.new_button(part["name"])
        button.set_size_request(300, -1)
        overlay = put(Gtk.Overlay(), button)
        overlay.add_overlay(Gtk.Label(label="Notice", halign=Gtk.Align.START, width_request=width))
        return overlay

    def half_covered(self, part: Part) -> Any:
        return self.covered(part, width=200)

    def scroller(self, part: Part) -> Any:
        area = Gtk.ScrolledWindow(min_content_height=110 + part["style"] % 90, margin_end=30)
        return put(area, column([self.build(child) for child in part["children"]]))

    def panel(self, part: Part) -> Any:
        revealer = Gtk.Revealer(transition_duration=150 + part["style"] % 300)
        put(revealer, self.contents(part, lambda: revealer.set_reveal_child(False)))
        return column([self.new_button(part["name"], lambda: revealer.set_reveal_child(True)), revealer])

    def popover(self, part: Part) -> Any:
        popover = Gtk.Popover()
        opener = self.new_button(part["name"], popover.popup)
        if IS_GTK4:
            popover.set_parent(opener)
        else:
            popover.set_relative_to(opener)
        put(popover, self.contents(part, popover.popdown))
        return opener

    def dialog(self, part: Part) -> Any:
        dialog = Gtk.Window(title=part["name"], transient_for=self.window, modal=True)
        put(dialog, self.contents(part, dialog.hide))
        return self.new_button(part["name"], dialog.present)


GtkForm().start_reporting()
GLib.MainLoop().run()
