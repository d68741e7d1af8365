//! A screen with a person at it.

use handrail_contract::Reason;

use crate::{Frame, Monitor, Point, Rect, Result};

#[derive(Clone, Debug, PartialEq)]
pub struct Topology {
    /// The primary one first. Never empty.
    pub monitors: Vec<Monitor>,
    pub scale: f32,
}

impl Topology {
    /// Always whole, and on the monitor nearest to where it is wanted: Stop must stay in reach.
    pub fn keep_on_a_monitor(&self, panel: Rect) -> Rect {
        let inside = |monitor: &Monitor| Rect {
            x: panel.x.min(monitor.area.right() - panel.width).max(monitor.area.x),
            y: panel.y.min(monitor.area.bottom() - panel.height).max(monitor.area.y),
            ..panel
        };
        self.monitors
            .iter()
            .map(inside)
            .min_by_key(|it| (it.x - panel.x).abs() + (it.y - panel.y).abs())
            .unwrap_or(panel)
    }
}

/// The input devices at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct InputDevices {
    pub masters: Vec<String>,
    /// Each other device, and what it is attached to.
    pub attachments: Vec<(String, String)>,
}

impl InputDevices {
    /// A device plugged in or pulled out meanwhile is no change.
    pub fn is_unchanged_since(&self, start: &Self) -> bool {
        let has_moved = |(device, master): &(String, String)| {
            start.attachments.iter().any(|(was, on)| was == device && on != master)
        };
        self.masters == start.masters && !self.attachments.iter().any(has_moved)
    }
}

/// Who holds a key or a button down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HeldInput {
    pub person: bool,
    pub synthetic: bool,
}

/// Points are measured from the panel's top left corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeatEvent {
    /// Any input of the person's own. It comes first, ahead of any event that says more.
    PersonActive,
    /// Their key press or click went to this surface.
    PersonPressed {
        surface: u64,
    },
    StopShortcut,
    /// A press that the panel itself received.
    PanelClicked {
        at: Point,
        by_person: bool,
    },
    /// A press with the pointer over the panel, even while a drag or a menu holds the pointer.
    PressedOverPanel {
        at: Point,
    },
    /// Windows, monitors or the scale may have changed.
    Changed,
    /// The system stopped passing the person's input on, so some of it may have gone unnoticed.
    InputMonitoringLost,
    /// The panel is wholly covered, and cannot raise itself.
    PanelHidden,
    PanelLost,
    /// The person has answered [`Seat::ask_system`] with yes, and pictures come.
    SystemAllowed,
    /// The system shares no more, or never began to, for this reason.
    SystemEnded(Reason),
    DisplayLost,
}

/// The person's input, the monitors, the lock, and the panel that holds the prompt and the indicator.
pub trait Seat: Send + Sync {
    /// Differs for every run of the display server.
    fn instance(&self) -> &str;

    /// Opens the system's own dialog, once, where the pixels are a secret. The answer comes as an event.
    fn ask_system(&self) {}

    fn topology(&self) -> Result<Topology>;

    fn is_locked(&self) -> Result<bool>;

    fn held_input(&self) -> Result<HeldInput>;

    /// The panel's surface, once it has been shown.
    fn panel(&self) -> u64;

    /// Shows these pixels, whose fourth byte is their opacity, without taking the focus. The panel first appears at
    /// the frame's own place, and then stays where the person drags it.
    fn show_panel(&self, frame: &Frame) -> Result<()>;

    /// Keeps the panel above everything, or puts it below everything, as under a lock screen.
    fn stack_panel(&self, on_top: bool) -> Result<()>;
}

/// Being a display's one host, until dropped.
pub trait DisplayClaim: Send + Sync {
    /// False once the display server has gone.
    fn is_held(&self) -> bool;

    /// Whether people log in on this display.
    fn is_login_seat(&self) -> bool;
    /// Keeps the screen from blanking, where no one would wake it.
    fn keep_awake(&self) -> Result<()>;
}
