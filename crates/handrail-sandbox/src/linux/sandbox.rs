//! One isolated desktop under bubblewrap, as the service controls it from the outside.

use std::io;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use handrail_contract::{Reason, Refusal};
use handrail_desktop::{
    AppId, AppState, CapHits, CapturedText, Deadline, Invocation, Permit, ProgramLog, Result, Sandbox,
    SandboxConnections, SandboxSpec,
};
use rustix::process::Signal;

use super::caps::{self, CapMonitor};
use super::confinement::Confinement;
use super::init_channel::{self, INIT_TIMEOUT, InitChannel, desktop_ended};
use super::network::{self, Subnet};
use super::paths::{PROXY_ADDRESS, path_with};
use super::processes::ProcessTable;
use super::protocol::InitSettings;
use super::proxy::Proxy;
use super::root::SandboxRoot;
use super::supervisor::{self, ExitSignal, SandboxProcesses};
use super::{ports, prerequisites};

/// How long the X server gets to pass on the request to close every window.
const CLOSING_TIMEOUT: Duration = Duration::from_secs(1);

/// An isolated desktop that runs under bubblewrap. Dropping it ends every process inside.
pub(crate) struct BubblewrapSandbox {
    spec: SandboxSpec,
    processes: SandboxProcesses,
    monitor: Arc<CapMonitor>,
    /// The pid of slirp4netns, once a desktop with a network is ready.
    slirp_pid: OnceLock<i32>,
    proxy: OnceLock<Arc<Proxy>>,
    init: InitChannel,
    exit: Arc<ExitSignal>,
    inside: OnceLock<Inside>,
}

/// The service's ways into a desktop that is ready.
struct Inside {
    root: Arc<SandboxRoot>,
    processes: Arc<ProcessTable>,
}

impl BubblewrapSandbox {
    /// Begins to start a desktop, and returns at once. `on_end` runs when the desktop is gone, with the likely cause.
    pub fn start(
        mut spec: SandboxSpec,
        confinement: &Confinement,
        on_end: Box<dyn FnOnce(Reason) + Send>,
    ) -> Result<Self> {
        let bwrap = prerequisites::require_essentials()?;
        spec.environment.variables.entry("PATH".into()).or_insert_with(|| path_with(&spec.access.programs));
        let exit = Arc::new(ExitSignal::default());
        Self::spawn(&bwrap, spec, confinement, exit.clone(), on_end).map_err(|error| {
            let refusal = match error.kind() {
                io::ErrorKind::UnexpectedEof => explain_failed_start(&exit),
                _ => Reason::PrerequisiteMissing.because(format!("bubblewrap could not be started: {error}")),
            };
            refusal.caused_by(error)
        })
    }

    /// Runs bubblewrap, with a socket to the init process as its standard input.
    fn spawn(
        bwrap: &Path,
        spec: SandboxSpec,
        confinement: &Confinement,
        exit: Arc<ExitSignal>,
        on_end: Box<dyn FnOnce(Reason) + Send>,
    ) -> io::Result<Self> {
        let mut command = confinement.command(bwrap)?;
        let (channel, inside) = init_channel::socket_pair()?;
        command.stdin(OwnedFd::from(inside));
        let monitor = Arc::new(CapMonitor::new(caps::for_this_machine(spec.caps)));
        let ending_monitor = monitor.clone();
        let on_exit = move || {
            on_end(if ending_monitor.finish() { Reason::ResourceExhausted } else { Reason::CaptureLost })
        };
        let processes = supervisor::spawn(command, exit.clone(), Box::new(on_exit))?;
        let init_pidfd = processes.init_pidfd.clone();
        // The kernel then ends every other process inside. It fails only if the init process has ended already.
        let kill_init = move || {
            let _ = rustix::process::pidfd_send_signal(&init_pidfd, Signal::KILL);
        };
        Ok(Self {
            init: InitChannel::new(channel, spec.environment.clone(), kill_init),
            spec,
            processes,
            monitor,
            slirp_pid: OnceLock::new(),
            proxy: OnceLock::new(),
            exit,
            inside: OnceLock::new(),
        })
    }

    /// Sends the init process its settings and its profile, and serves its listeners.
    fn start_init(&self, subnet: Option<Subnet>) -> io::Result<()> {
        let SandboxSpec { access, profile, .. } = &self.spec;
        let mut listeners: Vec<_> =
            access.ports.iter().map(|port| SocketAddrV4::new(Ipv4Addr::LOCALHOST, *port)).collect();
        if !access.domains.is_empty() {
            listeners.push(PROXY_ADDRESS);
        }
        let settings = InitSettings {
            size: self.spec.size,
            listeners,
            name_server: subnet.map(Subnet::name_server),
            time_zone: self.spec.time_zone.clone(),
            limits: self.monitor.confine(self.processes.init_pid),
            has_profile: self.spec.has_profile,
            profile_bytes: profile.as_ref().map_or(Ok(0), |archive| archive.metadata().map(|it| it.len()))?,
            in_own_container: false,
        };
        let mut listeners = self.init.configure(&settings, profile.as_deref())?.into_iter();
        let init_pidfd = &self.processes.init_pidfd;
        let limits = ports::connection_limits();
        for (port, listener) in access.ports.iter().zip(&mut listeners) {
            ports::start_relay(listener, *port, &limits, init_pidfd.clone())?;
        }
        if let Some(listener) = listeners.next() {
            let proxy = Proxy::start(listener, access.domains.clone(), limits, init_pidfd.clone())?;
            self.proxy.get_or_init(|| proxy);
        }
        Ok(())
    }

    /// Opens the ways into a desktop that is ready, and starts to watch its caps.
    fn look_inside(&self) -> io::Result<Inside> {
        let root = SandboxRoot::open(self.processes.init_pid)?;
        let processes = Arc::new(ProcessTable(root.open_folder("/proc")?));
        self.monitor.watch(&root, processes.clone(), self.processes.init_pidfd.clone())?;
        Ok(Inside { root: Arc::new(root), processes })
    }
}

impl Sandbox for BubblewrapSandbox {
    fn pids(&self) -> Vec<i32> {
        let mut pids = vec![self.processes.bubblewrap_pid, self.processes.init_pid];
        pids.extend(self.slirp_pid.get());
        pids
    }

    fn wait_until_ready(&self) -> Result<()> {
        let subnet = if self.spec.access.network { Some(Subnet::choose()?) } else { None };
        match self.start_init(subnet).and_then(|()| self.init.wait_until_ready()) {
            Ok(ready) => ready?,
            Err(error) => {
                self.init.end_desktop();
                let explained = explain_failed_start(&self.exit);
                return Err(self
                    .monitor
                    .check()
                    .since(&CapHits::default())
                    .unwrap_or(explained)
                    .caused_by(error));
            }
        }
        if let Some(subnet) = subnet {
            let slirp_pid = network::connect(subnet, self.processes.init_pid, &self.processes.init_pidfd)?;
            self.slirp_pid.get_or_init(|| slirp_pid);
        }
        let inside = self.look_inside().map_err(|error| desktop_ended().caused_by(error))?;
        self.inside.get_or_init(|| inside);
        Ok(())
    }

    fn connect(&self, deadline: &Deadline) -> Result<SandboxConnections> {
        self.init.connect(self.inside.get().ok_or_else(desktop_ended)?.root.clone(), deadline)
    }

    fn launch(&self, _: Permit, invocation: &Invocation) -> Result<AppId> {
        self.init.launch(invocation)
    }

    fn state_of(&self, app: AppId) -> Result<AppState> {
        self.init.state_of(app)
    }

    fn kill(&self, app: AppId) {
        if let Some(inside) = self.inside.get() {
            inside.processes.kill_group(app.0);
        }
    }

    fn output_of(&self, app: AppId) -> Result<[CapturedText; 2]> {
        self.init.output_of(app)
    }

    fn logs(&self) -> Result<Vec<ProgramLog>> {
        self.init.logs()
    }

    fn cap_hits(&self) -> CapHits {
        self.monitor.check()
    }

    fn take_refused_domains(&self) -> Vec<String> {
        self.proxy.get().map(|proxy| proxy.take_refused()).unwrap_or_default()
    }

    fn end_programs(&self, deadline: &Deadline) {
        let (Some(inside), Some(display)) = (self.inside.get(), self.init.display()) else { return };
        // Applications should not save more slowly because another program spins.
        self.monitor.lift_cpu_cap();
        let closed =
            deadline.limited_to(CLOSING_TIMEOUT).run(move || handrail_x11::close_all_windows(&display));
        inside.processes.end_programs(&closed.and_then(Result::ok).unwrap_or_default(), deadline);
    }

    fn destroy(&self, timeout: Duration) -> bool {
        self.init.end_desktop();
        self.monitor.lift_cpu_cap();
        let is_gone = self.exit.wait(timeout).is_some();
        self.monitor.finish();
        is_gone
    }
}

/// Waits for a desktop that failed to start to exit, and returns a refusal that explains its error output.
///
/// No application has run yet, so the output is not screen content.
fn explain_failed_start(exit: &ExitSignal) -> Refusal {
    let stderr = exit.wait(INIT_TIMEOUT).unwrap_or_default();
    Reason::PrerequisiteMissing.because(prerequisites::explain_failure(&stderr))
}
