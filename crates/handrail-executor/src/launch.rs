//! Starts a program on an isolated desktop, and waits for its window.

use std::time::{Duration, Instant};

use handrail_contract::Reason;
use handrail_desktop::{AppState, Deadline, DrainStatus, Layout, Permit, Result, WindowKey};

use crate::desktop::Desktop;

/// How long to wait for a window after a clean exit. The program may have asked a running copy of itself to open it.
const HAND_OVER_TIME: Duration = Duration::from_secs(2);

/// Starts a program, and returns the new window. Any process may show it, because launchers are often scripts.
///
/// Returns `None` if the program exits cleanly, or the deadline expires, without one. `on_started` is called as soon as
/// the program runs.
pub fn launch(
    desktop: &Desktop,
    permit: Permit,
    command: &[String],
    deadline: &Deadline,
    on_started: impl FnOnce(),
) -> Result<Option<WindowKey>> {
    let before = desktop.screen.layout()?;
    let sandbox = desktop.sandbox()?;
    let app = sandbox.launch(permit, command)?;
    on_started();

    let mut window = None;
    let mut exited_at = None;
    desktop.wait_until(deadline, || {
        window = new_ready_window(desktop, &before, deadline)?;
        if window.is_some() {
            return Ok(true);
        }
        match sandbox.state_of(app)? {
            AppState::Running => Ok(false),
            AppState::Exited(0) => Ok(exited_at.get_or_insert_with(Instant::now).elapsed() > HAND_OVER_TIME),
            AppState::Exited(status) => Err(Reason::TargetMissing
                .because(format!("the program exited with status {status} before it opened a window"))),
        }
    })?;
    Ok(window)
}

/// Returns a window that is not in `before`, once its application answers.
fn new_ready_window(desktop: &Desktop, before: &Layout, deadline: &Deadline) -> Result<Option<WindowKey>> {
    let layout = desktop.screen.layout()?;
    let Some(window) =
        layout.windows.iter().find(|window| !window.splash && before.window(window.key).is_none())
    else {
        return Ok(None);
    };
    if desktop.screen.drain(Some(window.key), deadline)? == DrainStatus::Pending {
        return Ok(None);
    }
    // It may have closed meanwhile.
    Ok(desktop.screen.layout()?.window(window.key).map(|window| window.key))
}
