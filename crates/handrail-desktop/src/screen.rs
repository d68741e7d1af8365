//! The trait through which a display's windows are listed, captured and managed.

use std::time::Instant;

use handrail_contract::Reason;

use crate::{
    Capture, ClipboardOffer, Deadline, InputDevices, Layout, Permit, Rect, Result, Surface, Window, WindowKey,
};

/// Whether an application has handled the input sent to it so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DrainStatus {
    /// It has, or its window is gone.
    Handled,
    /// It did not answer before the deadline.
    Pending,
    /// It has no way to say.
    Unsupported,
}

/// Lists, captures and manages the windows of one display.
pub trait Screen: Send + Sync {
    /// Returns the windows and popups as they are at this moment.
    fn layout(&self) -> Result<Layout>;

    /// Captures what is on screen in `area`.
    fn capture(&self, area: Rect) -> Result<Capture>;

    /// Captures the part of a surface in `area`, covered or not. Returns `None` if it is gone or has no part there.
    fn capture_surface(&self, surface: Surface, area: Rect) -> Result<Option<Capture>>;

    /// Waits until the window manager, and the application of `window`, have handled what was sent.
    fn drain(&self, window: Option<WindowKey>, deadline: &Deadline) -> Result<DrainStatus>;

    /// Returns whether an application has got past an accessibility call that it never answered, as by running a modal dialog in it.
    fn has_finished_calls(&self, window: Option<WindowKey>, deadline: &Deadline) -> bool {
        self.drain(window, deadline) == Ok(DrainStatus::Handled)
    }

    /// Returns when and where anything larger than a caret was drawn since `since`, oldest first.
    fn drawn_since(&self, since: Instant) -> Vec<(Instant, Rect)>;

    /// Returns a number that rises whenever anything is drawn or a window changes.
    fn revision(&self) -> u64;

    /// Waits until the revision is greater than `seen`, or the deadline expires.
    fn wait_for_change(&self, seen: u64, deadline: &Deadline);

    /// Lists the input devices.
    fn devices(&self) -> Result<InputDevices>;

    /// Brings the window to the front and gives it the focus.
    fn activate(&self, permit: Permit, window: &Window) -> Result<()>;

    /// Moves and resizes the window so that its decorations fill `frame`.
    fn place(&self, permit: Permit, window: &Window, frame: Rect) -> Result<()>;

    /// Puts text on the clipboard until the offer is dropped. It fails only if it has left the clipboard as it was.
    fn offer_text(&self, _: Permit, _text: &str, _: &Deadline) -> Result<Box<dyn ClipboardOffer>> {
        Err(Reason::UnsupportedOperation.because("this desktop's clipboard cannot be used"))
    }

    /// Asks the window to close, as its close button would.
    fn close(&self, permit: Permit, window: &Window) -> Result<()>;
}
