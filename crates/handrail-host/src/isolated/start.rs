//! Starting a session on an isolated desktop.

use std::sync::Arc;
use std::time::Duration;

use handrail_contract::{Access, LimitKind, Reason, Reply, SessionRequest, limits};
use handrail_core::plan::{Program, ProgramEnvironment, check_limit, split_command};
use handrail_core::{Description, SessionId};
use handrail_desktop::{Isolation, Permit, Platform, Result, SandboxAccess, SandboxSpec};
use handrail_executor::ports::Lease as _;
use handrail_executor::{LaunchFailure, ObserveOptions};
use handrail_ipc::config::{Isolated, MIN_DESKTOP_EDGE};

use super::handle::IsolatedHandle;
use crate::call::Call;
use crate::coordinator::Coordinator;
use crate::desktop_handle::DesktopHandle as _;
use crate::lease::CallLease;
use crate::profiles::{ProfileClaim, Profiles};
use crate::program_news::add_program_news;
use crate::requester::describe_start;
use crate::sessions::Sessions;

/// How long a start waits for its application's window. It is inside common client time-outs.
///
/// An application that takes longer shows in a later observation.
const FIRST_WINDOW_TIMEOUT: Duration = Duration::from_secs(20);
/// How long to wait before the first observation is tried again.
const RETRY_DELAY: Duration = Duration::from_millis(100);

/// A request for an isolated desktop whose arguments have been checked.
pub(crate) struct IsolatedStart<'a> {
    coordinator: &'a Arc<Coordinator>,
    call: &'a Call,
    spec: SandboxSpec,
    /// The application to launch, as a program and its arguments.
    app: Option<String>,
    max_desktops: usize,
    /// The name of the profile to start from.
    profile: Option<String>,
    keeps_profile: bool,
    description: Description,
}

impl<'a> IsolatedStart<'a> {
    /// Checks the request against the configuration, and starts nothing.
    pub fn prepare(
        coordinator: &'a Arc<Coordinator>,
        isolation: &dyn Isolation,
        call: &'a Call,
        request: &SessionRequest,
        config: &Isolated,
    ) -> Result<Self> {
        let app = request.app.clone();
        // A command line that cannot be read is refused before a desktop is started for it.
        app.as_deref().map(split_command).transpose()?;
        let mut access = config.sandbox_access().union(&call.client().sandbox_access)?;
        access.network |= isolation.always_has_network();
        let size =
            check_size(request.width.unwrap_or(config.width), request.height.unwrap_or(config.height))?;
        if request.keep.is_some() && request.profile.is_none() {
            return Err(Reason::InvalidRequest.because("keep needs profile"));
        }
        let state = &coordinator.home.state;
        let private = state.canonicalize().unwrap_or_else(|_| state.clone());
        let spec = SandboxSpec {
            size,
            access,
            private,
            caps: config.caps(),
            language: config.language.clone(),
            time_zone: config.time_zone.clone(),
            environment: ProgramEnvironment::check(&request.cwd, &request.env)?,
            has_profile: request.profile.is_some(),
            profile: None,
        };
        isolation.check(&spec)?;
        Ok(Self {
            coordinator,
            call,
            spec,
            app,
            max_desktops: config.max_desktops as usize,
            profile: request.profile.clone(),
            keeps_profile: request.keep.unwrap_or(true),
            description: describe_start(&call.client().peer, request),
        })
    }

    /// Admits the session, starts its desktop and its application, and replies with the first observation.
    ///
    /// `started` gets the id once the session has been admitted.
    pub fn run(
        mut self,
        platform: &Arc<dyn Platform>,
        profiles: &Arc<Profiles>,
        id: &SessionId,
        access: Access,
        started: &mut Option<SessionId>,
    ) -> Result<Reply> {
        let Self { coordinator, call, .. } = self;
        let mut reply = Reply::default();
        let mut claim = None;
        if let Some(name) = &self.profile {
            let profile = profiles.open_for(id, &call.caller().principal, name, self.keeps_profile)?;
            self.spec.profile = profile.archive.map(Arc::new);
            claim = profile.claim;
            reply.warnings = profile.warning.map(|warning| vec![warning]);
        }
        let handle = Arc::new(IsolatedHandle::new(coordinator.home.ledger_path(&id.0)?));
        let (lease, permit) = coordinator.update(|state, now| {
            let lease = state.rules.handle_start(
                now,
                call.arrived(),
                id.clone(),
                call.caller(),
                access,
                self.max_desktops,
            )?;
            state.rules.handle_description(id, self.description.clone());
            // The permit is taken now, because a pause while the desktop starts must not leave it without its application.
            let permit = state.rules.permit_first_launch(lease)?;
            state.desktops.insert(id.clone(), handle.clone());
            Result::Ok((CallLease::register(coordinator, state, call, id, lease), permit))
        })?;
        *started = Some(id.clone());

        let Err(failure) = self.start_and_observe(platform, &handle, &lease, permit, claim, &mut reply)
        else {
            return Ok(reply);
        };
        let refusal = lease.explain(failure.refusal);
        if refusal.reason == Reason::UserPaused && handle.desktop().is_some() {
            return Err(refusal);
        }
        let mut reply = Reply::default();
        if lease.check().is_ok() {
            reply.logs = failure.logs;
        }
        // The agent never got to use this desktop, so it would not know to stop it.
        coordinator.decide(|rules, _| rules.handle_end(id, refusal.reason));
        drop(lease);
        let sessions = Sessions::new(coordinator.clone());
        sessions.wait_until_ended(std::slice::from_ref(id));
        sessions.fail(id, &mut reply, refusal);
        Ok(reply)
    }

    /// Starts the desktop of an admitted session, launches its application, and adds the first observation to `reply`.
    fn start_and_observe(
        &self,
        platform: &Arc<dyn Platform>,
        handle: &IsolatedHandle,
        lease: &CallLease,
        permit: Permit,
        claim: Option<ProfileClaim>,
        reply: &mut Reply,
    ) -> std::result::Result<(), LaunchFailure> {
        self.coordinator.store.flush().wait()?;
        let session_desktop = handle.start(self.coordinator, platform, &self.spec, &lease.session, claim)?;
        let desktop = &session_desktop.executor;
        let deadline = self.call.deadline(FIRST_WINDOW_TIMEOUT);
        if let Some(app) = self.app.clone() {
            let program = Program { app, ..Program::default() };
            if handrail_executor::launch(desktop, permit, &program, &deadline, || ())?.is_none() {
                reply.detail =
                    Some("the app was started, and has opened no window. The logs op has its output".into());
            }
        }
        let options = ObserveOptions::after_start(desktop, &deadline)?;
        let mut observed = handrail_executor::observe(desktop, lease, &options);
        // A browser that is still starting may be too slow for the check for blocked URLs, and a failure ends the session.
        while observed.as_ref().is_err_and(|refusal| refusal.reason == Reason::AppUnresponsive)
            && deadline.sleep(RETRY_DELAY)
        {
            observed = handrail_executor::observe(desktop, lease, &options);
        }
        reply.observation = Some(observed?);
        describe_access(reply, &self.spec.access);
        add_program_news(reply, &session_desktop);
        Ok(())
    }
}

/// Tells the agent what its desktop can reach.
fn describe_access(reply: &mut Reply, access: &SandboxAccess) {
    if access.network {
        reply.network = Some(true);
    }
    if !access.ports.is_empty() {
        reply.ports = Some(access.ports.clone());
    }
    if !access.domains.is_empty() {
        reply.domains = Some(access.domains.clone());
    }
    if !access.programs.is_empty() {
        let real_paths = access.programs.iter().filter_map(|folder| folder.canonicalize().ok());
        reply.programs = Some(real_paths.map(|folder| folder.to_string_lossy().into()).collect());
    }
}

/// Checks a desktop's size against the limits, and returns it as width and height.
fn check_size(width: u32, height: u32) -> Result<[u32; 2]> {
    check_limit(LimitKind::Value, width, limits::DESKTOP_WIDTH, "for width")?;
    check_limit(LimitKind::Value, height, limits::DESKTOP_HEIGHT, "for height")?;
    if width.min(height) < MIN_DESKTOP_EDGE {
        return Err(
            Reason::InvalidRequest.because(format!("width and height must be {MIN_DESKTOP_EDGE} or more"))
        );
    }
    Ok([width, height])
}
