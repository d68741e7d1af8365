//! X11 or Wayland, with AT-SPI, and isolated desktops.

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
    Accessibility, Connections, Deadline, DisplayAddress, DisplayClaim, Input, Offer, Result, Screen,
    Seat as _, SeatEvent, Sockets,
};
use handrail_host::Platform;
use handrail_ipc::Home;
use handrail_os::wayland_socket;
use handrail_wayland::{WaylandClaim, WaylandInput};
use handrail_x11::{X11Claim, X11Input, X11Screen, X11Seat};

const SESSION_BUS: &str = "DBUS_SESSION_BUS_ADDRESS";
const BUS_PATIENCE: Duration = Duration::from_millis(500);

pub struct Native;

struct OwnSockets;

impl Sockets for OwnSockets {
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
        tell: Box<dyn Fn(SeatEvent) + Send>,
        deadline: &Deadline,
    ) -> Result<Connections> {
        let session_bus = session_bus_of(display);
        let trees = |bus: Option<&str>| {
            Atspi::connect(Arc::new(OwnSockets), bus, session_bus.as_deref(), deadline).map(Arc::new)
        };
        if let Some(socket) = wayland_socket(&display.name) {
            return handrail_wayland::connect(socket, session_bus.as_deref(), trees(None)?, tell);
        }
        let (screen, seat) =
            (X11Screen::connect(display, deadline)?, X11Seat::connect(display, fresh_name, tell)?);
        let accessibility = trees(seat.accessibility_bus()?.as_deref())?;
        Ok(Connections { screen: Arc::new(screen), seat: Box::new(seat), accessibility })
    }

    fn instance(&self, display: &DisplayAddress, fresh_name: &str) -> Result<String> {
        match wayland_socket(&display.name) {
            Some(socket) => handrail_wayland::instance(socket),
            None => Ok(X11Seat::connect(display, fresh_name, Box::new(|_| ()))?.instance().into()),
        }
    }

    fn connect_inside(
        &self,
        display: &DisplayAddress,
        sockets: Arc<dyn Sockets>,
        deadline: &Deadline,
    ) -> Result<(Arc<dyn Screen>, Arc<dyn Accessibility>)> {
        let accessibility = Atspi::connect(sockets, None, display.session_bus.as_deref(), deadline)?;
        Ok((Arc::new(X11Screen::connect(display, deadline)?), Arc::new(accessibility)))
    }

    fn offer(&self, display: &DisplayAddress, _: &Home) -> Result<Offer> {
        match wayland_socket(&display.name) {
            Some(socket) => handrail_wayland::offer(socket),
            None => X11Claim::check(display).map(|()| Offer::default()),
        }
    }

    fn guardian(&self, display: &DisplayAddress, ledger: &Path) -> Command {
        // This very binary, whatever an upgrade has put at its path.
        let mut program = Command::new("/proc/self/exe");
        program.arg0(handrail_os::installation::path());
        program.env_remove(SESSION_BUS).envs(display.session_bus.as_ref().map(|bus| (SESSION_BUS, bus)));
        super::as_guardian(program, display, ledger)
    }
}

pub fn run_process(main: impl FnOnce() -> ExitCode, _shows_windows: bool) -> ExitCode {
    main()
}

pub(super) fn input(display: &DisplayAddress) -> Result<Box<dyn Input>> {
    let Some(socket) = wayland_socket(&display.name) else {
        return Ok(Box::new(X11Input::connect(display)?));
    };
    let session_bus =
        session_bus_of(&DisplayAddress { session_bus: std::env::var(SESSION_BUS).ok(), ..display.clone() });
    let trees =
        Atspi::connect(Arc::new(OwnSockets), None, session_bus.as_deref(), &Deadline::after(BUS_PATIENCE));
    // A release must not depend on the accessibility bus.
    Ok(Box::new(WaylandInput::connect(socket, session_bus, trees.ok())?))
}

/// Many clients pass no bus on. A Wayland login's is usually beside the compositor's socket.
fn session_bus_of(display: &DisplayAddress) -> Option<String> {
    let usual =
        || Some(format!("unix:path={}", wayland_socket(&display.name)?.with_file_name("bus").display()));
    display.session_bus.clone().or_else(usual)
}

/// Its standard input is a socket.
pub fn run_init(size: [u32; 2], ports: &[u16]) -> ExitCode {
    let channel = io::stdin().as_fd().try_clone_to_owned().map(UnixStream::from);
    match channel.and_then(|channel| handrail_sandbox::init::run(channel, size, ports)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
