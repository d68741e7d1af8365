//! Shows the prompt and the indicator: on the top layer, or where there are no layers, as a window.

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

use self::pointer::Hand;
use self::window::PlainWindow;
use crate::layer::Layered;
use crate::link::{Link, ignore};
use crate::outputs::Arrangement;
use crate::seat::Teller;
use crate::shm::Buffer;

/// No window has it.
pub(crate) const HANDLE: u64 = u64::MAX;

const LOOK_FOR_IT: Duration = Duration::from_secs(1);

pub(crate) struct Panel {
    link: Arc<Link>,
    teller: Teller,
    compositor: WlCompositor,
    shm: WlShm,
    viewporter: WpViewporter,
    layers: Option<ZwlrLayerShellV1>,
    hand: Arc<Mutex<Hand>>,
    /// Locked until the compositor has what it says.
    shown: Mutex<Option<Shown>>,
    /// `None` for a window, whose place is the compositor's secret.
    place: Mutex<Option<Rect>>,
    last_looked_for: Mutex<Instant>,
}

struct Shown {
    role: Role,
    viewport: WpViewport,
    frame: Frame,
    was_dragged: bool,
    /// Its monitor has gone, or it is covered, so it needs a new surface.
    has_expired: Arc<AtomicBool>,
    _buffer: Buffer,
}

enum Role {
    Layer(Layered),
    Window(Arc<PlainWindow>),
}

impl Role {
    fn surface(&self) -> &WlSurface {
        match self {
            Self::Layer(layered) => &layered.surface,
            Self::Window(window) => &window.surface,
        }
    }
}

impl Panel {
    pub fn new(link: Arc<Link>, teller: Teller) -> Result<Self> {
        let (compositor, shm) = (link.get(4)?, link.get(1)?);
        Ok(Self {
            hand: Hand::follow(&link, &compositor, &shm, teller.clone())?,
            viewporter: link.get(1)?,
            layers: link.get(1).ok(),
            shown: Mutex::default(),
            place: Mutex::default(),
            last_looked_for: Mutex::new(Instant::now()),
            link,
            teller,
            compositor,
            shm,
        })
    }

    /// Its pixels for each logical unit.
    pub fn scale(&self, monitors: &Arrangement) -> f64 {
        if self.layers.is_some() { monitors.scale } else { monitors.density }
    }

    pub fn surface(&self) -> Option<Surface> {
        self.place.lock().map(|frame| Surface { handle: HANDLE, frame })
    }

    pub fn has_focus(&self) -> bool {
        self.window().is_some_and(|window| window.has_focus())
    }

    pub fn show(&self, frame: &Frame, monitors: &Arrangement) -> Result<()> {
        let mut shown = self.shown.lock();
        let dragged_to = shown.as_ref().filter(|it| it.was_dragged).map(|it| it.frame.area);
        let area = dragged_to.map_or(frame.area, |Rect { x, y, .. }| Rect { x, y, ..frame.area });
        self.present(&mut shown, Frame { area, pixels: frame.pixels.clone() }, dragged_to.is_some(), monitors)
    }

    /// Puts it where the person has dropped it, or on a monitor that is still there.
    pub fn tend(&self, monitors: &Arrangement) -> Result<()> {
        let (mut shown, dropped) = (self.shown.lock(), self.hand.lock().dropped.take());
        let Some(now) =
            shown.as_ref().filter(|it| dropped.is_some() || it.has_expired.load(Ordering::Relaxed))
        else {
            return Ok(());
        };
        let moved = Frame {
            area: now.frame.area.moved_by(dropped.unwrap_or_default()),
            pixels: now.frame.pixels.clone(),
        };
        let was_dragged = now.was_dragged || dropped.is_some();
        self.present(&mut shown, moved, was_dragged, monitors)
    }

    /// A layer is first made anew, which raises it where the newest lies on top.
    pub fn is_out_of_sight(
        &self,
        monitors: &Arrangement,
        capture: impl Fn(Rect) -> Result<Frame>,
    ) -> Result<bool> {
        if let Some(window) = self.window() {
            let is_hidden = window.is_hidden(&self.link);
            return self.link.flush().map(|()| is_hidden);
        }
        let mut last = self.last_looked_for.lock();
        if last.elapsed() < LOOK_FOR_IT {
            return Ok(false);
        }
        *last = Instant::now();
        if !self.is_missing_from(&capture)? {
            return Ok(false);
        }
        self.shown.lock().iter().for_each(|shown| shown.has_expired.store(true, Ordering::Relaxed));
        self.tend(monitors)?;
        self.is_missing_from(capture)
    }

    /// The system's dialog may have lain over it until now.
    pub fn forget_being_hidden(&self) {
        self.window().inspect(|window| window.forget_being_hidden());
    }

    /// Whether `capture` lacks the layer where it should be.
    pub fn is_missing_from(&self, capture: impl FnOnce(Rect) -> Result<Frame>) -> Result<bool> {
        const TOLERANCE: u8 = 24;
        let shown = self.shown.lock();
        let Some(Shown { role: Role::Layer(_), frame, .. }) = &*shown else { return Ok(false) };
        let seen = capture(frame.area)?;
        let opaque =
            frame.pixels.chunks(4).zip(seen.pixels.chunks(4)).filter(|(drawn, _)| drawn[3] == u8::MAX);
        let (same, other): (Vec<_>, Vec<_>) = opaque.step_by(16).partition(|(drawn, seen)| {
            drawn[..3].iter().zip(*seen).all(|(one, other)| one.abs_diff(*other) <= TOLERANCE)
        });
        // Its dark ground alone is like a dark lock screen, so nearly all of it must be there.
        Ok(other.len() * 9 > same.len())
    }

    fn window(&self) -> Option<Arc<PlainWindow>> {
        self.hand.lock().window.clone()
    }

    fn present(
        &self,
        shown: &mut Option<Shown>,
        mut frame: Frame,
        was_dragged: bool,
        monitors: &Arrangement,
    ) -> Result<()> {
        let scale = self.scale(monitors);
        frame.area =
            Topology { monitors: monitors.monitors(), scale: scale as f32 }.keep_on_a_monitor(frame.area);
        let output =
            monitors.output_at(Point { x: frame.area.x, y: frame.area.y }).unwrap_or(&monitors.outputs[0]);
        let Rect { width, height, .. } = frame.area.times(1.0 / scale);
        let place = Rect { width, height, ..monitors.within(output, frame.area) };
        let is_usable = |it: &Shown| !matches!(&it.role, Role::Layer(layered) if layered.output != output.proxy || it.has_expired.load(Ordering::Relaxed));
        let (role, viewport, has_expired, _earlier) = match shown.take().filter(is_usable) {
            Some(Shown { role, viewport, has_expired, _buffer, .. }) => {
                (role, viewport, has_expired, Some(_buffer))
            }
            None => {
                let (surface, teller) =
                    (self.compositor.create_surface(&self.link.queue, ignore()), self.teller.clone());
                let viewport = self.viewporter.get_viewport(&surface, &self.link.queue, ignore());
                let has_expired = Arc::<AtomicBool>::default();
                let role = match (&self.layers, has_expired.clone()) {
                    (Some(shell), has_expired) => {
                        let closed = move || {
                            has_expired.store(true, Ordering::Relaxed);
                            teller.tell(SeatEvent::Changed);
                        };
                        Role::Layer(Layered::new(
                            &self.link,
                            shell,
                            surface,
                            (&output.proxy, Layer::Overlay),
                            place,
                            closed,
                        )?)
                    }
                    _ => Role::Window(Arc::new(PlainWindow::new(&self.link, surface, move || {
                        teller.tell(SeatEvent::PanelLost)
                    })?)),
                };
                (role, viewport, has_expired, None)
            }
        };
        match &role {
            Role::Layer(layered) => {
                layered.place(place);
                *self.place.lock() = Some(frame.area);
            }
            Role::Window(window) => {
                window.fix_size(width, height);
                self.hand.lock().window = Some(window.clone());
            }
        }
        self.hand.lock().scale = scale;
        let (buffer, surface) = (Buffer::of(&self.link, &self.shm, &frame)?, role.surface());
        viewport.set_destination(width, height);
        surface.attach(Some(&buffer.proxy), 0, 0);
        surface.damage_buffer(0, 0, frame.area.width, frame.area.height);
        surface.commit();
        *shown = Some(Shown { role, viewport, frame, was_dragged, has_expired, _buffer: buffer });
        self.link.round_trip()
    }
}
