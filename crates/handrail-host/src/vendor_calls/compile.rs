//! Turns vendors' calls into one batch of actions. A button going down, the moves, and its coming up become one drag.

use handrail_contract::{Access, Action, ActionKind, LimitKind, Reason, Refusal, limits};
use handrail_core::plan::{self, check_box, check_limit};
use handrail_desktop::Result;
use handrail_executor::ObservationRecord;

use super::types::{VendorAction, VendorCall};
use crate::vendor_state::PendingDrag;

const DRAG_MS_PER_POINT: u32 = 100;
const MAX_DRAG_MS: u32 = 2_000;

/// The batch that a response's calls come to.
pub(super) struct CompiledCalls {
    pub actions: Vec<Action>,
    /// For each call: how many actions it and the calls before it have.
    pub steps_through: Vec<usize>,
    /// For each call: whether it only added to a drag.
    pub held: Vec<bool>,
    /// The drag as these calls leave it.
    pub drag: PendingDrag,
}

/// Checks every call and builds the batch, before any runs. A refusal comes with the index of its call.
pub(super) fn compile(
    calls: &[VendorCall],
    picture: Option<&ObservationRecord>,
    drag: PendingDrag,
    access: Access,
) -> std::result::Result<CompiledCalls, (usize, Refusal)> {
    let mut compiler = Compiler {
        output: CompiledCalls { actions: Vec::new(), steps_through: Vec::new(), held: Vec::new(), drag },
        picture_size: picture.map(|picture| picture.view.size),
        pointer: picture
            .and_then(|picture| Some(picture.view.to_picture(picture.layout.cursor?).map(f64::from))),
        access,
    };
    for (index, call) in calls.iter().enumerate() {
        let is_held = compiler.add_call(call).map_err(|refusal| (index, refusal))?;
        compiler.output.steps_through.push(compiler.output.actions.len());
        compiler.output.held.push(is_held);
    }
    Ok(compiler.output)
}

/// The state of [`compile`] between one call and the next.
struct Compiler {
    output: CompiledCalls,
    picture_size: Option<[u32; 2]>,
    /// Where the model believes the pointer to be.
    pointer: Option<[f64; 2]>,
    access: Access,
}

impl Compiler {
    /// Adds one call's actions to the batch. Returns true if the call only added to a drag.
    fn add_call(&mut self, call: &VendorCall) -> Result<bool> {
        if self.output.drag.absorbed_calls.contains(&call.id) {
            return Ok(true);
        }
        let steps_before = self.output.actions.len();
        let points_before = self.output.drag.point_count();
        for wanted in call.actions.as_ref().map_err(Refusal::clone)? {
            if *wanted != VendorAction::Screenshot {
                self.add_action(wanted)?;
            }
        }
        let drag = &mut self.output.drag;
        let is_held = self.output.actions.len() == steps_before && drag.point_count() > points_before;
        if is_held {
            drag.absorbed_calls.truncate(limits::PATH_POINTS);
            drag.absorbed_calls.push_front(call.id.clone());
        }
        Ok(is_held)
    }

    /// Checks one vendor action, and adds it to the batch or to the drag.
    fn add_action(&mut self, wanted: &VendorAction) -> Result<()> {
        let size = self.picture_size.ok_or_else(no_picture)?;
        if let Some(action) = self.translate(wanted)? {
            self.check(&action, size)?;
            self.output.actions.push(action);
            return Ok(());
        }
        match wanted {
            VendorAction::Act(held_move) => self.check(held_move, size),
            VendorAction::ButtonDown(Some(point)) => self.check(&gesture_along(vec![*point]), size),
            VendorAction::Zoom(region) => check_box(*region, "region", size).map(drop),
            _ => Ok(()),
        }
    }

    /// Returns the action to send now, or `None` if there is none because it adds to a drag or only reads.
    fn translate(&mut self, wanted: &VendorAction) -> Result<Option<Action>> {
        let path = &mut self.output.drag.path;
        match wanted {
            VendorAction::Screenshot | VendorAction::Zoom(_) | VendorAction::CursorPosition => Ok(None),
            VendorAction::ButtonDown(_) if path.is_some() => Err(interrupted_drag()),
            VendorAction::ButtonDown(point) => {
                *path = Some(vec![point.or(self.pointer).ok_or_else(no_pointer)?]);
                Ok(None)
            }
            VendorAction::ButtonUp => {
                let points = path.take().ok_or(Reason::InvalidRequest.because("the button is not down"))?;
                self.fill_in_pointer(gesture_along(points)).map(Some)
            }
            VendorAction::Act(action) => match path {
                Some(points) if action.action == ActionKind::Move => {
                    points.extend(point_of(action));
                    check_limit(LimitKind::Size, points.len(), limits::PATH_POINTS, "points in a path")?;
                    Ok(None)
                }
                Some(_) if action.action != ActionKind::Wait => Err(interrupted_drag()),
                _ => self.fill_in_pointer((**action).clone()).map(Some),
            },
        }
    }

    /// Gives a click, a scroll or a drag the starting point that it lacks, and notes where it leaves the pointer.
    fn fill_in_pointer(&mut self, mut action: Action) -> Result<Action> {
        if matches!(action.action, ActionKind::Click | ActionKind::Scroll) && action.x.is_none() {
            let [x, y] = self.pointer.ok_or_else(no_pointer)?;
            action.x = Some(x);
            action.y = Some(y);
        }
        if let Some(path) = &mut action.path
            && path.len() == 1
        {
            path.insert(0, self.pointer.ok_or_else(no_pointer)?);
        }
        let end_of_drag = action.path.as_ref().and_then(|path| path.last().copied());
        self.pointer = end_of_drag.or(point_of(&action)).or(self.pointer);
        Ok(action)
    }

    /// Checks one action's syntax, limits and access, so that a refusal can name its call.
    fn check(&self, action: &Action, picture_size: [u32; 2]) -> Result<()> {
        let timeout_ms = limits::BATCH_MAX.as_millis() as u32;
        plan::plan(std::slice::from_ref(action), Some(timeout_ms), self.access, picture_size)?;
        Ok(())
    }
}

/// Returns the point that an action names, if it names one.
fn point_of(action: &Action) -> Option<[f64; 2]> {
    Some([action.x?, action.y?])
}

/// Builds a drag along these points, or a click if there is only one.
fn gesture_along(path: Vec<[f64; 2]>) -> Action {
    let mut action = Action::default();
    if let [[x, y]] = path[..] {
        action.action = ActionKind::Click;
        action.x = Some(x);
        action.y = Some(y);
    } else {
        action.action = ActionKind::Drag;
        action.ms = Some((path.len() as u32 * DRAG_MS_PER_POINT).min(MAX_DRAG_MS));
        action.path = Some(path);
    }
    action
}

/// The refusal for calls that have no picture to take their coordinates from.
pub(super) fn no_picture() -> Refusal {
    Reason::StaleObservation.because("there is no picture that these calls can go by")
}

/// The refusal for a call that relies on the pointer's position where that is not known.
pub(super) fn no_pointer() -> Refusal {
    Reason::UnsupportedOperation
        .because("the compositor does not say where the pointer is; give a coordinate")
}

/// The refusal for a call that cannot be part of the drag that is under way.
fn interrupted_drag() -> Refusal {
    Reason::InvalidRequest.because(
        "only moves and waits come between the button's down and its up; the drag is dropped, unsent",
    )
}
