//! Granting, checking and ending leases.

use handrail_contract::{Reason, Refusal};

use crate::lease::{Lease, LeasePurpose};
use crate::{Caller, LeaseId, Principal, Rules, SessionId, SessionRecord, Time};

impl Rules {
    /// Refuses a lease that has been revoked or has ended.
    pub fn check(&self, lease: LeaseId) -> Result<(), Refusal> {
        self.live_lease(lease)?;
        Ok(())
    }

    /// Revokes the lease of a call that was cancelled or dropped. Its session stays as it is.
    pub fn handle_cancel(&mut self, lease: LeaseId) {
        self.revoke(Reason::Cancelled, |id, _| id == lease);
    }

    /// Forgets the lease of a call that has ended, and restarts its session's idle time.
    pub fn handle_lease_end(&mut self, now: Time, lease: LeaseId) {
        self.handle_dequeue(lease);
        let Some(ended) = self.leases.remove(&lease) else { return };
        if let Some(session) = self.sessions.get_mut(&ended.session) {
            session.last_used = now;
        }
    }

    /// Whether any call still holds a lease, revoked or not.
    pub fn has_leases(&self) -> bool {
        !self.leases.is_empty()
    }

    /// Whether a call that sends input is running on this session.
    pub fn is_sending(&self, id: &SessionId) -> bool {
        self.input_leases().any(|lease| lease.session == *id)
    }

    /// Whether a call that sends input has been fenced on this session, and has not ended yet.
    pub fn is_releasing(&self, id: &SessionId) -> bool {
        self.input_leases().any(|lease| lease.session == *id && lease.revoked.is_some())
    }

    /// Whether a call of this principal's that sends input is running, on any session.
    pub fn is_sending_for(&self, principal: &Principal) -> bool {
        self.input_leases().any(|lease| lease.holder == *principal)
    }

    /// Whether a call that sends input is running on the owner's screen.
    pub fn is_sending_on_display(&self) -> bool {
        self.input_leases()
            .any(|lease| self.record(&lease.session).is_some_and(SessionRecord::is_attached_here))
    }

    /// Whether this lease is for a call that sends input.
    pub fn sends_input(&self, lease: LeaseId) -> bool {
        self.leases.get(&lease).is_some_and(|lease| lease.purpose == LeasePurpose::Input)
    }

    /// Issues a lease to the session's agent, and records that this caller has used the session.
    pub(crate) fn grant_lease(
        &mut self,
        now: Time,
        caller: &Caller,
        id: &SessionId,
        purpose: LeasePurpose,
    ) -> LeaseId {
        if let Some(session) = self.sessions.get_mut(id) {
            session.note_use(now, caller);
        }
        self.new_lease(id, &caller.principal, purpose)
    }

    /// Issues a lease. If its holder's token has been revoked, the lease is revoked at once.
    pub(crate) fn new_lease(&mut self, id: &SessionId, holder: &Principal, purpose: LeasePurpose) -> LeaseId {
        self.leases_given += 1;
        let lease = LeaseId(self.leases_given);
        self.leases.insert(
            lease,
            Lease {
                session: id.clone(),
                holder: holder.clone(),
                purpose,
                revoked: None,
                intent_recorded: false,
                is_outdated: false,
                relies_on: Vec::new(),
            },
        );
        // The request may have been authenticated just before its token was revoked.
        if self.is_revoked(holder) {
            self.handle_cancel(lease);
        }
        lease
    }

    /// Returns a lease, or the reason why it no longer holds.
    pub(crate) fn live_lease(&self, lease: LeaseId) -> Result<&Lease, Refusal> {
        let lease = self.leases.get(&lease).ok_or(Reason::Cancelled)?;
        match lease.revoked {
            Some(reason) => Err(reason.into()),
            None => Ok(lease),
        }
    }

    /// Returns the leases of the calls that send input.
    fn input_leases(&self) -> impl Iterator<Item = &Lease> {
        self.leases.values().filter(|lease| lease.purpose == LeasePurpose::Input)
    }
}
