//! Set-up for tests on in-memory desktops. The tests of the server and of lending include it too.

pub mod agent;
pub mod editor;
pub mod host;
pub mod panel;
