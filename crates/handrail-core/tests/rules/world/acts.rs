//! An agent's calls: starting, observing, acting and uploading.

use handrail_contract::{Access, ActionKind, InputOutcome, Reason, Receipt, ReceiptStatus, SessionState};
use handrail_core::{Admission, Caller, Digest, ReceiptBuilder, RecordedAct, Resource, Time};

use super::event::{Bug, Outcome};
use super::fixtures::{MOST_DESKTOPS, observation_id, reason, session_id};
use super::state::{Delivery, RunningAct, World};

impl World {
    /// Starts an isolated session, and begins its first read.
    pub(super) fn start(&mut self, caller: &Caller, arrived: Time) -> Result<(), Reason> {
        let id = session_id(self.sessions_started);
        let lease = self
            .rules
            .handle_start(self.now, arrived, id, caller, Access::Full, MOST_DESKTOPS)
            .map_err(reason)?;
        self.check_no_tombstone_covers(caller);
        self.reads.insert(self.sessions_started, (lease, 1));
        self.sessions_started += 1;
        Ok(())
    }

    /// Takes a lease to observe, unless the session is being read already.
    pub(super) fn begin_read(&mut self, caller: &Caller, session: usize) -> Result<Outcome, Reason> {
        if self.reads.contains_key(&session) {
            return Ok(Outcome::Waits);
        }
        let lease = self.rules.handle_read(self.now, caller, &session_id(session)).map_err(reason)?;
        assert_eq!(self.record(session).started_by.principal, caller.principal, "another principal looked");
        self.reads.insert(session, (lease, self.record(session).generation));
        Ok(Outcome::Done)
    }

    /// Cancels the session's act, or else its read.
    pub(super) fn cancel(&mut self, session: usize) -> Result<(), Reason> {
        let of_act = self.acts.get(&session).map(|act| act.lease);
        let of_read = self.reads.get(&session).map(|(lease, _)| *lease);
        self.rules.handle_cancel(of_act.or(of_read).ok_or(Reason::NotFound)?);
        Ok(())
    }

    /// Creates a file in the session's desktop, whose chunks follow without a lease.
    pub(super) fn upload(&mut self, caller: &Caller, session: usize) -> Result<(), Reason> {
        let lease = self.rules.handle_read(self.now, caller, &session_id(session)).map_err(reason)?;
        let permit = self.rules.permit_upload(lease);
        self.rules.handle_lease_end(self.now, lease);
        assert_eq!(permit.map_err(reason)?.lease(), lease);
        let record = self.record(session);
        assert_eq!(
            (&record.started_by.principal, record.access, record.state),
            (&caller.principal, Access::Full, SessionState::Active),
            "a file was written without full access"
        );
        self.transfers.insert(session, record.generation);
        Ok(())
    }

    /// Copies the next chunk of the session's last upload.
    pub(super) fn transfer_chunk(&self, session: usize) -> Result<(), Reason> {
        let generation = *self.transfers.get(&session).ok_or(Reason::NotFound)?;
        let record = self.record(session);
        self.rules.check_transfer(&record.started_by.principal, &record.id, generation).map_err(reason)?;
        assert_eq!(
            (record.state, record.generation),
            (SessionState::Active, generation),
            "a transfer passed a fence"
        );
        Ok(())
    }

    /// Remembers that none of the session's observations may be acted on.
    pub(super) fn spend_observations(&mut self, session: usize) {
        for delivery in &mut self.deliveries {
            delivery.spent |= delivery.session == session;
        }
        if self.reads.contains_key(&session) {
            self.overtaken_reads.insert(session);
        }
    }

    /// Queues the running act's step for a resource.
    pub(super) fn enqueue(&mut self, session: usize, resource: Resource) -> Result<Outcome, Reason> {
        let act = self.acts.get_mut(&session).ok_or(Reason::NotFound)?;
        let is_first = self.rules.handle_enqueue(act.lease, resource).map_err(reason)?;
        act.holds = is_first.then_some(resource);
        let held: Vec<_> = self.acts.values().filter_map(|act| act.holds).collect();
        let is_alone = |one: &Resource| {
            held.iter().filter(|other| *other == one || **other == Resource::Desktop).count() == 1
        };
        assert!(held.iter().all(is_alone), "two steps hold one thing");
        Ok(if is_first { Outcome::Done } else { Outcome::Waits })
    }

    /// Ends a read by delivering its observation.
    pub(super) fn deliver(&mut self, session: usize) -> Result<(), Reason> {
        let (lease, generation) = self.reads.remove(&session).ok_or(Reason::NotFound)?;
        let spent = self.overtaken_reads.remove(&session);
        let delivery =
            self.rules.handle_delivery(self.now, lease, observation_id(self.deliveries.len()), None);
        self.rules.handle_lease_end(self.now, lease);
        delivery.map_err(reason)?;
        self.check_has_authority(session, lease, generation);
        self.deliveries.push(Delivery { session, generation, at: self.now, spent });
        Ok(())
    }

    /// Takes an act from its arrival to its admission, its refusal or its first receipt.
    pub(super) fn begin_act(
        &mut self,
        caller: &Caller,
        session: usize,
        number: usize,
        digest: Digest,
        points: bool,
    ) -> Result<Outcome, Reason> {
        let Some(lock) = self.rules.handle_act_arrival(caller, &session_id(session)).map_err(reason)? else {
            assert!(self.acts.contains_key(&session), "an act waits behind nothing");
            return Ok(Outcome::Waits);
        };
        assert_eq!(self.record(session).started_by.principal, caller.principal, "another principal acted");
        let observation = observation_id(number);
        let recorded = self.stored_acts.get(&(session, observation.clone())).cloned();
        let is_resend = recorded.as_ref().is_some_and(|recorded| recorded.digest == digest);
        let admission = self.rules.handle_act(self.now, &lock, caller, &observation, digest, recorded);
        assert_eq!(
            matches!(admission, Ok(Admission::Duplicate(_))),
            is_resend,
            "a resend is a duplicate, whatever else holds"
        );
        let answer = match admission {
            Ok(Admission::Run(lease)) => {
                match self.rules.check_points_are_fresh(self.now, &session_id(session), &observation) {
                    Err(refusal) if points => {
                        self.rules.handle_lease_end(self.now, lease);
                        Err(refusal.reason)
                    }
                    _ => {
                        let generation = self.record(session).generation;
                        self.check_may_act_on(session, number, points);
                        let progress = ReceiptBuilder::new([ActionKind::Type]);
                        let act = RunningAct {
                            lock: lock.into(),
                            holds: None,
                            lease,
                            generation,
                            observation,
                            digest,
                            progress,
                            has_intent: false,
                        };
                        assert!(self.acts.insert(session, act).is_none(), "two acts run in one session");
                        return Ok(Outcome::Done);
                    }
                }
            }
            Ok(Admission::Duplicate(receipt)) => Ok(Outcome::Duplicate(receipt)),
            Err(refusal) => Err(refusal.reason),
        };
        self.rules.handle_act_end(&lock, None);
        answer
    }

    /// Sends one step's input, after recording the intent if the store works.
    pub(super) fn send(&mut self, session: usize, store_works: bool, released: bool) -> Result<(), Reason> {
        let act = self.acts.get_mut(&session).ok_or(Reason::NotFound)?;
        if store_works && !act.has_intent {
            act.has_intent = true;
            self.stored_acts.insert(
                (session, act.observation.clone()),
                RecordedAct { digest: act.digest, receipt: None },
            );
            self.rules.handle_intent_recorded(act.lease);
        }
        let lease = self.rules.permit(act.lease).map_err(reason)?.lease();
        assert!(act.has_intent, "input was permitted before its intent was durable");
        if !act.progress.anything_sent() {
            *self.runs.entry(act.observation.clone()).or_default() += 1;
        }
        act.progress.record_dispatch(released);
        self.in_doubt.insert(session);
        let generation = act.generation;
        self.check_has_authority(session, lease, generation);
        Ok(())
    }

    /// Stores the act's receipt, if the store works, and ends the act.
    pub(super) fn end_act(&mut self, session: usize, store_works: bool) -> Result<(), Reason> {
        let act = self.acts.remove(&session).ok_or(Reason::NotFound)?;
        let has_sent = act.progress.anything_sent();
        let mut receipt = act.progress.into_receipt(self.rules.check(act.lease).err().map(reason));
        assert_eq!(receipt.input_outcome != InputOutcome::NotDispatched, has_sent);
        assert!(receipt.status != ReceiptStatus::Refused || !has_sent, "a refusal sent something");
        let key = (session, act.observation);
        match (has_sent, store_works) {
            (false, _) => _ = self.stored_acts.remove(&key),
            (true, true) => self.stored_acts.get_mut(&key).unwrap().receipt = Some(receipt.clone()),
            (true, false) => receipt = Receipt::unknown(),
        }
        if has_sent {
            self.spend_observations(session);
        }
        if receipt.input_outcome == InputOutcome::ReleasedVerified {
            self.in_doubt.remove(&session);
        }
        let reported = if self.bug == Some(Bug::TellsTheRulesNothingWasSent) { None } else { Some(&receipt) };
        self.rules.handle_act_end(&act.lock, reported);
        self.rules.handle_lease_end(self.now, act.lease);
        Ok(())
    }
}
