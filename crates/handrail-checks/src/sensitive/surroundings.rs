//! Where an element is in its window, and what is near it.

use handrail_desktop::{Element, Role};

use super::terms::Terms;
use super::vocabulary::Term;

/// The most elements that a window can have and still be read as a dialog. Many toolkits do not mark their dialogs.
const MAX_SMALL_WINDOW: usize = 25;
/// How many elements before its button a form's fields are looked for. An address may come after a card's fields.
const FORM_BEFORE: usize = 30;
/// How many elements after its button a form's fields are looked for.
const FORM_AFTER: usize = 4;
/// The most fields that a sign-in has from its secret to its button.
const SIGN_IN_FIELDS: usize = 2;
/// How many elements before a button its question or its price is looked for.
const PROMPT_BEFORE: usize = 6;
/// How many neighbours on each side count as being in a command's group.
const GROUP_REACH: usize = 12;
/// How much of a text is read, which bounds the work on a long page.
const MAX_TEXT_BYTES: usize = 1000;

/// What is around a control.
#[derive(Clone, Copy, Default)]
pub struct Surroundings<'a> {
    /// The window's title.
    pub title: &'a str,
    /// The window is a dialog.
    pub is_dialog: bool,
    /// The window's tree in document order. It may be empty, and need not contain the control.
    pub elements: &'a [Element],
}

/// A dialog, which is a window or a part of one.
pub(super) struct Dialog<'a> {
    pub(super) title: &'a str,
    pub(super) elements: &'a [Element],
}

/// An element together with its position in its surroundings.
pub(super) struct Place<'a> {
    element: &'a Element,
    window: Surroundings<'a>,
    /// Its index in the tree. `None` if it is not there, or cannot be told from another.
    index: Option<usize>,
}

impl<'a> Place<'a> {
    /// Finds an element in its surroundings.
    pub(super) fn of(element: &'a Element, window: Surroundings<'a>) -> Self {
        Self { element, window, index: index_of(element, window.elements) }
    }

    /// Returns the dialog that the element is in. A small window counts as one.
    pub(super) fn dialog(&self) -> Option<Dialog<'a>> {
        let Surroundings { title, is_dialog, elements } = self.window;
        let is_container = |index: &usize| matches!(elements[*index].role, Role::Dialog | Role::Alert);
        let container = match self.index {
            Some(index) => ancestors(elements, index).filter(is_container).last(),
            None => (0..elements.len()).rfind(is_container),
        };
        if is_dialog {
            return Some(Dialog { title, elements });
        }
        if let Some(index) = container {
            return Some(Dialog { title: &elements[index].name, elements: subtree(elements, index) });
        }
        let has_commands = |element: &Element| matches!(element.role, Role::MenuBar | Role::MenuItem);
        if elements.len() <= MAX_SMALL_WINDOW && !elements.iter().any(has_commands) {
            // The title of a main window names its document, so it counts only if it names an action.
            let names_action = Terms::of(title).has_any(&[Term::Delete, Term::Action, Term::Subject]);
            return Some(Dialog { title: if names_action { title } else { "" }, elements });
        }
        None
    }

    /// Returns the few elements that come before this one.
    pub(super) fn just_before(&self) -> &'a [Element] {
        let Some(index) = self.index else { return &[] };
        &self.window.elements[index.saturating_sub(PROMPT_BEFORE)..index]
    }

    /// Whether the element is a button that closely follows an amount of money.
    pub(super) fn is_button_after_price(&self) -> bool {
        let mut texts = self.just_before().iter().filter_map(shown_text);
        self.element.role == Role::Button && texts.any(|text| Terms::of(text).has(Term::Amount))
    }

    /// Whether a field for a password, a code or a card seems to be in the same form as the element.
    pub(super) fn is_beside_secret_field(&self) -> bool {
        let elements = self.window.elements;
        let Some(index) = self.index else { return elements.iter().any(is_secret_field) };
        if let Some(dialog) = self.dialog() {
            return dialog.elements.iter().any(is_secret_field);
        }
        let near = &elements[index.saturating_sub(FORM_BEFORE)..elements.len().min(index + 1 + FORM_AFTER)];
        near.iter().any(|other| other.in_page == self.element.in_page && is_secret_field(other))
    }

    /// Whether the element is a button that sends a secret, which is then among the last fields before it.
    ///
    /// Settings have a password among many other fields, and their OK signs no one in. A page's form may be longer.
    pub(super) fn follows_secret_field(&self) -> bool {
        if !self.is_beside_secret_field() {
            return false;
        }
        if self.element.in_page {
            return true;
        }
        let Some(index) = self.index else { return true };
        let (before, after) = self.window.elements.split_at(index);
        let fields_before = before.iter().rev().filter(|other| is_field(other) || other.states.secure);
        // A header bar puts the button before the fields.
        let fields_after = after.iter().filter(|other| is_field(other) || other.states.secure);
        let mut nearest = fields_before.take(SIGN_IN_FIELDS).chain(fields_after.take(SIGN_IN_FIELDS));
        nearest.any(is_secret_field)
    }

    /// Whether the element is in an Edit menu or beside Cut or Paste, and not beside a command for files.
    pub(super) fn is_among_editing_commands(&self) -> bool {
        let elements = self.window.elements;
        let mut names = Vec::new();
        if let Some(index) = self.index {
            if let Some(parent) = ancestors(elements, index).next()
                && matches!(elements[parent].role, Role::Menu | Role::MenuItem)
                && Terms::of(&elements[parent].name).is_only(Term::EditMenu)
            {
                return !self.neighbours(index).any(|other| Terms::of(&other.name).has(Term::Rename));
            }
            names.extend(self.neighbours(index).map(|other| Terms::of(&other.name)));
        } else if self.element.role == Role::MenuItem {
            if elements.iter().any(|other| other.role == Role::MenuItem && other.name == self.element.name) {
                // Several menus have such an item, and it is not known which of them this is in.
                return false;
            }
            let items = elements.iter().filter(|other| other.role == Role::MenuItem);
            names.extend(items.map(|other| Terms::of(&other.name)));
        }
        names.iter().any(|name| name.has(Term::Clipboard)) && !names.iter().any(|name| name.has(Term::Rename))
    }

    /// Whether the window's title or its commands are those of a file manager.
    pub(super) fn is_in_file_manager(&self) -> bool {
        let is_sign = |element: &Element| {
            element.role == Role::FileChooser || Terms::of(clipped(&element.name)).has(Term::FileCommand)
        };
        Terms::of(self.window.title).has_any(&[Term::FileManager, Term::FileCommand])
            || self.window.elements.iter().any(is_sign)
    }

    /// Whether the window shows disks, so that "Format" there does not mean the look of text.
    pub(super) fn is_about_disks(&self) -> bool {
        Terms::of(self.window.title).has_any(&[Term::Device, Term::FileManager])
    }

    /// Returns the nearest elements that have the same parent and role as the one at this index.
    fn neighbours(&self, index: usize) -> impl Iterator<Item = &'a Element> {
        let elements = self.window.elements;
        let own = &elements[index];
        let is_in_parent = move |other: &&Element| other.depth >= own.depth;
        let is_peer = move |other: &&Element| other.depth == own.depth && other.role == own.role;
        let before = elements[..index].iter().rev().take_while(is_in_parent).filter(is_peer);
        let after = elements[index + 1..].iter().take_while(is_in_parent).filter(is_peer);
        before.take(GROUP_REACH).chain(after.take(GROUP_REACH))
    }
}

/// Whether an element takes typed text.
pub(super) fn is_field(element: &Element) -> bool {
    matches!(element.role, Role::TextBox | Role::SpinButton | Role::ComboBox)
}

/// Whether an element is a field for a password, a code, a card or a bank account.
pub(super) fn is_secret_field(element: &Element) -> bool {
    if element.states.secure {
        return true;
    }
    if !is_field(element) {
        return false;
    }
    let name = Terms::of(clipped(&element.name));
    name.has_any(&[Term::Secret, Term::Challenge]) && !name.has(Term::Search)
}

/// Returns what an element says to the person, if it is text and not a control.
pub(super) fn shown_text(element: &Element) -> Option<&str> {
    let value = element.value.as_deref().unwrap_or_default();
    let text = match element.role {
        Role::Label | Role::Text | Role::Heading | Role::Alert | Role::Dialog => {
            if value.len() > element.shown_name().len() { value } else { element.shown_name() }
        }
        Role::TextBox if element.states.read_only => value,
        _ => return None,
    };
    Some(clipped(text))
}

/// Returns the start of a text, up to [`MAX_TEXT_BYTES`].
fn clipped(text: &str) -> &str {
    match text.char_indices().find(|(offset, _)| *offset >= MAX_TEXT_BYTES) {
        Some((offset, _)) => &text[..offset],
        None => text,
    }
}

/// Returns an element's index in a tree. Among several with its identity, its name and its bounds decide.
fn index_of(element: &Element, elements: &[Element]) -> Option<usize> {
    if let Some(index) = elements.iter().position(|other| std::ptr::eq(other, element)) {
        return Some(index);
    }
    let identity = element.identity();
    let mut candidates: Vec<usize> = (0..elements.len()).collect();
    candidates
        .retain(|index| elements[*index].role == element.role && elements[*index].identity() == identity);
    if candidates.len() > 1 {
        candidates.retain(|index| {
            let other = &elements[*index];
            other.name == element.name && other.bounds == element.bounds && other.depth == element.depth
        });
    }
    if let [index] = candidates[..] { Some(index) } else { None }
}

/// Returns the indices of an element's ancestors, the nearest first.
fn ancestors(elements: &[Element], index: usize) -> impl Iterator<Item = usize> {
    let parent =
        |child: &usize| elements[..*child].iter().rposition(|other| other.depth < elements[*child].depth);
    std::iter::successors(parent(&index), parent)
}

/// Returns an element and its descendants.
fn subtree(elements: &[Element], index: usize) -> &[Element] {
    let inside = elements[index + 1..].iter().take_while(|other| other.depth > elements[index].depth).count();
    &elements[index..=index + inside]
}
