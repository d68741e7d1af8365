//! The fake applications' elements, as an [`Accessibility`].

use std::sync::Arc;

use handrail_contract::{Reason, Refusal, limits};
use handrail_desktop::{
    Accessibility, ActionOutcome, Alignment, CellRange, Cover, Deadline, Element, ElementAction, Handle, Hit,
    Layout, Point, PreparedAction, Result, ScrollPlan, Tree, TreeQuery, TreeScope, Truncation, Window,
    WindowKey, tree_text,
};

use crate::application;
use crate::element::FakeElement;
use crate::event::Call;
use crate::faults::AppBehaviour;
use crate::shared::Shared;
use crate::state::{Queued, State};
use crate::window::FakeWindow;

/// A connection to the accessibility trees of a fake desktop's applications.
pub(crate) struct FakeAccessibility(pub Arc<Shared>);

impl FakeAccessibility {
    /// Reads from an element and its window, once its application answers.
    fn read<T>(
        &self,
        element: &Element,
        deadline: &Deadline,
        read: impl FnOnce(&FakeWindow, &FakeElement) -> Result<T>,
    ) -> Result<T> {
        let window = find_element(&self.0.lock(), &element.handle)?.0.key;
        if !self.0.wait_for_app(window, deadline) {
            return Err(Reason::AppUnresponsive.into());
        }
        let state = self.0.lock();
        let (window, found) = find_element(&state, &element.handle)?;
        read(window, found)
    }
}

impl Accessibility for FakeAccessibility {
    fn tree(&self, _: &Layout, window: &Window, query: TreeQuery, deadline: &Deadline) -> Result<Tree> {
        if !self.0.wait_for_app(window.key, deadline) {
            return Ok(Tree { elements: Vec::new(), truncation: Some(Truncation::OutOfTime) });
        }
        let state = self.0.lock();
        let Some(window) = state.find_window(window.key).filter(|window| window.has_tree) else {
            return Ok(Tree { elements: Vec::new(), truncation: Some(Truncation::NoTree) });
        };
        let mut tree = build_tree(window, &window.elements, query);
        for element in &mut tree.elements {
            element.position_unknown = !state.capabilities.locates_windows;
        }
        Ok(tree)
    }

    fn descendants(&self, element: &Element, deadline: &Deadline) -> Result<Tree> {
        let query = TreeQuery { scope: TreeScope::All, value_chars: tree_text::SHOWN_CHARS };
        self.read(element, deadline, |window, found| {
            Ok(build_tree(window, window.descendants(found.id), query))
        })
    }

    fn value(&self, element: &Element, deadline: &Deadline) -> Result<String> {
        self.read(element, deadline, |_, found| {
            if found.states.secure {
                return Err(Reason::SecureInput.because("a secure field's value is never read"));
            }
            Ok(found.value.clone().unwrap_or_else(|| found.name.clone()))
        })
    }

    fn cells(&self, table: &Element, range: CellRange, deadline: &Deadline) -> Result<Vec<Vec<String>>> {
        let cells = self.read(table, deadline, |_, found| Ok(found.cells.clone()))?;
        if cells.is_empty() {
            return Err(Reason::UnsupportedOperation.because("cells needs read to name a table"));
        }
        range.read(deadline, |row, column| {
            let cell = cells.get(row as usize).and_then(|row| row.get(column as usize));
            cell.cloned().ok_or_else(|| Reason::InvalidRequest.because("the range is outside the table"))
        })
    }

    fn hit_test(&self, target: &Element, point: Point, _: bool, deadline: &Deadline) -> Result<Hit> {
        self.read(target, deadline, |window, found| {
            Ok(match window.element_at(point) {
                _ if !found.in_page => Hit::Unknown,
                Some(top) if top.id == found.id => Hit::Target,
                Some(top) => Hit::Other(Cover {
                    handles: vec![describe_element(window, top, 0).handle],
                    area: window.screen_bounds(top),
                }),
                None => Hit::Other(Cover::default()),
            })
        })
    }

    fn plan_scroll<'a>(
        &'a self,
        element: &'a Element,
        _: Alignment,
        deadline: &'a Deadline,
    ) -> Result<Option<ScrollPlan<'a>>> {
        self.read(element, deadline, |window, found| {
            if found.bounds.is_some() || found.scrolled_to.is_none() {
                return Ok(None);
            }
            let window = window.key;
            let id = found.id;
            let scroll =
                move |_permit| Ok(self.0.update(|state| send_call(state, window, id, Call::ScrollIntoView)));
            Ok(Some(ScrollPlan::Call(Box::new(scroll))))
        })
    }

    fn prepare<'a>(
        &'a self,
        element: &'a Element,
        action: ElementAction<'a>,
        deadline: &'a Deadline,
    ) -> Result<PreparedAction<'a>> {
        let call = match action {
            ElementAction::Press => Call::Press,
            ElementAction::Focus => Call::Focus,
            ElementAction::Select(option) => Call::Select(option.name.clone()),
            ElementAction::Append(text) => Call::Append(text.into()),
            ElementAction::Replace(text) => Call::Replace(text.into()),
        };
        let (window, id) = self.read(element, deadline, |window, found| {
            if matches!(call, Call::Append(_) | Call::Replace(_)) && (!found.states.editable || found.in_page)
            {
                return Err(Reason::UnsupportedOperation.because("this element takes no text; use the keys"));
            }
            Ok((window.key, found.id))
        })?;
        Ok(Box::new(move |_permit| Ok(self.0.update(|state| send_call(state, window, id, call)))))
    }
}

/// Sends a call to an application, and returns at once what comes of it.
fn send_call(state: &mut State, window: WindowKey, id: u64, call: Call) -> ActionOutcome {
    let behaviour = state.behaviour(window);
    if behaviour == AppBehaviour::HangsOnCall {
        state.set_behaviour(window, AppBehaviour::Hung);
    }
    application::send(state, window, false, Queued::Call { id, call });
    match behaviour {
        AppBehaviour::Responsive | AppBehaviour::AnswersNoPing => ActionOutcome::Answered,
        AppBehaviour::DeclinesCalls => ActionOutcome::Declined,
        AppBehaviour::Hung | AppBehaviour::HangsOnCall | AppBehaviour::LeavesCallsUnanswered => {
            ActionOutcome::Unanswered
        }
    }
}

/// Finds the element that a handle names, and its window.
fn find_element<'a>(state: &'a State, handle: &Handle) -> Result<(&'a FakeWindow, &'a FakeElement)> {
    let id: u64 = handle.path.parse().map_err(|error| gone().caused_by(error))?;
    state.windows.iter().find_map(|window| Some((window, window.element(id)?))).ok_or_else(gone)
}

/// Builds the refusal for an element that no longer exists.
fn gone() -> Refusal {
    Reason::TargetMissing.because("the element is gone")
}

/// Builds the tree of those of a window's `elements` that the query asks for.
fn build_tree(window: &FakeWindow, elements: &[FakeElement], query: TreeQuery) -> Tree {
    let mut tree = Tree::default();
    for element in elements {
        if query.scope == TreeScope::Visible && window.screen_bounds(element).is_none() {
            continue;
        }
        if tree.elements.len() == limits::WHOLE_TREE_ELEMENTS {
            tree.truncation = Some(Truncation::TooManyElements);
            break;
        }
        tree.elements.push(describe_element(window, element, query.value_chars));
    }
    tree
}

/// Describes a fake element as the platform traits do. A password field's value is left out.
fn describe_element(window: &FakeWindow, element: &FakeElement, value_chars: usize) -> Element {
    let mut described = Element {
        handle: Handle { app: window.key.pid.to_string(), path: element.id.to_string() },
        stable: element.stable,
        depth: element.depth,
        role: element.role,
        name: element.name.clone(),
        url: element.url.clone(),
        states: element.states,
        bounds: window.screen_bounds(element),
        extents: window.screen_bounds(element),
        in_page: element.in_page,
        in_popup: element.popup_owner.is_some(),
        ..Element::default()
    };
    if let Some(value) = &element.value
        && !element.states.secure
    {
        described.set_value(value, value_chars);
    }
    described
}
