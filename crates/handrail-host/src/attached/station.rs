//! The attached display while it has sessions: their shared connections, guardian and ledger.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use handrail_contract::Reason;
use handrail_core::DisplayRecord;
use handrail_desktop::{
    Accessibility, Connections, Deadline, DisplayAddress, DisplayClaim, InputDevices, Offer, Screen, Seat,
    Topology,
};
use handrail_guardian::ledger::Ledger;
use parking_lot::Mutex;

use super::presence::{Member, Presence};
use crate::guardian::Guardian;
use crate::{Host, Result, processes};
use handrail_core::Policy;
use handrail_ipc::unusable;
use handrail_os::random_id;

const CONNECTING_TIME: Duration = Duration::from_secs(3);

pub(crate) struct AttachedDisplay {
    pub record: DisplayRecord,
    pub attended: bool,
    pub offer: Offer,
    pub presence: Arc<Presence>,
    pub seat: Box<dyn Seat>,
    pub screen: Arc<dyn Screen>,
    pub accessibility: Arc<dyn Accessibility>,
    pub guardian: Arc<Guardian>,
    /// As last seen.
    pub topology: Mutex<Topology>,
    pub is_closed: AtomicBool,
    ledger: PathBuf,
    /// A session left that was not proven clean.
    is_in_doubt: AtomicBool,
    /// Given up on closing, not when the last reference goes, so that the next session finds the display free.
    claim: Mutex<Option<Arc<dyn DisplayClaim>>>,
}

impl AttachedDisplay {
    pub fn open(
        host: &Host,
        address: &DisplayAddress,
        claim: Arc<dyn DisplayClaim>,
        trust_xtest: bool,
    ) -> Result<Arc<Self>> {
        let (platform, deadline) = (&host.platform, Deadline::after(CONNECTING_TIME));
        let painter = (!host.serving.unattended).then(super::draw::Painter::new).transpose()?;
        let offer = platform.offer(address, &host.home)?;
        let presence = Arc::new(Presence::new(host.coordinator.clone(), trust_xtest));
        let (for_seat, for_guardian) = (presence.clone(), presence.clone());
        let tell = Box::new(move |event| for_seat.on_seat(event));
        let Connections { screen, seat, accessibility } =
            platform.connect(address, &random_id("x", 16), tell, &deadline)?;
        presence.sees.get_or_init(|| (screen.clone(), seat.secrets()));
        let topology = Mutex::new(seat.topology()?);

        let (name, authority) = (address.name.clone(), address.authority.clone());
        let record =
            DisplayRecord { name, authority, instance: seat.instance().into(), ledger: random_id("d", 12) };
        let ledger = host.home.ledger(&record.ledger)?;
        Ledger::create(&ledger).map_err(|error| unusable(&ledger, &error))?;
        let guardian = host.start_guardian(
            address.clone(),
            ledger.clone(),
            Arc::new(move |event| for_guardian.on_guardian(event)),
        )?;
        let station = Arc::new(Self {
            record,
            attended: !host.serving.unattended,
            offer,
            presence,
            seat,
            screen,
            accessibility,
            guardian,
            topology,
            is_closed: AtomicBool::new(false),
            ledger,
            is_in_doubt: AtomicBool::new(false),
            claim: Mutex::new(Some(claim)),
        });
        let for_watch = station.clone();
        std::thread::spawn(move || for_watch.watch(painter));
        Ok(station)
    }

    /// Gives the devices that a Stop will be compared with.
    pub fn check_admission(&self) -> Result<InputDevices> {
        // Each session needs the system's consent for itself, and no other may be there to answer the dialog.
        if self.seat.secrets().pixels && !self.presence.members.lock().is_empty() {
            return Err(Reason::DesktopBusy
                .because("a screen that the system's portal shares has one session at a time"));
        }
        let devices = self.screen.devices()?;
        if devices.masters.iter().any(|master| master.to_lowercase().contains("handrail")) {
            return Err(Reason::StrandedInput.because("a master input device bears Handrail's name"));
        }
        // While a session's batch runs, what is held is its own.
        if !self.presence.is_sending() && self.seat.held_input()?.synthetic && !self.presence.is_sending() {
            return Err(
                Reason::StrandedInput.because("a synthetic key or button is already held on the display")
            );
        }
        if self.is_locked()? { Err(Reason::ScreenLocked.into()) } else { Ok(devices) }
    }

    pub fn check_urls_can_be_blocked(&self, policy: &Policy) -> Result<()> {
        if self.seat.secrets().treeless_windows && !policy.blocked_urls.is_empty() {
            return Err(Reason::UnsupportedOperation.because(
                "URLs are blocked here, and this compositor hides a browser that has no tree. Use an isolated desktop",
            ));
        }
        Ok(())
    }

    pub fn leave(&self, member: &Arc<Member>, is_clean: bool) {
        self.presence.members.lock().retain(|other| !Arc::ptr_eq(other, member));
        self.is_in_doubt.fetch_or(!is_clean, Ordering::Relaxed);
    }

    /// Gives the station back if it still has sessions.
    pub fn close_if_empty(self: &Arc<Self>) -> Option<Arc<Self>> {
        if !self.presence.members.lock().is_empty() {
            return Some(self.clone());
        }
        self.is_closed.store(true, Ordering::Relaxed);
        self.claim.lock().take();
        if self.is_in_doubt.load(Ordering::Relaxed) {
            self.guardian.dismiss();
        } else {
            self.guardian.end();
            let process = self.presence.guardian.lock().clone();
            processes::all_gone(process.as_slice(), &Deadline::after(Duration::from_secs(1)));
            // If it stays, it says that nothing is held.
            let _ = std::fs::remove_file(&self.ledger);
        }
        None
    }
}
