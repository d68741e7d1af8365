//! The HTTP API, MCP over HTTP, and the console.

mod admin;
mod agent;
mod answer;
mod asked;
mod console;
mod events;
mod files;
mod gate;
mod joining;
mod listener;
mod mcp;
mod metrics;
mod openapi;
mod router;
mod routes;
mod tls;
mod unread;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use handrail_contract::Refusal;
use handrail_host::Host;
use handrail_ipc::wire::invalid;
use handrail_ipc::{Home, config};
use parking_lot::Mutex;

pub(crate) struct Api {
    host: Arc<Host>,
    pub machines: crate::machines::Machines,
    hub: Arc<handrail_remote::hub::Hub>,
    listening: std::sync::OnceLock<(SocketAddr, Arc<tls::Security>)>,
    gate: gate::Gate,
    grants: console::Grants,
    metrics: metrics::Metrics,
    mcp_calls: mcp::Running,
    was_used: AtomicBool,
    /// A loopback listener that a browser reaches directly, with no certificate to accept.
    console_address: Mutex<Option<SocketAddr>>,
}

impl Api {
    /// Listens if `settings` name an address.
    pub fn start(
        host: Arc<Host>,
        hub: Arc<handrail_remote::hub::Hub>,
        home: &Home,
        settings: &config::Http,
    ) -> Result<Arc<Self>, Refusal> {
        let api = Arc::new(Self {
            host: host.clone(),
            machines: crate::machines::Machines { local: host.clone(), hub: hub.clone() },
            hub,
            listening: Default::default(),
            gate: gate::Gate::new(settings),
            grants: Default::default(),
            metrics: metrics::Metrics::new(),
            mcp_calls: Default::default(),
            was_used: false.into(),
            console_address: None.into(),
        });
        let Some(config::ListenAddress(address)) = settings.listen else { return Ok(api) };
        let security = Arc::new(tls::Security::new(home, address, settings)?);
        let scheme = if security.requires_tls { "https" } else { "http" };
        let suits_console = !security.requires_tls && !settings.behind_proxy;
        let address = listener::listen(api.clone(), address, Some(security.clone()))?;
        api.listening.get_or_init(|| (address, security));
        *api.console_address.lock() = suits_console.then_some(address);
        tracing::info!("listening on {scheme}://{address}");
        Ok(api)
    }

    /// A link that signs the local owner in to the console, once.
    pub fn console_link(self: &Arc<Self>) -> Result<String, Refusal> {
        let mut listening = self.console_address.lock();
        let address = match *listening {
            Some(address) => address,
            None => *listening.insert(listener::listen(self.clone(), (Ipv4Addr::LOCALHOST, 0).into(), None)?),
        };
        Ok(format!("http://{address}/#code={}", self.grants.new_code()))
    }

    /// Returns once no request with a token is at work.
    pub async fn answered_all(&self) {
        self.gate.passes.close();
        self.gate.passes.wait().await;
    }

    /// Whether a token has been used since this was last asked.
    pub fn take_was_used(&self) -> bool {
        self.was_used.swap(false, Ordering::Relaxed)
    }
}

async fn on_disk<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    tokio::task::spawn_blocking(work)
        .await
        .unwrap_or(Err(handrail_contract::Reason::StorageUnavailable.into()))
}
