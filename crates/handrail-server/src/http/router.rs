//! Takes each request through the gate to its route.

use std::sync::{Arc, LazyLock};
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::extract::{MatchedPath, Request, State};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse as _, Response};
use axum::routing::{MethodFilter, get, on};
use handrail_contract::Reason;
use http_body_util::BodyExt as _;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::answer::{self, Answer};
use super::asked::{RequestContext, bytes_of, object_in};
use super::listener::Connection;
use super::openapi::Content;
use super::routes::{Handler, ROUTES, Route};
use super::{Api, console, mcp, openapi};
use handrail_core::RequiredRole;
use handrail_ipc::wire::refusal_reply;

/// Not in the OpenAPI document: MCP describes itself.
static MCP: LazyLock<Route> = LazyLock::new(|| {
    Route::new(
        "POST /mcp",
        RequiredRole::Agent,
        "mcp",
        "",
        Content::Media(""),
        Handler::Streaming(mcp::serve),
    )
});

pub(super) fn router(api: Arc<Api>) -> Router {
    let mut router = console::routes()
        .route(handrail_remote::protocol::ROUTE, get(super::joining::serve))
        .route("/healthz", get(async || answer::json(&json!({"ok": true}))))
        .route("/openapi.json", get(async || answer::json(&*openapi::DOCUMENT)));
    for route in ROUTES.iter().chain([&*MCP]) {
        let method = MethodFilter::try_from(route.method.clone()).expect("a common method");
        let handler = async move |State(api): State<Arc<Api>>, request: Request| {
            let answer = dispatch(api, route, request).await;
            answer.unwrap_or_else(|refusal| answer::reply(&refusal_reply(route.id == "act", refusal)))
        };
        router = router.route(&route.path, on(method, handler));
    }
    let no_route =
        async || answer::reply(&Reason::NotFound.because("no such route; /openapi.json lists them").into());
    let no_method = async || {
        let refusal = answer::reply(&super::invalid("this route takes another method").into());
        (StatusCode::METHOD_NOT_ALLOWED, refusal).into_response()
    };
    router
        .fallback(no_route)
        .method_not_allowed_fallback(no_method)
        .layer(from_fn_with_state(api.clone(), around))
        .with_state(api)
}

pub(super) fn connection_of(request: &Request) -> Arc<Connection> {
    request.extensions().get().cloned().expect("the listener adds it")
}

/// What every request passes through, whether or not it has a route.
async fn around(State(api): State<Arc<Api>>, request: Request, next: Next) -> Response {
    let (began, route) = (Instant::now(), request.extensions().get::<MatchedPath>().cloned());
    let mut response = match api.gate.check_site(request.headers(), &connection_of(&request)) {
        Ok(()) => next.run(request).await,
        // No page can send a lender's credential, and lenders know the hub by its key, under any name.
        Err(_) if request.uri().path() == handrail_remote::protocol::ROUTE => next.run(request).await,
        Err(refusal) => answer::reply(&refusal.into()),
    };
    answer::add_common_headers(&mut response);
    api.metrics.count(route.as_ref().map_or("none", MatchedPath::as_str), &response, began.elapsed());
    response
}

async fn dispatch(api: Arc<Api>, route: &'static Route, request: Request) -> Answer {
    let connection = connection_of(&request);
    let (token, pass) = api.admit(route, request.headers(), &connection)?;
    let (mut head, body) = request.into_parts();
    if route.who == RequiredRole::Admin {
        api.gate.check_once(&head.headers)?;
    }
    let asked = RequestContext::read(api, token, connection.link, route, &mut head).await?;
    let response = match route.handler {
        Handler::Streaming(handle) => handle(asked, Request::from_parts(head, body)).await?,
        Handler::Blocking(handle) => {
            let bytes = bytes_of(body).await?;
            // A body can take its time, and the token may have been revoked meanwhile.
            asked.api.check_still_valid(&head.headers)?;
            asked
                .work(&CancellationToken::new(), move |asked, call| handle(asked, call, object_in(&bytes)?))
                .await??
        }
    };
    // The pass lasts as long as the body does.
    Ok(response.map(|body| Body::new(body.map_err(move |error| (&pass, error).1))))
}
