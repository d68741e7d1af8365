//! The owner's screen under headless sway and headless mutter, with a simulated person at it.
#![cfg(target_os = "linux")]

mod aim;
mod applications;
mod portal;
mod sway;

use handrail_testkit::person::Colour;
use handrail_testkit::{
    CommandOutput, Compositor, Instance, Lender, McpAgent, McpClient, Person, Probe, Reply, typing,
    wait_until,
};
use serde_json::{Value, json};

const TEXT: &str = "First key, é 你好 😀 αβγδεζηθικλμνξοπρστυφχψω";

/// A compositor, perhaps with a simulated person at it, and an instance of Handrail for it.
///
/// The fields are dropped in this order, so the service ends before its compositor.
struct Fixture {
    instance: Instance,
    person: Option<Person>,
    compositor: Compositor,
}

/// Creates an instance of the binary under test, with an empty home.
fn new_instance() -> Instance {
    Instance::new(env!("CARGO_BIN_EXE_handrail"))
}

impl Fixture {
    /// Puts a person at the compositor, and starts no service. The one that a client then starts asks for consent.
    fn attended(compositor: Compositor) -> Self {
        Self { instance: new_instance(), person: Some(compositor.person()), compositor }
    }

    /// Starts sway as an unattended display. Its seat has neither a keyboard nor a pointer.
    fn unattended_sway() -> Self {
        Self::unattended(Compositor::sway())
    }

    /// Starts a service that has this sway as its unattended display.
    fn unattended(compositor: Compositor) -> Self {
        let mut instance = new_instance();
        instance.serve_unattended_with_env("wayland-1", compositor.environment());
        Self { instance, person: None, compositor }
    }

    /// Opens the probe, and starts a session with all the access that there is.
    fn with_probe(mut self) -> (Self, McpAgent, Probe) {
        let probe = self.compositor.open_probe();
        let agent = self.start_agent_and_wait_for("Canvas");
        (self, agent, probe)
    }

    /// Returns the simulated person, who exists only in an attended fixture.
    fn person(&self) -> &Person {
        self.person.as_ref().unwrap()
    }

    /// Starts an MCP client with the compositor's environment.
    fn client(&self) -> McpClient {
        self.instance.mcp_with_env(self.compositor.environment())
    }

    /// Has the person, if there is one, allow all that is asked, in every dialog.
    fn give_consent(&self) {
        if let Some(person) = &self.person {
            person.click_button(Colour::Green);
            if self.compositor.ipc.is_none() {
                click_share(person);
            }
            person.click_button(Colour::Green);
        }
    }

    /// Starts a session through this client, gives consent, and takes a fresh observation.
    fn start_agent(&self, mut mcp: McpClient, start: Value) -> McpAgent {
        let call = mcp.begin("computer_session", start);
        self.give_consent();
        let mut agent = McpAgent::finish_start(mcp, call);
        agent.observe(json!({})).ok();
        agent
    }

    /// Starts a session with all the access that there is, and waits until the active window's tree holds `expected_text`.
    fn start_agent_and_wait_for(&self, expected_text: &str) -> McpAgent {
        let mut agent = self.start_agent(self.client(), start_arguments());
        wait_for_tree(&mut agent, expected_text);
        agent
    }

    /// Lends the screen to this hub, and starts a session there that the person allows.
    fn lend_to(&self, hub: &Instance) -> (Lender, McpAgent) {
        let lender = self
            .instance
            .join_with_env(self.compositor.environment(), &[&hub.invite("pc", &[]), "--screen", "full"]);
        let start = json!({"op": "start", "desktop": "attached", "machine": "pc"});
        (lender, self.start_agent(hub.mcp(&[]), start))
    }

    /// Runs the self-test, asserts that it passes, and returns the name of its last check.
    fn run_self_test(&self) -> Value {
        let mut command = self.instance.command(&["doctor", "--self-test", "--json"]);
        let report = CommandOutput::capture(command.envs(self.compositor.environment()), b"").json();
        assert_eq!(report["ok"], true, "{report:#}");
        report["checks"].as_array().unwrap().last().unwrap()["name"].clone()
    }

    /// Waits until a file in the owner's home has this content.
    fn wait_for_file(&self, name: &str, content: &str) {
        let path = self.compositor.home().join(name);
        wait_until("the file is saved", || {
            std::fs::read_to_string(&path).is_ok_and(|saved| saved == content)
        });
    }

    /// Enters [`TEXT`] in Mousepad and saves it through the Save As dialog, by semantic actions alone.
    fn save_in_mousepad(&self, agent: &mut McpAgent) {
        let page = agent.latest.element("textbox");
        let dialog = agent.act(json!([
            {"action": "append_text", "element": page, "text": TEXT},
            {"action": "menu", "items": ["File", "Save As"], "expect": {"title": "Save As"}},
        ]));
        assert_eq!(dialog.clone().ok().step(0)["effect"], "verified");
        assert_eq!(dialog.window("Save As")["modal_for"], dialog.window("Mousepad")["id"]);
        agent
            .act(json!([{"action": "append_text", "element": page, "text": "!"}]))
            .refused_with("target_occluded");
        agent.observe(json!({"window": dialog.window("Save As")["id"]})).ok();
        let path = self.compositor.home().join("note.txt");
        agent
            .act(json!([
                {"action": "set_value", "name": "Name:", "role": "textbox", "text": path},
                {"action": "press", "name": "Save", "role": "button", "expect": {"title": "note.txt"}},
            ]))
            .ok();
        self.wait_for_file("note.txt", TEXT);
    }
}

/// Has the person click Share in GNOME's own dialog.
fn click_share(person: &Person) {
    person.click_button(Colour::Adwaita);
}

/// Returns the arguments that start a session on the attached desktop.
fn start_arguments() -> Value {
    json!({"op": "start", "desktop": "attached", "purpose": "Fill in the expense form"})
}

/// Observes until the screen has settled and the tree holds `expected_text`, and returns that observation.
fn wait_for_tree(agent: &mut McpAgent, expected_text: &str) -> Reply {
    wait_until(expected_text, || {
        let observed = agent.observe(json!({})).ok();
        observed.tree.contains(expected_text) && observed.json["observation"]["settled"] == true
    });
    agent.latest.clone()
}

/// Starts a long drag on the probe's canvas, and returns the call once Shift and the left button are down.
fn begin_shift_drag(agent: &mut McpAgent, probe: &mut Probe) -> u64 {
    let call = agent.begin_act(handrail_testkit::shift_drag(agent.latest.centre("Canvas")));
    assert_eq!(probe.wait_for("button_down")["held"], json!(["shift"]));
    call
}
