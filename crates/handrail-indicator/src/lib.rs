//! Internal to Handrail, with no stable interface: the panel that shows the consent prompt and the indicator.
//!
//! Each session has one or two *cards* on the panel. They are worked out from the rules as plain data, and then
//! drawn into one pixel buffer with hit areas. A platform only shows that buffer, and reports clicks.

mod cards;
mod draw;

pub use cards::{Card, Requester, cards_for, have_same_questions};
pub use draw::{HitArea, Painter};
