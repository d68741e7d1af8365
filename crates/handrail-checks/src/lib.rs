//! Internal to Handrail, with no stable interface: the checks before input and delivery, as pure functions.

pub mod caution;
pub mod shared_monitors;
