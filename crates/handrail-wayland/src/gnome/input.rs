//! The guardian's pointer and keyboard on GNOME, through the extension's virtual devices.
//!
//! The extension finds each key in the person's own layout, so a key's code here is its keysym. The few codes that are
//! no keysyms stand for characters whose keysyms are too large for a code.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use handrail_atspi::Atspi;
use handrail_contract::{Button, Key, NamedKey, Reason};
use handrail_desktop::{
    Deadline, DrainStatus, Input, InputCode, KeyCode, LockState, Permit, Point, Result, Stroke, Surface,
    WindowKey, to_keysym,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::extension::Extension;
use crate::connection::{Connection, compositor_lost, reply_deadline};
use crate::input::us_key_code;
use crate::outputs::Outputs;
use crate::windows::{
    CompositorScript as _, KeyboardHolder, SHELL_HANDLE, ScriptedWindows, WindowSource as _,
};

/// The codes that can be bound to any key.
const SPARE_CODES: Range<KeyCode> = 1..32;
/// The wait for each event sent to an application that cannot be pinged.
const FALLBACK_EVENT_DELAY: Duration = Duration::from_millis(3);

/// What became of an event.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Delivery {
    Sent,
    /// The layout lacks the key, or the person holds it.
    Dropped,
    /// The key was pressed, and has typed something else.
    OtherCharacter,
    Unconfirmed,
    FocusChanged,
    Locked,
}

/// The pointer and keyboard of GNOME with the extension.
pub(crate) struct GnomeInput {
    extension: Arc<Extension>,
    outputs: Outputs,
    windows: ScriptedWindows,
    compositor_pid: u32,
    /// The keys that spare codes stand for.
    bindings: HashMap<KeyCode, Key>,
    /// Where keys were last found to go. The extension checks that again as it sends the next one.
    checked_focus: Option<KeyboardHolder>,
    /// The process that keys were last aimed at.
    focused_pid: Option<u32>,
    /// The keys that have been pressed, and not released.
    keys_down: Vec<KeyCode>,
    /// The number of events sent since an application was last waited for.
    events_sent: usize,
}

impl GnomeInput {
    /// Creates the devices' owner. `atspi` is used to wait until applications have handled input.
    pub fn new(connection: Arc<Connection>, extension: Extension, atspi: Option<Atspi>) -> Result<Self> {
        let extension = Arc::new(extension);
        let compositor_pid = connection.compositor_pid;
        Ok(Self {
            windows: ScriptedWindows::new(extension.clone(), compositor_pid, atspi.map(Arc::new)),
            outputs: Outputs::new(connection)?,
            extension,
            compositor_pid,
            bindings: HashMap::new(),
            checked_focus: None,
            focused_pid: None,
            keys_down: Vec::new(),
            events_sent: 0,
        })
    }

    /// Returns whether keys would go to this holder, and remembers it for the next key.
    fn check_focus(&mut self, wanted: KeyboardHolder) -> Result<bool> {
        self.checked_focus = Some(wanted);
        Ok(self.extension.request::<KeyboardHolder>(&json!({"op": "focus"}))? == wanted)
    }

    /// Returns the keysym that a code stands for.
    fn keysym_of(&self, code: KeyCode) -> u32 {
        let bound = self.bindings.get(&code).and_then(|key| to_keysym(*key));
        bound.map_or(code.into(), |keysym| keysym.raw())
    }

    /// Returns the character that a code types, if it types one.
    fn character_of(&self, code: KeyCode) -> Option<char> {
        match self.bindings.get(&code) {
            Some(Key::Char(character)) => Some(*character),
            // The keysyms of Latin-1 are its own numbers.
            _ => u8::try_from(code).ok().map(char::from),
        }
    }

    /// Has the extension send one event, and fails unless the shell has passed it on.
    fn send(&mut self, request: &Value) -> Result<()> {
        self.events_sent += 1;
        match self.extension.request(request)? {
            Delivery::Sent => Ok(()),
            Delivery::Dropped if request["op"] == "key" => Err(Reason::UnsupportedCharacter
                .because("the keyboard's layout lacks it, and this window takes no text from an input method; use set_value")),
            Delivery::Dropped => Err(Reason::UserIntervened.because("the person holds that button")),
            Delivery::OtherCharacter => Err(Reason::UnsupportedCharacter
                .because("GNOME has typed another character for it in this layout; correct that with set_value")),
            Delivery::Unconfirmed => Err(compositor_lost()),
            Delivery::FocusChanged => Err(Reason::FocusChanged.into()),
            Delivery::Locked => Err(Reason::ScreenLocked.into()),
        }
    }

    /// Presses a key.
    fn press_key(&mut self, code: KeyCode) -> Result<()> {
        let character = self.character_of(code);
        let text = if self.keys_down.is_empty() { character } else { None };
        // Text from an input method overtakes the keys in an application's queue, and the next key must not overtake it.
        let may_go_by_input_method = text.is_some_and(|character| !character.is_ascii());
        if may_go_by_input_method {
            self.wait_for_app(self.focused_pid, &reply_deadline())?;
        }
        self.keys_down.push(code);
        let focus = self.checked_focus.take();
        let us_code = character.and_then(us_key_code);
        self.send(&json!({"op": "key", "down": true, "keysym": self.keysym_of(code), "text": text, "us_code": us_code, "focus": focus}))
    }

    /// Waits until an application has handled what was sent since the last wait.
    fn wait_for_app(&mut self, pid: Option<u32>, deadline: &Deadline) -> Result<DrainStatus> {
        let Some(pid) = pid else { return Ok(DrainStatus::Handled) };
        let events = std::mem::take(&mut self.events_sent);
        let status = self.windows.drain(pid, events, deadline)?;
        if status == DrainStatus::Unsupported {
            deadline.sleep(FALLBACK_EVENT_DELAY * events as u32);
        }
        Ok(status)
    }
}

/// Returns Clutter's number for a button.
fn button_number(button: Button) -> u32 {
    match button {
        Button::Middle => 2,
        Button::Right => 3,
        Button::Back => 8,
        Button::Forward => 9,
        _ => 1,
    }
}

impl Input for GnomeInput {
    fn unplug(&mut self) -> Result<()> {
        self.extension.request(&json!({"op": "unplug"}))
    }

    /// Wayland has no grab. The extension checks the focus again as it sends each key.
    fn exclusive(&mut self, _: bool) -> Result<()> {
        self.checked_focus = None;
        Ok(())
    }

    /// Every event is sent at once.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn has_focus(&mut self, window: WindowKey) -> Result<bool> {
        self.focused_pid = Some(window.pid);
        self.check_focus(if window.handle == SHELL_HANDLE {
            KeyboardHolder::Shell
        } else {
            KeyboardHolder::Window(window.handle)
        })
    }

    fn is_keyboard_free(&mut self) -> Result<bool> {
        self.focused_pid = None;
        self.check_focus(KeyboardHolder::Nobody)
    }

    /// The shell is asked what a click would reach, because its notifications and its animations are in no layout.
    fn surface_at(&mut self, point: Point) -> Result<Option<Surface>> {
        let monitors = self.outputs.read()?;
        let on_stage =
            json!({"x": f64::from(point.x) / monitors.scale, "y": f64::from(point.y) / monitors.scale});
        let layout = self.extension.report()?.into_layout(&monitors, self.compositor_pid);
        let window: Option<u64> = self.extension.request(&json!({"op": "window_at", "point": on_stage}))?;
        let popups = layout.popups.iter().map(|popup| popup.surface);
        let mut surfaces = popups.chain(layout.windows.iter().map(|window| window.surface));
        Ok(surfaces.find(|surface| surface.handle == window.unwrap_or(SHELL_HANDLE)))
    }

    fn move_to(&mut self, _: &Permit, point: Point) -> Result<()> {
        let scale = self.outputs.read()?.scale;
        self.send(&json!({"op": "move", "point": {"x": f64::from(point.x) / scale, "y": f64::from(point.y) / scale}}))
    }

    fn press(&mut self, _: &Permit, code: InputCode) -> Result<()> {
        match code {
            InputCode::Key(code) => self.press_key(code),
            InputCode::Button(button) => {
                self.send(&json!({"op": "button", "button": button_number(button), "down": true}))
            }
            InputCode::Wheel(direction) => self.send(&json!({"op": "wheel", "direction": direction})),
        }
    }

    fn release(&mut self, code: InputCode) -> Result<()> {
        match code {
            InputCode::Key(code) => {
                self.keys_down.retain(|down| *down != code);
                self.send(&json!({"op": "key", "down": false, "keysym": self.keysym_of(code)}))
            }
            InputCode::Button(button) => {
                self.send(&json!({"op": "button", "button": button_number(button), "down": false}))
            }
            InputCode::Wheel(_) => Ok(()),
        }
    }

    /// The extension counts a key or a button as down until it has seen the shell handle its release.
    fn still_down(&mut self, codes: &[InputCode]) -> Result<Vec<InputCode>> {
        self.keys_down.clear();
        if codes.is_empty() {
            return Ok(Vec::new());
        }
        let held = self.extension.state()?.held;
        let is_down = |code: &InputCode| match *code {
            // A successor does not know what its predecessor bound this code to.
            InputCode::Key(code) if SPARE_CODES.contains(&code) && !self.bindings.contains_key(&code) => {
                !held.is_empty()
            }
            InputCode::Key(code) => held.contains(&format!("key {}", self.keysym_of(code))),
            InputCode::Button(button) => held.contains(&format!("button {}", button_number(button))),
            InputCode::Wheel(_) => false,
        };
        Ok(codes.iter().copied().filter(is_down).collect())
    }

    fn drain(&mut self, window: Option<WindowKey>, deadline: &Deadline) -> Result<DrainStatus> {
        self.wait_for_app(window.map(|window| window.pid), deadline)
    }

    fn load_keymap(&mut self) -> Result<Vec<KeyCode>> {
        Ok(SPARE_CODES.collect())
    }

    fn stroke(&self, key: Key) -> Option<Stroke> {
        Some(vec![to_keysym(key)?.raw().try_into().ok()?])
    }

    fn bind(&mut self, _: &Permit, bindings: &[(KeyCode, Key)]) -> Result<()> {
        self.bindings.extend(bindings.iter().copied());
        Ok(())
    }

    fn unbind(&mut self, _: &[KeyCode]) -> Result<()> {
        self.bindings.clear();
        Ok(())
    }

    /// Keys are found in whichever layout is active, so only Caps Lock matters.
    fn locks(&mut self) -> Result<LockState> {
        Ok(LockState { group: 0, caps: self.extension.state()?.has_caps_lock })
    }

    fn restore_locks(&mut self, locks: LockState) -> Result<()> {
        if self.locks()?.caps == locks.caps {
            return Ok(());
        }
        let stroke = self.stroke(Key::Named(NamedKey::CapsLock)).expect("Caps Lock has a keysym");
        self.press_key(stroke[0])?;
        self.release(InputCode::Key(stroke[0]))
    }
}
