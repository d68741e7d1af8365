//! Has this version store one of everything, through real sessions.

use std::path::Path;

use handrail_testkit::processes::Signal;
use handrail_testkit::{Agent, Rig, Stranded};
use serde_json::{Value, json};

use crate::{copy_folder, rig};

const EVERY_KEY: &str = r#"[isolated]
width = 800
height = 600
max-desktops = 4
share = []
allow-port = [3000]
network = false

[attached]
display = ":999"
trust-xtest = false

[policy]
access = "full"
blocked-urls = ["bank.example"]
person-only = ["Publish"]
person-only-on-isolated = false

[evidence]
hours = 1
max-megabytes = 0

[http]
listen = "127.0.0.1:0"
tls = false
behind-proxy = false
allow-host = ["handrail.example"]
"#;

pub fn make(fixture: &Path) {
    std::fs::create_dir_all(fixture.parent().unwrap()).unwrap();
    std::fs::create_dir(fixture).expect("a fixture never changes");
    // A quarantine, its ledger, and an intent with no result.
    let stranded = Stranded::after(rig(), "");
    let (hub, lender) = (&stranded.rig, rig());
    [hub, &lender].into_iter().for_each(|end| _ = end.write("home/config.toml", EVERY_KEY));

    let mut join = lender.join(None, &[&hub.invite("worker", &[]), "--isolated", "--screen", "semantic"]);
    hub.json(&["machines", "set", "worker", "--screen", "observe"]);
    let mut lent = Agent::start(hub.mcp(&[]), json!({"machine": "worker", "app": "mousepad"}));
    lent.act(json!([{"action": "type", "text": "lent"}])).ok();
    lent.op("stop").ok();
    join.abandon();

    let (admin, api) =
        (hub.api("admin", &["admin", "--watch"]), hub.api("agent", &["agent", "--machine", "local"]));
    let api = api.with("Handrail-Conversation", "c").with("Handrail-Turn", "t");
    let mut agent = api.start(json!({"app": "mousepad"}));
    let act = json!({"observation": agent.observation(), "actions": [{"action": "type", "text": "héllo"}]});
    let calls = json!({"calls": [{"id": "1", "name": "computer", "input": {"action": "type", "text": "!"}}]});
    agent.post("act", act.clone()).ok();
    agent.post("anthropic", calls.clone()).ok();
    api.send("PUT", &agent.path("files/note"), b"note").ok();
    admin.post("stop", json!({"session_id": agent.session})).ok();

    // Two duplicates, and a start that meets its tombstone.
    let requests =
        [(agent.path("act"), act), (agent.path("anthropic"), calls), ("sessions".into(), json!({}))];
    let requests = requests.map(|(path, body)| {
        let answer = api.post(&path, body.clone()).json();
        let lasting = json!({"reason": answer["reason"], "receipt": answer["receipt"]});
        json!({"token": api.token, "path": path, "body": body, "answer": lasting})
    });
    assert_eq!(requests[0]["answer"]["receipt"]["duplicate"], true);
    assert_eq!(requests[2]["answer"]["reason"], "user_stopped");

    let answers = json!({
        "hub": keep(hub, &["audit", "token list", "status"], &fixture.join("hub")),
        "lender": keep(&lender, &["audit", "join status", "status"], &fixture.join("lender")),
        "requests": requests,
    });
    std::fs::write(fixture.join("answers.json"), format!("{answers:#}\n")).unwrap();
}

/// Gives what the commands answered, without the sentences for people, which may be reworded.
fn keep(rig: &Rig, commands: &[&str], folder: &Path) -> Value {
    fn without_sentences(answer: &mut Value) {
        if let Value::Object(fields) = answer {
            fields.retain(|name, _| !["next", "advice"].contains(&&**name));
            fields.values_mut().for_each(without_sentences);
        }
        answer.as_array_mut().into_iter().flatten().for_each(without_sentences);
    }
    let ask = |command: &&str| (command.to_string(), rig.json(&command.split(' ').collect::<Vec<_>>()));
    let mut answers = Value::Object(commands.iter().map(ask).collect());
    without_sentences(&mut answers);

    rig.end_service(Signal::TERM);
    let database = rusqlite::Connection::open(rig.home.join("handrail.db")).unwrap();
    database.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    drop(database);
    copy_folder(&rig.home, folder);
    // These are made anew, and name the machine. Only the key of the certificate lasts.
    for passing in ["handrail.lock", "handrail.pid", "service.log", "tls/cert.pem", "tls/names"] {
        let _ = std::fs::remove_file(folder.join(passing));
    }
    answers
}
