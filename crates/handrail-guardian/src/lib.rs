//! Internal to Handrail, with no stable interface: the guardian, which is the only process that sends input.
//!
//! Before every event it checks that its job has not been revoked. Before a press it also checks the focus or the
//! window under the pointer, and writes the press to its [`ledger`]. Between jobs it holds nothing down. It releases
//! everything when the service dies or goes silent. When the guardian itself dies, its successor reads the ledger and
//! releases.

mod injector;
mod job;
mod keyboard;
pub mod ledger;
mod pointer;
pub mod protocol;
mod server;

pub use server::serve;
