//! Describes one authenticated route: its handler, its checks, and its entry in the OpenAPI document.

use axum::handler::Handler;
use axum::http::Method;
use axum::routing::{MethodFilter, MethodRouter, on};
use handrail_contract::{OwnerStatus, Reply};
use handrail_core::RequiredRole;
use schemars::SchemaGenerator;
use serde_json::Value;

use super::admission::ConcurrencyLimit;
use super::query::QueryParameter;
use super::schemas::schema;

/// The type of a request's or a response's body.
pub(super) enum Content {
    /// JSON, with the function that returns its schema.
    Json(fn(&mut SchemaGenerator) -> Value),
    /// Anything else, with its media type.
    Binary(&'static str),
}

/// What the middleware checks before a route's handler runs, and how it words a refusal.
#[derive(Clone, Copy)]
pub(super) struct RoutePolicy {
    pub role: RequiredRole,
    pub concurrency: ConcurrencyLimit,
    pub query: &'static [QueryParameter],
    /// Whether the route runs an act, every reply to which has a receipt.
    pub is_act: bool,
}

/// One method on one path.
pub(super) struct Route {
    pub method: Method,
    pub path: String,
    pub handler: MethodRouter,
    pub policy: RoutePolicy,
    /// The OpenAPI operation id.
    pub id: &'static str,
    pub summary: &'static str,
    pub request_body: Option<Content>,
    pub response: Content,
}

impl Route {
    /// Creates a route for tokens with `role`. Its path is under `/api/computer` unless it starts with a slash.
    ///
    /// By default an admin's route responds with the owner's status, and any other with a [`Reply`].
    pub fn new<T: 'static>(
        role: RequiredRole,
        method: Method,
        path: &str,
        handler: impl Handler<T, ()>,
    ) -> Self {
        let filter = MethodFilter::try_from(method.clone()).expect("routes use common methods");
        let (concurrency, response) = match role {
            RequiredRole::Admin => (ConcurrencyLimit::Unlimited, Content::Json(schema::<OwnerStatus>)),
            _ => (ConcurrencyLimit::Standard, Content::Json(schema::<Reply>)),
        };
        Self {
            method,
            path: if path.starts_with('/') { path.into() } else { format!("/api/computer/{path}") },
            handler: on(filter, handler),
            policy: RoutePolicy { role, concurrency, query: &[], is_act: false },
            id: "",
            summary: "",
            request_body: None,
            response,
        }
    }

    /// Sets the operation id and the summary for the OpenAPI document.
    pub fn operation(self, id: &'static str, summary: &'static str) -> Self {
        Self { id, summary, ..self }
    }

    /// Documents the request's body.
    pub fn request_body(self, body: Content) -> Self {
        Self { request_body: Some(body), ..self }
    }

    /// Documents the body of a successful response.
    pub fn response(self, response: Content) -> Self {
        Self { response, ..self }
    }

    /// Sets the query parameters that the route accepts. Any other is refused.
    pub fn query(mut self, parameters: &'static [QueryParameter]) -> Self {
        self.policy.query = parameters;
        self
    }

    /// Lets the route use the places that are reserved for ending a session.
    pub fn with_stop_reserve(mut self) -> Self {
        self.policy.concurrency = ConcurrencyLimit::WithStopReserve;
        self
    }

    /// Marks the route as running an act, so that its refusals carry a receipt.
    pub fn with_act_receipt(mut self) -> Self {
        self.policy.is_act = true;
        self
    }
}
