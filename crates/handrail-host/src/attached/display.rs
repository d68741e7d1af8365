//! The attached display while it has sessions: their shared connections, guardian and ledger.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use handrail_contract::Reason;
use handrail_core::{DisplayRecord, Rules, SessionId};
use handrail_desktop::{
    Accessibility, Capabilities, Connections, Deadline, DisplayAddress, DisplayClaim, InputDevices, Launcher,
    Platform, Result, Screen, Seat, Topology,
};
use handrail_guardian::ledger::Ledger;
use handrail_ipc::storage_error;
use handrail_os::random_id;
use parking_lot::Mutex;

use super::presence::Presence;
use super::stop_notice::StopNotice;
use crate::coordinator::Coordinator;
use crate::guardian::Guardian;
use crate::processes;

pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// How long the desktop's shell gets to say whether it shows its lock screen.
const SHELL_TIMEOUT: Duration = Duration::from_millis(200);
/// How long the panel gets to show again after something has covered it, and how often to look meanwhile.
const PANEL_RAISING_TIME: Duration = Duration::from_secs(1);
const PANEL_POLL_INTERVAL: Duration = Duration::from_millis(20);
const GUARDIAN_EXIT_TIMEOUT: Duration = Duration::from_secs(1);

/// The display that is open, if any. It is locked while a session joins or leaves.
pub(super) type CurrentDisplay = Arc<Mutex<Option<Arc<AttachedDisplay>>>>;

/// The owner's display, from its first session until its last has left.
pub(super) struct AttachedDisplay {
    pub coordinator: Arc<Coordinator>,
    pub record: DisplayRecord,
    pub capabilities: Capabilities,
    pub presence: Arc<Presence>,
    pub seat: Box<dyn Seat>,
    pub screen: Arc<dyn Screen>,
    pub accessibility: Arc<dyn Accessibility>,
    pub launcher: Option<Box<dyn Launcher>>,
    pub guardian: Arc<Guardian>,
    address: DisplayAddress,
    /// `None` on an unattended display, which has no panel.
    stop_notice: Option<Arc<StopNotice>>,
    /// The monitors as they were last seen. It is locked after the rules, never before them.
    topology: Mutex<Topology>,
    ledger: PathBuf,
    is_closed: AtomicBool,
    /// A session has left that was not proven clean.
    may_hold_input: AtomicBool,
    /// It is given up on closing, and not when the last reference goes, so that the next session finds the display free.
    claim: Mutex<Option<Arc<dyn DisplayClaim>>>,
}

impl AttachedDisplay {
    /// Connects to a display that has been claimed, and starts its guardian with a new ledger.
    pub fn open(
        coordinator: &Arc<Coordinator>,
        platform: &Arc<dyn Platform>,
        address: &DisplayAddress,
        claim: Arc<dyn DisplayClaim>,
        trust_xtest: bool,
        stop_notice: Option<Arc<StopNotice>>,
    ) -> Result<Arc<Self>> {
        let deadline = Deadline::after(CONNECT_TIMEOUT);
        let capabilities = platform.capabilities(address)?;
        let has_uncertain_clicks = trust_xtest || !capabilities.identifies_input;
        let presence = Arc::new(Presence::new(coordinator.clone(), has_uncertain_clicks));
        let for_seat = presence.clone();
        let on_seat_event = Box::new(move |event| for_seat.on_seat_event(event));
        let Connections { screen, seat, accessibility, launcher } =
            platform.connect(address, &random_id("x", 16), on_seat_event, &deadline)?;
        presence.set_screen(screen.clone());
        let topology = seat.topology()?;

        let record = DisplayRecord {
            name: address.name.clone(),
            authority: address.authority.clone(),
            instance: seat.instance().into(),
            ledger: random_id("d", 12),
        };
        let ledger = coordinator.home.ledger_path(&record.ledger)?;
        Ledger::create(&ledger).map_err(|error| storage_error(&ledger, &error))?;
        let for_guardian = presence.clone();
        let observer = Arc::new(move |event| for_guardian.on_guardian_event(event));
        let guardian = Guardian::start(platform.clone(), address.clone(), ledger.clone(), observer)?;
        Ok(Arc::new(Self {
            coordinator: coordinator.clone(),
            record,
            capabilities,
            presence,
            seat,
            screen,
            accessibility,
            launcher,
            guardian,
            address: address.clone(),
            stop_notice,
            topology: Mutex::new(topology),
            ledger,
            is_closed: AtomicBool::new(false),
            may_hold_input: AtomicBool::new(false),
            claim: Mutex::new(Some(claim)),
        }))
    }

    /// Refuses a display that is locked, or on which input is stranded. Returns the devices that a Stop will be compared with.
    pub fn check_admission(&self) -> Result<InputDevices> {
        let devices = self.screen.devices()?;
        if devices.masters.iter().any(|master| master.to_lowercase().contains("handrail")) {
            return Err(Reason::StrandedInput.because("a master input device bears Handrail's name"));
        }
        // While a session's batch runs, what is held is its own. One may begin or end while the display is asked.
        let is_sending = || self.coordinator.read(Rules::is_sending_on_display);
        if !is_sending() && self.seat.held_input()?.synthetic && !is_sending() {
            return Err(
                Reason::StrandedInput.because("a synthetic key or button is already held on the display")
            );
        }
        if self.is_locked()? {
            return Err(Reason::ScreenLocked.into());
        }
        Ok(devices)
    }

    /// Fences the sessions for a lock or a change of monitors that has not been noticed yet. Returns true if the screen is locked.
    pub fn refresh(&self) -> Result<bool> {
        let is_locked = self.is_locked()?;
        if is_locked {
            self.presence.pause_all(Reason::ScreenLocked);
        }
        let latest = self.seat.topology()?;
        self.coordinator.decide(|rules, _| {
            let mut topology = self.topology.lock();
            if *topology != latest {
                for id in self.presence.sessions() {
                    rules.handle_topology_change(&id, &latest.monitors);
                }
                *topology = latest;
            }
        });
        Ok(is_locked)
    }

    /// Waits until the panel can be seen, if the display has one, and pauses the sessions if it stays hidden.
    pub fn pause_if_panel_is_hidden(&self) -> Result<()> {
        let deadline = Deadline::after(PANEL_RAISING_TIME);
        while self.stop_notice.is_some() && !self.seat.is_panel_visible()? && !self.refresh()? {
            self.seat.stack_panel(true)?;
            if !deadline.sleep(PANEL_POLL_INTERVAL) {
                self.presence.pause_all(Reason::IndicatorLost);
                break;
            }
        }
        Ok(())
    }

    /// Returns the monitors and the scale, as they were last seen.
    pub fn topology(&self) -> Topology {
        self.topology.lock().clone()
    }

    /// Whether the last session has left.
    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Relaxed)
    }

    /// Takes a session off the display. `is_clean` says whether it was proven to have left nothing held.
    pub fn remove_session(&self, id: &SessionId, is_clean: bool) {
        if let (Some(requester), Some(notice)) = (self.presence.remove_requester(id), &self.stop_notice) {
            notice.add(requester);
        }
        if !is_clean {
            self.may_hold_input.store(true, Ordering::Relaxed);
        }
    }

    /// Closes the display if it has no sessions, and otherwise returns it.
    pub fn close_if_empty(self: &Arc<Self>) -> Option<Arc<Self>> {
        if !self.presence.sessions().is_empty() {
            return Some(self.clone());
        }
        self.is_closed.store(true, Ordering::Relaxed);
        self.claim.lock().take();
        if self.may_hold_input.load(Ordering::Relaxed) {
            self.guardian.detach();
        } else {
            self.guardian.kill();
            let process = self.presence.guardian_process();
            processes::wait_until_gone(process.as_slice(), &Deadline::after(GUARDIAN_EXIT_TIMEOUT));
            // A ledger that cannot be removed does no harm, because it says that nothing is held.
            let _ = std::fs::remove_file(&self.ledger);
        }
        if let Some(notice) = &self.stop_notice {
            notice.show(self.address.clone(), self.presence.has_uncertain_clicks);
        }
        None
    }

    /// Whether the display server or the desktop's shell shows a lock screen.
    fn is_locked(&self) -> Result<bool> {
        Ok(self.seat.is_locked()? || self.accessibility.shell_is_locked(&Deadline::after(SHELL_TIMEOUT)))
    }
}
