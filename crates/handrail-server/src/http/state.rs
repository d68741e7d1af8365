//! The state that all HTTP requests share.

use std::sync::Arc;

use handrail_host::Host;
use handrail_ipc::config;
use handrail_remote::hub::Hub;

use super::admission::Admission;
use super::auth::Authenticator;
use super::mcp_calls::McpCalls;
use super::metrics::Metrics;
use super::replay::ReplayGuard;
use super::site::SitePolicy;
use crate::machines::Machines;

/// Everything that the middleware and the handlers need, shared by all listeners.
pub(super) struct HttpState {
    pub host: Arc<Host>,
    pub hub: Arc<Hub>,
    pub machines: Machines,
    pub site_policy: SitePolicy,
    pub authenticator: Authenticator,
    pub admission: Arc<Admission>,
    pub replay_guard: ReplayGuard,
    pub mcp_calls: McpCalls,
    pub metrics: Metrics,
}

impl HttpState {
    /// Creates the state of a service that has not had a request yet.
    pub fn new(host: Arc<Host>, hub: Arc<Hub>, settings: &config::Http) -> Self {
        Self {
            machines: Machines::new(host.local.clone(), hub.clone()),
            site_policy: SitePolicy::new(&settings.allow_host),
            authenticator: Authenticator::new(host.clone()),
            admission: Arc::default(),
            replay_guard: ReplayGuard::default(),
            mcp_calls: McpCalls::default(),
            metrics: Metrics::new(),
            host,
            hub,
        }
    }
}
