//! The console's files, and signing in to it with a one-time link.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header;
use axum::response::Response;
use axum::routing::{get, post};
use handrail_contract::Reason;
use handrail_core::Token;
use handrail_ipc::secrets::{digest_of_secret, new_secret};
use parking_lot::Mutex;

use super::router::connection_of;
use super::{Api, answer, gate};

const CODE_TIME: Duration = Duration::from_secs(120);
const GRANT_TIME: Duration = Duration::from_secs(12 * 3_600);

macro_rules! files {
    ($($name:literal),*) => { [$((concat!("/console/", $name), include_str!(concat!("../../console/", $name)))),*] };
}

const PAGE: &str = include_str!("../../console/index.html");
const FILES: &[(&str, &str)] = &files![
    "api.js",
    "dom.js",
    "files.js",
    "hands.js",
    "icon.svg",
    "listing.js",
    "live.js",
    "machines.js",
    "main.js",
    "recovery.js",
    "session.js",
    "status.js",
    "style.css",
    "timeline.js",
    "words.js"
];

/// Digests of secrets, each with its expiry. They are never stored, so they end with the service.
#[derive(Default)]
struct Secrets(Mutex<Vec<([u8; 32], Instant)>>);

#[derive(Default)]
pub(super) struct Grants {
    codes: Secrets,
    signed_in: Secrets,
}

impl Secrets {
    fn issue(&self, prefix: &str, time: Duration) -> String {
        let (secret, mut secrets) = (new_secret(prefix), self.0.lock());
        secrets.retain(|(_, expiry)| *expiry > Instant::now());
        secrets.push((digest_of_secret(&secret), Instant::now() + time));
        secret
    }

    fn accepts(&self, secret: &str, spends_it: bool) -> bool {
        let (digest, mut secrets) = (digest_of_secret(secret), self.0.lock());
        let place = secrets.iter().position(|(issued, expiry)| *issued == digest && *expiry > Instant::now());
        place.filter(|_| spends_it).map(|place| secrets.remove(place));
        place.is_some()
    }
}

impl Grants {
    pub fn new_code(&self) -> String {
        self.codes.issue("hrl", CODE_TIME)
    }

    pub fn bearer_of(&self, secret: &str) -> Option<Token> {
        self.signed_in.accepts(secret, false).then(Token::owner)
    }
}

pub(super) fn routes() -> Router<Arc<Api>> {
    let file = |name: &'static str, text: &'static str| {
        let kind = match name.rsplit('.').next() {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => "text/html; charset=utf-8",
        };
        get(async move || ([(header::CONTENT_TYPE, kind)], text))
    };
    let pages = [("/", PAGE), ("/console", PAGE), ("/console/", PAGE)];
    let router = Router::new().route("/console/sign-in", post(sign_in));
    pages.iter().chain(FILES).fold(router, |router, (path, text)| router.route(path, file(path, text)))
}

/// The link passes through a browser's command line, where other users can read it. So it works for this user only.
async fn sign_in(State(api): State<Arc<Api>>, request: Request) -> Response {
    let connection = connection_of(&request);
    let code = gate::secret_in(request.headers()).unwrap_or_default();
    let is_good = api.grants.codes.accepts(code, false);
    let refusal = if is_good && !connection.link.is_own_user() {
        Reason::AccessDenied
            .because("this link works only in a browser that its own user runs on this machine")
    } else if api.grants.codes.accepts(code, true) {
        return answer::json(&serde_json::json!({"token": api.grants.signed_in.issue("hrc", GRANT_TIME)}));
    } else {
        api.gate.wrong_secret(&connection, "this link has been used, or has expired")
    };
    answer::reply(&refusal.into())
}
