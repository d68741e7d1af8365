//! The hub: the machines and pools that have joined it, and the sessions that it borrows from them.

mod connection;
mod files;
mod machine;
mod pictures;
mod placement;
mod pools;
mod receiver;
mod registry;
mod start;
mod view;

use std::sync::Arc;

use handrail_contract::{Access, OwnerStatus, Reason, Refusal, Reply, SessionRequest};
use handrail_core::{Lender, SessionId, pool_of};
use handrail_host::{Call, Host, Machine as _};
use parking_lot::Mutex;
use prometheus_client::metrics::histogram::Histogram;

pub use self::machine::JoinedMachine;
pub use self::registry::Admitted;
use self::registry::Registry;
use crate::protocol::dial::{Credentials, Socket};
use crate::protocol::{HubAddress, Invite};

/// This service in its role as a hub, which other machines join.
pub struct Hub {
    host: Arc<Host>,
    registry: Arc<Registry>,
    /// Whether the thread that forgets lost workers runs. A service with no pool has none.
    is_watching_workers: Mutex<bool>,
    /// How long starts on pools have taken, in seconds, from their arrival until a worker was theirs and that was saved.
    pub placement_times: Histogram,
}

impl Hub {
    /// Loads the joined machines from the store, and tells the host how to reach them.
    pub fn open(host: Arc<Host>) -> Result<Arc<Self>, Refusal> {
        let registry = Arc::new(Registry::load(host.clone())?);
        host.hub_sessions().set_joined_machines(Arc::<Registry>::downgrade(&registry));
        registry.close_orphaned_sessions();
        let hub = Self {
            host,
            registry,
            is_watching_workers: Mutex::default(),
            placement_times: Histogram::new(placement::TIME_BUCKETS),
        };
        if !hub.registry.pools.lock().is_empty() {
            hub.watch_workers()?;
        }
        Ok(Arc::new(hub))
    }

    /// Starts a session on the joined machine or the pool of this name.
    pub fn start(&self, call: &Call, name: &str, request: &SessionRequest) -> Result<Reply, Refusal> {
        if self.registry.is_pool(name) {
            return self.start_on_pool(call, name, request);
        }
        if pool_of(name).is_some() {
            return Err(Reason::MachineUnknown.because("a start names a pool, and not one of its workers"));
        }
        Ok(self.joined_machine(self.registry.find_by_name(name)?.lender()).session(call, request))
    }

    /// Returns the joined machine that a session is on, or `None` for a local or unknown session.
    pub fn machine_of(&self, session: &SessionId) -> Option<JoinedMachine> {
        // If the record cannot be read, the local machine meets the same failure and reports it.
        let lender = self.host.sessions.record(session).ok()?.lender?;
        Some(self.joined_machine(lender))
    }

    /// Creates an invite for a machine. It replaces an unused invite of the same name.
    pub fn invite(&self, name: String, hub: HubAddress) -> Result<Invite, Refusal> {
        self.registry.invite(name, hub)
    }

    /// Creates a pool, and returns the invite with which any number of workers can join it.
    pub fn invite_pool(&self, name: &str, hub: HubAddress) -> Result<Invite, Refusal> {
        self.watch_workers()?;
        self.registry.invite_pool(name, hub)
    }

    /// Creates a pool whose secret the owner has chosen, or gives the pool that secret. A revoked secret stays so.
    pub fn declare_pool(&self, name: &str, secret: &str) -> Result<(), Refusal> {
        self.watch_workers()?;
        self.registry.declare_pool(name, secret)
    }

    /// Returns the machine that has this credential, or that registers it with this invite. `None` if there is none.
    pub fn admit(&self, credentials: Credentials) -> Result<Option<Admitted>, Refusal> {
        self.registry.admit(credentials)
    }

    /// Says why the invite with this secret admits no machine.
    pub fn explain_refused_invite(&self, secret: &str) -> &'static str {
        self.registry.explain_refused_invite(secret)
    }

    /// Serves a lender's connection until it ends. A later connection of the same machine replaces it.
    pub async fn serve_lender(self: Arc<Self>, lender: Lender, socket: Socket) {
        receiver::serve(self.host.hub_sessions(), self.registry.clone(), lender, socket).await;
    }

    /// Changes the given parts of what a machine may be used for. Returns once a connected lender has applied it.
    pub fn set_level(
        &self,
        name: &str,
        screen: Option<Option<Access>>,
        isolated: Option<bool>,
    ) -> Result<(), Refusal> {
        self.registry.set_level(name, screen, isolated)
    }

    /// Revokes a machine or a pool, and returns the status of the sessions that it had.
    pub fn revoke(&self, name: &str) -> Result<OwnerStatus, Refusal> {
        self.registry.revoke(name)
    }

    /// Starts the thread that forgets lost workers, unless it runs.
    fn watch_workers(&self) -> Result<(), Refusal> {
        let mut is_watching = self.is_watching_workers.lock();
        if !*is_watching {
            let registry = Arc::downgrade(&self.registry);
            handrail_os::threads::spawn_essential(move || pools::forget_lost_workers(&registry))
                .map_err(|error| Reason::ResourceExhausted.caused_by(error))?;
            *is_watching = true;
        }
        Ok(())
    }

    /// Builds the [`JoinedMachine`] for one registration.
    fn joined_machine(&self, lender: Lender) -> JoinedMachine {
        JoinedMachine::new(self.host.clone(), self.registry.clone(), lender)
    }
}
