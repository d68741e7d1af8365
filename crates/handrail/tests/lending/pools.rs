//! A pool's workers as real processes: signals, restarts, and secrets that are given at the start.

use std::process::{Child, Command, Stdio};

use handrail_testkit::processes::{Process, Signal};
use handrail_testkit::{HttpClient, Instance, Lender, McpAgent, wait_until};
use serde_json::json;

use crate::{new_instance, typing};

const POOL_SECRET: &str = "0123456789abcdef0123456789abcdef-pool";
const ADMIN_SECRET: &str = "0123456789abcdef0123456789abcdef-admin";

/// Returns the names of the workers that a hub has registered.
fn workers(hub: &Instance) -> Vec<String> {
    let listed = hub.json(&["machines"]);
    let names =
        listed["machines"].as_array().unwrap().iter().map(|machine| machine["name"].as_str().unwrap());
    names.filter(|name| name.contains('/')).map(String::from).collect()
}

/// Ends a hub's service, and starts it again at the same address.
fn restart(hub: Instance, between: impl FnOnce()) -> Instance {
    let address = hub.url.rsplit('/').next().unwrap().to_owned();
    hub.end_service(Signal::TERM);
    between();
    let mut hub = hub.with_serve_flags(&["--listen", &address]);
    hub.serve_in_foreground();
    hub
}

#[test]
fn sigterm_drains_a_worker_and_a_second_signal_ends_it_at_once() {
    let hub = new_instance().serving_http(&[]);
    let invite = hub.invite("farm", &["--pool"]);
    for (is_patient, reason) in [(true, "agent_stopped"), (false, "controller_lost")] {
        let worker = new_instance();
        let mut join = worker.join(None, &[&invite]);
        let mut agent = McpAgent::start(hub.mcp(&[]), json!({"machine": "farm", "app": "mousepad"}));
        join.process().signal(Signal::TERM);
        join.wait_for(|event| event["status"]["draining"] == true);
        agent.act(typing("still here")).ok();
        if is_patient {
            agent.session_op("stop").ok();
        } else {
            join.process().signal(Signal::TERM);
        }
        join.wait_for(|event| event["event"] == "exit");
        assert_eq!(join.close_input(), 0);
        let closed = hub.wait_for_state(&agent.session, "closed");
        assert!(closed["state_reason"] == reason && closed["cleanup"]["complete"] == true, "{closed}");
        wait_until("the hub has forgotten it", || workers(&hub).is_empty());
    }
}

#[test]
fn a_worker_that_is_restarted_or_forgotten_rejoins_with_the_same_command() {
    let hub = new_instance().serving_http(&[]);
    let invite = hub.invite("farm", &["--pool"]);
    let worker = new_instance();
    let join = worker.join(None, &[&invite]);
    let lost = McpAgent::start(hub.mcp(&[]), json!({"machine": "farm"}));
    let first_name = workers(&hub);
    join.process().signal(Signal::STOP);
    worker.end_service(Signal::KILL);
    drop(join);

    let mut join = worker.join(None, &[&invite]);
    assert_eq!(hub.wait_for_state(&lost.session, "closed")["cleanup"]["complete"], true);
    assert_eq!(workers(&hub), first_name);

    hub.json(&["machines", "revoke", &first_name[0]]);
    join.wait_for(|event| {
        event["status"]["connected"] == true && event["status"]["machine"] != first_name[0]
    });
    McpAgent::start(hub.mcp(&[]), json!({"machine": "farm"}));

    hub.json(&["machines", "revoke", "farm"]);
    assert_eq!(join.wait_for(|event| event["event"] == "error")["reason"], "unauthorized");
    assert_eq!(join.close_input(), 1);
}

#[test]
fn a_worker_waits_for_a_hub_that_starts_later() {
    let hub = new_instance().serving_http(&[]);
    let invite = hub.invite("farm", &["--pool"]);
    let worker = new_instance();
    let mut join = None;
    let hub = restart(hub, || {
        let waiting = join.insert(Lender::spawn(worker.command(&["join", "--supervised", &invite])));
        assert_eq!(waiting.wait_for(|_| true)["reason"], "machine_unavailable");
    });
    McpAgent::start(hub.mcp(&[]), json!({"machine": "farm"}));
}

#[test]
fn a_worker_that_cannot_make_desktops_does_not_enrol() {
    let hub = new_instance().serving_http(&[]);
    let worker = new_instance();
    let mut command = Command::new("unshare");
    let mask_proc = "mount -t tmpfs masked /proc/fs; exec unshare --map-root-user --mount \"$@\"";
    command.args(["--map-root-user", "--mount", "sh", "-ec", mask_proc, "sh"]).arg(&worker.binary);
    command
        .args(["join", &hub.invite("farm", &["--pool"]), "--supervised"])
        .env("HANDRAIL_HOME", &worker.home);
    command.env("KUBERNETES_SERVICE_HOST", "192.0.2.1");

    let error = Lender::spawn(command).wait_for(|_| true);
    assert!(error["detail"].as_str().unwrap().contains("This pod does not allow"), "{error}");
    assert!(workers(&hub).is_empty());
}

/// Starts a hub that is given a pool's secret and an admin's token, and sets the instance's address.
fn serve_with_secrets(hub: &mut Instance, admin_secret: &str) -> Child {
    let mut command = hub.command(&["serve", "--listen", "0", "--pool", "farm=secret"]);
    let service = command.env("HANDRAIL_ADMIN_TOKEN", admin_secret).stderr(Stdio::null()).spawn().unwrap();
    wait_until("it serves", || hub.service().is_some());
    let log = std::fs::read_to_string(hub.home.join("service.log")).unwrap();
    hub.url = log.rsplit_once("listening on ").unwrap().1.lines().next().unwrap().into();
    service
}

#[test]
fn secrets_that_a_hub_starts_with_work_until_they_are_revoked() {
    let mut hub = new_instance();
    let secret_file = hub.write("secret", format!("\u{feff}{POOL_SECRET}\r\n"));
    let mut service = serve_with_secrets(&mut hub, ADMIN_SECRET);
    // This has the hub make its certificate.
    hub.invite("unused", &[]);
    let worker = new_instance();
    let url = hub.url.replace("http", "https");
    let mut join = worker.command(&["join", "--supervised", "--hub", &url, "--pool-secret"]);
    join.arg(secret_file).env("SSL_CERT_FILE", hub.home.join("tls/cert.pem"));
    let _join = Lender::spawn(join);

    let admin = HttpClient::new(&hub.url, ADMIN_SECRET);
    admin.start(json!({"machine": "farm"}));
    let metrics = String::from_utf8(admin.get("/metrics").bytes).unwrap();
    assert!(metrics.contains("handrail_pool_desktops{pool=\"farm\",state=\"busy\"} 1"), "{metrics}");
    assert!(!hub.everything_stored().contains("0123456789abcdef"));

    hub.json(&["token", "revoke", "first-admin"]);
    hub.json(&["machines", "revoke", "farm"]);
    let new_secret = ADMIN_SECRET.replace("admin", "newer");
    for (secret, status) in [(ADMIN_SECRET, 401), (&new_secret, 200)] {
        Process::from_child(&service).signal(Signal::TERM);
        service.wait().unwrap();
        service = serve_with_secrets(&mut hub, secret);
        assert_eq!(HttpClient::new(&hub.url, secret).get("viewer").status, status);
        assert!(hub.machine("farm").is_null());
    }
    hub.end_service(Signal::TERM);
    service.wait().unwrap();

    hub.write("secret", "short");
    let refused = hub.run(&["serve", "--pool", "farm=secret"]);
    assert!(refused.status == 1 && refused.stderr.contains("32 to 512"), "{refused:?}");
}

#[test]
fn the_supervisor_of_a_desktop_s_container_runs_nowhere_else() {
    let instance = new_instance();
    let output =
        instance.command(&["desktop-container"]).env("HANDRAIL_DESKTOP_SOCKET", "socket").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("process 1 of a container"), "{output:?}");
}
