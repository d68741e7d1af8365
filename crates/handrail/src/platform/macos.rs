//! The macOS platform.

use std::io;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::sync::Arc;

use handrail_desktop::{
    Capabilities, Connections, Deadline, DisplayAddress, DisplayClaim, GuardianProcess, Input, Isolation,
    Platform, Result, SeatEvent,
};
use handrail_ipc::Home;
use handrail_macos::{MacAccessibility, MacClaim, MacScreen, MacSeat, NoInput};

/// The desktop of the macOS login that this process runs in.
pub struct Native;

impl Native {
    /// Creates the platform. On macOS it needs nothing from the state folder.
    pub fn new(_: &Home) -> Self {
        Self
    }
}

impl Platform for Native {
    fn claim(&self, _: &DisplayAddress) -> Result<Arc<dyn DisplayClaim>> {
        super::check_not_upgraded()?;
        Ok(Arc::new(MacClaim::take()?))
    }

    fn connect(
        &self,
        _: &DisplayAddress,
        _: &str,
        on_event: Box<dyn Fn(SeatEvent) + Send>,
        _: &Deadline,
    ) -> Result<Connections> {
        Ok(Connections {
            screen: Arc::new(MacScreen::default()),
            seat: Box::new(MacSeat::open(on_event)?),
            accessibility: Arc::new(MacAccessibility::default()),
            launcher: None,
        })
    }

    fn capabilities(&self, _: &DisplayAddress) -> Result<Capabilities> {
        Ok(Capabilities {
            full_access: Err(handrail_macos::no_raw_input()),
            has_clipboard: false,
            exposes_pages_at_once: false,
            ..Capabilities::default()
        })
    }

    fn isolation(&self) -> Result<&dyn Isolation> {
        Err(handrail_sandbox::unsupported())
    }

    fn spawn_guardian(&self, display: &DisplayAddress, ledger: &Path) -> io::Result<GuardianProcess> {
        let program = Command::new(handrail_os::installation::path());
        GuardianProcess::spawn(super::as_guardian(program, display, ledger))
    }
}

/// Runs `main`. In a process that shows windows it runs on another thread, because AppKit must have the main one.
pub fn run_process(main: impl FnOnce() -> ExitCode + Send + 'static, shows_windows: bool) -> ExitCode {
    if shows_windows { handrail_macos::run_with_main_loop(main) } else { main() }
}

/// Returns the guardian's input back end, which on macOS refuses everything.
pub(super) fn connect_input(_: &DisplayAddress) -> Result<Box<dyn Input>> {
    Ok(Box::new(NoInput))
}
