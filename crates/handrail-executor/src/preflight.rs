//! Checks a whole batch, and then runs it.

use std::sync::Arc;

use handrail_contract::{Access, ActRequest, Reason, Receipt, Refusal};
use handrail_core::ObservationId;
use handrail_core::plan::{self, Operation, Plan};
use handrail_desktop::stop_shortcut;

use crate::Result;
use crate::batch::Batch;
use crate::cache::ObservationRecord;
use crate::desktop::Desktop;
use crate::observe::check_max_size;
use crate::ports::Lease;

/// How a batch ended.
pub struct BatchOutcome {
    pub receipt: Receipt,
    /// Why it did not complete, with the detail that a receipt leaves out.
    pub failure: Option<Refusal>,
}

impl From<Refusal> for BatchOutcome {
    fn from(refusal: Refusal) -> Self {
        Self { receipt: Receipt::refused(refusal.reason), failure: Some(refusal) }
    }
}

/// Checks the request's actions as a whole, and then runs them in order on the observation that they were aimed by.
pub fn run_batch(
    desktop: &Desktop,
    lease: &dyn Lease,
    access: Access,
    observation: &ObservationId,
    request: &ActRequest,
) -> BatchOutcome {
    match check_batch(desktop, lease, access, observation, request) {
        Ok((observed, plan)) => {
            let (receipt, failure) = Batch::new(desktop, lease, &observed, &plan).run();
            BatchOutcome { receipt, failure }
        }
        Err(refusal) => refusal.into(),
    }
}

/// Refuses whatever can be known to fail before anything is sent.
fn check_batch(
    desktop: &Desktop,
    lease: &dyn Lease,
    access: Access,
    observation: &ObservationId,
    request: &ActRequest,
) -> Result<(Arc<ObservationRecord>, Plan)> {
    let observed = desktop.cache.lock().observed(observation).ok_or(Reason::StaleObservation)?;
    for (index, action) in request.actions.iter().enumerate() {
        desktop.capabilities.check(action.action).map_err(|refusal| plan::at_step(index, refusal))?;
    }
    let plan = plan::plan(&request.actions, request.timeout_ms, access, observed.view.size)?;
    if plan.steps.iter().any(|step| step.op.uses_points()) {
        lease.check_points_are_fresh(observation)?;
    }
    check_max_size(request.max_size)?;
    desktop.window_named(request.window.as_deref())?;
    for (index, step) in plan.steps.iter().enumerate() {
        if matches!(step.op, Operation::Launch(_)) {
            desktop.sandbox().map_err(|refusal| plan::at_step(index, refusal))?;
        }
        if desktop.attachment().is_some()
            && matches!(&step.op, Operation::Key { chord, .. } if stop_shortcut::is_in_chord(chord))
        {
            return Err(plan::at_step(
                index,
                Reason::AccessDenied.because(format!("{} is the owner's Stop", stop_shortcut::NAME)),
            ));
        }
        let cache = desktop.cache.lock();
        let window = step.op.window().map(|id| cache.window_key(id)).transpose();
        let elements = step.elements().try_for_each(|id| cache.element(id).map(drop));
        window.and(elements).map_err(|refusal| plan::at_step(index, refusal))?;
    }
    Ok((observed, plan))
}
