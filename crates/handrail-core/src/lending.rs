//! On a lender: the hub's sessions live only under fresh policy, within the owner's ceiling.

use handrail_contract::{Access, DesktopKind, Grant, Reason, Refusal, SessionState, limits};

use crate::{Rules, SessionId, Time};

const WITHDRAWN_KEPT: usize = 1_024;

#[derive(Clone, Copy, Debug)]
pub(crate) struct HubGrant {
    grant: Grant,
    good_until: Time,
}

impl Rules {
    /// Its age counts from when the lender `asked`, so that a slow answer gains no time.
    pub fn handle_policy(&mut self, asked: Time, level: Grant, ceiling: Grant) {
        self.policy = Some(HubGrant { grant: level.within(ceiling), good_until: asked + limits::POLICY_AGE });
    }

    /// The channel is lost, or has said something that cannot be read.
    pub fn handle_policy_loss(&mut self, reason: Reason) {
        self.policy = None;
        for id in self.lent() {
            match self.sessions[&id].record.state {
                SessionState::AwaitingConsent => self.handle_end(&id, reason),
                _ => self.pause(&id, reason),
            }
        }
    }

    /// Brings the hub's sessions within the policy. The host calls it around every event, so that none lets one
    /// out: not a start, a consent or a Resume.
    pub fn handle_lending(&mut self, now: Time) {
        for id in self.lent().into_iter().filter(|id| self.withdrawn.contains(id)).collect::<Vec<_>>() {
            self.handle_end(&id, Reason::Cancelled);
        }
        let Ok(grant) = self.fresh_grant(now) else { return self.handle_policy_loss(Reason::PolicyStale) };
        for id in self.lent() {
            match grant.most_access(self.sessions[&id].record.desktop) {
                Some(most) => self.lower_access(&id, most),
                None => self.handle_end(&id, Reason::AccessDenied),
            }
        }
    }

    /// The most that a new session of the hub's may have.
    pub fn lendable(&self, now: Time, desktop: DesktopKind) -> Result<Access, Refusal> {
        self.fresh_grant(now)?.most_access(desktop).ok_or_else(|| not_lent(desktop))
    }

    /// Also holds for a session whose start is still on its way.
    pub fn handle_hub_end(&mut self, id: &SessionId, reason: Reason) {
        self.withdrawn.truncate(WITHDRAWN_KEPT);
        self.withdrawn.push_front(id.clone());
        if self.lent().contains(id) {
            self.handle_end(id, reason);
        }
    }

    /// The most that the hub's configuration allows, on a screen or not.
    pub fn handle_hub_ceiling(&mut self, most: Access) {
        self.lent().iter().for_each(|id| self.lower_access(id, most));
    }

    /// The owner's Stop, through a supervisor. It also stops the hub's starts that are not yet admitted.
    pub fn handle_stop_of_lent(&mut self, now: Time) -> Vec<SessionId> {
        self.last_stop_of_lent = Some(now);
        self.handle_lending_end(Reason::UserStopped)
    }

    pub fn handle_hub_pause(&mut self, id: &SessionId) {
        if self.lent().contains(id) {
            self.pause(id, Reason::UserPaused);
        }
    }

    /// On the screen it only asks. It never undoes the owner's own pause.
    pub fn handle_hub_resume(&mut self, now: Time, id: &SessionId) {
        if self.lent().contains(id) && !self.sessions[id].is_paused_by_owner {
            self.resume(now, id);
        }
    }

    /// Ends the hub's sessions, and gives their ids.
    pub fn handle_lending_end(&mut self, reason: Reason) -> Vec<SessionId> {
        let ended = self.lent();
        for id in &ended {
            match reason {
                Reason::UserStopped => self.handle_final_stop(id, reason),
                _ => self.handle_end(id, reason),
            }
        }
        ended
    }

    fn fresh_grant(&self, now: Time) -> Result<Grant, Reason> {
        self.policy
            .filter(|policy| now < policy.good_until)
            .map(|policy| policy.grant)
            .ok_or(Reason::PolicyStale)
    }

    fn lent(&self) -> Vec<SessionId> {
        self.ids(|session| session.record.is_open() && session.record.is_for_hub())
    }
}

pub fn not_lent(desktop: DesktopKind) -> Refusal {
    Reason::AccessDenied.because(match desktop {
        DesktopKind::Attached => "that machine does not lend its screen",
        _ => "that machine offers no isolated desktops. To ask for its screen, pass desktop: attached",
    })
}
