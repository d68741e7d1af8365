//! A surface at a place of our choosing, above the windows, that takes no focus.

use std::sync::mpsc;

use handrail_desktop::{Rect, Result};
use wayland_client::protocol::wl_output::WlOutput;
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_shell_v1::{Layer, ZwlrLayerShellV1};
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_surface_v1::{
    Anchor, Event, ZwlrLayerSurfaceV1,
};

use crate::link::{Link, on, patience};

pub(crate) struct Layered {
    pub surface: WlSurface,
    pub output: WlOutput,
    role: ZwlrLayerSurfaceV1,
}

impl Layered {
    /// Returns once `surface` can be given a buffer.
    pub fn new(
        link: &Link,
        shell: &ZwlrLayerShellV1,
        surface: WlSurface,
        (output, layer): (&WlOutput, Layer),
        place: Rect,
        on_closed: impl Fn() + Send + Sync + 'static,
    ) -> Result<Self> {
        let (configured, answer) = mpsc::channel();
        let follow = on(move |role: &ZwlrLayerSurfaceV1, event| match event {
            Event::Configure { serial, .. } => {
                role.ack_configure(serial);
                let _ = configured.send(());
            }
            Event::Closed => on_closed(),
            _ => {}
        });
        let role =
            shell.get_layer_surface(&surface, Some(output), layer, "handrail".into(), &link.queue, follow);
        role.set_anchor(Anchor::Top | Anchor::Left);
        // Measured from the monitor's edge, whatever room bars have taken.
        role.set_exclusive_zone(-1);
        let layered = Self { surface, output: output.clone(), role };
        layered.place(place);
        layered.surface.commit();
        link.wait_for(&answer, &patience()).map(|()| layered)
    }

    /// In logical units from the output's corner. It takes effect with the surface's next commit.
    pub fn place(&self, Rect { x, y, width, height }: Rect) {
        self.role.set_size(width as u32, height as u32);
        self.role.set_margin(y, 0, 0, x);
    }
}

impl Drop for Layered {
    fn drop(&mut self) {
        self.role.destroy();
        self.surface.destroy();
    }
}
