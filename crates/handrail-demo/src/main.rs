//! The demo: `handrail-demo HANDRAIL OUTPUT_FOLDER`.
//!
//! Through the real MCP server, it opens an editor on an isolated desktop, types a note, saves it, and exports the file.

mod client;
mod home;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use serde_json::{Value, json};

use crate::client::{McpClient, Reply};
use crate::home::TemporaryHome;

const TEXT: &str = "Handrail typed this, one key at a time.\n\n\
    Accents:   héllo wörld, déjà vu, ¿qué tal?\n\
    CJK:       你好，世界。こんにちは。안녕하세요.\n\
    Cyrillic:  Привет, мир\n\
    Emoji:     😀 🎉 🚀\n\
    Symbols:   <>|~^` $(id) --help\n";

/// Runs the demo, and fails unless the exported file equals what was typed.
fn main() -> ExitCode {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [binary, folder] = &arguments[..] else {
        eprintln!("usage: handrail-demo HANDRAIL OUTPUT_FOLDER");
        return ExitCode::from(2);
    };
    std::fs::create_dir_all(folder).expect("the output folder can be made");
    let binary = binary.canonicalize().expect("the binary exists");
    let home = TemporaryHome::new();

    let mut mcp = run_step("Starting `handrail mcp`", || McpClient::start(&binary, &home.path()));

    let started = run_step("Opening Mousepad on an isolated desktop", || {
        let purpose = "Write a note and save it";
        let start =
            json!({"op": "start", "app": "mousepad", "purpose": purpose, "width": 900, "height": 640});
        mcp.call("computer_session", start)
    });
    let session = &started.json["session"];

    let typed = run_step("Typing accents, CJK and emoji", || {
        act(&mut mcp, session, &started, json!([{"action": "type", "text": TEXT}]))
    });
    println!("    receipt {}", typed.json["receipt"]);

    let saved = run_step("Saving through the Save As dialog", || {
        let actions = json!([
            {"action": "menu", "items": ["File", "Save As"], "expect": {"title": "Save As"}},
            {"action": "type", "text": "notes.txt"},
            {"action": "key", "keys": "Enter", "expect": {"title": "notes.txt"}},
        ]);
        act(&mut mcp, session, &typed, actions)
    });
    println!("    receipt {}", saved.json["receipt"]);

    let exported = run_step("Exporting the file", || {
        let reply =
            mcp.call("computer_session", json!({"op": "export", "session": session, "path": "notes.txt"}));
        let path = reply.json["file"]["path"].as_str().expect("an export has a path");
        std::fs::read(path).expect("the exported file can be read")
    });

    let stopped =
        run_step("Stopping", || mcp.call("computer_session", json!({"op": "stop", "session": session})));
    println!("    cleanup {}", stopped.json["cleanup"]);

    let file = folder.join("notes.txt");
    let picture = folder.join("desktop.png");
    std::fs::write(&file, &exported).expect("the file can be written");
    std::fs::write(&picture, &saved.png).expect("the picture can be written");
    println!("\nThe file:          {}\nThe last picture:  {}", file.display(), picture.display());
    if exported != TEXT.as_bytes() {
        println!("FAILED: the saved file differs from what was typed.");
        return ExitCode::FAILURE;
    }
    println!("The saved file is what was typed, byte for byte ({} bytes).", exported.len());
    ExitCode::SUCCESS
}

/// Runs a batch of actions, aimed at the observation in the `previous` reply.
fn act(mcp: &mut McpClient, session: &Value, previous: &Reply, actions: Value) -> Reply {
    let observation = &previous.json["observation"]["id"];
    mcp.call("computer_act", json!({"session": session, "observation": observation, "actions": actions}))
}

/// Runs one step of the demo, and prints its description and how long it took.
fn run_step<T>(description: &str, step: impl FnOnce() -> T) -> T {
    println!("{description} ...");
    let start = Instant::now();
    let outcome = step();
    println!("    done in {:.2} s", start.elapsed().as_secs_f64());
    outcome
}
