//! What must hold of the world, whatever has happened in it.

use std::collections::{BTreeMap, BTreeSet};

use handrail_contract::{Access, Cleanup, Reason, ReceiptStatus, Resolution, SessionState, limits};
use handrail_core::{
    Caller, Consent, ConsentAnswer, LeaseId, Monitor, RecordedAct, SessionId, SessionRecord, Tombstone,
};

use super::event::{Button, Event, Report};
use super::fixtures::{Bearer, MOST_DESKTOPS, observation_id, origin, session_id};
use super::state::World;

/// The sessions as they were before an event.
pub(super) struct Snapshot {
    sessions: BTreeMap<SessionId, (SessionRecord, Option<Consent>)>,
    tombstones: BTreeSet<Tombstone>,
    /// The button that the event clicks, if the click is the person's.
    persons_click: Option<Button>,
}

impl World {
    /// Checks that a call which saw or sent something still had its lease and its generation.
    pub(super) fn check_has_authority(&self, session: usize, lease: LeaseId, generation: u64) {
        let record = self.record(session);
        assert_eq!(
            (record.state, record.generation),
            (SessionState::Active, generation),
            "a fence was passed"
        );
        assert!(!self.revoked_leases.contains(&lease), "a revoked lease was used");
    }

    /// Checks that an admitted act names a fresh, unspent observation of its own session.
    pub(super) fn check_may_act_on(&self, session: usize, number: usize, points: bool) {
        let delivery =
            self.deliveries.get(number).expect("an observation that was never delivered was acted on");
        assert_eq!(
            (delivery.session, delivery.generation, delivery.spent),
            (session, self.record(session).generation, false)
        );
        assert!(
            self.now - delivery.at
                <= if points { limits::OBSERVATION_AGE_FOR_POINTS } else { limits::OBSERVATION_AGE }
        );
        assert!(
            self.deliveries[number..].iter().filter(|later| later.session == session).count()
                <= limits::OBSERVATIONS_KEPT
        );
        let is_in_doubt = |act: &RecordedAct| {
            act.receipt.as_ref().is_none_or(|receipt| receipt.status == ReceiptStatus::Unknown)
        };
        assert!(
            !self.stored_acts.iter().any(|((owner, _), act)| *owner == session && is_in_doubt(act)),
            "it acts on after an unknown outcome"
        );
    }

    /// Checks that a caller whose start was admitted had not been stopped.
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

    /// Checks what must hold of every state.
    pub(super) fn check_invariants(&self) {
        assert!(self.runs.values().all(|runs| *runs == 1), "something ran twice");
        let open = || self.stored_sessions.values().filter(|record| record.is_open());
        assert!(
            open().filter(|record| !record.is_attached() && record.lender.is_none()).count() <= MOST_DESKTOPS
        );
        assert!(
            open().filter(|record| record.is_attached_here() && record.access == Access::Full).count() <= 1
        );
        assert!(
            !open().any(|record| self.revoked_principals.contains(&record.started_by.principal)),
            "a revoked token has a session"
        );
        assert!(!self.stored_disabled || open().count() == 0, "a session lives while disabled");
        assert!(self.borrowed_screens() <= 1, "two sessions hold the joined machine's screen");
        let on_screen = || {
            self.stored_sessions
                .values()
                .filter(|record| record.is_attached_here() && record.state != SessionState::Closed)
        };
        assert!(
            on_screen().count() <= 1 || !on_screen().any(SessionRecord::is_for_hub),
            "a lent screen is shared"
        );
        self.check_leases();
        for record in self.stored_sessions.values() {
            self.check_record(record);
        }
        for record in open() {
            self.check_observations_were_delivered(&record.id);
            self.check_monitors_were_agreed(record);
            self.check_within_lending_policy(record);
        }
    }

    /// Checks that no lease outlives its generation or its holder's token.
    fn check_leases(&self) {
        let starter = |session: &usize| &self.record(*session).started_by.principal;
        let acts =
            self.acts.iter().map(|(session, act)| (session, act.lease, act.generation, starter(session)));
        let reads = self.reads.iter().map(|(session, read)| (session, read.0, read.1, starter(session)));
        let watches = self
            .watches
            .iter()
            .map(|(session, watch)| (session, watch.lease, watch.generation, &watch.holder));
        for (session, lease, generation, holder) in acts.chain(reads).chain(watches) {
            let is_revoked = self.revoked_leases.contains(&lease);
            assert_eq!(self.rules.check(lease).is_err(), is_revoked, "the host was not told of a revocation");
            assert!(
                is_revoked || self.record(*session).generation == generation,
                "a fence left work running"
            );
            assert!(is_revoked || !self.revoked_principals.contains(holder), "a revoked token holds a lease");
        }
    }

    /// Checks that a record is saved, and that its fields agree with each other.
    fn check_record(&self, record: &SessionRecord) {
        assert!(self.rules.record(&record.id).is_none_or(|live| live == record), "a change was not saved");
        assert_eq!(record.state == SessionState::Active, record.state_reason.is_none());
        if record.lender.is_none() {
            assert_eq!(record.state == SessionState::Stopping, self.cleaning.contains(&record.id));
        }
        let is_settled = |cleanup: &Cleanup| {
            let is_acknowledged = cleanup.resolution == Some(Resolution::OperatorAcknowledgedUnverified);
            (cleanup.complete == Some(true)) != is_acknowledged
        };
        assert_eq!(record.state == SessionState::Closed, record.cleanup.as_ref().is_some_and(is_settled));
    }

    /// Checks that a session can act only on what its own agent was sent, so that watching adds nothing.
    fn check_observations_were_delivered(&self, id: &SessionId) {
        for observation in self.rules.spendable_observations(id) {
            let number = (0..self.deliveries.len()).rfind(|number| observation_id(*number) == observation);
            assert!(
                number.is_some_and(|number| session_id(self.deliveries[number].session) == *id),
                "{id} has an observation that it was never sent"
            );
        }
    }

    /// Checks that an active, attended session sees only monitors that exist, and only areas that the person agreed to.
    fn check_monitors_were_agreed(&self, record: &SessionRecord) {
        let Some(consent) = self.rules.consent(&record.id) else { return };
        if !consent.attended || record.state != SessionState::Active {
            return;
        }
        let present = self.layout.monitors();
        for monitor in &consent.monitors {
            assert!(present.contains(monitor), "{monitor:?} is not on the screen");
            assert!(
                self.agreed_areas[&record.id].iter().any(|agreed| agreed.union(monitor.area) == *agreed),
                "{monitor:?} was never agreed to"
            );
        }
    }

    /// Checks that a lent session is active only under fresh policy, and never has more access than that allows.
    fn check_within_lending_policy(&self, record: &SessionRecord) {
        if !record.is_for_hub() {
            return;
        }
        assert!(!self.ended_by_hub.contains(&record.id), "a session that the hub ended is open");
        match self.lent_grant {
            Some((grant, stale_at)) if self.now < stale_at => {
                assert!(
                    Some(record.access) <= grant.max_start_access(record.desktop),
                    "a lent session exceeds the policy"
                );
            }
            _ => assert_eq!(record.state, SessionState::Paused, "a lent session runs without fresh policy"),
        }
    }

    /// Copies what [`Self::check_changes`] compares with.
    pub(super) fn snapshot(&self, event: Event) -> Snapshot {
        let copy = |record: &SessionRecord| {
            (record.id.clone(), (record.clone(), self.rules.consent(&record.id).cloned()))
        };
        let persons_click = match event {
            Event::Click { button, source, .. } if self.is_persons_click(source) => Some(button),
            _ => None,
        };
        Snapshot {
            sessions: self.stored_sessions.values().map(copy).collect(),
            tombstones: self.stored_tombstones.clone(),
            persons_click,
        }
    }

    /// Checks that the event was entitled to every change since the snapshot. Returns whether there was any.
    pub(super) fn check_changes(&mut self, event: Event, before: &Snapshot) -> bool {
        for lifted in before.tombstones.difference(&self.stored_tombstones) {
            assert!(self.may_lift(event, lifted), "{event:?} lifted {lifted:?}");
        }
        let mut has_changed = before.sessions.len() != self.stored_sessions.len();
        for (id, (old, old_consent)) in &before.sessions {
            let new = &self.stored_sessions[id];
            if let (Some(old_consent), Some(new_consent)) = (old_consent, self.rules.consent(id))
                && old_consent != new_consent
            {
                has_changed = true;
                check_consent_change(event, before.persons_click, old_consent, new_consent);
            }
            if old == new {
                continue;
            }
            has_changed = true;
            assert!(self.may_change(event, new), "{event:?} changed {id}");
            self.check_ending(event, old, new);
            self.check_new_authority(event, before.persons_click, old, new);
            if let Some(consent) = old_consent
                && old.state != SessionState::Active
                && new.state == SessionState::Active
            {
                self.agreed_areas
                    .insert(id.clone(), consent.monitors.iter().map(|monitor| monitor.area).collect());
            }
        }
        has_changed
    }

    /// Checks that generations only rise, that an ending is final, and that only proof closes a session.
    fn check_ending(&self, event: Event, old: &SessionRecord, new: &SessionRecord) {
        let authority_moved = old.is_open() && old.state != new.state;
        assert!(new.generation >= old.generation + u64::from(authority_moved));
        // The Stop of a lender's owner replaces any other reason on the hub, so that the agent does not try again.
        let is_lenders_stop = matches!(event, Event::LenderReports { report: Report::StoppedByOwner, .. })
            && new.state_reason == Some(Reason::UserStopped);
        assert!(
            old.is_open() || (!new.is_open() && (new.state_reason == old.state_reason || is_lenders_stop)),
            "an ending was not final"
        );
        assert!(old.state != SessionState::Closed || new.state == SessionState::Closed);
        if new.state != SessionState::Closed || old.state == SessionState::Closed {
            return;
        }
        let has_proof = match (event, &old.lender) {
            (Event::FinishCleanup { gone, .. }, None) => gone,
            (Event::Recover { gone, current, .. }, None) => gone && current,
            (Event::Release { confirmed, .. }, None) => confirmed,
            (Event::Attest { gone, exact, .. }, _) => gone && exact && !self.is_on_registered_lender(old),
            (Event::LenderReports { report: Report::ClosedWithProof, .. }, Some(_)) => true,
            (Event::LenderReports { report: Report::Unknown, .. }, Some(lender)) => !lender.has_reported,
            _ => false,
        };
        assert!(has_proof, "closed without proof");
    }

    /// Checks that access rises, and a session becomes active, only at the word of whoever may decide it.
    fn check_new_authority(
        &self,
        event: Event,
        persons_click: Option<Button>,
        old: &SessionRecord,
        new: &SessionRecord,
    ) {
        let has_answered = |answer| persons_click == Some(Button::Answer(answer));
        assert!(
            new.access <= old.access || has_answered(ConsentAnswer::AllowInput),
            "access rose without the person's click"
        );
        let has_left_prompt =
            old.state == SessionState::AwaitingConsent && new.is_open() && new.state != old.state;
        let has_resumed = old.state == SessionState::Paused && new.state == SessionState::Active;
        if !has_left_prompt && !has_resumed {
            return;
        }
        let is_granted = match self.rules.consent(&new.id) {
            _ if new.lender.is_some() => matches!(event, Event::LenderReports { .. }),
            Some(consent) if has_left_prompt && consent.needs_system_dialog => {
                matches!(event, Event::SystemDialogAllowed(_)) && self.allowed_in_prompt.contains(&new.id)
            }
            Some(_) if has_left_prompt => has_answered(ConsentAnswer::AllowViewing),
            Some(consent) if consent.attended => has_answered(ConsentAnswer::Resume),
            _ => match event {
                Event::Resume(..) => true,
                Event::HubResumes(_) => !self.paused_by_owner.contains(&new.id),
                _ => has_answered(ConsentAnswer::Resume),
            },
        };
        assert!(is_granted, "authority came from something other than the owner");
    }

    /// Whether this event may let a stopped client start again. A stopped turn never starts again.
    fn may_lift(&self, event: Event, tombstone: &Tombstone) -> bool {
        let Tombstone::Origin { principal, .. } = tombstone else { return false };
        let was_stopped = |record: &SessionRecord| {
            matches!(record.state_reason, Some(Reason::UserStopped | Reason::BlockedUrl))
                && record.started_by.principal == *principal
        };
        match event {
            Event::RevokeToken(client) => client.caller().principal == *principal,
            Event::Resume(Bearer::Owner | Bearer::LocalAdmin { .. }, None) => true,
            Event::Resume(by, None) => {
                self.stored_sessions.values().any(|record| by.should_oversee(record) && was_stopped(record))
            }
            Event::Resume(by, Some(session)) => {
                by.should_oversee(self.record(session)) && was_stopped(self.record(session))
            }
            _ => false,
        }
    }

    /// Whether this event may change this session's record.
    fn may_change(&self, event: Event, record: &SessionRecord) -> bool {
        if event.session().is_some_and(|session| session_id(session) != record.id) {
            return false;
        }
        match event {
            Event::Pause(by, _)
            | Event::Resume(by, _)
            | Event::Stop(by, _)
            | Event::TakeOver(by, _)
            | Event::Recover { by, .. }
            | Event::Release { by, .. }
            | Event::Attest { by, .. } => by.should_oversee(record),
            Event::Disconnect(connection) => {
                connection != 0 && record.started_by.origin == origin(connection)
            }
            Event::Clear(client) | Event::RevokeToken(client) => {
                record.started_by.principal == client.caller().principal
            }
            Event::ChangeMonitors(_) | Event::SystemDialogAllowed(_) => record.is_attached_here(),
            Event::Policy { .. }
            | Event::HubLimitsAccess(_)
            | Event::HubPauses(_)
            | Event::HubResumes(_)
            | Event::HubEnds(_)
            | Event::HubDisconnects
            | Event::HubRevokes
            | Event::SupervisorStop
            | Event::JoinEnds => record.is_for_hub(),
            Event::LenderReports { genuine, .. } => genuine && self.is_on_registered_lender(record),
            Event::StartUnanswered(_)
            | Event::NoProof(_)
            | Event::ChangeLevel(_)
            | Event::LenderDisconnects
            | Event::RevokeLender => record.lender.is_some(),
            Event::Click { .. }
            | Event::BlockedUrl(_)
            | Event::ProcessStarts(_)
            | Event::ReplaceGuardian(_)
            | Event::EndAct { .. }
            | Event::FinishCleanup { .. }
            | Event::UserInput(_)
            | Event::Ceiling(_) => record.lender.is_none(),
            Event::AgentStop(_)
            | Event::Enable(false)
            | Event::AdvanceTime(_)
            | Event::Shutdown
            | Event::Crash => true,
            _ => false,
        }
    }
}

/// Checks that only the person adds a monitor to an attended session, or makes its consent last longer.
fn check_consent_change(event: Event, persons_click: Option<Button>, old: &Consent, new: &Consent) {
    assert!(new.wanted <= old.wanted, "the access that was asked for rose");
    if !new.attended {
        return;
    }
    let was_ticked = |monitor: &Monitor| old.monitors.iter().any(|ticked| ticked.name == monitor.name);
    assert!(
        new.monitors.iter().all(was_ticked) || matches!(persons_click, Some(Button::Monitor(_))),
        "a monitor was added without the person's click"
    );
    assert!(
        new.consent_ends <= old.consent_ends
            || persons_click.is_some()
            || matches!(event, Event::SystemDialogAllowed(_)),
        "consent was extended without the person's click"
    );
}
