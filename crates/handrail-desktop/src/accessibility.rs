//! Accessibility trees: their elements, and the trait that reads and acts on them.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use handrail_contract::Reason;

use crate::{
    Alignment, AppSpace, Deadline, DrainStatus, Hit, Layout, PanelText, Permit, Point, Rect, Result, Role,
    Window,
};

/// The platform's reference to an element. It may be valid only for a short time: see [`Identity`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Handle {
    pub app: String,
    pub path: String,
}

impl Handle {
    /// Creates a unique temporary handle, for an element to which its system gives no id.
    pub fn transient() -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self { app: String::new(), path: NEXT_ID.fetch_add(1, Ordering::Relaxed).to_string() }
    }
}

/// The state flags of an element.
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
    /// The application says that its value cannot be changed.
    pub read_only: bool,
    /// A password field. Its value is never read.
    pub secure: bool,
    pub opens_menu: bool,
    /// A page that is still loading.
    pub busy: bool,
    /// A drop-down whose options can be chosen only while it is open.
    pub must_open: bool,
    /// A drop-down whose options can be chosen only with the pointer.
    pub must_click: bool,
    /// A dialog or popover that keeps input from the rest of its window.
    pub modal: bool,
    /// The button that Enter presses.
    pub default: bool,
    /// A web page handles clicks on it, although its role is not that of a control.
    pub clickable: bool,
}

/// Where an element's name comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NameSource {
    /// The application gave it.
    #[default]
    Application,
    /// It is the element's own text, or that of the label beside it.
    Text,
    /// It is the element's `id`, its classes or its picture's file name on a web page, which a person does not see.
    Markup,
}

/// The sides on which something that scrolls has more content than it shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Overflow {
    pub above: bool,
    pub below: bool,
    pub left: bool,
    pub right: bool,
}

impl Overflow {
    /// Whether there is more on any side.
    pub fn any(self) -> bool {
        self != Self::default()
    }
}

/// One element of an accessibility tree, such as a button or a text box.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Element {
    pub handle: Handle,
    /// The handle names this element for as long as it lives, and never another.
    pub stable: bool,
    /// Row and column, for a cell of a table.
    pub cell: Option<[i32; 2]>,
    /// How many listed ancestors it has.
    pub depth: usize,
    pub role: Role,
    pub name: String,
    pub name_source: NameSource,
    /// The whole sentence, where formatting or links split one and this is its first piece of plain text.
    pub sentence: Option<String>,
    /// Another element's line shows its text, so it needs no line of its own.
    pub is_repeated: bool,
    /// The start of its text, or its number or choice.
    pub value: Option<String>,
    /// The length of the whole text, where `value` is only its start.
    pub total_chars: Option<usize>,
    /// The address of a web page, or of a frame in one.
    pub url: Option<String>,
    pub states: States,
    /// The part that is not scrolled away. `None` where no part shows.
    pub bounds: Option<Rect>,
    /// The whole element, with any part that is scrolled away. `None` where the platform does not say.
    pub extents: Option<Rect>,
    /// How its application's coordinates map to the screen's, which a hit test needs.
    pub app_space: AppSpace,
    /// It is inside a web page, which another process draws and reports late.
    pub in_page: bool,
    /// It is on screen, but the system does not say where, so `bounds` are not screen coordinates.
    pub position_unknown: bool,
    /// It is drawn in a popup, not in the window itself.
    pub in_popup: bool,
    /// How many children a table or list has, where only those on screen are listed.
    pub total_rows: Option<usize>,
    pub overflow: Overflow,
}

/// The facts by which an element is recognised in a later tree.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Identity {
    /// A handle that names one element for as long as it lives.
    Stable(Handle),
    /// A description. If several elements fit it, none of them counts as a match.
    Described { role: Role, name: String, cell: Option<[i32; 2]> },
}

impl Element {
    /// Sets the value to the first `chars` characters of `text`, and records the whole length if that is greater.
    pub fn set_value(&mut self, text: &str, chars: usize) {
        self.value = Some(text.chars().take(chars).collect());
        self.total_chars = Some(text.chars().count()).filter(|total| *total > chars);
    }

    /// Returns the name that its line shows.
    pub fn shown_name(&self) -> &str {
        self.sentence.as_deref().unwrap_or(&self.name)
    }

    /// Returns the name that the application gave it. Any other name can change with a scroll, or under the pointer.
    pub fn given_name(&self) -> &str {
        if self.name_source == NameSource::Application { &self.name } else { "" }
    }

    /// Returns its identity. Recording and checking an identity both use this, so that they cannot disagree.
    pub fn identity(&self) -> Identity {
        if self.stable {
            Identity::Stable(self.handle.clone())
        } else {
            Identity::Described { role: self.role, name: self.given_name().into(), cell: self.cell }
        }
    }
}

/// Which of a window's elements a tree lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TreeScope {
    /// Only those on screen.
    Visible,
    /// Also what is scrolled away or in a closed menu. What the application hides stays out.
    All,
}

/// The options for reading a tree.
#[derive(Clone, Copy, Debug)]
pub struct TreeQuery {
    pub scope: TreeScope,
    /// How much of each element's text to read.
    pub value_chars: usize,
}

/// Why a tree is incomplete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truncation {
    OutOfTime,
    TooManyElements,
    /// The application offers no tree for this window.
    NoTree,
}

/// A window's elements in document order, with layout containers left out.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub elements: Vec<Element>,
    pub truncation: Option<Truncation>,
}

/// A block of a table's cells: its first and last row and column, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CellRange {
    pub rows: [i32; 2],
    pub columns: [i32; 2],
}

impl CellRange {
    /// Reads the range row by row, calling `read_cell` for each cell. It fails if the deadline expires.
    pub fn read(
        self,
        deadline: &Deadline,
        read_cell: impl Fn(i32, i32) -> Result<String>,
    ) -> Result<Vec<Vec<String>>> {
        let mut rows = Vec::new();
        for row in self.rows[0]..=self.rows[1] {
            let mut cells = Vec::new();
            for column in self.columns[0]..=self.columns[1] {
                if deadline.has_expired() {
                    return Err(Reason::AppUnresponsive.into());
                }
                cells.push(read_cell(row, column)?);
            }
            rows.push(cells);
        }
        Ok(rows)
    }
}

/// How an application responded to an action on an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum ActionOutcome {
    /// The application answered that it had done it.
    Answered,
    /// The application answered that it would not do it.
    Declined,
    /// No answer came before the deadline, so it may still take effect.
    Unanswered,
}

/// A change that an application can be asked to make to one of its elements.
#[derive(Clone, Copy, Debug)]
pub enum ElementAction<'a> {
    /// Performs its default action, as a click would.
    Press,
    /// Chooses this option, which is one of the element's descendants.
    Select(&'a Element),
    /// Adds text at the end.
    Append(&'a str),
    /// Replaces the text or the number.
    Replace(&'a str),
    /// Gives it the keyboard focus within its window.
    Focus,
}

/// The way to scroll an element into view.
pub enum ScrollPlan<'a> {
    /// The application scrolls when it is asked to.
    Call(PreparedAction<'a>),
    /// The wheel must be turned by this many clicks, at this point. Positive is right and down.
    Wheel { at: Point, dx: i32, dy: i32 },
}

/// One of the parts of a field for a date or a time, each of which takes the focus by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DatePart {
    Year,
    Month,
    Day,
    /// From 0 to 23, or from 1 to 12 if there is a [`Self::DayPeriod`].
    Hour,
    Minute,
    Second,
    /// AM or PM.
    DayPeriod,
}

/// Sends an action that [`Accessibility::prepare`] has made ready. It fails only if it sent nothing.
pub type PreparedAction<'a> = Box<dyn FnOnce(Permit) -> Result<ActionOutcome> + 'a>;

/// Reads applications' accessibility trees, and acts on their elements.
pub trait Accessibility: Send + Sync {
    /// Returns whether the desktop's shell shows its own lock screen, which is not a window that a seat could see.
    fn shell_is_locked(&self, _: &Deadline) -> bool {
        false
    }

    /// Offers the panel's text to screen readers. `area` is where the panel is, and `announce` has them speak it now.
    fn publish_panel(&self, _area: Rect, _: &[PanelText], _announce: bool) {}

    /// Reads a window's elements, with those of its popups.
    fn tree(&self, layout: &Layout, window: &Window, query: TreeQuery, deadline: &Deadline) -> Result<Tree>;

    /// Reads every element under `element`, on screen or not.
    fn descendants(&self, element: &Element, deadline: &Deadline) -> Result<Tree>;

    /// Reads an element's whole text, or its number or choice.
    fn value(&self, element: &Element, deadline: &Deadline) -> Result<String>;

    /// Reads all that an element says. For a page or a table, that is the text of what it holds, and not its value.
    fn text(&self, element: &Element, deadline: &Deadline) -> Result<String> {
        self.value(element, deadline)
    }

    /// Reads the text of a range of a table's cells, row by row.
    fn cells(&self, table: &Element, range: CellRange, deadline: &Deadline) -> Result<Vec<Vec<String>>>;

    /// Whether this window's application updates the items of a menu only when that menu opens.
    ///
    /// An item of a closed menu may then be listed as disabled when it is not.
    fn updates_menus_on_open(&self, _: &Window) -> bool {
        false
    }

    /// Waits until the window's tree shows what its application has handled, where trees are updated late.
    fn catch_up(&self, _: &Window, _: &Deadline) -> DrainStatus {
        DrainStatus::Unsupported
    }

    /// Whether the window's web page is too busy to answer by the deadline, where [`Self::catch_up`] cannot tell.
    fn is_page_stuck(&self, _: &Window, _: &Deadline) -> bool {
        false
    }

    /// Whether this window's application answers the display's ping before it has handled the keys sent before that.
    fn answers_pings_early(&self, _: &Window) -> bool {
        false
    }

    /// Waits until such an application has handled this many keys.
    fn drain_keys(&self, _: &Window, _keys: usize, _: &Deadline) -> DrainStatus {
        DrainStatus::Unsupported
    }

    /// Whether a tree of this platform can ever show a role of this name.
    fn has_role(&self, name: &str) -> bool {
        Role::is_known(name)
    }

    /// Returns for how long after a click or a key the application may still rewrite this element, whatever it holds by then.
    fn refresh_delay(&self, _: &Window, _: &Element) -> Duration {
        Duration::ZERO
    }

    /// Reads whether an element has the keyboard focus. Returns `None` where only a whole tree can tell.
    fn has_focus(&self, _: &Element, _: &Deadline) -> Result<Option<bool>> {
        Ok(None)
    }

    /// Asks the application what a click at `point` would reach. `on_popup` is whether a popup is at that point.
    fn hit_test(&self, _target: &Element, _point: Point, _on_popup: bool, _: &Deadline) -> Result<Hit> {
        Ok(Hit::Unknown)
    }

    /// Returns places at which a click may reach an element whose centre does not: its lines of text, and its label.
    fn click_areas(&self, _: &Element, _: &Deadline) -> Result<Vec<Rect>> {
        Ok(Vec::new())
    }

    /// Returns an element's name and the texts beside it, always in the same order. A missing one is empty.
    ///
    /// They change if a list gives the element to another of its rows. Where they cannot show that, there are none.
    fn texts_around(&self, _: &Handle, _: &Deadline) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Works out how to scroll an element nearer to that place. Returns `None` if nothing can, or needs to, be scrolled.
    ///
    /// One plan may scroll only one of several nested areas, so the caller asks again until the element shows.
    fn plan_scroll<'a>(
        &'a self,
        _: &'a Element,
        _: Alignment,
        _: &'a Deadline,
    ) -> Result<Option<ScrollPlan<'a>>> {
        Ok(None)
    }

    /// Lists the parts of a field for a date or a time. The list is empty for any other element.
    ///
    /// [`Self::value`] gives such a field's value in the form of ISO 8601.
    fn date_parts(&self, _: &Element, _: &Deadline) -> Result<Vec<(DatePart, Element)>> {
        Ok(Vec::new())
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
