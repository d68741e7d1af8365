//! The `menu` action, which chooses an item by its path.

use std::time::Duration;

use handrail_checks::matching::{find_named, require_complete, require_enabled};
use handrail_checks::menus;
use handrail_contract::{Effect, Reason};
use handrail_desktop::{Element, ElementAction, Result, Role, TreeScope, WindowKey};

use super::context::Batch;
use super::press::press_element;
use super::semantic::{is_unsupported, send_action};
use super::window::{CheckedWindow, check_batch_window};
use crate::desktop::require_window;
use crate::find::only_match;

/// How long a menu gets to open.
pub(super) const OPENING_TIME: Duration = Duration::from_secs(2);

/// Presses the last item of a path of menus. A menu on the way is opened only if it does not list its items when closed.
pub(super) fn choose_item(batch: &mut Batch, path: &[String]) -> Result<Effect> {
    let desktop = batch.desktop;
    let CheckedWindow { layout, window } = check_batch_window(batch)?;
    let on_screen =
        require_complete(desktop.read_tree(&layout, &window, TreeScope::Visible, &batch.deadline)?)?;
    batch.surroundings.elements = on_screen.as_slice().into();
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
        batch.surroundings.add_menu(&chosen, &descendants);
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
pub(super) fn open_menu(
    batch: &mut Batch,
    window: WindowKey,
    menu: &Element,
    wanted: &str,
) -> Result<Vec<Element>> {
    // An item that cannot be pressed is no command, but the title of a menu.
    let is_command = menu.role == Role::MenuItem
        && !menu.states.opens_menu
        && !is_unsupported(batch, menu, ElementAction::Press);
    if is_command {
        return Err(Reason::TargetMissing.because(
            "the path goes on past an item that is not known to open a menu; if it does, end the path there, \
             and then choose from the open menu",
        ));
    }
    press_element(batch, window, menu)?;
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
