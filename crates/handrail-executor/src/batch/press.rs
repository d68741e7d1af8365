//! The `press` action.

use handrail_contract::{Effect, Method};
use handrail_core::plan::Target;
use handrail_desktop::{ElementAction, Result, Role};

use super::context::Batch;
use super::semantic::{is_unsupported, send_action};
use super::window::find_target;
use super::{person, pointer};

/// Performs the target's default action. A check box or a radio button that offers none is clicked, where that is allowed.
pub(super) fn press(batch: &mut Batch, target: &Target) -> Result<Effect> {
    let (checked, element) = find_target(batch, target)?;
    // A click would bring its window forward, which a press never does.
    let may_click = batch.may_use_input() && checked.layout.active == Some(checked.window.key);
    if may_click
        && matches!(element.role, Role::CheckBox | Role::Radio)
        && is_unsupported(batch, &element, ElementAction::Press)
    {
        person::take_desktop(batch)?;
        pointer::click_element(batch, &element)?;
        batch.step_result().method = Some(Method::Pointer);
    } else {
        send_action(batch, &element, ElementAction::Press)?;
    }
    Ok(Effect::Unverified)
}
