//! Internal to Handrail, with no stable interface: the per-user service, with its socket, MCP and HTTP.

mod call_threads;
mod commands;
pub mod given_secrets;
mod http;
pub mod log;
mod machines;
pub mod mcp;
mod paging;
pub mod service;
mod socket;
mod socket_limits;
mod stdio;
mod vendors;
