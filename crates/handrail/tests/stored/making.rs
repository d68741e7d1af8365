//! Creates a fixture: has this version store one of everything, through real sessions.

use std::path::Path;

use handrail_testkit::processes::Signal;
use handrail_testkit::{Instance, McpAgent, QuarantinedSession};
use serde_json::{Value, json};

use crate::{copy_folder, new_instance};

/// A configuration that sets every key.
const EVERY_KEY: &str = r#"[isolated]
width = 800
height = 600
max-desktops = 4
share = []
allow-port = [3000]
network = false
programs = []
allow-domain = ["*.handrail.example"]
memory-megabytes = 2000
disk-megabytes = 500
max-processes = 500
cpus = 1.5
exports-megabytes = 100
language = "en_US"
time-zone = "UTC"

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

[pools]
max-queued = 10
queue-seconds = 20
grace-seconds = 600
"#;

/// Creates a fixture in this folder: a hub's and a lender's state, and what they answered.
pub fn create_fixture(fixture: &Path) {
    std::fs::create_dir_all(fixture.parent().unwrap()).unwrap();
    std::fs::create_dir(fixture).expect("a fixture never changes");
    // A quarantine, its ledger, and an intent with no result.
    let quarantined = QuarantinedSession::create(new_instance(), "");
    let hub = &quarantined.instance;
    let lender = new_instance();
    hub.write("home/config.toml", EVERY_KEY);
    lender.write("home/config.toml", EVERY_KEY);

    let mut join = lender.join(None, &[&hub.invite("worker", &[]), "--isolated", "--screen", "semantic"]);
    hub.json(&["machines", "set", "worker", "--screen", "observe"]);
    let mut lent = McpAgent::start(hub.mcp(&[]), json!({"machine": "worker", "app": "mousepad"}));
    lent.act(json!([{"action": "type", "text": "lent"}])).ok();
    lent.session_op("stop").ok();
    join.close_input();

    // A pool's worker that has crashed, and so is still registered.
    let pool_worker = new_instance();
    let join = pool_worker.join(None, &[&hub.invite("farm", &["--pool"])]);
    McpAgent::start(hub.mcp(&[]), json!({"machine": "farm"})).session_op("stop").ok();
    join.process().signal(Signal::STOP);
    pool_worker.end_service(Signal::KILL);
    drop(join);

    let mut kept = McpAgent::start(hub.mcp(&[]), json!({"profile": "kept one"}));
    let profile_script = "cat folder/note link hard; stat -c '%a %s' folder/note sparse";
    kept.script_output(
        "rm -r .config; mkdir folder; echo é > folder/note; ln -s folder/note link; ln folder/note hard; truncate -s 1G sparse",
    );
    let profile =
        json!({"name": "kept one", "script": profile_script, "output": kept.script_output(profile_script)});
    kept.session_op("stop").ok();

    let admin = hub.http_client("admin", &["admin", "--watch"]);
    let api = hub.http_client("agent", &["agent", "--machine", "local", "--max-sessions", "3"]);
    let api = api.with_header("Handrail-Conversation", "c").with_header("Handrail-Turn", "t");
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
        "hub": save_state(hub, &["audit", "token list", "status"], &fixture.join("hub")),
        "lender": save_state(&lender, &["audit", "join status", "status"], &fixture.join("lender")),
        "pool_worker": save_state(&pool_worker, &["join status"], &fixture.join("pool-worker")),
        "requests": requests,
        "profile": profile,
    });
    std::fs::write(fixture.join("answers.json"), format!("{answers:#}\n")).unwrap();
}

/// Removes the sentences for people from an answer, at any depth, since they may be reworded.
fn remove_sentences(answer: &mut Value) {
    match answer {
        Value::Object(fields) => {
            fields.retain(|name, _| !["next", "advice", "warnings"].contains(&name.as_str()));
            for field in fields.values_mut() {
                remove_sentences(field);
            }
        }
        Value::Array(items) => {
            for item in items {
                remove_sentences(item);
            }
        }
        _ => {}
    }
}

/// Runs the commands, ends the service, and copies its state into `folder`. Returns what the commands answered.
fn save_state(instance: &Instance, commands: &[&str], folder: &Path) -> Value {
    let mut answers = json!({});
    for command in commands {
        let arguments: Vec<&str> = command.split(' ').collect();
        answers[command] = instance.json(&arguments);
    }
    remove_sentences(&mut answers);

    instance.end_service(Signal::TERM);
    let database = rusqlite::Connection::open(instance.home.join("handrail.db")).unwrap();
    database.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    drop(database);
    copy_folder(&instance.home, folder);
    // These are made anew, and name the machine. Only the key of the certificate lasts. Not every end has them all.
    for transient in ["handrail.lock", "handrail.pid", "service.log", "tls/cert.pem", "tls/names"] {
        let _ = std::fs::remove_file(folder.join(transient));
    }
    answers
}
