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

use crate::link::{Link, on, patience};

/// Longer than a busy compositor takes over a frame.
const OUT_OF_SIGHT: Duration = Duration::from_millis(1_500);

pub(super) struct PlainWindow {
    pub surface: WlSurface,
    pub toplevel: XdgToplevel,
    has_focus: Arc<AtomicBool>,
    /// When the frame callback that is still out was asked for.
    asked: Arc<Mutex<Option<Instant>>>,
}

impl PlainWindow {
    /// Returns once `surface` can be given a buffer.
    pub fn new(
        link: &Link,
        surface: WlSurface,
        on_closed: impl Fn() + Send + Sync + 'static,
    ) -> Result<Self> {
        let answer_pings = on(|shell: &XdgWmBase, event| {
            if let xdg_wm_base::Event::Ping { serial } = event {
                shell.pong(serial);
            }
        });
        let ((configured, answer), has_focus) = (mpsc::channel(), Arc::new(AtomicBool::new(false)));
        let acknowledge = on(move |role: &XdgSurface, event| {
            if let xdg_surface::Event::Configure { serial } = event {
                role.ack_configure(serial);
                let _ = configured.send(());
            }
        });
        let for_events = has_focus.clone();
        let follow = on(move |_, event| match event {
            xdg_toplevel::Event::Configure { states, .. } => {
                let activated = u32::from(xdg_toplevel::State::Activated).to_ne_bytes();
                for_events.store(states.chunks(4).any(|state| state == activated), Ordering::Relaxed);
            }
            xdg_toplevel::Event::Close => on_closed(),
            _ => {}
        });
        let shell: XdgWmBase = link.bind(1, answer_pings)?;
        let toplevel =
            shell.get_xdg_surface(&surface, &link.queue, acknowledge).get_toplevel(&link.queue, follow);
        toplevel.set_title("Handrail".into());
        toplevel.set_app_id("handrail".into());
        surface.commit();
        link.wait_for(&answer, &patience()).map(|()| Self {
            surface,
            toplevel,
            has_focus,
            asked: Arc::default(),
        })
    }

    pub fn fix_size(&self, width: i32, height: i32) {
        self.toplevel.set_min_size(width, height);
        self.toplevel.set_max_size(width, height);
    }

    pub fn has_focus(&self) -> bool {
        self.has_focus.load(Ordering::Relaxed)
    }

    /// A compositor holds frame callbacks back from a window of which nothing shows.
    pub fn is_hidden(&self, link: &Link) -> bool {
        let mut asked = self.asked.lock();
        if asked.is_none() {
            let for_answer = self.asked.clone();
            self.surface.frame(&link.queue, on(move |_, _| *for_answer.lock() = None));
            self.surface.commit();
        }
        asked.get_or_insert_with(Instant::now).elapsed() > OUT_OF_SIGHT
    }

    pub fn forget_being_hidden(&self) {
        self.asked.lock().iter_mut().for_each(|asked| *asked = Instant::now());
    }
}
