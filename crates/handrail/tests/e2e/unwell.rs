//! A service that cannot answer, a desktop that tries to starve it, and a desktop that loses its helpers.

use handrail_testkit::processes::Signal;
use handrail_testkit::{McpAgent, McpClient, Probe, TestSite, wait_until};
use serde_json::json;

use crate::{long_text, new_instance, probe_session, typing};

#[test]
fn stop_ends_the_typing_of_a_service_that_cannot_accept_it() {
    let (instance, mut agent, mut probe) = probe_session();
    let call = agent.begin_act(typing(&long_text()));
    probe.wait_for("key_down");
    // The service goes on running, and keeps its guardian typing.
    let socket = instance.home.join("handrail.sock");
    let hidden = instance.home.join("hidden.sock");
    std::fs::rename(&socket, &hidden).unwrap();
    let stopped = instance.run(&["stop"]);
    std::fs::rename(&hidden, &socket).unwrap();

    assert_eq!(stopped.status, 1);
    assert!(stopped.stderr.contains("the guardians were told directly to end all input"), "{stopped:?}");
    let reply = agent.finish(call).fails_with("user_stopped");
    assert_eq!(reply.json["receipt"]["input_outcome"], "released_verified");
    assert_eq!(instance.wait_for_state(&agent.session, "closed")["state_reason"], "user_stopped");
}

#[test]
fn a_desktops_connections_cannot_use_up_the_services_descriptors() {
    const FLOOD: &str = "import socket, sys, time\n\
        held = [socket.create_connection(('127.0.0.1', int(port))) for port in sys.argv[1:] for _ in range(64)]\n\
        open('flooded', 'w').close()\n\
        time.sleep(600)\n";
    let instance = new_instance();
    instance.write("probe/flood.py", FLOOD);
    let listener = Probe::prepare(&instance.scratch.path().join("probe"));
    let sites: Vec<TestSite> = (0..4).map(|_| TestSite::serve("127.0.0.1", Vec::new())).collect();
    let ports: Vec<String> = sites.iter().map(|site| site.port.to_string()).collect();

    let mut command = std::process::Command::new("prlimit");
    command.arg("--nofile=400").arg(&instance.binary).args(["mcp", "--share", "probe"]);
    command.args(ports.iter().flat_map(|port| ["--allow-port", port]));
    command.env("HANDRAIL_HOME", &instance.home).current_dir(&instance.scratch);
    let mut agent =
        McpAgent::start(McpClient::with_handshake(command, "2025-06-18"), json!({"app": Probe::COMMAND}));
    let _probe = Probe::accept(&listener);
    let flood = format!("/usr/bin/python3 shared/probe/flood.py {}", ports.join(" "));
    let launching = agent.begin_act(json!([{"action": "launch", "app": flood}]));
    wait_until("the connections are made", || agent.export("flooded").json.get("file").is_some());

    let other = McpAgent::start(instance.mcp(&[]), json!({}));
    let stopped = instance.json(&["stop"]);
    assert!(stopped["sessions"].as_array().unwrap().iter().all(|session| session["state"] == "closed"));
    agent.finish(launching);
    assert_eq!(instance.session_status(&other.session)["state_reason"], "user_stopped");
}

#[test]
fn a_desktops_files_and_windows_outlive_its_window_manager_and_its_bus() {
    let (instance, mut agent, mut probe) = probe_session();
    let service = instance.service().unwrap();
    std::fs::write(format!("/proc/{}/root/home/agent/saved.txt", probe.process.pid), "work").unwrap();
    let find = |word: &str| {
        service
            .descendants()
            .into_iter()
            .find(|process| process.command_line.iter().any(|part| part.ends_with(word)))
    };
    let mut kill_and_wait_for_successor = |word: &str| {
        let process = find(word).unwrap();
        process.signal(Signal::KILL);
        process.wait_until_gone();
        wait_until("it runs again", || find(word).is_some());
        assert_eq!(agent.exported_bytes("saved.txt"), b"work");
    };
    kill_and_wait_for_successor("openbox.xml");
    assert_eq!(probe.state()["note"], "");
    kill_and_wait_for_successor("session-bus.conf");
    assert_eq!(agent.observe(json!({})).ok().json["state"], "active");
}

#[test]
fn backup_copies_a_running_services_database_and_overwrites_nothing() {
    let instance = new_instance();
    assert!(instance.run(&["backup", "copy.db"]).stderr.contains("there is no database"));
    instance.json(&["token", "create", "kept", "--role", "agent"]);
    let copy = instance.json(&["backup", "copy.db"]);
    assert!(instance.run(&["backup", "copy.db"]).stderr.contains("exists"));

    let restored = new_instance();
    restored.write("home/handrail.db", std::fs::read(copy["path"].as_str().unwrap()).unwrap());
    assert_eq!(restored.json(&["token", "list"])["tokens"][0]["name"], "kept");
}
