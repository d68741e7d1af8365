//! Gets the permits that the checks' actions need.

use handrail_contract::{Access, Refusal};
use handrail_core::{Caller, LeaseId, Origin, Permit, Principal, Rules, SessionId, Time};

/// Issues permits from a private copy of the rules, in which the self-test holds the only lease.
pub(crate) struct PermitIssuer {
    rules: Rules,
    lease: LeaseId,
}

impl PermitIssuer {
    /// Starts a session that exists only in memory, and readies its lease for acting.
    pub fn new() -> Result<Self, Refusal> {
        let mut rules = Rules::new([], true);
        let caller = Caller {
            principal: Principal::local(),
            origin: Origin::CommandLine,
            conversation: None,
            turn: None,
        };
        let session = SessionId("self-test".into());
        let lease = rules.handle_start(Time::ZERO, Time::ZERO, session, &caller, Access::Full, 1)?;
        rules.handle_intent_recorded(lease);
        Ok(Self { rules, lease })
    }

    /// Returns the lease that the permits belong to.
    pub fn lease(&self) -> LeaseId {
        self.lease
    }

    /// Returns a permit for one action, unless the lease has been cancelled.
    pub fn issue(&self) -> Result<Permit, Refusal> {
        self.rules.permit(self.lease)
    }

    /// Cancels the lease, so that every later permit is refused.
    pub fn cancel(&mut self) {
        self.rules.handle_cancel(self.lease);
    }
}

#[cfg(test)]
mod tests {
    use handrail_contract::Reason;

    use super::*;

    #[test]
    fn permits_are_issued_until_the_lease_is_cancelled() {
        let mut permits = PermitIssuer::new().unwrap();
        assert_eq!(permits.issue().unwrap().lease(), permits.lease());
        permits.cancel();
        assert_eq!(permits.issue().unwrap_err().reason, Reason::Cancelled);
    }
}
