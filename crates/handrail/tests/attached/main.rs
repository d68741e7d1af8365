//! The owner's own screen, for which each test starts a display with a simulated person at it.
#![cfg(target_os = "linux")]

mod consent;
mod evidence;
mod indicator;
mod losses;
mod recovery;
mod self_test;
mod sensitive;
mod sharing;
mod takeover;

use handrail_testkit::person::Colour;
use handrail_testkit::{Instance, McpAgent, McpClient, Person, Probe, X11Desktop, XServer, typing};
use serde_json::{Value, json};

/// An X11 desktop with the probe and a simulated person, and an instance of Handrail for it.
///
/// The fields are dropped in this order, so the service ends before its display.
struct Fixture {
    instance: Instance,
    probe: Probe,
    person: Person,
    x_server: XServer,
    desktop: X11Desktop,
}

impl Fixture {
    /// Starts the desktop without a service. The one that a client then starts asks the person for consent.
    fn attended() -> Self {
        let mut desktop = X11Desktop::start();
        let instance = Instance::new(env!("CARGO_BIN_EXE_handrail"));
        Self {
            instance,
            probe: desktop.open_probe(),
            person: desktop.person(),
            x_server: desktop.x_server(),
            desktop,
        }
    }

    /// Starts the desktop, and a service that has it as its unattended display.
    fn unattended() -> Self {
        let mut fixture = Self::attended();
        fixture.instance.serve_unattended(&fixture.desktop);
        fixture
    }

    /// Starts an MCP client with the desktop's environment.
    fn client(&self) -> McpClient {
        self.instance.mcp_with_env(self.desktop.environment())
    }

    /// Starts a session with this access, on an unattended display.
    fn agent(&self, access: &str) -> McpAgent {
        McpAgent::start(self.client(), start_arguments(access))
    }

    /// Starts a session with this access, for which the person allows everything that is asked.
    fn consented_agent(&self, access: &str) -> McpAgent {
        let mut mcp = self.client();
        let call = mcp.begin("computer_session", start_arguments(access));
        self.person.click_button(Colour::Green);
        if access != "observe" {
            // Input is asked for separately.
            self.person.click_button(Colour::Green);
        }
        McpAgent::finish_start(mcp, call)
    }

    /// Starts a long drag on the probe's canvas, and returns the call once Shift and the left button are down.
    fn begin_shift_drag(&mut self, agent: &mut McpAgent) -> u64 {
        let call = agent.begin_act(handrail_testkit::shift_drag(agent.latest.centre("Canvas")));
        self.probe.wait_for("button_down");
        call
    }
}

/// Returns the names of all that a screen reader finds of Handrail's own, through the library that Orca uses.
fn read_aloud(fixture: &Fixture) -> String {
    let script = "import gi\n\
        gi.require_version('Atspi', '2.0')\n\
        from gi.repository import Atspi\n\
        def children(node): return [node.get_child_at_index(n) for n in range(node.get_child_count())]\n\
        def read(node): print(node.get_name()); [read(child) for child in children(node)]\n\
        [read(app) for app in children(Atspi.get_desktop(0)) if app.get_name() == 'Handrail']";
    let mut python = std::process::Command::new("/usr/bin/python3");
    let output = python.args(["-c", script]).envs(fixture.desktop.environment()).output().unwrap();
    String::from_utf8(output.stdout).unwrap()
}

/// Returns the arguments that start a session on the attached desktop with this access.
fn start_arguments(access: &str) -> Value {
    json!({"op": "start", "desktop": "attached", "access": access, "purpose": "Fill in the expense form"})
}

/// Waits until the agent's session is in this state, and returns its status.
#[track_caller]
fn wait_for_state(agent: &mut McpAgent, state: &str) -> Value {
    let mut status = Value::Null;
    handrail_testkit::wait_until(state, || {
        status = agent.call("computer_session", json!({"op": "status", "wait_ms": 20})).ok().json;
        status["state"] == state
    });
    status
}
