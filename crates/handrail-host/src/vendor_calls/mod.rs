//! Runs the computer-tool calls of one model response as one act, on the last picture delivered.

mod compile;

use std::sync::Arc;

use handrail_contract::{
    ActRequest, Action, LimitKind, Observation, Reason, Receipt, Refusal, Reply, TreeMode, limits,
};
use handrail_core::plan::{self, check_box};
use handrail_core::{ActLock, Digest, ObservationId, SessionId};
use handrail_store::CallInAct;
use serde::{Deserialize, Serialize};

pub(crate) use self::compile::PendingDrag;
use self::compile::{Compiled, compile};
use crate::act::Outcome;
use crate::batch::Intent;
use crate::cache::ObservationRecord;
use crate::call::Lease;
use crate::desktop::Desktop;
use crate::observe::ObserveOptions;
use crate::{Call, Host, Result};

/// What a vendor's call asks for, in no vendor's words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum VendorAction {
    /// A click or a scroll with no point is at the pointer.
    Act(Box<Action>),
    /// At this point, or else at the pointer.
    ButtonDown(Option<[f64; 2]>),
    ButtonUp,
    Screenshot,
    Zoom([f64; 4]),
    CursorPosition,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct VendorCall {
    pub id: String,
    pub cues: Result<Vec<VendorAction>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallOutcome {
    Done,
    /// Part of a drag, of which nothing is sent until the button comes up.
    Held,
    Cursor([i32; 2]),
    /// A PNG, in base64.
    Zoomed(String),
    Failed(Refusal),
    Skipped,
}

/// When the vendor's results can carry a picture. One that the model does not get must not be acted on.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum PicturePolicy {
    Always,
    AfterSuccess,
}

/// How far the calls got.
#[derive(Default)]
struct Run {
    receipt: Option<Receipt>,
    /// For each call that was understood: its steps and those before it.
    steps_through: Vec<usize>,
    held: Vec<bool>,
    /// With the call that it is about.
    failure: Option<(usize, Refusal)>,
}

impl Run {
    fn refused(call: usize, refusal: Refusal) -> Self {
        Self {
            receipt: Some(Receipt::refused(refusal.reason)),
            failure: Some((call, refusal)),
            ..Self::default()
        }
    }

    fn ended(steps_through: Vec<usize>, Outcome { receipt, failure }: Outcome) -> Self {
        let done = receipt.steps.iter().take_while(|step| step.done).count();
        let last_to_act = steps_through.iter().position(|through| Some(through) == steps_through.last());
        let at = steps_through.iter().position(|through| *through > done).or(last_to_act).unwrap_or(0);
        Self { receipt: Some(receipt), failure: failure.map(|it| (at, it)), steps_through, held: Vec::new() }
    }

    fn outcome_of(&self, call: usize) -> CallOutcome {
        match &self.failure {
            Some((at, refusal)) if *at == call => CallOutcome::Failed(refusal.clone()),
            Some((at, _)) if *at < call || call >= self.steps_through.len() => CallOutcome::Skipped,
            _ if self.held.get(call) == Some(&true) => CallOutcome::Held,
            _ => CallOutcome::Done,
        }
    }

    fn has_acted(&self, call: usize) -> bool {
        let before = call.checked_sub(1).map_or(Some(&0), |before| self.steps_through.get(before));
        self.steps_through.get(call) > before
    }
}

impl Host {
    /// The reply's observation is the picture after all the calls.
    pub fn run_vendor_calls(
        &self,
        call: &Call,
        session: &SessionId,
        calls: &[VendorCall],
        pictures: PicturePolicy,
    ) -> (Reply, Vec<CallOutcome>) {
        let run = match self.lock_for_act(call, session) {
            Ok(turn) => self.script_in_turn(call, session, turn, calls),
            Err(refusal) => Run::refused(0, refusal),
        };
        let mut outcomes: Vec<_> = (0..calls.len()).map(|index| run.outcome_of(index)).collect();
        let mut reply = run.failure.clone().map(|(_, refusal)| Reply::from(refusal)).unwrap_or_default();
        let is_done = |index: &usize| matches!(outcomes[*index], CallOutcome::Done);
        let done: Vec<usize> = (0..calls.len()).filter(is_done).collect();
        let cues_of = |index: usize| calls[index].cues.as_deref().unwrap_or_default();
        let wants_picture = (pictures == PicturePolicy::Always && !calls.is_empty())
            || done
                .iter()
                .any(|index| run.has_acted(*index) || cues_of(*index).contains(&VendorAction::Screenshot));

        let lease = self.lease_to_read(call, session);
        let with_desktop = |look: &dyn Fn(&Desktop, &Lease) -> Result<Observation>| {
            let lease = lease.as_ref().map_err(Refusal::clone)?;
            look(&*lease.desktop()?, lease).map_err(|refusal| lease.explain(refusal))
        };
        let mut lost = Vec::new();
        if wants_picture {
            match with_desktop(&|desktop, lease| desktop.picture_after(lease, run.receipt.as_ref())) {
                Ok(observation) => reply.observation = Some(observation),
                Err(refusal) => {
                    let shots =
                        done.iter().filter(|index| cues_of(**index).contains(&VendorAction::Screenshot));
                    lost.extend(shots.map(|index| (*index, refusal.clone())));
                    reply.reason.is_none().then(|| reply.fail(refusal));
                }
            }
        }
        for index in done {
            let aside = |region| with_desktop(&|desktop, lease| desktop.look_aside(lease, region));
            let seen = match cues_of(index) {
                [VendorAction::Zoom(region)] => {
                    aside(Some(*region)).map(|it| CallOutcome::Zoomed(it.image.unwrap_or_default()))
                }
                [VendorAction::CursorPosition] => aside(None)
                    .and_then(|it| it.cursor.map(CallOutcome::Cursor).ok_or_else(compile::no_pointer)),
                _ => continue,
            };
            match seen {
                Ok(outcome) => outcomes[index] = outcome,
                Err(refusal) => lost.push((index, refusal)),
            }
        }
        for (index, refusal) in lost {
            reply.reason.is_none().then(|| reply.fail(refusal.clone()));
            outcomes[index] = CallOutcome::Failed(refusal);
        }
        reply.receipt = run.receipt;
        (self.with_state(call, Some(session), reply), outcomes)
    }

    fn script_in_turn(&self, call: &Call, session: &SessionId, turn: ActLock, calls: &[VendorCall]) -> Run {
        let (desktop, Compiled { actions, steps_through, held, hand }, intent) =
            match self.prepare(call, session, calls) {
                Ok(ready) => ready,
                Err(run) => {
                    self.coordinator.decide(|rules, _| rules.handle_act_end(&turn, None));
                    return *run;
                }
            };
        let mut request = ActRequest::default();
        let waits: u64 = actions.iter().filter_map(|action| action.ms).map(u64::from).sum();
        let time = (limits::BATCH_DEFAULT + std::time::Duration::from_millis(waits)).min(limits::BATCH_MAX);
        (request.actions, request.timeout_ms) = (actions, Some(time.as_millis() as u32));
        // In the turn, so that the next calls find it as these leave it.
        desktop.cache.lock().hand = hand;
        let run = Run {
            held,
            ..Run::ended(steps_through, self.act_in_turn(call, session, turn, &request, intent))
        };
        if run.failure.is_some() {
            desktop.cache.lock().hand = PendingDrag::default();
        }
        run
    }

    /// Gives the act to run, or else how the calls end without one.
    fn prepare(
        &self,
        call: &Call,
        session: &SessionId,
        calls: &[VendorCall],
    ) -> std::result::Result<(Arc<Desktop>, Compiled, Intent), Box<Run>> {
        let refused = |refusal: Refusal| Box::new(Run::refused(0, refusal));
        if let Some(run) = self.earlier_run(session, calls).map_err(refused)? {
            return Err(run.into());
        }
        let lease = self.lease_to_read(call, session).map_err(refused)?;
        let (desktop, record) = (lease.desktop().map_err(refused)?, self.record(session).map_err(refused)?);
        let (seen, hand) = (
            desktop.picture_for(calls.iter().map(|call| self.digest_key.digest_of(&call.id)).collect()),
            std::mem::take(&mut desktop.cache.lock().hand),
        );
        let compiled = compile(calls, seen.as_deref(), hand.in_generation(record.generation), record.access);
        let compiled = compiled.map_err(|(index, refusal)| Run::refused(index, refusal))?;
        let Some(seen) = seen.filter(|_| !compiled.actions.is_empty()) else {
            desktop.cache.lock().hand = compiled.hand;
            return Err(
                Run { steps_through: compiled.steps_through, held: compiled.held, ..Run::default() }.into()
            );
        };
        plan::at_most(LimitKind::Size, compiled.actions.len(), limits::ACTIONS, "actions in one response")
            .map_err(refused)?;
        let intent = Intent { digest: self.digest_of(&seen.id, calls), observation: seen.id.clone() };
        let places = calls.iter().zip(&compiled.steps_through).map(|(call, through)| {
            let (observation, steps_through) = (seen.id.clone(), *through as u32);
            (
                self.digest_key.digest_of(&call.id),
                CallInAct { observation, digest: intent.digest, steps_through },
            )
        });
        self.coordinator
            .store
            .lock()
            .record_vendor_calls(session, places)
            .map_err(|error| refused(error.into()))?;
        Ok((desktop, compiled, intent))
    }

    /// A call's id runs once, whichever picture is the last by now.
    fn earlier_run(&self, session: &SessionId, calls: &[VendorCall]) -> Result<Option<Run>> {
        let store = self.coordinator.store.lock();
        let find =
            |call: &VendorCall| store.vendor_call(session, self.digest_key.digest_of(&call.id)).transpose();
        let known = calls.iter().filter_map(find).collect::<handrail_store::Result<Vec<_>>>()?;
        let Some(first) = known.first() else { return Ok(None) };
        if first.digest != self.digest_of(&first.observation, calls) {
            return Err(Reason::InvalidRequest
                .because("a call's id has been used before, for other calls than these"));
        }
        let mut receipt = store
            .act(session, &first.observation)?
            .and_then(|act| act.receipt)
            .unwrap_or_else(Receipt::unknown);
        receipt.duplicate = true;
        let steps_through = known.iter().map(|call| call.steps_through as usize).collect();
        let run = Run::ended(steps_through, Outcome { failure: receipt.reason.map(Refusal::from), receipt });
        // Every move or down that sends something has a step of its own.
        let only_adds_to_a_drag =
            |cue: &VendorAction| matches!(cue, VendorAction::ButtonDown(_) | VendorAction::Act(_));
        let is_held = |(index, call): (usize, &VendorCall)| {
            !run.has_acted(index) && call.cues.iter().flatten().any(only_adds_to_a_drag)
        };
        Ok(Some(Run { held: calls.iter().enumerate().map(is_held).collect(), ..run }))
    }

    fn digest_of(&self, observation: &ObservationId, calls: &[VendorCall]) -> Digest {
        let content: Vec<_> = calls.iter().map(|call| (&call.id, call.cues.as_ref().ok())).collect();
        self.digest_key.digest_of(&(observation, content))
    }
}

impl Desktop {
    pub(crate) fn last_picture(&self) -> Option<Arc<ObservationRecord>> {
        self.cache.lock().observations.iter().rfind(|observed| observed.is_picture).cloned()
    }

    /// A refusal brings a new picture. Calls that are then posted again were still aimed by the old one.
    fn picture_for(&self, calls: Vec<Digest>) -> Option<Arc<ObservationRecord>> {
        let (last, mut cache) = (self.last_picture(), self.cache.lock());
        let first =
            cache.aimed_by.iter().find(|(call, _)| calls.contains(call)).map(|(_, picture)| picture.clone());
        let picture = first.unwrap_or(last.map(|observed| observed.id.clone()));
        cache.aimed_by.truncate(limits::PATH_POINTS);
        calls.into_iter().for_each(|call| cache.aimed_by.push_front((call, picture.clone())));
        cache.observed(&picture?)
    }

    /// The whole desktop, at the size that the model knows.
    fn picture_after(&self, lease: &Lease, receipt: Option<&Receipt>) -> Result<Observation> {
        let after = self.last_picture();
        let has_sent = receipt.is_some_and(|it| {
            !it.duplicate && it.input_outcome != handrail_contract::InputOutcome::NotDispatched
        });
        let settling = has_sent.then(|| self.begin_settling(lease, after.as_deref())).transpose()?;
        let max_size = after.as_ref().and_then(|earlier| earlier.max_size);
        self.observe(lease, &ObserveOptions { max_size, settling, after, ..ObserveOptions::default() })
    }

    /// A zoom, or with no region the pointer's place. The last picture stays the one that points refer to.
    fn look_aside(&self, lease: &Lease, region: Option<[f64; 4]>) -> Result<Observation> {
        let seen = self.last_picture().ok_or_else(compile::no_picture)?;
        let look = ObserveOptions {
            tree: TreeMode::None,
            is_aside: true,
            after: Some(seen.clone()),
            ..ObserveOptions::default()
        };
        let look = match region {
            Some(region) => ObserveOptions {
                area: Some(seen.view.box_to_screen(check_box(region, "region", seen.view.size)?)),
                ..look
            },
            None => {
                ObserveOptions { area: Some(seen.view.area), max_size: seen.max_size, no_image: true, ..look }
            }
        };
        self.observe(lease, &look)
    }
}

/// Refuses too many calls, or calls without distinct ids. A drag takes a call for each of its points.
pub fn check_ids(calls: &[VendorCall]) -> Result<()> {
    plan::at_most(LimitKind::Size, calls.len(), limits::PATH_POINTS, "calls in a response")?;
    let mut ids = std::collections::HashSet::new();
    match calls.iter().position(|call| call.id.is_empty() || !ids.insert(&call.id)) {
        Some(index) => Err(Reason::InvalidRequest.because(format!("calls[{index}] needs an id of its own"))),
        None => Ok(()),
    }
}
