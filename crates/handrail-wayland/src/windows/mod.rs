//! Lists and manages other programs' windows, of which Wayland's core protocols reveal nothing.

mod accessible;
mod source;
mod sway;
mod sway_tree;
mod toplevels;

pub(crate) use self::accessible::AccessibleWindows;
pub(crate) use self::source::{KeyboardFocus, WindowSource, process_start_time};
pub(crate) use self::sway::SwayWindows;
