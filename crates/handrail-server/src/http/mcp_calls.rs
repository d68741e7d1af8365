//! Lets one MCP request over HTTP cancel another, as the protocol's older revisions do.

use std::sync::{Arc, Weak};

use axum::http::HeaderValue;
use handrail_core::Principal;
use parking_lot::Mutex;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

/// Identifies an MCP request among those of all tokens and clients.
#[derive(PartialEq)]
pub(super) struct McpCallId {
    pub principal: Principal,
    /// Tells apart the clients that share a token.
    pub client: Option<HeaderValue>,
    pub request_id: Value,
}

/// An MCP request in progress. It can be cancelled by its id until it is dropped.
pub(super) struct McpCall {
    id: McpCallId,
    pub cancelled: CancellationToken,
}

/// The MCP requests in progress.
#[derive(Default)]
pub(super) struct McpCalls(Mutex<Vec<Weak<McpCall>>>);

impl McpCalls {
    /// Adds a request, and forgets those that have ended.
    pub fn register(&self, id: McpCallId) -> Arc<McpCall> {
        let call = Arc::new(McpCall { id, cancelled: CancellationToken::new() });
        let mut calls = self.0.lock();
        calls.retain(|other| other.strong_count() > 0);
        calls.push(Arc::downgrade(&call));
        call
    }

    /// Cancels every request in progress that has this id.
    pub fn cancel(&self, id: &McpCallId) {
        for call in self.0.lock().iter().filter_map(Weak::upgrade) {
            if call.id == *id {
                call.cancelled.cancel();
            }
        }
    }
}
