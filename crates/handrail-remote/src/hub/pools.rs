//! The hub's pools: their invites, and how workers enrol, leave and are forgotten.

use std::collections::BTreeSet;
use std::sync::Weak;
use std::time::Duration;

use handrail_contract::{App, DesktopKind, Grant, Machine, Reason, Refusal, Registration};
use handrail_core::{HubEvent, Lender, SessionId, check_name, pool_of};
use handrail_ipc::secrets::{digest_of_secret, new_secret};
use handrail_os::random_id;
use handrail_store::MachineRecord;

use super::registry::{Admitted, MachineEntry, Registry};
use crate::protocol::control::WorkerState;
use crate::protocol::{HubAddress, Invite};

/// How often the hub looks for workers that have been away for too long.
const FORGETTING_INTERVAL: Duration = Duration::from_millis(500);

/// Returns what every pool's worker lends.
pub(super) fn pool_grant() -> Grant {
    Grant::new(None, true)
}

/// One pool in the registry.
#[derive(Clone)]
pub(super) struct Pool {
    /// The digest of the secret that its workers enrol with.
    digest: [u8; 32],
    /// The applications of the worker that connected last.
    apps: Option<Vec<App>>,
}

impl Pool {
    /// Creates a pool that no worker has connected to yet.
    pub fn new(digest: [u8; 32]) -> Self {
        Self { digest, apps: None }
    }
}

impl Registry {
    /// Records a worker's applications as those of its pool.
    pub fn set_pool_apps(&self, worker: &Lender, apps: Vec<App>) {
        let mut pools = self.pools.lock();
        if let Some(pool) = worker.pool().and_then(|name| pools.get_mut(name)) {
            pool.apps = Some(apps);
        }
    }

    /// Has each described worker that takes no session, as when it drains, offer no kind of desktop.
    pub fn mark_workers_without_room(&self, machines: &mut [Machine]) {
        let taking: BTreeSet<String> =
            self.sessions.read(|rules| rules.workers_with_capacity().map(String::from).collect());
        for machine in machines {
            if pool_of(&machine.name).is_some() && !taking.contains(&machine.name) {
                machine.desktops.clear();
            }
        }
    }

    /// Whether a pool has this name.
    pub fn is_pool(&self, name: &str) -> bool {
        self.pools.lock().contains_key(name)
    }

    /// Returns the name of the pool whose invite has this secret.
    pub fn pool_with_secret(&self, secret: &str) -> Option<String> {
        let digest = digest_of_secret(secret);
        self.pools.lock().iter().find(|(_, pool)| pool.digest == digest).map(|(name, _)| name.clone())
    }

    /// Creates a pool, and returns its invite.
    pub fn invite_pool(&self, name: &str, hub: HubAddress) -> Result<Invite, Refusal> {
        hub.uri()?;
        let _changing = self.change_lock.lock();
        self.check_name_is_free(name)?;
        let secret = new_secret("hrp");
        self.save_pool(name, &secret)?;
        Ok(Invite { hub, secret, borrower: None, pool: true })
    }

    /// Creates a pool whose secret the owner has chosen, or gives the pool that secret. Its workers stay.
    pub fn declare_pool(&self, name: &str, secret: &str) -> Result<(), Refusal> {
        let _changing = self.change_lock.lock();
        if !self.is_pool(name) {
            self.check_name_is_free(name)?;
        }
        if let Some(other) = self.pool_with_secret(secret).filter(|other| other != name) {
            return Err(
                Reason::InvalidRequest.because(format!("the pools {other} and {name} have the same secret"))
            );
        }
        self.save_pool(name, secret)
    }

    /// Stores a pool with its secret, unless that has been revoked.
    fn save_pool(&self, name: &str, secret: &str) -> Result<(), Refusal> {
        let digest = digest_of_secret(secret);
        if self.sessions.save_pool(name, digest)? {
            self.pools.lock().insert(name.into(), Pool::new(digest));
        } else {
            tracing::warn!(
                pool = name,
                "the pool's secret has been revoked, and stays so. Give it a new one"
            );
        }
        Ok(())
    }

    /// Registers a new worker of a pool. The caller holds the lock on changes.
    pub fn enrol(&self, pool: &str, credential: &str, host_name: Option<&str>) -> Result<Admitted, Refusal> {
        let host_name = host_name.ok_or_else(|| {
            Reason::UnsupportedOperation
                .because("this is a pool's invite. Upgrade Handrail on the joining machine")
        })?;
        check_name(host_name, "a worker's")?;
        // While the file has a mistake, the last good settings hold.
        let _ = self.sessions.reload_policy();
        // Two workers may have one host name, as a restarted pod has that of its predecessor.
        let name = loop {
            let name = format!("{pool}/{}", random_id(host_name, 2));
            if self.find_by_name(&name).is_err() {
                break name;
            }
        };
        let record = MachineRecord {
            name,
            registration: new_secret("m"),
            invite_expires: None,
            used_invite: None,
            level: pool_grant(),
            ceiling: Some(pool_grant()),
            grace_seconds: Some(self.sessions.pool_settings().grace_seconds.into()),
        };
        let entry = self.save(digest_of_secret(credential), record)?;
        tracing::info!(machine = entry.record.name, "enrolled");
        Ok(entry.admitted())
    }

    /// Whether what a worker says of itself calls for [`Self::apply_worker_state`]. It never blocks.
    pub fn differs_from_record(&self, lender: &Lender, state: WorkerState) -> bool {
        state.draining
            || self.sessions.read(|rules| rules.worker_capacity(&lender.registration))
                != usize::from(state.capacity)
    }

    /// Records a worker's capacity, and lets one go that has drained.
    pub fn apply_worker_state(&self, lender: &Lender, state: WorkerState) {
        let capacity = if state.draining { 0 } else { state.capacity.into() };
        self.sessions.handle(HubEvent::WorkerCapacity { lender: lender.clone(), capacity });
        if state.draining && self.sessions.read(|rules| rules.busy_desktops(&lender.registration)) == 0 {
            self.forget_worker_if(lender, "drained", |_| true);
        }
    }

    /// Revokes a pool and all its workers, and returns their sessions. The caller holds the lock on changes.
    pub fn revoke_pool(&self, name: &str) -> Result<Vec<SessionId>, Refusal> {
        self.pools.lock().remove(name);
        self.sessions.handle(HubEvent::PoolRevoked { pool: name.into() });
        let mut held = Vec::new();
        for worker in self.workers_where(|worker| pool_of(&worker.record.name) == Some(name)) {
            held.extend(self.evict(worker));
        }
        tracing::info!(pool = name, "revoked");
        self.sessions.remove_pool(name)?;
        Ok(held)
    }

    /// Closes the sessions whose worker is no longer registered, as a crash while it was being forgotten leaves them.
    pub fn close_orphaned_sessions(&self) {
        let lenders: Vec<Lender> = self
            .sessions
            .read(|rules| rules.records().iter().filter_map(|record| record.lender.clone()).collect());
        let orphaned =
            lenders.into_iter().filter(|lender| lender.pool().is_some() && self.find(lender).is_none());
        for registration in orphaned.map(|lender| lender.registration).collect::<BTreeSet<_>>() {
            self.sessions.handle(HubEvent::WorkerGone { registration });
        }
    }

    /// Describes each pool, given the descriptions of all machines.
    pub fn describe_pools(&self, machines: &[Machine]) -> Vec<Machine> {
        let entries = self.pools.lock().clone();
        let mut pools = Vec::new();
        for (name, entry) in entries {
            let workers = || machines.iter().filter(|machine| pool_of(&machine.name) == Some(&name));
            let mut status = self.sessions.read(|rules| rules.pool_status(&name));
            status.workers = workers().filter(|worker| worker.connected == Some(true)).count();
            let mut pool = Machine::default();
            pool.desktops = vec![DesktopKind::Isolated];
            pool.registration = Some(Registration::Registered);
            pool.connected = Some(status.workers > 0);
            pool.level = Some(pool_grant());
            pool.ceiling = Some(pool_grant());
            pool.quiescent = Some(workers().all(|worker| worker.quiescent == Some(true)));
            pool.pool = Some(status);
            pool.apps = entry.apps;
            pool.name = name;
            pools.push(pool);
        }
        pools
    }

    /// Returns the entries that meet a condition.
    fn workers_where(&self, condition: impl Fn(&MachineEntry) -> bool) -> Vec<MachineEntry> {
        self.machines.lock().values().filter(|entry| condition(entry)).cloned().collect()
    }

    /// Removes a worker if it still meets a condition once no other change can come between.
    fn forget_worker_if(&self, lender: &Lender, why: &str, condition: fn(&MachineEntry) -> bool) {
        let _changing = self.change_lock.lock();
        if self.find(lender).as_ref().is_some_and(condition)
            && let Err(refusal) = self.remove(&lender.name, why)
        {
            // The next service finds it stored and away, and forgets it again.
            tracing::warn!(
                machine = lender.name,
                "a worker was not removed from the store: {}",
                refusal.log_text()
            );
        }
    }
}

/// Whether this is a pool's worker that has been away for longer than it may.
fn is_lost(entry: &MachineEntry) -> bool {
    let grace = entry.record.grace_seconds.map(Duration::from_secs);
    entry.connection.is_none() && grace.is_some_and(|grace| entry.away_since.elapsed() >= grace)
}

/// Forgets each worker that has been away for too long, until the registry is dropped.
pub(super) fn forget_lost_workers(registry: &Weak<Registry>) {
    while let Some(registry) = registry.upgrade() {
        for worker in registry.workers_where(is_lost) {
            registry.forget_worker_if(
                &worker.lender(),
                "forgotten, because it was away for too long",
                is_lost,
            );
        }
        drop(registry);
        std::thread::sleep(FORGETTING_INTERVAL);
    }
}
