//! The `computer_act` tool: admission, the batch, the receipt, and the observation after it.

use std::sync::Arc;

use handrail_contract::{ActRequest, Action, InputOutcome, Key, Reason, Receipt, Refusal, Reply, limits};
use handrail_core::plan::{self, Operation, Plan};
use handrail_core::{ActLock, Admission, ObservationId, SessionId};

use crate::batch::{Batch, Intent};
use crate::cache::ObservationRecord;
use crate::call::Lease;
use crate::desktop::Desktop;
use crate::observe::{ObserveOptions, check_max_size};
use crate::settling::Settling;
use crate::{Call, Host, Result};

pub(crate) struct Outcome {
    pub receipt: Receipt,
    pub failure: Option<Refusal>,
}

impl From<Refusal> for Outcome {
    fn from(refusal: Refusal) -> Self {
        Self { receipt: Receipt::refused(refusal.reason), failure: Some(refusal) }
    }
}

impl Host {
    pub fn act(&self, call: &Call, request: &ActRequest) -> Reply {
        let session = SessionId(request.session.clone());
        let observation = ObservationId(request.observation.clone());
        let intent = Intent { digest: self.digest_key.digest(&observation, &request.actions), observation };
        let outcome = match self.lock_for_act(call, &session) {
            Ok(turn) => self.act_in_turn(call, &session, turn, request, intent),
            Err(refusal) => refusal.into(),
        };
        self.reply_to_act(call, request, outcome)
    }

    /// Answers an act whose arguments could not be read. `request` holds the ids, as far as they could.
    pub fn refuse_act(&self, call: &Call, request: &ActRequest, refusal: Refusal) -> Reply {
        self.reply_to_act(call, request, refusal.into())
    }

    /// A resend of the running act waits here, and then finds its receipt.
    pub(crate) fn lock_for_act(&self, call: &Call, session: &SessionId) -> Result<ActLock> {
        self.prepare_for(session)?;
        let deadline = call.deadline(limits::BATCH_MAX + limits::BATCH_DEFAULT);
        let turn = self
            .coordinator
            .wait_for(&deadline, |state| state.rules.handle_act_arrival(&call.caller, session).transpose());
        turn.unwrap_or(Err(
            if call.cancelled.is_cancelled() { Reason::Cancelled } else { Reason::Timeout }.into()
        ))
    }

    pub(crate) fn act_in_turn(
        &self,
        call: &Call,
        session: &SessionId,
        turn: ActLock,
        request: &ActRequest,
        intent: Intent,
    ) -> Outcome {
        let recorded = self.coordinator.store.lock().act(session, &intent.observation);
        let admitted = self.coordinator.update(|state, now| {
            Result::Ok(
                match state.rules.handle_act(
                    now,
                    &turn,
                    &call.caller,
                    &intent.observation,
                    intent.digest,
                    recorded?,
                )? {
                    Admission::Duplicate(receipt) => Err(receipt),
                    Admission::Run(lease) => Ok(self.hold(state, call, session, lease, true)),
                },
            )
        });
        let lease = match admitted {
            Ok(Ok(lease)) => lease,
            Ok(Err(receipt)) => {
                self.coordinator.decide(|rules, _| rules.handle_act_end(&turn, None));
                return Outcome { failure: receipt.reason.map(Refusal::from), receipt };
            }
            Err(refusal) => {
                self.coordinator.decide(|rules, _| rules.handle_act_end(&turn, None));
                // A refusal sent nothing, so it stands whether or not the audit can be written.
                let _ = self.coordinator.store.lock().audit_refusal(session, refusal.reason);
                return refusal.into();
            }
        };

        let outcome = match self.check_batch(&lease, &turn, &intent.observation, request) {
            Ok((desktop, observed, plan)) => {
                let (receipt, failure) = Batch::new(&desktop, &lease, &observed, &intent, &plan).run();
                Outcome { receipt, failure }
            }
            Err(refusal) => refusal.into(),
        };
        let saved =
            self.coordinator.store.lock().record_result(session, &intent.observation, &outcome.receipt);
        let is_lost = saved.is_err() && outcome.receipt.input_outcome != InputOutcome::NotDispatched;
        let on_record = if is_lost { Receipt::unknown() } else { outcome.receipt.clone() };
        self.coordinator.decide(|rules, _| rules.handle_act_end(&turn, Some(&on_record)));
        match saved {
            Err(error) if is_lost => Outcome { failure: outcome.failure.or(Some(error.into())), ..outcome },
            _ => outcome,
        }
    }

    /// Refuses whatever can be known to fail before anything is sent.
    fn check_batch(
        &self,
        lease: &Lease,
        turn: &ActLock,
        observation: &ObservationId,
        request: &ActRequest,
    ) -> Result<(Arc<Desktop>, Arc<ObservationRecord>, Plan)> {
        let desktop = lease.desktop()?;
        let observed = desktop.cache.lock().observed(observation).ok_or(Reason::StaleObservation)?;
        let access =
            self.coordinator.look(|state| state.rules.record(&lease.session).map(|record| record.access));
        if let Some(attachment) = desktop.attachment() {
            let check = |(index, it): (usize, &Action)| {
                attachment.station.offer.check(it.action).map_err(|refusal| plan::at_step(index, refusal))
            };
            request.actions.iter().enumerate().try_for_each(check)?;
        }
        let plan = plan::plan(
            &request.actions,
            request.timeout_ms,
            access.ok_or(Reason::NotFound)?,
            observed.view.size,
        )?;
        if plan.steps.iter().any(|step| step.op.uses_points()) {
            self.coordinator.look(|state| {
                state.rules.check_points_are_fresh(self.coordinator.now(), turn, observation)
            })?;
        }
        check_max_size(request.max_size)?;
        desktop.window_named(request.window.as_deref())?;
        for (index, step) in plan.steps.iter().enumerate() {
            if matches!(step.op, Operation::Launch(_)) {
                desktop.isolation().map_err(|refusal| plan::at_step(index, refusal))?;
            }
            if desktop.attachment().is_some()
                && matches!(&step.op, Operation::Key { chord, .. } if is_stop_shortcut(chord))
            {
                return Err(plan::at_step(
                    index,
                    Reason::AccessDenied.because("Ctrl+Alt+End is the owner's Stop"),
                ));
            }
            let cache = desktop.cache.lock();
            let window = step.op.window().map(|id| cache.window_key(id)).transpose();
            let elements = step.elements().try_for_each(|id| cache.element(id).map(drop));
            window.and(elements).map_err(|refusal| plan::at_step(index, refusal))?;
        }
        Ok((desktop, observed, plan))
    }

    fn reply_to_act(&self, call: &Call, request: &ActRequest, outcome: Outcome) -> Reply {
        let session = SessionId(request.session.clone());
        let mut reply = outcome.failure.map(Reply::from).unwrap_or_default();
        // A session that may not observe says why in its state.
        if !outcome.receipt.duplicate
            && let Ok(lease) = self.lease_to_read(call, &session)
        {
            let look_again = lease.desktop().and_then(|desktop| {
                if outcome.receipt.input_outcome != InputOutcome::NotDispatched {
                    desktop.cache.lock().hand.drop_drag();
                }
                let look = desktop.look_after(&lease, request, &outcome.receipt)?;
                desktop.observe(&lease, &look)
            });
            match look_again.map_err(|refusal| lease.explain(refusal)) {
                Ok(observation) => reply.observation = Some(observation),
                // The act itself went through, and its receipt says so.
                Err(refusal) if reply.reason.is_none() => reply.fail(refusal),
                Err(_) => {}
            }
        }
        reply.receipt = Some(outcome.receipt);
        self.with_state(call, Some(&session), reply)
    }
}

impl Desktop {
    pub(crate) fn begin_settling(
        &self,
        lease: &Lease,
        acted_on: Option<&ObservationRecord>,
    ) -> Result<Settling> {
        let shows_page = acted_on.is_some_and(|earlier| earlier.elements.iter().any(|it| it.url.is_some()));
        Settling::begin(&*self.screen, &lease.deadline(limits::BATCH_DEFAULT), shows_page)
    }

    /// Keeps the window and size of the observation acted on, unless that window is gone or another came forward.
    fn look_after(&self, lease: &Lease, request: &ActRequest, receipt: &Receipt) -> Result<ObserveOptions> {
        lease.check()?;
        let has_sent = receipt.input_outcome != InputOutcome::NotDispatched;
        let after = self.cache.lock().observed(&ObservationId(request.observation.clone()));
        Ok(ObserveOptions {
            window: self.window_named(request.window.as_deref()).unwrap_or_default(),
            follows_act: true,
            no_image: request.image == Some(false),
            max_size: request
                .max_size
                .filter(|size| *size > 0)
                .or(after.as_ref().and_then(|earlier| earlier.max_size)),
            tree: request.tree.unwrap_or_default(),
            settling: has_sent.then(|| self.begin_settling(lease, after.as_deref())).transpose()?,
            after,
            ..ObserveOptions::default()
        })
    }
}

fn is_stop_shortcut(chord: &[Key]) -> bool {
    use handrail_contract::NamedKey::{Alt, Control, End, RightAlt, RightControl};
    let has = |keys: &[Key]| keys.iter().any(|key| chord.contains(key));
    has(&[Control, RightControl].map(Key::Named))
        && has(&[Alt, RightAlt].map(Key::Named))
        && has(&[Key::Named(End), Key::Keypad('1')])
}
