//! The shipped examples, with the vendors' own SDKs, against a local server that plays the model.

use std::path::Path;
use std::process::Command;

use handrail_testkit::{CommandOutput, Instance, Probe};

use crate::new_instance;

/// Runs Python in the repository, with the instance's URL and a new token in its environment.
fn run_python(instance: &Instance, arguments: &[&str], input: &str) -> CommandOutput {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut command = Command::new(repository.join("target/python/bin/python"));
    command.args(arguments).current_dir(repository).env_clear().env("PYTHONDONTWRITEBYTECODE", "1");
    command
        .env("HANDRAIL_URL", &instance.url)
        .env("HANDRAIL_TOKEN", instance.http_client("example", &["agent"]).token);
    CommandOutput::capture(&mut command, input.as_bytes())
}

/// Runs a vendor's example loop against a fake model, and returns its output and the keys that the probe got.
fn run_example_loop(vendor: &str, input: &str) -> (CommandOutput, String) {
    let instance = new_instance().serving_http(&[]);
    let listener = Probe::prepare(&instance.home.join("../probe"));
    instance.write("home/config.toml", "[isolated]\nshare = [\"../probe\"]");
    std::thread::scope(|scope| {
        let example = scope.spawn(|| {
            run_python(&instance, &["crates/handrail/tests/played_model.py", vendor, Probe::COMMAND], input)
        });
        let mut probe = Probe::accept(&listener);
        probe.wait_for_end();
        (
            example.join().unwrap(),
            probe.logged("key_down").iter().map(|key| key["key"].as_str().unwrap()).collect(),
        )
    })
}

#[test]
fn the_plain_client_saves_a_file_and_fetches_it() {
    let output = run_python(&new_instance().serving_http(&[]), &["examples/handrail_client.py"], "");
    assert_eq!(output.stdout, "completed\nHello over HTTP\n", "{output:?}");
}

#[test]
fn the_anthropic_loop_sends_back_blocks_that_fit_the_sdk_s_types() {
    let (output, keys) = run_example_loop("anthropic", "");
    assert_eq!(output.stdout, "Done.\n", "{output:?}");
    assert_eq!(keys, "hiReturn", "{output:?}");
}

#[test]
fn the_openai_loop_asks_before_it_acknowledges_a_safety_check() {
    let (output, keys) = run_example_loop("openai", "y\n");
    assert!(output.stdout.ends_with("Done.\n") && keys == "hiReturn", "{output:?} {keys}");
    let (output, keys) = run_example_loop("openai", "n\n");
    assert!(output.status == 1 && keys == "hi", "{output:?} {keys}");
}
