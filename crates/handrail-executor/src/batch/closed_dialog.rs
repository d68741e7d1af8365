//! Keeps a name that may have been meant for a dialog from being used in its parent, once the dialog has closed.
//!
//! A batch goes on in the parent then. But the agent may not have known that its step would close the dialog.

use std::rc::Rc;

use handrail_checks::matching::{find_named, is_caption, is_same_name};
use handrail_contract::Reason;
use handrail_core::plan::{Expectation, Target};
use handrail_desktop::{Element, Layout, Result, Role, WindowKey};

use super::context::Batch;
use crate::find::Found;

/// The last element that a batch has found, and its window.
pub(super) struct LastFound {
    pub window: WindowKey,
    pub element: Element,
    /// All that the window showed.
    pub on_screen: Rc<[Element]>,
}

/// Records what a step has found in a window.
pub(super) fn remember(batch: &mut Batch, window: WindowKey, found: &Found) {
    let on_screen = batch.surroundings.elements.clone();
    batch.last_found = Some(LastFound { window, element: found.element.clone(), on_screen });
}

/// Refuses a name that the batch's dialog also had, if that has closed without the agent showing that it expected so.
pub(super) fn check_name_is_for_parent(batch: &Batch, layout: &Layout, target: &Target) -> Result<()> {
    let (Target::Named { name: Some(name), role }, Some(last)) = (target, &batch.last_found) else {
        return Ok(());
    };
    if layout.window(last.window).is_some() || !batch.window.is_set_to(last.window) {
        return Ok(());
    }
    let expect = batch.index.checked_sub(1).and_then(|index| batch.plan.steps[index].expect.as_ref());
    let was_expected = last.element.states.default
        || is_same_name(&last.element.name, name)
        || matches!(expect, Some(Expectation::Gone(_) | Expectation::Title { .. }));
    // A dialog is often named after the button that opens it.
    let is_inert =
        |element: &Element| is_caption(element) || matches!(element.role, Role::Dialog | Role::Window);
    if was_expected || find_named(&*last.on_screen, name, role.as_deref()).iter().all(is_inert) {
        return Ok(());
    }
    Err(Reason::TargetChanged.because(format!(
        "{} has closed, and it too had an element of this name; if you mean the window behind it, act again",
        batch.desktop.window_id(last.window)
    )))
}
