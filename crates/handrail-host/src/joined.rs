//! What a hub needs of its host, and what both ends of the join channel do.

use std::sync::{Arc, Weak, mpsc};

use handrail_contract::{Access, DesktopKind, Machine, Reason, Receipt, SessionState, limits};
use handrail_core::{Lender, Rules, SessionId, SessionRecord, Time};
use handrail_desktop::Deadline;
use handrail_store::Store;
use serde::{Deserialize, Serialize};

use crate::coordinator::Coordinator;
use crate::{Call, Host, Result};
use handrail_os::random_id;

/// What a hub's operator has decided for a session on a joined machine.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Directive {
    End(Reason),
    Pause,
    Resume,
}

/// The machines that have joined this one.
pub trait Lenders: Send + Sync {
    /// The receiver wakes when the lender has carried it out, or cannot be reached.
    fn direct(&self, lender: &Lender, session: &SessionId, directive: Directive) -> mpsc::Receiver<()>;
    fn is_registered(&self, lender: &Lender) -> bool;
    fn machines(&self) -> Vec<Machine>;
}

impl Coordinator {
    pub fn lenders(&self) -> Option<Arc<dyn Lenders>> {
        self.lenders.get()?.upgrade()
    }

    /// Tells every lender before it waits for any.
    pub fn direct(&self, sessions: &[SessionId], directive: Directive) {
        let deadline = Deadline::after(limits::CLEANUP);
        let tell = |id: &SessionId| {
            let lender = self.look(|state| state.rules.record(id)?.lender.clone())?;
            Some(self.lenders()?.direct(&lender, id, directive))
        };
        for done in sessions.iter().filter_map(tell).collect::<Vec<_>>() {
            // What came of it is in the lender's reports, or in their absence.
            let _ = done.recv_timeout(deadline.at.saturating_duration_since(std::time::Instant::now()));
        }
    }
}

impl Host {
    pub fn set_lenders(&self, lenders: Weak<dyn Lenders>) {
        self.coordinator.lenders.get_or_init(|| lenders);
    }

    pub fn now(&self) -> Time {
        self.coordinator.now()
    }

    /// Tells the rules of an event on the channel.
    pub fn decide<T>(&self, event: impl FnOnce(&mut Rules, Time) -> T) -> T {
        self.coordinator.decide(event)
    }

    pub fn consult<T>(&self, question: impl FnOnce(&Rules) -> T) -> T {
        self.coordinator.look(|state| question(&state.rules))
    }

    pub fn with_store<T>(&self, work: impl FnOnce(&Store) -> handrail_store::Result<T>) -> Result<T> {
        Ok(work(&self.coordinator.store.lock())?)
    }

    /// The most that `config.toml` allowed when it was last read.
    pub fn configured_access(&self) -> Access {
        self.coordinator.config.lock().policy.access
    }

    /// On a hub: records the lease, durably, before the lender hears of it. Also says whether the session is new.
    pub fn borrow(
        &self,
        call: &Call,
        lender: Lender,
        desktop: DesktopKind,
        access: Access,
    ) -> Result<(SessionId, bool)> {
        let mut record = SessionRecord::new(SessionId(random_id("s", 16)), call.caller.clone(), access);
        let (fresh, registration) = (record.id.clone(), lender.registration.clone());
        (record.desktop, record.lender) = (desktop, Some(lender));
        let id = self.decide(|rules, now| rules.handle_borrow(now, call.arrived, record))?;
        if let Err(refusal) = self.coordinator.save() {
            self.decide(|rules, _| rules.handle_report(&registration, &fresh, None));
            return Err(refusal);
        }
        Ok((id.clone(), id == fresh))
    }

    /// On a hub, for its timeline. The receipt that counts is the lender's.
    pub fn audit_borrowed(&self, session: &SessionId, receipt: &Receipt) {
        if !receipt.duplicate {
            let _ = self.with_store(|store| store.audit_receipt(session, receipt.clone()));
        }
    }

    /// On a hub: returns once the lender has ended a session that has ended here.
    pub fn wait_for_ending(&self, record: &SessionRecord) {
        if record.state == SessionState::Stopping {
            self.wait_until_ended(std::slice::from_ref(&record.id));
        }
    }

    /// On a hub: read afresh, as for a local call. While the file has a mistake, the last good one holds.
    pub fn current_policy(&self) -> handrail_core::Policy {
        let _ = self.coordinator.reload_config();
        self.coordinator.policy()
    }

    pub fn reload_config(&self) -> Result<Arc<handrail_ipc::config::Config>> {
        self.coordinator.reload_config()
    }
}
