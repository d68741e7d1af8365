//! How sessions end: Stop, expiry, Disable, and cleanup.

use handrail_contract::{Cleanup, Reason, Resolution, SessionState, limits};

use crate::session::Session;
use crate::{Caller, HostCommand, Origin, Principal, Rules, SessionId, SessionRecord, Time, Tombstone};

/// How many closed sessions stay in memory. Older ones are read from the store when someone names them.
const CLOSED_SESSIONS_KEPT: usize = 32;

impl Rules {
    /// Fences an open session and orders its cleanup. The first reason to end it stands.
    pub fn handle_end(&mut self, id: &SessionId, reason: Reason) {
        if self.record(id).is_some_and(SessionRecord::is_open) {
            self.fence(id, reason);
            self.set_state(id, SessionState::Stopping, Some(reason));
            self.commands.push_back(HostCommand::CleanUp(id.clone()));
        }
    }

    /// Ends a session and leaves tombstones, so that its callers cannot start again.
    ///
    /// This is for the owner's Stop and for a blocked URL. An agent's own stop leaves no tombstone.
    pub fn handle_final_stop(&mut self, id: &SessionId, reason: Reason) {
        if self.record(id).is_some_and(SessionRecord::is_open) {
            self.handle_end(id, reason);
            self.bar_callers(id);
        }
    }

    /// Leaves a tombstone for each caller that has used a session.
    pub(crate) fn bar_callers(&mut self, id: &SessionId) {
        let tombstones: Vec<_> = self.sessions[id].callers().map(Caller::tombstone).collect();
        for tombstone in tombstones {
            self.add_tombstone(tombstone);
        }
    }

    /// Stops every session, and the starts that have arrived but are not yet admitted.
    pub fn handle_stop_all(&mut self, now: Time) {
        self.last_stop_of_all = Some(now);
        for id in self.ids_where(|_| true) {
            self.handle_final_stop(&id, Reason::UserStopped);
        }
    }

    /// Ends a turn's sessions and bars the turn, whether or not its start has arrived. Returns the sessions that it
    /// used.
    pub fn handle_clear_turn(
        &mut self,
        principal: Principal,
        conversation: String,
        turn: String,
    ) -> Vec<SessionId> {
        let tombstone = Tombstone::Turn { principal, conversation: Some(conversation), turn };
        let used = self.ids_where(|session| session.callers().any(|it| it.tombstone() == tombstone));
        for id in &used {
            self.handle_end(id, Reason::AgentStopped);
        }
        self.add_tombstone(tombstone);
        used
    }

    /// Ends the sessions of a stdio client that has disconnected.
    pub fn handle_disconnect(&mut self, origin: &Origin) {
        if matches!(origin, Origin::Connection(_)) {
            for id in self.ids_where(|session| session.record.started_by.origin == *origin) {
                self.handle_end(&id, Reason::ControllerLost);
            }
        }
    }

    /// Ends a revoked token's sessions and leases, and returns the sessions' ids.
    ///
    /// The token can start nothing more, so its tombstone is dropped.
    pub fn handle_revocation(&mut self, principal: &Principal) -> Vec<SessionId> {
        self.revoked_principals.insert(principal.clone());
        let ended = self.ids_where(|it| it.record.is_open() && it.record.started_by.principal == *principal);
        for id in &ended {
            self.handle_end(id, Reason::Unauthorized);
        }
        // It may also be watching, or have taken over, another principal's session.
        self.revoke(Reason::Cancelled, |_, lease| lease.holder == *principal);
        self.lift_tombstone(Tombstone::Origin { principal: principal.clone(), origin: Origin::Token });
        ended
    }

    /// Enables or disables Handrail. Disabling ends every session, and no new one is admitted.
    pub fn handle_enabled(&mut self, enabled: bool) {
        self.disabled = !enabled;
        if !enabled {
            for id in self.ids_where(|_| true) {
                self.handle_end(&id, Reason::Disabled);
            }
        }
        self.commands.push_back(HostCommand::SaveEnabled(enabled));
    }

    /// Ends every session and admits no more, because the service is exiting.
    ///
    /// A worker's isolated desktops are left to the next hub. The worker pauses them when the connection closes.
    pub fn handle_shutdown(&mut self) {
        self.shutting_down = true;
        for id in self.ids_where(|session| !session.record.outlives_hub()) {
            self.handle_end(&id, Reason::ControllerLost);
        }
    }

    /// Returns when [`Self::handle_time`] next has something to do.
    pub fn poll_deadline(&self) -> Option<Time> {
        self.sessions.values().filter_map(|session| self.expiry(session)).min()
    }

    /// Ends the sessions that have been idle too long, or whose consent has run out.
    pub fn handle_time(&mut self, now: Time) {
        for id in self.ids_where(|session| self.expiry(session).is_some_and(|expiry| expiry <= now)) {
            self.handle_end(&id, Reason::Expired);
        }
    }

    /// Closes or quarantines a stopping session, according to what the host measured.
    ///
    /// An isolated desktop is clean once its processes are gone, because its display went with them. On an attached
    /// one, the display server must confirm the release.
    pub fn handle_cleanup(&mut self, id: &SessionId, mut cleanup: Cleanup, processes_gone: bool) {
        let Some(record) = self.record(id).filter(|record| record.state == SessionState::Stopping) else {
            return;
        };
        let is_released = cleanup.released == Some(true) && cleanup.no_inflight_input == Some(true);
        let complete = if record.is_attached() {
            is_released && cleanup.devices_unchanged == Some(true)
        } else {
            processes_gone
        };
        cleanup.complete = Some(complete);
        if complete && !is_released {
            cleanup.resolution = Some(Resolution::AbsenceVerified);
        } else if !complete && !record.is_attached() {
            cleanup.checks.insert("complete".into(), "a recorded process is still running".into());
        }
        self.update(id, |record| {
            record.state = if complete { SessionState::Closed } else { SessionState::Quarantined };
            record.cleanup = Some(cleanup);
        });
        self.forget_old_sessions();
    }

    /// Adds a tombstone, and has it saved if it is new.
    pub(crate) fn add_tombstone(&mut self, tombstone: Tombstone) {
        if self.tombstones.insert(tombstone.clone()) {
            self.commands.push_back(HostCommand::SaveTombstone(tombstone));
        }
    }

    /// Removes a tombstone, and has it deleted from the store if it existed.
    pub(crate) fn lift_tombstone(&mut self, tombstone: Tombstone) {
        if self.tombstones.remove(&tombstone) {
            self.commands.push_back(HostCommand::LiftTombstone(tombstone));
        }
    }

    /// Returns when an open session on this machine expires. A session with a call in progress is never idle.
    fn expiry(&self, session: &Session) -> Option<Time> {
        if !session.record.is_open() || session.record.lender.is_some() {
            return None;
        }
        let consent_end = session.consent.as_ref().and_then(|consent| consent.consent_ends);
        if self.leases.values().any(|lease| lease.session == session.record.id) {
            return consent_end;
        }
        let idle_end = session.last_used + limits::SESSION_IDLE;
        match consent_end {
            Some(consent_end) => Some(consent_end.min(idle_end)),
            None => Some(idle_end),
        }
    }

    /// Drops all but the most recently used closed sessions from memory.
    pub(crate) fn forget_old_sessions(&mut self) {
        let mut closed =
            self.ids_where(|session| session.record.state == SessionState::Closed && !session.acting);
        closed.sort_by_key(|id| std::cmp::Reverse(self.sessions[id].last_used));
        for id in closed.into_iter().skip(CLOSED_SESSIONS_KEPT) {
            self.remove_session(&id);
        }
    }
}
