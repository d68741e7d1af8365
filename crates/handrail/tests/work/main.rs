//! Real work in real applications. Each test uses only what a model is given, and checks what was saved or sent.
#![cfg(target_os = "linux")]

mod browsers;
mod calc;
mod drawing;
mod editors;
mod network;
mod own_browser;
mod toolkits;

use handrail_testkit::Instance;

const TEXT: &str = "héllo — 你好 😀";

/// Creates an instance of the binary under test, with an empty home.
fn new_instance() -> Instance {
    Instance::new(env!("CARGO_BIN_EXE_handrail"))
}

/// Returns an instance with isolated desktops, and then one with an attached display, each made when it is needed.
fn isolated_and_attached() -> impl Iterator<Item = Instance> {
    [false, true]
        .into_iter()
        .map(|is_attached| if is_attached { new_instance().with_attached_desktop() } else { new_instance() })
}
