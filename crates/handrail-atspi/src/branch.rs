//! What a walk has read of one element and of all that is under it.

use handrail_desktop::{Element, Handle, Rect};

/// What a walk has read of one element and of all that is under it.
#[derive(Default)]
pub(crate) struct Branch {
    pub handle: Handle,
    /// In document order. Depths count from the element's own level, whether or not it is listed.
    pub elements: Vec<Element>,
    /// The walk went into it. It does not if the element is hidden, scrolled away or gone.
    pub was_entered: bool,
    /// The element's own rectangle, where that was read.
    pub extents: Option<Rect>,
    /// The rectangle around the element and its content, less what scrolls inside it.
    pub reach: Option<Rect>,
    /// Its text with the spaces around it, if it can be a piece of a sentence on a web page.
    pub inline_text: Option<String>,
}
