//! Starts a program, and waits for its window.

use std::time::{Duration, Instant};

use handrail_contract::{Access, Reason};
use handrail_core::plan::split_command;
use handrail_desktop::{
    AppId, AppState, Deadline, DrainStatus, LaunchedApp, Launcher, Layout, Permit, Result, Sandbox, Window,
    WindowKey, WindowKind,
};

use crate::desktop::{Desktop, DesktopBackend};
use crate::ports::OwnerScreen;

/// How long to wait for a window after a clean exit. The program may have asked a running copy of itself to open it.
const HAND_OVER_TIME: Duration = Duration::from_secs(2);
/// The most names of applications that a refusal suggests.
const MAX_SIMILAR_NAMES: usize = 8;

/// A program on an isolated desktop.
struct SandboxedApp<'a>(&'a dyn Sandbox, AppId);

impl LaunchedApp for SandboxedApp<'_> {
    fn state(&self) -> Result<AppState> {
        self.0.state_of(self.1)
    }

    /// Any process may show its window, because launchers are often scripts, and no one else starts programs here.
    fn owns(&self, _: &Window) -> bool {
        true
    }
}

/// Refuses a launch that can be known to fail. See [`launch`] for what `app` is.
pub(crate) fn check(desktop: &Desktop, access: Access, app: &str) -> Result<()> {
    match &desktop.backend {
        DesktopBackend::Isolated(_) if access < Access::Full => {
            Err(Reason::AccessDenied.because("launch needs full access on an isolated desktop"))
        }
        DesktopBackend::Isolated(_) => split_command(app).map(drop),
        DesktopBackend::Attached(screen) => find_owner_app(&**screen, app).map(drop),
    }
}

/// Starts a program, and returns its window. `app` is a command line or, on the owner's screen, an application's name.
///
/// Returns `None` if the program exits cleanly, or the deadline expires, without a window. `on_started` is called as soon
/// as the program runs.
pub fn launch(
    desktop: &Desktop,
    permit: Permit,
    app: &str,
    deadline: &Deadline,
    on_started: impl FnOnce(),
) -> Result<Option<WindowKey>> {
    let before = desktop.screen.layout()?;
    let app: Box<dyn LaunchedApp> = match &desktop.backend {
        DesktopBackend::Isolated(sandbox) => {
            Box::new(SandboxedApp(&**sandbox, sandbox.launch(permit, &split_command(app)?)?))
        }
        DesktopBackend::Attached(screen) => {
            let (launcher, name) = find_owner_app(&**screen, app)?;
            launcher.launch(permit, &name)?
        }
    };
    on_started();

    let mut window = None;
    let mut exited_at = None;
    desktop.wait_until(deadline, || {
        window = new_ready_window(desktop, &before, &*app, deadline)?;
        if window.is_some() {
            return Ok(true);
        }
        match app.state()? {
            AppState::Running => Ok(false),
            AppState::Exited(0) => Ok(exited_at.get_or_insert_with(Instant::now).elapsed() > HAND_OVER_TIME),
            AppState::Exited(status) => Err(Reason::TargetMissing
                .because(format!("the program exited with status {status} before it opened a window"))),
        }
    })?;
    Ok(window)
}

/// Returns the owner's launcher, and the exact name of the application that `wanted` names in any case.
fn find_owner_app<'s>(screen: &'s dyn OwnerScreen, wanted: &str) -> Result<(&'s dyn Launcher, String)> {
    let Some(launcher) = screen.launcher() else {
        return Err(Reason::UnsupportedOperation.because(
            "this system's applications cannot be launched; use a window that is open, or ask the owner",
        ));
    };
    let wanted = wanted.trim().to_lowercase();
    let mut similar = launcher.names();
    similar.retain(|name| name.to_lowercase().contains(&wanted));
    if let Some(name) = similar.iter().find(|name| name.to_lowercase() == wanted) {
        return Ok((launcher, name.clone()));
    }
    similar.truncate(MAX_SIMILAR_NAMES);
    Err(Reason::NotFound.because(if similar.is_empty() {
        "on the owner's screen, app is a name from the apps in this session's status, with no arguments"
            .into()
    } else {
        format!("no application has exactly that name; these have it in theirs: {similar:?}")
    }))
}

/// Returns a window of the application's that is not in `before`, once the application answers.
fn new_ready_window(
    desktop: &Desktop,
    before: &Layout,
    app: &dyn LaunchedApp,
    deadline: &Deadline,
) -> Result<Option<WindowKey>> {
    let layout = desktop.screen.layout()?;
    let is_new = |window: &&Window| window.kind != WindowKind::Splash && before.window(window.key).is_none();
    let Some(window) = layout.windows.iter().filter(is_new).find(|window| app.owns(window)) else {
        return Ok(None);
    };
    if desktop.screen.drain(Some(window.key), deadline)? == DrainStatus::Pending {
        return Ok(None);
    }
    // It may have closed meanwhile.
    Ok(desktop.screen.layout()?.window(window.key).map(|window| window.key))
}
