//! Semantic actions. The one way to do each is chosen first, by reading, so that nothing is tried twice.

use std::time::Duration;

use handrail_desktop::ActionOutcome;
use windows::Win32::Foundation::{ERROR_TIMEOUT, LPARAM, WPARAM};
use windows::Win32::UI::Accessibility::*;
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::{BSTR, HSTRING};

use super::accessibility::Node;
use super::msaa;
use super::uia::{self, pattern};
use super::window::Hwnd;
use crate::roles;

/// The caller stops waiting sooner. This only ends the thread that it left behind.
const MESSAGE_TIME: Duration = Duration::from_secs(10);
const EM_SETSEL: u32 = 0xb1;
const EM_REPLACESEL: u32 = 0xc2;
const SELFLAG_TAKESELECTION: i32 = 2;

/// With `E_INVALIDARG`, `E_NOTIMPL`, `E_ACCESSDENIED` and `DISP_E_MEMBERNOTFOUND`.
const REFUSALS: [u32; 7] = [
    UIA_E_ELEMENTNOTENABLED,
    UIA_E_NOTSUPPORTED,
    UIA_E_INVALIDOPERATION,
    0x8007_0057,
    0x8000_4001,
    0x8007_0005,
    0x8002_0003,
];

pub(crate) struct Change(Box<dyn FnOnce() -> windows::core::Result<()>>);

// SAFETY: it holds only text, handles, and interfaces of the multithreaded apartment.
unsafe impl Send for Change {}

fn change(send: impl FnOnce() -> windows::core::Result<()> + 'static) -> Change {
    Change(Box::new(send))
}

fn answered(answer: Option<usize>) -> windows::core::Result<()> {
    answer.map(drop).ok_or(ERROR_TIMEOUT.into())
}

impl Node {
    fn window(&self) -> Option<Hwnd> {
        match self {
            Self::Uia(element) => uia::window_of(element),
            Self::Msaa(object, child) => msaa::window_of(object, *child),
            Self::Menu(_) => None,
        }
    }

    /// A standard text control, whose own messages keep its formatting and its undo.
    fn text_control(&self) -> Option<Hwnd> {
        self.window().filter(|window| {
            ["edit", "richedit"].iter().any(|class| window.class().to_lowercase().starts_with(class))
        })
    }
}

impl Change {
    pub fn send(self) -> ActionOutcome {
        match (self.0)().map_err(|error| error.code()) {
            Ok(()) => ActionOutcome::Answered,
            Err(code) if code.0 as u32 == UIA_E_TIMEOUT || code == ERROR_TIMEOUT.into() => {
                ActionOutcome::Unanswered
            }
            Err(code) if REFUSALS.contains(&(code.0 as u32)) => ActionOutcome::Declined,
            // A press that closes its own window often fails after it has worked.
            Err(_) => ActionOutcome::Answered,
        }
    }

    pub fn press(node: Node) -> Option<Self> {
        // A push button tells its parent, and doing just that moves no focus.
        let is_push_button =
            |it: &Hwnd| roles::of_window_class(&it.class(), it.number(GWL_STYLE)) == Some("button");
        if let Some(button) = node.window().filter(is_push_button) {
            return Some(Self::command(button.related(GA_PARENT)?, button.number(GWL_ID), button.0));
        }
        // SAFETY: plain COM calls.
        unsafe {
            match node {
                Node::Menu(item) => (item.opens == 0).then(|| Self::command(item.window, item.command, 0)),
                // The system would press these with real keys or clicks, which no guardian has recorded.
                Node::Uia(element) if uia::is_proxied(&element) => Self::select(Node::Uia(element)),
                Node::Msaa(_, 1..) => None,
                Node::Uia(element) => {
                    let unfold = |it: IUIAutomationExpandCollapsePattern| match it
                        .CurrentExpandCollapseState()
                        .ok()?
                    {
                        state if state == ExpandCollapseState_LeafNode => None,
                        state if state == ExpandCollapseState_Expanded => Some(change(move || it.Collapse())),
                        _ => Some(change(move || it.Expand())),
                    };
                    pattern(&element, UIA_InvokePatternId)
                        .map(|it: IUIAutomationInvokePattern| change(move || it.Invoke()))
                        .or_else(|| {
                            pattern(&element, UIA_TogglePatternId)
                                .map(|it: IUIAutomationTogglePattern| change(move || it.Toggle()))
                        })
                        .or_else(|| pattern(&element, UIA_ExpandCollapsePatternId).and_then(unfold))
                        .or_else(|| Self::select(Node::Uia(element.clone())))
                        .or_else(|| {
                            let old: IUIAutomationLegacyIAccessiblePattern =
                                pattern(&element, UIA_LegacyIAccessiblePatternId)?;
                            (!old.CurrentDefaultAction().ok()?.is_empty())
                                .then(|| change(move || old.DoDefaultAction()))
                        })
                }
                Node::Msaa(object, child) => (!object.get_accDefaultAction(&child.into()).ok()?.is_empty())
                    .then(|| change(move || object.accDoDefaultAction(&child.into()))),
            }
        }
    }

    pub fn select(option: Node) -> Option<Self> {
        // SAFETY: plain COM calls.
        unsafe {
            match option {
                Node::Menu(_) => Self::press(option),
                Node::Uia(element) => pattern(&element, UIA_SelectionItemPatternId)
                    .map(|it: IUIAutomationSelectionItemPattern| change(move || it.Select())),
                Node::Msaa(object, child) => {
                    Some(change(move || object.accSelect(SELFLAG_TAKESELECTION, &child.into())))
                }
            }
        }
    }

    pub fn append(node: Node, text: &str) -> Option<Self> {
        if let Some(control) = node.text_control() {
            return Some(Self::edit(control, i32::MAX, text));
        }
        // No pattern inserts text. Setting it all anew would strip a document's formatting, so only plain fields get that.
        let before = match &node {
            Node::Uia(element)
            // SAFETY: a plain COM call.
                if unsafe { element.CurrentControlType() } == Ok(UIA_DocumentControlTypeId) =>
            {
                None
            }
            Node::Uia(element) => uia::value_of(element),
            Node::Msaa(object, child) => msaa::value_of(object, *child),
Node::Menu(_) => None,
        };
        Self::replace(node, &(before? + text))
    }

    pub fn replace(node: Node, text: &str) -> Option<Self> {
        if let Some(control) = node.text_control() {
            return Some(Self::edit(control, 0, text));
        }
        let (number, text) = (text.trim().parse::<f64>().ok(), BSTR::from(text));
        // SAFETY: plain COM calls.
        unsafe {
            match node {
                Node::Menu(_) => None,
                Node::Uia(element) => {
                    match pattern::<IUIAutomationRangeValuePattern>(&element, UIA_RangeValuePatternId)
                        .zip(number)
                    {
                        Some((range, number)) => Some(change(move || range.SetValue(number))),
                        None => pattern(&element, UIA_ValuePatternId)
                            .map(|it: IUIAutomationValuePattern| change(move || it.SetValue(&text))),
                    }
                }
                Node::Msaa(object, child) => Some(change(move || object.put_accValue(&child.into(), &text))),
            }
        }
    }

    /// Posted, since a handler that runs inside a sent message can make no COM call.
    fn command(window: Hwnd, id: u32, control: u64) -> Self {
        let (id, control) = (WPARAM(id as usize & 0xffff), LPARAM(control as isize));
        // SAFETY: this message holds no pointer.
        change(move || unsafe { PostMessageW(Some(window.raw()), WM_COMMAND, id, control) })
    }

    /// Replaces everything from `start` on. A start past the end is the end.
    fn edit(control: Hwnd, start: i32, text: &str) -> Self {
        let text = HSTRING::from(roles::plain_lines(text).replace('\n', "\r\n"));
        // SAFETY: the text ends in a NUL and outlives the call. Windows copies it into the other process.
        change(move || unsafe {
            answered(control.send(EM_SETSEL, (start as usize, i32::MAX as isize), MESSAGE_TIME))?;
            answered(control.send(EM_REPLACESEL, (1, text.as_ptr() as isize), MESSAGE_TIME))
        })
    }
}
