//! Shares the owner's screen: waits for the person and for other sessions, and leaves some things to the person.

use std::rc::Rc;
use std::time::Duration;

use handrail_checks::off_limits::{OffLimits, shows_shell_dialog};
use handrail_checks::sensitive::{self, Surroundings};
use handrail_contract::{Key, NamedKey, Reason};
use handrail_core::Resource;
use handrail_core::plan::Operation;
use handrail_desktop::{Element, Layout, Point, Rect, Result, Surface, Window, WindowKind};

use super::context::Batch;
use super::keyboard::is_dialog;
use crate::ports::{LeaseEvent, OwnerScreen};

/// How long the person must have given no input before the agent gives any.
const IDLE_TIME: Duration = Duration::from_secs(1);
/// How long a batch waits for the person to become idle.
const IDLE_TIMEOUT: Duration = Duration::from_secs(5);
/// How often to ask whether they are. A held key sends no events.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The window that the running step is in, and its elements. They decide what a name such as "Delete" means.
#[derive(Default)]
pub(super) struct StepSurroundings {
    pub window: Option<Window>,
    pub elements: Rc<[Element]>,
}

impl StepSurroundings {
    /// Adds a closed menu and what it holds, which are not on screen.
    pub fn add_menu(&mut self, menu: &Element, items: &[Element]) {
        let items = items.iter().map(|item| Element { depth: item.depth + 1, ..item.clone() });
        let menu = Element { depth: 0, ..menu.clone() };
        // They come first, because an item may also be among those on screen.
        self.elements = [menu].into_iter().chain(items).chain(self.elements.iter().cloned()).collect();
    }
}

/// Waits until the person is idle, before the batch first uses the pointer or the keyboard. Their input then fences it.
pub(super) fn wait_until_idle(batch: &mut Batch) -> Result<()> {
    let Some(screen) = batch.desktop.owner_screen() else { return Ok(()) };
    if std::mem::replace(&mut batch.has_waited_for_person, true) {
        return Ok(());
    }
    let deadline = batch.deadline.limited_to(IDLE_TIMEOUT);
    while screen.is_person_active(IDLE_TIME)? {
        if !deadline.sleep(POLL_INTERVAL) {
            return Err(Reason::UserIntervened.because(
                "the person is using the mouse or keyboard; the session is still active, so try again later",
            ));
        }
    }
    batch.lease.report(LeaseEvent::UsesWholeDesktop);
    Ok(())
}

/// Gets the pointer and the keyboard for a step that began through accessibility, and has turned out to need them.
///
/// The screen may change during the wait, so the step checks its window again.
pub(super) fn take_desktop(batch: &mut Batch) -> Result<()> {
    wait_until_idle(batch)?;
    batch.step_has_desktop = true;
    wait_in_queue(batch, Resource::Desktop)
}

/// Waits until no other session is using the resource. The step keeps it from its checks until it has been sent.
pub(super) fn wait_in_queue(batch: &Batch, resource: Resource) -> Result<()> {
    if batch.desktop.owner_screen().is_none() {
        return Ok(());
    }
    batch.lease.wait_in_queue(resource, &batch.deadline)
}

/// Refuses a window that is off limits, or that the person has worked in since the observation.
pub(super) fn check_window_allowed(batch: &Batch, layout: &Layout, window: &Window) -> Result<()> {
    let Some(screen) = batch.desktop.owner_screen() else { return Ok(()) };
    let id = batch.desktop.window_id(window.key);
    if off_limits(screen).includes(window) {
        return Err(Reason::AccessDenied.because(format!(
            "{id} runs the agent, shows the console, is elevated, or asks for the system's permission"
        )));
    }
    if window.kind == WindowKind::Shell
        && !is_escape(&batch.plan.steps[batch.index].op)
        && shows_shell_dialog(&batch.desktop.read_tree_for_check(layout, window, &batch.deadline)?.elements)
    {
        return Err(Reason::AccessDenied.because(format!(
            "{id} shows one of the system's dialogs, which only the owner answers; Escape closes it"
        )));
    }
    if screen.has_person_pressed_in(window.key, batch.observed.taken) {
        batch.lease.report(LeaseEvent::ObservationsOutdated);
        return Err(Reason::StaleObservation.because(format!("the person has worked in {id} since")));
    }
    Ok(())
}

/// Whether a step only presses Escape, which leaves a part of the shell and allows nothing.
fn is_escape(operation: &Operation) -> bool {
    matches!(operation, Operation::Key { chord, .. } if *chord == [Key::Named(NamedKey::Escape)])
}

/// Moves the indicator away if it covers any of this area. Returns whether it has moved.
pub(super) fn move_panel_off(batch: &Batch, layout: &Layout, area: Rect) -> Result<bool> {
    let Some(screen) = batch.desktop.owner_screen() else { return Ok(false) };
    match layout.popups.iter().find(|popup| popup.surface.handle == screen.panel()) {
        Some(panel) if panel.surface.frame.intersection(area).is_some() => {
            screen.move_panel_off(panel.surface.frame, area)
        }
        _ => Ok(false),
    }
}

/// Refuses a point that is on a popup that is off limits, or on a monitor that is not shared.
pub(super) fn check_point_allowed(
    batch: &Batch,
    layout: &Layout,
    point: Point,
    surface: Option<Surface>,
) -> Result<()> {
    let Some(screen) = batch.desktop.owner_screen() else { return Ok(()) };
    off_limits(screen).check_point(layout, point, surface, &screen.shared_areas())
}

/// Whether sensitive controls are left to the person on this desktop.
pub(super) fn protects_sensitive_elements(batch: &Batch) -> bool {
    batch.desktop.owner_screen().is_some() || batch.policy.person_only_on_isolated
}

/// Refuses if any of these elements, which the running step has found, is left to the person.
pub(super) fn refuse_sensitive_elements<'e>(
    batch: &Batch,
    elements: impl IntoIterator<Item = &'e Element>,
) -> Result<()> {
    refuse_sensitive_among(batch, elements, &batch.surroundings.elements)
}

/// Refuses if any of these elements of `tree` is left to the person, and has the indicator point it out to them.
pub(super) fn refuse_sensitive_among<'e>(
    batch: &Batch,
    elements: impl IntoIterator<Item = &'e Element>,
    tree: &[Element],
) -> Result<()> {
    if !protects_sensitive_elements(batch) {
        return Ok(());
    }
    let window = batch.surroundings.window.as_ref();
    let surroundings = Surroundings {
        title: window.map_or("", |window| &window.title),
        is_dialog: window.is_some_and(is_dialog),
        elements: tree,
    };
    for element in elements {
        if let Some(reason) = sensitive::refusal_reason(element, surroundings, &batch.policy.person_only) {
            if let Some(screen) = batch.desktop.owner_screen() {
                let is_placed = !element.position_unknown && window.is_some_and(Window::is_shown);
                let area = if is_placed { element.bounds } else { None };
                screen.point_out(&element.name, area);
            }
            batch.lease.report(LeaseEvent::PersonRequired);
            return Err(reason.into());
        }
    }
    Ok(())
}

/// Returns what the session must keep away from on the owner's screen.
fn off_limits(screen: &dyn OwnerScreen) -> OffLimits<'_> {
    OffLimits { pids: screen.off_limits_pids(), panel: screen.panel() }
}
