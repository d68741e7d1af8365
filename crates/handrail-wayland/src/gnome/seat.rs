//! The [`Seat`] of GNOME with the extension, which shows the panel and reports the person's input.

use std::io::BufReader;
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use handrail_desktop::{
    Frame, HeldInput, OUTLINE_COLOUR, OUTLINE_WIDTH, Point, Rect, Result, Seat, SeatEvent, Topology,
};
use handrail_os::{json_lines, threads};
use serde::Deserialize;
use serde_json::json;

use super::extension::{Extension, MAX_LINE_BYTES};
use crate::connection::compositor_lost;
use crate::seat::WaylandSeat;
use crate::seat_events::SeatEventSender;
use crate::windows::SHELL_HANDLE;

/// Something that the person has done, as the extension reports it.
#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum ExtensionEvent {
    Active,
    /// With no window, the key or the click went to the shell.
    Pressed {
        window: Option<u64>,
    },
    StopShortcut,
    PressedOverPanel {
        at: Point,
    },
    /// A click that is not from a physical device is another program's, such as a remote desktop's.
    PanelClicked {
        at: Point,
        is_physical: bool,
    },
}

/// The person's side of GNOME. Dropping it takes the panel away.
pub(crate) struct GnomeSeat {
    /// It supplies the monitors and the system's dialog.
    wayland: WaylandSeat,
    extension: Arc<Extension>,
    /// The connection on which events come.
    events: UnixStream,
}

impl GnomeSeat {
    /// Starts to report what the person does.
    pub fn new(wayland: WaylandSeat, extension: Arc<Extension>) -> Result<Self> {
        let lines = extension.listen()?;
        let events = lines.get_ref().try_clone().map_err(|error| compositor_lost().caused_by(error))?;
        let sender = wayland.events.clone();
        threads::spawn_essential(move || forward_events(lines, &sender))
            .map_err(|error| compositor_lost().caused_by(error))?;
        Ok(Self { wayland, extension, events })
    }

    /// Converts an area in screen pixels to the units of the shell's stage.
    fn to_stage(&self, area: Rect) -> Result<Rect> {
        Ok(area.scaled(1.0 / self.wayland.screen.outputs.read()?.scale))
    }
}

/// Passes the extension's events on until its connection ends, which takes the panel with it.
fn forward_events(mut lines: BufReader<UnixStream>, sender: &SeatEventSender) {
    while let Ok(Some(event)) = json_lines::read(&mut lines, MAX_LINE_BYTES) {
        sender.send(match event {
            ExtensionEvent::Active => SeatEvent::PersonActive,
            ExtensionEvent::Pressed { window } => {
                SeatEvent::PersonPressed { surface: window.unwrap_or(SHELL_HANDLE) }
            }
            ExtensionEvent::StopShortcut => SeatEvent::StopShortcut,
            ExtensionEvent::PressedOverPanel { at } => SeatEvent::PressedOverPanel { at },
            ExtensionEvent::PanelClicked { at, is_physical } => {
                SeatEvent::PanelClicked { at, by_person: is_physical }
            }
        });
    }
    sender.send(SeatEvent::PanelLost);
}

impl Seat for GnomeSeat {
    fn instance(&self) -> &str {
        self.wayland.instance()
    }

    fn open_sharing_dialog(&self) {
        self.wayland.open_sharing_dialog();
    }

    fn topology(&self) -> Result<Topology> {
        let monitors = self.wayland.screen.outputs.read()?;
        // Unless the stage is in logical units, only the density tells how large things are drawn.
        let scale = if monitors.scale > 1.0 { monitors.scale } else { monitors.density };
        Ok(Topology { monitors: monitors.monitors(), scale: scale as f32 })
    }

    fn is_locked(&self) -> Result<bool> {
        Ok(self.extension.state()?.is_locked)
    }

    fn held_input(&self) -> Result<HeldInput> {
        let state = self.extension.state()?;
        Ok(HeldInput { person: state.is_held_by_person, synthetic: !state.held.is_empty() })
    }

    fn panel(&self) -> u64 {
        self.wayland.panel()
    }

    fn show_panel(&self, frame: &Frame) -> Result<()> {
        self.extension.request(&json!({
            "op": "show_panel",
            "area": self.to_stage(frame.area)?,
            "width": frame.area.width,
            "height": frame.area.height,
            "pixels": BASE64_STANDARD.encode(&frame.pixels),
        }))
    }

    fn stack_panel(&self, on_top: bool) -> Result<()> {
        self.extension.request::<bool>(&json!({"op": "raise_panel", "on_top": on_top}))?;
        Ok(())
    }

    fn move_panel(&self, Point { x, y }: Point) -> Result<bool> {
        let point = self.to_stage(Rect::new(x, y, 0, 0))?.centre();
        self.extension.request::<()>(&json!({"op": "move_panel", "point": point}))?;
        Ok(true)
    }

    fn is_panel_visible(&self) -> Result<bool> {
        self.extension.request(&json!({"op": "raise_panel", "on_top": true}))
    }

    fn show_outline(&self, area: Option<Rect>) -> Result<()> {
        let area = area.map(|area| self.to_stage(area)).transpose()?.map(|area| area.grown_by(OUTLINE_WIDTH));
        self.extension.request(
            &json!({"op": "outline", "area": area, "colour": OUTLINE_COLOUR, "width": OUTLINE_WIDTH}),
        )
    }
}

impl Drop for GnomeSeat {
    fn drop(&mut self) {
        self.wayland.events.close();
        self.extension.close();
        // It fails only if the connection has ended already.
        let _ = self.events.shutdown(std::net::Shutdown::Both);
    }
}
