//! Checks a whole batch before any of it runs.

use std::sync::Arc;

use handrail_contract::{Access, ActRequest, Reason};
use handrail_core::ObservationId;
use handrail_core::plan::{self, Expectation, Operation, Plan, Step, Target};
use handrail_desktop::{Result, stop_shortcut};

use crate::cache::ObservationRecord;
use crate::desktop::Desktop;
use crate::observe::check_max_size;
use crate::ports::Lease;

/// Refuses a batch that can be known to fail before anything is sent. Returns its observation and its typed steps.
pub(super) fn check_batch(
    desktop: &Desktop,
    lease: &dyn Lease,
    access: Access,
    observation: &ObservationId,
    request: &ActRequest,
) -> Result<(Arc<ObservationRecord>, Plan)> {
    let observed = desktop.observation(observation).ok_or(Reason::StaleObservation)?;
    for (index, action) in request.actions.iter().enumerate() {
        desktop.capabilities.check(action.action).map_err(|refusal| plan::at_step(index, refusal))?;
    }
    let plan = plan::plan(&request.actions, request.timeout_ms, access, observed.view.size)?;
    if plan.steps.iter().any(|step| step.op.uses_points()) {
        lease.check_points_are_fresh(observation)?;
    }
    check_max_size(request.max_size)?;
    desktop.window_argument(request.window.as_deref())?;
    for (index, step) in plan.steps.iter().enumerate() {
        check_step(desktop, access, step).map_err(|refusal| plan::at_step(index, refusal))?;
    }
    Ok((observed, plan))
}

/// Refuses a step that this kind of desktop does not allow, or that names an id which the session was never given.
fn check_step(desktop: &Desktop, access: Access, step: &Step) -> Result<()> {
    match &step.op {
        Operation::Launch(program) => crate::launch::check(desktop, access, program)?,
        Operation::Run { program, .. } => super::run::check(desktop, program)?,
        _ => {}
    }
    if let Operation::Key { chord, .. } = &step.op
        && desktop.owner_screen().is_some()
        && stop_shortcut::is_in_chord(chord)
    {
        return Err(Reason::AccessDenied.because(format!("{} is the owner's Stop", stop_shortcut::NAME)));
    }
    // No element can have such a role, so it would be gone at once, whatever the screen shows.
    if let Some(Expectation::Gone(Target::Named { name: None, role: Some(role) })) = &step.expect
        && !desktop.accessibility.has_role(role)
    {
        return Err(Reason::InvalidRequest
            .because("its expect has a role that no tree shows; copy the role from the element's line"));
    }
    let cache = desktop.cache.lock();
    if let Some(id) = step.op.window() {
        cache.window_key(id)?;
    }
    for id in step.elements() {
        cache.element(id)?;
    }
    Ok(())
}
