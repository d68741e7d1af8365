//! A hub and a lender in this process, each with its own host and in-memory desktops, joined over loopback.

mod joining;
mod lender;
mod pools;
mod relay;
#[allow(dead_code, reason = "the server's tests use the rest")]
#[path = "../../../handrail-server/tests/server/service.rs"]
mod service;
mod sessions;
#[allow(dead_code, reason = "the host's tests use the rest")]
#[path = "../../../handrail-host/tests/host/support/mod.rs"]
mod support;
