//! The panel, which shows the prompt and the indicator: in the top layer, or as a window where there are no layers.

mod pointer;
mod window;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use handrail_desktop::{Frame, Point, Rect, Result, SeatEvent, Surface, Topology};
use parking_lot::Mutex;
use wayland_client::protocol::wl_compositor::WlCompositor;
use wayland_client::protocol::wl_shm::WlShm;
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_protocols::wp::viewporter::client::wp_viewport::WpViewport;
use wayland_protocols::wp::viewporter::client::wp_viewporter::WpViewporter;
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_shell_v1::{Layer, ZwlrLayerShellV1};

use self::pointer::PanelPointer;
use self::window::PanelWindow;
use crate::connection::{Connection, ignore_events};
use crate::layer::LayerSurface;
use crate::outputs::{MonitorLayout, Output};
use crate::seat_events::SeatEventSender;
use crate::shm::ShmBuffer;

/// The panel's handle in a layout. No window has this one.
pub(crate) const PANEL_HANDLE: u64 = u64::MAX;

/// The least time between two captures that check whether the panel is visible.
const VISIBILITY_CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// Handrail's own surface on the owner's screen, which shows the consent prompt and the indicator.
pub(crate) struct Panel {
    connection: Arc<Connection>,
    events: SeatEventSender,
    compositor: WlCompositor,
    shm: WlShm,
    viewporter: WpViewporter,
    layer_shell: Option<ZwlrLayerShellV1>,
    pointer: Arc<Mutex<PanelPointer>>,
    /// It stays locked until the compositor has received what it describes.
    content: Mutex<Option<PanelContent>>,
    /// The panel's area on the screen. `None` for a window, whose position the compositor does not reveal.
    area: Mutex<Option<Rect>>,
    last_visibility_check: Mutex<Instant>,
}

/// What the panel shows at the moment, and the surface that shows it.
struct PanelContent {
    surface: PanelSurface,
    frame: Frame,
    was_dragged: bool,
    buffer: ShmBuffer,
}

/// The Wayland objects that make up the panel, which are reused from one frame to the next.
struct PanelSurface {
    role: SurfaceRole,
    viewport: WpViewport,
    /// Set when a layer's monitor has gone or the layer is covered, so that it must be created again.
    needs_replacing: Arc<AtomicBool>,
}

/// The kind of Wayland surface that the panel is.
enum SurfaceRole {
    Layer(LayerSurface),
    Window(Arc<PanelWindow>),
}

impl PanelSurface {
    /// Returns the underlying `wl_surface`.
    fn wl_surface(&self) -> &WlSurface {
        match &self.role {
            SurfaceRole::Layer(layer) => &layer.surface,
            SurfaceRole::Window(window) => &window.surface,
        }
    }

    /// Whether this surface can show the panel on `output`. A layer belongs to one output.
    fn is_reusable_on(&self, output: &Output) -> bool {
        match &self.role {
            SurfaceRole::Layer(layer) => {
                layer.output == output.proxy && !self.needs_replacing.load(Ordering::Relaxed)
            }
            SurfaceRole::Window(_) => true,
        }
    }
}

impl Panel {
    /// Binds the protocols that the panel needs. It shows nothing yet.
    pub fn new(connection: Arc<Connection>, events: SeatEventSender) -> Result<Self> {
        let compositor = connection.bind(4)?;
        let shm = connection.bind(1)?;
        Ok(Self {
            pointer: PanelPointer::listen(&connection, &compositor, &shm, events.clone())?,
            viewporter: connection.bind(1)?,
            // Without this protocol, the panel is a window.
            layer_shell: connection.bind(1).ok(),
            content: Mutex::default(),
            area: Mutex::default(),
            last_visibility_check: Mutex::new(Instant::now()),
            connection,
            events,
            compositor,
            shm,
        })
    }

    /// Returns the panel's pixels for each logical unit.
    pub fn scale(&self, monitors: &MonitorLayout) -> f64 {
        if self.layer_shell.is_some() { monitors.scale } else { monitors.density }
    }

    /// Returns the panel as a surface of the layout, if its position is known.
    pub fn surface(&self) -> Option<Surface> {
        self.area.lock().map(|frame| Surface { handle: PANEL_HANDLE, frame })
    }

    /// Whether the panel has the keyboard focus, which it can have only as a window.
    pub fn has_focus(&self) -> bool {
        self.window().is_some_and(|window| window.has_focus())
    }

    /// Shows a frame at the frame's own position, or where the person has dragged the panel.
    pub fn show(&self, frame: &Frame, monitors: &MonitorLayout) -> Result<()> {
        let mut content = self.content.lock();
        let mut frame = frame.clone();
        let mut was_dragged = false;
        if let Some(current) = &*content
            && current.was_dragged
        {
            frame.area.x = current.frame.area.x;
            frame.area.y = current.frame.area.y;
            was_dragged = true;
        }
        self.present(&mut content, frame, was_dragged, monitors)
    }

    /// Moves the panel's corner to a point, where it then stays. Returns false if it is a window, which cannot be moved.
    pub fn move_to(&self, Point { x, y }: Point, monitors: &MonitorLayout) -> Result<bool> {
        let mut content = self.content.lock();
        let (Some(current), Some(_)) = (&*content, &self.layer_shell) else { return Ok(false) };
        let moved = Frame { area: Rect { x, y, ..current.frame.area }, pixels: current.frame.pixels.clone() };
        self.present(&mut content, moved, true, monitors)?;
        Ok(true)
    }

    /// Moves the panel to where the person has dropped it, or to a monitor that still exists.
    pub fn reposition(&self, monitors: &MonitorLayout) -> Result<()> {
        let mut content = self.content.lock();
        let drag_offset = self.pointer.lock().finished_drag.take();
        let Some(current) = &*content else { return Ok(()) };
        if drag_offset.is_none() && !current.surface.needs_replacing.load(Ordering::Relaxed) {
            return Ok(());
        }
        let moved = Frame {
            area: current.frame.area.moved_by(drag_offset.unwrap_or_default()),
            pixels: current.frame.pixels.clone(),
        };
        let was_dragged = current.was_dragged || drag_offset.is_some();
        self.present(&mut content, moved, was_dragged, monitors)
    }

    /// Returns whether the panel is hidden, after trying to raise it if it is a layer.
    ///
    /// A layer is raised by creating it again, which works where the newest surface lies on top.
    pub fn check_hidden(
        &self,
        monitors: &MonitorLayout,
        capture: impl Fn(Rect) -> Result<Frame>,
    ) -> Result<bool> {
        if let Some(window) = self.window() {
            let is_hidden = window.is_hidden(&self.connection);
            self.connection.flush()?;
            return Ok(is_hidden);
        }
        let mut last_check = self.last_visibility_check.lock();
        if last_check.elapsed() < VISIBILITY_CHECK_INTERVAL {
            return Ok(false);
        }
        *last_check = Instant::now();
        if !self.is_missing_from_capture(&capture)? {
            return Ok(false);
        }
        if let Some(content) = &*self.content.lock() {
            content.surface.needs_replacing.store(true, Ordering::Relaxed);
        }
        self.reposition(monitors)?;
        self.is_missing_from_capture(capture)
    }

    /// Restarts the time for which a window has been hidden, because the system's dialog may have covered it.
    pub fn restart_hidden_timer(&self) {
        if let Some(window) = self.window() {
            window.restart_hidden_timer();
        }
    }

    /// Whether the panel is a layer, and a capture of its area does not show it.
    pub fn is_missing_from_capture(&self, capture: impl FnOnce(Rect) -> Result<Frame>) -> Result<bool> {
        let content = self.content.lock();
        match &*content {
            Some(PanelContent {
                surface: PanelSurface { role: SurfaceRole::Layer(_), .. }, frame, ..
            }) => Ok(!frame.is_shown_in(&capture(frame.area)?)),
            _ => Ok(false),
        }
    }

    /// Returns the panel's window, if it is shown as one.
    fn window(&self) -> Option<Arc<PanelWindow>> {
        self.pointer.lock().window.clone()
    }

    /// Sends a frame to the compositor, kept on a monitor, and records it in `content`.
    fn present(
        &self,
        content: &mut Option<PanelContent>,
        mut frame: Frame,
        was_dragged: bool,
        monitors: &MonitorLayout,
    ) -> Result<()> {
        let scale = self.scale(monitors);
        let topology = Topology { monitors: monitors.monitors(), scale: scale as f32 };
        frame.area = topology.keep_on_a_monitor(frame.area);
        let output =
            monitors.output_at(Point { x: frame.area.x, y: frame.area.y }).unwrap_or(&monitors.outputs[0]);
        let Rect { width, height, .. } = frame.area.scaled(1.0 / scale);
        let geometry = Rect { width, height, ..monitors.to_output_coordinates(output, frame.area) };
        // A surface that cannot be reused is destroyed here, before its replacement is created.
        let reusable = content.take().filter(|old| old.surface.is_reusable_on(output));
        // The old buffer must live until the compositor has the new one.
        let (surface, _old_buffer) = match reusable {
            Some(old) => (old.surface, Some(old.buffer)),
            None => (self.create_surface(output, geometry)?, None),
        };
        match &surface.role {
            SurfaceRole::Layer(layer) => {
                layer.set_geometry(geometry);
                *self.area.lock() = Some(frame.area);
            }
            SurfaceRole::Window(window) => {
                window.set_fixed_size(width, height);
                self.pointer.lock().window = Some(window.clone());
            }
        }
        self.pointer.lock().scale = scale;
        let buffer = ShmBuffer::from_frame(&self.connection, &self.shm, &frame)?;
        surface.viewport.set_destination(width, height);
        let wl_surface = surface.wl_surface();
        wl_surface.attach(Some(&buffer.proxy), 0, 0);
        wl_surface.damage_buffer(0, 0, frame.area.width, frame.area.height);
        wl_surface.commit();
        *content = Some(PanelContent { surface, frame, was_dragged, buffer });
        self.connection.round_trip()
    }

    /// Creates the panel's surface: a layer at `geometry` on `output`, or a window where there are no layers.
    fn create_surface(&self, output: &Output, geometry: Rect) -> Result<PanelSurface> {
        let connection = &self.connection;
        let surface = self.compositor.create_surface(&connection.queue, ignore_events());
        let viewport = self.viewporter.get_viewport(&surface, &connection.queue, ignore_events());
        let needs_replacing = Arc::<AtomicBool>::default();
        let events = self.events.clone();
        let role = match &self.layer_shell {
            Some(shell) => {
                let needs_replacing = needs_replacing.clone();
                let on_closed = move || {
                    needs_replacing.store(true, Ordering::Relaxed);
                    events.send(SeatEvent::Changed);
                };
                let layer = LayerSurface::new(
                    connection,
                    shell,
                    surface,
                    &output.proxy,
                    Layer::Overlay,
                    geometry,
                    on_closed,
                )?;
                SurfaceRole::Layer(layer)
            }
            None => {
                let on_closed = move || events.send(SeatEvent::PanelLost);
                SurfaceRole::Window(Arc::new(PanelWindow::new(connection, surface, on_closed)?))
            }
        };
        Ok(PanelSurface { role, viewport, needs_replacing })
    }
}
