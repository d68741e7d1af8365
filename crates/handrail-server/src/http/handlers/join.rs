//! The route that lenders connect to, which upgrades to the join channel's WebSocket.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse as _;
use handrail_contract::{Reason, Refusal};
use handrail_core::Lender;
use handrail_ipc::wire::invalid;
use handrail_remote::hub::{Admitted, Hub};
use handrail_remote::protocol::dial::{self, Credentials, derive_accept_key};
use handrail_remote::protocol::{GRACE_HEADER, INVITE_HEADER, MACHINE_HEADER, PROTOCOL, WORKER_HEADER};
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;

use crate::http::auth::bearer_secret;
use crate::http::connection::Connection;
use crate::http::context::run_storage_task;
use crate::http::response::ApiResult;
use crate::http::state::HttpState;

/// Authenticates a lender, and upgrades its connection to a WebSocket that the hub then serves.
pub async fn upgrade(
    State(state): State<Arc<HttpState>>,
    Extension(connection): Extension<Arc<Connection>>,
    mut request: Request,
) -> ApiResult {
    let on_upgrade = hyper::upgrade::on(&mut request);
    let headers = request.into_parts().0.headers;
    let accept_key = derive_accept_key(check_handshake(&headers)?.as_bytes());
    let Admitted { lender, grace_seconds } = authenticate_lender(&state, &connection, &headers).await?;
    let response_headers = [
        (header::UPGRADE.as_str(), "websocket".into()),
        (header::CONNECTION.as_str(), "Upgrade".into()),
        (header::SEC_WEBSOCKET_PROTOCOL.as_str(), PROTOCOL.into()),
        (header::SEC_WEBSOCKET_ACCEPT.as_str(), accept_key),
        (MACHINE_HEADER, lender.name.clone()),
    ];
    tokio::spawn(serve_lender(state.hub.clone(), lender, on_upgrade));
    let grace_header = grace_seconds.map(|seconds| [(GRACE_HEADER, seconds)]);
    Ok((StatusCode::SWITCHING_PROTOCOLS, grace_header, response_headers).into_response())
}

/// Checks that a request asks for a WebSocket with this version's subprotocol. Returns its `Sec-WebSocket-Key`.
fn check_handshake(headers: &HeaderMap) -> Result<&str, Refusal> {
    let is_websocket =
        header_text(headers, "upgrade").is_some_and(|name| name.eq_ignore_ascii_case("websocket"));
    let key = match header_text(headers, "sec-websocket-key") {
        Some(key) if is_websocket => key,
        _ => return Err(invalid("this is a WebSocket. A proxy must pass Upgrade and Connection on")),
    };
    let offered = header_text(headers, "sec-websocket-protocol").unwrap_or_default();
    if !offered.split(',').any(|protocol| protocol.trim() == PROTOCOL) {
        return Err(Reason::UnsupportedOperation.because(format!(
            "this hub is Handrail {}, and speaks {PROTOCOL}. Upgrade the older end",
            env!("CARGO_PKG_VERSION")
        )));
    }
    Ok(key)
}

/// Returns the lender whose credential or invite a request presents.
async fn authenticate_lender(
    state: &HttpState,
    connection: &Connection,
    headers: &HeaderMap,
) -> Result<Admitted, Refusal> {
    let hub = state.hub.clone();
    let presented = headers.clone();
    let admit = move || {
        hub.admit(Credentials {
            credential: bearer_secret(&presented).unwrap_or_default(),
            invite: header_text(&presented, INVITE_HEADER),
            worker: header_text(&presented, WORKER_HEADER),
        })
    };
    if let Some(admitted) = run_storage_task(admit).await? {
        return Ok(admitted);
    }
    let detail = match header_text(headers, INVITE_HEADER) {
        Some(secret) => state.hub.explain_refused_invite(secret),
        // A whole pool behind one address may have been forgotten, and each worker must hear that to enrol again.
        None if headers.contains_key(WORKER_HEADER) => {
            return Err(Reason::Unauthorized.because("the hub has forgotten this worker"));
        }
        None => "the hub has revoked this machine",
    };
    Err(state.authenticator.record_failure(connection, detail))
}

/// Waits for the upgrade to complete, and hands the WebSocket to the hub.
async fn serve_lender(hub: Arc<Hub>, lender: Lender, on_upgrade: OnUpgrade) {
    match on_upgrade.await {
        Ok(stream) => hub.serve_lender(lender, dial::accept(Box::new(TokioIo::new(stream))).await).await,
        Err(error) => tracing::warn!(machine = lender.name, %error, "a lender's connection was not upgraded"),
    }
}

/// Returns a header's value, if it is present and ASCII.
fn header_text<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name)?.to_str().ok()
}
