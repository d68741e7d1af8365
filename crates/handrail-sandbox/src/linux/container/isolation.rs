//! The entry point for making isolated desktops in another container.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use handrail_contract::{App, Reason, Refusal};
use handrail_desktop::{CapSettings, Isolation, Result, Sandbox, SandboxAccess, SandboxSpec};

use super::link::Link;
use super::sandbox::ContainerSandbox;
use crate::linux::locale::{self, Language};
use crate::linux::{apps, environment};

/// How long a start waits for the container to be wiped. Its last desktop may have ended by itself just before.
const WIPE_WAIT: Duration = Duration::from_secs(1);

/// Makes isolated desktops, one at a time, in the container whose supervisor connects to a socket.
pub struct DesktopContainer {
    socket: PathBuf,
    /// It is opened on first use, so that only a service takes the socket.
    link: OnceLock<Result<Arc<Link>>>,
}

impl DesktopContainer {
    /// Creates it, and does not yet listen on the socket.
    pub fn new(socket: PathBuf) -> Self {
        Self { socket, link: OnceLock::new() }
    }

    /// Refuses settings that the service cannot enforce on a container that it did not make.
    pub fn check_settings(access: &SandboxAccess, caps: CapSettings) -> Result<()> {
        let (setting, remedy) = if !access.domains.is_empty() {
            ("allow-domain", "The desktop has its pod's network. Limit that with a NetworkPolicy")
        } else if !access.ports.is_empty() {
            ("allow-port", "The desktop has its pod's network already")
        } else if !access.folders.is_empty() || !access.programs.is_empty() {
            ("share and programs", "Mount a read-only volume in the desktop's container, or add to the image")
        } else if caps != CapSettings::default() {
            ("the caps on memory, disk, processes and processors", "Set limits on the desktop's container")
        } else {
            return Ok(());
        };
        Err(Reason::UnsupportedOperation
            .because(format!("{setting} cannot apply to a desktop in a container of its own. {remedy}")))
    }

    /// Returns the connection to the supervisor, and listens for that if this is the first call.
    fn link(&self) -> Result<&Arc<Link>> {
        let link = self.link.get_or_init(|| {
            Link::listen(self.socket.clone()).map_err(|error| {
                Reason::PrerequisiteMissing
                    .because(format!("cannot listen at {}: {error}", self.socket.display()))
            })
        });
        link.as_ref().map_err(Refusal::clone)
    }
}

impl Isolation for DesktopContainer {
    /// Lists this container's applications, since both have one image.
    fn installed_apps(&self, _: &[PathBuf]) -> Vec<App> {
        apps::list_installed(&[])
    }

    fn check_usable(&self, access: &SandboxAccess, caps: CapSettings) -> Result<()> {
        Self::check_settings(access, caps)?;
        self.link().map(drop)
    }

    fn capacity(&self) -> usize {
        self.link().is_ok_and(|link| link.is_connected()).into()
    }

    fn always_has_network(&self) -> bool {
        true
    }

    fn check(&self, spec: &SandboxSpec) -> Result<()> {
        Self::check_settings(&spec.access, spec.caps)?;
        if spec.has_profile {
            return Err(
                Reason::UnsupportedOperation.because("a desktop in a container of its own has no profiles")
            );
        }
        Language::choose(spec.language.as_deref())?;
        locale::choose_time_zone(spec.time_zone.as_deref())?;
        if self.link()?.wait_until_clean(WIPE_WAIT) { Ok(()) } else { Err(container_not_ready()) }
    }

    fn start(&self, spec: &SandboxSpec, on_end: Box<dyn FnOnce(Reason) + Send>) -> Result<Arc<dyn Sandbox>> {
        let language = Language::choose(spec.language.as_deref())?;
        let time_zone = locale::choose_time_zone(spec.time_zone.as_deref())?;
        let variables = environment::variables(language.as_ref(), time_zone.as_deref(), false);
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value)).collect();
        let link = self.link()?;
        let container = link.take().ok_or_else(container_not_ready)?;
        Ok(Arc::new(ContainerSandbox::start(link.clone(), container, spec, variables, on_end)))
    }
}

/// Builds the refusal for a container that cannot take a desktop now.
fn container_not_ready() -> Refusal {
    Reason::DesktopBusy.because("the desktop's container is in use, or is not running")
}
