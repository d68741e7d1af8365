//! The controls in a fake window.

use std::sync::atomic::{AtomicU64, Ordering};

use handrail_desktop::{Rect, Role, States};

/// Returns a number that no other element, window or process has. It is above any real process id.
pub(crate) fn unique_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(10_000_000);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// A control or a piece of text in a [`crate::FakeWindow`].
#[derive(Clone, Debug, PartialEq)]
pub struct FakeElement {
    pub role: Role,
    pub name: String,
    /// Its whole text, number or choice.
    pub value: Option<String>,
    pub url: Option<String>,
    pub states: States,
    /// Its place, measured from the window's corner. `None` means that it is scrolled out of sight.
    pub bounds: Option<Rect>,
    /// Whether its handle identifies it. Otherwise it is known by its role and name.
    pub stable: bool,
    /// Where it comes to be when it is scrolled into view. Without this, it cannot be.
    pub scrolled_to: Option<Rect>,
    /// It is part of a web page: it has a hit test, and as a field takes only keys.
    pub in_page: bool,
    /// The most characters that can be typed into it.
    pub max_chars: usize,
    /// The text of a table's cells, row by row.
    pub cells: Vec<Vec<String>>,
    pub(crate) id: u64,
    pub(crate) depth: usize,
    /// The menu or combo box in whose popup it is.
    pub(crate) popup_owner: Option<u64>,
    /// All its text is selected, so the next key replaces it.
    pub(crate) is_text_selected: bool,
    /// Its children, until it is added to a window, which keeps all its elements in one list.
    pub(crate) children: Vec<FakeElement>,
}

impl FakeElement {
    /// Creates an element that is out of sight until [`Self::at`] places it. A text box is editable and empty.
    pub fn new(role: Role, name: &str) -> Self {
        let editable = matches!(role, Role::TextBox | Role::SpinButton);
        Self {
            role,
            name: name.into(),
            value: editable.then(String::new),
            url: None,
            states: States { editable, opens_menu: role == Role::Menu, ..States::default() },
            bounds: None,
            stable: true,
            scrolled_to: None,
            in_page: false,
            max_chars: usize::MAX,
            cells: Vec::new(),
            id: unique_id(),
            depth: 0,
            popup_owner: None,
            is_text_selected: false,
            children: Vec::new(),
        }
    }

    /// Places it, measured from the window's corner. The items of a menu or a combo box are placed for you.
    pub fn at(mut self, x: i32, y: i32, width: i32, height: i32) -> Self {
        self.bounds = Some(Rect::new(x, y, width, height));
        self
    }

    /// Leaves it out of sight, and says where scrolling brings it.
    pub fn scrolled_away_from(mut self, x: i32, y: i32, width: i32, height: i32) -> Self {
        self.scrolled_to = Some(Rect::new(x, y, width, height));
        self
    }

    /// Makes it part of a web page.
    pub fn on_page(mut self) -> Self {
        self.in_page = true;
        self
    }

    /// Sets its text, number or choice.
    pub fn with_value(mut self, value: &str) -> Self {
        self.value = Some(value.into());
        self
    }

    /// Sets its URL, as for a web page, whose role is [`Role::Document`].
    pub fn with_url(mut self, url: &str) -> Self {
        self.url = Some(url.into());
        self
    }

    /// Changes its states, as in `.with_states(|states| states.secure = true)`.
    pub fn with_states(mut self, change: impl FnOnce(&mut States)) -> Self {
        change(&mut self.states);
        self
    }

    /// Adds a child after those that it has.
    pub fn with_child(mut self, child: FakeElement) -> Self {
        self.children.push(child);
        self
    }

    /// Whether its children are in a popup, which shows while it is expanded.
    pub(crate) fn has_popup(&self) -> bool {
        matches!(self.role, Role::Menu | Role::ComboBox)
    }

    /// Whether a click or Tab can give it the keyboard focus.
    pub(crate) fn is_focusable(&self) -> bool {
        let is_control = matches!(
            self.role,
            Role::Button | Role::CheckBox | Role::ComboBox | Role::Link | Role::Radio | Role::ToggleButton
        );
        (is_control || self.states.editable) && !self.states.disabled
    }
}
