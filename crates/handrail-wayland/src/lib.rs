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

mod claim;
mod input;
mod layer;
mod link;
mod outputs;
mod panel;
mod pictures;
mod screen;
mod seat;
mod shm;
mod windows;

use std::path::Path;
use std::sync::{Arc, mpsc};

use handrail_atspi::Atspi;
use handrail_contract::Reason;
use handrail_desktop::{Connections, Offer, Result, SeatEvent, Secrets};
use wayland_protocols_wlr::foreign_toplevel::v1::client::zwlr_foreign_toplevel_manager_v1::ZwlrForeignToplevelManagerV1;
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_shell_v1::ZwlrLayerShellV1;
use wayland_protocols_wlr::screencopy::v1::client::zwlr_screencopy_manager_v1::ZwlrScreencopyManagerV1;

pub use self::claim::WaylandClaim;
pub use self::input::WaylandInput;
use self::link::Link;
use self::outputs::Outputs;
use self::panel::Panel;
use self::pictures::{Pictures, Portal, Screencopy};
use self::screen::WaylandScreen;
use self::seat::{Teller, WaylandSeat};
use self::windows::{Ipc, SwayWindows, TreeWindows, Windows};

pub fn connect(
    socket: &Path,
    session_bus: Option<&str>,
    trees: Arc<Atspi>,
    tell: Box<dyn Fn(SeatEvent) + Send>,
) -> Result<Connections> {
    let (teller, events) = mpsc::channel();
    let teller = Teller(teller);
    let for_loss = teller.clone();
    let link = Link::open(socket, move || for_loss.tell(SeatEvent::DisplayLost))?;
    let outputs = Outputs::new(link.clone())?;
    let ipc = Ipc::beside(socket, link.pid);
    let secrets = Secrets {
        input: true,
        places: ipc.is_none(),
        treeless_windows: ipc.is_none() && !link.offers::<ZwlrForeignToplevelManagerV1>(),
        stacking: !link.offers::<ZwlrLayerShellV1>(),
        pixels: !link.offers::<ZwlrScreencopyManagerV1>(),
    };
    let pictures: Box<dyn Pictures> = match secrets.pixels {
        true => Box::new(Portal::connect(session_bus.unwrap_or_default(), teller.clone())?),
        false => Box::new(Screencopy::new(link.clone())?),
    };
    let panel = Arc::new(Panel::new(link.clone(), teller.clone())?);
    let windows: Box<dyn Windows> = match ipc {
        Some(ipc) => Box::new(SwayWindows::new(ipc, Some(trees.clone()))),
        None => Box::new(TreeWindows::new(&link, trees.clone(), panel.clone())?),
    };
    let screen = Arc::new(WaylandScreen::new(outputs, pictures, windows, panel));
    let instance = instance_of(&link)?;
    std::thread::spawn(move || events.into_iter().map_while(|event| event).for_each(tell));
    let seat = WaylandSeat { instance, secrets, screen: screen.clone(), link, teller };
    Ok(Connections { screen, seat: Box::new(seat), accessibility: trees })
}

pub fn offer(socket: &Path) -> Result<Offer> {
    let link = Link::open(socket, || ())?;
    let is_sway = Ipc::beside(socket, link.pid).is_some();

    let no_focus = "this compositor lets no program bring a window forward. Observe that window by its id: semantic actions work in it where it is";
    Ok(Offer {
        no_full_access: (!(is_sway && input::has_what_it_needs(&link))).then(input::no_raw_input),
        no_focus: (!is_sway && !link.offers::<ZwlrForeignToplevelManagerV1>())
            .then(|| Reason::UnsupportedOperation.because(no_focus)),
    })
}

/// Differs for every run of the compositor.
pub fn instance(socket: &Path) -> Result<String> {
    instance_of(&*Link::open(socket, || ())?)
}

fn instance_of(link: &Link) -> Result<String> {
    let (boot, started) = handrail_os::processes::boot().zip(windows::started(link.pid)).ok_or(
        Reason::UnsupportedPlatform
            .because("the compositor's process cannot be seen from here, as in a container"),
    )?;
    Ok(format!("{boot}/{}/{started}", link.pid))
}
