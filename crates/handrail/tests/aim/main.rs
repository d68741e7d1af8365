//! Clicks land, and `verified` and `settled` are true, in browsers, GTK 4 and LibreOffice, and on an owner's own set-up.
//!
//! Each test is one small case. The aim campaign mixes such cases at random.
#![cfg(target_os = "linux")]

mod file_dialogs;
mod gtk4;
mod office;
mod owner;
mod page;
mod web_clicks;
mod web_fields;
mod web_lists;
mod web_places;
mod web_reading;
mod web_trees;

use handrail_testkit::Instance;

/// Creates an instance of the binary under test, with an empty home.
fn new_instance() -> Instance {
    Instance::new(env!("CARGO_BIN_EXE_handrail"))
}
