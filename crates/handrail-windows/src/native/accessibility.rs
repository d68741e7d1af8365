//! Trees and semantic actions. A call into another program can hang, so each runs on a thread that can be left behind.

use std::time::Duration;

use handrail_contract::Reason;
use handrail_desktop::{
    Accessibility, ActionOutcome, CellRange, Deadline, Element, HandleTable, Layout, Rect, Result, Tree,
    TreeBuilder, TreeQuery, TreeScope, Truncation, Window, tree_text,
};
use parking_lot::Mutex;
use windows::Win32::UI::Accessibility::{IAccessible, IUIAutomationElement};

use super::changes::Change;
use super::window::Hwnd;
use super::{menus, msaa, uia};

/// A press that opens a modal dialog is answered only when the dialog closes.
const ANSWER_TIME: Duration = Duration::from_millis(1_500);
/// For a walk that has run out of time to hand over what it has.
const HAND_OVER: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub(crate) enum Node {
    Uia(IUIAutomationElement),
    /// An object, and one of its simple children, or 0 for itself.
    Msaa(IAccessible, i32),
    Menu(menus::Item),
}

// SAFETY: these are made and used only in the process's multithreaded apartment, where any thread may use any of them.
unsafe impl Send for Node {}

/// Where a walk is, and what it wants.
#[derive(Clone, Copy)]
pub(crate) struct Walk {
    pub query: TreeQuery,
    /// The surface that the elements are drawn on, and cannot show outside of.
    pub clip: Rect,
    pub in_popup: bool,
    /// Inside a row, whose elements go to another row when it scrolls away.
    pub is_recycled: bool,
    pub depth: usize,
    pub nesting: usize,
}

impl Walk {
    pub fn below(self, depth: usize) -> Self {
        Self { depth, nesting: self.nesting + 1, ..self }
    }
}

pub struct WindowsAccessibility(Mutex<HandleTable<Node>>);

impl Default for WindowsAccessibility {
    fn default() -> Self {
        uia::join_apartment();
        Self(Mutex::default())
    }
}

impl WindowsAccessibility {
    fn list(&self, deadline: &Deadline, walk: impl FnOnce(&mut TreeBuilder<Node>) + Send + 'static) -> Tree {
        let mut listing = TreeBuilder::new(deadline.clone());
        let listed = Deadline { deadline: deadline.at + HAND_OVER, ..deadline.clone() }.run(move || {
            walk(&mut listing);
            listing
        });
        let out_of_time = || Tree { elements: Vec::new(), truncation: Some(Truncation::OutOfTime) };
        listed.map_or_else(out_of_time, |listing| listing.finish(&mut self.0.lock()))
    }

    fn ask<T: Send + 'static>(
        &self,
        element: &Element,
        deadline: &Deadline,
        ask: impl FnOnce(Node) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let node = self.0.lock().get(&element.handle)?;
        deadline.run(move || ask(node)).ok_or(Reason::AppUnresponsive)?
    }

    fn change(
        &self,
        element: &Element,
        deadline: &Deadline,
        may_send: &mut dyn FnMut() -> Result<()>,
        prepare: impl FnOnce(Node) -> Option<Change> + Send + 'static,
    ) -> Result<ActionOutcome> {
        let unsupported =
            Reason::UnsupportedOperation.because("the target does not offer that; use the pointer or keys");
        let change = self.ask(element, deadline, move |node| prepare(node).ok_or(unsupported))?;
        may_send()?;
        // A Stop cannot take the call back, so it is in flight until it is answered.
        Ok(Deadline::after(ANSWER_TIME).run(move || change.send()).unwrap_or(ActionOutcome::Unanswered))
    }
}

impl Accessibility for WindowsAccessibility {
    fn tree(&self, layout: &Layout, window: &Window, query: TreeQuery, deadline: &Deadline) -> Result<Tree> {
        let popups =
            layout.popups_of(window).filter(|popup| !popup.tooltip).map(|popup| (popup.surface, true));
        let surfaces: Vec<_> = [(window.surface, false)].into_iter().chain(popups).collect();
        Ok(self.list(deadline, move |listing| {
            let roots = surfaces.iter().map(|(surface, in_popup)| {
                (
                    Hwnd(surface.handle),
                    Walk {
                        query,
                        clip: surface.frame,
                        in_popup: *in_popup,
                        is_recycled: false,
                        depth: 0,
                        nesting: 0,
                    },
                )
            });
            // UI Automation covers most of what has only MSAA. MSAA itself is for a window where it finds nothing.
            for list_window in [uia::list_window, msaa::list_window] {
                if listing.is_empty() {
                    roots.clone().for_each(|(root, walk)| list_window(root, walk, listing));
                }
            }
            if let Some(((window, walk), bar)) =
                roots.clone().next().and_then(|root| Some((root, menus::bar_of(root.0)?)))
            {
                menus::list(window, bar, walk, listing);
            }
            if listing.is_empty() {
                listing.cut_short(Truncation::NoTree);
            }
        }))
    }

    fn descendants(&self, element: &Element, deadline: &Deadline) -> Result<Tree> {
        let (node, query) = (
            self.0.lock().get(&element.handle)?,
            TreeQuery { scope: TreeScope::All, value_chars: tree_text::SHOWN_CHARS },
        );
        let walk = Walk {
            query,
            clip: super::layout::whole_screen(),
            in_popup: element.in_popup,
            is_recycled: !element.stable,
            depth: element.depth + 1,
            nesting: 0,
        };
        Ok(self.list(deadline, move |listing| match node {
            Node::Uia(element) => uia::list_below(&element, walk, listing),
            Node::Msaa(object, 0) => msaa::list_below(&object, walk, listing),
            Node::Msaa(..) => {}
            Node::Menu(item) => menus::list_below(item, walk, listing),
        }))
    }

    fn value(&self, element: &Element, deadline: &Deadline) -> Result<String> {
        if element.states.secure {
            return Err(Reason::SecureInput.into());
        }
        self.ask(element, deadline, |node| {
            let value = match node {
                Node::Uia(element) => uia::value_of(&element),
                Node::Msaa(object, child) => msaa::value_of(&object, child),
                Node::Menu(_) => None,
            };
            value.ok_or(Reason::UnsupportedOperation.because("the element has no text to read"))
        })
    }

    fn cells(&self, table: &Element, range: CellRange, deadline: &Deadline) -> Result<Vec<Vec<String>>> {
        let for_thread = deadline.clone();
        self.ask(table, deadline, move |node| match node {
            Node::Uia(element) => uia::cells_of(&element, range, &for_thread),
            _ => Err(Reason::UnsupportedOperation.because("the element is no table")),
        })
    }

    fn press(
        &self,
        element: &Element,
        deadline: &Deadline,
        may_send: &mut dyn FnMut() -> Result<()>,
    ) -> Result<ActionOutcome> {
        self.change(element, deadline, may_send, Change::press)
    }

    fn select(
        &self,
        _: &Element,
        option: &Element,
        deadline: &Deadline,
        may_send: &mut dyn FnMut() -> Result<()>,
    ) -> Result<ActionOutcome> {
        self.change(option, deadline, may_send, Change::select)
    }

    fn append(
        &self,
        element: &Element,
        text: &str,
        deadline: &Deadline,
        may_send: &mut dyn FnMut() -> Result<()>,
    ) -> Result<ActionOutcome> {
        let (text, is_editable) = (text.to_owned(), element.states.editable);
        self.change(element, deadline, may_send, move |node| {
            Change::append(node, &text).filter(|_| is_editable)
        })
    }

    fn replace(
        &self,
        element: &Element,
        text: &str,
        deadline: &Deadline,
        may_send: &mut dyn FnMut() -> Result<()>,
    ) -> Result<ActionOutcome> {
        let (text, is_read_only) = (text.to_owned(), element.role == "textbox" && !element.states.editable);
        self.change(element, deadline, may_send, move |node| {
            Change::replace(node, &text).filter(|_| !is_read_only)
        })
    }
}
