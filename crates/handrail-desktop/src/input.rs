use handrail_contract::{Button, Key};
use serde::{Deserialize, Serialize};

use crate::{Deadline, DrainStatus, Permit, Point, Result, Surface, WindowKey};

/// A physical key, as the platform numbers it.
pub type KeyCode = u16;

/// Something that can be held down. The ledger stores these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InputCode {
    Key(KeyCode),
    Button(Button),
    Wheel(Wheel),
}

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

/// The locks that change what a key gives. The default is the state that strokes are meant for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LockState {
    pub group: u8,
    pub caps: bool,
}

/// Pointer and keyboard. Only the guardian holds one. Calls take effect in order, by the next `flush`.
pub trait Input {
    /// Where only the sender can tell its own input from the person's, it reports theirs from now on.
    fn listen_for_person(&mut self, _on_input: Box<dyn Fn() + Send + Sync>) -> Result<()> {
        Ok(())
    }

    /// Takes away any devices that it made. They come back when they are needed.
    fn unplug(&mut self) -> Result<()> {
        Ok(())
    }

    /// While on, no other program can move a window or the focus, so a check holds until the input is sent.
    fn exclusive(&mut self, on: bool) -> Result<()>;

    fn flush(&mut self) -> Result<()>;

    /// Its answer also shows that everything sent before it has reached the display server.
    fn has_focus(&mut self, window: WindowKey) -> Result<bool>;

    fn surface_at(&mut self, point: Point) -> Result<Option<Surface>>;

    fn move_to(&mut self, permit: &Permit, point: Point) -> Result<()>;

    /// After a move: whether something that `surface_at` cannot see, such as a notification, would take a click.
    fn is_intercepted(&mut self, _: Point) -> Result<bool> {
        Ok(false)
    }

    /// Presses a key or a button, or turns the wheel by one click.
    fn press(&mut self, permit: &Permit, code: InputCode) -> Result<()>;

    /// Releases a key or a button. Undoing needs no permit, because it must also work after a Stop.
    fn release(&mut self, code: InputCode) -> Result<()>;

    /// Which of `controls` the display server says are down. What the person holds does not count.
    fn still_down(&mut self, controls: &[InputCode]) -> Result<Vec<InputCode>>;

    /// As [`crate::Screen::drain`].
    fn drain(&mut self, window: Option<WindowKey>, deadline: &Deadline) -> Result<DrainStatus>;

    /// Reads the keymap afresh, and gives the keys that it leaves unused.
    fn load_keymap(&mut self) -> Result<Vec<KeyCode>>;

    /// `None` where the loaded keymap has no such key.
    fn stroke(&self, key: Key) -> Option<Stroke>;

    /// For a key that the keymap lacks, beside a modifier: the key that shortcuts know it by, if the system has one.
    fn shortcut_stroke(&self, _: Key) -> Option<Stroke> {
        None
    }

    /// Makes unused key codes type these keys.
    fn bind(&mut self, permit: &Permit, bindings: &[(KeyCode, Key)]) -> Result<()>;

    /// Makes bound key codes unused again.
    fn unbind(&mut self, codes: &[KeyCode]) -> Result<()>;

    fn locks(&mut self) -> Result<LockState>;

    /// Puts back the lock state that [`Self::set_locks`] changed.
    fn restore_locks(&mut self, locks: LockState) -> Result<()>;

    /// Changes the keyboard group and Caps Lock for the length of a job.
    fn set_locks(&mut self, _: &Permit, locks: LockState) -> Result<()> {
        self.restore_locks(locks)
    }
}
