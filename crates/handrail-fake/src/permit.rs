//! Permits for tests that call a platform trait directly.

use std::time::Duration;

use handrail_contract::Access;
use handrail_core::{Caller, Origin, Permit, Principal, Rules, SessionId};

/// Returns a permit for lease 1, granted by real [`Rules`].
pub fn permit() -> Permit {
    permit_for_lease(1)
}

/// Returns a permit for the lease with this number, which starts at 1.
pub fn permit_for_lease(number: u64) -> Permit {
    let now = Duration::ZERO;
    let session = SessionId("s1".into());
    let caller =
        Caller { principal: Principal::local(), origin: Origin::CommandLine, conversation: None, turn: None };
    let mut rules = Rules::new([], true);
    let mut lease =
        rules.handle_start(now, now, session.clone(), &caller, Access::Full, 1).expect("the session starts");
    while lease.0 < number {
        lease = rules.handle_read(now, &caller, &session).expect("the session is active");
    }
    rules.handle_intent_recorded(lease);
    rules.permit(lease).expect("the lease is live and its intent is recorded")
}
