//! What must hold of the world, whatever has happened in it.

use super::*;

impl World {
    pub(super) fn check_has_authority(&self, session: usize, lease: LeaseId, generation: u64) {
        let record = self.record(session);
        assert_eq!(
            (record.state, record.generation),
            (SessionState::Active, generation),
            "a fence was passed"
        );
        assert!(!self.revoked.contains(&lease), "a revoked lease was used");
    }

    pub(super) fn check_ticket(&self, session: usize, number: usize, points: bool) {
        let shown = self.shown.get(number).expect("an observation that was never delivered was acted on");
        assert_eq!(
            (shown.session, shown.generation, shown.spent),
            (session, self.record(session).generation, false)
        );
        assert!(
            self.now - shown.at
                <= if points { limits::OBSERVATION_AGE_FOR_POINTS } else { limits::OBSERVATION_AGE }
        );
        assert!(
            self.shown[number..].iter().filter(|later| later.session == session).count()
                <= limits::OBSERVATIONS_KEPT
        );
        let is_in_doubt =
            |act: &RecordedAct| act.receipt.as_ref().is_none_or(|it| it.status == ReceiptStatus::Unknown);
        assert!(
            !self.stored_acts.iter().any(|((owner, _), act)| *owner == session && is_in_doubt(act)),
            "it acts on after an unknown outcome"
        );
    }

    pub(super) fn check_no_tombstone_covers(&self, caller: &Caller) {
        let covers = |tombstone: &Tombstone| match tombstone {
            Tombstone::Turn { principal, turn, .. } => {
                *principal == caller.principal && Some(turn) == caller.turn.as_ref()
            }
            Tombstone::Origin { principal, origin } => {
                *principal == caller.principal && *origin == caller.origin
            }
        };
        assert!(!self.stored_tombstones.iter().any(covers), "stopped work started again");
    }

    pub(super) fn check_invariants(&self, event: Event, before: &BTreeMap<SessionId, SessionRecord>) {
        assert!(self.runs.values().all(|runs| *runs == 1), "something ran twice");
        let open = || self.stored_sessions.values().filter(|record| record.is_open());
        assert!(open().filter(|record| !record.is_attached()).count() <= MOST_DESKTOPS);
        assert!(open().filter(|record| record.is_attached() && record.access == Access::Full).count() <= 1);
        assert!(
            !open().any(|record| self.rules.is_revoked(&record.started_by.principal)),
            "a revoked token has a session"
        );
        assert!(!self.stored_disabled || open().count() == 0, "a session lives while disabled");
        let leases = self.acts.iter().map(|(session, act)| (session, act.lease, act.generation));
        for (session, lease, generation) in
            leases.chain(self.reads.iter().map(|(session, read)| (session, read.0, read.1)))
        {
            assert!(
                self.record(*session).generation == generation || self.revoked.contains(&lease),
                "a fence left work running"
            );
        }
        for (id, record) in &self.stored_sessions {
            assert!(self.rules.record(id).is_none_or(|live| live == record), "a change was not saved");
            assert_eq!(record.state == SessionState::Active, record.state_reason.is_none());
            assert_eq!(record.state == SessionState::Stopping, self.cleaning.contains(id));
            let is_acknowledged = |it: &Cleanup| {
                it.resolution == Some(handrail_contract::Resolution::OperatorAcknowledgedUnverified)
            };
            assert_eq!(
                record.state == SessionState::Closed,
                record.cleanup.as_ref().is_some_and(|it| (it.complete == Some(true)) != is_acknowledged(it))
            );
            if let Some(old) = before.get(id).filter(|old| *old != record) {
                check_change(
                    event,
                    old,
                    record,
                    self.rules.consent(id).is_some_and(|consent| consent.attended),
                );
            }
        }
    }
}

fn check_change(event: Event, old: &SessionRecord, new: &SessionRecord, attended: bool) {
    let authority_moved = old.is_open() && old.state != new.state;
    assert!(new.generation >= old.generation + u64::from(authority_moved));
    assert!(
        old.is_open() || (!new.is_open() && new.state_reason == old.state_reason),
        "an ending was not final"
    );
    assert!(old.state != SessionState::Closed || new.state == SessionState::Closed);
    if new.state == SessionState::Closed && old.state != SessionState::Closed {
        let has_proof = matches!(
            event,
            Event::FinishCleanup { gone: true, .. }
                | Event::Recover { gone: true, current: true, .. }
                | Event::Release { confirmed: true, .. }
                | Event::Attest { gone: true, exact: true, .. }
        );
        assert!(has_proof, "closed without proof");
    }
    if new.access > old.access || (new.state == SessionState::Active && old.state != SessionState::Active) {
        let is_granted = matches!(event, Event::Answers(..))
            || (matches!(event, Event::Resume(_)) && !attended && new.access == old.access);
        assert!(is_granted, "authority came from something other than the owner");
    }
    let is_its_own = match event {
        Event::Answers(session, _)
        | Event::BlockedUrl(session)
        | Event::Topology { session, .. }
        | Event::Release { session, .. }
        | Event::Attest { session, .. }
        | Event::ProcessStarts(session)
        | Event::Pause(session)
        | Event::Resume(Some(session))
        | Event::TakeOver(session)
        | Event::AgentStop(session)
        | Event::OwnerStop(session)
        | Event::ReplaceGuardian(session)
        | Event::EndAct { session, .. }
        | Event::FinishCleanup { session, .. }
        | Event::Recover { session, .. } => session_id(session) == new.id,
        Event::Disconnect(connection) => connection != 0 && new.started_by.origin == origin(connection),
        Event::Clear(who) | Event::RevokeToken(who) => new.started_by.principal == who.caller().principal,
        Event::Person(_)
        | Event::Ceiling(_)
        | Event::Enable(false)
        | Event::Resume(None)
        | Event::OwnerStopOfAll
        | Event::Pass(_)
        | Event::Shutdown
        | Event::Crash => true,
        _ => false,
    };
    assert!(is_its_own, "{event:?} changed {}", new.id);
}
