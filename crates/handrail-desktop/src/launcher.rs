//! Starting the applications that are installed on the owner's own desktop.

use crate::{AppState, Permit, Result, Window};

/// Starts the owner's applications by name, as their desktop's menu would.
pub trait Launcher: Send + Sync {
    /// Lists the names of the installed applications, in order.
    fn names(&self) -> Vec<String>;

    /// Starts the application that has one of those names. It is the owner's from then on, and outlives Handrail.
    fn launch(&self, permit: Permit, name: &str) -> Result<Box<dyn LaunchedApp>>;
}

/// An application that has just been started.
pub trait LaunchedApp {
    /// Returns whether the program that was started still runs.
    fn state(&self) -> Result<AppState>;

    /// Whether a window is this application's. The owner may open others at the same time.
    fn owns(&self, window: &Window) -> bool;
}
