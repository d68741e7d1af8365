//! The line around a control that is the person's to use, under a compositor that has layers.

use std::sync::Arc;

use handrail_desktop::{Frame, OUTLINE_COLOUR, OUTLINE_WIDTH, Rect, Result};
use parking_lot::Mutex;
use wayland_client::protocol::wl_compositor::WlCompositor;
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_shell_v1::{Layer, ZwlrLayerShellV1};

use crate::connection::{Connection, ignore_events};
use crate::layer::LayerSurface;
use crate::outputs::MonitorLayout;
use crate::shm::ShmBuffer;

/// A layer that is clear but for its edge, and takes no clicks.
pub(crate) struct Outline {
    connection: Arc<Connection>,
    shown: Mutex<Option<(LayerSurface, ShmBuffer)>>,
}

impl Outline {
    /// Creates an outline that shows nothing yet.
    pub fn new(connection: Arc<Connection>) -> Self {
        Self { connection, shown: Mutex::default() }
    }

    /// Shows the line around an area of the screen, or hides it.
    pub fn show(&self, area: Option<Rect>, monitors: &MonitorLayout) -> Result<()> {
        let connection = &self.connection;
        let mut shown = self.shown.lock();
        shown.take();
        if let Some(area) = area
            && let Some(output) = monitors.output_at(area.centre())
            && connection.offers::<ZwlrLayerShellV1>()
        {
            let geometry = monitors.to_output_coordinates(output, area).grown_by(OUTLINE_WIDTH);
            let compositor: WlCompositor = connection.bind(4)?;
            let surface = compositor.create_surface(&connection.queue, ignore_events());
            let no_input = compositor.create_region(&connection.queue, ignore_events());
            surface.set_input_region(Some(&no_input));
            no_input.destroy();
            let layer = LayerSurface::new(
                connection,
                &connection.bind(1)?,
                surface,
                &output.proxy,
                Layer::Overlay,
                geometry,
                || (),
            )?;
            let buffer = ShmBuffer::from_frame(connection, &connection.bind(1)?, &draw_edge(geometry))?;
            layer.surface.attach(Some(&buffer.proxy), 0, 0);
            layer.surface.commit();
            *shown = Some((layer, buffer));
        }
        connection.round_trip()
    }
}

/// Returns a frame that has the outline's colour along its edge, and is clear within.
fn draw_edge(area: Rect) -> Frame {
    let colour = (0xff00_0000 | OUTLINE_COLOUR).to_le_bytes();
    let mut frame = Frame { area, pixels: colour.repeat((area.width * area.height) as usize) };
    let inside = area.grown_by(-OUTLINE_WIDTH);
    frame.paste_within(&Frame::black(inside), inside);
    frame
}
