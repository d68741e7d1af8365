//! What the checks run against: the back end under test, and the scratch window.

use std::process::{Command, Stdio};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use handrail_desktop::{
    Accessibility, Capabilities, Connections, DisplayAddress, DisplayClaim, Element, Layout, Permit,
    Platform, Point, Role, Screen, Seat, SeatEvent, TreeQuery, TreeScope, Window,
};

use crate::check::{describe_refusal, poll_for, require, step_deadline};
use crate::message_pipe::MessagePipe;
use crate::permits::PermitIssuer;
use crate::scratch::{SCRATCH_COMMAND, ScratchEvent};

/// How long the person has to answer the system's screen-sharing dialog.
const DIALOG_TIMEOUT: Duration = Duration::from_secs(120);

/// A claimed display with its connections, and the scratch window that is open on it.
pub(crate) struct Fixture<'a> {
    pub platform: &'a dyn Platform,
    pub display: DisplayAddress,
    pub capabilities: Capabilities,
    pub permits: PermitIssuer,
    pub screen: Arc<dyn Screen>,
    pub seat: Box<dyn Seat>,
    pub accessibility: Arc<dyn Accessibility>,
    seat_events: mpsc::Receiver<SeatEvent>,
    /// The folder that holds the guardians' ledger.
    pub ledger_folder: tempfile::TempDir,
    scratch_pid: u32,
    scratch: MessagePipe<ScratchEvent>,
    /// Keeps any session from starting meanwhile.
    _claim: Arc<dyn DisplayClaim>,
}

impl<'a> Fixture<'a> {
    /// Claims the display, connects to it, and opens the scratch window.
    pub fn open(platform: &'a dyn Platform, display: DisplayAddress) -> Result<Self, String> {
        let claim = platform.claim(&display).map_err(describe_refusal)?;
        let (event_sender, seat_events) = mpsc::channel();
        // Events that come after the self-test has ended are of no use.
        let on_event = Box::new(move |event| _ = event_sender.send(event));
        let fresh_name =
            format!("x_{}_{:?}", std::process::id(), std::time::UNIX_EPOCH.elapsed().unwrap_or_default());
        let capabilities = platform.capabilities(&display).map_err(describe_refusal)?;
        let Connections { screen, seat, accessibility, .. } =
            platform.connect(&display, &fresh_name, on_event, &step_deadline()).map_err(describe_refusal)?;
        require(!seat.is_locked().map_err(describe_refusal)?, "the screen is locked")?;
        if !capabilities.captures_without_dialog {
            seat.open_sharing_dialog();
            wait_for_sharing(&seat_events)?;
        }
        let permits = PermitIssuer::new().map_err(describe_refusal)?;
        let ledger_folder =
            tempfile::tempdir().map_err(|error| format!("no folder for the ledger: {error}"))?;
        let (scratch_pid, scratch) = spawn_scratch_window(&display)?;
        let fixture = Self {
            platform,
            display,
            capabilities,
            permits,
            screen,
            seat,
            accessibility,
            seat_events,
            ledger_folder,
            scratch_pid,
            scratch,
            _claim: claim,
        };
        fixture.expect_event(ScratchEvent::Ready, "the scratch window did not open")?;
        Ok(fixture)
    }

    /// Returns a permit for one action.
    pub fn permit(&self) -> Result<Permit, String> {
        self.permits.issue().map_err(describe_refusal)
    }

    /// Requires that the scratch window's next event is `expected`, or fails with the message `failure`.
    ///
    /// Other changes of text are skipped, because typing causes one for each key.
    pub fn expect_event(&self, expected: ScratchEvent, failure: &str) -> Result<(), String> {
        loop {
            match self.scratch.receive() {
                Some(event) if event == expected => return Ok(()),
                Some(ScratchEvent::Text(_)) => {}
                _ => return Err(failure.into()),
            }
        }
    }

    /// Returns the current layout and the scratch window in it, which is found by its process. It does not wait.
    pub fn find_window(&self) -> Option<(Layout, Window)> {
        let layout = self.screen.layout().ok()?;
        let window = layout.windows.iter().find(|window| window.key.pid == self.scratch_pid)?.clone();
        Some((layout, window))
    }

    /// Waits until the scratch window is listed, and returns it.
    pub fn window(&self) -> Result<Window, String> {
        poll_for("the scratch window is not listed", || Some(self.find_window()?.1))
    }

    /// Waits until the scratch window's tree has a matching element, and returns it. `what` names it in the error.
    pub fn element(&self, what: &str, matches: impl Fn(&Element) -> bool) -> Result<Element, String> {
        poll_for(&format!("the tree has no {what}"), || {
            let (layout, window) = self.find_window()?;
            let query = TreeQuery { scope: TreeScope::Visible, value_chars: 100 };
            let tree = self.accessibility.tree(&layout, &window, query, &step_deadline()).ok()?;
            tree.elements.into_iter().find(&matches)
        })
    }

    /// Returns the scratch window's button.
    pub fn button(&self) -> Result<Element, String> {
        self.element("button", |element| element.role == Role::Button && element.name == "Press")
    }

    /// Returns the scratch window's ordinary text field.
    pub fn text_field(&self) -> Result<Element, String> {
        self.element("text field", |element| {
            element.role == Role::TextBox && element.states.editable && !element.states.secure
        })
    }

    /// Returns a point where the scratch window shows only its background colour.
    pub fn background_point(&self) -> Result<Point, String> {
        let content = self.window()?.content;
        Ok(Point { x: content.x + 40, y: content.bottom() - 40 })
    }

    /// Discards the seat events that have arrived so far.
    pub fn discard_seat_events(&self) {
        while self.seat_events.try_recv().is_ok() {}
    }

    /// Whether the seat has reported the person's input. It consumes the events up to that report.
    pub fn take_person_activity(&self) -> bool {
        self.seat_events.try_iter().any(|event| event == SeatEvent::PersonActive)
    }

    /// Adds a hint to the message of a failed check if the person used the mouse or the keyboard during it.
    pub fn add_interference_hint(&self, problem: String) -> String {
        if self.take_person_activity() {
            format!("{problem}. The mouse or the keyboard was used meanwhile; try again with your hands off")
        } else {
            problem
        }
    }
}

/// Starts the scratch window's process on a display, and returns its pid and its pipes.
fn spawn_scratch_window(display: &DisplayAddress) -> Result<(u32, MessagePipe<ScratchEvent>), String> {
    let mut command = Command::new(handrail_os::installation::path());
    command.arg(SCRATCH_COMMAND).env("GDK_BACKEND", "x11").env("DISPLAY", &display.name);
    #[cfg(target_os = "linux")]
    if let Some(socket) = handrail_os::wayland_socket(&display.name) {
        command.env("GDK_BACKEND", "wayland").env("WAYLAND_DISPLAY", socket);
    }
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = handrail_os::lifetime::spawn_detached(&mut command)
        .map_err(|error| format!("the scratch window could not be started: {error}"))?;
    let input = Box::new(child.stdin.take().expect("it is piped"));
    let output = Box::new(child.stdout.take().expect("it is piped"));
    Ok((child.id(), MessagePipe::new(input, output)))
}

/// Waits for the answer to the system's dialog. The person's click on it is reported too, and may come first.
fn wait_for_sharing(events: &mpsc::Receiver<SeatEvent>) -> Result<(), String> {
    let deadline = Instant::now() + DIALOG_TIMEOUT;
    loop {
        match events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(SeatEvent::SystemAllowed) => return Ok(()),
            Ok(SeatEvent::SystemEnded(reason)) => return Err(format!("the screen was not shared: {reason}")),
            Ok(_) => {}
            Err(_) => return Err("the system's dialog was not answered".into()),
        }
    }
}
