//! A fake window and its list of elements.

use handrail_desktop::{Point, Popup, Rect, Surface, Visibility, WindowKey, WindowKind};

use crate::element::{FakeElement, unique_id};

/// The width of an item in a popup.
const ITEM_WIDTH: i32 = 120;
/// The height of an item in a popup.
const ITEM_HEIGHT: i32 = 24;

/// A window of an application. Build one, then show it with [`crate::FakeDesktop::open`].
#[derive(Clone, Debug, PartialEq)]
pub struct FakeWindow {
    /// Its handle and its process. Each new window has a process of its own, with an id that no real one has.
    pub key: WindowKey,
    pub title: String,
    pub app: String,
    /// Its place on the screen.
    pub frame: Rect,
    pub parent: Option<WindowKey>,
    pub modal: bool,
    pub visibility: Visibility,
    pub kind: WindowKind,
    /// The system keeps it for the person.
    pub protected: bool,
    /// Whether its application offers an accessibility tree for it.
    pub has_tree: bool,
    /// Whether it closes when it is asked to.
    pub closes_on_request: bool,
    /// Its elements in document order. Later ones cover earlier ones.
    pub elements: Vec<FakeElement>,
}

impl FakeWindow {
    /// Creates an empty window of 400 by 300 pixels at (50, 50), in an application called `fake`.
    pub fn new(title: &str) -> Self {
        let handle = unique_id();
        Self {
            key: WindowKey { handle, pid: handle as u32, started: 1 },
            title: title.into(),
            app: "fake".into(),
            frame: Rect::new(50, 50, 400, 300),
            parent: None,
            modal: false,
            visibility: Visibility::Shown,
            kind: WindowKind::Normal,
            protected: false,
            has_tree: true,
            closes_on_request: true,
            elements: Vec::new(),
        }
    }

    /// Places it on the screen.
    pub fn at(mut self, x: i32, y: i32, width: i32, height: i32) -> Self {
        self.frame = Rect::new(x, y, width, height);
        self
    }

    /// Sets the name of its application.
    pub fn with_app(mut self, app: &str) -> Self {
        self.app = app.into();
        self
    }

    /// Sets the id of its process.
    pub fn with_pid(mut self, pid: u32) -> Self {
        self.key.pid = pid;
        self
    }

    /// Makes it a modal dialog of `parent`, in the same process.
    pub fn modal_for(mut self, parent: WindowKey) -> Self {
        self.key.pid = parent.pid;
        self.parent = Some(parent);
        self.modal = true;
        self
    }

    /// Adds an element and its descendants, as a builder.
    pub fn with(mut self, element: FakeElement) -> Self {
        self.add(element);
        self
    }

    /// Adds an element and its descendants, on top of those that it has.
    pub fn add(&mut self, mut element: FakeElement) {
        let children = std::mem::take(&mut element.children);
        self.elements.push(element.clone());
        for (row, mut child) in (0..).zip(children) {
            child.depth = element.depth + 1;
            child.popup_owner = element.popup_owner;
            if element.has_popup() {
                child.popup_owner = Some(element.id);
                child.bounds = Some(item_bounds(&element, row));
            }
            self.add(child);
        }
    }

    /// Returns the surface that the display stacks and hit-tests.
    pub fn surface(&self) -> Surface {
        Surface { handle: self.key.handle, frame: self.frame }
    }

    /// Returns the red, green and blue that fill it in pictures. Each window has its own.
    pub fn colour(&self) -> [u8; 3] {
        surface_colour(self.key.handle)
    }

    /// Returns where an element shows on the screen. Returns `None` if it is scrolled away or in a closed popup.
    pub fn screen_bounds(&self, element: &FakeElement) -> Option<Rect> {
        if let Some(owner) = element.popup_owner
            && !self.element(owner)?.states.expanded
        {
            return None;
        }
        Some(element.bounds?.moved_by(Point { x: self.frame.x, y: self.frame.y }))
    }

    /// Returns the element with this id.
    pub(crate) fn element(&self, id: u64) -> Option<&FakeElement> {
        self.elements.iter().find(|element| element.id == id)
    }

    /// Returns the element with this id, to change it.
    pub(crate) fn element_mut(&mut self, id: u64) -> Option<&mut FakeElement> {
        self.elements.iter_mut().find(|element| element.id == id)
    }

    /// Returns the elements under the one with this id, in document order.
    pub(crate) fn descendants(&self, id: u64) -> &[FakeElement] {
        let Some(index) = self.elements.iter().position(|element| element.id == id) else { return &[] };
        let after = &self.elements[index + 1..];
        let count = after.iter().take_while(|element| element.depth > self.elements[index].depth).count();
        &after[..count]
    }

    /// Returns the topmost element at a point on the screen. Popups are above everything else.
    pub(crate) fn element_at(&self, point: Point) -> Option<&FakeElement> {
        self.elements
            .iter()
            .filter(|element| self.screen_bounds(element).is_some_and(|bounds| bounds.contains(point)))
            .max_by_key(|element| element.popup_owner.is_some())
    }

    /// Gives the keyboard focus to the element with this id.
    pub(crate) fn focus_element(&mut self, id: u64) {
        for element in &mut self.elements {
            element.states.focused = element.id == id;
            element.is_text_selected = false;
        }
    }

    /// Returns the popups of its open menus and combo boxes, front to back.
    pub(crate) fn popups(&self) -> Vec<Popup> {
        let mut popups = Vec::new();
        for owner in self.elements.iter().rev().filter(|element| element.has_popup()) {
            let items = self.elements.iter().filter(|item| item.popup_owner == Some(owner.id));
            if let Some(frame) = items.filter_map(|item| self.screen_bounds(item)).reduce(Rect::union) {
                let surface = Surface { handle: owner.id, frame };
                popups.push(Popup { surface, pid: self.key.pid, tooltip: false, protected: self.protected });
            }
        }
        popups
    }

    /// Closes its open menus and combo boxes.
    pub(crate) fn close_popups(&mut self) {
        for element in &mut self.elements {
            if element.has_popup() {
                element.states.expanded = false;
            }
        }
    }
}

/// Returns the place of a popup's item: below its owner, or beside it for a submenu.
fn item_bounds(owner: &FakeElement, row: i32) -> Rect {
    let anchor = owner.bounds.unwrap_or_default();
    if owner.popup_owner.is_some() {
        Rect::new(anchor.right(), anchor.y + row * ITEM_HEIGHT, ITEM_WIDTH, ITEM_HEIGHT)
    } else {
        Rect::new(anchor.x, anchor.bottom() + row * ITEM_HEIGHT, ITEM_WIDTH, ITEM_HEIGHT)
    }
}

/// Returns the red, green and blue of the surface with this handle. It is never black or the background's colour.
pub(crate) fn surface_colour(handle: u64) -> [u8; 3] {
    // Multiplying by an odd number keeps handles distinct, and makes neighbours look different.
    let [_, red, green, blue] = (handle as u32).wrapping_mul(0x9E_3779).to_be_bytes();
    [red | 0x80, green, blue]
}
