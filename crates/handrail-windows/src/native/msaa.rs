//! Reading MSAA, one call at a time.

use handrail_desktop::{Element, Handle, Rect, TreeBuilder, TreeScope};
use windows::Win32::System::Com::IDispatch;
use windows::Win32::System::Variant::{VARIANT, VT_I4};
use windows::Win32::UI::Accessibility::{
    AccessibleChildren, AccessibleObjectFromWindow, IAccessible, WindowFromAccessibleObject,
};
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::Interface as _;

use super::accessibility::{Node, Walk};
use super::window::Hwnd;
use crate::roles;

const ROLE_SYSTEM_WINDOW: i32 = 9;

/// MSAA gives roles, states and children's ids in this one type.
fn number_in(variant: &VARIANT) -> Option<i32> {
    // SAFETY: the type says which field is set.
    (variant.vt() == VT_I4).then(|| unsafe { variant.Anonymous.Anonymous.Anonymous.lVal })
}

fn object_of(window: Hwnd, part: OBJECT_IDENTIFIER) -> Option<IAccessible> {
    let mut object = None::<IAccessible>;
    // SAFETY: an `Option` of an interface is a pointer that may be null, and it takes over the reference.
    unsafe {
        AccessibleObjectFromWindow(window.raw(), part.0 as u32, &IAccessible::IID, (&raw mut object).cast())
    }
    .ok()?;
    object
}

/// The window that an object is the whole inside of, as a standard control is.
pub(crate) fn window_of(object: &IAccessible, child: i32) -> Option<Hwnd> {
    let mut window = Default::default();
    // SAFETY: it writes only the handle.
    unsafe { WindowFromAccessibleObject(object, Some(&mut window)) }.ok()?;
    let is_all_of =
        |window: &Hwnd| [Some(window.outline()), Some(window.content())].contains(&area_of(object, 0));
    Hwnd::of(window).filter(|window| child == 0 && is_all_of(window))
}

pub(crate) fn list_window(window: Hwnd, walk: Walk, listing: &mut TreeBuilder<Node>) {
    if let Some(object) = object_of(window, OBJID_CLIENT) {
        list_below(&object, walk, listing);
    }
}

pub(crate) fn list_below(parent: &IAccessible, walk: Walk, listing: &mut TreeBuilder<Node>) {
    // SAFETY: a plain COM call.
    let count = unsafe { parent.accChildCount() }
        .unwrap_or(0)
        .clamp(0, handrail_contract::limits::WHOLE_TREE_ELEMENTS as i32 + 1);
    let (mut children, mut got) = (vec![VARIANT::default(); count as usize], 0);
    // SAFETY: it writes within the slice, and each variant frees what it is given.
    if count == 0 || unsafe { AccessibleChildren(parent, 0, &mut children, &mut got) }.is_err() {
        return;
    }
    for child in children.iter().take(got as usize) {
        if !listing.has_room(walk.nesting) {
            return;
        }
        let (object, child) = match IDispatch::try_from(child).and_then(|it| it.cast::<IAccessible>()) {
            Ok(object) => (inside_of(object), 0),
            Err(_) => (parent.clone(), number_in(child).unwrap_or(-1)),
        };
        if let Some(element) = describe(&object, child, walk) {
            let depth = listing.add(element, Node::Msaa(object.clone(), child));
            (child == 0).then(|| list_below(&object, walk.below(depth), listing));
        }
    }
}

/// A child window comes wrapped in an object for its borders and scroll bars.
fn inside_of(object: IAccessible) -> IAccessible {
    let mut window = Default::default();
    // SAFETY: it writes only the handle.
    let is_wrapper = role_of(&object, 0).is_none_or(|role| role == ROLE_SYSTEM_WINDOW)
        && unsafe { WindowFromAccessibleObject(&object, Some(&mut window)) }.is_ok();
    Hwnd::of(window)
        .filter(|_| is_wrapper)
        .and_then(|window| object_of(window, OBJID_CLIENT))
        .unwrap_or(object)
}

fn role_of(object: &IAccessible, child: i32) -> Option<i32> {
    // SAFETY: a plain COM call. Some programs answer with a word, which stands for no known role.
    unsafe { object.get_accRole(&child.into()) }.ok().map(|role| number_in(&role).unwrap_or(0))
}

fn state_of(object: &IAccessible, child: i32) -> Option<u32> {
    // SAFETY: a plain COM call.
    let state = unsafe { object.get_accState(&child.into()) }.ok()?;
    number_in(&state).map(|bits| bits as u32)
}

fn area_of(object: &IAccessible, child: i32) -> Option<Rect> {
    let mut area = Rect::default();
    // SAFETY: it writes only these four.
    unsafe { object.accLocation(&mut area.x, &mut area.y, &mut area.width, &mut area.height, &child.into()) }
        .ok()?;
    Some(area)
}

fn describe(object: &IAccessible, child: i32, walk: Walk) -> Option<Element> {
    let (bits, window) = (state_of(object, child)?, window_of(object, child));
    let role = match roles::of_msaa_role(role_of(object, child)?) {
        "group" => {
            window.and_then(|it| roles::of_window_class(&it.class(), it.number(GWL_STYLE))).unwrap_or("group")
        }
        role => role,
    };
    let is_away = bits & (roles::MSAA_INVISIBLE | roles::MSAA_OFF_SCREEN) != 0;
    let bounds = area_of(object, child).and_then(|area| area.intersection(walk.clip)).filter(|_| !is_away);
    // The items of a closed menu or list are invisible, and still there.
    let is_hidden = bits & roles::MSAA_INVISIBLE != 0 && roles::keeps_its_id(role) && role != "list";
    if is_hidden || (is_away && walk.query.scope == TreeScope::Visible) {
        return None;
    }
    let mut element = Element {
        stable: window.is_some(),
        handle: window.map_or_else(Handle::transient, |it| Handle {
            app: it.0.to_string(),
            path: format!("{role} {}", it.number(GWL_ID)),
        }),
        depth: walk.depth,
        role: role.into(),
        // SAFETY: a plain COM call.
        name: unsafe { object.get_accName(&child.into()) }.unwrap_or_default().to_string(),
        states: roles::msaa_states(role, bits),
        bounds,
        in_popup: walk.in_popup,
        ..Element::default()
    };
    element.states.multi_line =
        role == "textbox" && window.is_some_and(|it| it.number(GWL_STYLE) & ES_MULTILINE as u32 != 0);
    match roles::holds_value(role).then(|| value_of(object, child)).flatten() {
        Some(address) if role == "document" => element.url = Some(address),
        Some(value) => element.set_value(&value, walk.query.value_chars),
        None => {}
    }
    Some(element)
}

pub(crate) fn value_of(object: &IAccessible, child: i32) -> Option<String> {
    state_of(object, child).filter(|bits| !roles::msaa_states("", *bits).secure)?;
    // SAFETY: a plain COM call.
    unsafe { object.get_accValue(&child.into()) }.ok().map(|value| roles::plain_lines(&value.to_string()))
}
