//! Starts and stops the HTTP listeners, and tells the rest of the service their addresses.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::Arc;

use handrail_contract::{Reason, Refusal};
use handrail_host::Host;
use handrail_ipc::{Home, config};
use handrail_remote::hub::Hub;
use handrail_remote::protocol::HubAddress;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::state::HttpState;
use super::tls::{self, TlsSetup};
use super::{listener, router, site};

/// The service's HTTP side: the configured listener, if any, and one for the console when it is needed.
pub(crate) struct HttpServer {
    state: Arc<HttpState>,
    settings: config::Http,
    configured: Option<ConfiguredListener>,
    /// A loopback listener that a browser reaches directly, with no certificate to accept.
    console_address: Mutex<Option<SocketAddr>>,
    stop: CancellationToken,
}

/// The listener that the settings ask for.
struct ConfiguredListener {
    address: SocketAddr,
    tls: Arc<TlsSetup>,
}

impl HttpServer {
    /// Creates the server, and listens if `settings` name an address. Cancelling `stop` closes every listener.
    pub fn start(
        host: Arc<Host>,
        hub: Arc<Hub>,
        home: &Home,
        settings: config::Http,
        stop: CancellationToken,
    ) -> Result<Self, Refusal> {
        let state = Arc::new(HttpState::new(host, hub, &settings));
        let mut configured = None;
        let mut console_address = None;
        if let Some(config::ListenAddress(address)) = settings.listen {
            let tls = Arc::new(TlsSetup::new(home, address, &settings)?);
            let address = listener::spawn(address, router::build(&state), Some(tls.clone()), stop.clone())?;
            if !tls.is_required && !settings.behind_proxy {
                console_address = Some(address);
            }
            let scheme = if tls.is_required { "https" } else { "http" };
            tracing::info!("listening on {scheme}://{address}");
            configured = Some(ConfiguredListener { address, tls });
        }
        Ok(Self { state, settings, configured, console_address: Mutex::new(console_address), stop })
    }

    /// Returns the address that the configured listener is bound to.
    pub fn address(&self) -> Option<SocketAddr> {
        self.configured.as_ref().map(|listener| listener.address)
    }

    /// Creates a link that signs the local owner in to the console once. Starts a loopback listener if none suits.
    pub fn create_console_link(&self) -> Result<String, Refusal> {
        let mut console_address = self.console_address.lock();
        let address = match *console_address {
            Some(address) => address,
            None => {
                let any_port = (Ipv4Addr::LOCALHOST, 0).into();
                let address = listener::spawn(any_port, router::build(&self.state), None, self.stop.clone())?;
                *console_address.insert(address)
            }
        };
        Ok(format!("http://{address}/#code={}", self.state.authenticator.issue_sign_in_code()))
    }

    /// Returns the URL and the key fingerprint that an invite gives to a lender.
    ///
    /// Without `proxy_certificate`, the key to expect is this service's own, unless a proxy is known to be in front.
    pub fn address_for_lenders(
        &self,
        url: Option<String>,
        proxy_certificate: Option<&Path>,
    ) -> Result<HubAddress, Refusal> {
        let Some(listener) = &self.configured else {
            return Err(Reason::PrerequisiteMissing
                .because("this service does not listen. A hub is `handrail serve --listen ADDR`"));
        };
        let fingerprint = match proxy_certificate {
            Some(file) => Some(tls::read_fingerprint(file)?),
            None if url.is_some() && self.settings.behind_proxy => None,
            None => Some(listener.tls.identity()?.fingerprint.clone()),
        };
        let url = url.unwrap_or_else(|| format!("https://{}", self.public_authority(listener.address)));
        Ok(HubAddress { url, fingerprint })
    }

    /// Returns the host and port under which other machines reach a listener that is bound to `address`.
    fn public_authority(&self, address: SocketAddr) -> String {
        if !address.ip().is_unspecified() {
            return address.to_string();
        }
        let name = match self.settings.allow_host.first() {
            Some(allowed) => site::extract_host(allowed),
            None => site::own_hostname(),
        };
        match name.parse() {
            Ok(ip) => SocketAddr::new(ip, address.port()).to_string(),
            Err(_) => format!("{name}:{}", address.port()),
        }
    }

    /// Waits until every authenticated request has been answered in full.
    pub async fn wait_until_idle(&self) {
        self.state.admission.wait_until_idle().await;
    }

    /// Returns whether a valid token has been presented since the last call of this method.
    pub fn take_was_used(&self) -> bool {
        self.state.authenticator.take_was_used()
    }
}
