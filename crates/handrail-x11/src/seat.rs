use std::sync::Arc;

use handrail_desktop::{DisplayAddress, Frame, HeldInput, Monitor, Rect, Result, Seat, SeatEvent, Topology};
use x11rb::protocol::randr::ConnectionExt as _;
use x11rb::protocol::screensaver::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{
    AtomEnum, ConnectionExt as _, GrabMode, GrabStatus, MapState, PropMode, WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;

use crate::devices;
use crate::display::{Display, HangUp, OrLost, PATIENCE, outline, reply, reply_if_there, text};
use crate::panel::Panel;
use crate::person::Listener;

pub struct X11Seat {
    display: Display,
    panel: Arc<Panel>,
    instance: String,
    _listener: HangUp,
}

impl X11Seat {
    /// Where the display says that its accessibility bus is.
    pub fn accessibility_bus(&self) -> Result<Option<String>> {
        Ok(Some(text(self.display.property(self.display.root, self.display.atoms.AT_SPI_BUS))?)
            .filter(|it| !it.is_empty()))
    }

    /// `fresh_name` names this run of the server, unless an earlier session named it. `tell` runs on a thread that
    /// must not be kept waiting.
    pub fn connect(
        address: &DisplayAddress,
        fresh_name: &str,
        tell: Box<dyn Fn(SeatEvent) + Send>,
    ) -> Result<Self> {
        let display = Display::connect(address, Some(PATIENCE))?;
        let (x, root, name) = (&display.x, display.root, display.atoms._HANDRAIL_INSTANCE);
        if text(display.property(root, name))?.is_empty() {
            x.change_property8(PropMode::REPLACE, root, name, AtomEnum::STRING, fresh_name.as_bytes())
                .or_lost()?;
        }
        let instance = text(display.property(root, name))?;
        let panel = Arc::new(Panel::create(&display)?);
        let listener = Listener::new(Display::connect(address, None)?, panel.clone())?;
        let _listener = listener.display.hang_up_when_dropped()?;
        std::thread::spawn(move || listener.run(&*tell));
        Ok(Self { display, panel, instance, _listener })
    }

    /// Whether the topmost thing that shows, apart from the panel, is an unmanaged window over a whole monitor.
    fn is_covered(&self) -> Result<bool> {
        let x = &self.display.x;
        let stack = reply(x.query_tree(self.display.root))?.children;
        let asked: Vec<_> = stack
            .iter()
            .rev()
            .filter(|it| **it != self.panel.window)
            .map(|it| (*it, x.get_window_attributes(*it)))
            .collect();
        for (window, attributes) in asked {
            let shows = reply_if_there(attributes)?
                .filter(|it| it.map_state == MapState::VIEWABLE && it.class == WindowClass::INPUT_OUTPUT);
            let Some(attributes) = shows else { continue };
            let Some(area) = reply_if_there(x.get_geometry(window))?
                .map(|it| outline(&it))
                .filter(|_| attributes.override_redirect)
            else {
                return Ok(false);
            };
            if monitors(&self.display)?
                .iter()
                .any(|monitor| area.intersection(monitor.area) == Some(monitor.area))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

pub(crate) fn monitors(display: &Display) -> Result<Vec<Monitor>> {
    let screen = outline(&reply(display.x.get_geometry(display.root))?);
    let mut listed = reply(display.x.randr_get_monitors(display.root, true))?.monitors;
    listed.sort_by_key(|monitor| (!monitor.primary, monitor.x, monitor.y));
    let mut monitors = Vec::new();
    for monitor in listed {
        let name = String::from_utf8_lossy(&reply(display.x.get_atom_name(monitor.name))?.name).into_owned();
        let area = Rect::new(monitor.x.into(), monitor.y.into(), monitor.width.into(), monitor.height.into());
        monitors.extend(area.intersection(screen).map(|area| Monitor { name, area }));
    }
    Ok(if monitors.is_empty() { vec![Monitor { name: "screen".into(), area: screen }] } else { monitors })
}

impl Seat for X11Seat {
    fn instance(&self) -> &str {
        &self.instance
    }

    fn topology(&self) -> Result<Topology> {
        self.display.discard_events();
        let resources = text(self.display.property(self.display.root, AtomEnum::RESOURCE_MANAGER))?;
        let dots_per_inch =
            resources.lines().find_map(|line| line.strip_prefix("Xft.dpi:")?.trim().parse::<f32>().ok());
        let scale =
            dots_per_inch.filter(|dots| dots.is_finite()).map_or(1.0, |dots| (dots / 96.0).clamp(1.0, 4.0));
        Ok(Topology { monitors: monitors(&self.display)?, scale })
    }

    /// The screen saver extension misses lockers such as i3lock, which cover the screen and grab the keyboard. An
    /// open menu grabs it too, and trying the grab causes focus events, so it is tried only under a cover.
    fn is_locked(&self) -> Result<bool> {
        let (x, root) = (&self.display.x, self.display.root);
        if reply(x.screensaver_query_info(root))?.state == u8::from(screensaver::State::ON) {
            return Ok(true);
        }
        if !self.is_covered()? {
            return Ok(false);
        }
        let grab = x.grab_keyboard(false, root, x11rb::CURRENT_TIME, GrabMode::ASYNC, GrabMode::ASYNC);
        x.ungrab_keyboard(x11rb::CURRENT_TIME).or_lost()?;
        Ok(reply(grab)?.status != GrabStatus::SUCCESS)
    }

    fn held_input(&self) -> Result<HeldInput> {
        let holds_any =
            |synthetic| devices::held_by_all(&self.display, synthetic).map(|held| held != Default::default());
        Ok(HeldInput { person: holds_any(false)?, synthetic: holds_any(true)? })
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
}
