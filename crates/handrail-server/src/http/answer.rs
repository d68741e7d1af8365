//! Replies as responses: their status, and the headers that all of them carry.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse as _, Response};
use handrail_contract::{LimitKind, Reason, Refusal, Reply};
use serde::Serialize;

pub(super) type Answer = Result<Response, Refusal>;

const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

pub(super) fn status_of(reply: &Reply) -> StatusCode {
    use Reason::*;
    match reply.reason {
        None => StatusCode::OK,
        Some(InvalidRequest | UnsupportedOperation | UnsupportedCharacter | AcknowledgmentRequired) => {
            StatusCode::BAD_REQUEST
        }
        Some(Unauthorized) => StatusCode::UNAUTHORIZED,
        Some(Disabled | AccessDenied | ConsentDenied | PersonRequired | SecureInput | BlockedUrl) => {
            StatusCode::FORBIDDEN
        }
        Some(NotFound | MachineUnknown) => StatusCode::NOT_FOUND,
        Some(LimitExceeded) => match reply.limit_kind {
            Some(LimitKind::Concurrency) => StatusCode::TOO_MANY_REQUESTS,
            Some(LimitKind::Size) => StatusCode::PAYLOAD_TOO_LARGE,
            _ => StatusCode::BAD_REQUEST,
        },
        Some(
            StorageUnavailable | PrerequisiteMissing | MachineUnavailable | UnsupportedPlatform | PolicyStale,
        ) => StatusCode::SERVICE_UNAVAILABLE,
        Some(_) => StatusCode::CONFLICT,
    }
}

pub(super) fn json(value: &impl Serialize) -> Response {
    let bytes = serde_json::to_vec(value).expect("replies are plain data");
    ([(header::CONTENT_TYPE, "application/json")], bytes).into_response()
}

pub(super) fn reply(reply: &Reply) -> Response {
    let mut response = (status_of(reply), json(reply)).into_response();
    reply.reason.map(|reason| response.extensions_mut().insert(reason));
    response
}

pub(super) fn add_common_headers(response: &mut Response) {
    let particular = match response.status() {
        StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
        StatusCode::TOO_MANY_REQUESTS => Some((header::RETRY_AFTER, "5")),
        _ => None,
    };
    let common = [
        (header::CACHE_CONTROL, "no-store"),
        (header::CONTENT_SECURITY_POLICY, CONTENT_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
    ];
    for (name, value) in common.into_iter().chain(particular) {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
}
