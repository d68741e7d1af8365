//! Isolated desktops: starting one, and running programs in it.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use handrail_contract::{App, Reason};
use handrail_core::Permit;
use handrail_core::plan::ProgramEnvironment;

use crate::{
    Accessibility, AppId, AppState, CapHits, CapSettings, CapturedText, Deadline, DisplayAddress, HomeFolder,
    Invocation, ProgramLog, Result, SandboxAccess, Screen,
};

/// A system's means of making isolated desktops.
pub trait Isolation: Send + Sync {
    /// Lists the applications that an isolated desktop can run, if it has these further folders of programs.
    fn installed_apps(&self, programs: &[PathBuf]) -> Vec<App>;

    /// Fails, with the remedy, unless desktops with these settings can be made here. It may try, and so take a moment.
    fn check_usable(&self, _: &SandboxAccess, _: CapSettings) -> Result<()> {
        Ok(())
    }

    /// Returns how many desktops can run at once at this moment, whatever the configuration allows. It never blocks.
    fn capacity(&self) -> usize {
        usize::MAX
    }

    /// Whether its desktops reach the network even if the owner has not asked for that.
    fn always_has_network(&self) -> bool {
        false
    }

    /// Refuses a desktop that cannot be made, such as one with a shared folder that does not exist.
    fn check(&self, spec: &SandboxSpec) -> Result<()>;

    /// Begins to start a desktop, and returns at once. `on_end` runs when the desktop is gone, with the likely cause.
    fn start(&self, spec: &SandboxSpec, on_end: Box<dyn FnOnce(Reason) + Send>) -> Result<Arc<dyn Sandbox>>;
}

/// The description of an isolated desktop to start.
#[derive(Clone, Debug, Default)]
pub struct SandboxSpec {
    /// The screen's width and height.
    pub size: [u32; 2],
    pub access: SandboxAccess,
    /// A folder that stays out of reach even inside a shared one, because it holds the service's socket.
    pub private: PathBuf,
    pub caps: CapSettings,
    /// A locale's name, such as `de_DE`. `None` means the host's.
    pub language: Option<String>,
    /// A name such as `Europe/Berlin`. `None` means the host's.
    pub time_zone: Option<String>,
    /// What a program runs with, unless its own invocation says otherwise.
    pub environment: ProgramEnvironment,
    /// Whether its home folder is a profile, so that its browsers should keep their sign-ins.
    pub has_profile: bool,
    /// What the home folder starts with, as [`HomeFolder::pack_profile`] wrote it.
    pub profile: Option<Arc<File>>,
}

/// One isolated desktop, from its start until it is destroyed.
pub trait Sandbox: Send + Sync {
    /// Returns the host's ids of the processes that make it up. Later calls may list more, at the end.
    fn pids(&self) -> Vec<i32>;

    /// Waits until its display and its bus are listening.
    fn wait_until_ready(&self) -> Result<()>;

    /// Connects to a desktop that is ready. It is called once, before any application runs.
    fn connect(&self, deadline: &Deadline) -> Result<SandboxConnections>;

    /// Starts a program.
    fn launch(&self, permit: Permit, invocation: &Invocation) -> Result<AppId>;

    /// Returns whether a program still runs.
    fn state_of(&self, app: AppId) -> Result<AppState>;

    /// Ends a program and the processes that it has started.
    fn kill(&self, app: AppId);

    /// Returns a program's standard output and standard error. An application has both in the first.
    ///
    /// What is returned of a program that was run does not appear in [`Self::logs`].
    fn output_of(&self, app: AppId) -> Result<[CapturedText; 2]>;

    /// Returns the output of the latest programs, oldest first.
    fn logs(&self) -> Result<Vec<ProgramLog>>;

    /// Returns how often the desktop has hit its caps, up to this moment.
    fn cap_hits(&self) -> CapHits;

    /// Returns the domains that its programs have been refused since the last call.
    fn take_refused_domains(&self) -> Vec<String>;

    /// Asks its programs to save and exit, as logging out does, and waits until they have or the deadline expires.
    fn end_programs(&self, deadline: &Deadline);

    /// Ends every process inside. Returns true if they were all gone within `timeout`.
    fn destroy(&self, timeout: Duration) -> bool;
}

/// The connections to an isolated desktop.
pub struct SandboxConnections {
    /// Where its guardians connect. It leads to the same display for as long as the sandbox lives, whatever programs inside do.
    pub display: DisplayAddress,
    pub screen: Arc<dyn Screen>,
    pub accessibility: Arc<dyn Accessibility>,
    pub home: Arc<dyn HomeFolder>,
}
