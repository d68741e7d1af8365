//! What each token may do and see, and what revoking one ends.

use handrail_testkit::HttpClient;
use serde_json::json;

use crate::{new_instance, probe_session, read_status, typing};

#[test]
fn every_route_needs_a_token_and_the_admin_s_need_an_admin() {
    let instance = new_instance().serving_http(&[]);
    let nobody = HttpClient::new(&instance.url, "");
    let agent = instance.http_client("agent", &["agent"]);
    let elsewhere = instance.http_client("elsewhere", &["admin", "--machine", "other"]);
    assert_eq!(nobody.get("/healthz").status, 200);
    let document = nobody.get("/openapi.json").ok();
    let mut checked = 0;
    for (path, methods) in
        document["paths"].as_object().unwrap().iter().filter(|(path, _)| *path != "/healthz")
    {
        for (method, operation) in methods.as_object().unwrap() {
            let send =
                |api: &HttpClient| api.send(&method.to_uppercase(), &path.replace(['{', '}'], ""), b"");
            assert_eq!(send(&nobody).headers["www-authenticate"], "Bearer", "{path}");
            if operation["tags"][0] == "admin" {
                send(&agent).fails(403, "access_denied");
                checked += 1;
            }
        }
    }
    assert!(checked >= 14);
    nobody.post("/mcp", json!({})).fails(401, "unauthorized");
    elsewhere.post("sessions", json!({})).fails(403, "access_denied");
    elsewhere.post("enabled", json!({"enabled": false})).fails(403, "access_denied");
    let local = agent.start(json!({}));
    elsewhere.post("stop", json!({"session_id": local.session})).fails(403, "access_denied");
    assert_eq!(elsewhere.post("stop", json!({})).ok()["sessions"], json!([]));
    assert_eq!(local.status()["state"], "active");
}

#[test]
fn one_token_cannot_see_another_s_sessions_or_evidence() {
    let (instance, agent, mut probe) = probe_session();
    agent.api.send("PUT", &agent.path("files/own.txt"), b"own").ok();
    let other = instance.http_client("other", &["agent"]);
    let admin = instance.http_client("admin", &["admin"]);
    let watcher = instance.http_client("watcher", &["admin", "--watch"]);
    let act = json!({"observation": agent.observation(), "actions": typing("x")});
    let calls = json!({"calls": [{"id": "1", "name": "computer", "input": {"action": "screenshot"}}]});
    for api in [&other, &admin, &watcher] {
        for (route, body) in
            [("observe", &json!({})), ("act", &act), ("stop", &json!({})), ("anthropic", &calls)]
        {
            assert_eq!(
                api.post(&agent.path(route), body.clone()).fails(404, "not_found").json.get("state"),
                None
            );
        }
        api.get(&agent.path("")).fails(404, "not_found");
        api.get(&agent.path(&format!("receipts/{}", agent.observation()))).fails(404, "not_found");
        api.send("PUT", &agent.path("files/own.txt"), b"theirs").fails(404, "not_found");
        assert_eq!(api.get("sessions").ok()["sessions"], json!([]));
    }
    other.get(&agent.path("files/own.txt")).fails(404, "not_found");
    assert_eq!(instance.run(&["observe", &agent.session, "--json"]).json()["reason"], "not_found");

    assert_eq!(admin.get("").ok()["sessions"][0]["principal"], "agent");
    let evidence = format!("evidence/{}", agent.observation());
    for path in [evidence.clone(), agent.path("frame"), agent.path("files"), agent.path("files/own.txt")] {
        admin.get(&path).fails(403, "access_denied");
        assert_eq!(watcher.get(&path).status, 200, "{path}");
    }
    admin.post(&agent.path("take_over"), json!({})).fails(403, "access_denied");
    assert!(watcher.get(&evidence).bytes == agent.latest.png);
    probe.assert_got_no_input();
}

#[test]
fn revoking_a_token_fences_its_sessions_at_once_and_its_name_inherits_nothing() {
    let (instance, agent, mut probe) = probe_session();
    let bystander = instance.http_client("bystander", &["agent"]).start(json!({}));
    let half_sent = agent.api.begin("POST", "sessions", 2, "{");
    let call = agent.begin_shift_drag(&mut probe);
    let ended = instance.json(&["token", "revoke", "agent"])["sessions"].clone();
    assert_eq!(ended[0]["state"], "closed");
    assert_eq!(ended[0]["cleanup"]["released"], true);
    assert_eq!(ended.get(1), None);
    std::io::Write::write_all(&mut &half_sent, b"}").unwrap();
    assert_eq!([read_status(&call), read_status(&half_sent)], [401, 401]);
    agent.api.get("sessions").fails(401, "unauthorized");
    instance.http_client("agent", &["agent"]).get(&agent.path("")).fails(404, "not_found");
    assert_eq!(bystander.status()["state"], "active");
}

#[test]
fn tokens_are_stored_hashed_and_serve_takes_over_from_the_idle_service_that_made_them() {
    let instance = new_instance();
    let token =
        instance.http_client("ci", &["admin", "--watch", "--machine", "local", "--machine", "lab"]).token;
    let instance = instance.serving_http(&[]);
    HttpClient::new(&instance.url, &token).get("").ok();
    assert!(!instance.everything_stored().contains(&token[3..]));
    let listed = json!([{"name": "ci", "role": "admin", "machines": ["local", "lab"], "watch": true}]);
    assert_eq!(instance.json(&["token", "list"])["tokens"], listed);
    for (words, cause) in [
        (&["create", "ci", "--role", "agent"][..], "already"),
        (&["create", "two words", "--role", "agent"], "name"),
        (&["create", "local", "--role", "admin"], "local"),
        (&["create", "eyes", "--role", "agent", "--watch"], "admin"),
        (&["revoke", "nobody"], "no such token"),
    ] {
        let refused = instance.run(&[&["token"], words].concat());
        assert!(
            refused.status == 1 && refused.stdout.is_empty() && refused.stderr.contains(cause),
            "{refused:?}"
        );
    }
}

#[test]
fn the_console_s_link_works_once_and_makes_no_agent() {
    let instance = new_instance();
    let link = instance.run(&["console"]).stdout;
    let (url, code) = link.trim().split_once("/#code=").unwrap();
    let with_code = HttpClient::new(url, code);
    with_code.get("").fails(401, "unauthorized");
    let granted = with_code.post("/console/sign-in", json!({})).ok();
    with_code.post("/console/sign-in", json!({})).fails(401, "unauthorized");
    let console = HttpClient::new(url, granted["token"].as_str().unwrap());
    console.get("").ok();
    console.post("sessions", json!({"desktop": "attached"})).fails(403, "access_denied");
    console.post("/mcp", json!({})).fails(403, "access_denied");
}
