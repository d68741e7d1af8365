//! A session's isolated desktop, from before it starts until it is destroyed.

use std::io;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use handrail_contract::{Cleanup, Reason};
use handrail_core::SessionRecord;
use handrail_desktop::{Deadline, DisplayAddress, InputDevices, Sockets};
use handrail_guardian::ledger::Ledger;
use handrail_sandbox::{DISPLAY_SOCKET, PinnedSocket, Root, SESSION_BUS, Sandbox, Spec};
use parking_lot::Mutex;

use crate::call::Lease;
use crate::desktop::{Desktop, DesktopBackend};
use crate::guardian::GuardianEvent;
use crate::slot::{DesktopHandle, cleanup_of};
use crate::{Host, Result, processes};
use handrail_ipc::unusable;

const START_TIME: Duration = Duration::from_secs(20);
/// After this the desktop is destroyed unmeasured, which releases everything too.
const MEASURING_TIME: Duration = Duration::from_secs(2);

pub(crate) struct IsolatedSlot {
    ledger: PathBuf,
    starting: Mutex<()>,
    sandbox: OnceLock<Arc<Sandbox>>,
    desktop: OnceLock<Arc<Desktop>>,
    devices_at_start: OnceLock<InputDevices>,
    /// Pinned before any application runs, so that none can point a later guardian at another display.
    display: OnceLock<PinnedSocket>,
}

struct InsideSockets(Arc<Root>);

impl Sockets for InsideSockets {
    fn connect(&self, path: &Path) -> io::Result<UnixStream> {
        UnixStream::connect(self.0.socket(path)?.path())
    }

    /// Its abstract sockets are in its own network namespace, and the name would reach the host's.
    fn connect_abstract(&self, _: &[u8]) -> io::Result<UnixStream> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn user(&self) -> u32 {
        handrail_sandbox::USER
    }
}

impl IsolatedSlot {
    pub fn new(ledger: PathBuf) -> Self {
        Self {
            ledger,
            starting: Mutex::new(()),
            sandbox: OnceLock::new(),
            desktop: OnceLock::new(),
            devices_at_start: OnceLock::new(),
            display: OnceLock::new(),
        }
    }

    /// A pause does not cut this short: the desktop lives on, to be resumed. An ending does, by destroying it.
    pub fn start(&self, spec: &Spec, host: &Host, lease: &Lease) -> Result<Arc<Desktop>> {
        let _starting = self.starting.lock();
        if !lease
            .coordinator
            .look(|state| state.rules.record(&lease.session).is_some_and(SessionRecord::is_open))
        {
            return Err(Reason::Cancelled.into());
        }
        let deadline = Deadline::after(START_TIME);
        Ledger::create(&self.ledger).map_err(|error| unusable(&self.ledger, &error))?;

        let (coordinator, session) = (lease.coordinator.clone(), lease.session.clone());
        let report = Arc::new(move |event| match event {
            GuardianEvent::Started(pid) => {
                if let Some(process) = processes::identify(pid) {
                    coordinator.decide(|rules, _| rules.handle_process_started(&session, process));
                }
            }
            GuardianEvent::PersonActive => {}
            GuardianEvent::Lost => coordinator.decide(|rules, _| rules.handle_guardian_replaced(&session)),
        });
        // A desktop that ends while it starts is reported by this call, with its cause.
        let is_up = Arc::new(OnceLock::new());
        let (coordinator, session, was_up) =
            (lease.coordinator.clone(), lease.session.clone(), is_up.clone());
        let on_end = move || {
            if was_up.get().is_some() {
                coordinator.decide(|rules, _| rules.handle_end(&session, Reason::CaptureLost));
            }
        };
        let sandbox = Arc::new(Sandbox::start(spec, on_end)?);
        self.sandbox.get_or_init(|| sandbox.clone());
        let record = |pids: &[i32]| {
            lease.decide(|rules, _| {
                for process in pids.iter().copied().filter_map(processes::identify) {
                    rules.handle_process_started(&lease.session, process);
                }
            })
        };
        let first = sandbox.pids();
        record(&first);
        let files = Arc::new(sandbox.wait_until_ready(spec)?);
        record(&sandbox.pids()[first.len()..]);
        is_up.get_or_init(|| ());
        let socket = files.socket(DISPLAY_SOCKET.as_ref()).map_err(|_| Reason::CaptureLost)?;
        let name = self.display.get_or_init(|| socket).path().to_string_lossy().into_owned();
        let display =
            DisplayAddress { name, authority: None, session_bus: Some(format!("unix:path={SESSION_BUS}")) };
        let (screen, accessibility) =
            host.platform.connect_inside(&display, Arc::new(InsideSockets(files.clone())), &deadline)?;
        let devices = screen.devices()?;
        self.devices_at_start.get_or_init(|| devices);
        let guardian = host.start_guardian(display, self.ledger.clone(), report)?;
        let desktop =
            Desktop::new(DesktopBackend::Isolated { sandbox, files }, screen, accessibility, guardian);
        Ok(self.desktop.get_or_init(|| Arc::new(desktop)).clone())
    }
}

impl DesktopHandle for IsolatedSlot {
    fn desktop(&self) -> Option<&Arc<Desktop>> {
        self.desktop.get()
    }

    fn destroy(&self, deadline: &Deadline) -> Cleanup {
        let destroy_sandbox = || {
            let time_left = deadline.at.saturating_duration_since(Instant::now());
            self.sandbox.get().map(|sandbox| sandbox.destroy(time_left))
        };
        if self.desktop().is_none() {
            destroy_sandbox();
        }
        let _started = self.starting.try_lock_until(deadline.at);
        let cleanup = match self.desktop().zip(self.devices_at_start.get()) {
            Some((desktop, at_start)) => {
                let findings = desktop.guardian.inspect(&deadline.limited_to(MEASURING_TIME));
                desktop.guardian.end();
                cleanup_of(findings, || Ok(desktop.screen.devices()?.is_unchanged_since(at_start)))
            }
            None => {
                let mut cleanup = cleanup_of(None, || Ok(true));
                cleanup
                    .checks
                    .values_mut()
                    .for_each(|cause| *cause = "the desktop had not finished starting".into());
                cleanup
            }
        };
        destroy_sandbox();
        cleanup
    }
}
