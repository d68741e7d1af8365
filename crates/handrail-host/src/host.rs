//! Opening and shutting down the host, and the parts that it is made of.

use std::sync::Arc;

use handrail_core::{Caller, Origin, RecoveryAction, Rules, SessionRecord, Token};
use handrail_desktop::{Platform, Result};
use handrail_ipc::Home;
use handrail_store::{DigestKey, Store};

use crate::attached::{DisplayManager, DisplayOptions};
use crate::call::{Call, Client};
use crate::coordinator::Coordinator;
use crate::hub_sessions::HubSessions;
use crate::lender_sessions::LenderSessions;
use crate::live_view::LiveView;
use crate::local_machine::LocalMachine;
use crate::owner::OwnerControls;
use crate::recovery::Recovery;
use crate::sessions::Sessions;
use crate::tokens::Tokens;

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
    pub live_view: LiveView,
    pub tokens: Tokens,
    /// Looking sessions up, and waiting for them to end.
    pub sessions: Sessions,
    coordinator: Arc<Coordinator>,
}

impl Host {
    /// Opens the store, and settles what an earlier service left. The caller must be the only service of `home`.
    pub fn open(home: Home, platform: Arc<dyn Platform>, options: DisplayOptions) -> Result<Self> {
        let mut store = Store::open(&home.state)?;
        let digest_key = DigestKey::load_or_create(&home.state)?;
        store.mark_unfinished_acts_unknown()?;
        let records = store.recent_sessions(CLOSED_SESSIONS_LISTED)?;
        let tokens = store.tokens()?;

        let coordinator = Coordinator::start(store, home)?;
        let sessions = Sessions::new(coordinator.clone());
        let displays = Arc::new(DisplayManager::open(coordinator.clone(), platform.clone(), options)?);
        let host = Self {
            local: Arc::new(LocalMachine::new(
                coordinator.clone(),
                platform.clone(),
                displays.clone(),
                digest_key,
            )),
            owner: OwnerControls::new(coordinator.clone()),
            recovery: Recovery::new(coordinator.clone(), platform, displays),
            live_view: LiveView::new(coordinator.clone()),
            tokens: Tokens::new(coordinator.clone(), tokens),
            sessions,
            coordinator,
        };
        if host.coordinator.read(Rules::is_enabled) {
            host.coordinator.purge_evidence();
        }
        for record in records {
            host.restore(record);
        }
        host.coordinator.store.wait_for_changes();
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
    }

    /// Ends the sessions of a client whose connection has closed.
    pub fn disconnect(&self, origin: &Origin) {
        self.coordinator.decide(|rules, _| rules.handle_disconnect(origin));
    }

    /// Whether any session still has a desktop.
    pub fn has_desktops(&self) -> bool {
        self.coordinator.has_desktops()
    }

    /// Ends every session, and admits no more.
    pub fn shut_down(&self) {
        let ending: Vec<_> = self.coordinator.decide(|rules, _| {
            rules.handle_shutdown();
            rules.records().iter().map(|record| record.id.clone()).collect()
        });
        self.sessions.wait_until_ended(&ending);
        if self.coordinator.read(Rules::is_enabled) {
            self.coordinator.purge_evidence_if_all_closed();
        }
    }
}
