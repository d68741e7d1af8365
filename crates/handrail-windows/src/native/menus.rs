//! A window's classic menu bar, read and worked through its handle. The system's accessibility would send keys for it.

use std::time::Duration;

use handrail_desktop::{Element, Handle, States, TreeBuilder, TreeScope};
use windows::Win32::Foundation::RECT;
use windows::Win32::UI::WindowsAndMessaging::*;

use super::accessibility::{Node, Walk};
use super::window::{Hwnd, rect_of};
use crate::roles;

const REFRESH_TIME: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub(crate) struct Item {
    pub window: Hwnd,
    pub position: i32,
    pub command: u32,
    /// The handle of the menu that it opens, or 0.
    pub opens: usize,
}

pub(crate) fn bar_of(window: Hwnd) -> Option<HMENU> {
    // SAFETY: it takes only a handle.
    Some(unsafe { GetMenu(window.raw()) }).filter(|bar| !bar.is_invalid())
}

/// Programs enable and fill a menu when they hear that it opens, so they are told that first. Nothing shows.
pub(crate) fn list_below(item: Item, walk: Walk, listing: &mut TreeBuilder<Node>) {
    if item.opens != 0 {
        // SAFETY: this message holds no pointer.
        unsafe { item.window.send(WM_INITMENUPOPUP, (item.opens, item.position as isize), REFRESH_TIME) };
        list(item.window, HMENU(item.opens as _), Walk { in_popup: true, ..walk }, listing);
    }
}

pub(crate) fn list(window: Hwnd, menu: HMENU, walk: Walk, listing: &mut TreeBuilder<Node>) {
    // SAFETY: it takes only a handle.
    for position in 0..unsafe { GetMenuItemCount(Some(menu)) } {
        let (mut label, mut area) = ([0; 256], RECT::default());
        // SAFETY: each takes only handles and numbers, and writes within what it is given.
        let (length, state, command, opens) = unsafe {
            let _ = GetMenuItemRect(Some(window.raw()), menu, position as u32, &mut area);
            let length = GetMenuStringW(menu, position as u32, Some(&mut label), MF_BYPOSITION);
            (
                length,
                GetMenuState(menu, position as u32, MF_BYPOSITION),
                GetMenuItemID(menu, position),
                GetSubMenu(menu, position),
            )
        };
        if length > 0 && listing.has_room(walk.nesting) {
            let (disabled, opens_menu) = (state & (MF_GRAYED | MF_DISABLED).0 != 0, !opens.is_invalid());
            let element = Element {
                handle: Handle::transient(),
                depth: walk.depth,
                role: if walk.in_popup { "menuitem" } else { "menu" }.into(),
                name: roles::menu_name(&String::from_utf16_lossy(&label[..length as usize])),
                states: States {
                    disabled,
                    opens_menu,
                    checked: state & MF_CHECKED.0 != 0,
                    ..States::default()
                },
                bounds: rect_of(area).intersection(walk.clip).filter(|_| !walk.in_popup),
                in_popup: walk.in_popup,
                ..Element::default()
            };
            let depth =
                listing.add(element, Node::Menu(Item { window, position, command, opens: opens.0 as usize }));
            if opens_menu && walk.query.scope == TreeScope::All {
                list(window, opens, Walk { in_popup: true, ..walk.below(depth) }, listing);
            }
        }
    }
}
