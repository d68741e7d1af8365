//! Internal to Handrail, with no stable interface: accessibility through AT-SPI.
//!
//! Calls are made by name on `zbus` connections, not through proxies, because a tree needs hundreds in flight at once.
//! [`Atspi`] is the entry point. It finds a window's top-level element (`x11`, `wayland`), reads the tree under it
//! (`walk`), aims at elements (`hit_test`, `scroll`), and acts on them (`actions`).

mod actions;
mod apps;
mod branch;
mod cache;
mod calls;
mod chromium;
mod client;
mod coordinates;
mod dates;
mod dbus;
mod describe;
mod firefox;
mod flatpak;
mod gtk3_overlays;
mod gtk3_places;
mod gtk4_rows;
mod hit_test;
mod kind;
mod libreoffice;
mod locate;
mod neighbours;
mod node;
mod overflow;
mod panel;
mod qt_popups;
mod registry;
mod rich_text;
mod roles;
mod screen_saver;
mod scroll;
mod simplify;
mod table;
mod top_level;
mod value;
mod walk;
mod wayland;
mod web;
mod x11;

pub use crate::client::Atspi;
pub use crate::wayland::TreeWindow;
