//! The desktops that owners really use, each with its own shell: Xfce, GNOME, KDE and i3.
#![cfg(target_os = "linux")]

mod everyday;
mod gnome;
mod kde;
mod xfce;

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use handrail_testkit::person::Colour;
use handrail_testkit::{
    CommandOutput, FullDesktop, Instance, McpAgent, McpClient, Person, Reply, Shell, wait_until,
};
use serde_json::{Value, json};

const BINARY: &str = env!("CARGO_BIN_EXE_handrail");

/// Held while a desktop runs. Each draws in software, which takes all of a small machine.
static ONE_DESKTOP: Mutex<()> = Mutex::new(());

/// A full desktop with a simulated person at it, and an instance of Handrail for it.
///
/// The fields are dropped in this order, so the service ends before its display.
struct Fixture {
    instance: Instance,
    person: Person,
    desktop: FullDesktop,
    _turn: MutexGuard<'static, ()>,
}

impl Fixture {
    /// Starts a desktop whose owner has installed Handrail's extension, if it has one.
    fn new(shell: Shell) -> Self {
        let has_extension = matches!(shell, Shell::GnomeWayland | Shell::KdeWayland);
        Self::start(shell, has_extension.then_some(Path::new(BINARY)))
    }

    /// Starts a desktop, on which this binary has installed its extension.
    fn start(shell: Shell, installer: Option<&Path>) -> Self {
        let _turn = ONE_DESKTOP.lock().unwrap_or_else(PoisonError::into_inner);
        let desktop = FullDesktop::start(shell, installer);
        let fixture = Self { instance: Instance::new(BINARY), person: desktop.person(), desktop, _turn };
        if shell == Shell::GnomeWayland {
            // The simulated person's devices there are a remote desktop's.
            fixture.instance.write("home/config.toml", "[attached]\ntrust-xtest = true\n");
        }
        fixture
    }

    /// Starts an MCP client with the desktop's environment.
    fn client(&self) -> McpClient {
        self.instance.mcp_with_env(self.desktop.environment())
    }

    /// Starts a session with all the access that there is, for which the person allows everything that is asked.
    fn consented_agent(&self) -> McpAgent {
        let mut mcp = self.client();
        let call = mcp.begin("computer_session", start_arguments());
        self.person.wait_for_button(Colour::Green);
        self.save_screenshot("prompt");
        self.person.click_button(Colour::Green);
        if self.desktop.shell == Shell::GnomeWayland {
            self.person.click_button(Colour::Adwaita);
        }
        self.person.click_button(Colour::Green);
        let mut agent = McpAgent::finish_start(mcp, call);
        self.instance.wait_for_state(&agent.session, "active");
        wait_until("input is allowed", || agent.session_op("status").json["access"] != "observe");
        observe(&mut agent);
        agent
    }

    /// Runs `handrail doctor` with these further arguments, and returns its report.
    fn doctor(&self, arguments: &[&str]) -> Value {
        let mut command = self.instance.command(&[&["doctor", "--json"], arguments].concat());
        CommandOutput::capture(command.envs(self.desktop.environment()), b"").json()
    }

    /// Saves a screenshot under this desktop's name, if pictures are asked for.
    fn save_screenshot(&self, name: &str) {
        self.person.save_screenshot(&format!("{:?}-{name}", self.desktop.shell));
    }

    /// Waits until a file in the owner's home has this content.
    #[track_caller]
    fn wait_for_file(&self, name: &str, content: &str) {
        let path = self.desktop.home().join(name);
        wait_until(name, || std::fs::read_to_string(&path).is_ok_and(|saved| saved == content));
    }
}

impl Drop for Fixture {
    /// Shows what the desktop and the service have logged, if the test has failed.
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = self.desktop.log();
            let lines: Vec<&str> = log.lines().collect();
            eprintln!("{}", lines[lines.len().saturating_sub(40)..].join("\n"));
            eprintln!(
                "{}",
                std::fs::read_to_string(self.instance.home.join("service.log")).unwrap_or_default()
            );
            self.save_screenshot("failure");
        }
    }
}

/// Returns the arguments that start a session on the attached desktop.
fn start_arguments() -> Value {
    json!({"op": "start", "desktop": "attached", "purpose": "Write a note and save it"})
}

/// Observes the whole desktop, at its own size.
fn observe(agent: &mut McpAgent) -> Reply {
    agent.observe(json!({"max_size": 1400})).ok()
}

/// Observes until the screen has settled and the observation meets a condition, and returns it.
#[track_caller]
fn observe_until(agent: &mut McpAgent, what: &str, condition: impl Fn(&Reply) -> bool) -> Reply {
    let mut last_seen = String::new();
    wait_until(what, || {
        let observed = observe(agent);
        let seen = format!("{}\n{}", observed.json["observation"]["windows"], observed.tree);
        if seen != last_seen {
            // It is shown only if the test fails.
            eprintln!("Waiting until {what}: {seen}");
            last_seen = seen;
        }
        condition(&observed) && observed.json["observation"]["settled"] == true
    });
    agent.latest.clone()
}

/// Returns an observation's active window, or null if it has none.
fn active_window(observed: &Reply) -> Value {
    let mut windows = observed.json["observation"]["windows"].as_array().unwrap().iter();
    windows.find(|window| window["active"] == true).cloned().unwrap_or_default()
}

/// Returns the batch that presses one chord.
fn key(keys: &str) -> Value {
    json!([{"action": "key", "keys": keys}])
}
