//! Reading UI Automation. A whole tree comes in one cache request. Values do not, so that no password's is asked for.

use std::sync::atomic::Ordering;

use handrail_contract::Reason;
use handrail_desktop::{
    CellRange, Deadline, Element, Handle, Result, States, TreeBuilder, TreeScope, Truncation,
};
use windows::Win32::System::Com::{CLSCTX_INPROC_SERVER, CoCreateInstance, CoIncrementMTAUsage};
use windows::Win32::System::Variant::{VARIANT, VariantToInt32Array};
use windows::Win32::UI::Accessibility::*;
use windows::Win32::UI::WindowsAndMessaging::{ES_MULTILINE, GA_ROOT, GWL_STYLE};
use windows::core::Interface;

use super::accessibility::{Node, Walk};
use super::hooks::IS_FOCUSING;
use super::window::{Hwnd, rect_of};
use crate::roles;

const CONNECTION_MS: u32 = 1_000;
/// As long as the longest tree may take, so that a thread that was left behind ends too.
const TRANSACTION_MS: u32 = handrail_contract::limits::WHOLE_TREE_TIME.as_millis() as u32;

const CACHED: [UIA_PROPERTY_ID; 20] = [
    UIA_FrameworkIdPropertyId,
    UIA_RuntimeIdPropertyId,
    UIA_ControlTypePropertyId,
    UIA_NamePropertyId,
    UIA_AutomationIdPropertyId,
    UIA_BoundingRectanglePropertyId,
    UIA_NativeWindowHandlePropertyId,
    UIA_IsEnabledPropertyId,
    UIA_IsOffscreenPropertyId,
    UIA_IsPasswordPropertyId,
    UIA_HasKeyboardFocusPropertyId,
    UIA_IsTogglePatternAvailablePropertyId,
    UIA_ToggleToggleStatePropertyId,
    UIA_SelectionItemIsSelectedPropertyId,
    UIA_ExpandCollapseExpandCollapseStatePropertyId,
    UIA_ValueIsReadOnlyPropertyId,
    UIA_LegacyIAccessibleStatePropertyId,
    UIA_IsGridItemPatternAvailablePropertyId,
    UIA_GridItemRowPropertyId,
    UIA_GridItemColumnPropertyId,
];

/// Every thread that has not chosen an apartment is then in the multithreaded one, as UI Automation asks of clients.
pub(crate) fn join_apartment() {
    static JOINED: std::sync::Once = std::sync::Once::new();
    // SAFETY: it takes nothing, and the use is kept for the process's life.
    JOINED.call_once(|| _ = unsafe { CoIncrementMTAUsage() });
}

fn automation() -> windows::core::Result<IUIAutomation2> {
    join_apartment();
    // SAFETY: plain COM calls, in an apartment.
    unsafe {
        let automation: IUIAutomation2 = CoCreateInstance(&CUIAutomation8, None, CLSCTX_INPROC_SERVER)?;
        // Otherwise every action would bring its window forward.
        automation.SetAutoSetFocus(false)?;
        automation.SetConnectionTimeout(CONNECTION_MS)?;
        automation.SetTransactionTimeout(TRANSACTION_MS)?;
        Ok(automation)
    }
}

pub(crate) fn focus(window: Hwnd) {
    IS_FOCUSING.store(true, Ordering::Relaxed);
    // SAFETY: plain COM calls.
    let _ = automation().and_then(|it| unsafe { it.ElementFromHandle(window.raw())?.SetFocus() });
    IS_FOCUSING.store(false, Ordering::Relaxed);
}

/// The system's stand-in for part of a classic control, which carries out a press with real keys or clicks.
pub(crate) fn is_proxied(element: &IUIAutomationElement) -> bool {
    window_of(element).is_none() && is_classic(element)
}

fn is_classic(element: &IUIAutomationElement) -> bool {
    // SAFETY: a plain COM call.
    unsafe { element.CachedFrameworkId() }.is_ok_and(|id| id == "Win32")
}

/// `None` where the element lacks it, which the system says with a null.
pub(crate) fn pattern<T: Interface>(element: &IUIAutomationElement, id: UIA_PATTERN_ID) -> Option<T> {
    // SAFETY: a plain COM call.
    unsafe { element.GetCurrentPatternAs(id) }.ok()
}

pub(crate) fn window_of(element: &IUIAutomationElement) -> Option<Hwnd> {
    // SAFETY: a plain COM call.
    Hwnd::of(unsafe { element.CachedNativeWindowHandle() }.ok()?)
}

pub(crate) fn list_window(window: Hwnd, walk: Walk, listing: &mut TreeBuilder<Node>) {
    // SAFETY: a plain COM call.
    match automation().and_then(|it| unsafe { it.ElementFromHandle(window.raw()) }) {
        Ok(root) => list_below(&root, walk, listing),
        Err(error) => note(&error, listing),
    }
}

pub(crate) fn list_below(root: &IUIAutomationElement, walk: Walk, listing: &mut TreeBuilder<Node>) {
    // SAFETY: plain COM calls.
    let cached = automation().and_then(|automation| unsafe {
        let (request, mut wanted) = (automation.CreateCacheRequest()?, automation.ControlViewCondition()?);
        CACHED.into_iter().try_for_each(|id| request.AddProperty(id))?;
        if walk.query.scope == TreeScope::Visible {
            let shown = automation.CreatePropertyCondition(UIA_IsOffscreenPropertyId, &false.into())?;
            wanted = automation.CreateAndCondition(&wanted, &shown)?;
        }
        request.SetTreeFilter(&wanted)?;
        request.SetTreeScope(TreeScope_Subtree)?;
        root.BuildUpdatedCache(&request)
    });
    match cached {
        Ok(root) => list_children(&root, walk, listing),
        Err(error) => note(&error, listing),
    }
}

/// Any other error means that there is no tree here.
fn note(error: &windows::core::Error, listing: &mut TreeBuilder<Node>) {
    if error.code().0 as u32 == UIA_E_TIMEOUT {
        listing.cut_short(Truncation::OutOfTime);
    }
}

fn list_children(parent: &IUIAutomationElement, walk: Walk, listing: &mut TreeBuilder<Node>) {
    // SAFETY: plain COM calls, which read only the cache. With no children the first gives a null.
    let children: Vec<_> = unsafe {
        let Ok(children) = parent.GetCachedChildren() else { return };
        (0..children.Length().unwrap_or(0)).filter_map(|index| children.GetElement(index).ok()).collect()
    };
    for child in children {
        // Dialogs and popups stand under their owner here, and are listed by their own surfaces. A closed list is not.
        let is_own_surface =
            window_of(&child).is_some_and(|it| it.related(GA_ROOT) == Some(it) && it.is_shown());
        if !listing.has_room(walk.nesting) {
            return;
        }
        let is_listed_apart = |it: &Element| is_own_surface || (it.role == "menubar" && is_proxied(&child));
        if let Some(element) =
            describe(&child, walk).filter(|it| it.role != "titlebar" && !is_listed_apart(it))
        {
            let walk = Walk { is_recycled: walk.is_recycled || !roles::keeps_its_id(&element.role), ..walk };
            let depth = listing.add(element, Node::Uia(child.clone()));
            list_children(&child, walk.below(depth), listing);
        }
    }
}

fn describe(source: &IUIAutomationElement, walk: Walk) -> Option<Element> {
    // SAFETY: a plain COM call. A property that the element lacks has its documented default.
    let cached = |id| unsafe { source.GetCachedPropertyValue(id) }.unwrap_or_default();
    let (flag, number) =
        (|id| bool::try_from(&cached(id)).unwrap_or(false), |id| i32::try_from(&cached(id)).unwrap_or(0));
    // SAFETY: plain COM calls.
    let (name, label, area) = unsafe {
        (
            source.CachedName().unwrap_or_default(),
            source.CachedAutomationId().unwrap_or_default(),
            source.CachedBoundingRectangle().ok()?,
        )
    };
    let (kind, editable) =
        (roles::of_control_type(number(UIA_ControlTypePropertyId)), !flag(UIA_ValueIsReadOnlyPropertyId));
    let toggle = flag(UIA_IsTogglePatternAvailablePropertyId)
        .then(|| ToggleState(number(UIA_ToggleToggleStatePropertyId)));
    let (selected, unfolding) = (
        flag(UIA_SelectionItemIsSelectedPropertyId),
        ExpandCollapseState(number(UIA_ExpandCollapseExpandCollapseStatePropertyId)),
    );
    let role = match kind {
        "document" if editable => "textbox",
        // An open drop-down's.
        "listitem" if walk.in_popup => "menuitem",
        "button" if toggle.is_some() => "togglebutton",
        other => other,
    };
    let legacy =
        roles::msaa_states(role, u32::try_from(&cached(UIA_LegacyIAccessibleStatePropertyId)).unwrap_or(0));

    let has_lines = |window: Hwnd| role == "textbox" && window.number(GWL_STYLE) & ES_MULTILINE as u32 != 0;
    let states = States {
        focused: flag(UIA_HasKeyboardFocusPropertyId),
        disabled: !flag(UIA_IsEnabledPropertyId),
        checked: toggle == Some(ToggleState_On) || (role == "radio" && selected),
        mixed: toggle == Some(ToggleState_Indeterminate),
        selected: selected && role != "radio",
        expanded: unfolding == ExpandCollapseState_Expanded,
        collapsed: unfolding == ExpandCollapseState_Collapsed,
        editable: editable && matches!(role, "textbox" | "combobox" | "spinbutton"),
        multi_line: kind == "document" || window_of(source).is_some_and(has_lines),
        secure: flag(UIA_IsPasswordPropertyId) || legacy.secure,
        opens_menu: legacy.opens_menu || unfolding != ExpandCollapseState_LeafNode,
        must_open: role == "combobox" && !is_classic(source) && unfolding == ExpandCollapseState_Collapsed,
        ..legacy
    };
    let id = runtime_id(&cached(UIA_RuntimeIdPropertyId));
    let mut element = Element {
        stable: id.is_some() && roles::keeps_its_id(role) && !walk.is_recycled && !is_proxied(source),
        // Windows gives an id to another element in time, but hardly to one of the same kind and label.
        handle: id.map_or_else(Handle::transient, |id| Handle {
            app: format!("{id:?}"),
            path: format!("{role} {label}"),
        }),
        cell: flag(UIA_IsGridItemPatternAvailablePropertyId)
            .then(|| [UIA_GridItemRowPropertyId, UIA_GridItemColumnPropertyId].map(number)),
        depth: walk.depth,
        role: role.into(),
        name: name.to_string(),
        states,
        bounds: rect_of(area).intersection(walk.clip).filter(|_| !flag(UIA_IsOffscreenPropertyId)),
        in_popup: walk.in_popup,
        ..Element::default()
    };
    match role {
        // A browser gives a page's address as its value.
        "document" => {
            element.url = plain_value(source)
                .filter(|value| value.contains(':') && !value.contains(char::is_whitespace))
        }
        _ if roles::holds_value(role) && !states.secure => {
            value_of(source).inspect(|value| element.set_value(value, walk.query.value_chars));
        }
        _ => {}
    }
    Some(element)
}

fn runtime_id(property: &VARIANT) -> Option<Vec<i32>> {
    let (mut numbers, mut count) = ([0; 16], 0);
    // SAFETY: it writes within the slice.
    unsafe { VariantToInt32Array(property, &mut numbers, &mut count) }.ok()?;
    (count > 0).then(|| numbers[..count as usize].to_vec())
}

fn plain_value(element: &IUIAutomationElement) -> Option<String> {
    // SAFETY: a plain COM call.
    unsafe { pattern::<IUIAutomationValuePattern>(element, UIA_ValuePatternId)?.CurrentValue() }
        .ok()
        .map(|it| it.to_string())
}

pub(crate) fn value_of(element: &IUIAutomationElement) -> Option<String> {
    // SAFETY: plain COM calls.
    unsafe {
        if element.CurrentIsPassword().ok()?.as_bool() {
            return None;
        }
        let text = || {
            let whole =
                pattern::<IUIAutomationTextPattern>(element, UIA_TextPatternId)?.DocumentRange().ok()?;
            Some(whole.GetText(handrail_contract::limits::READ_CHARS as i32).ok()?.to_string())
        };
        let number = || {
            Some(
                pattern::<IUIAutomationRangeValuePattern>(element, UIA_RangeValuePatternId)?
                    .CurrentValue()
                    .ok()?
                    .to_string(),
            )
        };
        let choice = || {
            let chosen = pattern::<IUIAutomationSelectionPattern>(element, UIA_SelectionPatternId)?
                .GetCurrentSelection()
                .ok()?;
            Some(chosen.GetElement(0).ok()?.CurrentName().ok()?.to_string())
        };
        // A document's value is its address, or only the start of its text.
        let whole_document =
            (element.CurrentControlType() == Ok(UIA_DocumentControlTypeId)).then(text).flatten();
        whole_document
            .or_else(|| plain_value(element))
            .or_else(text)
            .or_else(number)
            .or_else(choice)
            .map(|it| roles::plain_lines(&it))
    }
}

pub(crate) fn cells_of(
    table: &IUIAutomationElement,
    range: CellRange,
    deadline: &Deadline,
) -> Result<Vec<Vec<String>>> {
    let grid: IUIAutomationGridPattern = pattern(table, UIA_GridPatternId)
        .ok_or(Reason::UnsupportedOperation.because("the element is no table"))?;
    range.read(deadline, |row, column| {
        // SAFETY: plain COM calls.
        unsafe {
            let cell = grid
                .GetItem(row, column)
                .map_err(|_| Reason::InvalidRequest.because("cells lies outside the table"))?;
            Ok(value_of(&cell).or_else(|| Some(cell.CurrentName().ok()?.to_string())).unwrap_or_default())
        }
    })
}
