//! What the service does with a running desktop in the same way, whatever confines it: asking its init process, and
//! connecting to its servers.

use std::io::{self, BufReader};
use std::net::TcpListener;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use handrail_atspi::Atspi;
use handrail_contract::{Reason, Refusal};
use handrail_core::plan::ProgramEnvironment;
use handrail_desktop::{
    AppId, AppState, CapturedText, Deadline, DisplayAddress, Invocation, ProgramLog, Result,
    SandboxConnections,
};
use handrail_os::json_lines;
use handrail_x11::X11Screen;
use parking_lot::Mutex;

use super::home_folder::SandboxHome;
use super::paths::{DISPLAY_SOCKET, HOME, SESSION_BUS_ADDRESS};
use super::protocol::{InitReply, InitRequest, InitSettings};
use super::root::{PinnedSocket, SandboxRoot};
use super::{browsers, ports, snaps};

/// How long the init process may take to answer, or to exit after a failed start.
pub(crate) const INIT_TIMEOUT: Duration = Duration::from_secs(20);
/// The desktop's programs can take over its init process, so what comes from it is bounded.
const MAX_REPLY_BYTES: usize = 8 << 20;

/// The service's connection to a desktop's init process.
pub(crate) struct InitChannel {
    stream: Mutex<BufReader<UnixStream>>,
    /// Ends the desktop.
    end_desktop: Box<dyn Fn() + Send + Sync>,
    /// What a program runs with, unless its own invocation says otherwise.
    environment: ProgramEnvironment,
    /// The desktop's files, once it is ready.
    root: OnceLock<Arc<SandboxRoot>>,
    /// It is pinned before any application runs, so that none can point a later guardian at another display.
    display_socket: OnceLock<PinnedSocket>,
}

/// Returns the two ends of a new channel: the service's, and the one that becomes the init process's standard input.
pub(crate) fn socket_pair() -> io::Result<(UnixStream, UnixStream)> {
    let (outside, inside) = UnixStream::pair()?;
    outside.set_read_timeout(Some(INIT_TIMEOUT))?;
    outside.set_write_timeout(Some(INIT_TIMEOUT))?;
    Ok((outside, inside))
}

impl InitChannel {
    /// Wraps the service's end of a [`socket_pair`]. `environment` must have a `PATH`.
    pub fn new(
        stream: UnixStream,
        environment: ProgramEnvironment,
        end_desktop: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        Self {
            stream: Mutex::new(BufReader::new(stream)),
            end_desktop: Box::new(end_desktop),
            environment,
            root: OnceLock::new(),
            display_socket: OnceLock::new(),
        }
    }

    /// Sends the init process its settings and its profile. Returns the listeners that the settings ask for.
    pub fn configure(
        &self,
        settings: &InitSettings,
        profile: Option<&std::fs::File>,
    ) -> io::Result<Vec<TcpListener>> {
        let mut stream = self.stream.lock();
        json_lines::write(stream.get_mut(), settings)?;
        if let Some(mut archive) = profile {
            io::copy(&mut archive, stream.get_mut())?;
        }
        ports::receive_listeners(stream.get_ref())
    }

    /// Waits for the init process's first message. The outer error means that none came.
    pub fn wait_until_ready(&self) -> io::Result<Result<()>> {
        Ok(match read_reply(&mut self.stream.lock())? {
            InitReply::Ready => Ok(()),
            InitReply::Failed(failure) => Err(failure.into()),
            _ => Err(desktop_ended()),
        })
    }

    /// Connects to a desktop that is ready, and has these files.
    pub fn connect(&self, root: Arc<SandboxRoot>, deadline: &Deadline) -> Result<SandboxConnections> {
        let lost = |error| Reason::CaptureLost.caused_by(error);
        let socket = root.pin_socket(DISPLAY_SOCKET.as_ref()).map_err(lost)?;
        let display = display_address(self.display_socket.get_or_init(|| socket));
        let home = Arc::new(SandboxHome(root.open_folder(HOME).map_err(lost)?));
        let root = self.root.get_or_init(|| root);
        let accessibility = Atspi::connect(root.clone(), None, Some(SESSION_BUS_ADDRESS), deadline)?;
        let screen = X11Screen::connect(&display, deadline)?;
        Ok(SandboxConnections {
            display,
            screen: Arc::new(screen),
            accessibility: Arc::new(accessibility),
            home,
        })
    }

    /// Returns the desktop's display, once it has been connected to.
    pub fn display(&self) -> Option<DisplayAddress> {
        self.display_socket.get().map(display_address)
    }

    /// Starts a program.
    pub fn launch(&self, invocation: &Invocation) -> Result<AppId> {
        let environment = invocation.environment.or(&self.environment);
        if snaps::is_snap(&environment.variables["PATH"], &invocation.words[0]) {
            return Err(Reason::LaunchFailed.because(format!("app is a snap. {}", snaps::ADVICE)));
        }
        if let Some(root) = self.root.get()
            && invocation.run_input.is_none()
            && browsers::takes_debugger_pipe(&invocation.words)
            && let Err(error) = root.open_chromium_pipe()
        {
            tracing::warn!(%error, "Chromium starts with no debugger pipe");
        }
        match self.request(&InitRequest::Launch(Invocation { environment, ..invocation.clone() }))? {
            InitReply::Launched(id) => Ok(id),
            InitReply::Failed(failure) => Err(failure.into()),
            _ => Err(desktop_ended()),
        }
    }

    /// Returns whether a program still runs.
    pub fn state_of(&self, app: AppId) -> Result<AppState> {
        match self.request(&InitRequest::Check(app))? {
            InitReply::State(state) => Ok(state),
            _ => Err(desktop_ended()),
        }
    }

    /// Returns a program's standard output and standard error.
    pub fn output_of(&self, app: AppId) -> Result<[CapturedText; 2]> {
        match self.request(&InitRequest::Output(app))? {
            InitReply::Output(output) => Ok(output),
            _ => Err(desktop_ended()),
        }
    }

    /// Returns the output of the latest programs.
    pub fn logs(&self) -> Result<Vec<ProgramLog>> {
        match self.request(&InitRequest::Logs)? {
            InitReply::Logs(logs) => Ok(logs),
            _ => Err(desktop_ended()),
        }
    }

    /// Ends every process of the desktop, and returns at once.
    pub fn end_desktop(&self) {
        (self.end_desktop)();
    }

    /// Sends a request to the init process, and returns its reply.
    fn request(&self, request: &InitRequest) -> Result<InitReply> {
        let mut stream = self.stream.lock();
        let reply = json_lines::write(stream.get_mut(), request).and_then(|()| read_reply(&mut stream));
        reply.map_err(|error| {
            // A late reply would be taken for the answer to the next request.
            self.end_desktop();
            desktop_ended().caused_by(error)
        })
    }
}

impl Drop for InitChannel {
    fn drop(&mut self) {
        self.end_desktop();
    }
}

/// Returns the address of the display that listens on this socket.
fn display_address(socket: &PinnedSocket) -> DisplayAddress {
    DisplayAddress {
        name: socket.path().to_string_lossy().into_owned(),
        authority: None,
        session_bus: Some(SESSION_BUS_ADDRESS.into()),
    }
}

/// Reads the init process's next message. The end of the channel is an error.
fn read_reply(stream: &mut BufReader<UnixStream>) -> io::Result<InitReply> {
    json_lines::read(stream, MAX_REPLY_BYTES)?.ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
}

/// Returns the refusal for a desktop that is gone.
pub(crate) fn desktop_ended() -> Refusal {
    Reason::CaptureLost.because("the desktop has ended")
}
