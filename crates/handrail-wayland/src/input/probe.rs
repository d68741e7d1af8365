//! Finds out whether a notification or the like covers a point. sway lists none of them.
//!
//! An unseen dot lies just above the windows, and for one motion takes input at the point. If the pointer enters it,
//! nothing is in the way. Within a layer, some versions put the newest surface on top and some the oldest, so there are
//! two dots: one as old as this process, and one made on the spot.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use handrail_desktop::{Frame, Point, Rect, Result};
use wayland_client::protocol::wl_compositor::WlCompositor;
use wayland_client::protocol::wl_pointer;
use wayland_client::protocol::wl_region::WlRegion;
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_shell_v1::{Layer, ZwlrLayerShellV1};

use crate::layer::Layered;
use crate::link::{Link, ignore, on};
use crate::outputs::{Arrangement, Output};
use crate::shm::Buffer;

/// Around the point, so that rounding cannot miss it.
const DOT: Rect = Rect { x: -1, y: -1, width: 3, height: 3 };

pub(super) enum Found {
    Nothing,
    Cover,
    /// Not even a dot in the highest layer is entered: an open menu holds the pointer.
    Grab,
}

pub(super) struct Probes {
    link: Arc<Link>,
    compositor: WlCompositor,
    shell: ZwlrLayerShellV1,
    seat: WlSeat,
    nowhere: WlRegion,
    unseen: Buffer,
    /// A full-screen window lies above the `Top` layer, so each monitor has one in `Overlay` too.
    dots: Vec<(Layer, Layered)>,
}

impl Probes {
    pub fn new(link: Arc<Link>, outputs: &[Output]) -> Result<Self> {
        let compositor: WlCompositor = link.get(4)?;
        let (nowhere, unseen) = (
            compositor.create_region(&link.queue, ignore()),
            Buffer::of(&link, &link.get(1)?, &Frame::black(DOT))?,
        );
        let mut probes = Self {
            shell: link.get(1)?,
            seat: link.get(3)?,
            link,
            compositor,
            nowhere,
            unseen,
            dots: Vec::new(),
        };
        for place in outputs.iter().flat_map(|output| [(output, Layer::Top), (output, Layer::Overlay)]) {
            probes.dot_in(place)?;
        }
        Ok(probes)
    }

    /// `move_there` moves the pointer to the point once more.
    pub fn try_at(
        &mut self,
        point: Point,
        (output, layer): (&Output, Layer),
        monitors: &Arrangement,
        mut move_there: impl FnMut() -> Result<()>,
    ) -> Result<Found> {
        let Rect { x, y, .. } = monitors.within(output, Rect::new(point.x, point.y, 1, 1));
        let place = DOT.moved_by(Point { x, y });
        let mut entered_in = |layer| {
            let (old, new) = (self.dot_in((output, layer))?, self.new_dot((output, layer))?);
            Result::Ok([
                self.is_entered(&self.dots[old].1, place, &mut move_there)?,
                self.is_entered(&new, place, &mut move_there)?,
            ])
        };
        Ok(match entered_in(layer)? {
            [true, true] => Found::Nothing,
            [false, false] if entered_in(Layer::Overlay)? == [false, false] => Found::Grab,
            _ => Found::Cover,
        })
    }

    fn dot_in(&mut self, (output, layer): (&Output, Layer)) -> Result<usize> {
        if let Some(index) =
            self.dots.iter().position(|(own, dot)| *own == layer && dot.output == output.proxy)
        {
            return Ok(index);
        }
        self.dots.push((layer, self.new_dot((output, layer))?));
        Ok(self.dots.len() - 1)
    }

    fn new_dot(&self, (output, layer): (&Output, Layer)) -> Result<Layered> {
        let surface = self.compositor.create_surface(&self.link.queue, ignore());
        surface.set_input_region(Some(&self.nowhere));
        let dot = Layered::new(&self.link, &self.shell, surface, (&output.proxy, layer), DOT, || ())?;
        dot.surface.attach(Some(&self.unseen.proxy), 0, 0);
        dot.surface.commit();
        self.link.flush().map(|()| dot)
    }

    /// All of it goes out at once, so the dot never takes a click of the person's.
    fn is_entered(
        &self,
        dot: &Layered,
        place: Rect,
        move_there: &mut impl FnMut() -> Result<()>,
    ) -> Result<bool> {
        let is_entered = Arc::new(AtomicBool::new(false));
        let for_events = is_entered.clone();
        let note = on(move |_, event| {
            _ = for_events.fetch_or(matches!(event, wl_pointer::Event::Enter { .. }), Ordering::Relaxed)
        });
        let pointer = self.seat.get_pointer(&self.link.queue, note);
        dot.place(place);
        for region in [None, Some(&self.nowhere)] {
            dot.surface.set_input_region(region);
            dot.surface.commit();
            move_there()?;
        }
        let answered = self.link.round_trip();
        pointer.release();
        answered.map(|()| is_entered.load(Ordering::Relaxed))
    }
}
