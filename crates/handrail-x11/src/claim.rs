use handrail_contract::Reason;
use handrail_desktop::{DisplayAddress, DisplayClaim, Result};
use x11rb::protocol::xproto::ConnectionExt as _;

use crate::display::{Display, OrLost, PATIENCE, reply, words};

/// Owns a selection, which the server takes back when this connection closes, however the process ends.
pub struct X11Claim {
    display: Display,
    is_login_seat: bool,
}

impl X11Claim {
    /// Refuses a display that no session could use, and claims nothing.
    pub fn check(address: &DisplayAddress) -> Result<()> {
        Self::connect(address).map(drop)
    }

    fn connect(address: &DisplayAddress) -> Result<Display> {
        let display = Display::connect(address, Some(PATIENCE)).map_err(|lost| {
            let cause = lost.detail.unwrap_or_default();
            Reason::PrerequisiteMissing.because(format!(
                "{}. The client may need DISPLAY and XAUTHORITY in its environment",
                cause.trim_end()
            ))
        })?;
        // Before version 23.1, only its monitors' names give it away.
        let has_its_names = crate::seat::monitors(&display)?.iter().any(|it| it.name.starts_with("XWAYLAND"));
        if has_its_names || reply(display.x.query_extension(b"XWAYLAND"))?.present {
            return Err(Reason::UnsupportedPlatform
                .because("this is XWayland, which sees only some windows. The client needs WAYLAND_DISPLAY and XDG_RUNTIME_DIR in its environment"));
        }
        Ok(display)
    }

    pub fn take(address: &DisplayAddress) -> Result<Self> {
        let display = Self::connect(address)?;
        let (x, atoms) = (&display.x, &display.atoms);
        let is_login_seat = !words(display.property(display.root, atoms.XFree86_VT))?.is_empty()
            || !reply(display.property(display.root, atoms.Xorg_Seat))?.value.is_empty();
        let owner = display.create_helper(&Default::default())?;
        x.grab_server().or_lost()?;
        if reply(x.get_selection_owner(atoms._HANDRAIL_HOST))?.owner != x11rb::NONE {
            return Err(Reason::DesktopBusy.because("another Handrail service is this display's host"));
        }
        x.set_selection_owner(owner, atoms._HANDRAIL_HOST, x11rb::CURRENT_TIME).or_lost()?;
        x.ungrab_server().or_lost()?.check().or_lost()?;
        Ok(Self { display, is_login_seat })
    }
}

impl DisplayClaim for X11Claim {
    fn is_held(&self) -> bool {
        reply(self.display.x.get_selection_owner(self.display.atoms._HANDRAIL_HOST)).is_ok()
    }

    fn keep_awake(&self) -> Result<()> {
        use x11rb::protocol::screensaver::ConnectionExt as _;
        self.display.x.screensaver_suspend(1).or_lost()?;
        self.display
            .x
            .force_screen_saver(x11rb::protocol::xproto::ScreenSaver::RESET)
            .or_lost()?
            .check()
            .or_lost()
    }

    fn is_login_seat(&self) -> bool {
        self.is_login_seat
    }
}
