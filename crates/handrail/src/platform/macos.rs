use std::path::Path;
use std::process::{Command, ExitCode};
use std::sync::Arc;

use handrail_desktop::{
    Connections, Deadline, DisplayAddress, DisplayClaim, Input, Offer, Result, SeatEvent,
};
use handrail_host::Platform;
use handrail_ipc::Home;
use handrail_macos::{MacAccessibility, MacClaim, MacScreen, MacSeat, NoInput};

pub struct Native;

impl Platform for Native {
    fn claim(&self, _: &DisplayAddress) -> Result<Arc<dyn DisplayClaim>> {
        super::check_not_upgraded()?;
        Ok(Arc::new(MacClaim::take()?))
    }

    fn connect(
        &self,
        _: &DisplayAddress,
        _: &str,
        tell: Box<dyn Fn(SeatEvent) + Send>,
        _: &Deadline,
    ) -> Result<Connections> {
        Ok(Connections {
            screen: Arc::new(MacScreen::default()),
            seat: Box::new(MacSeat::open(tell)?),
            accessibility: Arc::new(MacAccessibility::default()),
        })
    }

    fn offer(&self, _: &DisplayAddress, _: &Home) -> Result<Offer> {
        Ok(Offer { no_full_access: Some(handrail_macos::no_raw_input()), no_focus: None })
    }

    fn guardian(&self, display: &DisplayAddress, ledger: &Path) -> Command {
        super::as_guardian(Command::new(handrail_os::installation::path()), display, ledger)
    }
}

/// AppKit must have the main thread.
pub fn run_process(main: impl FnOnce() -> ExitCode + Send + 'static, shows_windows: bool) -> ExitCode {
    if shows_windows { handrail_macos::beside_main_loop(main) } else { main() }
}

pub(super) fn input(_: &DisplayAddress) -> Result<Box<dyn Input>> {
    Ok(Box::new(NoInput))
}
