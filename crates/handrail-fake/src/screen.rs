//! The fake desktop's windows and pictures, as a [`Screen`].

use std::sync::Arc;
use std::time::Instant;

use handrail_contract::Reason;
use handrail_desktop::{
    Capture, ClipboardOffer, Deadline, DrainStatus, Frame, InputDevices, Layout, Permit, Placement, Rect,
    Result, Screen, Surface, Window, WindowKey,
};

use crate::application;
use crate::event::Event;
use crate::faults::AppBehaviour;
use crate::shared::Shared;
use crate::state::{Queued, SharingDialog, State};
use crate::window::surface_colour;

/// The red, green and blue of the bare desktop in pictures.
pub const BACKGROUND_COLOUR: [u8; 3] = [0x20, 0x30, 0x40];

/// A connection to a fake desktop's screen.
pub(crate) struct FakeScreen(pub Arc<Shared>);

impl FakeScreen {
    /// Changes a window, as the window manager would. A request about a window that has closed is ignored.
    fn manage(&self, window: &Window, change: impl FnOnce(&mut State)) -> Result<()> {
        self.0.update(|state| {
            state.check_display()?;
            if state.find_window(window.key).is_some() {
                change(state);
            }
            Ok(())
        })
    }

    /// Returns the surfaces that show, back to front, or fails if no picture can be taken.
    fn surfaces_to_capture(&self) -> Result<Vec<Surface>> {
        let state = self.0.lock_display()?;
        let is_shared =
            state.capabilities.captures_without_dialog || state.sharing_dialog == SharingDialog::Allowed;
        if state.faults.capture_fails || !is_shared {
            return Err(Reason::CaptureLost.because("the screen cannot be captured"));
        }
        let layout = state.layout();
        let popups = layout.popups.iter().map(|popup| popup.surface);
        let windows = layout.windows.iter().filter(|window| window.is_shown()).map(|window| window.surface);
        Ok(popups.chain(windows).rev().collect())
    }
}

impl Screen for FakeScreen {
    fn layout(&self) -> Result<Layout> {
        let state = self.0.lock_display()?;
        let mut layout = state.layout();
        hide_unsupported(&mut layout, &state);
        Ok(layout)
    }

    fn capture(&self, area: Rect) -> Result<Capture> {
        let mut frame = flat_frame(area, BACKGROUND_COLOUR);
        for surface in self.surfaces_to_capture()? {
            if let Some(part) = surface.frame.intersection(area) {
                frame.paste_within(&flat_frame(part, surface_colour(surface.handle)), part);
            }
        }
        Ok(frame.into())
    }

    fn capture_surface(&self, surface: Surface, area: Rect) -> Result<Option<Capture>> {
        let shown = self.surfaces_to_capture()?.into_iter().find(|shown| shown.handle == surface.handle);
        let part = shown.and_then(|shown| shown.frame.intersection(area));
        Ok(part.map(|part| flat_frame(part, surface_colour(surface.handle)).into()))
    }

    fn drain(&self, window: Option<WindowKey>, deadline: &Deadline) -> Result<DrainStatus> {
        drain(&self.0, window, deadline)
    }

    fn drawn_since(&self, since: Instant) -> Vec<(Instant, Rect)> {
        self.0.lock().drawn.iter().filter(|(at, _)| *at >= since).copied().collect()
    }

    fn revision(&self) -> u64 {
        self.0.lock().revision
    }

    fn wait_for_change(&self, seen: u64, deadline: &Deadline) {
        self.0.wait_within(deadline, |state| state.revision > seen);
    }

    fn devices(&self) -> Result<InputDevices> {
        Ok(self.0.lock_display()?.devices.clone())
    }

    fn activate(&self, _: Permit, window: &Window) -> Result<()> {
        self.0.lock().capabilities.focus.clone()?;
        self.manage(window, |state| state.activate(window.key))
    }

    fn place(&self, _: Permit, window: &Window, frame: Rect) -> Result<()> {
        self.manage(window, |state| state.window_mut(window.key).frame = frame)
    }

    fn offer_text(&self, _: Permit, text: &str, _: &Deadline) -> Result<Box<dyn ClipboardOffer>> {
        let saved = self.0.update(|state| std::mem::replace(&mut state.clipboard, text.into()));
        Ok(Box::new(FakeOffer { desktop: self.0.clone(), saved }))
    }

    fn close(&self, _: Permit, window: &Window) -> Result<()> {
        self.manage(window, |state| {
            application::send(state, window.key, false, Queued::Event(Event::CloseRequest));
        })
    }
}

/// Text on a fake desktop's clipboard, and what was there before.
struct FakeOffer {
    desktop: Arc<Shared>,
    saved: String,
}

impl ClipboardOffer for FakeOffer {
    fn wait_until_read(&self, _: &Deadline) -> bool {
        true
    }
}

impl Drop for FakeOffer {
    fn drop(&mut self) {
        self.desktop.update(|state| state.clipboard = std::mem::take(&mut self.saved));
    }
}

/// Waits until the application of `window` has handled its input, as [`Screen::drain`] does.
pub(crate) fn drain(shared: &Shared, window: Option<WindowKey>, deadline: &Deadline) -> Result<DrainStatus> {
    shared.lock().check_display()?;
    let Some(window) = window else { return Ok(DrainStatus::Handled) };
    if !shared.wait_for_app(window, deadline) {
        return Ok(DrainStatus::Pending);
    }
    let mut state = shared.lock();
    state.keys_in_flight = 0;
    if state.behaviour(window) == AppBehaviour::AnswersNoPing {
        Ok(DrainStatus::Unsupported)
    } else {
        Ok(DrainStatus::Handled)
    }
}

/// Removes from a layout what a desktop with these capabilities would not reveal.
fn hide_unsupported(layout: &mut Layout, state: &State) {
    let capabilities = &state.capabilities;
    if !capabilities.lists_all_windows {
        layout.windows.retain(|window| state.window(window.key).has_tree);
    }
    if !capabilities.lists_popups {
        layout.popups.clear();
    }
    if !capabilities.locates_windows {
        layout.cursor = None;
    }
    for window in &mut layout.windows {
        if !capabilities.locates_windows {
            window.placement = Placement::Unknown;
        } else if !capabilities.lists_popups {
            window.placement = Placement::Compositor { scale: 1.0 };
        }
    }
}

/// Returns a frame that is filled with one colour.
fn flat_frame(area: Rect, [red, green, blue]: [u8; 3]) -> Frame {
    Frame { area, pixels: [blue, green, red, 0xFF].repeat(area.width as usize * area.height as usize) }
}
