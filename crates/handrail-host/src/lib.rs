//! Internal to Handrail, with no stable interface: runs sessions.
//!
//! It tells the rules what happens, carries out their orders, and supervises desktops and guardians. Calls
//! block, and any number may run at once.

mod act;
mod attached;
mod batch;
mod cache;
mod call;
mod coordinator;
mod describing;
mod desktop;
mod export;
mod guardian;
mod hub_sessions;
#[cfg(target_os = "linux")]
mod isolated;
mod joined_machines;
mod launch;
mod lender_sessions;
mod lending_support;
mod machine;
mod observe;
mod owner;
mod platform;
mod processes;
mod read;
mod reading;
mod recovery;
mod session;
mod settling;
mod slot;
mod storage;
mod tokens;
mod transfer;
mod url_policy;
mod vendor_calls;
mod watch;

use std::sync::Arc;

use handrail_contract::Refusal;
use handrail_core::{RecoveryAction, Token};
use handrail_ipc::Home;
use handrail_store::{DigestKey, Store};
use parking_lot::Mutex;

pub use attached::DisplayOptions;
pub use call::{Call, Client, Peer};
pub use hub_sessions::HubSessions;
pub use joined_machines::{JoinedMachines, LenderCommand};
pub use lender_sessions::LenderSessions;
pub use machine::Machine;
pub use platform::Platform;
pub use processes::TcpEndpoints;
pub use storage::check_storage;
pub use transfer::{FileReader, FileWriter, check_file_size};
pub use vendor_calls::{CallOutcome, PicturePolicy, VendorAction, VendorCall, check_ids};

use crate::coordinator::Coordinator;

pub type Result<T> = std::result::Result<T, Refusal>;

pub struct Host {
    coordinator: Arc<Coordinator>,
    home: Home,
    platform: Arc<dyn Platform>,
    digest_key: DigestKey,
    bearers: Mutex<tokens::Bearers>,
    serving: DisplayOptions,
    display: Arc<Mutex<attached::Display>>,
}

impl Host {
    /// Opens the store and settles what an earlier service left. The caller must be the only service of `home`.
    pub fn open(home: Home, platform: Arc<dyn Platform>, serving: DisplayOptions) -> Result<Self> {
        const CLOSED_SESSIONS_LISTED: u32 = 10;
        let mut store = Store::open(&home.state)?;
        let digest_key = DigestKey::load_or_create(&home.state)?;
        store.mark_unfinished_acts_unknown()?;
        let records = store.recent_sessions(CLOSED_SESSIONS_LISTED)?;
        let host = Self {
            bearers: Mutex::new(store.tokens()?.into_iter().collect()),
            coordinator: Coordinator::start(store, home.clone())?,
            home,
            platform,
            digest_key,
            serving,
            display: Arc::default(),
        };
        host.claim_unattended_display()?;
        if host.coordinator.look(|state| state.rules.is_enabled()) {
            host.purge_evidence();
        }
        for record in records {
            if record.lender.is_some() {
                host.coordinator.decide(|rules, now| rules.handle_restore(now, record));
                continue;
            }
            let (id, generation) = host.coordinator.decide(|rules, now| {
                let id = record.id.clone();
                rules.handle_restore(now, record);
                let generation = rules.record(&id).map_or(0, |restored| restored.generation);
                (id, generation)
            });
            if let Err(refusal) = host.remedy(&Token::owner(), &id, generation, &RecoveryAction::Recover) {
                tracing::warn!(session = %id, reason = %refusal.reason, "quarantined at start-up");
            }
        }
        Ok(host)
    }
}
