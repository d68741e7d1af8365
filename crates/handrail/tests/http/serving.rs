//! Where the service listens, and when it uses TLS.

use std::process::Command;

use handrail_testkit::{CommandOutput, HttpClient, Instance};
use serde_json::json;

use crate::new_instance;

/// Runs curl, inside the service's network namespace if it has one of its own.
fn run_curl(instance: &Instance, own_namespace: bool, arguments: &[&str]) -> CommandOutput {
    let mut command = Command::new("nsenter");
    if own_namespace {
        command.args([
            "--user",
            "--net",
            "--preserve-credentials",
            "--target",
            &instance.service().unwrap().pid.to_string(),
        ]);
    }
    CommandOutput::capture(
        command.args(["curl", "--silent", "--show-error", "--noproxy", "*"]).args(arguments),
        b"",
    )
}

#[test]
fn an_address_other_than_loopback_gets_tls_unless_a_proxy_is_said_to_provide_it() {
    const NETWORK: &str = "ip link set lo up; ip address add 192.0.2.1/32 dev lo";
    let mut instance = new_instance().with_serve_flags(&["--listen", "192.0.2.1:8750"]);
    instance.serve_in_namespaces(NETWORK);
    let certificate = instance.scratch.path().join("home/tls/cert.pem");
    let trusted = run_curl(
        &instance,
        true,
        &["--cacert", certificate.to_str().unwrap(), "https://192.0.2.1:8750/healthz"],
    );
    assert_eq!(trusted.json(), json!({"ok": true}));
    assert_ne!(run_curl(&instance, true, &["http://192.0.2.1:8750/healthz"]).status, 0);

    let mut proxied =
        crate::new_instance().with_serve_flags(&["--listen", "192.0.2.1:8750", "--behind-proxy"]);
    proxied.serve_in_namespaces(NETWORK);
    assert_eq!(
        run_curl(&proxied, true, &["http://192.0.2.1:8750/api/computer"]).json()["reason"],
        "unauthorized"
    );
}

#[test]
fn a_generated_certificate_outlasts_a_restart_and_a_given_one_is_served() {
    let first = new_instance().serving_http(&["--tls"]);
    let [chain, key] =
        ["cert.pem", "key.pem"].map(|name| first.home.join("tls").join(name).to_str().unwrap().to_owned());
    let pinned = std::fs::read(&chain).unwrap();
    first.service().unwrap().signal(handrail_testkit::processes::Signal::TERM);
    let first = first.serving_http(&["--tls"]);
    assert!(std::fs::read(&chain).unwrap() == pinned);

    let given = new_instance().serving_http(&["--tls-cert", &chain, "--tls-key", &key]);
    assert_eq!(
        run_curl(&given, false, &["--cacert", &chain, &format!("{}/healthz", given.url)]).json()["ok"],
        true
    );
    assert!(
        given.run(&["console"]).stdout.starts_with("http://127.0.0.1:"),
        "the browser is spared the certificate"
    );
    drop(first);
}

#[test]
fn a_service_that_cannot_listen_says_why() {
    let running = new_instance().serving_http(&[]);
    let instance = new_instance();
    instance.write("empty.pem", "");
    for (flags, cause) in [
        (&["--listen", running.url.trim_start_matches("http://")][..], "in use"),
        (&["--listen", "0", "--tls-cert", "absent.pem", "--tls-key", "empty.pem"], "absent.pem"),
        (&["--listen", "0", "--tls-cert", "empty.pem", "--tls-key", "empty.pem"], "no certificate"),
        (&["--listen", "nowhere"], "127.0.0.1:8750"),
        (&["--tls"], "--listen"),
    ] {
        let refused = instance.run(&[&["serve"], flags].concat());
        assert!(refused.status != 0 && refused.stderr.contains(cause), "{refused:?}");
    }
    instance.json(&["start"]);
    assert!(instance.run(&["serve", "--listen", "0"]).stderr.contains("has sessions"));
    assert!(running.run(&["serve"]).stderr.contains("already runs"));
}

#[test]
fn the_configuration_names_the_address_for_serve_alone() {
    let mut instance = new_instance();
    instance.write("home/config.toml", "[http]\nlisten = \"127.0.0.1:0\"\n");
    instance.json(&["status"]);
    assert!(!std::fs::read_to_string(instance.home.join("service.log")).unwrap().contains("listening"));
    instance.serve_in_foreground();
    HttpClient::new(&instance.url, "").get("/healthz").ok();
}
