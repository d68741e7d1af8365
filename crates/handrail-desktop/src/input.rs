//! The trait through which the guardian sends pointer and keyboard input.

use handrail_contract::{Button, Key};
use serde::{Deserialize, Serialize};

use crate::{Deadline, DrainStatus, Permit, Point, Result, Surface, WindowKey};

/// A physical key, as the platform numbers it.
pub type KeyCode = u16;

/// A key, a button or a wheel direction: anything that can be pressed. The ledger stores these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InputCode {
    Key(KeyCode),
    Button(Button),
    Wheel(Wheel),
}

/// A direction in which the mouse wheel turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wheel {
    Up,
    Down,
    Left,
    Right,
}

/// The keys to press for one [`Key`], modifiers first.
pub type Stroke = Vec<KeyCode>;

/// The keyboard locks that change what a key types. A [`Stroke`] assumes the default state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LockState {
    /// The index of the active keyboard layout.
    pub group: u8,
    /// Whether Caps Lock is on.
    pub caps: bool,
}

/// Sends pointer and keyboard input. Only the guardian holds one. Calls take effect in order, by the next `flush`.
pub trait Input {
    /// Starts calling `on_input` on the person's input, on systems where only the sender can tell theirs from its own.
    fn listen_for_person(&mut self, _on_input: Box<dyn Fn() + Send + Sync>) -> Result<()> {
        Ok(())
    }

    /// Removes any virtual devices that it made. They are made again when they are needed.
    fn unplug(&mut self) -> Result<()> {
        Ok(())
    }

    /// Turns exclusive use of the display on or off.
    ///
    /// While it is on, no other program can move a window or the focus, so a check holds until the input is sent.
    fn exclusive(&mut self, on: bool) -> Result<()>;

    /// Sends the calls that are still buffered.
    fn flush(&mut self) -> Result<()>;

    /// Returns whether keys would go to `window`. An answer also shows that everything sent before has reached the display server.
    fn has_focus(&mut self, window: WindowKey) -> Result<bool>;

    /// Returns whether keys would reach no window and no grab, so that only the shell's shortcuts would act on them.
    fn is_keyboard_free(&mut self) -> Result<bool> {
        Ok(false)
    }

    /// Returns the topmost surface at a point, or `None` on the bare desktop.
    fn surface_at(&mut self, point: Point) -> Result<Option<Surface>>;

    /// Moves the pointer to a point on the screen.
    fn move_to(&mut self, permit: &Permit, point: Point) -> Result<()>;

    /// Returns whether something that `surface_at` cannot see, such as a notification, would take a click. Call it after a move.
    fn is_intercepted(&mut self, _: Point) -> Result<bool> {
        Ok(false)
    }

    /// Presses a key or a button, or turns the wheel by one click.
    fn press(&mut self, permit: &Permit, code: InputCode) -> Result<()>;

    /// Releases a key or a button. Undoing needs no permit, because it must also work after a Stop.
    fn release(&mut self, code: InputCode) -> Result<()>;

    /// Returns those of `codes` that the display server says are down. What the person holds does not count.
    fn still_down(&mut self, codes: &[InputCode]) -> Result<Vec<InputCode>>;

    /// Waits until what was sent has been handled, as [`crate::Screen::drain`] does.
    fn drain(&mut self, window: Option<WindowKey>, deadline: &Deadline) -> Result<DrainStatus>;

    /// Reads the keymap again, and returns the key codes that it leaves unused.
    fn load_keymap(&mut self) -> Result<Vec<KeyCode>>;

    /// Returns the keys to press for `key`, or `None` if the loaded keymap lacks it.
    fn stroke(&self, key: Key) -> Option<Stroke>;

    /// Returns the keys that stand for `key` in a shortcut, where the keymap lacks it and the system has such a fallback.
    fn shortcut_stroke(&self, _: Key) -> Option<Stroke> {
        None
    }

    /// Makes unused key codes type these keys.
    fn bind(&mut self, permit: &Permit, bindings: &[(KeyCode, Key)]) -> Result<()>;

    /// Makes bound key codes unused again.
    fn unbind(&mut self, codes: &[KeyCode]) -> Result<()>;

    /// Reads the keyboard group and Caps Lock.
    fn locks(&mut self) -> Result<LockState>;

    /// Puts back the lock state that [`Self::set_locks`] changed.
    fn restore_locks(&mut self, locks: LockState) -> Result<()>;

    /// Changes the keyboard group and Caps Lock for the length of a job.
    fn set_locks(&mut self, _: &Permit, locks: LockState) -> Result<()> {
        self.restore_locks(locks)
    }
}
