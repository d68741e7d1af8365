//! wlroots' screencopy, which copies a monitor's next frame.

use std::sync::{Arc, mpsc};

use handrail_contract::Reason;
use handrail_desktop::{Frame, Result};
use wayland_client::WEnum;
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
        output: &Output,
        frame: &mut Frame,
    ) -> Result<()> {
        let (budget, failed) = (patience(), || {
            Reason::CaptureLost.because("the compositor gives no picture of a monitor; it may be off")
        });
        let Event::Buffer { format: WEnum::Value(format), width, height, stride } =
            self.link.wait_for(events, &budget)?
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
            match self.link.wait_for(events, &budget)? {
                Event::Flags { flags } => is_upside_down = flags == WEnum::Value(Flags::YInvert),
                Event::Ready { .. } => break,
                _ => return Err(failed()),
            }
        }
        let (size, stride, transform) =
            ([width as usize, height as usize], stride as usize, output.transform);
        Raster { bytes: &buffer.read()?, size, stride, packing, transform, is_upside_down }
            .paint(output.area, frame)
            .ok_or_else(failed)
    }
}

impl Pictures for Screencopy {
    fn paint(&self, monitors: &Arrangement, frame: &mut Frame) -> Result<()> {
        let area = frame.area;
        for output in monitors.outputs.iter().filter(|output| output.area.intersection(area).is_some()) {
            let (heard, events) = mpsc::channel();
            let copying = self.manager.capture_output(
                0,
                &output.proxy,
                &self.link.queue,
                on(move |_, event| _ = heard.send(event)),
            );
            let copied = self.copy(&copying, &events, output, frame);
            copying.destroy();
            copied.and(self.link.flush())?;
        }
        Ok(())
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
