//! The Python and TypeScript clients, whose own tests run here against the binary, and `handrail setup`.
#![cfg(target_os = "linux")]

mod setup;
mod types;

use std::path::{Path, PathBuf};
use std::process::Command;

use handrail_testkit::{CommandOutput, Instance};

/// Creates an instance of the binary under test, with an empty home.
fn new_instance() -> Instance {
    Instance::new(env!("CARGO_BIN_EXE_handrail"))
}

/// Returns the root folder of the repository.
fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Runs a client's tests in the repository, with a service that they can reach both locally and by its URL.
fn run_client_tests(mut command: Command) {
    let instance = new_instance().serving_http(&[]);
    command
        .current_dir(repository())
        .env("HANDRAIL_BINARY", &instance.binary)
        .env("HANDRAIL_HOME", &instance.home);
    command.env("TEST_URL", &instance.url).env("TEST_TOKEN", instance.http_client("tests", &["agent"]).token);
    command.env_remove("HANDRAIL_URL").env_remove("HANDRAIL_TOKEN");
    let output = CommandOutput::capture(&mut command, b"");
    assert!(output.status == 0, "{}\n{}", output.stdout, output.stderr);
}

/// Runs one file of the Python client's tests.
fn run_pytest(file: &str) {
    let mut pytest = Command::new(repository().join("target/python/bin/python"));
    pytest.args([
        "-B",
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        &format!("clients/python/tests/{file}"),
    ]);
    pytest.env("PYTHONPATH", repository().join("clients/python")).env("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1");
    pytest.env("PYTHONDONTWRITEBYTECODE", "1");
    run_client_tests(pytest);
}

#[test]
fn the_python_client_drives_a_desktop() {
    run_pytest("test_desktop.py");
}

#[test]
fn the_python_client_ends_its_input_and_repeats_none() {
    run_pytest("test_endings.py");
}

#[test]
fn the_pytest_fixture_keeps_what_a_failed_test_saw() {
    run_pytest("test_plugin.py");
}

#[test]
fn the_typescript_client_passes_its_tests() {
    let mut compiler = Command::new(repository().join("node_modules/.bin/tsc"));
    let compiled = CommandOutput::capture(compiler.current_dir(repository().join("clients/typescript")), b"");
    assert_eq!(compiled.status, 0, "{compiled:?}");
    let mut node = Command::new("node");
    node.args(["--test", "clients/typescript/tests/desktop.test.js"]);
    run_client_tests(node);
}

#[test]
fn every_manifest_has_the_binary_s_version() {
    let version = format!("\"{}\"", env!("CARGO_PKG_VERSION"));
    for manifest in [
        "clients/python/pyproject.toml",
        "clients/typescript/package.json",
        "crates/handrail-app/Cargo.toml",
        "packaging/server.json",
        "packaging/helm/handrail/Chart.yaml",
        "packaging/claude-plugin/.claude-plugin/plugin.json",
    ] {
        let text = std::fs::read_to_string(repository().join(manifest)).unwrap();
        let is_version = |line: &&str| {
            line.starts_with("version =") || line.starts_with("appVersion:") || line.contains("\"version\":")
        };
        let lines: Vec<&str> = text.lines().filter(is_version).collect();
        assert!(
            !lines.is_empty() && lines.iter().all(|line| line.contains(&version)),
            "{manifest}: {lines:?}"
        );
    }
}
