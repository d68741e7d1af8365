//! Lists and manages other programs' windows, of which Wayland's core protocols reveal nothing.

mod accessible;
mod applications;
mod scripted;
mod source;
mod sway;
mod sway_tree;
mod toplevels;

pub(crate) use self::accessible::AccessibleWindows;
pub(crate) use self::scripted::{
    CompositorScript, KeyboardHolder, LayoutReport, SHELL_HANDLE, ScriptedWindows, WindowReport,
};
pub(crate) use self::source::{KeyboardFocus, WindowSource, process_start_time};
pub(crate) use self::sway::SwayWindows;
