//! The host's safety rules, on in-memory desktops. The judge is what the desktop's applications received.

mod acting;
mod consent;
mod files;
mod live_view;
mod logging;
mod releasing;
mod stopping;
mod support;
mod vendor_calls;
