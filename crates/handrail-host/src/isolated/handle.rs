//! A session's isolated desktop, from before it starts until it is destroyed.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use handrail_contract::{Cleanup, Reason};
use handrail_core::{SessionId, SessionRecord};
use handrail_desktop::{
    Capabilities, Deadline, InputDevices, Platform, Result, Sandbox, SandboxConnections, SandboxSpec, Screen,
};
use handrail_executor::{Desktop, DesktopBackend};
use handrail_guardian::ledger::Ledger;
use handrail_ipc::storage_error;
use parking_lot::Mutex;

use crate::coordinator::Coordinator;
use crate::desktop_handle::{DesktopHandle, SessionDesktop, cleanup_report, unmeasured_cleanup};
use crate::guardian::{Guardian, GuardianEvent};
use crate::processes;
use crate::profiles::{ProfileClaim, ProfileWriter};

const START_TIMEOUT: Duration = Duration::from_secs(20);
/// How long the final inspection may take. After that the desktop is destroyed unmeasured, which releases everything too.
const INSPECTION_TIMEOUT: Duration = Duration::from_secs(2);
/// The part of the cleanup's time that is kept for killing the desktop. Programs may use the rest to save a profile.
const KILLING_TIME: Duration = Duration::from_millis(1_500);

/// Owns one isolated desktop. It exists before the desktop does, so that a Stop can reach one that is still starting.
pub(super) struct IsolatedHandle {
    ledger: PathBuf,
    /// Held while the desktop starts.
    starting: Mutex<()>,
    sandbox: OnceLock<Arc<dyn Sandbox>>,
    running: OnceLock<RunningDesktop>,
    /// Saves the home folder, from when a desktop with a profile is running until it has been destroyed.
    profile: Mutex<Option<ProfileWriter>>,
}

/// An isolated desktop that has finished starting.
struct RunningDesktop {
    desktop: Arc<SessionDesktop>,
    screen: Arc<dyn Screen>,
    devices_at_start: InputDevices,
}

impl IsolatedHandle {
    /// Makes a handle with no desktop yet. Its guardians will keep their ledger in this file.
    pub fn new(ledger: PathBuf) -> Self {
        Self {
            ledger,
            starting: Mutex::new(()),
            sandbox: OnceLock::new(),
            running: OnceLock::new(),
            profile: Mutex::new(None),
        }
    }

    /// Starts the sandbox and its guardian, and connects to the desktop.
    ///
    /// A pause does not cut this short, since the desktop lives on to be resumed. An ending does, by destroying it.
    pub fn start(
        &self,
        coordinator: &Arc<Coordinator>,
        platform: &Arc<dyn Platform>,
        spec: &SandboxSpec,
        session: &SessionId,
        claim: Option<ProfileClaim>,
    ) -> Result<Arc<SessionDesktop>> {
        let _starting = self.starting.lock();
        if !coordinator.read(|rules| rules.record(session).is_some_and(SessionRecord::is_open)) {
            return Err(Reason::Cancelled.into());
        }
        let deadline = Deadline::after(START_TIMEOUT);
        Ledger::create(&self.ledger).map_err(|error| storage_error(&self.ledger, &error))?;

        let events = SessionEvents { coordinator: coordinator.clone(), session: session.clone() };
        let sandbox = self.start_sandbox(&**platform, spec, &events)?;
        let SandboxConnections { display, screen, accessibility, home } = sandbox.connect(&deadline)?;
        let devices_at_start = screen.devices()?;
        let observer = Arc::new(move |event| events.on_guardian_event(event));
        let guardian = Guardian::start(platform.clone(), display, self.ledger.clone(), observer)?;
        if let Some(claim) = claim {
            *self.profile.lock() = Some(ProfileWriter::start(claim, home.clone())?);
        }

        let backend = DesktopBackend::Isolated(sandbox);
        let executor =
            Desktop::new(backend, Capabilities::default(), screen.clone(), accessibility, guardian.clone());
        let desktop = Arc::new(SessionDesktop::new(executor, guardian, Some(home)));
        self.running.get_or_init(|| RunningDesktop { desktop: desktop.clone(), screen, devices_at_start });
        Ok(desktop)
    }

    /// Starts the sandbox, records its processes, and waits until it is ready.
    fn start_sandbox(
        &self,
        platform: &dyn Platform,
        spec: &SandboxSpec,
        events: &SessionEvents,
    ) -> Result<Arc<dyn Sandbox>> {
        // A desktop that ends before it is ready is reported by this call, with its cause.
        let is_ready = Arc::new(AtomicBool::new(false));
        let was_ready = is_ready.clone();
        let for_sandbox = events.clone();
        let on_end = move |reason| {
            if was_ready.load(Ordering::SeqCst) {
                for_sandbox.on_desktop_end(reason);
            }
        };
        let sandbox = platform.isolation()?.start(spec, Box::new(on_end))?;
        self.sandbox.get_or_init(|| sandbox.clone());
        let first_pids = sandbox.pids();
        events.record_processes(&first_pids);
        sandbox.wait_until_ready()?;
        events.record_processes(&sandbox.pids()[first_pids.len()..]);
        is_ready.store(true, Ordering::SeqCst);
        Ok(sandbox)
    }

    /// Gives the programs of a desktop with a profile time to save. A browser writes its cookies only now and then.
    fn let_programs_save(&self, deadline: &Deadline) {
        let has_profile = self.profile.lock().is_some();
        if has_profile && let Some(sandbox) = self.sandbox.get() {
            sandbox.end_programs(&Deadline { at: deadline.at - KILLING_TIME, ..deadline.clone() });
        }
    }

    /// Ends every process of the sandbox, if it has been started. Returns false if some may be left.
    fn destroy_sandbox(&self, deadline: &Deadline) -> bool {
        let timeout = deadline.at.saturating_duration_since(Instant::now());
        self.sandbox.get().is_none_or(|sandbox| sandbox.destroy(timeout))
    }
}

impl DesktopHandle for IsolatedHandle {
    fn desktop(&self) -> Option<&Arc<SessionDesktop>> {
        self.running.get().map(|running| &running.desktop)
    }

    fn destroy(&self, deadline: &Deadline) -> Cleanup {
        // Destroying the sandbox is what cuts a start short.
        if self.running.get().is_none() {
            self.destroy_sandbox(deadline);
        }
        let _not_starting = self.starting.try_lock_until(deadline.at);
        let mut cleanup = match self.running.get() {
            Some(RunningDesktop { desktop, screen, devices_at_start }) => {
                let inspection = desktop.guardian.inspect(&deadline.limited_to(INSPECTION_TIMEOUT));
                desktop.guardian.kill();
                cleanup_report(inspection, || Ok(screen.devices()?.is_unchanged_since(devices_at_start)))
            }
            None => unmeasured_cleanup("the desktop had not finished starting"),
        };
        self.let_programs_save(deadline);
        // The processes of a desktop in another container have no ids here, so only its sandbox can tell.
        if !self.destroy_sandbox(deadline) {
            cleanup.complete = Some(false);
        }
        // The final save goes on by itself, since a large one would outlast the time for cleaning up.
        self.profile.lock().take();
        cleanup
    }
}

/// Tells the rules what happens to the processes of one isolated session.
#[derive(Clone)]
struct SessionEvents {
    coordinator: Arc<Coordinator>,
    session: SessionId,
}

impl SessionEvents {
    /// Adds processes to the session's record, and waits for that to be written, so that recovery can look for them.
    fn record_processes(&self, pids: &[i32]) {
        for process in pids.iter().copied().filter_map(processes::identify) {
            self.coordinator.decide(|rules, _| rules.handle_process_started(&self.session, process));
        }
        self.coordinator.wait_briefly_for_save();
    }

    /// Records a new guardian, or fences the session for a lost one.
    fn on_guardian_event(&self, event: GuardianEvent) {
        match event {
            GuardianEvent::Started(pid) => self.record_processes(&[pid]),
            GuardianEvent::PersonActive => {}
            GuardianEvent::Lost => {
                self.coordinator.decide(|rules, _| rules.handle_guardian_replaced(&self.session))
            }
        }
    }

    /// Ends the session, because its desktop has gone.
    fn on_desktop_end(&self, reason: Reason) {
        self.coordinator.decide(|rules, _| rules.handle_end(&self.session, reason));
    }
}
