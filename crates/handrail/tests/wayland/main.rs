//! The owner's screen under headless sway and headless mutter, with a simulated person at it.
#![cfg(target_os = "linux")]

mod aim;
mod applications;
mod portal;
mod sway;

use handrail_testkit::person::Colour;
use handrail_testkit::{
    Agent, Compositor, Finished, Lender, Mcp, Person, Probe, Reply, Rig, typing, wait_until,
};
use serde_json::{Value, json};

const TEXT: &str = "First key, é 你好 😀 αβγδεζηθικλμνξοπρστυφχψω";

/// The fields are dropped in this order, so the service ends before its compositor.
struct Scene {
    rig: Rig,
    person: Option<Person>,
    compositor: Compositor,
}

fn rig() -> Rig {
    Rig::new(env!("CARGO_BIN_EXE_handrail"))
}

impl Scene {
    fn attended(compositor: Compositor) -> Self {
        Self { rig: rig(), person: Some(compositor.person()), compositor }
    }

    /// Its seat has neither a keyboard nor a pointer.
    fn unattended_sway() -> Self {
        Self::unattended(Compositor::sway())
    }

    fn unattended(compositor: Compositor) -> Self {
        let mut rig = rig();
        rig.serve_unattended_in("wayland-1", compositor.login());
        Self { rig, person: None, compositor }
    }

    /// With the probe open, and an agent that has full access.
    fn with_probe(mut self) -> (Self, Agent, Probe) {
        let probe = self.compositor.open_probe();
        let agent = self.agent_seeing("Canvas");
        (self, agent, probe)
    }

    fn person(&self) -> &Person {
        self.person.as_ref().unwrap()
    }

    fn client(&self) -> Mcp {
        self.rig.mcp_in(self.compositor.login())
    }

    /// The person allows all that is asked, in every dialog.
    fn allow(&self) {
        if let Some(person) = &self.person {
            person.choose(Colour::Green);
            self.compositor.ipc.is_none().then(|| share(person));
            person.choose(Colour::Green);
        }
    }

    fn agent_through(&self, mut mcp: Mcp, start: Value) -> Agent {
        let call = mcp.begin("computer_session", start);
        self.allow();
        let first = mcp.finish(call).ok();
        let mut agent = Agent { mcp, session: first.json["session"].as_str().unwrap().into(), seen: first };
        agent.observe(json!({})).ok();
        agent
    }

    /// With all the access that there is, once the active window's tree holds `shown`.
    fn agent_seeing(&self, shown: &str) -> Agent {
        let mut agent = self.agent_through(self.client(), start());
        see(&mut agent, shown);
        agent
    }

    /// With an agent at the hub, once the person has allowed it.
    fn lend_to(&self, hub: &Rig) -> (Lender, Agent) {
        let lender = self.rig.join_in(self.compositor.login(), &[&hub.invite("pc", &[]), "--screen", "full"]);
        (
            lender,
            self.agent_through(hub.mcp(&[]), json!({"op": "start", "desktop": "attached", "machine": "pc"})),
        )
    }

    fn self_test(&self) -> Value {
        let mut command = self.rig.command(&["doctor", "--self-test", "--json"]);
        let report = Finished::of(command.envs(self.compositor.login()), b"").json();
        assert_eq!(report["ok"], true, "{report:#}");
        report["checks"].as_array().unwrap().last().unwrap()["name"].clone()
    }

    fn wait_for_file(&self, name: &str, content: &str) {
        let path = self.compositor.home().join(name);
        wait_until("the file is saved", || {
            std::fs::read_to_string(&path).is_ok_and(|saved| saved == content)
        });
    }

    /// By semantic actions alone, through the Save As dialog.
    fn save_in_mousepad(&self, agent: &mut Agent) {
        let page = agent.seen.element("textbox");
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

/// Answers GNOME's own dialog.
fn share(person: &Person) {
    person.choose(Colour::Adwaita);
}

fn start() -> Value {
    json!({"op": "start", "desktop": "attached", "purpose": "Fill in the expense form"})
}

fn see(agent: &mut Agent, shown: &str) -> Reply {
    wait_until(shown, || {
        let seen = agent.observe(json!({})).ok();
        seen.tree.contains(shown) && seen.json["observation"]["settled"] == true
    });
    agent.seen.clone()
}

fn begin_shift_drag(agent: &mut Agent, probe: &mut Probe) -> u64 {
    let call = agent.begin_act(handrail_testkit::shift_drag(agent.seen.centre("Canvas")));
    assert_eq!(probe.wait_for("button_down")["held"], json!(["shift"]));
    call
}
