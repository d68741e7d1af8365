//! The checks and limits that every request passes before it reaches a route.

use std::io::Read as _;

use handrail_testkit::{HttpClient, wait_until};
use serde_json::json;

use crate::{new_instance, read_status};

#[test]
fn a_foreign_host_or_origin_is_refused_and_nothing_may_be_cached() {
    let instance = new_instance().serving_http(&["--allow-host", "Handrail.example:8443"]);
    let admin = instance.http_client("admin", &["admin"]);
    for (header, value) in [
        ("Host", "rebound.example"),
        ("Host", "127.0.0.1.rebound.example"),
        ("Origin", "http://other.example"),
        ("Origin", "http://127.0.0.1:1"),
        ("Origin", "http://handrail.example"),
        ("Origin", "null"),
    ] {
        for path in ["", "/", "/healthz"] {
            admin.with_header(header, value).get(path).fails(403, "access_denied").detail_contains(header);
        }
    }
    for (header, value) in [
        ("Host", "localhost:9"),
        ("Host", "[::1]:9"),
        ("Host", "handrail.example"),
        ("Origin", &instance.url),
        ("Origin", "https://handrail.example:8443"),
    ] {
        admin.with_header(header, value).get("").ok();
    }
    let wrong_method = admin.send("DELETE", "stop", b"");
    wrong_method.fails(405, "invalid_request");
    for response in [admin.get(""), admin.get("/"), admin.get("/nowhere"), wrong_method] {
        assert_eq!(response.headers["cache-control"], "no-store");
        assert!(
            response.headers["content-security-policy"].to_str().unwrap().starts_with("default-src 'none'")
        );
    }
}

#[test]
fn a_body_past_the_limit_is_refused_before_it_has_arrived_and_one_with_a_bom_is_read() {
    let instance = new_instance().serving_http(&[]);
    let admin = instance.http_client("admin", &["admin"]);
    for route in ["sessions", "/mcp", "stop"] {
        assert_eq!(read_status(&admin.begin("POST", route, (1 << 20) + 1, "")), 413);
    }
    admin
        .send("POST", "sessions", &vec![b' '; 2 << 20])
        .fails(413, "limit_exceeded")
        .detail_contains("1 MiB");
    admin.send("POST", "enabled", "\u{feff}{\r\n\"enabled\": true}\r\n".as_bytes()).ok();
    admin.send("POST", "enabled", b"\xff\xfe{\0}\0").fails(400, "invalid_request").detail_contains("UTF-8");
}

#[test]
fn wrong_tokens_are_limited_and_shut_no_right_one_out() {
    let instance = new_instance().serving_http(&[]);
    let admin = instance.http_client("admin", &["admin"]);
    let guesser = HttpClient::new(&instance.url, "hr_wrong");
    for _ in 0..30 {
        guesser.get("").fails(401, "unauthorized");
    }
    guesser.get("").fails(429, "limit_exceeded");
    admin.post("stop", json!({})).ok();
}

#[test]
fn neither_idle_connections_nor_waiting_calls_shut_a_stop_out() {
    let instance = new_instance().serving_http(&[]);
    let agent = instance.http_client("agent", &["agent"]).start(json!({}));
    let admin = instance.http_client("admin", &["admin"]);
    let wait = format!("sessions/{}?wait_ms=300000", agent.session);
    let waiting: Vec<_> = (0..257).map(|_| agent.api.begin("GET", &wait, 0, "")).collect();
    // Asking would take a place itself, and could turn a second waiting call away.
    wait_until("one call is turned away", || waiting.iter().any(has_answer));
    assert_eq!(agent.api.get("/api/computer/sessions/none").status, 429);
    let idle: Vec<_> = (0..400).map(|_| admin.connect()).collect();
    assert_eq!((&idle[0]).read(&mut [0]).unwrap(), 0, "the oldest gives way");
    assert_eq!(admin.post("stop", json!({})).ok()["sessions"][0]["state"], "closed");
    assert!(waiting.iter().filter(|call| read_status(call) == 200).count() == 256);
}

/// Whether a response has begun to arrive on this connection.
fn has_answer(connection: &std::net::TcpStream) -> bool {
    connection.set_nonblocking(true).unwrap();
    let has_answer = connection.peek(&mut [0]).is_ok();
    connection.set_nonblocking(false).unwrap();
    has_answer
}

#[test]
fn a_mutation_that_a_browser_sends_again_is_not_run_again() {
    let instance = new_instance().serving_http(&[]);
    let admin = instance.http_client("admin", &["admin"]);
    let enable = || admin.with_header("Handrail-Once", "7").post("enabled", json!({"enabled": true}));
    enable().ok();
    instance.json(&["disable"]);
    enable().fails(409, "outcome_unknown");
    assert_eq!(admin.get("").ok()["enabled"], false);
}

#[test]
fn an_answer_that_leaves_the_body_unread_says_that_the_connection_ends() {
    let instance = new_instance().serving_http(&[]);
    let stranger = HttpClient::new(&instance.url, "wrong");
    let admin = instance.http_client("admin", &["admin"]);
    let closes = |answer: handrail_testkit::Response| {
        answer.headers.get("connection").is_some_and(|value| value == "close")
    };
    assert_eq!(
        [stranger.post("pause", json!({})), admin.post("pause", json!({})), admin.get("")].map(closes),
        [true, false, false]
    );
}
