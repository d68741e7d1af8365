//! The system calls behind semantic actions.
//!
//! The one call for an action is chosen first, by reading only, so that nothing is tried twice.

use std::time::Duration;

use handrail_desktop::{ActionOutcome, Role};
use windows::Win32::Foundation::{ERROR_TIMEOUT, LPARAM, WPARAM};
use windows::Win32::UI::Accessibility::*;
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::{BSTR, HSTRING};

use super::msaa;
use super::node::Node;
use super::uia::{self, pattern};
use super::window::Hwnd;
use crate::roles;

/// The time-out of a sent message. The caller stops waiting sooner, so this only ends the thread that it abandoned.
const MESSAGE_TIMEOUT: Duration = Duration::from_secs(10);
const EM_SETSEL: u32 = 0xb1;
const EM_REPLACESEL: u32 = 0xc2;
const SELFLAG_TAKESELECTION: i32 = 2;

/// The error codes with which an application declines an action.
///
/// The last four are `E_INVALIDARG`, `E_NOTIMPL`, `E_ACCESSDENIED` and `DISP_E_MEMBERNOTFOUND`.
const DECLINED_CODES: [u32; 7] = [
    UIA_E_ELEMENTNOTENABLED,
    UIA_E_NOTSUPPORTED,
    UIA_E_INVALIDOPERATION,
    0x8007_0057,
    0x8000_4001,
    0x8007_0005,
    0x8002_0003,
];

/// A call that performs an action, chosen but not yet made.
pub(crate) struct PreparedCall(Box<dyn FnOnce() -> windows::core::Result<()>>);

// SAFETY: it holds only text, handles, and interfaces of the multithreaded apartment.
unsafe impl Send for PreparedCall {}

/// Wraps a call, to be made later.
fn defer(send: impl FnOnce() -> windows::core::Result<()> + 'static) -> PreparedCall {
    PreparedCall(Box::new(send))
}

/// Converts a sent message's missing answer to a time-out error.
fn require_answer(answer: Option<usize>) -> windows::core::Result<()> {
    match answer {
        Some(_) => Ok(()),
        None => Err(ERROR_TIMEOUT.into()),
    }
}

/// Returns the window that this node is, if it is a control with a window of its own.
fn control_window(node: &Node) -> Option<Hwnd> {
    match node {
        Node::Uia(element) => uia::own_window(element),
        Node::Msaa(object, child) => msaa::own_window(object, *child),
        Node::Menu(_) => None,
    }
}

/// Returns the node's window if it is a standard text control, whose own messages keep its formatting and its undo.
fn text_control(node: &Node) -> Option<Hwnd> {
    control_window(node).filter(|window| {
        ["edit", "richedit"].iter().any(|class| window.class().to_lowercase().starts_with(class))
    })
}

impl PreparedCall {
    /// Makes the call, and classifies its result.
    pub fn send(self) -> ActionOutcome {
        match (self.0)().map_err(|error| error.code()) {
            Ok(()) => ActionOutcome::Answered,
            Err(code) if code.0 as u32 == UIA_E_TIMEOUT || code == ERROR_TIMEOUT.into() => {
                ActionOutcome::Unanswered
            }
            Err(code) if DECLINED_CODES.contains(&(code.0 as u32)) => ActionOutcome::Declined,
            // A press that closes its own window often fails after it has worked.
            Err(_) => ActionOutcome::Answered,
        }
    }

    /// Chooses the call that presses an element. Returns `None` if it cannot be pressed.
    pub fn press(node: Node) -> Option<Self> {
        // A push button notifies its parent, and doing just that moves no focus.
        let is_push_button = |window: &Hwnd| {
            roles::from_window_class(&window.class(), window.get_long(GWL_STYLE)) == Some(Role::Button)
        };
        if let Some(button) = control_window(&node).filter(is_push_button) {
            return Some(Self::post_command(button.ancestor(GA_PARENT)?, button.get_long(GWL_ID), button.0));
        }
        match node {
            Node::Menu(item) if item.submenu == 0 => Some(Self::post_command(item.window, item.command, 0)),
            Node::Menu(_) => None,
            // The system would press these with real keys or clicks, which no guardian has recorded.
            Node::Uia(element) if uia::is_proxied(&element) => Self::select(Node::Uia(element)),
            Node::Msaa(_, 1..) => None,
            Node::Uia(element) => Self::invoke(&element)
                .or_else(|| Self::toggle(&element))
                .or_else(|| Self::expand_or_collapse(&element))
                .or_else(|| Self::select(Node::Uia(element.clone())))
                .or_else(|| Self::default_action(&element)),
            // SAFETY: plain COM calls.
            Node::Msaa(object, child) => unsafe {
                if object.get_accDefaultAction(&child.into()).ok()?.is_empty() {
                    return None;
                }
                Some(defer(move || object.accDoDefaultAction(&child.into())))
            },
        }
    }

    /// Prepares a press through the Invoke pattern, if the element has it.
    fn invoke(element: &IUIAutomationElement) -> Option<Self> {
        let invokable: IUIAutomationInvokePattern = pattern(element, UIA_InvokePatternId)?;
        // SAFETY: a plain COM call.
        Some(defer(move || unsafe { invokable.Invoke() }))
    }

    /// Prepares a press through the Toggle pattern, if the element has it.
    fn toggle(element: &IUIAutomationElement) -> Option<Self> {
        let toggle: IUIAutomationTogglePattern = pattern(element, UIA_TogglePatternId)?;
        // SAFETY: a plain COM call.
        Some(defer(move || unsafe { toggle.Toggle() }))
    }

    /// Prepares to collapse an expanded element, or to expand any other that is not a leaf.
    fn expand_or_collapse(element: &IUIAutomationElement) -> Option<Self> {
        let expander: IUIAutomationExpandCollapsePattern = pattern(element, UIA_ExpandCollapsePatternId)?;
        // SAFETY: plain COM calls.
        unsafe {
            let state = expander.CurrentExpandCollapseState().ok()?;
            if state == ExpandCollapseState_LeafNode {
                None
            } else if state == ExpandCollapseState_Expanded {
                Some(defer(move || expander.Collapse()))
            } else {
                Some(defer(move || expander.Expand()))
            }
        }
    }

    /// Prepares the element's MSAA default action, if it has one.
    fn default_action(element: &IUIAutomationElement) -> Option<Self> {
        let legacy: IUIAutomationLegacyIAccessiblePattern = pattern(element, UIA_LegacyIAccessiblePatternId)?;
        // SAFETY: plain COM calls.
        unsafe {
            if legacy.CurrentDefaultAction().ok()?.is_empty() {
                return None;
            }
            Some(defer(move || legacy.DoDefaultAction()))
        }
    }

    /// Chooses the call that selects an option. Returns `None` if it cannot be selected.
    pub fn select(option: Node) -> Option<Self> {
        // SAFETY: plain COM calls.
        unsafe {
            match option {
                Node::Menu(_) => Self::press(option),
                Node::Uia(element) => pattern(&element, UIA_SelectionItemPatternId)
                    .map(|item: IUIAutomationSelectionItemPattern| defer(move || item.Select())),
                Node::Msaa(object, child) => {
                    Some(defer(move || object.accSelect(SELFLAG_TAKESELECTION, &child.into())))
                }
            }
        }
    }

    /// Chooses the call that adds text at the end of a field. Returns `None` if there is none.
    pub fn append(node: Node, text: &str) -> Option<Self> {
        if let Some(control) = text_control(&node) {
            return Some(Self::replace_from(control, i32::MAX, text));
        }
        // No pattern inserts text. Setting the whole text would strip a document's formatting, so that is done only
        // for plain fields.
        let before = match &node {
            Node::Uia(element) if uia::is_document(element) => return None,
            Node::Uia(element) => uia::read_value(element)?,
            Node::Msaa(object, child) => msaa::read_value(object, *child)?,
            Node::Menu(_) => return None,
        };
        Self::replace(node, &(before + text))
    }

    /// Chooses the call that replaces an element's text or number. Returns `None` if there is none.
    pub fn replace(node: Node, text: &str) -> Option<Self> {
        if let Some(control) = text_control(&node) {
            return Some(Self::replace_from(control, 0, text));
        }
        let number = text.trim().parse::<f64>().ok();
        let text = BSTR::from(text);
        // SAFETY: plain COM calls.
        unsafe {
            match node {
                Node::Menu(_) => None,
                Node::Uia(element) => {
                    match pattern::<IUIAutomationRangeValuePattern>(&element, UIA_RangeValuePatternId)
                        .zip(number)
                    {
                        Some((range, number)) => Some(defer(move || range.SetValue(number))),
                        None => pattern(&element, UIA_ValuePatternId)
                            .map(|value: IUIAutomationValuePattern| defer(move || value.SetValue(&text))),
                    }
                }
                Node::Msaa(object, child) => Some(defer(move || object.put_accValue(&child.into(), &text))),
            }
        }
    }

    /// Prepares the `WM_COMMAND` that a menu item or a button sends to its window.
    ///
    /// It is posted, since a handler that runs inside a sent message can make no COM call.
    fn post_command(window: Hwnd, id: u32, control: u64) -> Self {
        let id = WPARAM(id as usize & 0xffff);
        let control = LPARAM(control as isize);
        // SAFETY: this message holds no pointer.
        defer(move || unsafe { PostMessageW(Some(window.raw()), WM_COMMAND, id, control) })
    }

    /// Prepares to replace a text control's text from `start` on. A start past the end means the end.
    fn replace_from(control: Hwnd, start: i32, text: &str) -> Self {
        let text = HSTRING::from(roles::normalize_newlines(text).replace('\n', "\r\n"));
        // SAFETY: the text ends in a NUL and outlives the call. Windows copies it into the other process.
        defer(move || unsafe {
            require_answer(control.send_message(
                EM_SETSEL,
                (start as usize, i32::MAX as isize),
                MESSAGE_TIMEOUT,
            ))?;
            require_answer(control.send_message(EM_REPLACESEL, (1, text.as_ptr() as isize), MESSAGE_TIMEOUT))
        })
    }
}
