//! The service's socket and HTTP listener, in this process and on in-memory desktops.

mod authorization;
mod routes;
mod service;
mod socket;
#[allow(dead_code, reason = "the host's tests use the rest")]
#[path = "../../../handrail-host/tests/host/support/mod.rs"]
mod support;
