//! The Windows platform.

use std::io;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::sync::Arc;

use handrail_contract::Reason;
use handrail_desktop::{
    Capabilities, Connections, Deadline, DisplayAddress, DisplayClaim, GuardianProcess, Input, Isolation,
    Platform, Result, SeatEvent,
};
use handrail_ipc::Home;
use handrail_windows::{WindowsAccessibility, WindowsClaim, WindowsInput, WindowsScreen, WindowsSeat};

/// The desktop of the Windows login that this process runs in.
pub struct Native {
    /// The state folder, which records whether the self-test has passed.
    home: Home,
}

impl Native {
    /// Creates the platform for a service that uses this state folder.
    pub fn new(home: &Home) -> Self {
        Self { home: home.clone() }
    }
}

impl Platform for Native {
    fn claim(&self, _: &DisplayAddress) -> Result<Arc<dyn DisplayClaim>> {
        super::check_not_upgraded()?;
        Ok(Arc::new(WindowsClaim::take()?))
    }

    fn connect(
        &self,
        _: &DisplayAddress,
        fresh_name: &str,
        on_event: Box<dyn Fn(SeatEvent) + Send>,
        _: &Deadline,
    ) -> Result<Connections> {
        Ok(Connections {
            screen: Arc::new(WindowsScreen::default()),
            seat: Box::new(WindowsSeat::open(fresh_name, on_event)?),
            accessibility: Arc::new(WindowsAccessibility::default()),
            launcher: None,
        })
    }

    fn capabilities(&self, _: &DisplayAddress) -> Result<Capabilities> {
        const NOT_TESTED: &str = "on Windows, full access is offered once its owner has run `handrail doctor --self-test`. Use semantic actions";
        let full_access = if handrail_selftest::has_passed(&self.home) {
            Ok(())
        } else {
            Err(Reason::UnsupportedOperation.because(NOT_TESTED))
        };
        Ok(Capabilities {
            full_access,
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

/// Sets the process up for Windows' coordinates, and runs `main`.
pub fn run_process(main: impl FnOnce() -> ExitCode, _shows_windows: bool) -> ExitCode {
    handrail_windows::enable_dpi_awareness();
    main()
}

/// Returns the pointer and keyboard that a guardian uses.
pub(super) fn connect_input(_: &DisplayAddress) -> Result<Box<dyn Input>> {
    Ok(Box::new(WindowsInput::default()))
}
