//! One call from a client, and the lease that it works under.

use std::sync::Arc;
use std::time::Duration;

use handrail_contract::{Reason, Refusal};
use handrail_core::{Caller, LeaseId, Rules, SessionId, Time};
use handrail_desktop::Deadline;
use handrail_ipc::LoginEnvironment;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::coordinator::{Coordinator, State, Work};
use crate::desktop::Desktop;
use crate::{Host, Result};
use handrail_core::Policy;

/// What the owner set up for one client. No tool argument changes it.
pub struct Client {
    pub peer: Peer,
    pub login: LoginEnvironment,
    pub reach: handrail_desktop::SandboxAccess,
}

pub enum Peer {
    Process(i32),
    Bearer(handrail_core::Token, crate::processes::TcpEndpoints),
    /// The hub of this name, through the `join` with this pid, about this session.
    Hub {
        hub: String,
        pid: i32,
        session: SessionId,
        policy: Policy,
    },
}

impl Client {
    pub(crate) fn reaches(&self, machine: &str) -> bool {
        match &self.peer {
            Peer::Process(_) | Peer::Hub { .. } => true,
            Peer::Bearer(token, _) => token.reaches(machine),
        }
    }
}

pub struct Call {
    pub(crate) caller: Caller,
    pub(crate) client: Arc<Client>,
    pub(crate) cancelled: CancellationToken,
    pub(crate) arrived: Time,
    lease: Mutex<Option<LeaseId>>,
}

impl Call {
    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    pub fn client(&self) -> &Arc<Client> {
        &self.client
    }

    pub fn cancellation(&self) -> &CancellationToken {
        &self.cancelled
    }

    pub fn reaches(&self, machine: &str) -> bool {
        self.client.reaches(machine)
    }

    pub(crate) fn deadline(&self, time: Duration) -> Deadline {
        Deadline::new(time, self.cancelled.clone())
    }
}

/// Ends when dropped.
pub(crate) struct Lease {
    pub id: LeaseId,
    pub session: SessionId,
    pub coordinator: Arc<Coordinator>,
    client: Arc<Client>,
    revoked: CancellationToken,
}

impl Host {
    pub fn receive(&self, caller: Caller, client: Arc<Client>) -> Call {
        Call {
            caller,
            client,
            cancelled: CancellationToken::new(),
            arrived: self.coordinator.now(),
            lease: Mutex::new(None),
        }
    }

    /// Ends the call's input at once. Its session stays as it is.
    pub fn cancel(&self, call: &Call) {
        self.coordinator.decide(|rules, _| {
            call.cancelled.cancel();
            if let Some(lease) = *call.lease.lock() {
                rules.handle_cancel(lease);
            }
        });
    }

    /// Ties a lease to its call, under the same lock that granted it, so that no revocation falls between.
    pub(crate) fn hold(
        &self,
        state: &mut State,
        call: &Call,
        session: &SessionId,
        id: LeaseId,
        sends_input: bool,
    ) -> Lease {
        let revoked = CancellationToken::new();
        state.work.insert(
            id,
            Work {
                session: session.clone(),
                principal: call.caller.principal.clone(),
                revoked: revoked.clone(),
                sends_input,
            },
        );
        *call.lease.lock() = Some(id);
        if call.cancelled.is_cancelled() || state.rules.is_revoked(&call.caller.principal) {
            state.rules.handle_cancel(id);
        }
        Lease {
            id,
            session: session.clone(),
            coordinator: self.coordinator.clone(),
            client: call.client.clone(),
            revoked,
        }
    }

    /// While the configuration has a mistake, the last good one holds for running sessions.
    pub(crate) fn prepare_for(&self, session: &SessionId) -> Result<()> {
        let _ = self.coordinator.reload_config();
        self.coordinator.recall(session)
    }

    pub(crate) fn lease_to_watch(&self, call: &Call, session: &SessionId) -> Result<Lease> {
        self.coordinator.update(|state, _| {
            state.rules.handle_watch(session).map(|id| self.hold(state, call, session, id, false))
        })
    }

    pub(crate) fn lease_to_read(&self, call: &Call, session: &SessionId) -> Result<Lease> {
        self.prepare_for(session)?;
        self.coordinator.update(|state, now| {
            let id = state.rules.handle_read(now, &call.caller, session)?;
            Ok(self.hold(state, call, session, id, false))
        })
    }
}

impl Lease {
    pub fn policy(&self) -> Policy {
        match &self.client.peer {
            Peer::Hub { policy, .. } => self.coordinator.policy().intersect(policy),
            _ => self.coordinator.policy(),
        }
    }

    pub fn deadline(&self, time: Duration) -> Deadline {
        Deadline::new(time, self.revoked.clone())
    }

    pub fn check(&self) -> Result<()> {
        self.coordinator.look(|state| state.rules.check(self.id))
    }

    /// Work that fails after a revocation failed because of it. A display that did not answer fences the session.
    pub fn explain(&self, refusal: Refusal) -> Refusal {
        if refusal.reason == Reason::CaptureLost {
            self.decide(|rules, _| rules.handle_pause(&self.session, Reason::CaptureLost));
        }
        self.check().err().filter(|fence| fence.reason != refusal.reason).unwrap_or(refusal)
    }

    pub fn decide<T>(&self, event: impl FnOnce(&mut Rules, Time) -> T) -> T {
        self.coordinator.decide(event)
    }

    pub fn desktop(&self) -> Result<Arc<Desktop>> {
        let desktop = self.coordinator.look(|state| state.desktops.get(&self.session)?.desktop().cloned());
        desktop.ok_or_else(|| self.explain(Reason::DesktopBusy.because("the desktop is still starting")))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.coordinator.update(|state, now| {
            state.work.remove(&self.id);
            state.rules.handle_lease_end(now, self.id);
        });
    }
}
