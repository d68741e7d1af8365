//! The route that lenders dial, and the address that an invite gives for it.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse as _, Response};
use handrail_contract::{Reason, Refusal};
use handrail_remote::protocol::dial::derive_accept_key;
use handrail_remote::protocol::{HubAddress, INVITE_HEADER, MACHINE_HEADER, PROTOCOL};

use super::answer::{self, Answer};
use super::on_disk;
use super::router::connection_of;
use super::{Api, gate, invalid, tls};

pub(super) async fn serve(State(api): State<Arc<Api>>, request: Request) -> Response {
    admit(api, request).await.unwrap_or_else(|refusal| answer::reply(&refusal.into()))
}

async fn admit(api: Arc<Api>, request: Request) -> Answer {
    let (connection, head) = (connection_of(&request), request.into_parts().0);
    let text = |name: &str| head.headers.get(name).and_then(|value| value.to_str().ok()).map(String::from);
    let key = text("sec-websocket-key")
        .filter(|_| text("upgrade").is_some_and(|it| it.eq_ignore_ascii_case("websocket")));
    let key =
        key.ok_or_else(|| invalid("this is a WebSocket. A proxy must pass Upgrade and Connection on"))?;
    if !text("sec-websocket-protocol")
        .unwrap_or_default()
        .split(',')
        .any(|offered| offered.trim() == PROTOCOL)
    {
        let detail = format!(
            "this hub is Handrail {}, and speaks {PROTOCOL}. Upgrade the older end",
            env!("CARGO_PKG_VERSION")
        );
        return Err(Reason::UnsupportedOperation.because(detail));
    }
    let (hub, credential, invite) =
        (api.hub.clone(), gate::secret_in(&head.headers).unwrap_or_default().to_owned(), text(INVITE_HEADER));
    let cause = if invite.is_some() {
        "the invite has been used, has expired, or is not this hub's"
    } else {
        "the hub has revoked this machine"
    };
    let lender = on_disk(move || hub.admit(&credential, invite.as_deref())).await?;
    let lender = lender.ok_or_else(|| api.gate.wrong_secret(&connection, cause))?;
    let headers = [
        (header::UPGRADE.as_str(), "websocket".into()),
        (header::CONNECTION.as_str(), "Upgrade".into()),
        (header::SEC_WEBSOCKET_PROTOCOL.as_str(), PROTOCOL.into()),
        (header::SEC_WEBSOCKET_ACCEPT.as_str(), derive_accept_key(key.as_bytes())),
        (MACHINE_HEADER, lender.name.clone()),
    ];
    let response = (StatusCode::SWITCHING_PROTOCOLS, headers).into_response();
    *connection.joins.lock() = Some((api.hub.clone(), lender));
    Ok(response)
}

impl Api {
    /// Without `proxy_certificate`, the key to expect is this service's own, unless a proxy is known to stand in front.
    pub fn address_for_lenders(
        &self,
        url: Option<String>,
        proxy_certificate: Option<&Path>,
    ) -> Result<HubAddress, Refusal> {
        let not_a_hub = Reason::PrerequisiteMissing
            .because("this service does not listen. A hub is `handrail serve --listen ADDR`");
        let (address, security) = self.listening.get().ok_or(not_a_hub)?;
        let fingerprint = match (proxy_certificate, &url) {
            (Some(file), _) => Some(tls::fingerprint_in(file)?),
            (None, Some(_)) if security.settings.behind_proxy => None,
            (None, _) => Some(security.identity()?.fingerprint.clone()),
        };
        let named =
            security.settings.allow_host.first().map_or_else(gate::own_name, |name| gate::host_of(name));
        let own = match (address.ip().is_unspecified(), named.parse()) {
            (false, _) => address.to_string(),
            (true, Ok(ip)) => SocketAddr::new(ip, address.port()).to_string(),
            (true, Err(_)) => format!("{named}:{}", address.port()),
        };
        Ok(HubAddress { url: url.unwrap_or(format!("https://{own}")), fingerprint })
    }
}
