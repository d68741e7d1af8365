//! One isolated desktop, as the service controls it from the outside.

use std::io::{self, BufReader};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use handrail_atspi::Atspi;
use handrail_contract::{Reason, Refusal};
use handrail_desktop::{
    AppId, AppState, Deadline, DisplayAddress, Permit, Result, Sandbox, SandboxConnections,
};
use handrail_os::json_lines;
use handrail_x11::X11Screen;
use parking_lot::Mutex;
use rustix::process::Signal;

use super::confinement::Confinement;
use super::home_folder::SandboxHome;
use super::paths::{DISPLAY_SOCKET, SESSION_BUS_ADDRESS};
use super::protocol::{InitReply, InitRequest};
use super::root::{PinnedSocket, SandboxRoot};
use super::supervisor::{self, ExitSignal, SandboxProcesses};
use super::{browsers, network, ports, prerequisites};

/// How long the init process may take to answer, or to exit after a failed start.
const INIT_TIMEOUT: Duration = Duration::from_secs(20);
/// The desktop's programs can take over its init process, so what comes from it is bounded.
const MAX_REPLY_BYTES: usize = 4096;

/// An isolated desktop that runs under bubblewrap. Dropping it ends every process inside.
pub(crate) struct BubblewrapSandbox {
    confinement: Confinement,
    processes: SandboxProcesses,
    /// The pid of slirp4netns, once a desktop with a network is ready.
    slirp_pid: OnceLock<i32>,
    /// The connection to the init process.
    channel: Mutex<BufReader<UnixStream>>,
    exit: Arc<ExitSignal>,
    /// It is pinned before any application runs, so that none can point a later guardian at another display.
    display_socket: OnceLock<PinnedSocket>,
    /// The root folder, once the desktop is ready.
    root: OnceLock<Arc<SandboxRoot>>,
    /// The home folder, from when the desktop is ready until [`Sandbox::connect`] takes it.
    home: Mutex<Option<SandboxHome>>,
}

impl BubblewrapSandbox {
    /// Begins to start a desktop, and returns at once. `on_end` runs when the desktop is gone, for any cause.
    pub fn start(confinement: Confinement, on_end: Box<dyn FnOnce() + Send>) -> Result<Self> {
        let bwrap = prerequisites::require_essentials()?;
        let exit = Arc::new(ExitSignal::default());
        Self::spawn(&bwrap, confinement, exit.clone(), on_end).map_err(|error| {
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
        confinement: Confinement,
        exit: Arc<ExitSignal>,
        on_end: Box<dyn FnOnce() + Send>,
    ) -> io::Result<Self> {
        let mut command = confinement.command(bwrap)?;
        let (channel, inside) = UnixStream::pair()?;
        channel.set_read_timeout(Some(INIT_TIMEOUT))?;
        channel.set_write_timeout(Some(INIT_TIMEOUT))?;
        command.stdin(OwnedFd::from(inside));
        Ok(Self {
            confinement,
            processes: supervisor::spawn(command, exit.clone(), on_end)?,
            slirp_pid: OnceLock::new(),
            channel: Mutex::new(BufReader::new(channel)),
            exit,
            display_socket: OnceLock::new(),
            root: OnceLock::new(),
            home: Mutex::new(None),
        })
    }

    /// Receives what the init process sends as it starts: the ports' listeners, and then `Ready`.
    fn receive_ready(&self, channel: &mut BufReader<UnixStream>) -> io::Result<()> {
        ports::start_relays(channel.get_ref(), &self.confinement.ports, &self.processes.init_pidfd)?;
        match read_reply(channel)? {
            InitReply::Ready => Ok(()),
            _ => Err(io::Error::other("the init process did not report that it is ready")),
        }
    }

    /// Sends a request to the init process, and returns its reply.
    fn request(&self, request: &InitRequest) -> Result<InitReply> {
        let mut channel = self.channel.lock();
        json_lines::write(channel.get_mut(), request)
            .and_then(|()| read_reply(&mut channel))
            .map_err(|error| desktop_ended().caused_by(error))
    }

    /// Kills the init process, which makes the kernel end every other process inside.
    fn kill(&self) {
        // It fails only if the process has ended already.
        let _ = rustix::process::pidfd_send_signal(&self.processes.init_pidfd, Signal::KILL);
    }
}

impl Sandbox for BubblewrapSandbox {
    fn pids(&self) -> Vec<i32> {
        let mut pids = vec![self.processes.bubblewrap_pid, self.processes.init_pid];
        pids.extend(self.slirp_pid.get());
        pids
    }

    fn wait_until_ready(&self) -> Result<()> {
        let mut channel = self.channel.lock();
        if let Err(error) = self.receive_ready(&mut channel) {
            self.kill();
            return Err(explain_failed_start(&self.exit).caused_by(error));
        }
        if self.confinement.network {
            let slirp_pid = network::connect(self.processes.init_pid, &self.processes.init_pidfd)?;
            self.slirp_pid.get_or_init(|| slirp_pid);
        }
        let ended = |error| desktop_ended().caused_by(error);
        let root = SandboxRoot::open(self.processes.init_pid).map_err(ended)?;
        *self.home.lock() = Some(SandboxHome(root.open_home().map_err(ended)?));
        self.root.get_or_init(|| Arc::new(root));
        Ok(())
    }

    fn connect(&self, deadline: &Deadline) -> Result<SandboxConnections> {
        let (root, home) = self.root.get().zip(self.home.lock().take()).ok_or_else(desktop_ended)?;
        let socket =
            root.pin_socket(DISPLAY_SOCKET.as_ref()).map_err(|error| Reason::CaptureLost.caused_by(error))?;
        let display = DisplayAddress {
            name: self.display_socket.get_or_init(|| socket).path().to_string_lossy().into_owned(),
            authority: None,
            session_bus: Some(SESSION_BUS_ADDRESS.into()),
        };
        let accessibility = Atspi::connect(root.clone(), None, Some(SESSION_BUS_ADDRESS), deadline)?;
        let screen = X11Screen::connect(&display, deadline)?;
        Ok(SandboxConnections {
            display,
            screen: Arc::new(screen),
            accessibility: Arc::new(accessibility),
            home: Arc::new(home),
        })
    }

    fn launch(&self, _: Permit, command: &[String]) -> Result<AppId> {
        if let Some(root) = self.root.get()
            && browsers::takes_debugger_pipe(command)
            && let Err(error) = root.open_chromium_pipe()
        {
            tracing::warn!(%error, "Chromium starts with no debugger pipe");
        }
        match self.request(&InitRequest::Launch(command.to_vec()))? {
            InitReply::Launched(pid) => Ok(AppId(pid)),
            _ => Err(Reason::NotFound.because("app names no program that this desktop can run")),
        }
    }

    fn state_of(&self, app: AppId) -> Result<AppState> {
        match self.request(&InitRequest::Check(app.0))? {
            InitReply::State(state) => Ok(state),
            _ => Err(desktop_ended()),
        }
    }

    fn destroy(&self, timeout: Duration) -> bool {
        self.kill();
        self.exit.wait(timeout).is_some()
    }
}

impl Drop for BubblewrapSandbox {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Reads the init process's next message. The end of the channel is an error.
fn read_reply(channel: &mut BufReader<UnixStream>) -> io::Result<InitReply> {
    json_lines::read(channel, MAX_REPLY_BYTES)?.ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
}

/// Waits for a desktop that failed to start to exit, and returns a refusal that explains its error output.
///
/// No application has run yet, so the output is not screen content.
fn explain_failed_start(exit: &ExitSignal) -> Refusal {
    let stderr = exit.wait(INIT_TIMEOUT).unwrap_or_default();
    Reason::PrerequisiteMissing.because(prerequisites::explain_failure(&stderr))
}

/// Returns the refusal for a desktop that is gone.
fn desktop_ended() -> Refusal {
    Reason::CaptureLost.because("the desktop has ended")
}
