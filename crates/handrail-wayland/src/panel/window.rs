//! The panel as an ordinary window, which the compositor places, focuses and may cover.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use handrail_desktop::Result;
use parking_lot::Mutex;
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_protocols::xdg::shell::client::xdg_surface::{self, XdgSurface};
use wayland_protocols::xdg::shell::client::xdg_toplevel::{self, XdgToplevel};
use wayland_protocols::xdg::shell::client::xdg_wm_base::{self, XdgWmBase};

use crate::connection::{Connection, on_event, reply_deadline};

/// A window counts as hidden after this long without a frame callback. A busy compositor takes less for a frame.
const HIDDEN_TIMEOUT: Duration = Duration::from_millis(1_500);

/// An xdg-shell window that shows the panel.
pub(super) struct PanelWindow {
    pub surface: WlSurface,
    pub toplevel: XdgToplevel,
    has_focus: Arc<AtomicBool>,
    /// When the pending frame callback was requested.
    frame_requested: Arc<Mutex<Option<Instant>>>,
}

impl PanelWindow {
    /// Makes `surface` a window, and waits until it can be given a buffer.
    pub fn new(
        connection: &Connection,
        surface: WlSurface,
        on_closed: impl Fn() + Send + Sync + 'static,
    ) -> Result<Self> {
        let ping_handler = on_event(|shell: &XdgWmBase, event| {
            if let xdg_wm_base::Event::Ping { serial } = event {
                shell.pong(serial);
            }
        });
        let (configured, replies) = mpsc::channel();
        let has_focus = Arc::new(AtomicBool::new(false));
        let configure_handler = on_event(move |role: &XdgSurface, event| {
            if let xdg_surface::Event::Configure { serial } = event {
                role.ack_configure(serial);
                // Only the first of these events is waited for.
                let _ = configured.send(());
            }
        });
        let focus_flag = has_focus.clone();
        let toplevel_handler = on_event(move |_, event| match event {
            xdg_toplevel::Event::Configure { states, .. } => {
                let activated = u32::from(xdg_toplevel::State::Activated).to_ne_bytes();
                focus_flag.store(states.chunks(4).any(|state| state == activated), Ordering::Relaxed);
            }
            xdg_toplevel::Event::Close => on_closed(),
            _ => {}
        });
        let shell: XdgWmBase = connection.bind_with(1, ping_handler)?;
        let toplevel = shell
            .get_xdg_surface(&surface, &connection.queue, configure_handler)
            .get_toplevel(&connection.queue, toplevel_handler);
        toplevel.set_title("Handrail".into());
        toplevel.set_app_id("handrail".into());
        surface.commit();
        connection.wait_for(&replies, &reply_deadline())?;
        Ok(Self { surface, toplevel, has_focus, frame_requested: Arc::default() })
    }

    /// Sets the window's size in logical units, and stops it from being resized.
    pub fn set_fixed_size(&self, width: i32, height: i32) {
        self.toplevel.set_min_size(width, height);
        self.toplevel.set_max_size(width, height);
    }

    /// Whether the window has the keyboard focus.
    pub fn has_focus(&self) -> bool {
        self.has_focus.load(Ordering::Relaxed)
    }

    /// Whether a frame callback is overdue, which shows that the window is wholly hidden. Requests one if none is pending.
    pub fn is_hidden(&self, connection: &Connection) -> bool {
        let mut requested = self.frame_requested.lock();
        if requested.is_none() {
            let pending = self.frame_requested.clone();
            self.surface.frame(&connection.queue, on_event(move |_, _| *pending.lock() = None));
            self.surface.commit();
        }
        requested.get_or_insert_with(Instant::now).elapsed() > HIDDEN_TIMEOUT
    }

    /// Counts the pending frame callback as if it had just been requested.
    pub fn restart_hidden_timer(&self) {
        if let Some(requested) = &mut *self.frame_requested.lock() {
            *requested = Instant::now();
        }
    }
}
