//! Starting a session on an isolated desktop.

use std::sync::Arc;
use std::time::Duration;

use handrail_contract::{Access, LimitKind, Reason, Reply, SessionRequest, limits};
use handrail_core::SessionId;
use handrail_core::plan::{check_limit, split_command};
use handrail_desktop::{Isolation, Permit, Platform, Result, SandboxSpec};
use handrail_executor::ObserveOptions;
use handrail_executor::ports::Lease as _;
use handrail_ipc::config::{Isolated, MIN_DESKTOP_EDGE};

use super::handle::IsolatedHandle;
use crate::call::Call;
use crate::coordinator::Coordinator;
use crate::desktop_handle::DesktopHandle as _;
use crate::lease::CallLease;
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
        let access = config.sandbox_access().union(&call.client().sandbox_access)?;
        let size =
            check_size(request.width.unwrap_or(config.width), request.height.unwrap_or(config.height))?;
        isolation.check_access(&access)?;
        let state = &coordinator.home.state;
        let private = state.canonicalize().unwrap_or_else(|_| state.clone());
        Ok(Self {
            coordinator,
            call,
            spec: SandboxSpec { size, access, private },
            app,
            max_desktops: config.max_desktops as usize,
        })
    }

    /// Admits the session, starts its desktop and its application, and replies with the first observation.
    ///
    /// `started` gets the id once the session has been admitted.
    pub fn run(
        self,
        platform: &Arc<dyn Platform>,
        id: &SessionId,
        access: Access,
        started: &mut Option<SessionId>,
    ) -> Result<Reply> {
        let Self { coordinator, call, .. } = self;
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
            // The permit is taken now, because a pause while the desktop starts must not leave it without its application.
            let permit = state.rules.permit_first_launch(lease)?;
            state.desktops.insert(id.clone(), handle.clone());
            Result::Ok((CallLease::register(coordinator, state, call, id, lease), permit))
        })?;
        *started = Some(id.clone());

        let refusal = match self.start_and_observe(platform, &handle, &lease, permit) {
            Ok(reply) => return Ok(reply),
            Err(refusal) => lease.explain(refusal),
        };
        if refusal.reason == Reason::UserPaused && handle.desktop().is_some() {
            return Err(refusal);
        }
        // The agent never got to use this desktop, so it would not know to stop it.
        coordinator.decide(|rules, _| rules.handle_end(id, refusal.reason));
        drop(lease);
        Sessions::new(coordinator.clone()).wait_until_ended(std::slice::from_ref(id));
        Err(refusal)
    }

    /// Starts the desktop of an admitted session, launches its application, and observes.
    fn start_and_observe(
        &self,
        platform: &Arc<dyn Platform>,
        handle: &IsolatedHandle,
        lease: &CallLease,
        permit: Permit,
    ) -> Result<Reply> {
        self.coordinator.store.flush().wait()?;
        let desktop = handle.start(self.coordinator, platform, &self.spec, &lease.session)?;
        let desktop = &desktop.executor;
        let deadline = self.call.deadline(FIRST_WINDOW_TIMEOUT);
        let mut reply = Reply::default();
        if let Some(command) = &self.app
            && handrail_executor::launch(desktop, permit, command, &deadline, || ())?.is_none()
        {
            reply.detail = Some("the app was started, and has opened no window".into());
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
        if self.spec.access.network {
            reply.network = Some(true);
        }
        if !self.spec.access.ports.is_empty() {
            reply.ports = Some(self.spec.access.ports.clone());
        }
        Ok(reply)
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
