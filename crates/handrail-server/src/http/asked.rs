//! A request that has been let in: who asks, what they sent, and the call that does the work.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody as _};
use axum::extract::{FromRequestParts as _, Query, RawPathParams};
use axum::http::request::Parts;
use handrail_contract::{Reason, Refusal, limits};
use handrail_core::Token;
use handrail_core::{Caller, Origin, SessionId};
use handrail_host::{Call, Client, Host, Peer, TcpEndpoints};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::routes::Route;
use super::{Api, invalid};
use handrail_ipc::wire::{Scope, request_too_large};

/// For a JSON body, and for each chunk of a file.
pub(super) const BODY_TIME: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(super) struct RequestContext {
    pub api: Arc<Api>,
    pub token: Token,
    pub scope: Scope,
    link: TcpEndpoints,
    /// From the path and the query.
    parameters: HashMap<String, String>,
}

/// Cancels a call whose client has gone.
struct Running<'h>(&'h Host, Option<Arc<Call>>);

impl RequestContext {
    pub async fn read(
        api: Arc<Api>,
        token: Token,
        link: TcpEndpoints,
        route: &Route,
        head: &mut Parts,
    ) -> Result<Self, Refusal> {
        let Query(mut parameters) = Query::<HashMap<String, String>>::try_from_uri(&head.uri)
            .map_err(|_| invalid("the query cannot be read"))?;
        if let Some(unknown) =
            parameters.keys().find(|name| !route.query.iter().any(|known| known.0 == *name))
        {
            return Err(invalid(format!(
                "this route's query takes no {:.40}",
                unknown.escape_default().to_string()
            )));
        }
        let in_path = RawPathParams::from_request_parts(head, &())
            .await
            .map_err(|_| invalid("the path is not UTF-8"))?;
        parameters.extend(in_path.iter().map(|(name, value)| (name.into(), value.into())));
        let named = |header| {
            let name = head.headers.get(header).filter(|name| !name.is_empty());
            name.map(|name| String::from_utf8_lossy(name.as_bytes()).into_owned())
        };
        let scope = Scope { conversation: named("handrail-conversation"), turn: named("handrail-turn") };
        scope.check()?;
        Ok(Self { api, token, scope, link, parameters })
    }

    pub fn host(&self) -> &Host {
        &self.api.host
    }

    pub fn optional(&self, name: &str) -> Option<&str> {
        self.parameters.get(name).map(String::as_str)
    }

    pub fn in_path(&self, name: &str) -> &str {
        self.optional(name).expect("the route's path names it")
    }

    pub fn session(&self) -> SessionId {
        SessionId(self.in_path("id").into())
    }

    pub fn number<N: std::str::FromStr>(&self, name: &str) -> Result<Option<N>, Refusal> {
        let number = self.optional(name).map(str::parse).transpose();
        number.map_err(|_| invalid(format!("{name} must be a whole number, and not negative")))
    }

    /// Dropping the future cancels the call, and so does `cancelled`, after which the work still answers.
    pub async fn work<T: Send + 'static>(
        &self,
        cancelled: &CancellationToken,
        work: impl FnOnce(&Self, &Call) -> T + Send + 'static,
    ) -> Result<T, Refusal> {
        let (principal, Scope { conversation, turn }) = (self.token.principal.clone(), self.scope.clone());
        let caller = Caller { origin: Origin::Token, principal, conversation, turn };
        let peer = Peer::Bearer(self.token.clone(), self.link);
        let client = Client { peer, login: Default::default(), reach: Default::default() };
        let call = Arc::new(self.host().receive(caller, client.into()));
        let (mut running, asked) = (Running(self.host(), Some(call.clone())), self.clone());
        let (done, mut outcome) = oneshot::channel();
        // Not from a pool, in which a Stop could wait behind other calls.
        std::thread::spawn(move || done.send(work(&asked, &call)).ok());
        let outcome = match cancelled.run_until_cancelled(&mut outcome).await {
            Some(outcome) => outcome,
            None => {
                running.cancel();
                outcome.await
            }
        };
        running.1 = None;
        outcome.map_err(|_| Reason::OutcomeUnknown.because("the call ended with no answer"))
    }
}

impl Running<'_> {
    fn cancel(&mut self) {
        self.1.take().inspect(|call| self.0.cancel(call));
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.cancel();
    }
}

pub(super) async fn bytes_of(body: Body) -> Result<Bytes, Refusal> {
    if body.size_hint().lower() > limits::REQUEST_BYTES as u64 {
        return Err(request_too_large());
    }
    let bytes = tokio::time::timeout(BODY_TIME, axum::body::to_bytes(body, limits::REQUEST_BYTES)).await;
    bytes.map_err(|_| stalled())?.map_err(|_| request_too_large())
}

pub(super) fn stalled() -> Refusal {
    invalid(format!("the body broke off, or stalled for {} s", BODY_TIME.as_secs()))
}

/// No body reads as an empty object.
pub(super) fn object_in(bytes: &[u8]) -> Result<Map<String, Value>, Refusal> {
    let text = std::str::from_utf8(bytes).map_err(|_| invalid("the body is not UTF-8"))?;
    match text.trim_start_matches('\u{feff}').trim() {
        "" => Ok(Map::new()),
        text => match serde_json::from_str(text)
            .map_err(|error| invalid(format!("the body is not JSON: {error}")))?
        {
            Value::Object(fields) => Ok(fields),
            _ => Err(invalid("the body must be a JSON object")),
        },
    }
}

/// Takes no lenient form. A `null` for a session must not come to mean all of them.
pub(super) fn strictly<T: DeserializeOwned>(fields: Map<String, Value>) -> Result<T, Refusal> {
    if let Some((name, _)) = fields.iter().find(|(_, value)| value.is_null()) {
        return Err(invalid(format!("{name:.40} must not be null")));
    }
    serde_path_to_error::deserialize(Value::Object(fields))
        .map_err(|error| invalid(format!("{:.200}", error.to_string())))
}

pub(super) type Fields = serde_json::Map<String, serde_json::Value>;
