//! The executor on the fake desktop, with a real guardian. The desktop judges what was sent.

mod aiming;
mod batches;
mod observing;
mod protections;
mod support;
mod text;
