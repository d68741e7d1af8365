//! One step of the world: apply an event as the host would, carry out the commands, and check the invariants.

use std::time::Duration;

use handrail_contract::{Cleanup, Reason};
use handrail_core::{Digest, HostCommand, HubEvent, LenderEvent, ProcessIdentity, RequiredRole, Rules};

use super::event::{Bug, Event, Outcome};
use super::fixtures::{origin, reason, session_id};
use super::state::World;

impl World {
    /// Applies an event, and panics if an invariant breaks.
    pub fn step(&mut self, event: Event) -> Outcome {
        self.step_and_compare(event).0
    }

    /// Does what [`Self::step`] does, and also returns whether any session's record or consent changed.
    pub fn step_and_compare(&mut self, event: Event) -> (Outcome, bool) {
        let before = self.snapshot(event);
        if let Event::AdvanceTime(time) = event {
            self.now += time;
        }
        self.enforce_lending_policy();
        let outcome = self.route(event).and_then(|()| self.apply(event)).unwrap_or_else(Outcome::Refused);
        self.enforce_lending_policy();
        self.carry_out_commands();
        let has_changed = self.check_changes(event, &before);
        self.check_invariants();
        (outcome, has_changed)
    }

    /// Refuses what the host never passes to the rules: a token of the wrong role, or a session on the wrong machine.
    fn route(&self, event: Event) -> Result<(), Reason> {
        if let Some(by) = event.overseer() {
            self.authenticate(by).check_role(RequiredRole::Admin).map_err(reason)?;
        }
        let record = event.session().and_then(|session| self.stored_sessions.get(&session_id(session)));
        let is_borrowed = record.is_some_and(|record| record.lender.is_some());
        let is_misdirected =
            if is_borrowed { event.needs_local_session() } else { event.needs_borrowed_session() };
        if is_misdirected { Err(Reason::NotFound) } else { Ok(()) }
    }

    /// Tells the rules of an event.
    fn apply(&mut self, event: Event) -> Result<Outcome, Reason> {
        let now = self.now;
        match event {
            Event::Start(client) => self.start(&client.caller(), now)?,
            Event::QueuedStart(client) => {
                self.start(&client.caller(), now.saturating_sub(Duration::from_secs(1)))?
            }
            Event::Attach { client, access, screen } => self.attach(&client.caller(), access, screen)?,
            Event::BeginRead(client, session) => return self.begin_read(&client.caller(), session),
            Event::Deliver(session) => self.deliver(session)?,
            Event::BeginAct { client, session, observation, actions, points } => {
                return self.begin_act(&client.caller(), session, observation, Digest([actions; 32]), points);
            }
            Event::Enqueue(session, resource) => return self.enqueue(session, resource),
            Event::Dequeue(session) => {
                let act = self.acts.get_mut(&session).ok_or(Reason::NotFound)?;
                act.holds = None;
                self.rules.handle_dequeue(act.lease);
            }
            Event::Send { session, store_works, released } => self.send(session, store_works, released)?,
            Event::LoseAnswer(session) => {
                self.send(session, true, true)?;
                self.acts.get_mut(&session).unwrap().progress.record_unanswered();
            }
            Event::EndAct { session, store_works } => self.end_act(session, store_works)?,
            Event::Cancel(session) => self.cancel(session)?,
            Event::Upload(client, session) => self.upload(&client.caller(), session)?,
            Event::TransferChunk(session) => self.transfer_chunk(session)?,
            Event::AgentStop(session) => self.rules.handle_end(&session_id(session), Reason::AgentStopped),
            Event::Clear(client) => {
                let turn = client.turn.unwrap_or(0).to_string();
                self.rules.handle_clear_turn(client.caller().principal, "chat".into(), turn);
            }
            Event::Disconnect(connection) => self.rules.handle_disconnect(&origin(connection)),

            Event::Click { session, button, source } => self.click(session, button, source)?,
            Event::SystemDialogAllowed(session) => {
                self.rules.handle_system_dialog_allowed(now, &session_id(session))
            }
            Event::ChangeMonitors(layout) => self.change_monitors(layout),
            Event::UserInput(window) => self.user_input(window),
            Event::OutdateObservations(session) => {
                self.rules.handle_observations_outdated(&session_id(session));
                self.spend_observations(session);
            }
            Event::PersonRequired(session) => self.rules.handle_person_required(&session_id(session)),
            Event::BlockedUrl(session) => {
                self.rules.handle_final_stop(&session_id(session), Reason::BlockedUrl)
            }

            Event::Pause(by, only) => self.pause(by, only)?,
            Event::Resume(by, only) => self.resume(by, only)?,
            Event::Stop(by, only) => self.stop(by, only)?,
            Event::Watch(by, session) => self.watch(by, session)?,
            Event::EndWatch(session) => self.end_watch(session)?,
            Event::TakeOver(by, session) => self.take_over(by, session)?,
            Event::TakeoverInput { by, session, current } => self.takeover_input(by, session, current)?,
            Event::Recover { by, session, current, gone } => self.recover(by, session, current, gone)?,
            Event::Release { by, session, confirmed } => self.release(by, session, confirmed)?,
            Event::Attest { by, session, gone, exact } => self.attest(by, session, gone, exact)?,
            Event::RevokeToken(client) => {
                let principal = client.caller().principal;
                self.rules.handle_revocation(&principal);
                self.revoked_principals.insert(principal);
            }
            Event::Ceiling(access) => self.rules.handle_access_ceiling(access),
            Event::Enable(enabled) => self.rules.handle_enabled(enabled),

            Event::Policy { age, level, ceiling } => self.receive_policy(age, level, ceiling),
            Event::HubLimitsAccess(most) => self.lender_event(LenderEvent::AccessLimited(most)),
            Event::HubPauses(session) => self.lender_event(LenderEvent::PausedByHub(session_id(session))),
            Event::HubResumes(session) => self.lender_event(LenderEvent::ResumedByHub(session_id(session))),
            Event::HubEnds(session) => {
                self.lender_event(LenderEvent::EndedByHub(session_id(session), Reason::AgentStopped))
            }
            Event::HubEndsNextStart => return self.apply(Event::HubEnds(self.sessions_started)),
            Event::HubDisconnects => self.lender_event(LenderEvent::Disconnected),
            Event::HubRevokes => self.lender_event(LenderEvent::Revoked),
            Event::SupervisorStop => self.lender_event(LenderEvent::StoppedByOwner),
            Event::JoinEnds => self.lender_event(LenderEvent::JoinEnded(Reason::MachineUnavailable)),

            Event::Borrow { client, attached } => self.borrow(&client.caller(), attached)?,
            Event::LenderReports { session, report, genuine } => {
                self.receive_report(session, report, genuine)
            }
            Event::StartUnanswered(session) => {
                self.hub_event(HubEvent::StartUnanswered(session_id(session), Reason::MachineUnavailable))
            }
            Event::ForwardObservation(session) => self.forward_observation(session)?,
            Event::ForwardAct { session, reachable } => self.forward_act(session, reachable)?,
            Event::NoProof(session) => self.rules.handle_cleanup_unproven(&session_id(session)),
            Event::ChangeLevel(level) => {
                self.hub_event(HubEvent::LevelChanged { registration: self.registration_name(), level })
            }
            Event::LenderDisconnects => {
                self.hub_event(HubEvent::Disconnected { registration: self.registration_name() })
            }
            Event::RevokeLender => {
                self.hub_event(HubEvent::Revoked { registration: self.registration_name() });
                self.registration += 1;
            }

            Event::ProcessStarts(session) => {
                let process = ProcessIdentity { boot: "b".into(), pid: 1, started: 1 };
                self.rules.handle_process_started(&session_id(session), process);
            }
            Event::ReplaceGuardian(session) => self.rules.handle_guardian_replaced(&session_id(session)),
            Event::FinishCleanup { session, gone } => self.finish_cleanup(session, gone),
            Event::AdvanceTime(_) => {
                self.rules.handle_time(now);
                assert!(
                    self.rules.poll_deadline().is_none_or(|deadline| deadline > now),
                    "a deadline was missed"
                );
            }
            Event::Shutdown => self.rules.handle_shutdown(),
            Event::Crash => self.crash_and_restart(),
        }
        Ok(Outcome::Done)
    }

    /// Reports a cleanup, which has proven everything if the processes are `gone`.
    fn finish_cleanup(&mut self, session: usize, gone: bool) {
        self.cleaning.remove(&session_id(session));
        let mut cleanup = Cleanup::default();
        cleanup.released = if gone { Some(true) } else { None };
        cleanup.no_inflight_input = Some(true);
        cleanup.devices_unchanged = Some(true);
        self.rules.handle_cleanup(&session_id(session), cleanup, gone);
    }

    /// Loses everything in memory, and builds new rules from the store.
    fn crash_and_restart(&mut self) {
        self.reads.clear();
        self.overtaken_reads.clear();
        self.acts.clear();
        self.watches.clear();
        self.transfers.clear();
        self.cleaning.clear();
        self.revoked_leases.clear();
        // A revoked token is gone from the store, so the new rules never hear from it.
        self.revoked_principals.clear();
        self.ended_by_hub.clear();
        self.lent_grant = None;
        let mut tombstones = self.stored_tombstones.clone();
        if self.bug == Some(Bug::ForgetsTombstonesInACrash) {
            tombstones.clear();
        }
        self.rules = Rules::new(tombstones, !self.stored_disabled);
        for record in self.stored_sessions.values() {
            self.rules.handle_restore(self.now, record.clone());
        }
    }

    /// Carries out the rules' commands, of which the revocations must come first.
    fn carry_out_commands(&mut self) {
        let mut past_revocations = false;
        while let Some(command) = self.rules.poll_command() {
            assert!(
                !(past_revocations && matches!(command, HostCommand::Revoke(..))),
                "something came before the fence"
            );
            past_revocations |= !matches!(command, HostCommand::Revoke(..));
            match command {
                HostCommand::Revoke(_, lease) => assert!(self.revoked_leases.insert(lease)),
                HostCommand::CleanUp(session) => assert!(self.cleaning.insert(session)),
                HostCommand::Save(record) => _ = self.stored_sessions.insert(record.id.clone(), *record),
                HostCommand::SaveEnabled(enabled) => self.stored_disabled = !enabled,
                HostCommand::SaveTombstone(tombstone) => assert!(self.stored_tombstones.insert(tombstone)),
                HostCommand::LiftTombstone(tombstone) => assert!(self.stored_tombstones.remove(&tombstone)),
            }
        }
    }
}
