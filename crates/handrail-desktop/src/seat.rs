//! The parts of a display that concern the person at it: their input, the monitors, the lock and the panel.

use handrail_contract::Reason;

use crate::{Frame, Monitor, Point, Rect, Result};

/// The colour of the line that [`Seat::show_outline`] draws, as `0xrrggbb`.
pub const OUTLINE_COLOUR: u32 = 0xff9d00;
/// The width of that line, in pixels.
pub const OUTLINE_WIDTH: i32 = 4;

/// The monitors of a screen, and its scale factor.
#[derive(Clone, Debug, PartialEq)]
pub struct Topology {
    /// The primary one comes first. The list is never empty.
    pub monitors: Vec<Monitor>,
    pub scale: f32,
}

impl Topology {
    /// Moves the panel's rectangle wholly onto the nearest monitor, so that its Stop button stays in reach.
    pub fn keep_on_a_monitor(&self, panel: Rect) -> Rect {
        let move_onto = |monitor: &Monitor| Rect {
            x: panel.x.min(monitor.area.right() - panel.width).max(monitor.area.x),
            y: panel.y.min(monitor.area.bottom() - panel.height).max(monitor.area.y),
            ..panel
        };
        self.monitors
            .iter()
            .map(move_onto)
            .min_by_key(|moved| (moved.x - panel.x).abs() + (moved.y - panel.y).abs())
            .unwrap_or(panel)
    }
}

/// The input devices at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct InputDevices {
    /// The names of the master pointers and keyboards.
    pub masters: Vec<String>,
    /// Each other device, and the master that it is attached to.
    pub attachments: Vec<(String, String)>,
}

impl InputDevices {
    /// Returns whether the masters are the same and no device has moved to another. Plugging or unplugging one is no change.
    pub fn is_unchanged_since(&self, start: &Self) -> bool {
        let has_moved = |(device, master): &(String, String)| {
            start
                .attachments
                .iter()
                .any(|(old_device, old_master)| old_device == device && old_master != master)
        };
        self.masters == start.masters && !self.attachments.iter().any(has_moved)
    }
}

/// Whether the person, or a program, holds a key or a button down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HeldInput {
    pub person: bool,
    pub synthetic: bool,
}

/// Something that happened at the owner's screen. Points are measured from the panel's top left corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeatEvent {
    /// The person gave input of any kind. It comes ahead of any event that says more.
    PersonActive,
    /// The person's key press or click went to this surface.
    PersonPressed { surface: u64 },
    /// The Stop shortcut was pressed.
    StopShortcut,
    /// The panel itself received a button press.
    PanelClicked { at: Point, by_person: bool },
    /// A button was pressed with the pointer over the panel, even if a drag or a menu holds the pointer.
    PressedOverPanel { at: Point },
    /// Windows, monitors or the scale may have changed.
    Changed,
    /// The system stopped passing the person's input on, so some of it may have gone unnoticed.
    InputMonitoringLost,
    /// The panel is wholly covered, and cannot raise itself.
    PanelHidden,
    /// The panel's window was destroyed.
    PanelLost,
    /// The person has allowed sharing in the dialog of [`Seat::open_sharing_dialog`], so pictures can be taken.
    SystemAllowed,
    /// The system has stopped sharing the screen, or never began to, for this reason.
    SystemEnded(Reason),
    /// The connection to the display server has ended.
    DisplayLost,
}

/// What a piece of the panel's text is, to a screen reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PanelRole {
    Title,
    Line,
    Button,
    CheckBox { is_ticked: bool },
}

/// One piece of the panel's text, and its area from the panel's top left corner.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PanelText {
    pub role: PanelRole,
    pub text: String,
    pub area: Rect,
}

/// Reads the state of the owner's screen, and shows the panel that holds the prompt and the indicator.
pub trait Seat: Send + Sync {
    /// Returns a name that differs for every run of the display server.
    fn instance(&self) -> &str;

    /// Opens the system's screen-sharing dialog, once, on systems that have one. The answer comes as an event.
    fn open_sharing_dialog(&self) {}

    /// Returns the monitors and the scale.
    fn topology(&self) -> Result<Topology>;

    /// Returns whether the screen is locked.
    fn is_locked(&self) -> Result<bool>;

    /// Returns who holds a key or a button down.
    fn held_input(&self) -> Result<HeldInput>;

    /// Returns the handle of the panel's surface, once it has been shown.
    fn panel(&self) -> u64;

    /// Shows these pixels as the panel, without taking the focus. Their fourth byte is their opacity.
    ///
    /// The panel first appears at the frame's own position, and then stays where the person drags it.
    fn show_panel(&self, frame: &Frame) -> Result<()>;

    /// Keeps the panel above everything, or puts it below everything, as under a lock screen.
    fn stack_panel(&self, on_top: bool) -> Result<()>;

    /// Moves the panel's top left corner to a point. Returns false on a system where only the person can move it.
    fn move_panel(&self, _: Point) -> Result<bool> {
        Ok(false)
    }

    /// Returns whether the panel can be seen at this moment. Where that cannot be told, it returns true.
    fn is_panel_visible(&self) -> Result<bool> {
        Ok(true)
    }

    /// Draws a line around an area, which takes no clicks, or removes that line. Not every system can.
    fn show_outline(&self, _: Option<Rect>) -> Result<()> {
        Ok(())
    }
}

/// The exclusive right to be a display's host, which lasts until it is dropped.
pub trait DisplayClaim: Send + Sync {
    /// Returns whether the claim still stands, which it does until the display server has gone.
    fn is_held(&self) -> bool;

    /// Returns whether people log in on this display.
    fn is_login_seat(&self) -> bool;

    /// Keeps the screen from blanking, for a display at which no one would wake it.
    fn keep_awake(&self) -> Result<()>;
}
