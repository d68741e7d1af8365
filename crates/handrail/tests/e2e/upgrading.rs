//! Clients and services of different versions, and replacing the binary while a service runs.

use std::io::{BufRead as _, BufReader, Write as _};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc;

use handrail_testkit::{Instance, McpAgent};
use serde_json::{Value, json};

use crate::{new_instance, typing};

/// Installs a program as the instance's binary, as package managers do: a new file takes the old one's name.
fn install(instance: &mut Instance, program: impl AsRef<Path>) {
    let fresh = instance.scratch.path().join("fresh");
    let installed = instance.scratch.path().join("handrail");
    // By another process, so that no test's fork inherits the file while it is open for writing.
    assert!(Command::new("cp").args([program.as_ref(), &fresh]).status().unwrap().success());
    std::fs::rename(fresh, &installed).unwrap();
    instance.binary = installed;
}

/// Reads one line of JSON. Returns `None` if the connection ends first.
fn read_json_line(stream: &UnixStream) -> Option<Value> {
    serde_json::from_str(&BufReader::new(stream).lines().next()?.ok()?).ok()
}

/// A fake service of another version, which listens on an instance's socket.
struct FakeService<'r> {
    instance: &'r Instance,
    /// The first line from each client that sent one.
    openings: mpsc::Receiver<Value>,
}

impl Drop for FakeService<'_> {
    /// Removes the socket, since the instance ends whoever listens there, which must not be the tests' own process.
    fn drop(&mut self) {
        if self.instance.service().is_some_and(|process| process.pid as u32 == std::process::id()) {
            std::fs::remove_file(self.instance.home.join("handrail.sock")).unwrap();
        }
    }
}

/// Starts a fake service with this protocol and version. If it `is_idle`, it gives way when it is asked to.
fn start_fake_service<'r>(
    instance: &'r Instance,
    protocol: u32,
    version: &str,
    is_idle: bool,
) -> FakeService<'r> {
    std::fs::create_dir_all(&instance.home).unwrap();
    let socket = instance.home.join("handrail.sock");
    let listener = UnixListener::bind(&socket).unwrap();
    let (sender, openings) = mpsc::channel();
    let greeting = json!({"protocol": protocol, "version": version, "pid": 1, "more": true});
    let behaviour = FakeBehaviour { socket, greeting, is_idle, openings: sender };
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let behaviour = behaviour.clone();
            std::thread::spawn(move || behaviour.serve_client(client));
        }
    });
    FakeService { instance, openings }
}

/// How a [`FakeService`] answers its clients.
#[derive(Clone)]
struct FakeBehaviour {
    socket: PathBuf,
    greeting: Value,
    is_idle: bool,
    openings: mpsc::Sender<Value>,
}

impl FakeBehaviour {
    /// Greets a client, records its first line, and answers it. Returns `None` if the client or the test ends first.
    fn serve_client(&self, mut client: UnixStream) -> Option<()> {
        writeln!(client, "{}", self.greeting).ok()?;
        let opening = read_json_line(&client)?;
        let answer = if opening["lasting"] != "give_way" {
            json!({"enabled": true, "revoked": false, "sessions": [], "stopped_clients": 0, "more": true})
        } else if self.is_idle {
            std::fs::remove_file(&self.socket).unwrap();
            json!({})
        } else {
            json!({"reason": "desktop_busy"})
        };
        self.openings.send(opening).ok()?;
        writeln!(client, "{answer}").ok()
    }
}

#[test]
fn an_upgrade_leaves_sessions_whole_and_the_new_service_takes_over_once_they_have_ended() {
    let mut instance = new_instance();
    let built = env!("CARGO_BIN_EXE_handrail");
    install(&mut instance, built);
    let mut first = McpAgent::start(instance.mcp(&[]), json!({"app": "mousepad"}));
    let old = instance.service().unwrap();
    let mut unused_so_far = instance.mcp(&[]);

    // The old service runs its own code as its helpers, whatever now has its name.
    install(&mut instance, "/bin/false");
    let mut second = McpAgent::start(unused_so_far, json!({"app": "mousepad"}));
    assert!(second.act(typing("old")).ok().tree.contains("value=\"old\""));

    install(&mut instance, built);
    unused_so_far = instance.mcp(&[]);
    assert!(instance.run(&["doctor"]).stdout.contains("has been upgraded"));
    instance.json(&["audit"]);
    assert!(first.act(typing("whole")).ok().tree.contains("value=\"whole\""));

    first.session_op("stop").ok();
    second.session_op("stop").ok();
    let _third = McpAgent::start(unused_so_far, json!({}));
    old.wait_until_gone();

    // A client from before the upgrade can still start a service.
    let new = instance.service().unwrap();
    new.signal(handrail_testkit::processes::Signal::TERM);
    new.wait_until_gone();
    assert_eq!(first.session_op("status").json["state_reason"], "agent_stopped");
}

#[test]
fn a_service_with_another_protocol_is_told_nothing_that_it_could_misread() {
    for (protocol, remedy) in [(0, "`handrail stop`"), (u32::MAX, "Restart this client")] {
        let instance = new_instance();
        let fake = start_fake_service(&instance, protocol, "9.9.9", false);
        let start = instance.mcp(&[]).call("computer_session", json!({"op": "start"}));
        start.fails_with("machine_unavailable").detail_contains("9.9.9").detail_contains(remedy);
        assert!(instance.run(&["doctor"]).stdout.contains(remedy));
        for command in [&["status"][..], &["pause", "s_1"], &["stop"]] {
            assert_eq!(instance.json(command)["enabled"], true);
        }
        let mut expected = vec![json!("status"), json!({"pause": "s_1"}), json!({"stop": null})];
        if protocol == 0 {
            expected.insert(0, json!("give_way"));
        }
        assert_eq!(
            fake.openings.try_iter().map(|opening| opening["lasting"].clone()).collect::<Vec<_>>(),
            expected
        );
    }
}

#[test]
fn an_idle_service_with_an_older_protocol_or_version_hands_over() {
    for (protocol, version) in [(0, "9.9.9"), (1, "0.0.9")] {
        let instance = new_instance();
        let fake = start_fake_service(&instance, protocol, version, true);
        McpAgent::start(instance.mcp(&[]), json!({}));
        assert_eq!(fake.openings.try_iter().collect::<Vec<_>>(), [json!({"lasting": "give_way"})]);
    }
}

/// Released clients send these very lines.
#[test]
fn any_version_can_see_pause_and_stop_this_one() {
    let instance = new_instance();
    let agent = McpAgent::start(instance.mcp(&[]), json!({}));
    let ask = |lasting: Value| {
        let mut service = UnixStream::connect(instance.home.join("handrail.sock")).unwrap();
        assert!(read_json_line(&service).unwrap()["protocol"].is_u64());
        writeln!(service, "{}", json!({"lasting": lasting})).unwrap();
        read_json_line(&service).unwrap()
    };
    assert_eq!(ask(json!("give_way"))["reason"], "desktop_busy");
    for (lasting, state) in [
        (json!("status"), "active"),
        (json!({"pause": agent.session}), "paused"),
        (json!({"stop": null}), "closed"),
    ] {
        assert_eq!(ask(lasting)["sessions"][0]["state"], state);
    }
}
