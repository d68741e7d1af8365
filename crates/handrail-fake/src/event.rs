//! The entries of the log of what applications received.

use handrail_contract::{Button, Key};
use handrail_desktop::{Point, Wheel, WindowKey};

/// One thing that an application received and handled.
#[derive(Clone, Debug, PartialEq)]
pub struct Received {
    pub window: WindowKey,
    /// It came from the person, and not from a program.
    pub by_person: bool,
    pub event: Event,
}

/// What an application can receive. Points are on the screen.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// A key other than a modifier went down. A character is the one that it types, so Shift and `a` give `A`.
    Key { key: Key, modifiers: Vec<Key> },
    /// A button went down.
    ButtonDown { button: Button, at: Point, modifiers: Vec<Key> },
    /// The pointer moved while a button was down.
    Drag { to: Point },
    /// A button came up.
    ButtonUp { button: Button, at: Point },
    /// The wheel turned by one click.
    Wheel { direction: Wheel, at: Point, modifiers: Vec<Key> },
    /// An accessibility call was made on the element with this name.
    Call { element: String, call: Call },
    /// The window was asked to close.
    CloseRequest,
}

/// An accessibility call that changes an element.
#[derive(Clone, Debug, PartialEq)]
pub enum Call {
    Press,
    Focus,
    ScrollIntoView,
    /// Chooses the option with this name.
    Select(String),
    Append(String),
    Replace(String),
}
