use std::time::{Duration, Instant};

use handrail_contract::Reason;
use handrail_desktop::{AppState, Permit};
use handrail_desktop::{Deadline, DrainStatus, WindowKey};

use crate::Result;
use crate::desktop::Desktop;

/// A program that exits cleanly may have asked a running copy of itself to open the window.
const HAND_OVER_TIME: Duration = Duration::from_secs(2);

/// Starts a program and waits for a new window, whichever process shows it: launchers are often scripts.
/// `None` if it exits cleanly or the budget ends without one. `started` is told once the program runs.
pub fn launch(
    desktop: &Desktop,
    permit: Permit,
    words: &[String],
    deadline: &Deadline,
    started: impl FnOnce(),
) -> Result<Option<WindowKey>> {
    let before = desktop.screen.layout()?;
    let sandbox = desktop.sandbox()?;
    let app = sandbox.launch(permit, words)?;
    started();
    let mut exited: Option<Instant> = None;
    let outcome = desktop.watch(deadline, || {
        let layout = desktop.screen.layout()?;
        if let Some(window) = layout.windows.iter().find(|it| !it.splash && before.window(it.key).is_none()) {
            let is_ready = desktop.screen.drain(Some(window.key), deadline)? != DrainStatus::Pending;
            if is_ready && desktop.screen.layout()?.window(window.key).is_some() {
                return Ok(Some(Some(window.key)));
            }
        }
        match sandbox.state_of(app)? {
            AppState::Running => Ok(None),
            AppState::Exited(0) => {
                Ok((exited.get_or_insert_with(Instant::now).elapsed() > HAND_OVER_TIME).then_some(None))
            }
            AppState::Exited(status) => Err(Reason::TargetMissing
                .because(format!("the program exited with status {status} before it opened a window"))),
        }
    });
    outcome.map(Option::flatten)
}
