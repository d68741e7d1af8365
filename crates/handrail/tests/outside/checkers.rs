//! The standards' own checkers: schemathesis for the OpenAPI document, and MCP's conformance suite.

use std::io::{Read as _, Write as _};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

use handrail_testkit::{CommandOutput, HttpClient, Instance};
use serde_json::json;

use crate::new_instance;

/// The conformance scenarios to run. The others are about the suite's own sample tools, resources, prompts or logging.
const SCENARIOS: [&str; 5] =
    ["server-initialize", "ping", "tools-list", "server-sse-multiple-streams", "dns-rebinding-protection"];

/// Returns the whole path of a file in the repository.
fn repository_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// Runs schemathesis with this client's token and these further settings, and asserts that it finds nothing.
fn run_schemathesis(instance: &Instance, api: &HttpClient, settings: &str, flags: &[&str]) {
    instance.write(
        "schemathesis.toml",
        format!("seed = 1\n[generation]\ndatabase = 'none'\nmax-examples = 50\n{settings}"),
    );
    let mut command = Command::new(repository_path("target/python/bin/schemathesis"));
    command.args([
        "run",
        &format!("{}/openapi.json", instance.url),
        "--header",
        &format!("Authorization: Bearer {}", api.token),
    ]);
    let output = CommandOutput::capture(command.args(flags).current_dir(&instance.scratch), b"");
    assert_eq!(output.status, 0, "{}{}", output.stdout, output.stderr);
}

#[test]
fn schemathesis_finds_nothing() {
    let instance = new_instance().serving_http(&[]);
    instance.write("home/config.toml", "[isolated]\nmax-desktops = 2");
    // The stream of events never ends.
    run_schemathesis(
        &instance,
        &instance.http_client("admin", &["admin", "--watch"]),
        "",
        &["--exclude-path", "/api/computer/events"],
    );
}

/// With a real session, requests get past the 404. There a schema is no judge of what is accepted: the tools take lenient
/// forms, and refuse a click that has no target.
#[test]
fn schemathesis_finds_no_wrong_reply_in_a_live_session() {
    let instance = new_instance().serving_http(&[]);
    let agent =
        instance.http_client("admin", &["admin", "--watch"]).start(json!({"width": 200, "height": 200}));
    let routes =
        ["--include-path-regex", r"\{id\}(/(observe|act|files|receipts|anthropic|openai|input).*)?$"];
    let checks = ["--exclude-checks", "positive_data_acceptance,negative_data_rejection"];
    let settings = format!("[parameters]\n'path.id' = '{}'\n'query.wait_ms' = 0", agent.session);
    run_schemathesis(&instance, &agent.api, &settings, &[routes, checks].concat());
    assert_eq!(agent.status()["state"], "active");
}

#[test]
fn the_official_mcp_conformance_scenarios_pass() {
    let instance = new_instance().serving_http(&[]);
    let url =
        format!("http://localhost:{}/mcp", start_token_relay(instance.http_client("agent", &["agent"])));
    for scenario in SCENARIOS {
        let mut command = Command::new(repository_path("target/conformance/node"));
        command
            .arg(repository_path("target/conformance/node_modules/.bin/conformance"))
            .current_dir(&instance.scratch);
        let output =
            CommandOutput::capture(command.args(["server", "--url", &url, "--scenario", scenario]), b"");
        assert!(
            output.status == 0 && output.stdout.contains(" 0 failed"),
            "{scenario}: {:.3000}",
            output.stdout + &output.stderr
        );
    }
}

/// Starts a relay that adds the client's token to each request, and returns its port. The suite cannot send a token.
fn start_token_relay(api: HttpClient) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            relay_connection(client, &api);
        }
    });
    port
}

/// Starts the two threads that relay one connection. Either end may close it at any time, so errors are ignored.
fn relay_connection(mut client: TcpStream, api: &HttpClient) {
    let mut service = api.connect();
    let mut from_service = service.try_clone().unwrap();
    let mut to_client = client.try_clone().unwrap();
    std::thread::spawn(move || {
        let _ = std::io::copy(&mut from_service, &mut to_client);
        let _ = to_client.shutdown(Shutdown::Both);
    });

    let with_token = format!(" HTTP/1.1\r\nAuthorization: Bearer {}\r\n", api.token);
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = client.read(&mut buffer) {
            let request = String::from_utf8_lossy(&buffer[..length]).replace(" HTTP/1.1\r\n", &with_token);
            let _ = service.write_all(request.as_bytes());
        }
    });
}
