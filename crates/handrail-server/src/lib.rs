//! Internal to Handrail, with no stable interface: the per-user service, its client, MCP and HTTP.

mod claim;
pub mod client;
mod commands;
pub mod connect;
mod http;
mod hub;
mod lender;
pub mod mcp;
pub mod service;
mod stdio;
mod vendors;
pub mod wire;
