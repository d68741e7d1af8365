//! The fake desktop's pointer and keyboard, as an [`Input`].

use std::sync::Arc;
use std::time::Duration;

use handrail_contract::{Button, Key, NamedKey, Reason};
use handrail_desktop::{
    Deadline, DrainStatus, Input, InputCode, KeyCode, LockState, Permit, Point, Result, SeatEvent, Stroke,
    Surface, WindowKey,
};

use crate::event::Event;
use crate::shared::Shared;
use crate::state::{GuardianStatus, PANEL_HANDLE, Queued, State};
use crate::{application, screen};

/// The time that a round trip takes while releases are ignored, so that waiting for one does not spin.
const SLOW_ROUND_TRIP: Duration = Duration::from_millis(5);

/// A connection to a fake desktop's pointer and keyboard. Every call takes effect at once.
pub struct FakeInput {
    shared: Arc<Shared>,
    /// The index of the guardian that uses it, whose freezing or death it obeys.
    guardian: Option<usize>,
}

impl FakeInput {
    /// Connects to a desktop, for a guardian or for a test.
    pub(crate) fn new(shared: Arc<Shared>, guardian: Option<usize>) -> Self {
        Self { shared, guardian }
    }

    /// Makes one call to the display. It blocks while the guardian is frozen, and fails once that has been killed.
    fn call<T>(&self, call: impl FnOnce(&mut State) -> T) -> Result<T> {
        let status =
            |state: &State| self.guardian.map_or(GuardianStatus::Running, |index| state.guardians[index]);
        let mut state = self.shared.wait(|state| status(state) != GuardianStatus::Frozen);
        if status(&state) != GuardianStatus::Running {
            return Err(Reason::GuardianLost.into());
        }
        state.check_display()?;
        let result = call(&mut state);
        self.shared.notify();
        Ok(result)
    }
}

impl Input for FakeInput {
    fn listen_for_person(&mut self, on_input: Box<dyn Fn() + Send + Sync>) -> Result<()> {
        *self.shared.person_listener.lock() = Some(on_input.into());
        Ok(())
    }

    fn exclusive(&mut self, _: bool) -> Result<()> {
        self.call(|_| ())
    }

    fn flush(&mut self) -> Result<()> {
        self.call(|_| ())
    }

    fn has_focus(&mut self, window: WindowKey) -> Result<bool> {
        self.call(|state| keyboard_target(state) == Some(window))
    }

    fn is_keyboard_free(&mut self) -> Result<bool> {
        self.call(|state| state.active.is_none() && !state.is_locked && !state.faults.keyboard_is_grabbed)
    }

    fn surface_at(&mut self, point: Point) -> Result<Option<Surface>> {
        self.call(|state| state.layout().surface_at(point))
    }

    fn move_to(&mut self, _: &Permit, point: Point) -> Result<()> {
        self.call(|state| {
            state.pointer = point;
            if let Some(window) = state.pointer_grab {
                application::send(state, window, false, Queued::Event(Event::Drag { to: point }));
            }
        })
    }

    fn is_intercepted(&mut self, _: Point) -> Result<bool> {
        self.call(|state| state.faults.clicks_are_intercepted)
    }

    fn press(&mut self, _: &Permit, code: InputCode) -> Result<()> {
        let is_modifier = self.call(|state| modifier_of(state, code).is_some())?;
        let panel_click = self.call(|state| {
            let panel_click = panel_click_position(state, code);
            press(state, code);
            panel_click
        })?;
        if let Some(at) = panel_click {
            self.shared.emit(SeatEvent::PanelClicked { at, by_person: false });
        }
        if !is_modifier {
            self.shared.run_key_hooks();
        }
        Ok(())
    }

    fn release(&mut self, code: InputCode) -> Result<()> {
        self.call(|state| {
            if state.faults.releases_are_ignored {
                return;
            }
            state.held.retain(|held| *held != code);
            if let InputCode::Button(button) = code {
                application::send_button_up(state, button, false);
            }
        })
    }

    fn still_down(&mut self, codes: &[InputCode]) -> Result<Vec<InputCode>> {
        self.call(|state| codes.iter().copied().filter(|code| state.held.contains(code)).collect())
    }

    fn drain(&mut self, window: Option<WindowKey>, deadline: &Deadline) -> Result<DrainStatus> {
        if self.call(|state| state.faults.releases_are_ignored)? {
            deadline.sleep(SLOW_ROUND_TRIP);
        }
        screen::drain(&self.shared, window, deadline)
    }

    fn load_keymap(&mut self) -> Result<Vec<KeyCode>> {
        self.call(|state| {
            state.keymap.spare.iter().copied().filter(|code| !state.keymap.bound.contains_key(code)).collect()
        })
    }

    fn stroke(&self, key: Key) -> Option<Stroke> {
        self.shared.lock().keymap.stroke(key)
    }

    fn bind(&mut self, _: &Permit, bindings: &[(KeyCode, Key)]) -> Result<()> {
        self.call(|state| state.keymap.bound.extend(bindings.iter().copied()))
    }

    fn unbind(&mut self, codes: &[KeyCode]) -> Result<()> {
        self.call(|state| state.keymap.bound.retain(|code, _| !codes.contains(code)))
    }

    fn locks(&mut self) -> Result<LockState> {
        self.call(|state| state.locks)
    }

    fn restore_locks(&mut self, locks: LockState) -> Result<()> {
        self.call(|state| state.locks = locks)
    }
}

/// Returns the window that keys go to, which is none while the screen is locked or the keyboard is grabbed.
fn keyboard_target(state: &State) -> Option<WindowKey> {
    if state.is_locked || state.faults.keyboard_is_grabbed { None } else { state.active }
}

/// Returns the modifier key that a code is, if it is one.
fn modifier_of(state: &State, code: InputCode) -> Option<Key> {
    match code {
        InputCode::Key(code) => state.keymap.modifier(code),
        InputCode::Button(_) | InputCode::Wheel(_) => None,
    }
}

/// Returns where pressing `code` would click the panel, measured from the panel's corner.
fn panel_click_position(state: &State, code: InputCode) -> Option<Point> {
    if code != InputCode::Button(Button::Left) {
        return None;
    }
    let panel = state.layout().surface_at(state.pointer).filter(|surface| surface.handle == PANEL_HANDLE)?;
    Some(Point { x: state.pointer.x - panel.frame.x, y: state.pointer.y - panel.frame.y })
}

/// Holds a key or a button down, or turns the wheel, and sends the event to the window that gets it.
fn press(state: &mut State, code: InputCode) {
    let modifiers: Vec<Key> = state.held.iter().filter_map(|held| modifier_of(state, *held)).collect();
    if !state.held.contains(&code) {
        state.held.push(code);
    }
    match code {
        InputCode::Key(code) => press_key(state, code, modifiers),
        InputCode::Button(button) => application::send_button_down(state, button, modifiers, false),
        InputCode::Wheel(direction) => {
            if let Some(window) = application::window_under_pointer(state) {
                let event = Event::Wheel { direction, at: state.pointer, modifiers };
                application::send(state, window, false, Queued::Event(event));
            }
        }
    }
}

/// Sends a key other than a modifier to the focused window.
fn press_key(state: &mut State, code: KeyCode, modifiers: Vec<Key>) {
    if state.keymap.modifier(code).is_some() {
        return;
    }
    let locks = state.locks;
    if state.keymap.translate(code, false, locks) == Some(Key::Named(NamedKey::CapsLock)) {
        state.locks.caps = !locks.caps;
    }
    state.keys_in_flight += 1;
    state.max_keys_in_flight = state.max_keys_in_flight.max(state.keys_in_flight);
    if let Some(window) = keyboard_target(state) {
        application::send(state, window, false, Queued::KeyCode { code, modifiers, locks });
    }
}
