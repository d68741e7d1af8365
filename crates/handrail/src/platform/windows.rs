use std::path::Path;
use std::process::{Command, ExitCode};
use std::sync::Arc;

use handrail_contract::Reason;
use handrail_desktop::{
    Connections, Deadline, DisplayAddress, DisplayClaim, Input, Offer, Result, SeatEvent,
};
use handrail_host::Platform;
use handrail_ipc::Home;
use handrail_windows::{WindowsAccessibility, WindowsClaim, WindowsInput, WindowsScreen, WindowsSeat};

pub struct Native;

impl Platform for Native {
    fn claim(&self, _: &DisplayAddress) -> Result<Arc<dyn DisplayClaim>> {
        super::check_not_upgraded()?;
        Ok(Arc::new(WindowsClaim::take()?))
    }

    fn connect(
        &self,
        _: &DisplayAddress,
        fresh_name: &str,
        tell: Box<dyn Fn(SeatEvent) + Send>,
        _: &Deadline,
    ) -> Result<Connections> {
        Ok(Connections {
            screen: Arc::new(WindowsScreen::default()),
            seat: Box::new(WindowsSeat::open(fresh_name, tell)?),
            accessibility: Arc::new(WindowsAccessibility::default()),
        })
    }

    fn offer(&self, _: &DisplayAddress, home: &Home) -> Result<Offer> {
        let unproven = "on Windows, full access is offered once its owner has run `handrail doctor --self-test`. Use semantic actions";
        let no_full_access =
            (!handrail_selftest::has_passed(home)).then(|| Reason::UnsupportedOperation.because(unproven));
        Ok(Offer { no_full_access, no_focus: None })
    }

    fn guardian(&self, display: &DisplayAddress, ledger: &Path) -> Command {
        super::as_guardian(Command::new(handrail_os::installation::path()), display, ledger)
    }
}

pub fn run_process(main: impl FnOnce() -> ExitCode, _shows_windows: bool) -> ExitCode {
    handrail_windows::prepare_process();
    main()
}

pub(super) fn input(_: &DisplayAddress) -> Result<Box<dyn Input>> {
    Ok(Box::new(WindowsInput::default()))
}
