"""A GTK 4 form whose Report button appends its two values to ~/log."""

from pathlib import Path

import gi

gi.require_version("Gtk", "4.0")
from gi.repository import GLib, Gtk  # noqa: E402

crates = Gtk.SpinButton.new_with_range(0, 50, 1)
fruit = Gtk.DropDown.new_from_strings(["Apple", "Pear", "Quince", *(f"Lot {number}" for number in range(40))])
button = Gtk.Button(label="Report")
box = Gtk.Box(orientation=Gtk.Orientation.VERTICAL, spacing=8)
for widget, name in ((crates, "Crates"), (fruit, "Fruit"), (button, "Report")):
    widget.update_property([Gtk.AccessibleProperty.LABEL], [name])
    box.append(widget)


def report(_button):
    with (Path.home() / "log").open("a") as log:
        print(int(crates.get_value()), fruit.get_selected_item().get_string(), file=log)


button.connect("clicked", report)
window = Gtk.Window(title="Order", default_width=400, default_height=400, child=box)
window.present()
GLib.MainLoop().run()
