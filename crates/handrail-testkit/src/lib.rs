//! Internal to Handrail, with no stable interface: what its tests, its fault campaign and its benchmark drive it with.
//!
//! Nothing here uses Handrail's own crates. It speaks to the binary as any client would, and it learns what really
//! happened from the probe application and the X server. Whatever goes wrong panics.
//!
//! Start with [`Instance`], which runs the binary, and [`McpAgent`], which drives one session.

pub mod aim;
mod batches;
mod browser;
mod command_output;
mod compositor;
mod full_desktop;
mod http_client;
mod http_response;
mod instance;
mod lender;
mod login_session;
mod mcp_agent;
mod mcp_client;
pub mod person;
mod probe;
pub mod processes;
mod quarantine;
mod reply;
mod test_site;
mod waiting;
mod x11_desktop;
mod x_server;

pub use batches::{shift_drag, typing};
pub use browser::Browser;
pub use command_output::CommandOutput;
pub use compositor::Compositor;
pub use full_desktop::{FullDesktop, Shell};
pub use http_client::{HttpAgent, HttpClient};
pub use http_response::Response;
pub use instance::Instance;
pub use lender::Lender;
pub use mcp_agent::McpAgent;
pub use mcp_client::McpClient;
pub use person::Person;
pub use probe::Probe;
pub use quarantine::QuarantinedSession;
pub use reply::Reply;
pub use test_site::TestSite;
pub use waiting::{TIMEOUT, spawn_line_reader, wait_until};
pub use x_server::XServer;
pub use x11_desktop::X11Desktop;
