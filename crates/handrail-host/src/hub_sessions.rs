//! The hub's access to the rules and the store, for sessions that run on joined machines.

use std::sync::{Arc, Weak};
use std::time::Duration;

use handrail_contract::{Access, ActRequest, Grant, Reason, Receipt, SessionRequest};
use handrail_core::{
    HubEvent, Lender, ObservationId, Policy, Principal, QueuedStart, Rules, SessionId, SessionRecord, Token,
};
use handrail_desktop::Result;
use handrail_ipc::config;
use handrail_os::random_id;
use handrail_store::MachineRecord;

use crate::act::action_kinds;
use crate::call::Call;
use crate::coordinator::Coordinator;
use crate::evidence;
use crate::files::{AuditedExport, FileReader};
use crate::joined_machines::JoinedMachines;
use crate::requester::describe_start;

/// A hub's records of its joined machines and of the sessions that it borrows from them.
#[derive(Clone)]
pub struct HubSessions {
    coordinator: Arc<Coordinator>,
}

impl HubSessions {
    /// Creates a view of the coordinator's state.
    pub(crate) fn new(coordinator: Arc<Coordinator>) -> Self {
        Self { coordinator }
    }

    /// Tells the host how to reach the joined machines. Only the first call counts.
    pub fn set_joined_machines(&self, machines: Weak<dyn JoinedMachines>) {
        self.coordinator.set_joined_machines(machines);
    }

    /// Applies an event. Returns the sessions that a changed level has barred, or that a removed machine had.
    pub fn handle(&self, event: HubEvent) -> Vec<SessionId> {
        self.coordinator.decide(|rules, now| rules.handle_hub_event(now, event))
    }

    /// Records a session durably, before the lender is asked to start it. Returns its id and whether it is new.
    pub fn borrow(
        &self,
        call: &Call,
        lender: Lender,
        request: &SessionRequest,
        access: Access,
    ) -> Result<(SessionId, bool)> {
        let record = SessionRecord { lender: Some(lender.clone()), ..new_record(call, request, access) };
        let new_id = record.id.clone();
        let id = self.coordinator.decide(|rules, now| rules.handle_borrow(now, call.arrived(), record))?;
        self.require_saved(&lender, &new_id)?;
        let is_new = id == new_id;
        Ok((id, is_new))
    }

    /// Waits for a worker of a pool that has room, and records a session on it durably. Returns the two.
    pub fn borrow_from_pool(
        &self,
        call: &Call,
        pool: &str,
        request: &SessionRequest,
        access: Access,
    ) -> Result<(SessionId, Lender)> {
        let settings = self.pool_settings();
        let record = new_record(call, request, access);
        let id = record.id.clone();
        let start = QueuedStart { pool: pool.into(), arrived: call.arrived(), record };
        self.coordinator
            .decide(|rules, now| rules.handle_pool_start(now, start, settings.max_queued as usize))?;
        self.coordinator.wait_while_queued(&id, &call.deadline(self.queue_time_left(call)));
        let Some(lender) = self.coordinator.decide(|rules, _| rules.handle_leave_queue(&id))? else {
            if call.cancellation().is_cancelled() {
                return Err(Reason::Cancelled.into());
            }
            let seconds = settings.queue_time().as_secs();
            return Err(Reason::ResourceExhausted.because(format!(
                "no worker of that pool had room for {seconds} seconds, and nothing was started"
            )));
        };
        self.require_saved(&lender, &id)?;
        Ok((id, lender))
    }

    /// Returns how much longer a start may wait for a worker.
    pub fn queue_time_left(&self, call: &Call) -> Duration {
        self.pool_settings().queue_time().saturating_sub(self.time_since_arrival(call))
    }

    /// Returns how long ago a call reached this service.
    pub fn time_since_arrival(&self, call: &Call) -> Duration {
        self.coordinator.now().saturating_sub(call.arrived())
    }

    /// Waits until a new session's record is on the disk. If that fails, the session is closed as one that never started.
    fn require_saved(&self, lender: &Lender, id: &SessionId) -> Result<()> {
        self.coordinator.store.flush().wait().inspect_err(|_| self.close_unstarted(lender, id))
    }

    /// Closes a session that is known never to have started on its machine.
    pub fn close_unstarted(&self, lender: &Lender, id: &SessionId) {
        let registration = lender.registration.clone();
        self.handle(HubEvent::Reported { registration, session: id.clone(), summary: None });
    }

    /// Waits, up to `timeout`, for as long as a session's record meets a condition.
    pub fn wait_while(
        &self,
        call: &Call,
        id: &SessionId,
        timeout: Duration,
        condition: fn(&SessionRecord) -> bool,
    ) {
        self.coordinator
            .wait_until(&call.deadline(timeout), |rules| !rules.record(id).is_some_and(condition));
    }

    /// Asks the rules a question that changes nothing.
    pub fn read<T>(&self, question: impl FnOnce(&Rules) -> T) -> T {
        self.coordinator.read(question)
    }

    /// Returns the `[pools]` table as it was last read without a mistake.
    pub fn pool_settings(&self) -> config::Pools {
        self.coordinator.settings.current().pools
    }

    /// Notes that a call uses a session. Refuses a session that is not the caller's own.
    pub fn note_call(&self, call: &Call, id: &SessionId) -> Result<()> {
        self.coordinator.decide(|rules, now| rules.handle_borrowed_call(now, call.caller(), id))
    }

    /// Refuses an act that the hub knows cannot run. `level` is the machine's, or why it cannot be reached.
    pub fn check_act(&self, id: &SessionId, request: &ActRequest, level: Result<Grant>) -> Result<()> {
        self.coordinator.read(|rules| rules.check_borrowed_act(id, request, level))
    }

    /// Checks that what the lender read in this generation may still leave the hub.
    pub fn check_delivery(&self, id: &SessionId, generation: u64) -> Result<()> {
        self.coordinator.read(|rules| rules.check_delivery(id, generation))
    }

    /// Returns the records of a machine's sessions that are not closed.
    pub fn borrowed_from(&self, lender: &Lender) -> Vec<SessionRecord> {
        self.coordinator.read(|rules| rules.borrowed_records(&lender.registration).cloned().collect())
    }

    /// Calls `resume` for each of a machine's desktops that only a lost channel or stale policy has paused.
    ///
    /// It runs under the rules' lock and must not block, so that it cannot come after the command for a later Pause.
    pub fn resume_after_lost_channel(&self, lender: &Lender, mut resume: impl FnMut(SessionId)) {
        self.coordinator.read(|rules| {
            for id in rules.sessions_to_resume(&lender.registration) {
                resume(id);
            }
        });
    }

    /// Whether a session is open.
    pub fn is_open(&self, id: &SessionId) -> bool {
        self.coordinator.read(|rules| rules.record(id).is_some_and(SessionRecord::is_open))
    }

    /// Reads the policy from `config.toml` again. Fails if the file has a mistake.
    pub fn reload_policy(&self) -> Result<Policy> {
        Ok(self.coordinator.reload_config()?.policy.clone())
    }

    /// Returns the policy as it was last read without a mistake.
    pub fn last_good_policy(&self) -> Policy {
        self.coordinator.policy()
    }

    /// Adds an act to the hub's timeline, unless it is a duplicate. The receipt that counts is the lender's.
    ///
    /// A vendor's calls have no `request`.
    pub fn audit_act(&self, session: &SessionId, request: Option<&ActRequest>, receipt: &Receipt) {
        if receipt.duplicate {
            return;
        }
        let observation = request.and_then(|request| parse_observation_id(&request.observation));
        let kinds = request.map(action_kinds).unwrap_or_default();
        let (session, receipt) = (session.clone(), receipt.clone());
        // The act has run, so a failure, which is logged, costs only its line in the timeline.
        let _ = self
            .coordinator
            .store
            .run(move |store| store.audit_act(&session, observation.as_ref(), &receipt, &kinds));
    }

    /// Adds a file's `import` to the hub's timeline.
    pub fn audit_import(&self, session: &SessionId, bytes: u64) -> Result<()> {
        let session = session.clone();
        self.coordinator.store.run(move |store| store.audit_file(&session, "import", bytes))
    }

    /// Wraps a file's reader, so that its export shows in the hub's timeline.
    pub fn audit_export(
        &self,
        session: SessionId,
        reader: Box<dyn FileReader>,
    ) -> Result<Box<dyn FileReader>> {
        AuditedExport::begin(self.coordinator.clone(), session, reader)
    }

    /// Keeps the picture that an agent was given of an isolated desktop. That of a lent screen is never kept.
    pub fn keep_evidence(&self, record: &SessionRecord, observation: &str, png: &[u8]) {
        if let Some(observation) = parse_observation_id(observation).filter(|_| !record.is_attached()) {
            evidence::keep(&self.coordinator, &record.id, &observation, png);
        }
    }

    /// Returns the record of an open, isolated session that this token may watch.
    pub fn watchable_record(&self, token: &Token, id: &SessionId) -> Result<SessionRecord> {
        self.coordinator.read(|rules| rules.watchable_record(token, id).cloned())
    }

    /// Checks that a watcher may go on with what they began in this generation of the session.
    pub fn check_watching(&self, watcher: &Principal, id: &SessionId, generation: u64) -> Result<()> {
        self.coordinator.read(|rules| rules.check_transfer(watcher, id, generation))
    }

    /// Refuses a takeover that may not happen. Returns false if the token holds the desktop and nothing is to change.
    pub fn check_take_over(&self, token: &Token, id: &SessionId, generation: Option<u64>) -> Result<bool> {
        self.coordinator.read(|rules| rules.check_take_over(token, id, generation))
    }

    /// Notes who holds a desktop, whose takeover began this generation on its lender.
    pub fn note_taken_over(&self, token: &Token, id: &SessionId, generation: u64) {
        self.coordinator.decide(|rules, _| rules.handle_taken_over(token, id, generation));
    }

    /// Refuses a token that does not hold the desktop in this generation.
    pub fn check_holds(&self, token: &Token, id: &SessionId, generation: u64) -> Result<()> {
        self.coordinator.read(|rules| rules.check_holds(token, id, generation))
    }

    /// Reads the stored machines, each with the digest of its credential or invite.
    pub fn load_machines(&self) -> Result<Vec<([u8; 32], MachineRecord)>> {
        self.coordinator.store.run(|store| store.machines())
    }

    /// Stores a machine with the digest of its credential or invite.
    pub fn save_machine(&self, digest: [u8; 32], machine: &MachineRecord) -> Result<()> {
        let machine = machine.clone();
        self.coordinator.store.run(move |store| store.save_machine(digest, &machine))
    }

    /// Removes a machine from the store.
    pub fn remove_machine(&self, name: &str) -> Result<()> {
        let name = name.to_owned();
        self.coordinator.store.run(move |store| store.remove_machine(&name))
    }

    /// Reads the stored pools, each with the digest of its secret.
    pub fn load_pools(&self) -> Result<Vec<(String, [u8; 32])>> {
        self.coordinator.store.run(|store| store.pools())
    }

    /// Stores a pool with the digest of its secret. Returns false, and stores nothing, if that secret has been revoked.
    pub fn save_pool(&self, name: &str, digest: [u8; 32]) -> Result<bool> {
        let name = name.to_owned();
        self.coordinator.store.run(move |store| {
            if store.is_revoked_secret(digest)? {
                return Ok(false);
            }
            store.save_pool(&name, digest).map(|()| true)
        })
    }

    /// Removes a pool and its workers from the store.
    pub fn remove_pool(&self, name: &str) -> Result<()> {
        let name = name.to_owned();
        self.coordinator.store.run(move |store| store.remove_pool(&name))
    }
}

/// Creates the record of a new session that a call asks for, with no lender yet.
fn new_record(call: &Call, request: &SessionRequest, access: Access) -> SessionRecord {
    let mut record = SessionRecord::new(SessionId(random_id("s", 16)), call.caller().clone(), access);
    record.desktop = request.desktop.unwrap_or_default();
    record.description = describe_start(&call.client().peer, request);
    record
}

/// Reads an observation's id from an agent or a lender. Other text must reach neither the audit nor a file's name.
fn parse_observation_id(text: &str) -> Option<ObservationId> {
    let digits = text.strip_prefix("o_")?;
    if digits.len() != 16 || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return None;
    }
    Some(ObservationId(text.into()))
}
