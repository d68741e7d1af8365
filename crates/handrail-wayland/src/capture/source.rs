//! The interface to a source of the screen's pixels.

use handrail_desktop::{Frame, Point, Result};

use crate::outputs::MonitorLayout;

/// A way to capture the screen, which depends on the compositor.
pub(crate) trait CaptureSource: Send + Sync {
    /// Fills `frame` with what its area of the screen shows. Parts that no shared monitor shows are left as they are.
    fn capture_into(&self, monitors: &MonitorLayout, frame: &mut Frame) -> Result<()>;

    /// Returns the pointer's position in screen pixels, if this source reports it.
    fn cursor(&self, _: &MonitorLayout) -> Option<Point> {
        None
    }

    /// Opens the system's screen-sharing dialog, unless that has been done. Returns true until it has been answered.
    fn request_permission(&self) -> bool {
        false
    }

    /// Ends the screen sharing, and closes its dialog if that is open.
    fn close(&self) {}
}
