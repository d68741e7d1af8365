//! Internal to Handrail, with no stable interface: the owner's screen under a Wayland compositor.
//!
//! Each part is chosen by what the compositor offers.
//!
//! | Part | Where it is offered | Elsewhere |
//! |---|---|---|
//! | Pictures | screencopy, or KWin's screenshots | The ScreenCast portal, and PipeWire |
//! | Windows | sway's IPC, GNOME's extension, or KWin's script | The applications' trees, with foreign-toplevel if there is that |
//! | The panel | GNOME's extension, or layer-shell | An ordinary window |
//! | Input | GNOME's extension, or virtual devices given sway's IPC and an idle notifier | None |

mod buttons;
mod capabilities;
mod capture;
mod claim;
mod connection;
mod extension;
mod gnome;
mod input;
mod kwin;
mod layer;
mod outline;
mod outputs;
mod panel;
mod screen;
mod seat;
mod seat_events;
mod shm;
mod sway_ipc;
mod windows;

use std::path::Path;
use std::sync::Arc;

use handrail_atspi::Atspi;
use handrail_contract::Reason;
use handrail_desktop::{Capabilities, Connections, Input, Result, Seat, SeatEvent};

use self::capabilities::{Integration, detect_capabilities};
use self::capture::{CaptureSource, Portal, Screencopy};
pub use self::claim::WaylandClaim;
use self::connection::Connection;
pub use self::extension::ExtensibleDesktop;
use self::gnome::{Extension, GnomeInput, GnomeSeat};
use self::input::WaylandInput;
use self::kwin::KwinScript;
use self::outline::Outline;
use self::outputs::Outputs;
use self::panel::Panel;
use self::screen::WaylandScreen;
use self::seat::WaylandSeat;
use self::windows::{AccessibleWindows, ScriptedWindows, SwayWindows, WindowSource, process_start_time};

/// Connects to the compositor at `socket`. `on_event` is called on a thread of its own.
pub fn connect(
    socket: &Path,
    session_bus: Option<&str>,
    atspi: Arc<Atspi>,
    on_event: Box<dyn Fn(SeatEvent) + Send>,
) -> Result<Connections> {
    let (events, event_receiver) = seat_events::channel();
    let disconnect_events = events.clone();
    let connection = Connection::open(socket, move || disconnect_events.send(SeatEvent::DisplayLost))?;
    let outputs = Outputs::new(connection.clone())?;
    let mut integration = Integration::find(socket, &connection, session_bus);
    let capabilities = detect_capabilities(&connection, &integration);
    let capture_source: Box<dyn CaptureSource> = if let Integration::Kwin(_, screenshots) = &mut integration
        && let Some(screenshots) = screenshots.take()
    {
        Box::new(screenshots)
    } else if capabilities.captures_without_dialog {
        Box::new(Screencopy::new(connection.clone())?)
    } else {
        Box::new(Portal::connect(session_bus.unwrap_or_default(), events.clone())?)
    };
    let panel = Arc::new(Panel::new(connection.clone(), events.clone())?);
    let pid = connection.compositor_pid;
    let mut extension = None;
    let mut kwin = None;
    let windows: Box<dyn WindowSource> = match integration {
        Integration::Sway(ipc) => Box::new(SwayWindows::new(ipc, Some(atspi.clone()))),
        Integration::Gnome(found) => Box::new(ScriptedWindows::new(
            extension.insert(Arc::new(found)).clone(),
            pid,
            Some(atspi.clone()),
        )),
        Integration::Kwin(bus, _) => Box::new(ScriptedWindows::new(
            kwin.insert(Arc::new(KwinScript::load(bus)?)).clone(),
            pid,
            Some(atspi.clone()),
        )),
        Integration::None => Box::new(AccessibleWindows::new(&connection, atspi.clone(), panel.clone())?),
    };
    let screen = Arc::new(WaylandScreen::new(outputs, capture_source, windows, panel));
    let instance = instance_name(&connection)?;
    event_receiver.spawn_delivery(on_event);
    let outline = Outline::new(connection.clone());
    let seat =
        WaylandSeat { instance, capabilities, screen: screen.clone(), connection, events, outline, kwin };
    let seat: Box<dyn Seat> = match extension {
        Some(extension) => Box::new(GnomeSeat::new(seat, extension)?),
        None => Box::new(seat),
    };
    Ok(Connections { screen, seat, accessibility: atspi, launcher: None })
}

/// Connects a guardian to the compositor at `socket`. `atspi` is used to wait until applications have handled input.
pub fn connect_input(
    socket: &Path,
    session_bus: Option<String>,
    atspi: Option<Atspi>,
) -> Result<Box<dyn Input>> {
    let connection = Connection::open(socket, || ())?;
    Ok(match Extension::find(socket, connection.compositor_pid) {
        Some(extension) => Box::new(GnomeInput::new(connection, extension, atspi)?),
        None => Box::new(WaylandInput::new(connection, socket, session_bus, atspi)?),
    })
}

/// Finds out what the compositor at `socket` supports.
pub fn capabilities(socket: &Path, session_bus: Option<&str>) -> Result<Capabilities> {
    let connection = Connection::open(socket, || ())?;
    Ok(detect_capabilities(&connection, &Integration::find(socket, &connection, session_bus)))
}

/// Returns the process id of the compositor at `socket`.
pub fn compositor_pid(socket: &Path) -> Result<u32> {
    Ok(Connection::open(socket, || ())?.compositor_pid)
}

/// Returns a name that differs for every run of the compositor at `socket`.
pub fn instance(socket: &Path) -> Result<String> {
    let connection = Connection::open(socket, || ())?;
    instance_name(&connection)
}

/// Names this run of the compositor by the machine's boot, the compositor's pid and its start time.
fn instance_name(connection: &Connection) -> Result<String> {
    let pid = connection.compositor_pid;
    match (handrail_os::processes::boot_id(), process_start_time(pid)) {
        (Some(boot), Some(started)) => Ok(format!("{boot}/{pid}/{started}")),
        _ => Err(Reason::UnsupportedPlatform
            .because("the compositor's process cannot be seen from here, as in a container")),
    }
}
