//! The steps that a request passes through before its handler, outermost first.

use std::sync::Arc;
use std::time::Instant;

use axum::Extension;
use axum::body::Body;
use axum::extract::{FromRequestParts as _, MatchedPath, RawPathParams, Request, State};
use axum::http::HeaderMap;
use axum::middleware::Next;
use axum::response::{IntoResponse as _, Response};
use handrail_contract::Refusal;
use handrail_core::RequiredRole;
use handrail_ipc::wire::{Scope, invalid, refusal_reply};
use http_body_util::BodyExt as _;

use super::admission::AdmissionGuard;
use super::connection::Connection;
use super::context::RequestContext;
use super::query::QueryValues;
use super::response::{self, ApiError};
use super::route::RoutePolicy;
use super::state::HttpState;
use crate::call_threads::Priority;

/// Adds the common headers to every response, and records it in the metrics.
pub(super) async fn add_headers_and_metrics(
    State(state): State<Arc<HttpState>>,
    request: Request,
    next: Next,
) -> Response {
    let started = Instant::now();
    let route = request.extensions().get::<MatchedPath>().cloned();
    let mut response = next.run(request).await;
    response::add_common_headers(&mut response);
    state.metrics.record(route.as_ref().map_or("none", MatchedPath::as_str), &response, started.elapsed());
    response
}

/// Refuses a request whose `Host` or `Origin` is not this service's, whether or not it has a route.
pub(super) async fn check_site(
    State(state): State<Arc<HttpState>>,
    Extension(connection): Extension<Arc<Connection>>,
    request: Request,
    next: Next,
) -> Response {
    // No page can send a lender's credential, and lenders know the hub by its key, under any name.
    let is_exempt = request.uri().path() == handrail_remote::protocol::ROUTE;
    if !is_exempt
        && let Err(refusal) = state.site_policy.check(request.headers(), connection.endpoints.ours.ip())
    {
        return ApiError(refusal).into_response();
    }
    next.run(request).await
}

/// Runs a route's handler only if the request passes the route's policy.
pub(super) async fn authorize(
    State((state, policy)): State<(Arc<HttpState>, RoutePolicy)>,
    Extension(connection): Extension<Arc<Connection>>,
    request: Request,
    next: Next,
) -> Response {
    let refusal = match admit(state, policy, &connection, request).await {
        Ok((request, guard)) => {
            let mut response = next.run(request).await;
            match response.extensions_mut().remove::<ApiError>() {
                Some(ApiError(refusal)) => refusal,
                None => return hold_until_sent(response, guard),
            }
        }
        Err(refusal) => refusal,
    };
    response::from_reply(&refusal_reply(policy.is_act, refusal))
}

/// Checks a request's token, role, limits, query, path and scope, in that order, and adds its [`RequestContext`].
async fn admit(
    state: Arc<HttpState>,
    policy: RoutePolicy,
    connection: &Arc<Connection>,
    request: Request,
) -> Result<(Request, AdmissionGuard), Refusal> {
    let (mut head, body) = request.into_parts();
    let token = state.authenticator.authenticate(&head.headers, connection)?;
    token.check_role(policy.role)?;
    let guard = state.admission.admit(&token.principal, policy.concurrency, connection)?;
    if policy.role == RequiredRole::Admin {
        state.replay_guard.check(&head.headers)?;
    }
    let query = QueryValues::parse(&head.uri, policy.query)?;
    // After this check a handler's `Path` extractor cannot fail, so every error is a reply in JSON.
    if let Err(error) = RawPathParams::from_request_parts(&mut head, &()).await {
        return Err(invalid("the path is not UTF-8").caused_by(error));
    }
    let scope = read_scope(&head.headers);
    scope.check()?;
    let endpoints = connection.endpoints;
    head.extensions.insert(RequestContext {
        state,
        token,
        scope,
        query,
        endpoints,
        priority: Priority::Ordinary,
    });
    Ok((Request::from_parts(head, body), guard))
}

/// Reads the conversation and the turn from their headers. An empty header counts as absent.
fn read_scope(headers: &HeaderMap) -> Scope {
    let read = |name| {
        let value = headers.get(name).filter(|value| !value.is_empty())?;
        Some(String::from_utf8_lossy(value.as_bytes()).into_owned())
    };
    Scope { conversation: read("handrail-conversation"), turn: read("handrail-turn") }
}

/// Moves a guard into the response's body, so that it lives until that has been sent or the client has gone.
pub(super) fn hold_until_sent(response: Response, guard: impl Send + 'static) -> Response {
    response.map(|body| {
        Body::new(body.map_err(move |error| {
            let _owned_by_this_closure = &guard;
            error
        }))
    })
}
