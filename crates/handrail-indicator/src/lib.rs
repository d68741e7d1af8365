//! Internal to Handrail, with no stable interface: the panel that shows the consent prompt and the indicator.
//!
//! Each session has one or two *cards* on the panel. They are worked out from the rules as plain data, and then
//! drawn into one pixel buffer with hit areas. A platform only shows that buffer, and reports clicks.

mod cards;
mod draw;
mod monitor_names;
mod placement;

pub use cards::{Card, Requester, ScreenFacts, cards_for, have_same_questions, stopped_client_card};
pub use draw::{Drawing, HitArea, Painter};
pub use placement::{arrange, first_place, place_clear_of};
