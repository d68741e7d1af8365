//! Captures the screen through KWin's own interface, which it offers to the programs that a desktop entry names.

use std::collections::HashMap;
use std::io::{self, Read as _};
use std::os::fd::AsFd as _;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use handrail_contract::Reason;
use handrail_desktop::{Frame, Rect, Result};
use wayland_client::protocol::wl_output::Transform;
use zbus::zvariant::{Fd, OwnedValue, Value};

use super::bus::SessionBus;
use crate::capture::{CaptureSource, PixelFormat, Raster};
use crate::outputs::MonitorLayout;

const INTERFACE: &str = "org.kde.KWin.ScreenShot2";
/// The desktop entry that names Handrail, within the user's data folder.
const PERMISSION_FILE: &str = "applications/handrail-screenshots.desktop";

/// Lets `program` take pictures without the system's dialog. Returns the file that says so.
pub(crate) fn grant_permission(data_folder: &Path, program: &Path) -> io::Result<PathBuf> {
    let path = data_folder.join(PERMISSION_FILE);
    let program = program.to_string_lossy();
    if program.contains(['"', '\\', '`', '$', '\n']) {
        return Err(io::Error::other(
            "a desktop entry cannot name a program whose path has a quote, a backslash or a $",
        ));
    }
    let entry = format!(
        "[Desktop Entry]\nType=Application\nName=Handrail\nNoDisplay=true\nExec=\"{program}\"\nX-KDE-DBUS-Restricted-Interfaces={INTERFACE}\n"
    );
    std::fs::create_dir_all(data_folder.join("applications"))?;
    std::fs::write(&path, entry)?;
    Ok(path)
}

/// Takes that permission back. Returns the file that has gone, or `None` if there was none.
pub(crate) fn revoke_permission(data_folder: &Path) -> io::Result<Option<PathBuf>> {
    let path = data_folder.join(PERMISSION_FILE);
    match std::fs::remove_file(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(|()| Some(path)),
    }
}

/// The capture source for a KWin that allows it.
pub(crate) struct KwinScreenshots(Arc<SessionBus>);

impl KwinScreenshots {
    /// Returns the source, if KWin lets this program use it. It finds out by asking for one pixel.
    pub fn find(bus: &Arc<SessionBus>) -> Option<Self> {
        let source = Self(bus.clone());
        source.capture(Rect::new(0, 0, 1, 1)).ok()?;
        Some(source)
    }

    /// Captures an area that is given in logical units. Returns its pixels, with their width, height and stride.
    fn capture(&self, Rect { x, y, width, height }: Rect) -> Result<(Vec<u8>, [usize; 3])> {
        let failed = |error: io::Error| Reason::CaptureLost.because("KWin gives no picture").caused_by(error);
        let (mut reader, writer) = io::pipe().map_err(failed)?;
        let options = HashMap::from([("native-resolution", Value::from(true))]);
        let arguments = (x, y, width as u32, height as u32, options, Fd::from(writer.as_fd()));
        let image: HashMap<String, OwnedValue> =
            self.0.call("/org/kde/KWin/ScreenShot2", INTERFACE, "CaptureArea", &arguments)?;
        drop(arguments);
        drop(writer);
        let number =
            |name: &str| image.get(name).and_then(|value| u32::try_from(value).ok()).unwrap_or(0) as usize;
        let mut pixels = vec![0; number("stride") * number("height")];
        reader.read_exact(&mut pixels).map_err(failed)?;
        Ok((pixels, ["width", "height", "stride"].map(number)))
    }
}

impl CaptureSource for KwinScreenshots {
    fn capture_into(&self, monitors: &MonitorLayout, frame: &mut Frame) -> Result<()> {
        let wanted = frame.area;
        for output in monitors.outputs.iter().filter(|output| output.area.intersection(wanted).is_some()) {
            let (bytes, [width, height, stride]) = self.capture(output.logical)?;
            let format = PixelFormat::BGRX;
            let raster = Raster {
                bytes: &bytes,
                size: [width, height],
                stride,
                format,
                transform: Transform::Normal,
                is_upside_down: false,
            };
            raster
                .paint(output.area, frame)
                .ok_or(Reason::CaptureLost.because("KWin's picture is incomplete"))?;
        }
        Ok(())
    }
}
