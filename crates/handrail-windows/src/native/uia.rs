//! Reads trees through UI Automation.
//!
//! A whole tree comes in one cache request. Values are read separately, so that a password field's is never asked for.
//! A call for one property fails if the element lacks it or has gone, so such failures read as `None`.

use std::sync::atomic::Ordering;

use handrail_contract::{Reason, Refusal};
use handrail_desktop::{
    CellRange, Deadline, Element, Handle, Result, Role, States, TreeBuilder, TreeScope, Truncation,
};
use windows::Win32::System::Com::{CLSCTX_INPROC_SERVER, CoCreateInstance, CoIncrementMTAUsage};
use windows::Win32::System::Variant::{VARIANT, VariantToInt32Array};
use windows::Win32::UI::Accessibility::*;
use windows::Win32::UI::WindowsAndMessaging::{ES_MULTILINE, GA_ROOT, GWL_STYLE};
use windows::core::Interface;

use super::hooks::IS_FOCUSING;
use super::node::{Node, WalkContext};
use super::window::{Hwnd, to_rect};
use crate::roles;

/// How long an application may take to return an element.
const CONNECTION_TIMEOUT_MS: u32 = 1_000;
/// How long one request may take. It is as long as the longest tree may take, so that an abandoned thread ends too.
const TRANSACTION_TIMEOUT_MS: u32 = handrail_contract::limits::WHOLE_TREE_TIME.as_millis() as u32;

/// The properties that are fetched with a tree.
const CACHED_PROPERTIES: [UIA_PROPERTY_ID; 20] = [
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

/// Starts COM's multithreaded apartment, which UI Automation asks its clients to use.
///
/// Every thread that has not chosen an apartment is then in that one.
pub(crate) fn join_apartment() {
    static JOINED: std::sync::Once = std::sync::Once::new();
    // SAFETY: it takes nothing, and the use is kept for the process's life. If it fails, so does every later call.
    JOINED.call_once(|| _ = unsafe { CoIncrementMTAUsage() });
}

/// Creates a UI Automation client with Handrail's time-outs.
fn create_client() -> windows::core::Result<IUIAutomation2> {
    join_apartment();
    // SAFETY: plain COM calls, in an apartment.
    unsafe {
        let automation: IUIAutomation2 = CoCreateInstance(&CUIAutomation8, None, CLSCTX_INPROC_SERVER)?;
        // Otherwise every action would bring its window forward.
        automation.SetAutoSetFocus(false)?;
        automation.SetConnectionTimeout(CONNECTION_TIMEOUT_MS)?;
        automation.SetTransactionTimeout(TRANSACTION_TIMEOUT_MS)?;
        Ok(automation)
    }
}

/// Brings a window to the foreground, as an assistive technology may.
pub(crate) fn focus(window: Hwnd) {
    IS_FOCUSING.store(true, Ordering::Relaxed);
    // SAFETY: plain COM calls.
    let result =
        create_client().and_then(|client| unsafe { client.ElementFromHandle(window.raw())?.SetFocus() });
    IS_FOCUSING.store(false, Ordering::Relaxed);
    if let Err(error) = result {
        tracing::warn!(code = %error.code(), "UI Automation did not focus a window");
    }
}

/// Whether the element is the system's proxy for part of a classic control.
///
/// A proxy carries out a press with real keys or clicks.
pub(crate) fn is_proxied(element: &IUIAutomationElement) -> bool {
    own_window(element).is_none() && is_classic(element)
}

/// Whether the element belongs to a classic Win32 control.
fn is_classic(element: &IUIAutomationElement) -> bool {
    // SAFETY: a plain COM call.
    unsafe { element.CachedFrameworkId() }.is_ok_and(|id| id == "Win32")
}

/// Returns one of the element's control patterns, or `None` if it lacks that one.
pub(crate) fn pattern<T: Interface>(element: &IUIAutomationElement, id: UIA_PATTERN_ID) -> Option<T> {
    // SAFETY: a plain COM call.
    unsafe { element.GetCurrentPatternAs(id) }.ok()
}

/// Returns the element's window, if it is a control with a window of its own.
pub(crate) fn own_window(element: &IUIAutomationElement) -> Option<Hwnd> {
    // SAFETY: a plain COM call.
    Hwnd::from_raw(unsafe { element.CachedNativeWindowHandle() }.ok()?)
}

/// Adds the elements of a window.
pub(crate) fn add_window(window: Hwnd, context: WalkContext, builder: &mut TreeBuilder<Node>) {
    // SAFETY: a plain COM call.
    match create_client().and_then(|client| unsafe { client.ElementFromHandle(window.raw()) }) {
        Ok(root) => add_descendants(&root, context, builder),
        Err(error) => record_timeout(&error, builder),
    }
}

/// Fetches all the descendants of an element in one request, and adds them.
pub(crate) fn add_descendants(
    root: &IUIAutomationElement,
    context: WalkContext,
    builder: &mut TreeBuilder<Node>,
) {
    // SAFETY: plain COM calls.
    let cached = create_client().and_then(|automation| unsafe {
        let request = automation.CreateCacheRequest()?;
        let mut wanted = automation.ControlViewCondition()?;
        for id in CACHED_PROPERTIES {
            request.AddProperty(id)?;
        }
        if context.query.scope == TreeScope::Visible {
            let shown = automation.CreatePropertyCondition(UIA_IsOffscreenPropertyId, &false.into())?;
            wanted = automation.CreateAndCondition(&wanted, &shown)?;
        }
        request.SetTreeFilter(&wanted)?;
        request.SetTreeScope(TreeScope_Subtree)?;
        root.BuildUpdatedCache(&request)
    });
    match cached {
        Ok(root) => add_cached_children(&root, context, builder),
        Err(error) => record_timeout(&error, builder),
    }
}

/// Marks the tree as out of time if the error is a time-out. Any other error means that there is no tree here.
fn record_timeout(error: &windows::core::Error, builder: &mut TreeBuilder<Node>) {
    if error.code().0 as u32 == UIA_E_TIMEOUT {
        builder.truncate(Truncation::OutOfTime);
    }
}

/// Adds the descendants of an element from its cache.
fn add_cached_children(parent: &IUIAutomationElement, context: WalkContext, builder: &mut TreeBuilder<Node>) {
    // SAFETY: plain COM calls, which read only the cache. With no children the first gives a null.
    let children: Vec<_> = unsafe {
        let Ok(children) = parent.GetCachedChildren() else { return };
        (0..children.Length().unwrap_or(0)).filter_map(|index| children.GetElement(index).ok()).collect()
    };
    for child in children {
        // Dialogs and popups stand under their owner here, and are listed by their own surfaces. A closed list is not.
        let is_own_surface = own_window(&child)
            .is_some_and(|window| window.ancestor(GA_ROOT) == Some(window) && window.is_shown());
        if !builder.has_room(context.nesting) {
            return;
        }
        let Some(element) = read_element(&child, context) else { continue };
        // A classic menu bar is read through its handle instead.
        if element.role == Role::TitleBar
            || is_own_surface
            || (element.role == Role::MenuBar && is_proxied(&child))
        {
            continue;
        }
        let context = WalkContext {
            is_recycled: context.is_recycled || !roles::has_stable_id(element.role),
            ..context
        };
        let depth = builder.add(element, Node::Uia(child.clone()));
        add_cached_children(&child, context.for_children(depth), builder);
    }
}

/// Converts a cached UI Automation element to Handrail's, and reads its value.
fn read_element(source: &IUIAutomationElement, context: WalkContext) -> Option<Element> {
    // SAFETY: a plain COM call. A property that the element lacks has its documented default.
    let cached = |id| unsafe { source.GetCachedPropertyValue(id) }.unwrap_or_default();
    let flag = |id| bool::try_from(&cached(id)).unwrap_or(false);
    let integer = |id| i32::try_from(&cached(id)).unwrap_or(0);
    // SAFETY: a plain COM call.
    let name = unsafe { source.CachedName() }.unwrap_or_default();
    // SAFETY: a plain COM call.
    let automation_id = unsafe { source.CachedAutomationId() }.unwrap_or_default();
    // SAFETY: a plain COM call.
    let area = unsafe { source.CachedBoundingRectangle() }.ok()?;
    let base_role = roles::from_control_type(integer(UIA_ControlTypePropertyId));
    let editable = !flag(UIA_ValueIsReadOnlyPropertyId);
    let toggle = if flag(UIA_IsTogglePatternAvailablePropertyId) {
        Some(ToggleState(integer(UIA_ToggleToggleStatePropertyId)))
    } else {
        None
    };
    let selected = flag(UIA_SelectionItemIsSelectedPropertyId);
    let expansion = ExpandCollapseState(integer(UIA_ExpandCollapseExpandCollapseStatePropertyId));
    let role = match base_role {
        Role::Document if editable => Role::TextBox,
        // An option of an open drop-down.
        Role::ListItem if context.in_popup => Role::MenuItem,
        Role::Button if toggle.is_some() => Role::ToggleButton,
        other => other,
    };
    let legacy =
        roles::msaa_states(role, u32::try_from(&cached(UIA_LegacyIAccessibleStatePropertyId)).unwrap_or(0));

    let has_lines =
        |window: Hwnd| role == Role::TextBox && window.get_long(GWL_STYLE) & ES_MULTILINE as u32 != 0;
    let states = States {
        focused: flag(UIA_HasKeyboardFocusPropertyId),
        disabled: !flag(UIA_IsEnabledPropertyId),
        checked: toggle == Some(ToggleState_On) || (role == Role::Radio && selected),
        mixed: toggle == Some(ToggleState_Indeterminate),
        selected: selected && role != Role::Radio,
        expanded: expansion == ExpandCollapseState_Expanded,
        collapsed: expansion == ExpandCollapseState_Collapsed,
        editable: editable && matches!(role, Role::TextBox | Role::ComboBox | Role::SpinButton),
        multi_line: base_role == Role::Document || own_window(source).is_some_and(has_lines),
        secure: flag(UIA_IsPasswordPropertyId) || legacy.secure,
        opens_menu: legacy.opens_menu || expansion != ExpandCollapseState_LeafNode,
        must_open: role == Role::ComboBox
            && !is_classic(source)
            && expansion == ExpandCollapseState_Collapsed,
        ..legacy
    };
    let id = runtime_id(&cached(UIA_RuntimeIdPropertyId));
    let mut element = Element {
        stable: id.is_some() && roles::has_stable_id(role) && !context.is_recycled && !is_proxied(source),
        // Windows gives an id to another element in time, but hardly to one of the same kind and label.
        handle: id.map_or_else(Handle::transient, |id| Handle {
            app: format!("{id:?}"),
            path: format!("{role} {automation_id}"),
        }),
        cell: if flag(UIA_IsGridItemPatternAvailablePropertyId) {
            Some([UIA_GridItemRowPropertyId, UIA_GridItemColumnPropertyId].map(integer))
        } else {
            None
        },
        depth: context.depth,
        role,
        name: name.to_string(),
        states,
        bounds: if flag(UIA_IsOffscreenPropertyId) { None } else { to_rect(area).intersection(context.clip) },
        in_popup: context.in_popup,
        ..Element::default()
    };
    match role {
        // A browser gives a page's address as its value.
        Role::Document => {
            element.url = read_value_pattern(source)
                .filter(|value| value.contains(':') && !value.contains(char::is_whitespace))
        }
        _ if roles::holds_value(role) && !states.secure => {
            if let Some(value) = read_value(source) {
                element.set_value(&value, context.query.value_chars);
            }
        }
        _ => {}
    }
    Some(element)
}

/// Returns the numbers of an element's runtime id, or `None` if it has none.
fn runtime_id(property: &VARIANT) -> Option<Vec<i32>> {
    let mut numbers = [0; 16];
    let mut count = 0;
    // SAFETY: it writes within the slice.
    unsafe { VariantToInt32Array(property, &mut numbers, &mut count) }.ok()?;
    if count == 0 { None } else { Some(numbers[..count as usize].to_vec()) }
}

/// Reads the text of the element's Value pattern.
fn read_value_pattern(element: &IUIAutomationElement) -> Option<String> {
    // SAFETY: a plain COM call.
    unsafe { pattern::<IUIAutomationValuePattern>(element, UIA_ValuePatternId)?.CurrentValue() }
        .ok()
        .map(|value| value.to_string())
}

/// Reads the element's whole text, or its number or choice. A password field's is never asked for.
pub(crate) fn read_value(element: &IUIAutomationElement) -> Option<String> {
    // SAFETY: a plain COM call.
    if unsafe { element.CurrentIsPassword() }.ok()?.as_bool() {
        return None;
    }
    // A document's value is its address, or only the start of its text.
    let whole_document = if is_document(element) { read_text_pattern(element) } else { None };
    let value = whole_document
        .or_else(|| read_value_pattern(element))
        .or_else(|| read_text_pattern(element))
        .or_else(|| read_range_value(element))
        .or_else(|| read_selection(element))?;
    Some(roles::normalize_newlines(&value))
}

/// Whether the element's control type is Document.
pub(crate) fn is_document(element: &IUIAutomationElement) -> bool {
    // SAFETY: a plain COM call.
    let control_type = unsafe { element.CurrentControlType() };
    control_type == Ok(UIA_DocumentControlTypeId)
}

/// Reads the text of the element's Text pattern, up to the limit for one read.
fn read_text_pattern(element: &IUIAutomationElement) -> Option<String> {
    let text: IUIAutomationTextPattern = pattern(element, UIA_TextPatternId)?;
    // SAFETY: plain COM calls.
    let whole = unsafe { text.DocumentRange().ok()?.GetText(handrail_contract::limits::READ_CHARS as i32) };
    Some(whole.ok()?.to_string())
}

/// Reads the number of the element's RangeValue pattern, as text.
fn read_range_value(element: &IUIAutomationElement) -> Option<String> {
    let range: IUIAutomationRangeValuePattern = pattern(element, UIA_RangeValuePatternId)?;
    // SAFETY: a plain COM call.
    Some(unsafe { range.CurrentValue() }.ok()?.to_string())
}

/// Reads the name of the first item that is selected in the element.
fn read_selection(element: &IUIAutomationElement) -> Option<String> {
    let selection: IUIAutomationSelectionPattern = pattern(element, UIA_SelectionPatternId)?;
    // SAFETY: plain COM calls.
    let name = unsafe { selection.GetCurrentSelection().ok()?.GetElement(0).ok()?.CurrentName() };
    Some(name.ok()?.to_string())
}

/// Returns the refusal for reading cells of an element that is not a table.
pub(crate) fn not_a_table() -> Refusal {
    Reason::UnsupportedOperation.because("the element is no table; read it without `cells`")
}

/// Reads the text of a range of a table's cells, row by row.
pub(crate) fn read_cells(
    table: &IUIAutomationElement,
    range: CellRange,
    deadline: &Deadline,
) -> Result<Vec<Vec<String>>> {
    let grid: IUIAutomationGridPattern = pattern(table, UIA_GridPatternId).ok_or_else(not_a_table)?;
    range.read(deadline, |row, column| {
        // SAFETY: plain COM calls.
        unsafe {
            let cell = grid.GetItem(row, column).map_err(|error| {
                // Only the code is kept, because the application writes the error's text.
                Reason::InvalidRequest
                    .because("cells lies outside the table")
                    .caused_by(error.code().to_string())
            })?;
            Ok(read_value(&cell).or_else(|| Some(cell.CurrentName().ok()?.to_string())).unwrap_or_default())
        }
    })
}
