//! The pointer's actions. Each turns what the agent aimed at into a spot, which the guardian checks once more.

use std::time::Duration;

use handrail_checks::aim;
use handrail_contract::{Button, Effect, Key, Reason, Refusal};
use handrail_core::plan::{PicturePoint, PointerTarget, Target};
use handrail_desktop::{Layout, Point, Result, Surface};
use handrail_guardian::protocol::{Gesture, Job, PointerSpot};

use super::context::{Batch, job_result};
use super::window::{CheckedWindow, check_window, find_target, window_in_the_way};
use super::{focus, person};
use crate::settling::Settling;

/// How long to wait for a tooltip to go.
const TOOLTIP_TIME: Duration = Duration::from_secs(1);

/// Moves the pointer to a point or a target, and makes a gesture there. A window that is clicked becomes the batch's.
pub(super) fn send_gesture(
    batch: &mut Batch,
    target: &PointerTarget,
    modifiers: &[Key],
    gesture: Gesture,
) -> Result<Effect> {
    let presses = matches!(gesture, Gesture::Click { .. } | Gesture::Drag { .. });
    let (layout, spot) = match target {
        PointerTarget::Point(point) => aim_at_point(batch, batch.observed.view.to_screen(point.0), presses)?,
        PointerTarget::Target(target) => aim_at_target(batch, target, presses)?,
    };
    dismiss_tooltip(batch, &layout, spot)?;
    job_result(batch.dispatch(Job::Pointer { spot, modifiers: modifiers.to_vec(), gesture })?)?;
    if presses && let Some(window) = spot.window {
        batch.window.set(&layout, window);
        batch.window.had_focus = true;
        focus::note_possible_change(batch);
    }
    Ok(Effect::Unverified)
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
    person::check_point_allowed(batch, seen, point, surface)?;
    let window = surface.and_then(|surface| seen.owner_of(surface.handle)).map(|window| window.key);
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
        person::refuse_sensitive_elements(batch, now)?;
    }
    Ok(())
}

/// Finds a target, and checks that a click at its centre would reach it.
fn aim_at_target(batch: &mut Batch, target: &Target, presses: bool) -> Result<(Layout, PointerSpot)> {
    let (CheckedWindow { layout, window }, element) = find_target(batch, target)?;
    let off_screen = || Reason::TargetMissing.because("the target is off screen; scroll to it, or press it");
    let point = element.bounds.ok_or_else(off_screen)?.centre();
    if element.position_unknown {
        return Err(
            Reason::UnsupportedOperation.because("the compositor does not say where the target is; press it")
        );
    }
    let top = layout.surface_at(point).ok_or_else(off_screen)?;
    let mut on_popup = element.in_popup && layout.popups_of(&window).any(|popup| popup.surface == top);
    if top != window.surface && !on_popup {
        return Err(covered_by(batch, &layout, top));
    }
    person::check_point_allowed(batch, &layout, point, Some(top))?;

    // Where popups are not listed, only the tree tells of them, and it does so before they are on screen.
    let lists_popups = batch.desktop.capabilities.lists_popups;
    if !lists_popups && element.in_popup {
        on_popup = true;
        if batch.is_under_way() {
            let screen = &*batch.desktop.screen;
            Settling::begin(screen, &batch.deadline, true)?.finish(screen);
        }
    }
    let elements = focus::read_elements(batch, &layout, &window)?;
    if !lists_popups && !element.in_popup && aim::menu_may_cover(&elements, point) {
        return Err(Reason::TargetOccluded.because("an open menu may cover the target"));
    }
    if let Some(cover) = aim::covering_control(&elements, &element, point, on_popup)? {
        let id = batch.desktop.cache.lock().element_ids(window.key, [cover])[0];
        return Err(Reason::TargetOccluded.because(format!("{id} covers the target")));
    }
    if presses {
        person::refuse_sensitive_elements(batch, aim::elements_at(&elements, point, on_popup))?;
    }
    Ok((layout, PointerSpot { point, surface: Some(top), window: Some(window.key) }))
}

/// Builds the refusal for a window or popup that covers the point.
fn covered_by(batch: &Batch, layout: &Layout, cover: Surface) -> Refusal {
    match layout.owner_of(cover.handle) {
        Some(window) if window.surface == cover => window_in_the_way(batch, window.key, "covers the point"),
        _ => Reason::TargetOccluded.because("a menu or other popup covers the point"),
    }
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
