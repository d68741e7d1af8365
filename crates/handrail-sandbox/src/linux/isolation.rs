//! The entry point for making isolated desktops.

use std::sync::Arc;

use handrail_contract::App;
use handrail_desktop::{Isolation, Result, Sandbox, SandboxAccess, SandboxSpec};
use handrail_os::installation;

use super::apps;
use super::confinement::Confinement;
use super::sandbox::BubblewrapSandbox;
use super::share::Share;

/// Makes isolated desktops with bubblewrap.
pub struct Bubblewrap;

impl Isolation for Bubblewrap {
    fn installed_apps(&self) -> Vec<App> {
        apps::list_installed()
    }

    fn check_access(&self, access: &SandboxAccess) -> Result<()> {
        Share::resolve(access.folders.iter().cloned())?;
        Ok(())
    }

    fn start(&self, spec: &SandboxSpec, on_end: Box<dyn FnOnce() + Send>) -> Result<Arc<dyn Sandbox>> {
        let confinement = Confinement {
            program: if installation::is_replaced() { None } else { Some(installation::path().into()) },
            size: spec.size,
            shares: Share::resolve(spec.access.folders.iter().cloned())?,
            network: spec.access.network,
            ports: spec.access.ports.clone(),
            // Shared folders are canonical, so only a canonical path is found inside one.
            private: spec.private.canonicalize().unwrap_or_else(|_| spec.private.clone()),
        };
        Ok(Arc::new(BubblewrapSandbox::start(confinement, on_end)?))
    }
}
