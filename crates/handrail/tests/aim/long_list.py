"""A GTK 4 list of 500 rows, whose title names the one that is selected."""

import gi

gi.require_version("Gtk", "4.0")
from gi.repository import GLib, Gtk  # noqa: E402

factory = Gtk.SignalListItemFactory()
factory.connect("setup", lambda _, item: item.set_child(Gtk.Label()))
factory.connect("bind", lambda _, item: item.get_child().set_label(item.get_item().get_string()))
rows = Gtk.SingleSelection(model=Gtk.StringList.new([f"Row {number}" for number in range(500)]))
area = Gtk.ScrolledWindow(child=Gtk.ListView(model=rows, factory=factory))
window = Gtk.Window(title="Rows", default_width=400, default_height=400, child=area)
rows.connect("notify::selected", lambda *_: window.set_title(f"Chose {rows.get_selected()}."))
window.present()
GLib.MainLoop().run()
