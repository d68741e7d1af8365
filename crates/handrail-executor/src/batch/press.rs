//! The `press` action.

use handrail_contract::{Effect, Method};
use handrail_core::plan::Target;
use handrail_desktop::{Element, ElementAction, Result, Role, WindowKey};

use super::context::Batch;
use super::semantic::{is_unsupported, send_action};
use super::window::find_target;
use super::{person, pointer};

/// Performs the target's default action.
pub(super) fn press(batch: &mut Batch, target: &Target) -> Result<Effect> {
    let (checked, element) = find_target(batch, target)?;
    press_element(batch, checked.window.key, &element)?;
    Ok(Effect::Unverified)
}

/// Presses an element of a window. A check box, a radio button, a menu's title or a page's clickable text that offers no
/// press is clicked, where that is allowed.
pub(super) fn press_element(batch: &mut Batch, window: WindowKey, element: &Element) -> Result<()> {
    let needs_click = batch.may_use_input()
        && (element.states.clickable
            || matches!(element.role, Role::CheckBox | Role::Radio | Role::MenuItem))
        && is_unsupported(batch, element, ElementAction::Press);
    // A click would bring its window forward, which a press never does.
    if !needs_click || batch.desktop.screen.layout()?.active != Some(window) {
        return send_action(batch, element, ElementAction::Press);
    }
    person::take_desktop(batch)?;
    pointer::click_element(batch, element)?;
    batch.step_result().method = Some(Method::Pointer);
    Ok(())
}
