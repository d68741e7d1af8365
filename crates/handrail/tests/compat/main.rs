//! This version and the last release work together, whichever of them plays which part.
//!
//! `scripts/test compat` builds the release, and names its binary in `HANDRAIL_RELEASED`.
#![cfg(target_os = "linux")]

mod command_line;
mod lending;

use std::path::PathBuf;

/// Returns the binary that was built from this source tree.
fn current_binary() -> PathBuf {
    env!("CARGO_BIN_EXE_handrail").into()
}

/// Returns the binary of the last release.
fn released_binary() -> PathBuf {
    std::env::var_os("HANDRAIL_RELEASED").expect("scripts/test compat sets HANDRAIL_RELEASED").into()
}
