//! The `menu` and `select` actions, which choose from menus and lists through accessibility.

use std::time::Duration;

use handrail_checks::matching::{find_named, require_complete, require_enabled};
use handrail_checks::menus;
use handrail_contract::{Effect, Reason};
use handrail_core::plan::Target;
use handrail_desktop::{Deadline, Element, ElementAction, Result, Role, TreeScope, WindowKey};

use super::context::Batch;
use super::person;
use super::semantic::{READ_BACK_TIME, send_action};
use super::window::{CheckedWindow, check_batch_window, find_target};
use crate::desktop::{Desktop, require_window};
use crate::find::only_match;

/// How long a menu gets to open.
const OPENING_TIME: Duration = Duration::from_secs(2);

/// Chooses an option of a drop-down or a list, and reads the choice back.
pub(super) fn select(batch: &mut Batch, target: &Target, name: &str) -> Result<Effect> {
    let desktop = batch.desktop;
    let (checked, chooser) = find_target(batch, target)?;
    let window = checked.window.key;
    let options = require_complete(desktop.accessibility.descendants(&chooser, &batch.deadline)?)?;
    let option = if options.is_empty() && chooser.states.must_open {
        // It lists no options until it is open. The item that then shows is checked as it is pressed.
        Element { name: name.into(), ..Element::default() }
    } else {
        only_match(desktop, window, find_named(&options, name, None), "the target has no such option")?
    };
    require_enabled(&option)?;
    person::refuse_sensitive_elements(batch, [&option])?;

    if chooser.states.must_open {
        let items = open_menu(batch, window, &chooser, &option.name)?;
        let matches = find_named(items.iter().filter(|item| item.role == Role::MenuItem), &option.name, None);
        let missing = "the option is not in sight in the open list; scroll to it, or type its name";
        send_action(batch, &only_match(desktop, window, matches, missing)?, ElementAction::Press)?;
    } else {
        send_action(batch, &chooser, ElementAction::Select(&option))?;
    }

    let deadline = batch.deadline.limited_to(READ_BACK_TIME);
    let is_chosen =
        desktop.wait_until(&deadline, || Ok(shows_choice(desktop, &chooser, &option, &deadline)))?;
    // Toolkits differ in how they show a choice, so not seeing it is no proof of failure.
    Ok(if is_chosen { Effect::Verified } else { Effect::Unverified })
}

/// Presses the last item of a path of menus. A menu on the way is opened only if it does not list its items when closed.
pub(super) fn choose_item(batch: &mut Batch, path: &[String]) -> Result<Effect> {
    let desktop = batch.desktop;
    let CheckedWindow { layout, window } = check_batch_window(batch)?;
    let on_screen =
        require_complete(desktop.read_tree(&layout, &window, TreeScope::Visible, &batch.deadline)?)?;
    let mut choices = menus::first_choices(on_screen, path);
    for (index, name) in path.iter().enumerate() {
        let missing = format!("items[{index}] is not in that menu");
        let chosen = only_match(desktop, window.key, find_named(&choices, name, None), &missing)?;
        require_enabled(&chosen)?;
        let Some(next) = path.get(index + 1) else {
            send_action(batch, &chosen, ElementAction::Press)?;
            break;
        };
        let descendants = require_complete(desktop.accessibility.descendants(&chosen, &batch.deadline)?)?;
        choices = menus::direct_items(descendants);
        let next_seems_disabled =
            find_named(&choices, next, None).iter().any(|item| item.states.disabled && item.bounds.is_none());
        let may_be_stale = next_seems_disabled && desktop.accessibility.updates_menus_on_open(&window);
        if choices.is_empty() || may_be_stale {
            choices = open_menu(batch, window.key, &chosen, next)?;
        }
    }
    Ok(Effect::Unverified)
}

/// Opens a menu, and returns the items on screen once one is named `wanted`. Returns none if that does not happen.
fn open_menu(batch: &mut Batch, window: WindowKey, menu: &Element, wanted: &str) -> Result<Vec<Element>> {
    if menu.role == Role::MenuItem && !menu.states.opens_menu {
        return Err(Reason::TargetMissing.because("the path goes on past an item that opens no menu"));
    }
    send_action(batch, menu, ElementAction::Press)?;
    let desktop = batch.desktop;
    let deadline = batch.deadline.limited_to(OPENING_TIME);
    let items = desktop.poll(&deadline, || {
        let layout = desktop.screen.layout()?;
        let window = require_window(&layout, window)?;
        let mut items = desktop.read_tree(&layout, window, TreeScope::Visible, &deadline)?.elements;
        items.retain(|item| menus::is_item(item) && item.identity() != menu.identity());
        if find_named(&items, wanted, None).is_empty() {
            return Ok(None);
        }
        Ok(Some(items))
    })?;
    Ok(items.unwrap_or_default())
}

/// Whether a drop-down or a list has the option as its value, or marks it as selected or checked.
fn shows_choice(desktop: &Desktop, chooser: &Element, option: &Element, deadline: &Deadline) -> bool {
    if desktop.accessibility.value(chooser, deadline).is_ok_and(|value| value == option.name) {
        return true;
    }
    let Ok(options) = desktop.accessibility.descendants(chooser, deadline) else { return false };
    let mut marked =
        options.elements.iter().filter(|element| element.states.selected || element.states.checked);
    marked.any(|element| element.identity() == option.identity())
}
