//! Making this process the one Handrail service on a display.

use handrail_contract::Reason;
use handrail_desktop::{DisplayAddress, DisplayClaim, Result};
use x11rb::protocol::screensaver::ConnectionExt as _;
use x11rb::protocol::xproto::{ConnectionExt as _, ScreenSaver};

use crate::display::{Display, OrDisplayLost, REPLY_TIMEOUT, reply, reply_words};
use crate::monitors;

/// This process's claim to be the one Handrail service on an X display.
///
/// It owns a selection, which the server takes back when this connection closes, however the process ends.
pub struct X11Claim {
    display: Display,
    is_login_seat: bool,
}

impl X11Claim {
    /// Refuses a display that no session could use, and claims nothing.
    pub fn check(address: &DisplayAddress) -> Result<()> {
        Self::connect(address)?;
        Ok(())
    }

    /// Connects to a display, and refuses one that cannot be reached or that is XWayland.
    fn connect(address: &DisplayAddress) -> Result<Display> {
        let display = Display::connect(address, Some(REPLY_TIMEOUT)).map_err(|refusal| {
            let problem = refusal.detail.as_deref().unwrap_or_default().trim_end();
            Reason::PrerequisiteMissing
                .because(format!("{problem}. The client may need DISPLAY and XAUTHORITY in its environment"))
                .caused_by(refusal)
        })?;
        // Before version 23.1, XWayland can be recognised only by its monitors' names.
        let has_xwayland_monitor =
            monitors::list(&display)?.iter().any(|monitor| monitor.name.starts_with("XWAYLAND"));
        if has_xwayland_monitor || reply(display.conn.query_extension(b"XWAYLAND"))?.present {
            return Err(Reason::UnsupportedPlatform.because(
                "this is XWayland, which sees only some windows. \
                 The client needs WAYLAND_DISPLAY and XDG_RUNTIME_DIR in its environment",
            ));
        }
        Ok(display)
    }

    /// Claims a display, or refuses if another service has claimed it.
    pub fn take(address: &DisplayAddress) -> Result<Self> {
        let display = Self::connect(address)?;
        let conn = &display.conn;
        let atoms = &display.atoms;
        let is_login_seat = !reply_words(display.property(display.root, atoms.XFree86_VT))?.is_empty()
            || !reply(display.property(display.root, atoms.Xorg_Seat))?.value.is_empty();
        let owner = display.create_hidden_window(&Default::default())?;
        conn.grab_server().or_display_lost()?;
        if reply(conn.get_selection_owner(atoms._HANDRAIL_HOST))?.owner != x11rb::NONE {
            return Err(Reason::DesktopBusy.because("another Handrail service is this display's host"));
        }
        conn.set_selection_owner(owner, atoms._HANDRAIL_HOST, x11rb::CURRENT_TIME).or_display_lost()?;
        conn.ungrab_server().or_display_lost()?.check().or_display_lost()?;
        Ok(Self { display, is_login_seat })
    }
}

impl DisplayClaim for X11Claim {
    fn is_held(&self) -> bool {
        reply(self.display.conn.get_selection_owner(self.display.atoms._HANDRAIL_HOST)).is_ok()
    }

    fn keep_awake(&self) -> Result<()> {
        let conn = &self.display.conn;
        conn.screensaver_suspend(1).or_display_lost()?;
        conn.force_screen_saver(ScreenSaver::RESET).or_display_lost()?.check().or_display_lost()
    }

    fn is_login_seat(&self) -> bool {
        self.is_login_seat
    }
}
