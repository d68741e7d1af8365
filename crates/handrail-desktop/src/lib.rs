//! Internal to Handrail, with no stable interface: the primitives that a platform supplies, and pictures
//! and trees with their encoding. Every coordinate here is in screen pixels unless a [`Viewport`] maps it.

mod accessibility;
mod change_detector;
mod classifier;
mod deadline;
mod frame;
mod geometry;
mod handle_table;
mod input;
#[cfg(target_os = "linux")]
mod keysyms;
mod offer;
mod picture;
mod sandbox_access;
mod screen;
mod seat;
mod tree_builder;
pub mod tree_text;

use std::path::PathBuf;
use std::sync::Arc;

pub use accessibility::{
    Accessibility, ActionOutcome, CellRange, Element, Handle, Identity, States, Tree, TreeQuery, TreeScope,
    Truncation,
};
pub use change_detector::ChangeDetector;
pub use classifier::{InputClassifier, InputSource, RawInputEvent};
pub use deadline::Deadline;
pub use frame::Frame;
pub use geometry::{Point, Rect, Viewport};
pub use handle_table::HandleTable;
pub use input::{Input, InputCode, KeyCode, LockState, Stroke, Wheel};
#[cfg(target_os = "linux")]
pub use keysyms::to_keysym;
pub use offer::Offer;
pub use picture::{Capture, PixelSource, encode_png};
pub use sandbox_access::{LEAST_PORT, MOST_PORTS, SandboxAccess};
pub use screen::{DrainStatus, Layout, Placement, Popup, Screen, Surface, Window, WindowKey};
pub use seat::{DisplayClaim, HeldInput, InputDevices, Monitor, Seat, SeatEvent, Secrets, Topology};
pub use tree_builder::TreeBuilder;

/// Refusals name ids and limits, never what is on the screen.
pub type Result<T> = std::result::Result<T, handrail_contract::Refusal>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DisplayAddress {
    /// As in `DISPLAY`, or the path of an X server's socket, or `wayland:` and that of a compositor's.
    pub name: String,
    /// The file that holds its credentials, where that is not the usual one.
    pub authority: Option<PathBuf>,
    /// Of the login that it belongs to, where that has one.
    pub session_bus: Option<String>,
}

/// The owner's screen, connected to.
pub struct Connections {
    pub screen: Arc<dyn Screen>,
    pub seat: Box<dyn Seat>,
    pub accessibility: Arc<dyn Accessibility>,
}

/// Reaches a desktop's sockets by the paths that its own programs use.
#[cfg(unix)]
pub trait Sockets: Send + Sync {
    fn connect(&self, path: &std::path::Path) -> std::io::Result<std::os::unix::net::UnixStream>;

    fn connect_abstract(&self, name: &[u8]) -> std::io::Result<std::os::unix::net::UnixStream>;

    /// The user that the desktop's programs take us for.
    fn user(&self) -> u32;
}
