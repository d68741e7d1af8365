//! The guardian's side of Wayland: it detects the person's input under any compositor, and sends input under sway.

mod devices;
mod idle_monitor;
mod keymap;
mod probe;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use handrail_atspi::Atspi;
use handrail_contract::{Key, Reason};
use handrail_desktop::{
    Deadline, DrainStatus, Input, InputCode, KeyCode, LockState, Permit, Point, Result, Stroke, Surface,
    Window, WindowKey,
};
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_shell_v1::Layer;

use self::devices::VirtualDevices;
use self::idle_monitor::IdleMonitor;
pub(crate) use self::keymap::us_key_code;
use self::probe::{ObstructionProbe, ProbeResult};
use crate::capabilities::{offers_raw_input_protocols, raw_input_unsupported};
use crate::connection::{Connection, reply_deadline};
use crate::outputs::Outputs;
use crate::sway_ipc::SwayIpc;
use crate::windows::{KeyboardFocus, SwayWindows, WindowSource as _};

/// The wait for each event sent to an application that cannot be pinged. One that falls too far behind is disconnected.
const FALLBACK_EVENT_DELAY: Duration = Duration::from_millis(3);
/// The time that an application which cannot be pinged is given to start using a new device.
const FALLBACK_DEVICE_DELAY: Duration = Duration::from_millis(300);

/// The pointer and keyboard of a Wayland desktop, as the guardian uses them.
pub(crate) struct WaylandInput {
    connection: Arc<Connection>,
    idle_monitor: IdleMonitor,
    session_bus: Option<String>,
    /// `None` under a compositor that does not support raw input.
    raw_input: Option<RawInput>,
}

/// What is needed to aim and send pointer and keyboard events under sway.
struct RawInput {
    outputs: Outputs,
    windows: SwayWindows,
    devices: VirtualDevices,
    probe: ObstructionProbe,
    /// The number of events sent since an application was last waited for.
    events_sent: usize,
    /// The last point that was found unobstructed in this job. Probing it again would break a double click.
    clear_point: Option<Point>,
}

impl RawInput {
    /// Sets up the virtual devices and the probe.
    fn new(
        connection: &Arc<Connection>,
        ipc: SwayIpc,
        atspi: Option<Atspi>,
        idle_monitor: &IdleMonitor,
    ) -> Result<Self> {
        let outputs = Outputs::new(connection.clone())?;
        let windows = SwayWindows::new(ipc, atspi.map(Arc::new));
        let devices = VirtualDevices::new(connection.clone(), idle_monitor.own_input_marker())?;
        // Releasing held input needs no monitor, so the guardian must start without one too.
        let enabled_outputs = outputs.read().map(|monitors| monitors.outputs).unwrap_or_default();
        let probe = ObstructionProbe::new(connection.clone(), &enabled_outputs)?;
        Ok(Self { outputs, windows, devices, probe, events_sent: 0, clear_point: None })
    }

    /// Returns the surface at a point, with the pid of its owner or else 0.
    fn surface_and_pid_at(&self, point: Point) -> Result<Option<(Surface, u32)>> {
        let (layout, _) = self.windows.read_layout(self.outputs.read()?.scale)?;
        let Some(surface) = layout.surface_at(point) else { return Ok(None) };
        let pid = layout.owner_of(surface.handle).map_or(0, |window| window.key.pid);
        Ok(Some((surface, pid)))
    }
}

impl WaylandInput {
    /// Sets up input on a connection to the compositor at `socket`.
    pub fn new(
        connection: Arc<Connection>,
        socket: &Path,
        session_bus: Option<String>,
        atspi: Option<Atspi>,
    ) -> Result<Self> {
        let idle_monitor = IdleMonitor::new(connection.clone())?;
        let raw_input = match SwayIpc::find(socket, connection.compositor_pid) {
            Some(ipc) if offers_raw_input_protocols(&connection) => {
                Some(RawInput::new(&connection, ipc, atspi, &idle_monitor)?)
            }
            _ => None,
        };
        Ok(Self { connection, idle_monitor, session_bus, raw_input })
    }

    /// Returns the means to send input, or refuses if the compositor does not support that.
    fn raw_input(&mut self) -> Result<&mut RawInput> {
        self.raw_input.as_mut().ok_or_else(raw_input_unsupported)
    }

    /// Waits until an application has started to use the virtual devices, if they are new to the seat.
    ///
    /// On a seat that had no keyboard or no pointer, it receives nothing until it has asked for the new one.
    fn wait_for_app_to_bind_devices(&mut self, pid: u32) -> Result<()> {
        if std::mem::take(&mut self.raw_input()?.devices.added_capability) {
            self.connection.round_trip()?;
            if self.raw_input()?.windows.drain(pid, 3, &reply_deadline())? == DrainStatus::Unsupported {
                reply_deadline().sleep(FALLBACK_DEVICE_DELAY);
            }
            self.connection.round_trip()?;
        }
        Ok(())
    }

    /// Presses or releases a key or a button, and counts the event.
    fn set_down(&mut self, code: InputCode, down: bool) -> Result<()> {
        let raw_input = self.raw_input()?;
        raw_input.events_sent += 1;
        raw_input.devices.set_down(code, down)
    }
}

impl Input for WaylandInput {
    fn listen_for_person(&mut self, on_input: Box<dyn Fn() + Send + Sync>) -> Result<()> {
        self.idle_monitor.listen(on_input, self.session_bus.take())
    }

    fn unplug(&mut self) -> Result<()> {
        match &mut self.raw_input {
            Some(raw_input) => raw_input.devices.unplug(),
            None => Ok(()),
        }
    }

    /// Wayland has no grab. This only makes sure that the person's input would be detected, and plugs the devices in.
    fn exclusive(&mut self, on: bool) -> Result<()> {
        if !on {
            return Ok(());
        }
        let detects_input = self.idle_monitor.resubscribe()?;
        if !detects_input {
            return Err(Reason::UnsupportedOperation.because(
                "while a program keeps the screen awake, this sway reports none of the person's input. Stop its video, or use semantic actions",
            ));
        }
        self.raw_input()?.devices.plug_in()
    }

    fn flush(&mut self) -> Result<()> {
        self.connection.flush()
    }

    fn has_focus(&mut self, window: WindowKey) -> Result<bool> {
        self.wait_for_app_to_bind_devices(window.pid)?;
        self.connection.round_trip()?;
        self.raw_input()?.windows.has_focus(window)
    }

    fn is_keyboard_free(&mut self) -> Result<bool> {
        self.connection.round_trip()?;
        Ok(matches!(self.raw_input()?.windows.keyboard_focus()?, KeyboardFocus::Nothing))
    }

    fn surface_at(&mut self, point: Point) -> Result<Option<Surface>> {
        if self.raw_input()?.devices.added_capability
            && let Some((_, pid)) = self.raw_input()?.surface_and_pid_at(point)?
        {
            self.wait_for_app_to_bind_devices(pid)?;
        }
        Ok(self.raw_input()?.surface_and_pid_at(point)?.map(|(surface, _)| surface))
    }

    fn move_to(&mut self, _: &Permit, point: Point) -> Result<()> {
        let raw_input = self.raw_input()?;
        raw_input.events_sent += 1;
        raw_input.devices.move_to(point, raw_input.outputs.read()?.screen())
    }

    fn is_intercepted(&mut self, point: Point) -> Result<bool> {
        let RawInput { outputs, windows, devices, probe, clear_point, .. } = self.raw_input()?;
        if *clear_point == Some(point) {
            return Ok(false);
        }
        let monitors = outputs.read()?;
        let (layout, fullscreen) = windows.read_layout(monitors.scale)?;
        let output = monitors.output_at(point).ok_or(Reason::TopologyChanged)?;
        let is_fullscreen_at_point = |window: &Window| {
            window.is_shown()
                && fullscreen.contains(&window.key.handle)
                && window.surface.frame.contains(point)
        };
        let layer =
            if layout.windows.iter().any(is_fullscreen_at_point) { Layer::Overlay } else { Layer::Top };
        let move_to_point = || devices.move_to(point, monitors.screen());
        let is_clear = match probe.check_point(point, output, layer, &monitors, move_to_point)? {
            ProbeResult::Clear => true,
            ProbeResult::Covered => false,
            // Only the application that has the focus can grab the pointer, and a click then goes to it or nowhere.
            ProbeResult::Grabbed => match (layout.active, layout.surface_at(point)) {
                (Some(active), Some(surface)) => surface.handle == active.handle,
                _ => false,
            },
        };
        *clear_point = if is_clear { Some(point) } else { None };
        Ok(!is_clear)
    }

    fn press(&mut self, _: &Permit, code: InputCode) -> Result<()> {
        self.set_down(code, true)
    }

    fn release(&mut self, code: InputCode) -> Result<()> {
        self.set_down(code, false)
    }

    /// No compositor reports what is held. Each code counts as down until the compositor has acknowledged its release.
    fn still_down(&mut self, codes: &[InputCode]) -> Result<Vec<InputCode>> {
        let Some(raw_input) = &mut self.raw_input else { return Ok(codes.to_vec()) };
        raw_input.clear_point = None;
        Ok(raw_input.devices.possibly_down(codes))
    }

    fn drain(&mut self, window: Option<WindowKey>, deadline: &Deadline) -> Result<DrainStatus> {
        if self.connection.round_trip_within(deadline).is_err() {
            return Ok(DrainStatus::Pending);
        }
        let (Some(window), Some(raw_input)) = (window, &mut self.raw_input) else {
            return Ok(DrainStatus::Handled);
        };
        let events = std::mem::take(&mut raw_input.events_sent);
        let status = raw_input.windows.drain(window.pid, events, deadline)?;
        if status == DrainStatus::Unsupported {
            deadline.sleep(FALLBACK_EVENT_DELAY * events as u32);
        }
        Ok(status)
    }

    fn load_keymap(&mut self) -> Result<Vec<KeyCode>> {
        Ok(keymap::SPARE_CODES.collect())
    }

    fn stroke(&self, key: Key) -> Option<Stroke> {
        keymap::stroke(key)
    }

    fn bind(&mut self, _: &Permit, bindings: &[(KeyCode, Key)]) -> Result<()> {
        let has_wide_character =
            bindings.iter().any(|(_, key)| matches!(key, Key::Char(character) if character.len_utf16() > 1));
        if has_wide_character && self.raw_input()?.windows.is_chromium_active()? {
            return Err(Reason::UnsupportedCharacter
                .because("on Wayland, Chromium turns a key past U+FFFF, such as an emoji, into another"));
        }
        self.raw_input()?.devices.bind(bindings)
    }

    fn unbind(&mut self, codes: &[KeyCode]) -> Result<()> {
        self.raw_input()?.devices.unbind(codes)
    }

    /// The virtual keyboard has a keymap and locks of its own, so the person's do not matter.
    fn locks(&mut self) -> Result<LockState> {
        Ok(LockState::default())
    }

    fn restore_locks(&mut self, _: LockState) -> Result<()> {
        Ok(())
    }
}
