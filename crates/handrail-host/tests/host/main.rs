//! The host's safety rules, on in-memory desktops. The judge is what the desktop's applications received.

mod acting;
mod consent;
mod files;
mod live_view;
mod logging;
mod policy;
mod releasing;
mod simulation;
mod stopping;
mod storage;
mod support;
mod vendor_calls;
