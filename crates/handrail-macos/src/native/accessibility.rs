//! Accessibility trees and semantic actions.

use handrail_contract::{Reason, Refusal};
use handrail_desktop::{
    Accessibility, ActionOutcome, CellRange, Deadline, Element, ElementAction, HandleTable, Layout,
    PreparedAction, Result, Role, Tree, TreeBuilder, TreeQuery, TreeScope, Truncation, Window, tree_text,
};
use objc2_application_services::AXError;
use objc2_core_foundation::{CFBoolean, CFNumber, CFString};
use parking_lot::Mutex;

use super::element::{AxElement, describe_error, unless_missing};
use super::layout::Displays;
use super::login::check_no_secure_input;
use super::walk::{ElementIds, TreeWalker, WalkContext};

/// Reads and acts on applications through macOS's accessibility API.
#[derive(Default)]
pub struct MacAccessibility {
    ids: ElementIds,
    elements: Mutex<HandleTable<AxElement>>,
}

impl MacAccessibility {
    /// Runs `walk`, and returns the tree that it builds. If the application stops answering, the tree is cut short.
    fn build_tree(
        &self,
        query: TreeQuery,
        deadline: &Deadline,
        walk: impl FnOnce(&mut TreeWalker) -> std::result::Result<(), AXError>,
    ) -> Result<Tree> {
        let mut walker = TreeWalker {
            builder: TreeBuilder::new(deadline.clone()),
            query,
            space: Displays::read()?.space,
            ids: &self.ids,
        };
        if walk(&mut walker).is_err() {
            walker.builder.truncate(Truncation::OutOfTime);
        }
        Ok(walker.builder.finish(&mut self.elements.lock()))
    }

    /// Returns the system's reference to an element of a recent tree.
    fn find(&self, element: &Element) -> Result<AxElement> {
        self.elements.lock().get(&element.handle)
    }

    /// Prepares the first action that the element offers of those that amount to a press.
    fn prepare_press(&self, element: &Element) -> Result<PreparedAction<'static>> {
        let target = self.find(element)?;
        let offered = target.actions();
        let action = ["AXPress", "AXOpen", "AXConfirm"]
            .into_iter()
            .find(|action| offered.iter().any(|name| name == action))
            .ok_or_else(unsupported)?;
        Ok(Box::new(move |_permit| Ok(target.perform(action))))
    }

    /// Prepares to select the row that an option is in, or else to press the option.
    fn prepare_select(&self, option: &Element) -> Result<PreparedAction<'static>> {
        // A row is named only by the text in its cell.
        let ancestry =
            std::iter::successors(Some(self.find(option)?), |child| child.get("AXParent").ok()?.element());
        let row = ancestry.take(3).find(|candidate| candidate.can_set("AXSelected"));
        let is_chosen_by_press = matches!(option.role, Role::MenuItem | Role::Tab | Role::Radio);
        match row {
            Some(row) if !is_chosen_by_press => {
                Ok(Box::new(move |_permit| Ok(row.set("AXSelected", CFBoolean::new(true)))))
            }
            _ => self.prepare_press(option),
        }
    }

    /// Prepares to insert text at the end, at the caret, which keeps a document's formatting and its undo.
    fn prepare_append<'a>(
        &self,
        element: &Element,
        text: &'a str,
        deadline: &'a Deadline,
    ) -> Result<PreparedAction<'a>> {
        let field = self.find(element)?;
        if !field.can_set("AXSelectedText") {
            // A one-line field has no caret until it has the focus, and no formatting to lose.
            let before = field.read_text().ok_or_else(unsupported)?;
            if element.states.multi_line || !field.can_set("AXValue") {
                return Err(unsupported());
            }
            return Ok(Box::new(move |_permit| {
                Ok(field.set("AXValue", &CFString::from_str(&(before + text))))
            }));
        }
        let length = field
            .get("AXNumberOfCharacters")
            .map_err(|error| unsupported().caused_by(describe_error(error)))?;
        let end = length.number().ok_or_else(unsupported)?;
        Ok(Box::new(move |_permit| {
            if field.put_caret_at(end as isize) != ActionOutcome::Answered {
                return Err(Reason::AppUnresponsive.because("its caret could not be moved to the end"));
            }
            // That was a call of its own, and a Stop may have come meanwhile.
            if deadline.has_expired() {
                return Err(Reason::Cancelled.into());
            }
            Ok(field.set("AXSelectedText", &CFString::from_str(text)))
        }))
    }

    /// Prepares to set an element's value: as a number where it holds no editable text, and otherwise as text.
    fn prepare_replace<'a>(&self, element: &'a Element, text: &'a str) -> Result<PreparedAction<'a>> {
        let field = self.find(element)?;
        if !field.can_set("AXValue") {
            return Err(unsupported());
        }
        Ok(Box::new(move |_permit| {
            Ok(match text.trim().parse() {
                Ok(number) if !element.states.editable => field.set("AXValue", &CFNumber::new_f64(number)),
                _ => field.set("AXValue", &CFString::from_str(text)),
            })
        }))
    }
}

/// Returns the refusal for an action that its target does not offer.
fn unsupported() -> Refusal {
    Reason::UnsupportedOperation.because("the target does not offer that; use another element or a menu")
}

/// Adds the elements of a window, and the application's menu bar if it is the main window.
fn add_window_tree(
    walker: &mut TreeWalker,
    layout: &Layout,
    window: &Window,
) -> std::result::Result<(), AXError> {
    let application = AxElement::application(window.key.pid);
    unless_missing(application.get("AXRole"))?;
    // Browsers and Electron build a tree only once they know that someone reads it. Other applications decline this.
    let _ = application.set("AXManualAccessibility", CFBoolean::new(true));
    let Some(root) = AxElement::find_window(window, walker.space)? else {
        walker.builder.truncate(Truncation::NoTree);
        return Ok(());
    };
    let context = WalkContext {
        clip: Some(window.surface.frame),
        is_blocked: root.sheet()?.is_some(),
        ..WalkContext::default()
    };
    walker.add_all(root.get_elements("AXChildren")?, context);

    // The menu bar is the application's, and acts on its main window. The first menu is the system's.
    let is_main = unless_missing(root.get("AXMain"))?.and_then(|main| main.boolean()) == Some(true);
    let menu_bar = unless_missing(application.get("AXMenuBar"))?.and_then(|bar| bar.element());
    if is_main && let Some(menu_bar) = menu_bar {
        let is_active = layout.active.is_some_and(|active| active.pid == window.key.pid);
        let clip = if is_active { Some(layout.screen) } else { None };
        let menus = menu_bar.get_elements("AXChildren")?.into_iter().skip(1).collect();
        walker.add_all(menus, WalkContext { clip, ..context });
    }
    Ok(())
}

impl Accessibility for MacAccessibility {
    fn tree(&self, layout: &Layout, window: &Window, query: TreeQuery, deadline: &Deadline) -> Result<Tree> {
        self.build_tree(query, deadline, |walker| add_window_tree(walker, layout, window))
    }

    fn descendants(&self, element: &Element, deadline: &Deadline) -> Result<Tree> {
        let parent = self.find(element)?;
        let query = TreeQuery { scope: TreeScope::All, value_chars: tree_text::SHOWN_CHARS };
        let context = WalkContext {
            clip: element.bounds,
            in_popup: element.in_popup,
            is_recycled: !element.stable,
            depth: element.depth + 1,
            ..WalkContext::default()
        };
        self.build_tree(query, deadline, |walker| {
            walker.add_all(parent.get_elements("AXChildren")?, context);
            Ok(())
        })
    }

    fn value(&self, element: &Element, _: &Deadline) -> Result<String> {
        if element.states.secure {
            return Err(Reason::SecureInput.into());
        }
        self.find(element)?
            .read_text()
            .ok_or(Reason::UnsupportedOperation.because("the element has no text to read; use a screenshot"))
    }

    fn cells(&self, table: &Element, range: CellRange, deadline: &Deadline) -> Result<Vec<Vec<String>>> {
        let table = self.find(table)?;
        range.read(deadline, |row, column| {
            let cell = table.cell(row, column).map_err(|error| {
                Reason::InvalidRequest
                    .because("the element has no such cell")
                    .caused_by(describe_error(error))
            })?;
            Ok(cell.read_text().unwrap_or_default())
        })
    }

    /// Every Mac application learns that an item has become enabled only when its menu opens.
    fn updates_menus_on_open(&self, _: &Window) -> bool {
        true
    }

    fn prepare<'a>(
        &'a self,
        element: &'a Element,
        action: ElementAction<'a>,
        deadline: &'a Deadline,
    ) -> Result<PreparedAction<'a>> {
        let prepared = match action {
            ElementAction::Focus => return Err(Reason::UnsupportedOperation.because("click it to focus it")),
            ElementAction::Press => self.prepare_press(element)?,
            ElementAction::Select(option) => self.prepare_select(option)?,
            ElementAction::Append(text) => self.prepare_append(element, text, deadline)?,
            ElementAction::Replace(text) => self.prepare_replace(element, text)?,
        };
        // This is checked last, so that it is as fresh as it can be when the action is sent.
        check_no_secure_input()?;
        Ok(prepared)
    }
}
