//! Turns replies and refusals into HTTP responses, with their status and common headers.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use handrail_contract::{LimitKind, Reason, Refusal, Reply};
use serde::Serialize;

/// What a handler returns.
pub(super) type ApiResult = Result<Response, ApiError>;

/// A refusal as an HTTP error. Its response keeps a copy in its extensions, for the middleware.
#[derive(Clone)]
pub(super) struct ApiError(pub Refusal);

impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> Self {
        Self(refusal)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let mut response = from_reply(&self.0.clone().into());
        response.extensions_mut().insert(self);
        response
    }
}

const SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

/// Returns the HTTP status for a reply, from its reason and its kind of limit.
pub(super) fn status_for(reply: &Reply) -> StatusCode {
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
            StorageUnavailable | PrerequisiteMissing | MachineUnavailable | UnsupportedPlatform | PolicyStale
            | ResourceExhausted,
        ) => StatusCode::SERVICE_UNAVAILABLE,
        Some(_) => StatusCode::CONFLICT,
    }
}

/// Builds a 200 response with a JSON body.
pub(super) fn json(value: &impl Serialize) -> Response {
    let bytes = serde_json::to_vec(value).expect("replies are plain data");
    ([(header::CONTENT_TYPE, "application/json")], bytes).into_response()
}

/// Builds the response for a reply. Its reason, if any, goes into the extensions for the metrics.
pub(super) fn from_reply(reply: &Reply) -> Response {
    let mut response = (status_for(reply), json(reply)).into_response();
    if let Some(reason) = reply.reason {
        response.extensions_mut().insert(reason);
    }
    response
}

/// Adds the security headers that every response carries, and those that its status calls for.
pub(super) fn add_common_headers(response: &mut Response) {
    let for_status = match response.status() {
        StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
        StatusCode::TOO_MANY_REQUESTS => Some((header::RETRY_AFTER, "5")),
        _ => None,
    };
    let common = [
        (header::CACHE_CONTROL, "no-store"),
        (header::CONTENT_SECURITY_POLICY, SECURITY_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
    ];
    for (name, value) in common.into_iter().chain(for_status) {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status(refusal: impl Into<Refusal>) -> u16 {
        status_for(&refusal.into().into()).as_u16()
    }

    #[test]
    fn the_status_follows_the_reason() {
        assert_eq!(status_for(&Reply::default()), StatusCode::OK);
        assert_eq!(status(Reason::InvalidRequest), 400);
        assert_eq!(status(Reason::Unauthorized), 401);
        assert_eq!(status(Reason::ConsentDenied), 403);
        assert_eq!(status(Reason::MachineUnknown), 404);
        assert_eq!(status(Reason::StaleObservation), 409);
        assert_eq!(status(Reason::StorageUnavailable), 503);
    }

    #[test]
    fn the_status_of_a_limit_follows_its_kind_and_not_its_text() {
        assert_eq!(status(LimitKind::Concurrency.exceeded("bytes")), 429);
        assert_eq!(status(LimitKind::Size.exceeded("at once")), 413);
        assert_eq!(status(LimitKind::Value.exceeded("at once")), 400);
        assert_eq!(status(Reason::LimitExceeded), 400);
    }
}
