//! Surfaces of wlroots' layer-shell protocol.

use std::sync::mpsc;

use handrail_desktop::{Rect, Result};
use wayland_client::protocol::wl_output::WlOutput;
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_shell_v1::{Layer, ZwlrLayerShellV1};
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_surface_v1::{
    Anchor, Event, ZwlrLayerSurfaceV1,
};

use crate::connection::{Connection, on_event, reply_deadline};

/// A surface that lies above the windows, at a position that Handrail chooses, and takes no focus.
pub(crate) struct LayerSurface {
    pub surface: WlSurface,
    pub output: WlOutput,
    role: ZwlrLayerSurfaceV1,
}

impl LayerSurface {
    /// Puts `surface` in a layer of `output`, and waits until it can be given a buffer.
    pub fn new(
        connection: &Connection,
        shell: &ZwlrLayerShellV1,
        surface: WlSurface,
        output: &WlOutput,
        layer: Layer,
        geometry: Rect,
        on_closed: impl Fn() + Send + Sync + 'static,
    ) -> Result<Self> {
        let (configured, replies) = mpsc::channel();
        let handler = on_event(move |role: &ZwlrLayerSurfaceV1, event| match event {
            Event::Configure { serial, .. } => {
                role.ack_configure(serial);
                // Only the first of these events is waited for.
                let _ = configured.send(());
            }
            Event::Closed => on_closed(),
            _ => {}
        });
        let role = shell.get_layer_surface(
            &surface,
            Some(output),
            layer,
            "handrail".into(),
            &connection.queue,
            handler,
        );
        role.set_anchor(Anchor::Top | Anchor::Left);
        // Measure from the monitor's edge, whatever room bars have reserved.
        role.set_exclusive_zone(-1);
        let layer_surface = Self { surface, output: output.clone(), role };
        layer_surface.set_geometry(geometry);
        layer_surface.surface.commit();
        connection.wait_for(&replies, &reply_deadline())?;
        Ok(layer_surface)
    }

    /// Sets the position and size, in logical units from the output's corner. They apply at the surface's next commit.
    pub fn set_geometry(&self, Rect { x, y, width, height }: Rect) {
        self.role.set_size(width as u32, height as u32);
        self.role.set_margin(y, 0, 0, x);
    }
}

impl Drop for LayerSurface {
    fn drop(&mut self) {
        self.role.destroy();
        self.surface.destroy();
    }
}
