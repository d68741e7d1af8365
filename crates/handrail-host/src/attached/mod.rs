//! Sessions on the owner's own screen.

mod cards;
mod consented;
mod draw;
mod presence;
mod slot;
mod station;
mod watch;

use std::sync::Arc;

use handrail_contract::{Access, Reason, Reply, SessionState, limits};
use handrail_core::{SessionId, SessionRecord};
use handrail_desktop::{DisplayAddress, DisplayClaim, Window};

use self::consented::Consented;
pub(crate) use self::presence::Member;
use self::slot::AttachedSlot;
pub(crate) use self::station::AttachedDisplay;
use crate::desktop::{Desktop, DesktopBackend};
use crate::observe::ObserveOptions;
use handrail_ipc::config::Config;

use crate::{Call, Host, Result, processes};
use handrail_ipc::LoginEnvironment;

/// Parts of the class names of windows that ask for the system's own permissions and secrets.
const SYSTEM_PROMPTS: &[&str] = &[
    "polkit",
    "gcr-prompter",
    "pinentry",
    "ssh-askpass",
    "ksshaskpass",
    "xdg-desktop-portal",
    "impl.portal",
];
/// A browser has this in its title while it shows the console.
const CONSOLE_TITLE: &str = "Handrail console";
/// The display that the service was started on, if any.
#[derive(Clone, Debug, Default)]
pub struct DisplayOptions {
    pub display: Option<String>,
    /// No person is at it, so there is no prompt and no indicator.
    pub unattended: bool,
}

/// The one attached display. Held while a session joins or leaves it.
#[derive(Default)]
pub(crate) struct Display {
    pub station: Option<Arc<AttachedDisplay>>,
    /// Of an unattended display, which is hosted from the service's start to its end.
    pub standing_claim: Option<Arc<dyn DisplayClaim>>,
}

/// What a session's desktop has of the attached display.
pub(crate) struct Attachment {
    pub station: Arc<AttachedDisplay>,
    pub member: Arc<Member>,
    /// The client and the programs that started it.
    agent_programs: Vec<u32>,
}

impl Attachment {
    /// The agent must not approve its own calls, use the console, or answer the system's questions to the owner.
    pub fn is_off_limits(&self, pid: u32, window: Option<&Window>) -> bool {
        let is_prompt = |window: &Window| SYSTEM_PROMPTS.iter().any(|class| window.app.contains(class));
        pid == std::process::id()
            || self.agent_programs.contains(&pid)
            || window.is_some_and(|window| {
                window.protected || is_prompt(window) || window.title.contains(CONSOLE_TITLE)
            })
    }
}

impl Host {
    pub(crate) fn claim_unattended_display(&self) -> Result<()> {
        let DisplayOptions { display: Some(name), unattended: true } = &self.serving else { return Ok(()) };
        let address = LoginEnvironment::of_this_process().address_of(name);
        self.claim(&mut self.display.lock(), &address).map(drop)
    }

    pub(crate) fn attach(
        &self,
        call: &Call,
        wanted: Access,
        purpose: &str,
        config: &Config,
        started: &mut Option<SessionId>,
    ) -> Result<Reply> {
        // A session that is ending may be about to quarantine the display, or to free it.
        self.coordinator.wait_for(&call.deadline(limits::CLEANUP + crate::recovery::DYING_TIME), |state| {
            let is_ending = |it: &&SessionRecord| it.is_attached_here() && it.state == SessionState::Stopping;
            (!state.rules.records().iter().any(is_ending)).then_some(())
        });
        let asking = self
            .coordinator
            .decide(|rules, _| rules.handle_attach_request(call.arrived, &call.caller, wanted))?;
        let id = match asking {
            Some(id) => id,
            None => self.join_display(call, wanted, purpose, config)?,
        };
        *started = Some(id.clone());
        if let Err(refusal) = self.coordinator.save() {
            self.coordinator.decide(|rules, _| rules.handle_end(&id, refusal.reason));
            return Err(refusal);
        }
        let record =
            || self.coordinator.look(|state| state.rules.record(&id).cloned()).ok_or(Reason::NotFound);
        self.coordinator.wait_for(&call.deadline(limits::CONSENT_WAIT), |state| {
            let (record, consent) = state.rules.record(&id).zip(state.rules.consent(&id))?;
            (!record.is_open() || !consent.is_asking(record)).then_some(())
        });
        let mut reply = crate::session::granted(&record()?);
        if record()?.state == SessionState::AwaitingConsent {
            reply.next = Some(Reason::ConsentRequired.next().into());
            return Ok(reply);
        }
        let lease = self.lease_to_read(call, &id)?;
        reply.observation = Some(
            lease
                .desktop()?
                .observe(&lease, &ObserveOptions::default())
                .map_err(|refusal| lease.explain(refusal))?,
        );
        Ok(reply)
    }

    pub(crate) fn display_for(&self, call: &Call, config: &Config) -> Result<DisplayAddress> {
        let named = self.serving.display.as_ref().or(config.attached.display.as_ref());
        let named = named.map(|name| handrail_os::display_named(name));
        let (theirs, own) = (&call.client.login, &LoginEnvironment::of_this_process());
        let login = if theirs.display.is_some() && (named.is_none() || named == theirs.display) {
            theirs
        } else {
            own
        };
        let name = named.or(login.display.clone()).ok_or(Reason::PrerequisiteMissing.because(
            "no display is known: the owner sets `display` under [attached] in config.toml, or DISPLAY or WAYLAND_DISPLAY for this client",
        ))?;
        Ok(login.address_of(&name))
    }

    fn join_display(&self, call: &Call, wanted: Access, purpose: &str, config: &Config) -> Result<SessionId> {
        let address = self.display_for(call, config)?;
        let mut display = self.display.lock();
        let station = match &display.station {
            Some(station) if station.record.name == address.name => station.clone(),
            Some(_) => {
                return Err(Reason::DesktopBusy.because("this service has sessions on another display"));
            }
            None => {
                let claim = self.claim(&mut display, &address)?;
                AttachedDisplay::open(self, &address, claim, config.attached.trust_xtest)?
            }
        };
        let joined = self.seat_session(call, wanted, purpose, &station);
        display.station = station.close_if_empty();
        joined
    }

    fn claim(&self, display: &mut Display, address: &DisplayAddress) -> Result<Arc<dyn DisplayClaim>> {
        if let Some(claim) = display.standing_claim.take().filter(|claim| claim.is_held()) {
            return Ok(display.standing_claim.insert(claim).clone());
        }
        let claim = self.platform.claim(address)?;
        if self.serving.unattended {
            if claim.is_login_seat() {
                return Err(Reason::ConsentRequired
                    .because("people log in on this display, so it cannot be unattended"));
            }
            claim.keep_awake()?;
            display.standing_claim = Some(claim.clone());
        }
        Ok(claim)
    }

    fn seat_session(
        &self,
        call: &Call,
        wanted: Access,
        purpose: &str,
        station: &Arc<AttachedDisplay>,
    ) -> Result<SessionId> {
        let devices_at_start = station.check_admission()?;
        station.check_urls_can_be_blocked(&self.coordinator.policy())?;
        let id = self.new_session_id(call)?;
        let (pid, token) = match &call.client.peer {
            crate::Peer::Process(pid) => (Some(*pid), None),
            crate::Peer::Bearer(token, link) => (link.their_pid(), Some(token.name.clone())),
            crate::Peer::Hub { .. } if !station.attended => {
                return Err(Reason::AccessDenied.because("an unattended display is never lent"));
            }
            crate::Peer::Hub { hub, pid, .. } => (Some(*pid), Some(format!("An agent at {hub}"))),
        };
        let programs = pid.map(processes::lineage).unwrap_or_default();
        let member = Arc::new(Member::new(
            id.clone(),
            token.as_deref(),
            &programs,
            purpose,
            station.seat.topology()?.monitors,
        ));
        let agent_programs = programs.iter().map(|(pid, _)| *pid).collect();
        let desktop = Arc::new(Desktop::new(
            DesktopBackend::Attached(Attachment {
                station: station.clone(),
                member: member.clone(),
                agent_programs,
            }),
            Arc::new(Consented { whole: station.screen.clone(), member: member.clone() }),
            station.accessibility.clone(),
            station.guardian.clone(),
        ));
        let slot = Arc::new(AttachedSlot { desktop, display: self.display.clone(), devices_at_start });
        self.coordinator.update(|state, now| {
            let mut record = SessionRecord::new(id.clone(), call.caller.clone(), wanted);
            record.processes.extend(station.presence.guardian.lock().clone());
            let admitted = state.rules.handle_attach(
                now,
                call.arrived,
                record,
                station.record.clone(),
                station.attended,
            )?;
            if admitted == id {
                state.desktops.insert(id, slot);
                station.presence.members.lock().push(member);
            }
            Ok(admitted)
        })
    }
}
