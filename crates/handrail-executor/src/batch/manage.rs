//! The actions on whole windows: `focus`, `place`, `close` and `launch`. Each is read back from the window manager.

use std::time::Duration;

use handrail_contract::Effect;
use handrail_contract::Reason;
use handrail_core::WindowId;
use handrail_core::plan::Program;
use handrail_desktop::{Layout, Permit, Result, Screen, Window, WindowKey};

use super::context::Batch;
use super::window::check_window_without_ping;
use crate::launch::LaunchFailure;

/// How long the window manager gets to carry out a request.
const MANAGER_TIME: Duration = Duration::from_secs(2);

/// Brings a window to the front, and makes it the batch's window.
pub(super) fn focus(batch: &mut Batch, id: WindowId) -> Result<Effect> {
    let key = send_request(batch, id, |screen, permit, window| screen.activate(permit, window))?;
    let Some(layout) = wait_for_layout(batch, |layout| layout.active == Some(key))? else {
        return Ok(Effect::NotSatisfied);
    };
    batch.window.set(&layout, key);
    Ok(Effect::Verified)
}

/// Moves and resizes a window. It may keep to a least size or to steps of size, so another result is no failure.
pub(super) fn place(batch: &mut Batch, id: WindowId, corners: [f64; 4]) -> Result<Effect> {
    let frame = batch.observed.view.box_to_screen(corners);
    let key = send_request(batch, id, |screen, permit, window| screen.place(permit, window, frame))?;
    let screen = &batch.desktop.screen;
    screen.drain(None, &batch.deadline.limited_to(MANAGER_TIME))?;
    let is_there = screen.layout()?.window(key).is_some_and(|window| window.surface.frame == frame);
    Ok(if is_there { Effect::Verified } else { Effect::Unverified })
}

/// Asks a window to close. The application may ask about unsaved work instead, and the agent then sees that dialog.
pub(super) fn close(batch: &mut Batch, id: WindowId) -> Result<Effect> {
    let key = send_request(batch, id, |screen, permit, window| screen.close(permit, window))?;
    let has_closed_or_asks =
        |layout: &Layout| layout.window(key).is_none_or(|window| layout.blocking_dialog(window).is_some());
    match wait_for_layout(batch, has_closed_or_asks)? {
        Some(layout) if layout.window(key).is_none() => Ok(Effect::Verified),
        _ => Ok(Effect::Unverified),
    }
}

/// Starts a program, and makes its window the batch's window.
pub(super) fn launch(batch: &mut Batch, program: &Program) -> Result<Effect> {
    let permit = batch.permit()?;
    let on_started = || batch.receipt.record_dispatch(true);
    let window = match crate::launch::launch(batch.desktop, permit, program, &batch.deadline, on_started) {
        Ok(window) => window,
        Err(LaunchFailure { refusal, logs }) => {
            batch.logs = logs;
            return Err(refusal);
        }
    };
    let Some(key) = window else {
        // A program that ended cleanly may have handed its work to a copy of itself that runs already.
        batch.check_not_fenced().map_err(|refusal| match refusal.reason {
            Reason::Timeout => Reason::Timeout.because("the program has opened no window yet, and runs on"),
            _ => refusal,
        })?;
        return Ok(Effect::Unverified);
    };
    let Some(layout) = wait_for_layout(batch, |layout| !is_behind_a_menu(layout, key))? else {
        // Time that has run out is explained by the menu, but a Stop or a pause is not.
        if let Err(fence) = batch.check_not_fenced()
            && fence.reason != Reason::Timeout
        {
            return Err(fence);
        }
        // The next act would start in the active window, and its keys would work that menu.
        return Err(Reason::ForegroundRequired.because(
            "the program has opened its window, but another's open menu keeps the focus. Close that with Escape",
        ));
    };
    batch.window.set(&layout, key);
    Ok(Effect::Verified)
}

/// Whether another program is active with a menu open, which keeps the focus from this window.
fn is_behind_a_menu(layout: &Layout, window: WindowKey) -> bool {
    let Some(active) = layout.active.and_then(|key| layout.window(key)) else { return false };
    active.key.pid != window.pid && layout.popups_of(active).any(|popup| !popup.tooltip)
}

/// Checks a window, and sends the window manager a request about it.
fn send_request(
    batch: &mut Batch,
    id: WindowId,
    request: impl FnOnce(&dyn Screen, Permit, &Window) -> Result<()>,
) -> Result<WindowKey> {
    let key = batch.desktop.cache.lock().window_key(id)?;
    let window = check_window_without_ping(batch, key)?.window;
    let permit = batch.permit()?;
    batch.receipt.record_dispatch(true);
    request(&*batch.desktop.screen, permit, &window)?;
    Ok(key)
}

/// Waits a while for the layout to meet a condition, and returns it if it does.
fn wait_for_layout(batch: &Batch, condition: impl Fn(&Layout) -> bool) -> Result<Option<Layout>> {
    batch.desktop.poll(&batch.deadline.limited_to(MANAGER_TIME), || {
        let layout = batch.desktop.screen.layout()?;
        Ok(condition(&layout).then_some(layout))
    })
}
