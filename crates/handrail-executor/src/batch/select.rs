//! The `select` action, which chooses an option of a drop-down, a list or a tab bar.

use std::time::Duration;

use handrail_checks::matching::{find_named, is_same_name, require_complete, require_enabled};
use handrail_contract::{Effect, Key, Method, NamedKey, Reason};
use handrail_core::plan::Target;
use handrail_desktop::{Deadline, Element, ElementAction, Result, Role, TreeScope, Window};

use super::context::Batch;
use super::menu::{OPENING_TIME, open_menu};
use super::read_back::{READ_BACK_TIME, check_value};
use super::semantic::{is_unsupported, prepare_action, send_action, send_prepared_action};
use super::window::find_target;
use super::{keyboard, person, pointer};
use crate::find::only_match;
use crate::pacing;

/// The detail for an option that does not exist.
const NO_SUCH_OPTION: &str = "the target has no such option";
/// How often the tree is read again for an option that cannot be pressed in an open list.
const MAX_REREADS: u32 = 2;
/// How long a list that has just opened must stay as it is drawn, before one of its options is pressed.
const OPEN_LIST_PAUSE: Duration = Duration::from_millis(80);
/// The longest wait for that, since something else on the screen may never stop moving.
const OPEN_LIST_WAIT: Duration = Duration::from_millis(400);

/// Chooses an option, and reads the choice back.
pub(super) fn select(batch: &mut Batch, target: &Target, name: &str) -> Result<Effect> {
    let (checked, chooser) = find_target(batch, target)?;
    let window = &checked.window;
    require_enabled(&chooser)?;
    let mut options = list_options(batch, &chooser, &batch.deadline)?;
    let matches = find_named(&options, name, None);
    let is_drop_down = chooser.role == Role::ComboBox;
    // Some drop-downs have no options in the tree until they are open.
    let may_hide_it = is_drop_down && (!options.iter().any(is_option) || chooser.states.must_click);
    if chooser.role == Role::TextBox && options.is_empty() {
        return Err(Reason::TargetMissing
            .because("the target is a text field, which lists no options; use set_value, and then Enter"));
    }
    let listed = if matches.is_empty() && may_hide_it {
        None
    } else {
        Some(only_match(batch.desktop, window.key, matches, NO_SUCH_OPTION)?)
    };
    // Choosing it again would undo the choice in some applications.
    if is_chosen(batch, &chooser, listed.as_ref(), name) {
        return Ok(Effect::Verified);
    }
    if let Some(option) = &listed {
        if option.states.disabled {
            return Err(Reason::UnsupportedOperation.because("that option is disabled"));
        }
        person::refuse_sensitive_elements(batch, [option])?;
    }

    let chosen = match listed {
        _ if chooser.states.must_open && (listed.is_some() || !chooser.in_page) => {
            choose_in_open_menu(batch, window, &chooser, name)?
        }
        // The rows of a list in GTK 4 offer no action.
        Some(option)
            if !is_drop_down
                && batch.may_use_input()
                && is_unsupported(batch, &chooser, ElementAction::Select(&option)) =>
        {
            person::take_desktop(batch)?;
            pointer::click_element(batch, &option)?;
            batch.step_result().method = Some(Method::Pointer);
            option
        }
        Some(option) if !chooser.states.must_click => {
            send_action(batch, &chooser, ElementAction::Select(&option))?;
            batch.step_result().method = Some(Method::Accessibility);
            option
        }
        _ => choose_with_pointer(batch, window, &chooser, name, &mut options)?,
    };
    if is_drop_down {
        verify_drop_down_choice(batch, window, &chooser, &options, &chosen)
    } else {
        verify_list_choice(batch, window, &chooser, &chosen)
    }
}

/// Whether an element can be an option of a drop-down.
fn is_option(element: &Element) -> bool {
    matches!(element.role, Role::ListItem | Role::MenuItem | Role::TreeItem)
}

/// Lists the elements under a drop-down or a list.
fn list_options(batch: &Batch, chooser: &Element, deadline: &Deadline) -> Result<Vec<Element>> {
    require_complete(batch.desktop.accessibility.descendants(chooser, deadline)?)
}

/// Whether the option is the present choice. `listed` is the option, if the chooser lists it.
fn is_chosen(batch: &Batch, chooser: &Element, listed: Option<&Element>, name: &str) -> bool {
    if chooser.role != Role::ComboBox {
        // What a menu marks as selected is only highlighted.
        return listed.is_some_and(|option| option.states.selected && option.role != Role::MenuItem);
    }
    let Ok(value) = batch.desktop.accessibility.value(chooser, &batch.deadline) else { return false };
    // What has been typed into a field that only suggests options is not yet a choice.
    let is_only_typed = chooser.states.editable && listed.is_none();
    !is_only_typed && value == listed.map_or(name, |option| &option.name)
}

/// Opens a drop-down and presses the option, both through accessibility. Returns the option.
fn choose_in_open_menu(batch: &mut Batch, window: &Window, chooser: &Element, name: &str) -> Result<Element> {
    let desktop = batch.desktop;
    let deadline = batch.deadline.clone();
    let find_option = |items: &[Element]| {
        find_named(items.iter().filter(|item| item.role == Role::MenuItem && !item.in_page), name, None)
    };
    let mut matches = find_option(&open_menu(batch, window.key, chooser, name)?);
    // A list whose options are in the tree may still be opening, and then drops a press.
    pacing::wait_for_tree(desktop, window, &deadline);
    pacing::wait_for_pause_in_drawing(desktop, OPEN_LIST_PAUSE, &deadline.limited_to(OPEN_LIST_WAIT));
    // It may be further down than the open list shows. Firefox may also build the list anew at any moment, to restyle it.
    for _ in 0..MAX_REREADS {
        if let [option] = &matches[..]
            && let Ok(call) = prepare_action(batch, option, ElementAction::Press, &deadline)
        {
            send_prepared_action(batch, call)?;
            batch.step_result().method = Some(Method::Accessibility);
            return Ok(option.clone());
        }
        let tree = desktop.read_tree(&desktop.screen.layout()?, window, TreeScope::All, &deadline)?;
        matches = find_option(&tree.elements);
    }
    let option = only_match(desktop, window.key, matches, NO_SUCH_OPTION)?;
    send_action(batch, &option, ElementAction::Press)?;
    batch.step_result().method = Some(Method::Accessibility);
    Ok(option)
}

/// Opens a drop-down and chooses the option, both with a click. Returns the option.
///
/// It adds the options of the open list to `known_options`, by which the read-back tells that another one is showing.
fn choose_with_pointer(
    batch: &mut Batch,
    window: &Window,
    chooser: &Element,
    name: &str,
    known_options: &mut Vec<Element>,
) -> Result<Element> {
    if !batch.may_use_input() {
        return Err(
            Reason::UnsupportedOperation.because("this drop-down takes only clicks, which need full access")
        );
    }
    let desktop = batch.desktop;
    person::take_desktop(batch)?;
    if !chooser.states.expanded {
        pointer::click_element(batch, chooser)?;
    }
    batch.step_result().method = Some(Method::Pointer);

    let deadline = batch.deadline.limited_to(OPENING_TIME);
    let matches = desktop.poll(&deadline, || {
        pacing::wait_for_tree(desktop, window, &deadline);
        let mut options = desktop.accessibility.descendants(chooser, &batch.deadline)?.elements;
        if chooser.in_page {
            // A page's own drop-down may put its list anywhere.
            options = desktop
                .read_tree(&desktop.screen.layout()?, window, TreeScope::All, &batch.deadline)?
                .elements;
        }
        options.retain(is_option);
        let matches = find_named(&options, name, None);
        if matches.is_empty() {
            return Ok(None);
        }
        known_options.extend(options);
        Ok(Some(matches))
    })?;
    match only_match(desktop, window.key, matches.unwrap_or_default(), NO_SUCH_OPTION) {
        Ok(option) => {
            pointer::click_element(batch, &option)?;
            Ok(option)
        }
        Err(refusal) => {
            // With no list open, Escape could close a dialog.
            if desktop.screen.layout()?.popups_of(window).any(|popup| !popup.tooltip) {
                keyboard::send_chord(batch, window, &[Key::Named(NamedKey::Escape)])?;
            }
            Err(refusal)
        }
    }
}

/// Waits for a drop-down to show the option as its value.
fn verify_drop_down_choice(
    batch: &Batch,
    window: &Window,
    chooser: &Element,
    options: &[Element],
    chosen: &Element,
) -> Result<Effect> {
    let effect = check_value(batch, window, chooser, |value| is_same_name(value, &chosen.name))?;
    if effect != Effect::NotSatisfied {
        return Ok(effect);
    }
    // A drop-down may show its choice in other words, so only another of its options, or nothing, shows a failure.
    let value = batch.desktop.accessibility.value(chooser, &batch.deadline);
    let shows_another =
        value.is_ok_and(|value| options.iter().any(|option| value.is_empty() || option.name == value));
    Ok(if shows_another && !batch.step_has_expect() { Effect::NotSatisfied } else { Effect::Unverified })
}

/// Waits for a list to have the option as its value, or to mark it as selected or checked.
/// Not every toolkit does either, so it may stay unverified.
fn verify_list_choice(batch: &Batch, window: &Window, list: &Element, chosen: &Element) -> Result<Effect> {
    let desktop = batch.desktop;
    let deadline = batch.deadline.limited_to(READ_BACK_TIME);
    let is_marked = desktop.wait_until(&deadline, || {
        pacing::wait_for_tree(desktop, window, &deadline);
        if desktop.accessibility.value(list, &deadline).is_ok_and(|value| value == chosen.name) {
            return Ok(true);
        }
        let options = list_options(batch, list, &deadline).unwrap_or_default();
        let mut marked = options.iter().filter(|option| option.states.selected || option.states.checked);
        Ok(marked.any(|option| option.identity() == chosen.identity()))
    })?;
    Ok(if is_marked { Effect::Verified } else { Effect::Unverified })
}
