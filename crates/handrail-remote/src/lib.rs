//! Internal to Handrail, with no stable interface: all of lending.
//!
//! A *lender* is a machine that offers its screen or isolated desktops to the agents of a *hub*.

mod blocking;
pub mod hub;
pub mod lender;
pub mod protocol;
