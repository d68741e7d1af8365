//! What a release stored opens whole in every later one.
//!
//! Each folder of `fixtures` holds what one version left behind, and what it answered then. Never change one. To add
//! this version's: `NEW_FIXTURE=NAME cargo test --test stored`. Their keys and tokens were made for them alone.
#![cfg(target_os = "linux")]

mod making;

use std::path::Path;
use std::process::Command;

use handrail_testkit::{HttpClient, Instance, Lender, McpAgent};
use serde_json::{Value, json};

/// Creates an instance of the binary under test, with an empty home.
fn new_instance() -> Instance {
    Instance::new(env!("CARGO_BIN_EXE_handrail"))
}

/// Copies a folder's content to `to`, and makes it private, as Handrail left it. Git does not keep that.
fn copy_folder(from: &Path, to: &Path) {
    assert!(Command::new("cp").arg("-rT").args([from, to]).status().unwrap().success());
    assert!(Command::new("chmod").args(["-R", "go-rwx"]).arg(to).status().unwrap().success());
}

/// Reads a file of JSON.
fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// Asserts that `now` has every field that `then` has, with the same value. A later version may add fields.
#[track_caller]
fn assert_contains(now: &Value, then: &Value, path: &str) {
    match (now, then) {
        (_, Value::Object(fields)) => {
            for (name, then) in fields {
                assert_contains(&now[name], then, &format!("{path}.{name}"));
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            for (now, then) in now.iter().zip(then) {
                assert_contains(now, then, &format!("{path}[]"));
            }
        }
        _ => assert_eq!(now, then, "{path}"),
    }
}

/// Connects a lender to its hub again. Only the port has changed: the hub's key and the credential are the stored ones.
fn rejoin(lender: &Instance, hub: &Instance) -> Lender {
    let mut registration = read_json(&lender.home.join("join.json"));
    registration["hub"]["url"] = hub.url.replace("http", "https").into();
    std::fs::write(lender.home.join("join.json"), registration.to_string()).unwrap();
    lender.join(None, &[])
}

/// Starts this version on a copy of a fixture, and checks that it answers as the fixture's version did.
fn check_fixture(fixture: &Path) {
    let mut hub = new_instance();
    let lender = new_instance();
    let then = read_json(&fixture.join("answers.json"));
    copy_folder(&fixture.join("hub"), &hub.home);
    copy_folder(&fixture.join("lender"), &lender.home);
    hub.serve_in_foreground();

    for (instance, end) in [(&hub, "hub"), (&lender, "lender")] {
        for (command, answer) in then[end].as_object().unwrap() {
            assert_contains(&instance.json(&command.split(' ').collect::<Vec<_>>()), answer, command);
        }
    }
    for request in then["requests"].as_array().unwrap() {
        let text = |field: &str| request[field].as_str().unwrap();
        let api = HttpClient::new(&hub.url, text("token"))
            .with_header("Handrail-Conversation", "c")
            .with_header("Handrail-Turn", "t");
        assert_contains(
            &api.post(text("path"), request["body"].clone()).json(),
            &request["answer"],
            text("path"),
        );
    }

    if let Some(profile) = then.get("profile") {
        let mut agent = McpAgent::start(hub.mcp(&[]), json!({"profile": profile["name"], "keep": false}));
        assert_eq!(agent.script_output(profile["script"].as_str().unwrap()), profile["output"]);
    }

    let pool_worker = new_instance();
    if then.get("pool_worker").is_some() {
        copy_folder(&fixture.join("pool-worker"), &pool_worker.home);
        let _join = rejoin(&pool_worker, &hub);
        McpAgent::start(hub.mcp(&[]), json!({"machine": "farm"}));
    }
    let _join = rejoin(&lender, &hub);
    let started = McpAgent::start(hub.mcp(&[]), json!({"machine": "worker"}));
    assert_eq!(started.latest.json["observation"]["width"], 800, "as the lender's config.toml says");
}

#[test]
fn every_stored_state_opens_whole() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/fixtures");
    if let Some(name) = std::env::var_os("NEW_FIXTURE") {
        making::create_fixture(&fixtures.join(name));
    }
    let mut checked = 0;
    for entry in fixtures.read_dir().unwrap() {
        check_fixture(&entry.unwrap().path());
        checked += 1;
    }
    assert!(checked > 0);
}
