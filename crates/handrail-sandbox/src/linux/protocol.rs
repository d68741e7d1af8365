//! How the service starts a desktop's init process, and the JSON lines that the two exchange.

use handrail_desktop::AppState;
use serde::{Deserialize, Serialize};

/// The hidden command of the `handrail` binary that runs the init process.
pub const COMMAND: &str = "isolated-init";

/// A request from the service to the init process.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum InitRequest {
    /// Starts a program, given its name and its arguments.
    Launch(Vec<String>),
    /// Asks whether the launched program with this pid still runs.
    Check(i32),
}

/// A message from the init process to the service.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum InitReply {
    /// The display and the session bus are listening. This is sent once, unasked.
    Ready,
    /// The program was started with this pid, as the desktop numbers processes.
    Launched(i32),
    /// The program could not be started.
    CannotRun,
    /// The answer to [`InitRequest::Check`].
    State(AppState),
}
