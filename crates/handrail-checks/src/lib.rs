//! Internal to Handrail, with no stable interface: the checks before input and delivery, as pure functions.
//!
//! Each takes what the agent saw, or what is on the screen now, and returns a verdict. None reads a desktop or a clock.

pub mod aim;
pub mod blind_spots;
pub mod blocked_urls;
pub mod dates;
pub mod expect;
pub mod matching;
pub mod menus;
pub mod off_limits;
pub mod sensitive;
pub mod shared_monitors;
pub mod typed_text;

#[cfg(test)]
mod fixtures;
