use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use handrail_desktop::{Connections, Deadline, DisplayAddress, DisplayClaim, Offer, SeatEvent};

use crate::Result;
use handrail_ipc::Home;

/// What the host is handed, so that it names no display server itself.
pub trait Platform: Send + Sync {
    /// Comes first on the owner's screen, and refuses one that cannot be used.
    fn claim(&self, display: &DisplayAddress) -> Result<Arc<dyn DisplayClaim>>;

    /// `fresh_name` names this run of the display server, unless it has a name already.
    fn connect(
        &self,
        display: &DisplayAddress,
        fresh_name: &str,
        tell: Box<dyn Fn(SeatEvent) + Send>,
        deadline: &Deadline,
    ) -> Result<Connections>;

    /// As [`handrail_desktop::Seat::instance`]. Recovery asks it, and must not depend on applications or their buses.
    fn instance(&self, display: &DisplayAddress, fresh_name: &str) -> Result<String> {
        let deadline = Deadline::after(Duration::from_secs(3));
        Ok(self.connect(display, fresh_name, Box::new(|_| ()), &deadline)?.seat.instance().into())
    }

    /// To an isolated desktop.
    #[cfg(target_os = "linux")]
    fn connect_inside(
        &self,
        display: &DisplayAddress,
        sockets: Arc<dyn handrail_desktop::Sockets>,
        deadline: &Deadline,
    ) -> Result<(Arc<dyn handrail_desktop::Screen>, Arc<dyn handrail_desktop::Accessibility>)>;

    fn offer(&self, display: &DisplayAddress, home: &Home) -> Result<Offer>;

    /// The command that runs a guardian. It talks on its standard input and output.
    fn guardian(&self, display: &DisplayAddress, ledger: &Path) -> Command;
}
