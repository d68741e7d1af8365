//! Where pixels come from.

mod pipewire;
mod pod;
mod portal;
mod raster;
mod screencopy;

use handrail_desktop::{Frame, Point, Result};

pub(crate) use self::portal::Portal;
pub(crate) use self::screencopy::Screencopy;
use crate::outputs::Arrangement;

pub(crate) trait Pictures: Send + Sync {
    /// Leaves alone the parts of `frame` that no shared monitor shows.
    fn paint(&self, monitors: &Arrangement, frame: &mut Frame) -> Result<()>;

    fn cursor(&self, _: &Arrangement) -> Option<Point> {
        None
    }

    /// Opens the system's dialog, unless that has been done. True until it has been answered.
    fn ask(&self) -> bool {
        false
    }

    fn close(&self) {}
}
