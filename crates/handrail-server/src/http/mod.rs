//! The HTTP API, MCP over HTTP, and the console.
//!
//! A request passes from the [`listener`] to the [`router`], through the checks in [`middleware`], to one of the
//! [`handlers`]. [`routes`] is the table from which both the router and the OpenAPI document are built.

mod admission;
mod auth;
mod body;
mod connection;
mod context;
mod handlers;
mod listener;
mod mcp_calls;
mod metrics;
mod middleware;
mod openapi;
mod query;
mod replay;
mod response;
mod route;
mod router;
mod routes;
mod schemas;
mod server;
mod site;
mod state;
mod tls;
mod unread_body;

pub(crate) use server::HttpServer;
