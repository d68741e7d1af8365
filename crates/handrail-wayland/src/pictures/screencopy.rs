//! wlroots' screencopy, which copies a monitor's next frame.

use std::sync::{Arc, mpsc};

use handrail_contract::Reason;
use handrail_desktop::{Frame, Rect, Result};
use wayland_client::WEnum;
use wayland_client::protocol::wl_output::Transform;
use wayland_client::protocol::wl_shm::{Format, WlShm};
use wayland_protocols_wlr::screencopy::v1::client::zwlr_screencopy_frame_v1::{
    Event, Flags, ZwlrScreencopyFrameV1,
};
use wayland_protocols_wlr::screencopy::v1::client::zwlr_screencopy_manager_v1::ZwlrScreencopyManagerV1;

use super::Pictures;
use super::raster::{Packing, Raster};
use crate::link::{Link, on, patience};
use crate::outputs::{Arrangement, Output};
use crate::shm::Buffer;

pub(crate) struct Screencopy {
    link: Arc<Link>,
    manager: ZwlrScreencopyManagerV1,
    shm: WlShm,
}

impl Screencopy {
    pub fn new(link: Arc<Link>) -> Result<Self> {
        // The first version offers one kind of buffer, in shared memory.
        Ok(Self { manager: link.get(1)?, shm: link.get(1)?, link })
    }

    fn copy(
        &self,
        copying: &ZwlrScreencopyFrameV1,
        events: &mpsc::Receiver<Event>,
        (output, covers): (&Output, Rect),
        frame: &mut Frame,
    ) -> Result<()> {
        let (deadline, failed) = (patience(), || {
            Reason::CaptureLost.because("the compositor gives no picture of a monitor; it may be off")
        });
        let Event::Buffer { format: WEnum::Value(format), width, height, stride } =
            self.link.wait_for(events, &deadline)?
        else {
            return Err(failed());
        };
        let unknown =
            || Reason::UnsupportedPlatform.because(format!("the compositor's pixels are in {format:?}"));
        let packing = packing_of(format).ok_or_else(unknown)?;
        let buffer =
            Buffer::empty(&self.link, &self.shm, [width as i32, height as i32], stride as i32, format)?;
        copying.copy(&buffer.proxy);
        let mut is_upside_down = false;
        loop {
            match self.link.wait_for(events, &deadline)? {
                Event::Flags { flags } => is_upside_down = flags == WEnum::Value(Flags::YInvert),
                Event::Ready { .. } => break,
                _ => return Err(failed()),
            }
        }
        let (size, stride, transform) =
            ([width as usize, height as usize], stride as usize, output.transform);
        Raster { bytes: &buffer.read()?, size, stride, packing, transform, is_upside_down }
            .paint(covers, frame)
            .ok_or_else(failed)
    }
}

impl Pictures for Screencopy {
    fn paint(&self, monitors: &Arrangement, frame: &mut Frame) -> Result<()> {
        let area = frame.area;
        for output in monitors.outputs.iter().filter(|output| output.area.intersection(area).is_some()) {
            let (heard, events) = mpsc::channel();
            let (part, covers) = part_to_copy(monitors, output, area);
            let hear = on(move |_, event| _ = heard.send(event));
            let copying = match part {
                Some(Rect { x, y, width, height }) => self.manager.capture_output_region(
                    0,
                    &output.proxy,
                    x,
                    y,
                    width,
                    height,
                    &self.link.queue,
                    hear,
                ),
                None => self.manager.capture_output(0, &output.proxy, &self.link.queue, hear),
            };
            let copied = self.copy(&copying, &events, (output, covers), frame);
            copying.destroy();
            copied.and(self.link.flush())?;
        }
        Ok(())
    }
}

/// In the output's logical units, where those are whole pixels, and the screen's area that the copy then covers.
fn part_to_copy(monitors: &Arrangement, output: &Output, wanted: Rect) -> (Option<Rect>, Rect) {
    let unit = monitors.scale as i32;
    let is_exact = monitors.scale.fract() == 0.0
        && output.transform == Transform::Normal
        && output.area == output.logical.times(monitors.scale);
    let [x, y] = [wanted.x, wanted.y].map(|edge| edge.div_euclid(unit.max(1)) * unit);
    let [width, height] =
        [wanted.right() - x, wanted.bottom() - y].map(|length| (length + unit - 1) / unit.max(1) * unit);
    match Rect::new(x, y, width, height).intersection(output.area).filter(|_| is_exact) {
        Some(covers) => (Some(monitors.within(output, covers)), covers),
        None => (None, output.area),
    }
}

fn packing_of(format: Format) -> Option<Packing> {
    Some(match format {
        Format::Argb8888 | Format::Xrgb8888 => Packing::BGRX,
        Format::Abgr8888 | Format::Xbgr8888 => Packing::RGBX,
        Format::Rgb888 => Packing { bytes: 3, ..Packing::BGRX },
        Format::Bgr888 => Packing { bytes: 3, ..Packing::RGBX },
        Format::Argb2101010 | Format::Xrgb2101010 => Packing { bytes: 4, shifts: [2, 12, 22] },
        Format::Abgr2101010 | Format::Xbgr2101010 => Packing { bytes: 4, shifts: [22, 12, 2] },
        _ => return None,
    })
}
