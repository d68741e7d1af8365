//! The pointer's actions. Each turns what the agent aimed at into a spot, which the guardian checks once more.

use std::time::Duration;

use handrail_checks::aim;
use handrail_contract::{Button, Effect, Key, Method, Reason};
use handrail_core::plan::{PicturePoint, PointerTarget};
use handrail_desktop::{Element, ElementAction, Layout, Point, Rect, Result, Role};
use handrail_guardian::protocol::{Gesture, Job, PointerSpot};

use super::aim::{Aim, aim_at_element};
use super::context::{Batch, job_result};
use super::read_back::READ_BACK_TIME;
use super::semantic::send_action;
use super::spot::covered_by;
use super::window::{CheckedWindow, RETRY_INTERVAL, check_window, find_element};
use super::{focus, person, reuse};
use crate::find::Query;
use crate::pacing;

/// How long to wait for a tooltip to go.
const TOOLTIP_TIME: Duration = Duration::from_secs(1);

/// Moves the pointer to a point or a target, and makes a gesture there.
pub(super) fn send_gesture(
    batch: &mut Batch,
    target: &PointerTarget,
    modifiers: &[Key],
    gesture: Gesture,
) -> Result<Effect> {
    match target {
        PointerTarget::Point(point) => {
            let (layout, spot) =
                aim_at_point(batch, batch.observed.view.to_screen(point.0), presses(&gesture))?;
            send_at_spot(batch, &layout, spot, modifiers, gesture)?;
        }
        PointerTarget::Target(target) => send_at_element(batch, Query::Target(target), modifiers, gesture)?,
    }
    Ok(Effect::Unverified)
}

/// Clicks an element that the running step has found, as a part of another action.
pub(super) fn click_element(batch: &mut Batch, element: &Element) -> Result<()> {
    send_at_element(batch, Query::Again(element), &[], Gesture::Click { button: Button::Left, count: 1 })
}

/// Aims at an element, and makes a gesture there.
fn send_at_element(batch: &mut Batch, query: Query, modifiers: &[Key], gesture: Gesture) -> Result<()> {
    match aim_at_element(batch, query, presses(&gesture))? {
        Aim::At(layout, spot) => send_at_spot(batch, &layout, spot, modifiers, gesture),
        Aim::Hidden(element)
            if modifiers.is_empty()
                && matches!(gesture, Gesture::Click { button: Button::Left, count: 1 }) =>
        {
            send_action(batch, &element, ElementAction::Press)?;
            batch.step_result().method = Some(Method::Accessibility);
            require_toggled(batch, query, &element)
        }
        Aim::Hidden(_) => {
            Err(Reason::UnsupportedOperation
                .because("the page hides this control; aim at a point on its label"))
        }
    }
}

/// Waits until a hidden check box that was pressed has changed or gone. No hit test has confirmed that press.
fn require_toggled(batch: &mut Batch, query: Query, pressed: &Element) -> Result<()> {
    if pressed.role != Role::CheckBox || batch.step_has_expect() {
        return Ok(());
    }
    let deadline = batch.deadline.limited_to(READ_BACK_TIME);
    while let Ok((_, found)) = find_element(batch, query)
        && found.element.identity() == pressed.identity()
        && found.element.states.checked == pressed.states.checked
    {
        if !deadline.sleep(RETRY_INTERVAL) {
            return Err(Reason::ExpectationFailed.because("the check box was pressed, and has not changed"));
        }
    }
    Ok(())
}

/// Makes a gesture at a spot that has been checked. A window that is clicked becomes the batch's.
fn send_at_spot(
    batch: &mut Batch,
    layout: &Layout,
    spot: PointerSpot,
    modifiers: &[Key],
    gesture: Gesture,
) -> Result<()> {
    let presses = presses(&gesture);
    dismiss_tooltip(batch, layout, spot)?;
    if matches!(gesture, Gesture::Scroll { .. }) {
        reuse::watch(batch, None)?;
    }
    job_result(batch.dispatch(Job::Pointer { spot, modifiers: modifiers.to_vec(), gesture })?)?;
    if presses && let Some(window) = spot.window {
        batch.window.set(layout, window);
        batch.window.had_focus = true;
        focus::note_possible_change(batch);
    }
    Ok(())
}

/// Whether a button goes down in this gesture.
fn presses(gesture: &Gesture) -> bool {
    matches!(gesture, Gesture::Click { .. } | Gesture::Drag { .. })
}

/// Drags along a path. Both of its ends are checked as a click's point would be.
pub(super) fn drag(
    batch: &mut Batch,
    path: &[PicturePoint],
    button: Button,
    modifiers: &[Key],
    time: Duration,
) -> Result<Effect> {
    let through: Vec<Point> = path[1..].iter().map(|point| batch.observed.view.to_screen(point.0)).collect();
    if let Some(end) = through.last() {
        aim_at_point(batch, *end, true)?;
    }
    let start = PointerTarget::Point(path[0]);
    let outcome = send_gesture(batch, &start, modifiers, Gesture::Drag { button, through, time });
    if outcome.is_err() && batch.step_result().effect.is_some() {
        batch.step_result().may_have_dropped = Some(true);
    }
    outcome
}

/// Checks that what the picture showed at a point is still there, and uncovered. `presses` is whether a button will go down.
fn aim_at_point(batch: &mut Batch, point: Point, presses: bool) -> Result<(Layout, PointerSpot)> {
    let seen = &batch.observed.layout;
    let surface = aim::surface_seen_at(seen, batch.observed.window, point)?;
    if let Err(refusal) = person::check_point_allowed(batch, seen, point, surface) {
        // The next picture then shows what the indicator hid.
        person::move_panel_off(batch, seen, Rect::new(point.x, point.y, 1, 1))?;
        return Err(refusal);
    }
    let window = surface.and_then(|surface| seen.owner_of(surface.handle)).map(|window| window.key);
    check_no_new_window_at(batch, point)?;
    if let Some(window) = window
        && presses
    {
        pacing::wait_for_layout(batch.desktop, window, &batch.deadline)?;
    }
    let checked = window.map(|key| check_window(batch, key)).transpose()?;
    let layout = match &checked {
        Some(checked) => checked.layout.clone(),
        None => batch.desktop.screen.layout()?,
    };
    aim::check_surface_unchanged(seen, &layout, surface)?;
    if let Some(top) = layout.surface_at(point)
        && Some(top) != surface
    {
        return Err(covered_by(batch, &layout, top));
    }
    if let Some(checked) = checked {
        let on_popup = surface != Some(checked.window.surface);
        check_elements_at(batch, &checked, point, on_popup, presses)?;
    }
    Ok((layout, PointerSpot { point, surface, window }))
}

/// Checks that the element seen at a point is still there and, if it is to be pressed, is not sensitive.
fn check_elements_at(
    batch: &Batch,
    checked: &CheckedWindow,
    point: Point,
    on_popup: bool,
    presses: bool,
) -> Result<()> {
    let mut seen = Vec::new();
    if batch.observed.tree_window() == Some(checked.window.key) {
        seen = aim::elements_at(&batch.observed.elements, point, on_popup);
    }
    let may_be_sensitive = presses && person::protects_sensitive_elements(batch);
    if seen.is_empty() && !may_be_sensitive {
        return Ok(());
    }
    let elements = focus::read_elements(batch, &checked.layout, &checked.window)?;
    let now = aim::elements_at(&elements, point, on_popup);
    aim::check_elements_unchanged(&seen, &now)?;
    if presses {
        person::refuse_sensitive_among(batch, now, &elements)?;
    }
    Ok(())
}

/// Refuses a point in a window that the batch itself has opened, and says why no point can be used there.
fn check_no_new_window_at(batch: &Batch, point: Point) -> Result<()> {
    if !batch.is_under_way() {
        return Ok(());
    }
    let layout = batch.desktop.screen.layout()?;
    let Some(window) = layout.surface_at(point).and_then(|top| layout.owner_of(top.handle)) else {
        return Ok(());
    };
    if batch.window.is_known(window.key) && batch.observed.layout.window(window.key).is_none() {
        return Err(Reason::TargetOccluded.because(format!(
            "{} opened after the picture that this point refers to; aim there by name, or use a point in the next act",
            batch.desktop.window_id(window.key)
        )));
    }
    Ok(())
}

/// Moves the pointer onto a tooltip that covers the spot, and waits for it to go. It would swallow a click.
fn dismiss_tooltip(batch: &mut Batch, layout: &Layout, spot: PointerSpot) -> Result<()> {
    let Some(tooltip) =
        layout.popups.iter().find(|popup| popup.tooltip && popup.surface.frame.contains(spot.point))
    else {
        return Ok(());
    };
    let spot = PointerSpot { surface: Some(tooltip.surface), ..spot };
    // If this job fails, the step's own job meets the same cause.
    batch.dispatch(Job::Pointer { spot, modifiers: Vec::new(), gesture: Gesture::Move })?;
    let is_gone = || Ok(!batch.desktop.screen.layout()?.has_surface(tooltip.surface));
    batch.desktop.wait_until(&batch.deadline.limited_to(TOOLTIP_TIME), is_gone)?;
    Ok(())
}
