//! One isolated desktop in a container of its own, as the service controls it from another.

use std::sync::Arc;
use std::time::Duration;

use handrail_contract::Reason;
use handrail_desktop::{
    AppId, AppState, CapHits, CapturedText, Deadline, Invocation, Permit, ProgramLog, Result, Sandbox,
    SandboxConnections, SandboxSpec,
};

use super::limits::ContainerLimits;
use super::link::{CleanContainer, Link};
use crate::linux::init_channel::InitChannel;
use crate::linux::paths::PATH;
use crate::linux::protocol::InitSettings;
use crate::linux::root::SandboxRoot;

/// How long to wait for the supervisor to kill a program.
const KILL_TIMEOUT: Duration = Duration::from_secs(2);

/// An isolated desktop that has a container to itself. Dropping it ends every process inside.
pub(super) struct ContainerSandbox {
    link: Arc<Link>,
    /// Its number among the container's desktops.
    desktop: u64,
    size: [u32; 2],
    root: Arc<SandboxRoot>,
    init: InitChannel,
    limits: Arc<ContainerLimits>,
}

impl ContainerSandbox {
    /// Begins to start a desktop, and returns at once. `on_end` runs when the desktop is gone, with the likely cause.
    pub fn start(
        link: Arc<Link>,
        CleanContainer { root, channel, desktop }: CleanContainer,
        spec: &SandboxSpec,
        variables: Vec<(String, String)>,
        on_end: Box<dyn FnOnce(Reason) + Send>,
    ) -> Self {
        let limits = Arc::new(ContainerLimits::new(root.clone()));
        let ending_limits = limits.clone();
        link.start(desktop, variables, Box::new(move || on_end(ending_limits.cause_of_end())));
        let mut environment = spec.environment.clone();
        environment.variables.entry("PATH".into()).or_insert_with(|| PATH.into());
        let for_ending = link.clone();
        let init = InitChannel::new(channel, environment, move || for_ending.end(desktop));
        Self { link, desktop, size: spec.size, root, init, limits }
    }
}

impl Sandbox for ContainerSandbox {
    fn pids(&self) -> Vec<i32> {
        Vec::new()
    }

    fn wait_until_ready(&self) -> Result<()> {
        let settings = InitSettings { size: self.size, in_own_container: true, ..InitSettings::default() };
        let ready = self.init.configure(&settings, None).and_then(|_| self.init.wait_until_ready());
        ready.map_err(|error| {
            let unexplained = Reason::PrerequisiteMissing
                .because("the desktop did not start in its container. Run `handrail doctor` in the worker's");
            self.limits.check().since(&CapHits::default()).unwrap_or(unexplained).caused_by(error)
        })?
    }

    fn connect(&self, deadline: &Deadline) -> Result<SandboxConnections> {
        self.init.connect(self.root.clone(), deadline)
    }

    fn launch(&self, _: Permit, invocation: &Invocation) -> Result<AppId> {
        self.init.launch(invocation)
    }

    fn state_of(&self, app: AppId) -> Result<AppState> {
        self.init.state_of(app)
    }

    fn kill(&self, app: AppId) {
        self.link.kill(self.desktop, app.0, KILL_TIMEOUT);
    }

    fn output_of(&self, app: AppId) -> Result<[CapturedText; 2]> {
        self.init.output_of(app)
    }

    fn logs(&self) -> Result<Vec<ProgramLog>> {
        self.init.logs()
    }

    fn cap_hits(&self) -> CapHits {
        self.limits.check()
    }

    fn take_refused_domains(&self) -> Vec<String> {
        Vec::new()
    }

    /// Does nothing, because only a desktop with a profile has anything to save.
    fn end_programs(&self, _: &Deadline) {}

    fn destroy(&self, timeout: Duration) -> bool {
        self.init.end_desktop();
        self.link.wait_until_gone(self.desktop, timeout)
    }
}
