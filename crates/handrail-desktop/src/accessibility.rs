use std::sync::atomic::{AtomicU64, Ordering};

use crate::{Deadline, Layout, Permit, Rect, Result, Role, Window};

/// The platform's reference to an element. It may be a passing one: see [`Identity`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Handle {
    pub app: String,
    pub path: String,
}

impl Handle {
    /// For an element that its system gives no id. It differs from every other.
    pub fn passing() -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        Self { app: String::new(), path: MADE.fetch_add(1, Ordering::Relaxed).to_string() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct States {
    pub focused: bool,
    pub disabled: bool,
    pub checked: bool,
    pub mixed: bool,
    pub selected: bool,
    pub expanded: bool,
    pub collapsed: bool,
    pub editable: bool,
    pub multi_line: bool,
    /// A password field. Its value is never read.
    pub secure: bool,
    pub opens_menu: bool,
    /// A page that is still loading.
    pub busy: bool,
    /// A drop-down whose options can be chosen only while it is open.
    pub must_open: bool,
    /// The button that Enter presses.
    pub default: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Element {
    pub handle: Handle,
    /// The handle names this element for as long as it lives, and never another.
    pub stable: bool,
    /// Row and column, for a cell of a table.
    pub cell: Option<[i32; 2]>,
    pub depth: usize,
    pub role: Role,
    pub name: String,
    /// The start of its text, or its number or choice.
    pub value: Option<String>,
    /// The length of the whole text, where `value` is only its start.
    pub total_chars: Option<usize>,
    /// Of a web page or a frame in one.
    pub url: Option<String>,
    pub states: States,
    /// The part that is not scrolled away. `None` where no part shows.
    pub bounds: Option<Rect>,
    /// It shows, but no one says where: `bounds` are not the screen's.
    pub position_unknown: bool,
    /// It is drawn in a popup, not in the window itself.
    pub in_popup: bool,
    /// How many children a table or list has, where only those on screen are listed.
    pub total_rows: Option<usize>,
}

/// What makes an element the same one later.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Identity {
    Stable(Handle),
    /// Several elements may fit this, and then none counts.
    Described {
        role: Role,
        name: String,
        cell: Option<[i32; 2]>,
    },
}

impl Element {
    /// Both recording and checking an identity go through here.
    pub fn identity(&self) -> Identity {
        if self.stable {
            Identity::Stable(self.handle.clone())
        } else {
            Identity::Described { role: self.role, name: self.name.clone(), cell: self.cell }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TreeScope {
    Visible,
    /// Also what is scrolled away or in a closed menu. What the application hides stays out.
    All,
}

#[derive(Clone, Copy, Debug)]
pub struct TreeQuery {
    pub scope: TreeScope,
    /// How much of each element's text to read.
    pub value_chars: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truncation {
    OutOfTime,
    TooManyElements,
    /// The application offers no tree for this window.
    NoTree,
}

/// Elements in document order, with layout containers left out.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub elements: Vec<Element>,
    pub truncation: Option<Truncation>,
}

/// First and last row and column, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CellRange {
    pub rows: [i32; 2],
    pub columns: [i32; 2],
}

impl CellRange {
    /// Row by row, one cell at a time.
    pub fn read(
        self,
        deadline: &Deadline,
        cell: impl Fn(i32, i32) -> Result<String>,
    ) -> Result<Vec<Vec<String>>> {
        let in_time = |row, column| {
            if deadline.has_expired() {
                Err(handrail_contract::Reason::AppUnresponsive.into())
            } else {
                cell(row, column)
            }
        };
        let row = |row| (self.columns[0]..=self.columns[1]).map(|column| in_time(row, column)).collect();
        (self.rows[0]..=self.rows[1]).map(row).collect()
    }
}

/// What came of a call that changes something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum ActionOutcome {
    Answered,
    /// The application answered that it would not.
    Declined,
    /// No answer came within the budget, so it may still take effect.
    Unanswered,
}

/// A change that an application can be asked to make to one of its elements.
#[derive(Clone, Copy, Debug)]
pub enum ElementAction<'a> {
    Press,
    /// Chooses this option, which is one of the element's descendants.
    Select(&'a Element),
    /// Adds text at the end.
    Append(&'a str),
    /// Replaces the text or the number.
    Replace(&'a str),
}

/// Sends an action that [`Accessibility::prepare`] has made ready. It fails only if it sent nothing.
pub type PreparedAction<'a> = Box<dyn FnOnce(Permit) -> Result<ActionOutcome> + 'a>;

/// Reads applications' accessibility trees, and acts on their elements.
pub trait Accessibility: Send + Sync {
    /// Whether the desktop's shell says that it shows its own lock screen, which is no window that a seat could see.
    fn shell_is_locked(&self, _: &Deadline) -> bool {
        false
    }

    /// The window's elements, with those of its popups.
    fn tree(&self, layout: &Layout, window: &Window, query: TreeQuery, deadline: &Deadline) -> Result<Tree>;

    /// Everything under `element`, on screen or not.
    fn descendants(&self, element: &Element, deadline: &Deadline) -> Result<Tree>;

    /// The element's whole text, or its number or choice.
    fn value(&self, element: &Element, deadline: &Deadline) -> Result<String>;

    fn cells(&self, table: &Element, range: CellRange, deadline: &Deadline) -> Result<Vec<Vec<String>>>;

    /// Whether this window's application updates the items of a menu only when that menu opens.
    ///
    /// An item of a closed menu may then be listed as disabled when it is not.
    fn updates_menus_on_open(&self, _: &Window) -> bool {
        false
    }

    /// Does the reading that an action needs, and refuses one that the element does not offer. It sends nothing.
    ///
    /// Sending is a second step, so that the permit is asked for at the last moment, and only if there is something to send.
    fn prepare<'a>(
        &'a self,
        element: &'a Element,
        action: ElementAction<'a>,
        deadline: &'a Deadline,
    ) -> Result<PreparedAction<'a>>;
}
