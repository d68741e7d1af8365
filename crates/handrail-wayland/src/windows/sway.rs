//! Lists and manages windows through sway's IPC. Only their applications say which of them are modal.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use handrail_atspi::Atspi;
use handrail_desktop::{
    Deadline, DrainStatus, InputDevices, KeyboardState, Layout, Rect, Result, Window, WindowKey,
};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::applications::Applications;
use super::source::{KeyboardFocus, WindowSource, infer_dialog_parents};
use super::sway_tree::Node;
use crate::outputs::MonitorLayout;
use crate::sway_ipc::{MessageType, SwayIpc};

/// A seat, as sway's IPC reports it.
#[derive(Deserialize)]
struct SwaySeat {
    name: String,
    /// The id of the node that has this seat's focus.
    focus: u64,
    devices: Vec<SwayDevice>,
}

/// An input device, as sway's IPC reports it.
#[derive(Deserialize)]
struct SwayDevice {
    identifier: String,
}

/// The window source for sway, which knows every window's position.
pub(crate) struct SwayWindows {
    ipc: SwayIpc,
    applications: Applications,
}

impl SwayWindows {
    /// Creates the source. Without `atspi`, it cannot find modal dialogs or wait for applications.
    pub fn new(ipc: SwayIpc, atspi: Option<Arc<Atspi>>) -> Self {
        Self { ipc, applications: Applications::new(atspi) }
    }

    /// Returns the windows as sway alone reports them, and the handles of those that are full-screen.
    pub fn read_layout(&self, scale: f64) -> Result<(Layout, Vec<u64>)> {
        let tree = self.read_tree()?;
        let mut views = tree.views();
        // A floating window can overhang another monitor. A later monitor's lie above an earlier one's.
        views.sort_by_key(|view| (!view.is_visible(), !view.is_floating));
        let windows: Vec<_> = views.iter().map(|view| view.to_window(scale)).collect();
        let active = views.iter().position(|view| view.node.focused).map(|index| windows[index].key);
        let fullscreen = views.iter().filter(|view| view.is_fullscreen).map(|view| view.node.id).collect();
        let keyboard = if active.is_none() && tree.has_focus_within() {
            KeyboardState::Free
        } else {
            KeyboardState::Unknown
        };
        Ok((Layout { windows, active, keyboard, ..Layout::default() }, fullscreen))
    }

    /// Whether a window has the first seat's keyboard focus.
    pub fn has_focus(&self, window: WindowKey) -> Result<bool> {
        Ok(self.read_seats()?.first().is_some_and(|seat| seat.focus == window.handle))
    }

    /// Whether the active window is Chromium's, by its application's name or by its toolkit.
    pub fn is_chromium_active(&self) -> Result<bool> {
        let (layout, _) = self.read_layout(1.0)?;
        let Some(active) = layout.active.and_then(|key| layout.window(key)) else { return Ok(false) };
        if active.app.contains("chrom") {
            return Ok(true);
        }
        let Some(atspi) = &self.applications.atspi else { return Ok(false) };
        Ok(atspi.list_windows(|pid| pid == active.key.pid).iter().any(|window| window.is_chromium()))
    }

    /// Asks sway for its tree.
    fn read_tree(&self) -> Result<Node> {
        self.ipc.request(MessageType::GetTree, "")
    }

    /// Asks sway for its seats.
    fn read_seats(&self) -> Result<Vec<SwaySeat>> {
        self.ipc.request(MessageType::GetSeats, "")
    }

    /// Runs a sway command on a window. The reply is ignored, because the next layout shows the result.
    fn run_command(&self, window: &Window, command: &str) -> Result<()> {
        let command = format!("[con_id={}] {command}", window.key.handle);
        self.ipc.request::<IgnoredAny>(MessageType::RunCommand, &command)?;
        Ok(())
    }
}

impl WindowSource for SwayWindows {
    fn list(&self, monitors: &MonitorLayout) -> Result<Layout> {
        let (mut layout, _) = self.read_layout(monitors.scale)?;
        self.applications.mark_modal_dialogs(&mut layout);
        let mut oldest_first: Vec<_> = layout.windows.iter_mut().collect();
        oldest_first.sort_by_key(|window| window.key.handle);
        infer_dialog_parents(&mut oldest_first);
        Ok(layout)
    }

    fn keyboard_focus(&self) -> Result<KeyboardFocus> {
        let tree = self.read_tree()?;
        if !tree.has_focus_within() {
            Ok(KeyboardFocus::Shell)
        } else if tree.views().iter().any(|view| view.node.focused) {
            Ok(KeyboardFocus::Window)
        } else {
            Ok(KeyboardFocus::Nothing)
        }
    }

    fn drain(&self, pid: u32, events: usize, deadline: &Deadline) -> Result<DrainStatus> {
        self.applications.drain(pid, events, deadline, || {
            let (layout, _) = self.read_layout(1.0)?;
            Ok(layout.windows.iter().filter(|window| window.key.pid == pid).count())
        })
    }

    fn activate(&self, window: &Window) -> Result<()> {
        self.run_command(window, "focus")
    }

    fn active_frame(&self, monitors: &MonitorLayout) -> Option<Rect> {
        // After a failure the caller samples the whole screen, and the next layout reports the error.
        let (layout, _) = self.read_layout(monitors.scale).ok()?;
        Some(layout.window(layout.active?)?.surface.frame)
    }

    /// Virtual devices are left out, because they come and go with other programs, such as input methods.
    /// Handrail's own are unplugged before this is asked.
    fn devices(&self) -> Result<InputDevices> {
        let seats = self.read_seats()?;
        let mut seats_by_device = BTreeMap::<&String, Vec<&str>>::new();
        for seat in &seats {
            let identifiers = seat.devices.iter().map(|device| &device.identifier);
            let physical: HashSet<_> = identifiers.filter(|name| !name.contains("virtual")).collect();
            for device in physical {
                seats_by_device.entry(device).or_default().push(&seat.name);
            }
        }
        Ok(InputDevices {
            masters: seats.iter().map(|seat| seat.name.clone()).collect(),
            attachments: seats_by_device
                .into_iter()
                .map(|(device, seats)| (device.clone(), seats.join(" ")))
                .collect(),
        })
    }

    /// A tiled window has no position of its own, so it floats from then on.
    fn place(&self, window: &Window, frame: Rect, monitors: &MonitorLayout) -> Result<()> {
        let Rect { x, y, width, height } = frame.scaled(1.0 / monitors.scale);
        let command = format!(
            "floating enable, resize set {width} px {height} px, move absolute position {x} px {y} px"
        );
        self.run_command(window, &command)
    }

    fn close(&self, window: &Window) -> Result<()> {
        self.run_command(window, "kill")
    }
}
