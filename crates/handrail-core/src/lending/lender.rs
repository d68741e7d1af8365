//! On a lender: the hub's sessions run only under fresh policy, and within the owner's ceiling.

use handrail_contract::{Access, DesktopKind, Grant, Reason, Refusal, SessionState, limits};

use super::access::granted_access;
use crate::policy::HubGrant;
use crate::{Rules, SessionId, SessionRecord, Time};

/// How many of the sessions that the hub has ended are remembered.
const ENDED_BY_HUB_KEPT: usize = 1_024;

/// Something that has happened on a lender. [`Rules::handle_lender_event`] applies it.
#[derive(Clone, Debug, PartialEq)]
pub enum LenderEvent {
    /// The hub has answered a request for policy.
    ///
    /// The policy's age counts from when the lender `asked`, so that a slow answer gains no time.
    PolicyReceived { asked: Time, level: Grant, ceiling: Grant },
    /// A request has stated the most access that the hub's configuration allows, on any kind of desktop.
    AccessLimited(Access),
    /// The connection is lost, or the hub has sent something that cannot be read.
    Disconnected,
    /// `handrail join` has begun, as a pool's worker or not.
    JoinBegan { is_pool_worker: bool },
    /// A pool's worker has not heard its hub for so long that the hub is about to forget it.
    CutOff,
    /// The hub has revoked this machine.
    Revoked,
    /// The hub has ended a session. This also holds for a session whose start is still on its way.
    EndedByHub(SessionId, Reason),
    /// The hub has paused a session.
    PausedByHub(SessionId),
    /// The hub has resumed a session. On the screen that only asks, and it never undoes the owner's own pause.
    ResumedByHub(SessionId),
    /// The owner has pressed a supervisor's Stop. It also stops the hub's starts that are not yet admitted.
    StoppedByOwner,
    /// `handrail join` is ending, so nothing is lent any longer.
    JoinEnded(Reason),
}

impl SessionRecord {
    /// Whether this session was started by the hub whose principals begin with `prefix`.
    pub fn is_lent_to(&self, prefix: &str) -> bool {
        self.is_for_hub() && self.started_by.principal.0.starts_with(prefix)
    }
}

impl Rules {
    /// Applies an event on a lender. It affects only the hub's sessions.
    pub fn handle_lender_event(&mut self, now: Time, event: LenderEvent) {
        match event {
            LenderEvent::PolicyReceived { asked, level, ceiling } => {
                self.set_hub_grant(asked, level.within(ceiling))
            }
            LenderEvent::AccessLimited(most) => {
                for id in self.open_lent_sessions() {
                    self.lower_access(&id, most);
                }
            }
            LenderEvent::Disconnected => self.drop_hub_grant(Reason::MachineUnavailable),
            LenderEvent::JoinBegan { is_pool_worker } => self.is_pool_worker = is_pool_worker,
            LenderEvent::CutOff => self.end_lent_sessions(Reason::WorkerLost),
            LenderEvent::Revoked => {
                self.end_lent_sessions(Reason::Unauthorized);
                self.drop_hub_grant(Reason::Unauthorized);
            }
            LenderEvent::EndedByHub(id, reason) => {
                self.ended_by_hub.truncate(ENDED_BY_HUB_KEPT);
                self.ended_by_hub.push_front(id.clone());
                if self.open_lent_sessions().contains(&id) {
                    self.handle_end(&id, reason);
                }
            }
            LenderEvent::PausedByHub(id) => {
                if self.open_lent_sessions().contains(&id) {
                    self.pause_held_desktop(&id);
                    self.pause(&id, Reason::UserPaused);
                }
            }
            LenderEvent::ResumedByHub(id) => {
                if self.open_lent_sessions().contains(&id) && !self.sessions[&id].is_paused_by_owner {
                    self.resume(now, &id);
                }
            }
            LenderEvent::StoppedByOwner => {
                self.last_stop_of_lent = Some(now);
                self.end_lent_sessions(Reason::UserStopped);
            }
            LenderEvent::JoinEnded(reason) => {
                self.end_lent_sessions(reason);
                self.set_hub_grant(now, Grant::default());
            }
        }
    }

    /// Brings the hub's sessions within the policy.
    ///
    /// The host calls it before and after every event, so that no start, consent or Resume can escape the policy.
    pub fn enforce_hub_policy(&mut self, now: Time) {
        for id in self.open_lent_sessions() {
            if self.ended_by_hub.contains(&id) {
                self.handle_end(&id, Reason::Cancelled);
            }
        }
        let Ok(grant) = self.fresh_grant(now) else {
            self.drop_hub_grant(Reason::PolicyStale);
            return;
        };
        for id in self.open_lent_sessions() {
            if let Some(most) = self.end_unless_granted(&id, grant) {
                self.lower_access(&id, most);
            }
        }
    }

    /// Returns when the hub's latest policy goes stale, or `None` if there is none.
    pub fn policy_expiry(&self) -> Option<Time> {
        self.hub_grant.map(|policy| policy.good_until)
    }

    /// Returns the most access that a new session of the hub's may have.
    pub fn lendable_access(&self, now: Time, desktop: DesktopKind) -> Result<Access, Refusal> {
        granted_access(self.fresh_grant(now)?, desktop)
    }

    /// Returns how many of `most_desktops` isolated desktops are left to the hub, beside the owner's own.
    pub fn lendable_desktops(&self, most_desktops: usize) -> usize {
        let own =
            self.local_ids_where(|record| record.is_open() && !record.is_attached() && !record.is_for_hub());
        if self.disabled { 0 } else { most_desktops.saturating_sub(own.len()) }
    }

    /// Returns the ids of the hub's open sessions.
    pub fn open_lent_sessions(&self) -> Vec<SessionId> {
        self.local_ids_where(|record| record.is_open() && record.is_for_hub())
    }

    /// Records a grant that was requested at the time `asked`.
    fn set_hub_grant(&mut self, asked: Time, grant: Grant) {
        self.hub_grant = Some(HubGrant { grant, good_until: asked + limits::POLICY_AGE });
    }

    /// Forgets the grant, pauses the hub's sessions, and ends those that still wait for consent.
    fn drop_hub_grant(&mut self, reason: Reason) {
        self.hub_grant = None;
        for id in self.open_lent_sessions() {
            match self.sessions[&id].record.state {
                SessionState::AwaitingConsent => self.handle_end(&id, reason),
                _ => self.pause(&id, reason),
            }
        }
    }

    /// Ends all of the hub's sessions. The owner's Stop also keeps their work from starting again.
    fn end_lent_sessions(&mut self, reason: Reason) {
        for id in self.open_lent_sessions() {
            match reason {
                Reason::UserStopped => self.handle_final_stop(&id, reason),
                _ => self.handle_end(&id, reason),
            }
        }
    }

    /// Returns the grant, unless it is missing or too old.
    fn fresh_grant(&self, now: Time) -> Result<Grant, Reason> {
        match self.hub_grant {
            Some(policy) if now < policy.good_until => Ok(policy.grant),
            _ => Err(Reason::PolicyStale),
        }
    }
}
