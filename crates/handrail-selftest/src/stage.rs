//! A back end under test, and the scratch window that it is tried on.

use std::process::Command;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use handrail_contract::Refusal;
use handrail_desktop::{
    Accessibility, Connections, Deadline, DisplayAddress, DisplayClaim, Element, Layout, Offer, Point,
    Screen, Seat, SeatEvent, TreeQuery, TreeScope, Window,
};
use handrail_host::Platform;
use handrail_ipc::Home;

use crate::child::Child;
use crate::scratch::{Event, SCRATCH_COMMAND};

/// Only a check that fails waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(20);

const DIALOG_TIME: Duration = Duration::from_secs(120);

pub(crate) struct Stage<'a> {
    pub platform: &'a dyn Platform,
    pub display: DisplayAddress,
    pub offer: Offer,
    pub screen: Arc<dyn Screen>,
    pub seat: Box<dyn Seat>,
    pub accessibility: Arc<dyn Accessibility>,
    pub seat_events: mpsc::Receiver<SeatEvent>,
    /// For the guardians' ledger.
    pub folder: tempfile::TempDir,
    scratch: Child<Event>,
    /// No session can start meanwhile.
    _claim: Arc<dyn DisplayClaim>,
}

pub(crate) fn in_words(refusal: Refusal) -> String {
    refusal.detail.map_or(refusal.reason.to_string(), |detail| format!("{}: {detail}", refusal.reason))
}

pub(crate) fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    holds.then_some(()).ok_or(otherwise.into())
}

pub(crate) fn deadline() -> Deadline {
    Deadline::after(PATIENCE)
}

impl<'a> Stage<'a> {
    pub fn open(platform: &'a dyn Platform, display: DisplayAddress, home: &Home) -> Result<Self, String> {
        let (_claim, (told, seat_events)) = (platform.claim(&display).map_err(in_words)?, mpsc::channel());
        let name =
            format!("x_{}_{:?}", std::process::id(), std::time::UNIX_EPOCH.elapsed().unwrap_or_default());
        let offer = platform.offer(&display, home).map_err(in_words)?;
        let Connections { screen, seat, accessibility } = platform
            .connect(&display, &name, Box::new(move |event| _ = told.send(event)), &deadline())
            .map_err(in_words)?;
        require(!seat.is_locked().map_err(in_words)?, "the screen is locked")?;
        if seat.secrets().pixels {
            seat.ask_system();
            let answer = seat_events.recv_timeout(DIALOG_TIME);
            require(
                answer == Ok(SeatEvent::SystemAllowed),
                "the screen was not shared in the system's dialog",
            )?;
        }
        let mut command = Command::new(handrail_os::installation::path());
        command.arg(SCRATCH_COMMAND).env("GDK_BACKEND", "x11").env("DISPLAY", &display.name);
        #[cfg(target_os = "linux")]
        if let Some(socket) = handrail_os::wayland_socket(&display.name) {
            command.env("GDK_BACKEND", "wayland").env("WAYLAND_DISPLAY", socket);
        }
        let folder = tempfile::tempdir().map_err(|error| format!("no folder for the ledger: {error}"))?;
        let stage = Self {
            platform,
            display,
            offer,
            screen,
            seat,
            accessibility,
            seat_events,
            folder,
            scratch: Child::start(command)?,
            _claim,
        };
        stage.hear(Event::Ready, "the scratch window did not open").map(|()| stage)
    }

    /// Passes over changes of text, which come one key at a time. Anything else out of turn is a fault.
    pub fn hear(&self, wanted: Event, otherwise: &str) -> Result<(), String> {
        let heard = std::iter::from_fn(|| self.scratch.next())
            .find(|event| *event == wanted || !matches!(event, Event::Text(_)));
        require(heard == Some(wanted), otherwise)
    }

    pub fn until<T>(&self, otherwise: &str, mut look: impl FnMut() -> Option<T>) -> Result<T, String> {
        let deadline = deadline();
        while deadline.sleep(Duration::from_millis(10)) {
            if let Some(found) = look() {
                return Ok(found);
            }
        }
        Err(otherwise.into())
    }

    /// The scratch window, by its process.
    pub fn look(&self) -> Option<(Layout, Window)> {
        let layout = self.screen.layout().ok()?;
        let window = layout.windows.iter().find(|it| it.key.pid == self.scratch.process.id())?.clone();
        Some((layout, window))
    }

    pub fn window(&self) -> Result<Window, String> {
        self.until("the scratch window is not listed", || Some(self.look()?.1))
    }

    pub fn element(&self, what: &str, is_it: impl Fn(&Element) -> bool) -> Result<Element, String> {
        self.until(&format!("the tree has no {what}"), || {
            let ((layout, window), query) =
                (self.look()?, TreeQuery { scope: TreeScope::Visible, value_chars: 100 });
            self.accessibility
                .tree(&layout, &window, query, &deadline())
                .ok()?
                .elements
                .into_iter()
                .find(&is_it)
        })
    }

    pub fn button(&self) -> Result<Element, String> {
        self.element("button", |it| it.role == "button" && it.name == "Press")
    }

    pub fn note(&self) -> Result<Element, String> {
        self.element("text field", |it| it.role == "textbox" && it.states.editable && !it.states.secure)
    }

    /// Where the window shows only its colour.
    pub fn bare_spot(&self) -> Result<Point, String> {
        self.window().map(|window| Point { x: window.content.x + 40, y: window.content.bottom() - 40 })
    }

    pub fn explain(&self, problem: String) -> String {
        match self.seat_events.try_iter().any(|event| event == SeatEvent::PersonActive) {
            true => format!(
                "{problem}. The mouse or the keyboard was used meanwhile; try again with your hands off"
            ),
            false => problem,
        }
    }
}
