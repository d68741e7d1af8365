//! Handrail's binary, driven as its users drive it, on desktops that each test starts.
#![cfg(target_os = "linux")]

mod actions;
mod aim;
mod command_line;
mod configuration;
mod documents;
mod isolation;
mod main_job;
mod observing;
mod privacy;
mod protocol;
mod reference;
mod replay;
mod service;
mod stopping;
mod storage;
mod text;
mod upgrading;

use std::path::{Path, PathBuf};

use handrail_testkit::{Agent, Probe, Rig, typing};
use serde_json::Value;

/// The same tests once more, on a display that stands for the owner's.
#[path = "."]
#[allow(clippy::duplicate_mod)]
mod attached {
    mod aim;
    mod documents;
    mod observing;
    mod replay;
    mod text;

    use handrail_testkit::{Agent, Probe, Rig};

    fn ground() -> Rig {
        crate::rig().with_own_screen()
    }

    fn probe_session() -> (Rig, Agent, Probe) {
        ground().with_probe()
    }
}

use rig as ground;

fn rig() -> Rig {
    Rig::new(env!("CARGO_BIN_EXE_handrail"))
}

/// The rig comes first so that it is dropped last.
fn probe_session() -> (Rig, Agent, Probe) {
    rig().with_probe()
}

/// 600 characters, each one plain key.
fn long_text() -> String {
    "abcdefghij".repeat(60)
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}
