//! The Linux platform: X11 or Wayland with AT-SPI, and isolated desktops under bubblewrap or in a container.

use std::io;
use std::os::fd::AsFd as _;
use std::os::linux::net::SocketAddrExt as _;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::os::unix::process::CommandExt as _;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::sync::Arc;
use std::time::Duration;

use handrail_atspi::Atspi;
use handrail_desktop::{
    Capabilities, Connections, Deadline, DisplayAddress, DisplayClaim, GuardianProcess, Input, Isolation,
    Platform, Result, Seat as _, SeatEvent, Sockets,
};
use handrail_ipc::Home;
use handrail_os::wayland_socket;
use handrail_sandbox::Bubblewrap;
use handrail_sandbox::container::{self, DesktopContainer};
use handrail_wayland::{ExtensibleDesktop, WaylandClaim};
use handrail_x11::{X11Claim, X11Input, X11Screen, X11Seat};

use super::linux_launcher::LinuxLauncher;

/// The environment variable that holds the session bus's address.
const SESSION_BUS_VARIABLE: &str = "DBUS_SESSION_BUS_ADDRESS";
/// How long a guardian waits for the accessibility bus before it goes on without it.
const GUARDIAN_BUS_TIMEOUT: Duration = Duration::from_millis(500);

/// The platform of this operating system. It picks X11 or Wayland by the display's name.
pub struct Native {
    isolation: Box<dyn Isolation>,
}

impl Native {
    /// Returns the platform. Linux needs nothing from Handrail's folders.
    pub fn new(_: &Home) -> Self {
        match container::socket_path() {
            Some(socket) => Self { isolation: Box::new(DesktopContainer::new(socket)) },
            None => Self { isolation: Box::new(Bubblewrap) },
        }
    }
}

/// Connects to sockets on the host, as this process's own user.
struct HostSockets;

impl Sockets for HostSockets {
    fn connect(&self, path: &Path) -> io::Result<UnixStream> {
        UnixStream::connect(path)
    }

    fn connect_abstract(&self, name: &[u8]) -> io::Result<UnixStream> {
        UnixStream::connect_addr(&SocketAddr::from_abstract_name(name)?)
    }

    fn user(&self) -> u32 {
        rustix::process::geteuid().as_raw()
    }
}

impl Platform for Native {
    fn claim(&self, display: &DisplayAddress) -> Result<Arc<dyn DisplayClaim>> {
        Ok(match wayland_socket(&display.name) {
            Some(socket) => Arc::new(WaylandClaim::take(socket)?),
            None => Arc::new(X11Claim::take(display)?),
        })
    }

    fn connect(
        &self,
        display: &DisplayAddress,
        fresh_name: &str,
        on_event: Box<dyn Fn(SeatEvent) + Send>,
        deadline: &Deadline,
    ) -> Result<Connections> {
        let session_bus = session_bus_address(display);
        let session_bus = session_bus.as_deref();
        let mut login = Vec::from_iter(session_bus.map(|address| (SESSION_BUS_VARIABLE, address.into())));
        if let Some(socket) = wayland_socket(&display.name) {
            let atspi = Atspi::connect(Arc::new(HostSockets), None, session_bus, deadline)?;
            let connections = handrail_wayland::connect(socket, session_bus, Arc::new(atspi), on_event)?;
            login.push(("WAYLAND_DISPLAY", socket.into()));
            let launcher = LinuxLauncher::new(handrail_wayland::compositor_pid(socket)?, login);
            return Ok(Connections { launcher: Some(Box::new(launcher)), ..connections });
        }
        let screen = X11Screen::connect(display, deadline)?.on_owner_screen();
        login.push(("DISPLAY", (&display.name).into()));
        let launcher = LinuxLauncher::new(screen.window_manager_pid()?, login);
        let seat = X11Seat::connect(display, fresh_name, on_event)?;
        let accessibility_bus = seat.accessibility_bus()?;
        let atspi =
            Atspi::connect(Arc::new(HostSockets), accessibility_bus.as_deref(), session_bus, deadline)?;
        Ok(Connections {
            screen: Arc::new(screen),
            seat: Box::new(seat),
            accessibility: Arc::new(atspi),
            launcher: Some(Box::new(launcher)),
        })
    }

    fn instance(&self, display: &DisplayAddress, fresh_name: &str) -> Result<String> {
        match wayland_socket(&display.name) {
            Some(socket) => handrail_wayland::instance(socket),
            None => Ok(X11Seat::connect(display, fresh_name, Box::new(|_| ()))?.instance().into()),
        }
    }

    fn capabilities(&self, display: &DisplayAddress) -> Result<Capabilities> {
        if let Some(socket) = wayland_socket(&display.name) {
            return handrail_wayland::capabilities(socket, session_bus_address(display).as_deref());
        }
        X11Claim::check(display)?;
        Ok(Capabilities::default())
    }

    fn isolation(&self) -> Result<&dyn Isolation> {
        Ok(&*self.isolation)
    }

    fn spawn_guardian(&self, display: &DisplayAddress, ledger: &Path) -> io::Result<GuardianProcess> {
        // This runs the very same binary, whatever an upgrade has put at its path.
        let mut program = Command::new("/proc/self/exe");
        program.arg0(handrail_os::installation::path());
        match &display.session_bus {
            Some(address) => program.env(SESSION_BUS_VARIABLE, address),
            None => program.env_remove(SESSION_BUS_VARIABLE),
        };
        GuardianProcess::spawn(super::as_guardian(program, display, ledger))
    }
}

/// Returns which desktop a display is, if it is one for which Handrail has something to install.
pub fn extensible_desktop(display: &DisplayAddress) -> Option<ExtensibleDesktop> {
    ExtensibleDesktop::of_compositor(handrail_wayland::compositor_pid(wayland_socket(&display.name)?).ok()?)
}

/// Runs the program's `main`. Linux needs no preparation for it.
pub fn run_process(main: impl FnOnce() -> ExitCode, _shows_windows: bool) -> ExitCode {
    main()
}

/// Connects a guardian to the display's pointer and keyboard.
pub(super) fn connect_input(display: &DisplayAddress) -> Result<Box<dyn Input>> {
    let Some(socket) = wayland_socket(&display.name) else {
        return Ok(Box::new(X11Input::connect(display)?));
    };
    let inherited_bus = std::env::var(SESSION_BUS_VARIABLE).ok();
    let session_bus = session_bus_address(&DisplayAddress { session_bus: inherited_bus, ..display.clone() });
    let deadline = Deadline::after(GUARDIAN_BUS_TIMEOUT);
    // The guardian goes on without the accessibility bus, because releasing keys must not depend on it.
    let atspi = Atspi::connect(Arc::new(HostSockets), None, session_bus.as_deref(), &deadline).ok();
    handrail_wayland::connect_input(socket, session_bus, atspi)
}

/// Returns the address of the session bus that belongs to a display, if it can be known.
///
/// Many clients pass no address on. The bus of a Wayland login is usually beside the compositor's socket.
fn session_bus_address(display: &DisplayAddress) -> Option<String> {
    if let Some(address) = &display.session_bus {
        return Some(address.clone());
    }
    let socket = wayland_socket(&display.name)?;
    Some(format!("unix:path={}", socket.with_file_name("bus").display()))
}

/// Runs this process as an isolated desktop's init process. Its standard input is a socket to the service.
pub fn run_init() -> ExitCode {
    let channel = io::stdin().as_fd().try_clone_to_owned().map(UnixStream::from);
    match channel.and_then(handrail_sandbox::init::run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
