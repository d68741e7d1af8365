//! macOS cannot say whose a held key is, so a release could not be proven, and nothing is ever pressed.

use handrail_contract::{Key, Reason, Refusal};
use handrail_desktop::{
    Deadline, DrainStatus, Input, InputCode, KeyCode, LockState, Point, Result, Stroke, Surface, WindowKey,
};

pub fn no_raw_input() -> Refusal {
    Reason::UnsupportedOperation
        .because("macOS offers no full access. Use press, set_value, append_text, select, menu and focus")
}

/// The host refuses first. This is the guardian's own refusal.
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

    fn move_to(&mut self, _: Point) -> Result<()> {
        Err(no_raw_input())
    }

    fn set_down(&mut self, _: InputCode, _: bool) -> Result<()> {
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

    fn bind(&mut self, _: &[(KeyCode, Option<Key>)]) -> Result<()> {
        Err(no_raw_input())
    }

    fn locks(&mut self) -> Result<LockState> {
        Err(no_raw_input())
    }

    fn set_locks(&mut self, _: LockState) -> Result<()> {
        Err(no_raw_input())
    }
}
