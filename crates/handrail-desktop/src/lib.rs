//! Internal to Handrail, with no stable interface: the primitives that a platform supplies, and pictures
//! and trees with their encoding. Every coordinate here is in screen pixels unless a [`View`] maps it.

mod accessibility;
mod budget;
mod frame;
mod geometry;
mod input;
#[cfg(target_os = "linux")]
mod keysyms;
mod listing;
mod offer;
mod picture;
mod registry;
mod sampler;
mod screen;
mod seat;
pub mod tree_text;
mod witness;

use std::path::PathBuf;
use std::sync::Arc;

pub use accessibility::{
    Accessibility, CellRange, Element, Handle, Identity, Scope, Sent, States, Tree, TreeQuery, Truncation,
};
pub use budget::Budget;
pub use frame::Frame;
pub use geometry::{Point, Rect, View};
pub use input::{Control, Input, KeyCode, Locks, Stroke, Wheel};
#[cfg(target_os = "linux")]
pub use keysyms::keysym_of;
pub use listing::Listing;
pub use offer::Offer;
pub use picture::{Film, Shot, encode_png};
pub use registry::Registry;
pub use sampler::Sampler;
pub use screen::{Drain, Layout, Placement, Popup, Screen, Surface, Window, WindowKey};
pub use seat::{Census, DisplayClaim, Holding, Monitor, Seat, SeatEvent, Secrets, Topology};
pub use witness::{Hand, Heard, Witness};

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
