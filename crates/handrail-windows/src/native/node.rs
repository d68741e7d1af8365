//! The types that the three tree readers share: UI Automation, MSAA and classic menus.

use handrail_desktop::{Rect, TreeQuery};
use windows::Win32::UI::Accessibility::{IAccessible, IUIAutomationElement};

use super::window::Hwnd;

/// The system's reference to an element, in whichever API it was found through.
#[derive(Clone)]
pub(crate) enum Node {
    Uia(IUIAutomationElement),
    /// An object, and the id of one of its simple children, or 0 for the object itself.
    Msaa(IAccessible, i32),
    Menu(MenuItem),
}

// SAFETY: these are made and used only in the process's multithreaded apartment, where any thread may use any of them.
unsafe impl Send for Node {}

/// An item of a classic menu.
#[derive(Clone, Copy)]
pub(crate) struct MenuItem {
    pub window: Hwnd,
    pub position: i32,
    /// The id that `WM_COMMAND` carries when the item is chosen.
    pub command: u32,
    /// The handle of the menu that it opens, or 0.
    pub submenu: usize,
}

/// What a tree walk passes from an element down to its children.
#[derive(Clone, Copy)]
pub(crate) struct WalkContext {
    pub query: TreeQuery,
    /// The frame of the surface that the elements are drawn on. They cannot show outside it.
    pub clip: Rect,
    pub in_popup: bool,
    /// The walk is inside a row, whose elements are reused for another row when it scrolls away.
    pub is_recycled: bool,
    /// The depth in the resulting tree.
    pub depth: usize,
    /// The depth of the walk, which also counts the containers that are left out.
    pub nesting: usize,
}

impl WalkContext {
    /// Returns the context for an element's children, which are listed at `depth`.
    pub fn for_children(self, depth: usize) -> Self {
        Self { depth, nesting: self.nesting + 1, ..self }
    }
}
