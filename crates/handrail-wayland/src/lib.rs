//! Internal to Handrail, with no stable interface: the owner's screen under a Wayland compositor.
//!
//! Each part is chosen by what the compositor offers, not by its name.
//!
//! | Part | Where it is offered | Elsewhere |
//! |---|---|---|
//! | Pictures | screencopy | The ScreenCast portal, and PipeWire |
//! | Windows | sway's IPC | The applications' trees, with foreign-toplevel if there is that |
//! | The panel | layer-shell | An ordinary window |
//! | Input | Virtual devices, given sway's IPC and an idle notifier | None |

mod buttons;
mod capabilities;
mod capture;
mod claim;
mod connection;
mod input;
mod layer;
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
use handrail_desktop::{Capabilities, Connections, Result, SeatEvent};

use self::capabilities::detect_capabilities;
use self::capture::{CaptureSource, Portal, Screencopy};
pub use self::claim::WaylandClaim;
use self::connection::Connection;
pub use self::input::WaylandInput;
use self::outputs::Outputs;
use self::panel::Panel;
use self::screen::WaylandScreen;
use self::seat::WaylandSeat;
use self::sway_ipc::SwayIpc;
use self::windows::{AccessibleWindows, SwayWindows, WindowSource, process_start_time};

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
    let ipc = SwayIpc::find(socket, connection.compositor_pid);
    let capabilities = detect_capabilities(&connection, ipc.is_some());
    let capture_source: Box<dyn CaptureSource> = if capabilities.captures_without_dialog {
        Box::new(Screencopy::new(connection.clone())?)
    } else {
        Box::new(Portal::connect(session_bus.unwrap_or_default(), events.clone())?)
    };
    let panel = Arc::new(Panel::new(connection.clone(), events.clone())?);
    let windows: Box<dyn WindowSource> = match ipc {
        Some(ipc) => Box::new(SwayWindows::new(ipc, Some(atspi.clone()))),
        None => Box::new(AccessibleWindows::new(&connection, atspi.clone(), panel.clone())?),
    };
    let screen = Arc::new(WaylandScreen::new(outputs, capture_source, windows, panel));
    let instance = instance_name(&connection)?;
    event_receiver.spawn_delivery(on_event);
    let seat = WaylandSeat { instance, capabilities, screen: screen.clone(), connection, events };
    Ok(Connections { screen, seat: Box::new(seat), accessibility: atspi })
}

/// Finds out what the compositor at `socket` supports.
pub fn capabilities(socket: &Path) -> Result<Capabilities> {
    let connection = Connection::open(socket, || ())?;
    let is_sway = SwayIpc::find(socket, connection.compositor_pid).is_some();
    Ok(detect_capabilities(&connection, is_sway))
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
