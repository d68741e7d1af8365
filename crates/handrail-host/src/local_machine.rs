//! This machine, as agents use it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use handrail_contract::{
    Access, ActRequest, ActionKind, App, DesktopKind, LimitKind, Machine as MachineSummary, ObserveRequest,
    Reason, Refusal, Reply, SessionOp, SessionRequest, SessionState, ToolRequest as _, limits,
};
use handrail_core::plan::{check_limit, check_only_fields, required};
use handrail_core::{LOCAL_MACHINE, ObservationId, SessionId, SessionRecord, Token, pool_of};
use handrail_desktop::{Capabilities, Platform, Result, format_logs};
use handrail_executor::ObserveOptions;
use handrail_executor::ports::Lease as _;
use handrail_ipc::LoginEnvironment;
use handrail_store::DigestKey;

use crate::act::ActRunner;
use crate::attached::DisplayManager;
use crate::call::Call;
use crate::coordinator::Coordinator;
use crate::files::{self, Content, Exports, FileReader, FileTransfers, FileWriter};
use crate::lease::CallLease;
use crate::machine::Machine;
use crate::profiles::Profiles;
use crate::program_news::add_program_news;
use crate::sessions::Sessions;
use crate::start::{SessionStarter, describe_grant, note_pending_answer};
use crate::vendor_calls::{CallOutcome, PicturePolicy, VendorCall, VendorCallRunner};

/// The arguments that `start` takes.
const START_FIELDS: [&str; 12] = [
    "op", "desktop", "machine", "access", "purpose", "app", "width", "height", "profile", "keep", "cwd",
    "env",
];

/// The [`Machine`] that the service itself runs on.
pub struct LocalMachine {
    coordinator: Arc<Coordinator>,
    sessions: Sessions,
    platform: Arc<dyn Platform>,
    displays: Arc<DisplayManager>,
    starter: SessionStarter,
    acts: ActRunner,
    files: FileTransfers,
    exports: Exports,
    profiles: Arc<Profiles>,
}

impl LocalMachine {
    /// Assembles the parts that serve agents' calls.
    pub(crate) fn new(
        coordinator: Arc<Coordinator>,
        platform: Arc<dyn Platform>,
        displays: Arc<DisplayManager>,
        profiles: Arc<Profiles>,
        digest_key: DigestKey,
    ) -> Self {
        Self {
            sessions: Sessions::new(coordinator.clone()),
            starter: SessionStarter::new(
                coordinator.clone(),
                platform.clone(),
                displays.clone(),
                profiles.clone(),
            ),
            acts: ActRunner::new(coordinator.clone(), digest_key),
            files: FileTransfers::new(coordinator.clone()),
            exports: Exports::new(coordinator.clone()),
            profiles,
            coordinator,
            platform,
            displays,
        }
    }

    /// Lists this machine, and then those that have joined it, its pools and their workers.
    pub fn list_machines(&self) -> Vec<MachineSummary> {
        let mut local = MachineSummary::default();
        local.name = LOCAL_MACHINE.into();
        if self.check_offers_isolated().is_ok() {
            local.desktops.push(DesktopKind::Isolated);
        }
        local.desktops.push(DesktopKind::Attached);
        let mut machines = vec![local];
        if let Some(lenders) = self.coordinator.joined_machines() {
            machines.extend(lenders.machines());
        }
        machines
    }

    /// Fails, with the reason, on a system that has no isolated desktops.
    pub fn check_offers_isolated(&self) -> Result<()> {
        self.platform.isolation().map(drop)
    }

    /// Fails, with the remedy, unless an isolated desktop can really be made here.
    pub fn check_makes_desktops(&self) -> Result<()> {
        let config = self.coordinator.reload_config()?;
        self.platform.isolation()?.check_usable(&config.isolated.sandbox_access(), config.isolated.caps())
    }

    /// Lists the applications that an isolated desktop can run with the configuration's folders of programs.
    pub fn installed_apps(&self) -> Vec<App> {
        let programs = self.coordinator.settings.current().isolated.sandbox_access().programs;
        self.platform.isolation().map(|isolation| isolation.installed_apps(&programs)).unwrap_or_default()
    }

    /// Returns how many of a hub's isolated desktops this machine can run at once. It never blocks.
    pub fn lendable_desktops(&self) -> usize {
        let configured = self.coordinator.settings.current().isolated.max_desktops as usize;
        let possible = self.platform.isolation().map_or(0, |isolation| isolation.capacity());
        self.coordinator.read(|rules| rules.lendable_desktops(configured.min(possible)))
    }

    /// Whether a person is at this machine's screen, as there must be for it to be lent.
    pub fn is_attended(&self) -> bool {
        self.displays.is_attended()
    }

    /// Whether a session of a client with this login could find a screen.
    pub fn knows_a_display(&self, login: &LoginEnvironment) -> Result<bool> {
        let config = self.coordinator.reload_config()?;
        Ok(self.displays.address_for(login, &config).is_ok())
    }

    /// Runs the `export` op for a session on any machine. The copy goes to this service's exports folder.
    pub fn export_from(
        &self,
        machine: &dyn Machine,
        call: &Call,
        session: &SessionId,
        request: &SessionRequest,
    ) -> Result<Reply> {
        self.exports.export(machine, call, session, request)
    }

    /// Runs one op of `computer_session`. A start sets `id`.
    fn run_session_op(
        &self,
        call: &Call,
        request: &SessionRequest,
        id: &mut Option<SessionId>,
    ) -> Result<Reply> {
        let fields: &[&str] = match request.op {
            SessionOp::Start => &START_FIELDS,
            SessionOp::Export => &["op", "session", "path"],
            SessionOp::Put => &["op", "session", "path", "text", "base64"],
            SessionOp::Stop | SessionOp::Logs => &["op", "session"],
            _ => &["op", "session", "wait_ms"],
        };
        check_only_fields(request, &request.op.to_string(), fields)?;
        if request.op == SessionOp::Start {
            return self.starter.start(call, request, id);
        }
        if request.op == SessionOp::Status && id.is_none() {
            check_only_fields(request, "status without a session", &["op"])?;
            return Ok(self.overview(call));
        }
        let record = self.sessions.own_record(call, required(id.as_ref(), "session")?)?;
        match request.op {
            SessionOp::Export => self.export_from(self, call, &record.id, request),
            SessionOp::Put => files::put(self, call, &record.id, request),
            SessionOp::Logs => self.logs(call, &record.id),
            SessionOp::Stop => self.stop(&record.id),
            _ => self.status(call, &record, request.wait_ms.unwrap_or(0)),
        }
    }

    /// Returns what the programs of an isolated desktop have printed. Like a picture, that needs a lease.
    fn logs(&self, call: &Call, id: &SessionId) -> Result<Reply> {
        let lease = CallLease::to_read(&self.coordinator, call, id)?;
        let desktop = lease.desktop()?;
        let Some(sandbox) = desktop.executor.sandbox() else {
            return Err(
                Reason::UnsupportedOperation.because("only an isolated desktop keeps its programs' output")
            );
        };
        let mut reply = Reply::default();
        reply.logs = Some(format_logs(&sandbox.logs().map_err(|refusal| lease.explain(refusal))?));
        add_program_news(&mut reply, &desktop);
        lease.check()?;
        Ok(reply)
    }

    /// Ends a session at its agent's request, and fails unless its cleanup is proven and its profile saved.
    fn stop(&self, id: &SessionId) -> Result<Reply> {
        self.coordinator.decide(|rules, _| rules.handle_end(id, Reason::AgentStopped));
        self.sessions.wait_until_ended(std::slice::from_ref(id));
        if self.sessions.record(id)?.state != SessionState::Closed {
            return Err(Reason::Quarantined.into());
        }
        self.profiles.wait_until_saved(id)?;
        Ok(Reply::default())
    }

    /// Describes a session, after waiting up to `wait_ms` for its state or access to differ from `before`.
    fn status(&self, call: &Call, before: &SessionRecord, wait_ms: u32) -> Result<Reply> {
        check_limit(LimitKind::Value, wait_ms.into(), limits::BATCH_MAX.as_millis(), "for wait_ms")?;
        if before.state != SessionState::Closed {
            self.coordinator.wait_until(&call.deadline(Duration::from_millis(wait_ms.into())), |rules| {
                rules
                    .record(&before.id)
                    .is_none_or(|now| now.state != before.state || now.access != before.access)
            });
        }
        let record = self.sessions.record(&before.id)?;
        let desktop = self.coordinator.desktop(&record.id);
        let capabilities = match &desktop {
            Some(desktop) => desktop.executor.capabilities().clone(),
            None => Capabilities::default(),
        };
        let mut reply = Reply::default();
        describe_grant(&mut reply, &record);
        let owner_apps = desktop.and_then(|desktop| desktop.executor.owner_apps());
        let can_launch =
            if record.is_attached() { owner_apps.is_some() } else { record.access == Access::Full };
        reply.capabilities = Some(available_actions(&record, &capabilities, can_launch));
        // What the owner has installed is told only to a session that they have allowed to act.
        if record.state == SessionState::Active && record.access >= Access::Semantic {
            reply.apps = owner_apps.map(|names| names.into_iter().map(app_named).collect());
        }
        self.coordinator.read(|rules| note_pending_answer(&mut reply, rules, &record.id));
        reply.receipt = self.coordinator.store.run(move |store| store.last_receipt(&record.id))?;
        Ok(reply)
    }

    /// Answers a status call that names no session: the caller's machines, the installed apps, and the caller's sessions.
    fn overview(&self, call: &Call) -> Reply {
        let mut machines = self.list_machines();
        machines.retain(|machine| call.reaches(&machine.name) && pool_of(&machine.name).is_none());
        self.coordinator.refresh_config();
        let mut programs = self.coordinator.settings.current().isolated.sandbox_access().programs;
        programs.extend(call.client().sandbox_access.programs.iter().cloned());
        let apps = match self.platform.isolation() {
            Ok(isolation) if call.reaches(LOCAL_MACHINE) => isolation.installed_apps(&programs),
            _ => Vec::new(),
        };
        let sessions = self.coordinator.read(|rules| {
            let own = rules
                .records()
                .into_iter()
                .filter(|record| record.started_by.principal == call.caller().principal);
            own.map(SessionRecord::summary).collect()
        });
        let mut reply = Reply::default();
        reply.machines = Some(machines);
        reply.apps = Some(apps);
        reply.sessions = Some(sessions);
        let profiles = self.profiles.names_of(&call.caller().principal);
        if !profiles.is_empty() {
            reply.profiles = Some(profiles);
        }
        reply
    }

    /// Takes the observation that `computer_observe` asks for.
    fn take_observation(&self, call: &Call, session: &SessionId, request: &ObserveRequest) -> Result<Reply> {
        let lease = CallLease::to_read(&self.coordinator, call, session)?;
        let desktop = lease.desktop()?;
        let options = ObserveOptions::from_request(&desktop.executor, request)?;
        let observation = handrail_executor::observe(&desktop.executor, &lease, &options);
        let mut reply = Reply::default();
        reply.observation = Some(observation.map_err(|refusal| lease.explain(refusal))?);
        add_program_news(&mut reply, &desktop);
        Ok(reply)
    }

    /// Logs the result if it is a failure, and passes it on.
    fn logged<T>(&self, session: &SessionId, result: Result<T>) -> Result<T> {
        if let Err(refusal) = &result {
            self.sessions.log_failure(Some(session), refusal);
        }
        result
    }
}

impl Machine for LocalMachine {
    fn session(&self, call: &Call, request: &SessionRequest) -> Reply {
        let mut id = request.session.clone().map(SessionId);
        let result = self.run_session_op(call, request, &mut id);
        self.sessions.reply(call, id.as_ref(), result)
    }

    fn observe(&self, call: &Call, request: &ObserveRequest) -> Reply {
        let session = SessionId(request.session.clone());
        let result = self.take_observation(call, &session, request);
        self.sessions.reply(call, Some(&session), result)
    }

    fn act(&self, call: &Call, request: &ActRequest) -> Reply {
        self.acts.act(call, request)
    }

    fn refuse_act(&self, call: &Call, request: &ActRequest, refusal: Refusal) -> Reply {
        self.acts.reply(call, request, refusal.into())
    }

    fn receipt(&self, call: &Call, session: &SessionId, observation: &ObservationId) -> Result<Reply> {
        let mut reply = Reply::default();
        reply.receipt = Some(self.logged(session, self.acts.receipt(call, session, observation))?);
        Ok(self.sessions.with_state(call, Some(session), reply))
    }

    fn run_vendor_calls(
        &self,
        call: &Call,
        session: &SessionId,
        calls: &[VendorCall],
        pictures: PicturePolicy,
    ) -> (Reply, Vec<CallOutcome>) {
        VendorCallRunner {
            coordinator: &self.coordinator,
            sessions: &self.sessions,
            acts: &self.acts,
            call,
            session,
            calls,
        }
        .run(pictures)
    }

    fn list_files(&self, call: &Call, token: &Token, session: &SessionId) -> Result<Vec<(PathBuf, u64)>> {
        self.logged(session, self.files.list(call, token, session))
    }

    fn download(
        &self,
        call: &Call,
        token: &Token,
        session: &SessionId,
        path: &str,
        content: Content,
    ) -> Result<Box<dyn FileReader>> {
        self.logged(session, self.files.download(call, token, session, path.as_ref(), content))
    }

    fn upload(
        &self,
        call: &Call,
        token: &Token,
        session: &SessionId,
        path: &str,
        content: Content,
    ) -> Result<Box<dyn FileWriter>> {
        self.logged(session, self.files.upload(call, token, session, path.as_ref(), content))
    }
}

/// Describes one of the owner's applications, which is launched by its name.
fn app_named(name: String) -> App {
    let mut app = App::default();
    app.command = name.clone();
    app.name = name;
    app
}

/// Lists the actions that a session's access and its desktop both allow.
fn available_actions(
    record: &SessionRecord,
    capabilities: &Capabilities,
    can_launch: bool,
) -> Vec<ActionKind> {
    let names = &ActRequest::schema()["properties"]["actions"]["items"]["properties"]["action"]["enum"];
    let mut actions: Vec<ActionKind> =
        serde_json::from_value(names.clone()).expect("the schema lists every action");
    actions.retain(|action| {
        action.least_access() <= record.access
            && capabilities.check(*action).is_ok()
            && (can_launch || *action != ActionKind::Launch)
            && !(record.is_attached() && *action == ActionKind::Run)
    });
    actions
}
