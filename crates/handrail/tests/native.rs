//! What needs no person, on Windows and macOS themselves.
#![cfg(any(windows, target_os = "macos"))]

use std::io::{BufRead as _, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// A service of the test's own, in a temporary home. Dropping it kills the service.
struct TestService {
    process: Child,
    scratch: TempDir,
}

/// Returns a `handrail` command whose home is in this folder.
fn handrail_command(scratch: &TempDir, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_handrail"));
    command.args(arguments).env("HANDRAIL_HOME", scratch.path().join("home"));
    command
}

impl TestService {
    /// Starts `handrail serve`, and returns once it is ready.
    fn start() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let process = handrail_command(&scratch, &["serve"]).stderr(Stdio::piped()).spawn().unwrap();
        let mut service = Self { process, scratch };
        let mut log = BufReader::new(service.process.stderr.as_mut().unwrap()).lines();
        assert!(log.any(|line| line.unwrap().contains("serving")));
        service
    }

    /// Runs a `handrail` command with `--json`, and returns what it printed. It may fail.
    fn json(&self, arguments: &[&str]) -> Value {
        let output = handrail_command(&self.scratch, arguments).arg("--json").output().unwrap();
        serde_json::from_slice(&output.stdout).unwrap()
    }
}

impl Drop for TestService {
    fn drop(&mut self) {
        // A destructor must not panic, and the service may have ended already.
        if self.process.kill().is_ok() {
            let _ = self.process.wait();
        }
    }
}

#[test]
fn the_service_answers_its_user_and_refuses_by_name_what_the_platform_lacks() {
    let service = TestService::start();
    assert_eq!(service.json(&["status"])["enabled"], true);
    assert_eq!(service.json(&["start"])["reason"], "unsupported_platform");
    assert_eq!(
        service.json(&["start", "--desktop", "attached", "--access", "full"])["reason"],
        "unsupported_operation"
    );
    assert_eq!(service.json(&["serve"])["reason"], "desktop_busy");
}
