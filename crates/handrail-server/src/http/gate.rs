//! Who is let in: by Host and Origin, by token and role, and by how much they ask at once.

use std::collections::{HashMap, VecDeque};
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, header};
use handrail_contract::{LimitKind, Reason, Refusal};
use handrail_core::Principal;
use handrail_core::Token;
use handrail_ipc::config;
use handrail_ipc::secrets::digest_of_secret;
use parking_lot::Mutex;
use tokio_util::task::task_tracker::{TaskTracker, TaskTrackerToken};

use super::Api;
use super::listener::Connection;
use super::routes::Route;
use handrail_core::RequiredRole;

const WRONG_SECRETS_A_MINUTE: u32 = 30;
const ADDRESSES_COUNTED: usize = 10_000;
const CALLS_OF_A_TOKEN: usize = 256;
/// Fewer than the connections, so that some are left for a Stop.
const CALLS_OF_ALL_TOKENS: usize = 384;
const SPARE_FOR_STOPS: usize = 32;
const ONCE_VALUES_KEPT: usize = 1_024;

pub(super) struct Gate {
    names: Vec<String>,
    /// The current minute's start, and its counts.
    failures: Mutex<(Instant, HashMap<IpAddr, u32>)>,
    pub passes: TaskTracker,
    calls: Mutex<Vec<Principal>>,
    once_values: Mutex<VecDeque<[u8; 32]>>,
}

/// One request's place among those at work, given up when dropped.
pub(super) struct Pass {
    api: Arc<Api>,
    connection: Arc<Connection>,
    counted_for: Option<Principal>,
    _tracked: TaskTrackerToken,
}

pub(super) fn own_name() -> String {
    gethostname::gethostname().to_string_lossy().to_lowercase()
}

/// Without its scheme, port or brackets.
pub(super) fn host_of(site: &str) -> String {
    let authority = site.split_once("://").map_or(site, |(_, rest)| rest).trim_end_matches('/');
    let host = authority.parse::<Authority>().map_or(authority.into(), |it| it.host().to_owned());
    host.trim_matches(['[', ']']).to_lowercase()
}

pub(super) fn secret_in(headers: &HeaderMap) -> Option<&str> {
    let (scheme, secret) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(secret.trim())
}

impl Gate {
    pub fn new(settings: &config::Http) -> Self {
        Self {
            names: settings.allow_host.iter().map(|name| host_of(name)).collect(),
            failures: Mutex::new((Instant::now(), HashMap::new())),
            passes: TaskTracker::new(),
            calls: Mutex::default(),
            once_values: Mutex::default(),
        }
    }

    /// Keeps other sites' pages out, and names that have been rebound to this address.
    pub fn check_site(&self, headers: &HeaderMap, connection: &Connection) -> Result<(), Refusal> {
        let text = |value: &HeaderValue| value.to_str().unwrap_or_default().to_lowercase();
        let authority = headers.get(header::HOST).map(text).unwrap_or_default();
        let (host, is_local) = (host_of(&authority), connection.link.ours.ip().to_canonical().is_loopback());
        // An address cannot be rebound, and a forwarded port arrives under one that is not ours.
        let is_ours =
            host == "localhost" || host.parse::<IpAddr>().is_ok() || (!is_local && host == own_name());
        if !is_ours && !self.names.contains(&host) {
            return Err(
                Reason::AccessDenied.because("the Host is not this service's; --allow-host adds a name")
            );
        }
        let is_same_site = |origin: String| {
            origin.split_once("://").is_some_and(|(_, theirs)| theirs == authority)
                || (origin.starts_with("https://") && self.names.contains(&host_of(&origin)))
        };
        if !headers.get_all(header::ORIGIN).iter().map(text).all(is_same_site) {
            return Err(Reason::AccessDenied.because("the Origin is not this service's"));
        }
        Ok(())
    }

    /// The refusal for a wrong secret. A right one is never turned away, or anyone could shut the owner out.
    pub fn wrong_secret(&self, connection: &Connection, detail: &str) -> Refusal {
        let (since, counts) = &mut *self.failures.lock();
        if since.elapsed() > Duration::from_secs(60) || counts.len() > ADDRESSES_COUNTED {
            (*since, *counts) = (Instant::now(), HashMap::new());
        }
        let count = counts.entry(connection.link.theirs.ip()).or_default();
        *count = count.saturating_add(1);
        match *count > WRONG_SECRETS_A_MINUTE {
            true => LimitKind::Concurrency
                .exceeded(format!("at most {WRONG_SECRETS_A_MINUTE} wrong tokens a minute")),
            false => Reason::Unauthorized.because(detail),
        }
    }

    /// A browser sends a request again by itself when a kept connection closes unanswered.
    pub fn check_once(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let Some(value) = headers.get("handrail-once") else { return Ok(()) };
        let (value, mut seen) =
            (digest_of_secret(value.to_str().unwrap_or_default()), self.once_values.lock());
        if seen.contains(&value) {
            return Err(
                Reason::OutcomeUnknown.because("this request has arrived before, and is not run again")
            );
        }
        seen.truncate(ONCE_VALUES_KEPT);
        seen.push_front(value);
        Ok(())
    }
}

impl Api {
    pub(super) fn check_still_valid(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        secret_in(headers)
            .and_then(|secret| self.bearer_of(secret))
            .map(drop)
            .ok_or(Reason::Unauthorized.into())
    }

    fn bearer_of(&self, secret: &str) -> Option<Token> {
        let token = self.host.authenticate(secret).or_else(|| self.grants.bearer_of(secret))?;
        self.was_used.store(true, Ordering::Relaxed);
        Some(token)
    }

    pub(super) fn admit(
        self: &Arc<Self>,
        route: &Route,
        headers: &HeaderMap,
        connection: &Arc<Connection>,
    ) -> Result<(Token, Pass), Refusal> {
        let secret =
            secret_in(headers).ok_or(Reason::Unauthorized.because("send Authorization: Bearer TOKEN"))?;
        let token = self.bearer_of(secret);
        let token =
            token.ok_or_else(|| self.gate.wrong_secret(connection, "the token is unknown or revoked"))?;
        token.check_role(route.who)?;
        let spare = if route.path.ends_with("/stop") { SPARE_FOR_STOPS } else { 0 };
        let counted_for = (route.who != RequiredRole::Admin).then(|| token.principal.clone());
        if let Some(principal) = &counted_for {
            let mut calls = self.gate.calls.lock();
            if calls.len() >= CALLS_OF_ALL_TOKENS + spare
                || calls.iter().filter(|it| *it == principal).count() >= CALLS_OF_A_TOKEN + spare
            {
                return Err(LimitKind::Concurrency.exceeded(format!(
                    "at most {CALLS_OF_A_TOKEN} calls at once for a token, and {CALLS_OF_ALL_TOKENS} for all"
                )));
            }
            calls.push(principal.clone());
        }
        connection.working.fetch_add(1, Ordering::Relaxed);
        Ok((
            token,
            Pass {
                api: self.clone(),
                connection: connection.clone(),
                counted_for,
                _tracked: self.gate.passes.token(),
            },
        ))
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        self.connection.working.fetch_sub(1, Ordering::Relaxed);
        let mut calls = self.api.gate.calls.lock();
        if let Some(place) = calls.iter().position(|it| Some(it) == self.counted_for.as_ref()) {
            calls.swap_remove(place);
        }
    }
}
