//! The rules, driven by one enum of events. Hand-written and random sequences pass the same invariants.

mod attached;
mod authorization;
mod lending;
mod model;
mod named;
mod planning;
mod pools;
mod random;
mod world;
