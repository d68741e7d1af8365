//! Internal to Handrail, with no stable interface: the only process that sends input.
//!
//! Before every event it checks its fence. Before a press it checks its aim too, and writes its ledger. Between jobs it
//! holds nothing. It lets go when the service dies or goes silent; when it dies, its successor does.

mod injector;
mod keyboard;
pub mod ledger;
mod pointer;
mod process;
pub mod protocol;

pub use process::serve;
