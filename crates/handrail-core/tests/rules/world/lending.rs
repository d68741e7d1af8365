//! Both ends of the join channel: this machine as a lender to a hub, and as the hub of a joined machine.

use std::time::Duration;

use handrail_contract::{
    Access, ActRequest, Cleanup, DesktopKind, Grant, Reason, SessionState, SessionSummary, limits,
};
use handrail_core::{Caller, HubEvent, Lender, LenderEvent, ObservationId, SessionRecord};

use super::event::{Bug, Report};
use super::fixtures::{JOINED_MACHINE, reason, session_id};
use super::state::World;

/// The id of every observation that the hub forwards.
const FORWARDED_OBSERVATION: &str = "forwarded";

impl World {
    /// Brings the lent sessions within the policy, as the host does before and after every event.
    pub(super) fn enforce_lending_policy(&mut self) {
        if self.bug != Some(Bug::SkipsThePolicyCheck) {
            self.rules.enforce_hub_policy(self.now);
        }
    }

    /// Passes an event to the lender's rules, and remembers what it means for the lent sessions.
    pub(super) fn lender_event(&mut self, event: LenderEvent) {
        match &event {
            LenderEvent::PolicyReceived { asked, level, ceiling } => {
                let grant = Grant::new(level.screen.min(ceiling.screen), level.isolated && ceiling.isolated);
                self.lent_grant = Some((grant, *asked + limits::POLICY_AGE));
            }
            LenderEvent::Disconnected | LenderEvent::Revoked | LenderEvent::JoinEnded(_) => {
                self.lent_grant = None
            }
            LenderEvent::EndedByHub(id, _) => {
                self.ended_by_hub.insert(id.clone());
            }
            _ => {}
        }
        self.rules.handle_lender_event(self.now, event);
    }

    /// Receives the policy that was asked for `age` ago.
    pub(super) fn receive_policy(&mut self, age: Duration, level: Grant, ceiling: Grant) {
        self.lender_event(LenderEvent::PolicyReceived {
            asked: self.now.saturating_sub(age),
            level,
            ceiling,
        });
    }

    /// Records a session on the joined machine.
    pub(super) fn borrow(&mut self, caller: &Caller, attached: bool) -> Result<(), Reason> {
        let new_id = session_id(self.sessions_started);
        let mut record = SessionRecord::new(new_id.clone(), caller.clone(), Access::Full);
        record.desktop = if attached { DesktopKind::Attached } else { DesktopKind::Isolated };
        record.lender = Some(Lender {
            name: JOINED_MACHINE.into(),
            registration: self.registration_name(),
            has_reported: false,
        });
        let borrowed = self.rules.handle_borrow(self.now, self.now, record).map_err(reason);
        if matches!(borrowed, Err(Reason::DesktopBusy | Reason::Quarantined)) {
            assert!(attached && self.borrowed_screens() == 1, "a free screen was refused");
        }
        if borrowed? == new_id {
            self.sessions_started += 1;
        }
        self.check_no_tombstone_covers(caller);
        Ok(())
    }

    /// Returns how many sessions hold the joined machine's screen.
    pub(super) fn borrowed_screens(&self) -> usize {
        let holds_screen = |record: &&SessionRecord| {
            record.lender.is_some() && record.is_attached() && record.state != SessionState::Closed
        };
        self.stored_sessions.values().filter(holds_screen).count()
    }

    /// Receives a report on a borrowed session.
    pub(super) fn receive_report(&mut self, session: usize, report: Report, genuine: bool) {
        let id = session_id(session);
        let is_believed = genuine || self.bug == Some(Bug::TrustsAnyMachine);
        let registration = if is_believed { self.registration_name() } else { "another".into() };
        let summary = summarize(self.record(session), report).map(Box::new);
        self.rules
            .handle_hub_event(self.now, HubEvent::Reported { registration, session: id.clone(), summary });
        if genuine && report == Report::ClosedWithProof && self.is_on_registered_lender(self.record(session))
        {
            assert!(
                self.rules.record(&id).is_none_or(|record| record.state == SessionState::Closed),
                "proof was ignored"
            );
        }
    }

    /// Passes an observation from the lender on to the agent.
    pub(super) fn forward_observation(&mut self, session: usize) -> Result<(), Reason> {
        let id = session_id(session);
        self.rules.check_delivery(&id, self.generation(session)).map_err(reason)?;
        assert_eq!(self.record(session).state, SessionState::Active, "a picture passed the hub's fence");
        self.rules.handle_hub_event(
            self.now,
            HubEvent::ObservationDelivered(id, ObservationId(FORWARDED_OBSERVATION.into())),
        );
        self.unspent_on_hub.insert(session);
        Ok(())
    }

    /// Passes an act on to the lender, unless the hub can refuse it by itself.
    pub(super) fn forward_act(&mut self, session: usize, reachable: bool) -> Result<(), Reason> {
        let id = session_id(session);
        let caller = self.record(session).started_by.clone();
        self.rules.handle_borrowed_call(self.now, &caller, &id).map_err(reason)?;
        let mut request = ActRequest::default();
        request.observation = FORWARDED_OBSERVATION.into();
        let level = if reachable {
            Ok(Grant::new(Some(Access::Full), true))
        } else {
            Err(Reason::MachineUnavailable.into())
        };
        if let Err(refusal) = self.rules.check_borrowed_act(&id, &request, level) {
            assert!(self.unspent_on_hub.contains(&session), "the hub refused what may be a duplicate");
            return Err(refusal.reason);
        }
        self.rules.handle_hub_event(self.now, HubEvent::ActSent(id));
        self.unspent_on_hub.remove(&session);
        Ok(())
    }

    /// Passes an event to the hub's rules.
    pub(super) fn hub_event(&mut self, event: HubEvent) {
        self.rules.handle_hub_event(self.now, event);
    }
}

/// Returns the summary that a lender sends for this report, or `None` if it does not know the session.
fn summarize(record: &SessionRecord, report: Report) -> Option<SessionSummary> {
    let mut summary = record.summary();
    let (state, state_reason) = match report {
        Report::Active => (SessionState::Active, None),
        Report::Paused => (SessionState::Paused, Some(Reason::UserIntervened)),
        Report::StoppedByOwner => (SessionState::Stopping, Some(Reason::UserStopped)),
        Report::ClosedWithProof | Report::ClosedWithoutProof => (SessionState::Closed, Some(Reason::Expired)),
        Report::Unknown => return None,
    };
    summary.state = state;
    summary.state_reason = state_reason;
    if record.is_open() && summary.state != record.state {
        summary.generation += 1;
    }
    summary.cleanup = None;
    if report == Report::ClosedWithProof {
        let mut cleanup = Cleanup::default();
        cleanup.complete = Some(true);
        summary.cleanup = Some(cleanup);
    }
    Some(summary)
}
