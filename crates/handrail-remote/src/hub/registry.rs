//! The hub's list of machines: invites, credentials, levels and connections.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant, SystemTime};

use handrail_contract::{
    Access, DesktopKind, Grant, Machine, OwnerStatus, Reason, Refusal, Registration, limits,
};
use handrail_core::{HubEvent, LOCAL_MACHINE, Lender, SessionId, check_name, pool_of};
use handrail_host::{Host, HubSessions, JoinedMachines, LenderCommand};
use handrail_ipc::secrets::{digest_of_secret, new_secret};
use handrail_store::MachineRecord;
use parking_lot::Mutex;

use super::connection::LenderConnection;
use super::pictures::PictureCache;
use super::pools::Pool;
use crate::protocol::control::ToLender;
use crate::protocol::dial::Credentials;
use crate::protocol::errors::unavailable;
use crate::protocol::{HubAddress, Invite};

/// How long an invite can be used.
const INVITE_LIFETIME: Duration = Duration::from_secs(600);
/// The shortest credential that is accepted. A lender makes its own, and must not choose one that could be guessed.
const MIN_CREDENTIAL_LENGTH: usize = 64;

/// The machines that have joined this hub or are invited to.
pub(super) struct Registry {
    pub host: Arc<Host>,
    pub sessions: HubSessions,
    /// The machines by name, with the pools' workers. It is never held while the rules handle an event, since they may
    /// call back.
    pub machines: Mutex<BTreeMap<String, MachineEntry>>,
    /// The pools by name.
    pub pools: Mutex<BTreeMap<String, Pool>>,
    /// Held across a change to `machines` or `pools`, and to its record in the store.
    pub change_lock: Mutex<()>,
    /// The latest pictures of the machines' sessions.
    pub pictures: PictureCache,
}

/// One machine in the registry.
#[derive(Clone)]
pub(super) struct MachineEntry {
    /// The digest of its credential, or of its invite until that is used.
    digest: [u8; 32],
    pub record: MachineRecord,
    pub connection: Option<Arc<LenderConnection>>,
    /// When it lost its last connection, or else when this service learned of it.
    pub away_since: Instant,
}

/// A machine that may connect.
pub struct Admitted {
    pub lender: Lender,
    /// For a pool's worker: after how many seconds without a connection it is forgotten.
    pub grace_seconds: Option<u64>,
}

impl MachineEntry {
    /// Returns the machine as a new session's record names it.
    pub fn lender(&self) -> Lender {
        Lender {
            name: self.record.name.clone(),
            registration: self.record.registration.clone(),
            has_reported: false,
        }
    }

    /// Returns what the machine is told when it connects.
    pub fn admitted(&self) -> Admitted {
        Admitted { lender: self.lender(), grace_seconds: self.record.grace_seconds }
    }

    /// Returns the machine's connection, or refuses if it has none.
    pub fn connection(&self) -> Result<Arc<LenderConnection>, Refusal> {
        self.connection.clone().ok_or_else(|| unavailable("the machine is not connected"))
    }

    /// Describes the machine for agents and operators.
    fn describe(&self, is_quiescent: bool) -> Machine {
        let mut machine = Machine::default();
        machine.name = self.record.name.clone();
        if self.connection.is_some() {
            let offered = self.record.ceiling.unwrap_or_default().within(self.record.level);
            machine.desktops = vec![DesktopKind::Isolated, DesktopKind::Attached];
            machine.desktops.retain(|kind| offered.max_start_access(*kind).is_some());
        }
        machine.registration =
            Some(if self.is_invite() { Registration::Invited } else { Registration::Registered });
        machine.connected = Some(self.connection.is_some());
        machine.level = Some(self.record.level);
        machine.ceiling = self.record.ceiling;
        machine.quiescent = Some(is_quiescent);
        machine
    }

    /// Whether the machine is only invited, and has not yet joined.
    fn is_invite(&self) -> bool {
        self.record.invite_expires.is_some()
    }

    /// Whether this is an invite that can no longer be used.
    fn has_expired(&self) -> bool {
        self.record.invite_expires.is_some_and(|expiry| expiry <= unix_seconds())
    }
}

/// Returns the current time in seconds since the Unix epoch.
fn unix_seconds() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

impl Registry {
    /// Loads the machines and the pools from the store.
    pub fn load(host: Arc<Host>) -> Result<Self, Refusal> {
        let sessions = host.hub_sessions();
        let mut machines = BTreeMap::new();
        for (digest, record) in sessions.load_machines()? {
            let entry = MachineEntry { digest, record, connection: None, away_since: Instant::now() };
            machines.insert(entry.record.name.clone(), entry);
        }
        let pools = Mutex::new(
            sessions.load_pools()?.into_iter().map(|(name, digest)| (name, Pool::new(digest))).collect(),
        );
        Ok(Self {
            host,
            sessions,
            machines: Mutex::new(machines),
            pools,
            change_lock: Mutex::default(),
            pictures: PictureCache::default(),
        })
    }

    /// Returns a machine's entry, unless that registration has been revoked.
    pub fn find(&self, lender: &Lender) -> Option<MachineEntry> {
        let machines = self.machines.lock();
        machines.get(&lender.name).filter(|entry| entry.record.registration == lender.registration).cloned()
    }

    /// Returns the entry of the machine that has this name.
    pub fn find_by_name(&self, name: &str) -> Result<MachineEntry, Refusal> {
        let entry = self.machines.lock().get(name).cloned();
        entry.ok_or_else(|| Reason::MachineUnknown.because("no machine has that name"))
    }

    /// Creates an invite. It replaces an unused invite of the same name, and keeps that one's level.
    pub fn invite(&self, name: String, hub: HubAddress) -> Result<Invite, Refusal> {
        hub.uri()?;
        let _changing = self.change_lock.lock();
        let earlier = self.machines.lock().get(&name).cloned();
        let level = match earlier {
            Some(earlier) if earlier.is_invite() => earlier.record.level,
            _ => {
                self.check_name_is_free(&name)?;
                Grant::new(Some(Access::Full), true)
            }
        };
        let invite_expires = Some(unix_seconds() + INVITE_LIFETIME.as_secs());
        let secret = new_secret("hrs");
        let record = MachineRecord {
            name,
            registration: new_secret("m"),
            invite_expires,
            used_invite: None,
            level,
            ceiling: None,
            grace_seconds: None,
        };
        self.save(digest_of_secret(&secret), record)?;
        Ok(Invite { hub, secret, borrower: None, pool: false })
    }

    /// Refuses a name for a new machine or pool that is not valid, or is in use.
    pub fn check_name_is_free(&self, name: &str) -> Result<(), Refusal> {
        check_name(name, "a machine's")?;
        let advice = if name == LOCAL_MACHINE {
            "Choose another name".into()
        } else if self.is_pool(name) || self.find_by_name(name).is_ok() {
            format!("`handrail machines revoke {name}` frees the name")
        } else {
            return Ok(());
        };
        Err(Reason::InvalidRequest.because(format!("a machine is named {name} already. {advice}")))
    }

    /// Returns the machine that has this credential, or that registers it with this invite. `None` if there is none.
    pub fn admit(
        &self,
        Credentials { credential, invite, worker }: Credentials,
    ) -> Result<Option<Admitted>, Refusal> {
        let _changing = self.change_lock.lock();
        if let Some(registered) = self.find_by_secret(credential, |entry| !entry.is_invite()) {
            return Ok(Some(registered.admitted()));
        }
        let Some(secret) = invite else { return Ok(None) };
        if secret == credential || credential.len() < MIN_CREDENTIAL_LENGTH {
            return Ok(None);
        }
        if let Some(pool) = self.pool_with_secret(secret) {
            return self.enrol(&pool, credential, worker).map(Some);
        }
        let Some(invited) = self.find_by_secret(secret, |entry| entry.is_invite() && !entry.has_expired())
        else {
            return Ok(None);
        };
        let admitted = invited.admitted();
        let used_invite = Some(hex::encode(invited.digest));
        self.save(
            digest_of_secret(credential),
            MachineRecord { invite_expires: None, used_invite, ..invited.record },
        )?;
        tracing::info!(machine = admitted.lender.name, "registered");
        Ok(Some(admitted))
    }

    /// Says why the invite with this secret admits no machine.
    pub fn explain_refused_invite(&self, secret: &str) -> &'static str {
        let digest = hex::encode(digest_of_secret(secret));
        if self.machines.lock().values().any(|entry| entry.record.used_invite.as_ref() == Some(&digest)) {
            "the invite has been used already. If you did not use it, tell the hub's operator"
        } else if self.find_by_secret(secret, MachineEntry::has_expired).is_some() {
            "the invite has expired, since it lasts only ten minutes. Ask for a new one"
        } else {
            "the hub no longer has this invite: a newer one replaced it, or its machine or pool was removed. Ask for a new one"
        }
    }

    /// Changes the given parts of a machine's level. Returns once a connected lender has applied it.
    pub fn set_level(
        &self,
        name: &str,
        screen: Option<Option<Access>>,
        isolated: Option<bool>,
    ) -> Result<(), Refusal> {
        let changing = self.change_lock.lock();
        if self.is_pool(pool_of(name).unwrap_or(name)) {
            return Err(Reason::InvalidRequest.because(
                "a pool always lends isolated desktops and no screen. `handrail machines revoke` ends it",
            ));
        }
        let entry = self.find_by_name(name)?;
        let lender = entry.lender();
        let before = entry.record.level;
        let level = Grant::new(screen.unwrap_or(before.screen), isolated.unwrap_or(before.isolated));
        self.save(entry.digest, MachineRecord { level, ..entry.record })?;
        drop(changing);
        self.send_policy(&lender);
        let barred =
            self.sessions.handle(HubEvent::LevelChanged { registration: lender.registration, level });
        if let Some(connection) = entry.connection {
            let done = connection.send_command(|call| ToLender::CatchUp { call });
            if let Err(error) = done.recv_timeout(limits::CLEANUP) {
                // Its policy then goes stale, which pauses its sessions.
                tracing::warn!(machine = name, "the lender did not confirm its new level: {error}");
            }
        }
        self.host.sessions.wait_until_ended(&barred);
        Ok(())
    }

    /// Revokes a machine, a pool or a worker. Its sessions are fenced whether or not the store can then forget it.
    pub fn revoke(&self, name: &str) -> Result<OwnerStatus, Refusal> {
        let _changing = self.change_lock.lock();
        let held = if self.is_pool(name) { self.revoke_pool(name)? } else { self.remove(name, "revoked")? };
        Ok(self.host.sessions.status_of(&held))
    }

    /// Removes a machine, logs why, and returns the sessions that it had. The caller holds the lock on changes.
    pub fn remove(&self, name: &str, why: &str) -> Result<Vec<SessionId>, Refusal> {
        let held = self.evict(self.find_by_name(name)?);
        tracing::info!(machine = name, "{why}");
        self.sessions.remove_machine(name)?;
        Ok(held)
    }

    /// Takes a machine out of memory, and ends its connection and its sessions. Returns those.
    pub fn evict(&self, entry: MachineEntry) -> Vec<SessionId> {
        self.machines.lock().remove(&entry.record.name);
        let registration = entry.record.registration;
        let held = self.sessions.handle(match pool_of(&entry.record.name) {
            Some(_) => HubEvent::WorkerGone { registration },
            None => HubEvent::Revoked { registration },
        });
        if let Some(connection) = entry.connection {
            connection.send_revoked();
        }
        // It will never report that they have ended, which is when a picture is otherwise dropped.
        for session in &held {
            self.pictures.remove(session);
        }
        held
    }

    /// Records the ceiling that a lender has stated.
    pub fn set_ceiling(&self, lender: &Lender, ceiling: Grant) {
        let _changing = self.change_lock.lock();
        let Some(entry) = self.find(lender) else { return };
        if let Err(refusal) =
            self.save(entry.digest, MachineRecord { ceiling: Some(ceiling), ..entry.record })
        {
            // The lender enforces its own ceiling, and states it again twice a second.
            tracing::debug!(machine = lender.name, "its ceiling was not saved: {}", refusal.log_text());
        }
    }

    /// Sends a machine its level. The lock is held meanwhile, so that an older level cannot follow a newer one.
    pub fn send_policy(&self, lender: &Lender) {
        let configured = self.configured_grant();
        if let Some(MachineEntry { record, connection: Some(connection), .. }) =
            self.machines.lock().get(&lender.name)
        {
            connection.send_policy(record.level.within(configured));
        }
    }

    /// Makes this the machine's connection, and closes any earlier one.
    ///
    /// The lender is told what was decided while it was away, before it gets any policy or request.
    pub fn add_connection(&self, lender: &Lender, connection: &Arc<LenderConnection>) {
        let _changing = self.change_lock.lock();
        let mut machines = self.machines.lock();
        let Some(entry) = machines.get_mut(&lender.name) else { return };
        if entry.record.registration != lender.registration {
            return;
        }
        if let Some(earlier) = entry.connection.replace(connection.clone()) {
            earlier.close("the machine has connected again");
        }
        for record in self.sessions.borrowed_from(lender) {
            if record.is_open() {
                connection.request_report(record.id);
            } else {
                let reason = record.state_reason.unwrap_or(Reason::Cancelled);
                connection.send_command(|call| ToLender::End { call, session: record.id, reason });
            }
        }
        connection.send_policy(entry.record.level.within(self.configured_grant()));
        tracing::info!(machine = lender.name, "connected");
    }

    /// Marks a machine as disconnected, unless a later connection has replaced this one.
    pub fn remove_connection(&self, lender: &Lender, connection: &Arc<LenderConnection>) {
        let _changing = self.change_lock.lock();
        let mut machines = self.machines.lock();
        let Some(entry) = machines.get_mut(&lender.name) else { return };
        if entry.connection.take_if(|current| Arc::ptr_eq(current, connection)).is_some() {
            entry.away_since = Instant::now();
            drop(machines);
            self.sessions.handle(HubEvent::Disconnected { registration: lender.registration.clone() });
        }
    }

    /// Returns the entry that has this secret's digest and passes `accept`.
    fn find_by_secret(&self, secret: &str, accept: fn(&MachineEntry) -> bool) -> Option<MachineEntry> {
        let digest = digest_of_secret(secret);
        self.machines.lock().values().find(|entry| entry.digest == digest && accept(entry)).cloned()
    }

    /// Returns the most that this hub's own `config.toml` allows on any machine.
    fn configured_grant(&self) -> Grant {
        Grant::new(Some(self.sessions.last_good_policy().access), true)
    }

    /// Stores a machine's record and then updates its entry, which keeps its connection.
    pub fn save(&self, digest: [u8; 32], record: MachineRecord) -> Result<MachineEntry, Refusal> {
        self.sessions.save_machine(digest, &record)?;
        let mut machines = self.machines.lock();
        let connection = machines.get(&record.name).and_then(|earlier| earlier.connection.clone());
        let entry = MachineEntry { digest, record, connection, away_since: Instant::now() };
        machines.insert(entry.record.name.clone(), entry.clone());
        Ok(entry)
    }
}

impl JoinedMachines for Registry {
    fn send_command(
        &self,
        lender: &Lender,
        session: &SessionId,
        command: LenderCommand,
    ) -> mpsc::Receiver<()> {
        let Some(connection) = self.find(lender).and_then(|entry| entry.connection) else {
            // A receiver without a sender wakes at once.
            return mpsc::channel().1;
        };
        let session = session.clone();
        connection.send_command(|call| match command {
            LenderCommand::End(reason) => ToLender::End { call, session, reason },
            LenderCommand::Pause => ToLender::Pause { call, session },
            LenderCommand::Resume => ToLender::Resume { call, session },
        })
    }

    fn is_registered(&self, lender: &Lender) -> bool {
        self.find(lender).is_some()
    }

    fn machines(&self) -> Vec<Machine> {
        let in_use: HashSet<String> =
            self.sessions.read(|rules| rules.machines_in_use().into_iter().map(String::from).collect());
        let mut listed = Vec::new();
        for (name, entry) in self.machines.lock().iter() {
            if !entry.has_expired() {
                listed.push(entry.describe(!in_use.contains(name)));
            }
        }
        self.mark_workers_without_room(&mut listed);
        listed.extend(self.describe_pools(&listed));
        listed.sort_by(|one, other| one.name.cmp(&other.name));
        listed
    }
}
