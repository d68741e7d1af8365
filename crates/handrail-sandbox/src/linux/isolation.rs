//! The entry point for making isolated desktops.

use std::path::PathBuf;
use std::sync::Arc;

use handrail_contract::{App, Reason};
use handrail_desktop::{CapSettings, Isolation, Result, Sandbox, SandboxAccess, SandboxSpec};
use handrail_os::installation;

use super::confinement::Confinement;
use super::diagnosis::TrialSandbox;
use super::locale::{self, Language};
use super::sandbox::BubblewrapSandbox;
use super::{apps, caps, environment, mounts, prerequisites};

/// Makes isolated desktops with bubblewrap.
pub struct Bubblewrap;

impl Isolation for Bubblewrap {
    fn installed_apps(&self, programs: &[PathBuf]) -> Vec<App> {
        apps::list_installed(programs)
    }

    fn check_usable(&self, access: &SandboxAccess, _: CapSettings) -> Result<()> {
        mounts::check_folders(access)?;
        prerequisites::require_essentials()?;
        let trial = TrialSandbox::start().transpose();
        trial.map(drop).map_err(|problem| Reason::PrerequisiteMissing.because(problem))
    }

    fn check(&self, spec: &SandboxSpec) -> Result<()> {
        mounts::check_folders(&spec.access)?;
        Language::choose(spec.language.as_deref())?;
        locale::choose_time_zone(spec.time_zone.as_deref())?;
        Ok(())
    }

    fn start(&self, spec: &SandboxSpec, on_end: Box<dyn FnOnce(Reason) + Send>) -> Result<Arc<dyn Sandbox>> {
        let language = Language::choose(spec.language.as_deref())?;
        let time_zone = locale::choose_time_zone(spec.time_zone.as_deref())?;
        let has_proxy = !spec.access.domains.is_empty();
        let confinement = Confinement {
            program: if installation::is_replaced() { None } else { Some(installation::path().into()) },
            mounts: mounts::resolve(&spec.access)?,
            // Mounted folders are canonical, so only a canonical path is found inside one.
            private: spec.private.canonicalize().unwrap_or_else(|_| spec.private.clone()),
            variables: environment::variables(language.as_ref(), time_zone.as_deref(), has_proxy),
            copies_local_time: time_zone.is_none(),
            disk_bytes: caps::for_this_machine(spec.caps).disk_bytes,
        };
        let spec = SandboxSpec { time_zone, ..spec.clone() };
        Ok(Arc::new(BubblewrapSandbox::start(spec, &confinement, on_end)?))
    }
}
