//! The input back end of macOS, which refuses everything.
//!
//! macOS cannot say who holds a key, so a release could not be proven. For that reason nothing is ever pressed.

use handrail_contract::{Key, Reason, Refusal};
use handrail_desktop::{
    Deadline, DrainStatus, Input, InputCode, KeyCode, LockState, Permit, Point, Result, Stroke, Surface,
    WindowKey,
};

/// Returns the refusal for anything that needs the pointer or the keyboard.
pub fn no_raw_input() -> Refusal {
    Reason::UnsupportedOperation
        .because("macOS offers no full access. Use press, set_value, append_text, select, menu and focus")
}

/// An [`Input`] that refuses to send anything. The host refuses first, and this is the guardian's own refusal.
pub struct NoInput;

impl Input for NoInput {
    fn exclusive(&mut self, _: bool) -> Result<()> {
        Err(no_raw_input())
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn has_focus(&mut self, _: WindowKey) -> Result<bool> {
        Err(no_raw_input())
    }

    fn surface_at(&mut self, _: Point) -> Result<Option<Surface>> {
        Err(no_raw_input())
    }

    fn move_to(&mut self, _: &Permit, _: Point) -> Result<()> {
        Err(no_raw_input())
    }

    fn press(&mut self, _: &Permit, _: InputCode) -> Result<()> {
        Err(no_raw_input())
    }

    fn release(&mut self, _: InputCode) -> Result<()> {
        Err(no_raw_input())
    }

    /// The ledger is always empty here. If it were not, nothing in it could be shown to be up.
    fn still_down(&mut self, controls: &[InputCode]) -> Result<Vec<InputCode>> {
        Ok(controls.to_vec())
    }

    fn drain(&mut self, _: Option<WindowKey>, _: &Deadline) -> Result<DrainStatus> {
        Ok(DrainStatus::Handled)
    }

    fn load_keymap(&mut self) -> Result<Vec<KeyCode>> {
        Err(no_raw_input())
    }

    fn stroke(&self, _: Key) -> Option<Stroke> {
        None
    }

    fn bind(&mut self, _: &Permit, _: &[(KeyCode, Key)]) -> Result<()> {
        Err(no_raw_input())
    }

    fn unbind(&mut self, _: &[KeyCode]) -> Result<()> {
        Err(no_raw_input())
    }

    fn locks(&mut self) -> Result<LockState> {
        Err(no_raw_input())
    }

    fn restore_locks(&mut self, _: LockState) -> Result<()> {
        Err(no_raw_input())
    }
}
