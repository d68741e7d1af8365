//! How sessions end: Stop, expiry, the switch, and cleanup.

use handrail_contract::{Cleanup, Reason, Resolution, SessionState, limits};

use crate::session::Session;
use crate::{Caller, HostCommand, Origin, Principal, Rules, SessionId, SessionRecord, Time, Tombstone};

/// Older closed sessions are read from the store when someone names them.
const CLOSED_SESSIONS_KEPT: usize = 32;

impl Rules {
    /// Fences an open session and orders its cleanup. The first reason to end it stands.
    pub fn handle_end(&mut self, id: &SessionId, reason: Reason) {
        if self.record(id).is_some_and(SessionRecord::is_open) {
            self.fence(id, reason);
            self.enter(id, SessionState::Stopping, Some(reason));
            self.commands.push_back(HostCommand::CleanUp(id.clone()));
        }
    }

    /// The owner's Stop, or a blocked URL: unlike an agent's stop, it keeps the work from starting again.
    pub fn handle_final_stop(&mut self, id: &SessionId, reason: Reason) {
        let Some(session) = self.sessions.get(id).filter(|session| session.record.is_open()) else { return };
        let tombstones: Vec<_> = session.callers().map(Caller::tombstone).collect();
        self.handle_end(id, reason);
        tombstones.into_iter().for_each(|tombstone| self.add_tombstone(tombstone));
    }

    /// Also stops the starts that have arrived and are not yet admitted.
    pub fn handle_owner_stop_of_all(&mut self, now: Time) {
        self.last_stop_of_all = Some(now);
        self.ids(|_| true).iter().for_each(|id| self.handle_final_stop(id, Reason::UserStopped));
    }

    /// Ends a turn, whether or not its start has arrived yet. Gives the sessions that it used.
    pub fn handle_clear(
        &mut self,
        principal: Principal,
        conversation: String,
        turn: String,
    ) -> Vec<SessionId> {
        let tombstone = Tombstone::Turn { principal, conversation: Some(conversation), turn };
        let used = self.ids(|session| session.callers().any(|it| it.tombstone() == tombstone));
        used.iter().for_each(|id| self.handle_end(id, Reason::AgentStopped));
        self.add_tombstone(tombstone);
        used
    }

    pub fn handle_disconnect(&mut self, origin: &Origin) {
        if matches!(origin, Origin::Connection(_)) {
            for id in self.ids(|session| session.record.started_by.origin == *origin) {
                self.handle_end(&id, Reason::ControllerLost);
            }
        }
    }

    /// Ends a revoked token's sessions, and gives their ids. It will start no more, so it needs no tombstone.
    pub fn handle_revocation(&mut self, principal: &Principal) -> Vec<SessionId> {
        self.revoked.insert(principal.clone());
        let ended = self.ids(|it| it.record.is_open() && it.record.started_by.principal == *principal);
        for id in &ended {
            self.handle_end(id, Reason::Unauthorized);
        }
        // It may also be watching, or have taken over, another principal's session.
        self.revoke(Reason::Cancelled, |_, lease| lease.holder == *principal);
        let tombstone = Tombstone::Origin { principal: principal.clone(), origin: Origin::Token };
        if self.tombstones.remove(&tombstone) {
            self.commands.push_back(HostCommand::LiftTombstone(tombstone));
        }
        ended
    }

    /// The owner's switch. Off, it ends every session and admits none.
    pub fn handle_enabled(&mut self, enabled: bool) {
        self.disabled = !enabled;
        for id in self.ids(|_| !enabled) {
            self.handle_end(&id, Reason::Disabled);
        }
        self.commands.push_back(HostCommand::SaveEnabled(enabled));
    }

    pub fn handle_shutdown(&mut self) {
        self.shutting_down = true;
        for id in self.ids(|_| true) {
            self.handle_end(&id, Reason::ControllerLost);
        }
    }

    /// When [`Self::handle_time`] next has something to do.
    pub fn poll_deadline(&self) -> Option<Time> {
        self.sessions.values().filter_map(|session| self.expiry(session)).min()
    }

    pub fn handle_time(&mut self, now: Time) {
        for id in self.ids(|session| self.expiry(session).is_some_and(|expiry| expiry <= now)) {
            self.handle_end(&id, Reason::Expired);
        }
    }

    /// Takes what the host measured. An isolated desktop is clean once its processes are gone, because its
    /// display went with them. An attached one needs the display server's own word.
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

    pub(crate) fn add_tombstone(&mut self, tombstone: Tombstone) {
        if self.tombstones.insert(tombstone.clone()) {
            self.commands.push_back(HostCommand::SaveTombstone(tombstone));
        }
    }

    fn expiry(&self, session: &Session) -> Option<Time> {
        let in_use = self.leases.values().any(|lease| lease.session == session.record.id);
        let idle_end = (!in_use).then(|| session.last_used + limits::SESSION_IDLE);
        let consent_end = session.consent.as_ref().and_then(|consent| consent.consent_ends);
        idle_end
            .into_iter()
            .chain(consent_end)
            .min()
            .filter(|_| session.record.is_open() && session.record.lender.is_none())
    }

    pub(crate) fn forget_old_sessions(&mut self) {
        let mut closed = self.ids(|session| session.record.state == SessionState::Closed && !session.acting);
        closed.sort_by_key(|id| std::cmp::Reverse(self.sessions[id].last_used));
        for id in closed.into_iter().skip(CLOSED_SESSIONS_KEPT) {
            self.sessions.remove(&id);
        }
    }
}
