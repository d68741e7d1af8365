//! Finds out whether a notification or a similar surface covers a point. sway lists none of those.
//!
//! An invisible dot lies just above the windows, and for one motion accepts input at the point. If the pointer enters
//! it, nothing is in the way. Within a layer, some versions of sway put the newest surface on top and some the oldest,
//! so two dots are tried: one that is as old as this process, and one that is created for the purpose.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use handrail_desktop::{Frame, Point, Rect, Result};
use wayland_client::protocol::wl_compositor::WlCompositor;
use wayland_client::protocol::wl_pointer;
use wayland_client::protocol::wl_region::WlRegion;
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_shell_v1::{Layer, ZwlrLayerShellV1};

use crate::connection::{Connection, ignore_events, on_event};
use crate::layer::LayerSurface;
use crate::outputs::{MonitorLayout, Output};
use crate::shm::ShmBuffer;

/// A dot's area, relative to the point. It surrounds the point, so that rounding cannot make the pointer miss it.
const DOT: Rect = Rect { x: -1, y: -1, width: 3, height: 3 };

/// What lies between the pointer and the windows at a point.
pub(super) enum ProbeResult {
    /// Nothing does.
    Clear,
    /// Another program's layer surface does.
    Covered,
    /// Not even a dot in the highest layer is entered, so an open menu has grabbed the pointer.
    Grabbed,
}

/// Tests whether a point is covered, by putting invisible one-point surfaces ("dots") under the pointer.
pub(super) struct ObstructionProbe {
    connection: Arc<Connection>,
    compositor: WlCompositor,
    shell: ZwlrLayerShellV1,
    seat: WlSeat,
    empty_region: WlRegion,
    transparent_buffer: ShmBuffer,
    /// The dots that are kept. A full-screen window lies above the `Top` layer, so each monitor has one in `Overlay` too.
    old_dots: Vec<(Layer, LayerSurface)>,
}

impl ObstructionProbe {
    /// Creates the probe, with a dot in both layers of each output.
    pub fn new(connection: Arc<Connection>, outputs: &[Output]) -> Result<Self> {
        let compositor: WlCompositor = connection.bind(4)?;
        let empty_region = compositor.create_region(&connection.queue, ignore_events());
        let transparent_buffer =
            ShmBuffer::from_frame(&connection, &connection.bind(1)?, &Frame::black(DOT))?;
        let mut probe = Self {
            shell: connection.bind(1)?,
            seat: connection.bind(3)?,
            connection,
            compositor,
            empty_region,
            transparent_buffer,
            old_dots: Vec::new(),
        };
        for output in outputs {
            probe.find_or_add_old_dot(output, Layer::Top)?;
            probe.find_or_add_old_dot(output, Layer::Overlay)?;
        }
        Ok(probe)
    }

    /// Finds out whether anything covers `point` in `layer` or above. `move_to_point` moves the pointer there once more.
    pub fn check_point(
        &mut self,
        point: Point,
        output: &Output,
        layer: Layer,
        monitors: &MonitorLayout,
        mut move_to_point: impl FnMut() -> Result<()>,
    ) -> Result<ProbeResult> {
        let Rect { x, y, .. } = monitors.to_output_coordinates(output, Rect::new(point.x, point.y, 1, 1));
        let geometry = DOT.moved_by(Point { x, y });
        let entered = self.count_entered_dots(output, layer, geometry, &mut move_to_point)?;
        if entered == 2 {
            Ok(ProbeResult::Clear)
        } else if entered == 0
            && self.count_entered_dots(output, Layer::Overlay, geometry, &mut move_to_point)? == 0
        {
            Ok(ProbeResult::Grabbed)
        } else {
            Ok(ProbeResult::Covered)
        }
    }

    /// Tries a layer's old dot and then a new one, and returns how many of the two the pointer entered.
    fn count_entered_dots(
        &mut self,
        output: &Output,
        layer: Layer,
        geometry: Rect,
        move_to_point: &mut impl FnMut() -> Result<()>,
    ) -> Result<u8> {
        let old_index = self.find_or_add_old_dot(output, layer)?;
        let new_dot = self.create_dot(output, layer)?;
        let entered_old = self.pointer_enters(&self.old_dots[old_index].1, geometry, move_to_point)?;
        let entered_new = self.pointer_enters(&new_dot, geometry, move_to_point)?;
        Ok(u8::from(entered_old) + u8::from(entered_new))
    }

    /// Returns the index of the dot that is kept in a layer of an output, and creates that dot if there is none.
    fn find_or_add_old_dot(&mut self, output: &Output, layer: Layer) -> Result<usize> {
        let existing = self
            .old_dots
            .iter()
            .position(|(dot_layer, dot)| *dot_layer == layer && dot.output == output.proxy);
        if let Some(index) = existing {
            return Ok(index);
        }
        self.old_dots.push((layer, self.create_dot(output, layer)?));
        Ok(self.old_dots.len() - 1)
    }

    /// Creates a dot that accepts no input.
    fn create_dot(&self, output: &Output, layer: Layer) -> Result<LayerSurface> {
        let surface = self.compositor.create_surface(&self.connection.queue, ignore_events());
        surface.set_input_region(Some(&self.empty_region));
        let dot =
            LayerSurface::new(&self.connection, &self.shell, surface, &output.proxy, layer, DOT, || ())?;
        dot.surface.attach(Some(&self.transparent_buffer.proxy), 0, 0);
        dot.surface.commit();
        self.connection.flush()?;
        Ok(dot)
    }

    /// Lets a dot accept input at `geometry` for one motion, and returns whether the pointer entered it.
    ///
    /// All the requests go out at once, so the dot never takes a click of the person's.
    fn pointer_enters(
        &self,
        dot: &LayerSurface,
        geometry: Rect,
        move_to_point: &mut impl FnMut() -> Result<()>,
    ) -> Result<bool> {
        let has_entered = Arc::new(AtomicBool::new(false));
        let entered_flag = has_entered.clone();
        let handler = on_event(move |_, event| {
            if let wl_pointer::Event::Enter { .. } = event {
                entered_flag.store(true, Ordering::Relaxed);
            }
        });
        let pointer = self.seat.get_pointer(&self.connection.queue, handler);
        dot.set_geometry(geometry);
        // `None` makes the whole surface accept input.
        for region in [None, Some(&self.empty_region)] {
            dot.surface.set_input_region(region);
            dot.surface.commit();
            move_to_point()?;
        }
        let round_trip = self.connection.round_trip();
        pointer.release();
        round_trip?;
        Ok(has_entered.load(Ordering::Relaxed))
    }
}
