//! Starting a session on an isolated desktop.

mod slot;

use std::sync::Arc;
use std::time::Duration;

use handrail_contract::{Access, LimitKind, Reason, Reply, SessionRequest, limits};
use handrail_core::SessionId;
use handrail_core::plan::{at_most, split_command};
use handrail_os::installation;
use handrail_sandbox::{Share, Spec};

use self::slot::IsolatedSlot;
use crate::observe::ObserveOptions;
use crate::session::granted;
use crate::slot::DesktopHandle as _;
use crate::{Call, Host, Result};
use handrail_ipc::config::{Isolated, LEAST_EDGE};

/// Inside common client time-outs. An application that takes longer shows in a later observation.
const FIRST_WINDOW_TIME: Duration = Duration::from_secs(20);

impl Host {
    pub(crate) fn start_isolated(
        &self,
        call: &Call,
        request: &SessionRequest,
        access: Access,
        isolated: &Isolated,
        started: &mut Option<SessionId>,
    ) -> Result<Reply> {
        let app = request.app.as_deref().map(split_command).transpose()?;
        let reach = isolated.reach().with(&call.client.reach)?;
        let spec = Spec {
            program: (!installation::is_replaced()).then(|| installation::path().into()),
            size: desktop_size(
                request.width.unwrap_or(isolated.width),
                request.height.unwrap_or(isolated.height),
            )?,
            shares: Share::resolve(reach.folders)?,
            network: reach.network,
            ports: reach.ports,
            private: self.home.state.canonicalize().unwrap_or_else(|_| self.home.state.clone()),
        };

        let id = self.new_session_id(call)?;
        let slot = Arc::new(IsolatedSlot::new(self.home.ledger(&id.0)?));
        let lease = self.coordinator.update(|state, now| {
            let lease = state.rules.handle_start(
                now,
                call.arrived,
                id.clone(),
                &call.caller,
                access,
                isolated.max_desktops as usize,
            )?;
            state.desktops.insert(id.clone(), slot.clone());
            Result::Ok(self.hold(state, call, &id, lease, false))
        })?;
        *started = Some(id.clone());
        let first_look = || {
            self.coordinator.save()?;
            let (desktop, deadline) = (slot.start(&spec, self, &lease)?, call.deadline(FIRST_WINDOW_TIME));
            let window = app.as_ref().map(|words| desktop.launch(words, &deadline, || ())).transpose()?;
            let settling = crate::settling::Settling::begin(&*desktop.screen, &deadline, false)?;
            let mut reply = granted(&self.own_record(call, &id)?);
            reply.observation = Some(desktop.observe(
                &lease,
                &ObserveOptions { settling: Some(settling), ..ObserveOptions::default() },
            )?);
            (reply.network, reply.ports) =
                (spec.network.then_some(true), Some(spec.ports.clone()).filter(|it| !it.is_empty()));
            reply.detail =
                (window == Some(None)).then(|| "the app was started, and has opened no window".into());
            Ok(reply)
        };
        match first_look().map_err(|refusal| lease.explain(refusal)) {
            Ok(reply) => {
                tracing::info!(session = %id, "started");
                Ok(reply)
            }
            Err(refusal) if refusal.reason == Reason::UserPaused && slot.desktop().is_some() => Err(refusal),
            Err(refusal) => {
                // The agent never got to use this desktop, so it would not know to stop it.
                lease.decide(|rules, _| rules.handle_end(&id, refusal.reason));
                drop(lease);
                self.wait_until_ended(&[id]);
                Err(refusal)
            }
        }
    }
}

fn desktop_size(width: u32, height: u32) -> Result<[u32; 2]> {
    at_most(LimitKind::Value, width, limits::DESKTOP_WIDTH, "for width")?;
    at_most(LimitKind::Value, height, limits::DESKTOP_HEIGHT, "for height")?;
    if width.min(height) < LEAST_EDGE {
        return Err(Reason::InvalidRequest.because(format!("width and height must be {LEAST_EDGE} or more")));
    }
    Ok([width, height])
}
