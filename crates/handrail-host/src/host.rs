//! Opening and shutting down the host, and the parts that it is made of.

use std::sync::Arc;

use handrail_contract::{Reason, limits};
use handrail_core::{Caller, Origin, RecoveryAction, Rules, SessionRecord, Token};
use handrail_desktop::{Deadline, Platform, Result};
use handrail_ipc::Home;
use handrail_os::threads::Standby;
use handrail_store::DigestKey;

use crate::attached::{DisplayManager, DisplayOptions};
use crate::call::{Call, Client};
use crate::coordinator::Coordinator;
use crate::crash_marker::CrashMarker;
use crate::hub_sessions::HubSessions;
use crate::lender_sessions::LenderSessions;
use crate::live_view::LiveView;
use crate::local_machine::LocalMachine;
use crate::owner::OwnerControls;
use crate::profiles::Profiles;
use crate::recovery::Recovery;
use crate::sessions::Sessions;
use crate::tokens::Tokens;
use crate::{evidence, housekeeping, storage};

/// How many closed sessions are loaded at start-up, for `status` to list.
const CLOSED_SESSIONS_LISTED: u32 = 10;

/// Everything that runs sessions on this machine, with one part for each kind of caller.
pub struct Host {
    /// What agents call.
    pub local: Arc<LocalMachine>,
    /// Status, Pause, Resume, Stop and the audit.
    pub owner: OwnerControls,
    /// The ways out of a quarantine.
    pub recovery: Recovery,
    /// Watching and taking over isolated desktops.
    pub live_view: Arc<LiveView>,
    pub tokens: Tokens,
    pub profiles: Arc<Profiles>,
    /// Looking sessions up, and waiting for them to end.
    pub sessions: Sessions,
    /// Runs the calls that end input, when no other thread can be started.
    pub standby: Standby,
    coordinator: Arc<Coordinator>,
    crash_marker: CrashMarker,
}

impl Host {
    /// Opens the store, and settles what an earlier service left. The caller must be the only service of `home`.
    pub fn open(home: Home, platform: Arc<dyn Platform>, options: DisplayOptions) -> Result<Self> {
        let mut store = storage::open_store(&home)?;
        let digest_key = DigestKey::load_or_create(&home.state)?;
        store.mark_unfinished_acts_unknown()?;
        let records = store.recent_sessions(CLOSED_SESSIONS_LISTED)?;
        let tokens = store.tokens()?;

        let coordinator = Coordinator::start(store, home)?;
        let sessions = Sessions::new(coordinator.clone());
        let displays = Arc::new(DisplayManager::open(coordinator.clone(), platform.clone(), options)?);
        let standby = Standby::start().map_err(|error| Reason::ResourceExhausted.caused_by(error))?;
        housekeeping::start(&coordinator)?;
        let crash_marker = CrashMarker::set(&coordinator.home);
        let warnings = start_up_warnings(&coordinator.home, &crash_marker);
        let profiles = Profiles::open(coordinator.clone());
        let host = Self {
            local: Arc::new(LocalMachine::new(
                coordinator.clone(),
                platform.clone(),
                displays.clone(),
                profiles.clone(),
                digest_key,
            )),
            owner: OwnerControls::new(coordinator.clone(), warnings),
            recovery: Recovery::new(coordinator.clone(), platform, displays),
            live_view: Arc::new(LiveView::new(coordinator.clone())),
            tokens: Tokens::new(coordinator.clone(), tokens),
            profiles,
            sessions,
            standby,
            coordinator,
            crash_marker,
        };
        for record in records {
            host.restore(record);
        }
        if host.coordinator.read(Rules::is_enabled) {
            evidence::purge(&host.coordinator);
        } else {
            evidence::hold_for_quarantines(&host.coordinator);
        }
        host.coordinator.wait_briefly_for_save();
        Ok(host)
    }

    /// Takes a stored session back into memory. One that was left unfinished is closed if it can be shown to be clean.
    fn restore(&self, record: SessionRecord) {
        let id = record.id.clone();
        let is_local = record.lender.is_none();
        let generation = self.coordinator.decide(|rules, now| {
            rules.handle_restore(now, record);
            rules.record(&id).map_or(0, |restored| restored.generation)
        });
        if is_local
            && let Err(refusal) =
                self.recovery.apply(&Token::owner(), &id, generation, &RecoveryAction::Recover)
        {
            tracing::warn!(session = %id, reason = %refusal.reason, "quarantined at start-up");
        }
    }

    /// Returns the locations of the configuration and the state.
    pub fn home(&self) -> &Home {
        &self.coordinator.home
    }

    /// Returns what a hub needs of this host.
    pub fn hub_sessions(&self) -> HubSessions {
        HubSessions::new(self.coordinator.clone())
    }

    /// Returns what a lender needs of this host.
    pub fn lender_sessions(&self) -> LenderSessions {
        LenderSessions::new(self.coordinator.clone())
    }

    /// Begins a call, and notes when it arrived, so that a Stop from then on also stops it.
    pub fn begin_call(&self, caller: Caller, client: Arc<Client>) -> Call {
        Call::new(caller, client, self.coordinator.now())
    }

    /// Ends the call's input at once. Its session stays as it is.
    pub fn cancel(&self, call: &Call) {
        self.coordinator.decide(|rules, _| {
            if let Some(lease) = call.mark_cancelled() {
                rules.handle_cancel(lease);
            }
        });
        self.coordinator.wake_queued_starts();
    }

    /// Ends the sessions of a client whose connection has closed.
    pub fn disconnect(&self, origin: &Origin) {
        self.coordinator.decide(|rules, _| rules.handle_disconnect(origin));
    }

    /// Whether any session still has a desktop.
    pub fn has_desktops(&self) -> bool {
        self.coordinator.has_desktops()
    }

    /// Ends every session, admits no more, and leaves all that is stored in the database's own file.
    pub fn shut_down(&self) {
        let ending: Vec<_> = self.coordinator.decide(|rules, _| {
            rules.handle_shutdown();
            rules.records().iter().map(|record| record.id.clone()).collect()
        });
        self.sessions.wait_until_ended(&ending);
        self.profiles.wait_until_all_saved();
        if self.coordinator.read(Rules::is_enabled) {
            evidence::purge_if_all_closed(&self.coordinator);
        }
        // The store's thread logs a failure. What is in the write-ahead log is not lost by one.
        let store = &self.coordinator.store;
        drop(store.flush());
        let _ = store.submit(|store| store.checkpoint()).wait_until(&Deadline::after(limits::CLEANUP));
        self.crash_marker.clear();
    }
}

/// Returns what the owner should know about how this service found its state folder.
fn start_up_warnings(home: &Home, crash_marker: &CrashMarker) -> Vec<String> {
    let mut warnings = Vec::from_iter(storage::set_aside_warning(home));
    if crash_marker.was_left_behind {
        let log = home.state.join("service.log");
        warnings.push(format!("The last service crashed or was killed. Its log is in {}.", log.display()));
    }
    warnings
}
