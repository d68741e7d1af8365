//! Internal to Handrail, with no stable interface: the per-user service, its client, MCP and HTTP.

mod commands;
mod http;
mod machines;
pub mod mcp;
pub mod service;
mod stdio;
mod vendors;
