//! Finds the compositor's overlay: the window above all others in which it draws the whole screen.

use std::time::{Duration, Instant};

use handrail_desktop::Result;
use parking_lot::Mutex;
use x11rb::protocol::composite::ConnectionExt as _;
use x11rb::protocol::xproto::{ConnectionExt as _, Window};

use crate::display::{Display, OrDisplayLost as _, optional_reply, reply};

/// How long a compositor that had no overlay is taken to have none. It may only have been starting.
const RETRY_INTERVAL: Duration = Duration::from_secs(5);

/// What was found when the overlay was last asked for.
#[derive(Clone, Copy)]
struct Finding {
    /// The window by which the compositor announces itself.
    compositor: Window,
    overlay: Option<Window>,
    at: Instant,
}

/// Remembers the overlay, because asking for it shows one for a moment if the compositor uses none.
#[derive(Default)]
pub(crate) struct OverlayCache(Mutex<Option<Finding>>);

impl OverlayCache {
    /// Returns the overlay, if a compositor runs that uses one.
    pub fn find(&self, display: &Display) -> Result<Option<Window>> {
        let conn = &display.conn;
        let compositor = reply(conn.get_selection_owner(display.atoms._NET_WM_CM_S0))?.owner;
        if compositor == x11rb::NONE {
            return Ok(None);
        }
        let mut last = self.0.lock();
        if let Some(found) = *last
            && found.compositor == compositor
            && (found.overlay.is_some() || found.at.elapsed() < RETRY_INTERVAL)
        {
            return Ok(found.overlay);
        }
        // The overlay lives while any client holds it, and would cover the screen if Handrail were the last.
        let request = conn.composite_get_overlay_window(display.root);
        conn.composite_release_overlay_window(display.root).or_display_lost()?;
        let window = reply(request)?.overlay_win;
        let overlay = optional_reply(conn.get_geometry(window))?.map(|_| window);
        *last = Some(Finding { compositor, overlay, at: Instant::now() });
        Ok(overlay)
    }
}
