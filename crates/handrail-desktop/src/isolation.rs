//! Isolated desktops: starting one, running programs in it, and reaching its files.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use handrail_contract::App;
use handrail_core::Permit;
use serde::{Deserialize, Serialize};

use crate::{Accessibility, Deadline, DisplayAddress, Result, SandboxAccess, Screen};

/// A system's means of making isolated desktops.
pub trait Isolation: Send + Sync {
    /// Lists the applications that an isolated desktop can run.
    fn installed_apps(&self) -> Vec<App>;

    /// Refuses access that cannot be given, such as a shared folder that does not exist.
    fn check_access(&self, access: &SandboxAccess) -> Result<()>;

    /// Begins to start a desktop, and returns at once. `on_end` runs when the desktop is gone, for any cause.
    fn start(&self, spec: &SandboxSpec, on_end: Box<dyn FnOnce() + Send>) -> Result<Arc<dyn Sandbox>>;
}

/// The description of an isolated desktop to start.
#[derive(Clone, Debug)]
pub struct SandboxSpec {
    /// The screen's width and height.
    pub size: [u32; 2],
    pub access: SandboxAccess,
    /// A folder that stays out of reach even inside a shared one, because it holds the service's socket.
    pub private: PathBuf,
}

/// One isolated desktop, from its start until it is destroyed.
pub trait Sandbox: Send + Sync {
    /// Returns the host's ids of the processes that make it up. Later calls may list more, at the end.
    fn pids(&self) -> Vec<i32>;

    /// Waits until its display and its bus are listening.
    fn wait_until_ready(&self) -> Result<()>;

    /// Connects to a desktop that is ready. It is called once, before any application runs.
    fn connect(&self, deadline: &Deadline) -> Result<SandboxConnections>;

    /// Starts a program. `command` is its name and its arguments, which no shell reads.
    fn launch(&self, permit: Permit, command: &[String]) -> Result<AppId>;

    /// Returns whether a launched program still runs.
    fn state_of(&self, app: AppId) -> Result<AppState>;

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

/// Identifies a program that was launched in a sandbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AppId(pub i32);

/// Whether a launched program still runs, or else its exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AppState {
    Running,
    Exited(i32),
}

/// The home folder of an isolated desktop. No path leads out of it.
pub trait HomeFolder: Send + Sync {
    /// Lists its regular files, each with its size.
    fn list(&self) -> Vec<(PathBuf, u64)>;

    /// Opens a regular file for reading.
    fn open(&self, path: &Path) -> Result<File>;

    /// Begins to write a file, and makes the folders on the way to it.
    fn create(&self, permit: Permit, path: &Path) -> Result<Box<dyn IncomingFile>>;
}

/// A file that is being written into a home folder. Dropping it leaves nothing there.
pub trait IncomingFile: Write + Send {
    /// Gives the file its name, now that it is whole.
    fn finish(self: Box<Self>) -> io::Result<()>;
}
