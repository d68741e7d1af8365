//! An element's role and interfaces, which rarely change and so can be remembered.

use atspi::Role;

use crate::dbus::{EDITABLE_TEXT, SELECTION, TABLE, TEXT, VALUE};

/// An element's role, and the interfaces that it implements.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ElementKind {
    pub role: Role,
    pub interfaces: Interfaces,
}

/// A set of the AT-SPI interfaces that this crate asks about, with one bit for each.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Interfaces(u8);

impl Interfaces {
    /// The interfaces that have a bit, from the lowest bit up.
    const TRACKED: [&str; 5] = [EDITABLE_TEXT, SELECTION, TABLE, TEXT, VALUE];

    /// Builds the set from interfaces' names. Those that have no bit are left out.
    pub fn from_names(names: &[String]) -> Self {
        Self(names.iter().fold(0, |bits, name| bits | Self::bit(name)))
    }

    /// Whether the set holds the interface of this name.
    pub fn contains(self, name: &str) -> bool {
        self.0 & Self::bit(name) != 0
    }

    /// Returns an interface's bit, or 0 if it has none.
    fn bit(name: &str) -> u8 {
        Self::TRACKED.iter().position(|tracked| *tracked == name).map_or(0, |index| 1 << index)
    }
}
