//! From cues to actions. A button's going down, the moves and its coming up become one drag.

use std::collections::VecDeque;

use handrail_contract::{Access, Action, ActionKind, LimitKind, Reason, Refusal, limits};
use handrail_core::plan::{self, at_most, check_box};

use super::{VendorAction, VendorCall};
use crate::Result;
use crate::cache::ObservationRecord;

const MS_PER_POINT: u32 = 100;
const LONGEST_DRAG_MS: u32 = 2_000;

/// The drag that a model believes to be under way, from one response to the next.
#[derive(Default)]
pub(crate) struct PendingDrag {
    generation: u64,
    path: Option<Vec<[f64; 2]>>,
    /// The latest calls that only added to a path. Sent again, they add nothing.
    noted: VecDeque<String>,
}

pub(super) struct Compiled {
    pub actions: Vec<Action>,
    pub steps_through: Vec<usize>,
    pub held: Vec<bool>,
    pub hand: PendingDrag,
}

impl PendingDrag {
    pub(super) fn in_generation(self, generation: u64) -> Self {
        if self.generation == generation { self } else { Self { generation, path: None, ..self } }
    }

    pub(crate) fn drop_drag(&mut self) {
        self.path = None;
    }

    /// Gives the action to send now, if any. `pointer` is where the model believes the pointer to be.
    fn follow(&mut self, cue: &VendorAction, pointer: &mut Option<[f64; 2]>) -> Result<Option<Action>> {
        match (cue, &mut self.path) {
            (VendorAction::ButtonDown(point), None) => {
                self.path = Some(vec![point.or(*pointer).ok_or_else(no_pointer)?])
            }
            (VendorAction::ButtonUp, None) => return Err(invalid("the button is not down")),
            (VendorAction::ButtonUp, Some(path)) => {
                let action = gesture_along(std::mem::take(path));
                self.path = None;
                return aimed(action, pointer).map(Some);
            }
            (VendorAction::Act(action), Some(path)) if action.action == ActionKind::Move => {
                path.extend(action.x.zip(action.y).map(<[f64; 2]>::from));
                at_most(LimitKind::Size, path.len(), limits::PATH_POINTS, "points in a path")?;
            }
            (VendorAction::Act(action), path) if path.is_none() || action.action == ActionKind::Wait => {
                return aimed((**action).clone(), pointer).map(Some);
            }
            (VendorAction::Act(_) | VendorAction::ButtonDown(_), _) => {
                return Err(invalid(
                    "only moves and waits come between the button's down and its up; the drag is dropped, unsent",
                ));
            }
            (VendorAction::Screenshot | VendorAction::Zoom(_) | VendorAction::CursorPosition, _) => {}
        }
        Ok(None)
    }
}

/// Checks every call before any runs. A refusal comes with its call's index.
pub(super) fn compile(
    calls: &[VendorCall],
    seen: Option<&ObservationRecord>,
    hand: PendingDrag,
    access: Access,
) -> std::result::Result<Compiled, (usize, Refusal)> {
    let mut compiled = Compiled { actions: Vec::new(), steps_through: Vec::new(), held: Vec::new(), hand };
    let mut pointer = seen.and_then(|it| Some(it.view.to_picture(it.layout.cursor?).map(f64::from)));
    for (index, call) in calls.iter().enumerate() {
        let is_held = compiled.add(call, seen, &mut pointer, access).map_err(|refusal| (index, refusal))?;
        compiled.steps_through.push(compiled.actions.len());
        compiled.held.push(is_held);
    }
    Ok(compiled)
}

impl Compiled {
    /// True if the call only added to a drag.
    fn add(
        &mut self,
        call: &VendorCall,
        seen: Option<&ObservationRecord>,
        pointer: &mut Option<[f64; 2]>,
        access: Access,
    ) -> Result<bool> {
        if self.hand.noted.contains(&call.id) {
            return Ok(true);
        }
        let (steps_before, points_before) = (self.actions.len(), self.hand.path.as_ref().map(Vec::len));
        for cue in
            call.cues.as_ref().map_err(Refusal::clone)?.iter().filter(|cue| **cue != VendorAction::Screenshot)
        {
            let size = seen.ok_or_else(no_picture)?.view.size;
            let check = |action: &Action| {
                plan::plan(
                    std::slice::from_ref(action),
                    Some(limits::BATCH_MAX.as_millis() as u32),
                    access,
                    size,
                )
                .map(drop)
            };
            let action = self.hand.follow(cue, pointer)?;
            match (&action, cue) {
                (Some(action), _) => check(action)?,
                (None, VendorAction::Act(held_move)) => check(held_move)?,
                (None, VendorAction::ButtonDown(Some(point))) => check(&gesture_along(vec![*point]))?,
                (None, VendorAction::Zoom(region)) => check_box(*region, "region", size).map(drop)?,
                (None, _) => {}
            }
            self.actions.extend(action);
        }
        let is_held =
            self.actions.len() == steps_before && self.hand.path.as_ref().map(Vec::len) > points_before;
        if is_held {
            self.hand.noted.truncate(limits::PATH_POINTS);
            self.hand.noted.push_front(call.id.clone());
        }
        Ok(is_held)
    }
}

/// Gives a click, a scroll or a drag the point that it lacks, and notes where the action leaves the pointer.
fn aimed(mut action: Action, pointer: &mut Option<[f64; 2]>) -> Result<Action> {
    if matches!(action.action, ActionKind::Click | ActionKind::Scroll) && action.x.is_none() {
        [action.x, action.y] = pointer.ok_or_else(no_pointer)?.map(Some);
    }
    if let Some(path) = action.path.as_mut().filter(|path| path.len() == 1) {
        path.insert(0, pointer.ok_or_else(no_pointer)?);
    }
    let end = action.path.as_ref().and_then(|path| path.last().copied());
    *pointer = end.or(action.x.zip(action.y).map(Into::into)).or(*pointer);
    Ok(action)
}

fn gesture_along(path: Vec<[f64; 2]>) -> Action {
    let mut action = Action::default();
    if let [only] = path[..] {
        (action.action, [action.x, action.y]) = (ActionKind::Click, only.map(Some));
    } else {
        action.ms = Some((path.len() as u32 * MS_PER_POINT).min(LONGEST_DRAG_MS));
        (action.action, action.path) = (ActionKind::Drag, Some(path));
    }
    action
}

pub(super) fn no_picture() -> Refusal {
    Reason::StaleObservation.because("there is no picture that these calls can go by")
}

pub(super) fn no_pointer() -> Refusal {
    Reason::UnsupportedOperation
        .because("the compositor does not say where the pointer is; give a coordinate")
}

fn invalid(detail: &str) -> Refusal {
    Reason::InvalidRequest.because(detail)
}
