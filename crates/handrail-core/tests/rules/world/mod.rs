//! A stand-in for the host. It keeps a store, carries out the rules' commands, and checks the invariants after every event.

mod acts;
mod consent;
mod event;
mod fixtures;
mod invariants;
mod lending;
mod oversight;
mod state;
mod step;

pub use event::{Bug, Button, Event, Outcome, Report, answer};
pub use fixtures::{Bearer, Client, Layout, Screen, session_id};
pub use state::World;
