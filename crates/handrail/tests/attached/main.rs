//! The owner's own screen, played by a display that each test starts, with a simulated person at it.
#![cfg(target_os = "linux")]

mod caution;
mod consent;
mod evidence;
mod indicator;
mod losses;
mod recovery;
mod self_test;
mod sharing;
mod takeover;

use handrail_testkit::person::Colour;
use handrail_testkit::{Agent, Desk, Mcp, Person, Probe, Rig, XServer, typing};
use serde_json::{Value, json};

/// The fields are dropped in this order, so the service ends before its display.
struct Scene {
    rig: Rig,
    probe: Probe,
    person: Person,
    x: XServer,
    desk: Desk,
}

impl Scene {
    fn attended() -> Self {
        let mut desk = Desk::start();
        let rig = Rig::new(env!("CARGO_BIN_EXE_handrail"));
        Self { rig, probe: desk.open_probe(), person: desk.person(), x: desk.x(), desk }
    }

    fn unattended() -> Self {
        let mut scene = Self::attended();
        scene.rig.serve_unattended(&scene.desk);
        scene
    }

    fn client(&self) -> Mcp {
        self.rig.mcp_in(self.desk.login())
    }

    /// On an unattended display.
    fn agent(&self, access: &str) -> Agent {
        Agent::start(self.client(), start(access))
    }

    /// The person allows everything that is asked.
    fn consented_agent(&self, access: &str) -> Agent {
        let mut mcp = self.client();
        let call = mcp.begin("computer_session", start(access));
        (0..if access == "observe" { 1 } else { 2 }).for_each(|_| self.person.choose(Colour::Green));
        Agent::started(mcp, call)
    }

    fn begin_shift_drag(&mut self, agent: &mut Agent) -> u64 {
        let call = agent.begin_act(handrail_testkit::shift_drag(agent.seen.centre("Canvas")));
        self.probe.wait_for("button_down");
        call
    }
}

fn start(access: &str) -> Value {
    json!({"op": "start", "desktop": "attached", "access": access, "purpose": "Fill in the expense form"})
}

/// Waits until the session is in this state, and gives its status.
#[track_caller]
fn wait_for_state(agent: &mut Agent, state: &str) -> Value {
    let mut status = Value::Null;
    handrail_testkit::wait_until(state, || {
        status = agent.call("computer_session", json!({"op": "status", "wait_ms": 20})).ok().json;
        status["state"] == state
    });
    status
}
