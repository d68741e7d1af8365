//! An X display that a person uses: their input, the monitors, the screen lock and the panel.

use std::sync::Arc;

use handrail_desktop::{DisplayAddress, Frame, HeldInput, Point, Rect, Result, Seat, SeatEvent, Topology};
use handrail_os::threads::abort_on_panic;
use x11rb::protocol::screensaver::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{
    AtomEnum, ConnectionExt as _, GrabMode, GrabStatus, MapState, PropMode, WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;

use crate::display::{
    Display, OrDisplayLost, REPLY_TIMEOUT, ShutdownGuard, optional_reply, outer_rect, reply, reply_text,
};
use crate::listener::SeatListener;
use crate::outline::Outline;
use crate::panel::Panel;
use crate::{devices, monitors, scale};

/// The person's side of an X display: their input, the monitors, the screen lock and the panel.
pub struct X11Seat {
    display: Display,
    panel: Arc<Panel>,
    outline: Outline,
    /// The name of this run of the server, which is kept in a property of the root window.
    instance: String,
    /// Ends the listener's thread when the seat is dropped.
    _listener: ShutdownGuard,
}

impl X11Seat {
    /// Connects to a display, and starts to report what the person does there.
    ///
    /// `fresh_name` becomes the name of this run of the server, unless it has one already. `on_event` runs on a thread
    /// that must not be kept waiting.
    pub fn connect(
        address: &DisplayAddress,
        fresh_name: &str,
        on_event: Box<dyn Fn(SeatEvent) + Send>,
    ) -> Result<Self> {
        let display = Display::connect(address, Some(REPLY_TIMEOUT))?;
        let root = display.root;
        let property = display.atoms._HANDRAIL_INSTANCE;
        if reply_text(display.property(root, property))?.is_empty() {
            display
                .conn
                .change_property8(PropMode::REPLACE, root, property, AtomEnum::STRING, fresh_name.as_bytes())
                .or_display_lost()?;
        }
        let instance = reply_text(display.property(root, property))?;
        let panel = Arc::new(Panel::create(&display)?);
        let listener = SeatListener::new(Display::connect(address, None)?, panel.clone())?;
        let _listener = listener.display.shutdown_guard()?;
        std::thread::spawn(move || abort_on_panic(|| listener.run(&*on_event)));
        Ok(Self { outline: Outline::create(&display)?, display, panel, instance, _listener })
    }

    /// Returns the address of the accessibility bus, if the display advertises one.
    pub fn accessibility_bus(&self) -> Result<Option<String>> {
        let address = reply_text(self.display.property(self.display.root, self.display.atoms.AT_SPI_BUS))?;
        Ok(if address.is_empty() { None } else { Some(address) })
    }

    /// Whether an unmanaged window covers a whole monitor, with no managed window above it. The panel does not count.
    fn is_covered(&self) -> Result<bool> {
        let conn = &self.display.conn;
        let stack = reply(conn.query_tree(self.display.root))?.children;
        let topmost_first = stack.into_iter().rev().filter(|window| *window != self.panel.window);
        let pending: Vec<_> =
            topmost_first.map(|window| (window, conn.get_window_attributes(window))).collect();
        for (window, attributes) in pending {
            let Some(attributes) = optional_reply(attributes)? else { continue };
            if attributes.map_state != MapState::VIEWABLE || attributes.class != WindowClass::INPUT_OUTPUT {
                continue;
            }
            let Some(geometry) = optional_reply(conn.get_geometry(window))? else { return Ok(false) };
            if !attributes.override_redirect {
                return Ok(false);
            }
            let area = outer_rect(&geometry);
            let monitors = monitors::list(&self.display)?;
            if monitors.iter().any(|monitor| area.intersection(monitor.area) == Some(monitor.area)) {
                // The window manager's own is an overview, or the frame of a full-screen window.
                return Ok(self.display.pid_of(window)? != self.display.window_manager_pid()?);
            }
        }
        Ok(false)
    }
}

impl Seat for X11Seat {
    fn instance(&self) -> &str {
        &self.instance
    }

    fn topology(&self) -> Result<Topology> {
        self.display.discard_events();
        Ok(Topology { monitors: monitors::list(&self.display)?, scale: scale::read(&self.display)? })
    }

    /// The screen saver extension misses lockers such as i3lock, which cover the screen and grab the keyboard. An open
    /// menu grabs it too, and trying the grab causes focus events, so the grab is tried only while a monitor is covered.
    fn is_locked(&self) -> Result<bool> {
        let conn = &self.display.conn;
        let root = self.display.root;
        if reply(conn.screensaver_query_info(root))?.state == u8::from(screensaver::State::ON) {
            return Ok(true);
        }
        if !self.is_covered()? {
            return Ok(false);
        }
        let grab = conn.grab_keyboard(false, root, x11rb::CURRENT_TIME, GrabMode::ASYNC, GrabMode::ASYNC);
        conn.ungrab_keyboard(x11rb::CURRENT_TIME).or_display_lost()?;
        Ok(reply(grab)?.status != GrabStatus::SUCCESS)
    }

    fn held_input(&self) -> Result<HeldInput> {
        Ok(HeldInput {
            person: !devices::pressed_by_person(&self.display)?.is_empty(),
            synthetic: !devices::pressed_synthetically(&self.display)?.is_empty(),
        })
    }

    fn panel(&self) -> u64 {
        self.panel.window.into()
    }

    fn show_panel(&self, frame: &Frame) -> Result<()> {
        self.panel.show(&self.display, frame)
    }

    fn stack_panel(&self, on_top: bool) -> Result<()> {
        self.panel.stack(&self.display, on_top)
    }

    fn move_panel(&self, corner: Point) -> Result<bool> {
        self.panel.move_to(&self.display, corner)?;
        self.display.conn.sync().or_display_lost()?;
        Ok(true)
    }

    fn is_panel_visible(&self) -> Result<bool> {
        self.panel.is_visible(&self.display)
    }

    fn show_outline(&self, area: Option<Rect>) -> Result<()> {
        self.outline.show(&self.display, area)
    }
}

impl Drop for X11Seat {
    fn drop(&mut self) {
        // If the display has gone, so has the copy.
        let _ = self.panel.remove_copy(&self.display);
    }
}
