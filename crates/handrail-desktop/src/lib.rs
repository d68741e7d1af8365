//! Internal to Handrail, with no stable interface: the primitives that a platform supplies, and pictures
//! and trees with their encoding. Every coordinate here is in screen pixels unless a [`Viewport`] maps it.

mod accessibility;
mod address;
mod capabilities;
mod change_detector;
mod classifier;
mod deadline;
mod frame;
mod handle_table;
mod input;
mod isolation;
#[cfg(target_os = "linux")]
mod keysyms;
mod platform;
mod role;
#[cfg(unix)]
mod sockets;
pub mod stop_shortcut;
mod viewport;

mod picture;
mod sandbox_access;
mod screen;
mod seat;
mod tree_builder;
pub mod tree_text;

pub use accessibility::{
    Accessibility, ActionOutcome, CellRange, Element, ElementAction, Handle, Identity, PreparedAction,
    States, Tree, TreeQuery, TreeScope, Truncation,
};
pub use address::DisplayAddress;
pub use capabilities::Capabilities;
pub use change_detector::ChangeDetector;
pub use classifier::{InputClassifier, InputSource, RawInputEvent};
pub use deadline::Deadline;
pub use frame::Frame;
pub use handle_table::HandleTable;
pub use handrail_core::{Monitor, Permit, Point, Rect};
pub use input::{Input, InputCode, KeyCode, LockState, Stroke, Wheel};
pub use isolation::{
    AppId, AppState, HomeFolder, IncomingFile, Isolation, Sandbox, SandboxConnections, SandboxSpec,
};
#[cfg(target_os = "linux")]
pub use keysyms::to_keysym;
pub use picture::{Capture, PixelSource, encode_png};
pub use platform::{Connections, GuardianProcess, Platform, ProcessHandle};
pub use role::Role;
pub use sandbox_access::{LEAST_PORT, MOST_PORTS, SandboxAccess};
pub use screen::{DrainStatus, Layout, Placement, Popup, Screen, Surface, Window, WindowKey};
pub use seat::{DisplayClaim, HeldInput, InputDevices, Seat, SeatEvent, Topology};
#[cfg(unix)]
pub use sockets::Sockets;
pub use tree_builder::TreeBuilder;
pub use viewport::Viewport;

/// Refusals name ids and limits, never what is on the screen.
pub type Result<T> = std::result::Result<T, handrail_contract::Refusal>;
