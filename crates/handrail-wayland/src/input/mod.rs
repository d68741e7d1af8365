//! The guardian's end: it listens for the person under any compositor, and sends input under sway.

mod activity;
mod devices;
mod keymap;
mod probe;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use handrail_atspi::Atspi;
use handrail_contract::{Key, Reason, Refusal};
use handrail_desktop::{
    Deadline, DrainStatus, Input, InputCode, KeyCode, LockState, Point, Result, Stroke, Surface, WindowKey,
};
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_shell_v1::{Layer, ZwlrLayerShellV1};

use self::activity::Activity;
use self::devices::Devices;
pub(crate) use self::devices::{LEFT_BUTTON, RIGHT_BUTTON};
use self::probe::{Found, Probes};
use crate::link::{Link, patience};
use crate::outputs::Outputs;
use crate::windows::{Ipc, SwayWindows, Windows as _};

/// For each event, to an application that cannot be asked. One that falls too far behind is disconnected.
const BLIND_PACE: Duration = Duration::from_millis(3);
const BLIND_GREETING: Duration = Duration::from_millis(300);

pub struct WaylandInput {
    link: Arc<Link>,
    activity: Activity,
    session_bus: Option<String>,
    sending: Option<Sending>,
}

struct Sending {
    outputs: Outputs,
    windows: SwayWindows,
    devices: Devices,
    probes: Probes,
    /// Since an application was last waited for.
    events_sent: usize,
    /// The last point that was found clear, in this job. Asking again would break a double click.
    clear: Option<Point>,
}

pub(crate) fn has_what_it_needs(link: &Link) -> bool {
    Devices::are_offered(link) && Activity::is_offered(link) && link.offers::<ZwlrLayerShellV1>()
}

pub(crate) fn no_raw_input() -> Refusal {
    Reason::UnsupportedOperation.because(
        "this compositor does not say where windows are or tell the person's input from an agent's. Use press, set_value, append_text, select and menu, or an isolated desktop",
    )
}

impl WaylandInput {
    pub fn connect(socket: &Path, session_bus: Option<String>, trees: Option<Atspi>) -> Result<Self> {
        let link = Link::open(socket, || ())?;
        let activity = Activity::new(link.clone())?;
        let sending = Ipc::beside(socket, link.pid).filter(|_| has_what_it_needs(&link)).map(|ipc| {
            let outputs = Outputs::new(link.clone())?;
            Result::Ok(Sending {
                windows: SwayWindows::new(ipc, trees.map(Arc::new)),
                devices: Devices::new(link.clone(), activity.brackets())?,
                // A release needs no monitor.
                probes: Probes::new(link.clone(), &outputs.read().map(|it| it.outputs).unwrap_or_default())?,
                outputs,
                events_sent: 0,
                clear: None,
            })
        });
        Ok(Self { link, activity, session_bus, sending: sending.transpose()? })
    }

    fn sending(&mut self) -> Result<&mut Sending> {
        self.sending.as_mut().ok_or_else(no_raw_input)
    }

    /// On a seat that had no keyboard or no pointer, an application hears nothing until it has asked for the new one.
    fn greet(&mut self, pid: u32) -> Result<()> {
        if std::mem::take(&mut self.sending()?.devices.are_news) {
            self.link.round_trip()?;
            if self.sending()?.windows.drain(pid, 3, &patience())? == DrainStatus::Unsupported {
                patience().sleep(BLIND_GREETING);
            }
            self.link.round_trip()?;
        }
        Ok(())
    }
}

impl Input for WaylandInput {
    fn listen_for_person(&mut self, heard: fn()) -> Result<()> {
        self.activity.listen(heard, self.session_bus.take())
    }

    fn unplug(&mut self) -> Result<()> {
        self.sending.as_mut().map_or(Ok(()), |sending| sending.devices.unplug())
    }

    /// Wayland has no grab. This only makes sure that the person would be heard.
    fn exclusive(&mut self, on: bool) -> Result<()> {
        if on && !self.activity.can_hear()? {
            return Err(Reason::UnsupportedOperation.because(
                "while a program keeps the screen awake, this sway reports none of the person's input. Stop its video, or use semantic actions",
            ));
        }
        if on { self.sending()?.devices.plug_in() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        self.link.flush()
    }

    fn has_focus(&mut self, window: WindowKey) -> Result<bool> {
        self.greet(window.pid)?;
        self.link.round_trip()?;
        self.sending()?.windows.has_focus(window)
    }

    fn surface_at(&mut self, point: Point) -> Result<Option<Surface>> {
        let look = |sending: &mut Sending| {
            let (layout, _) = sending.windows.arrangement(sending.outputs.read()?.scale)?;
            Result::Ok(
                layout
                    .surface_at(point)
                    .map(|it| (it, layout.owner_of(it.handle).map_or(0, |window| window.key.pid))),
            )
        };
        if self.sending()?.devices.are_news
            && let Some((_, pid)) = look(self.sending()?)?
        {
            self.greet(pid)?;
        }
        Ok(look(self.sending()?)?.map(|(surface, _)| surface))
    }

    fn move_to(&mut self, point: Point) -> Result<()> {
        let sending = self.sending()?;
        sending.events_sent += 1;
        sending.devices.move_to(point, sending.outputs.read()?.screen())
    }

    fn is_intercepted(&mut self, point: Point) -> Result<bool> {
        let Sending { outputs, windows, devices, probes, clear, .. } = self.sending()?;
        if *clear == Some(point) {
            return Ok(false);
        }
        let monitors = outputs.read()?;
        let (layout, fullscreen) = windows.arrangement(monitors.scale)?;
        let output = monitors.output_at(point).ok_or(Reason::TopologyChanged)?;
        let fills_it = |it: &handrail_desktop::Window| {
            !it.minimized && fullscreen.contains(&it.key.handle) && it.surface.frame.contains(point)
        };
        let layer = if layout.windows.iter().any(fills_it) { Layer::Overlay } else { Layer::Top };
        let is_clear = match probes
            .try_at(point, (output, layer), &monitors, || devices.move_to(point, monitors.screen()))?
        {
            Found::Nothing => true,
            Found::Cover => false,
            // Only the application that has the focus can hold the pointer, and a click then goes to it or nowhere.
            Found::Grab => layout
                .active
                .is_some_and(|active| layout.surface_at(point).is_some_and(|it| it.handle == active.handle)),
        };
        *clear = is_clear.then_some(point);
        Ok(!is_clear)
    }

    fn set_down(&mut self, control: InputCode, down: bool) -> Result<()> {
        let sending = self.sending()?;
        sending.events_sent += 1;
        sending.devices.set_down(control, down)
    }

    /// No compositor says what is held. Each counts as down until this one has acknowledged its release.
    fn still_down(&mut self, controls: &[InputCode]) -> Result<Vec<InputCode>> {
        let Some(sending) = &mut self.sending else { return Ok(controls.to_vec()) };
        sending.clear = None;
        Ok(sending.devices.not_known_to_be_up(controls))
    }

    fn drain(&mut self, window: Option<WindowKey>, deadline: &Deadline) -> Result<DrainStatus> {
        if self.link.round_trip_within(deadline).is_err() {
            return Ok(DrainStatus::Pending);
        }
        let Some((window, sending)) = window.zip(self.sending.as_mut()) else {
            return Ok(DrainStatus::Handled);
        };
        let events = std::mem::take(&mut sending.events_sent);
        let drain = sending.windows.drain(window.pid, events, deadline)?;
        if drain == DrainStatus::Unsupported {
            deadline.sleep(BLIND_PACE * events as u32);
        }
        Ok(drain)
    }

    fn load_keymap(&mut self) -> Result<Vec<KeyCode>> {
        Ok(keymap::SPARE.collect())
    }

    fn stroke(&self, key: Key) -> Option<Stroke> {
        keymap::stroke(key)
    }

    fn bind(&mut self, bindings: &[(KeyCode, Option<Key>)]) -> Result<()> {
        let is_wide = |(_, key): &(_, Option<Key>)| matches!(key, Some(Key::Char(character)) if character.len_utf16() > 1);
        if bindings.iter().any(is_wide) && self.sending()?.windows.is_chromium_active()? {
            return Err(Reason::UnsupportedCharacter
                .because("on Wayland, Chromium turns a key past U+FFFF, such as an emoji, into another"));
        }
        self.sending()?.devices.bind(bindings)
    }

    /// Our keyboard has a keymap and locks of its own, so the person's do not matter.
    fn locks(&mut self) -> Result<LockState> {
        Ok(LockState::default())
    }

    fn set_locks(&mut self, _: LockState) -> Result<()> {
        Ok(())
    }
}
