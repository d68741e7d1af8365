//! Accessibility trees and semantic actions.
//!
//! A call into another program can hang, so each runs on a thread that can be abandoned.

use std::time::Duration;

use handrail_contract::Reason;
use handrail_desktop::{
    Accessibility, ActionOutcome, CellRange, Deadline, Element, ElementAction, HandleTable, Layout,
    PreparedAction, Result, Role, Surface, Tree, TreeBuilder, TreeQuery, TreeScope, Truncation, Window,
    tree_text,
};
use parking_lot::Mutex;

use super::actions::PreparedCall;
use super::node::{Node, WalkContext};
use super::window::Hwnd;
use super::{layout, menus, msaa, uia};

/// How long to wait for an action's answer. A press that opens a modal dialog is answered only when the dialog closes.
const ACTION_TIMEOUT: Duration = Duration::from_millis(1_500);
/// The extra time in which a walk that has reached its deadline can return what it has.
const WALK_GRACE: Duration = Duration::from_millis(100);

/// Reads and acts on applications through UI Automation, MSAA and classic menus.
pub struct WindowsAccessibility {
    nodes: Mutex<HandleTable<Node>>,
}

impl Default for WindowsAccessibility {
    fn default() -> Self {
        uia::join_apartment();
        Self { nodes: Mutex::default() }
    }
}

impl WindowsAccessibility {
    /// Runs `walk` on its own thread, and returns the tree that it builds.
    fn build_tree(
        &self,
        deadline: &Deadline,
        walk: impl FnOnce(&mut TreeBuilder<Node>) + Send + 'static,
    ) -> Tree {
        let mut builder = TreeBuilder::new(deadline.clone());
        let with_grace = Deadline { at: deadline.at + WALK_GRACE, ..deadline.clone() };
        let finished = with_grace.run(move || {
            walk(&mut builder);
            builder
        });
        match finished {
            Some(builder) => builder.finish(&mut self.nodes.lock()),
            None => Tree { elements: Vec::new(), truncation: Some(Truncation::OutOfTime) },
        }
    }

    /// Runs `read` on the element's node, on its own thread, and waits for it until the deadline.
    fn read_node<T: Send + 'static>(
        &self,
        element: &Element,
        deadline: &Deadline,
        read: impl FnOnce(Node) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let node = self.nodes.lock().get(&element.handle)?;
        deadline.run(move || read(node)).ok_or(Reason::AppUnresponsive)?
    }

    /// Lets `choose` pick the call for an action, and refuses the action if there is none.
    fn choose_call(
        &self,
        element: &Element,
        deadline: &Deadline,
        choose: impl FnOnce(Node) -> Option<PreparedCall> + Send + 'static,
    ) -> Result<PreparedCall> {
        let unsupported =
            Reason::UnsupportedOperation.because("the target does not offer that; use the pointer or keys");
        self.read_node(element, deadline, move |node| choose(node).ok_or(unsupported))
    }
}

/// Adds the elements of a window and its popups, then the window's menu bar. The first root is the window.
fn add_window_tree(roots: &[(Hwnd, WalkContext)], builder: &mut TreeBuilder<Node>) {
    // UI Automation covers most of what has only MSAA. MSAA itself is for a window where it finds nothing.
    for add_window in [uia::add_window, msaa::add_window] {
        if builder.is_empty() {
            for &(root, context) in roots {
                add_window(root, context, builder);
            }
        }
    }
    let (window, context) = roots[0];
    if let Some(bar) = menus::menu_bar(window) {
        menus::add_items(window, bar, context, builder);
    }
    if builder.is_empty() {
        builder.truncate(Truncation::NoTree);
    }
}

impl Accessibility for WindowsAccessibility {
    fn tree(&self, layout: &Layout, window: &Window, query: TreeQuery, deadline: &Deadline) -> Result<Tree> {
        let root = |surface: Surface, in_popup| {
            let context = WalkContext {
                query,
                clip: surface.frame,
                in_popup,
                is_recycled: false,
                depth: 0,
                nesting: 0,
            };
            (Hwnd(surface.handle), context)
        };
        let mut roots = vec![root(window.surface, false)];
        let popups = layout.popups_of(window).filter(|popup| !popup.tooltip);
        roots.extend(popups.map(|popup| root(popup.surface, true)));
        Ok(self.build_tree(deadline, move |builder| add_window_tree(&roots, builder)))
    }

    fn descendants(&self, element: &Element, deadline: &Deadline) -> Result<Tree> {
        let node = self.nodes.lock().get(&element.handle)?;
        let context = WalkContext {
            query: TreeQuery { scope: TreeScope::All, value_chars: tree_text::SHOWN_CHARS },
            clip: layout::whole_screen(),
            in_popup: element.in_popup,
            is_recycled: !element.stable,
            depth: element.depth + 1,
            nesting: 0,
        };
        Ok(self.build_tree(deadline, move |builder| match node {
            Node::Uia(element) => uia::add_descendants(&element, context, builder),
            Node::Msaa(object, 0) => msaa::add_descendants(&object, context, builder),
            Node::Msaa(..) => {}
            Node::Menu(item) => menus::add_descendants(item, context, builder),
        }))
    }

    fn value(&self, element: &Element, deadline: &Deadline) -> Result<String> {
        if element.states.secure {
            return Err(Reason::SecureInput.into());
        }
        self.read_node(element, deadline, |node| {
            let value = match node {
                Node::Uia(element) => uia::read_value(&element),
                Node::Msaa(object, child) => msaa::read_value(&object, child),
                Node::Menu(_) => None,
            };
            value.ok_or(
                Reason::UnsupportedOperation.because("the element has no text to read; use a screenshot"),
            )
        })
    }

    fn cells(&self, table: &Element, range: CellRange, deadline: &Deadline) -> Result<Vec<Vec<String>>> {
        let for_thread = deadline.clone();
        self.read_node(table, deadline, move |node| match node {
            Node::Uia(element) => uia::read_cells(&element, range, &for_thread),
            _ => Err(uia::not_a_table()),
        })
    }

    /// LibreOffice learns that an item has become enabled only when its menu opens.
    fn updates_menus_on_open(&self, window: &Window) -> bool {
        window.app.starts_with("libreoffice")
    }

    fn prepare<'a>(
        &'a self,
        element: &'a Element,
        action: ElementAction<'a>,
        deadline: &'a Deadline,
    ) -> Result<PreparedAction<'a>> {
        let call = match action {
            ElementAction::Focus => return Err(Reason::UnsupportedOperation.because("click it to focus it")),
            ElementAction::Press => self.choose_call(element, deadline, PreparedCall::press)?,
            ElementAction::Select(option) => self.choose_call(option, deadline, PreparedCall::select)?,
            ElementAction::Append(text) => {
                let text = text.to_owned();
                let is_editable = element.states.editable;
                self.choose_call(element, deadline, move |node| {
                    let call = PreparedCall::append(node, &text);
                    if is_editable { call } else { None }
                })?
            }
            ElementAction::Replace(text) => {
                let text = text.to_owned();
                let is_read_only = element.role == Role::TextBox && !element.states.editable;
                self.choose_call(element, deadline, move |node| {
                    let call = PreparedCall::replace(node, &text);
                    if is_read_only { None } else { call }
                })?
            }
        };
        Ok(Box::new(move |_permit| {
            // A Stop cannot take the call back, so it is in flight until it is answered.
            let outcome = Deadline::after(ACTION_TIMEOUT).run(move || call.send());
            Ok(outcome.unwrap_or(ActionOutcome::Unanswered))
        }))
    }
}
