//! Hubs and lenders: real processes, real TLS, and a real X desktop with a simulated person at it.
#![cfg(target_os = "linux")]

mod false_hub;
mod false_lender;
mod losses;
mod pairing;
mod screen;
mod supervisor;
mod wire;
mod workers;

use handrail_testkit::person::Colour;
use handrail_testkit::{Agent, Desk, Lender, Mcp, Probe, Rig, typing, wait_until};
use serde_json::{Value, json};

fn rig() -> Rig {
    Rig::new(env!("CARGO_BIN_EXE_handrail"))
}

/// The fields are dropped in this order, so each service ends before what it uses.
struct Scene {
    hub: Rig,
    join: Lender,
    pc: Rig,
    probe: Probe,
    desk: Desk,
}

impl Scene {
    fn lending(ceiling: &str) -> Self {
        let (hub, pc, mut desk) = (rig().listening(&[]), rig(), Desk::start());
        let probe = desk.open_probe();
        Self {
            join: pc.join(Some(&desk), &[&hub.invite("pc", &[]), "--screen", ceiling]),
            hub,
            pc,
            probe,
            desk,
        }
    }

    /// The person allows everything that is asked.
    fn agent(&self, access: &str) -> Agent {
        let mut mcp = self.hub.mcp(&[]);
        let call = mcp.begin("computer_session", start(access));
        (0..if access == "observe" { 1 } else { 2 }).for_each(|_| self.desk.person().choose(Colour::Green));
        Agent::started(mcp, call)
    }

    /// Gives the call, and its arguments.
    fn begin_shift_drag(&mut self, agent: &mut Agent) -> (u64, Value) {
        let [left, _, _, bottom]: [i64; 4] =
            serde_json::from_value(agent.seen.window("Probe")["box"].clone()).unwrap();

        let arguments = agent.act_arguments(handrail_testkit::shift_drag([left + 100, bottom - 50]));
        let call = agent.mcp.begin("computer_act", arguments.clone());
        self.probe.wait_for("button_down");
        (call, arguments)
    }

    fn wait_for_release(&mut self) {
        self.probe.wait_for("button_up");
        let x = self.desk.x();
        wait_until("nothing is held", || x.held() == 0);
    }
}

fn start(access: &str) -> Value {
    json!({"op": "start", "machine": "pc", "desktop": "attached", "access": access, "purpose": "Fill in the expense form"})
}

#[track_caller]
fn assert_duplicate(mcp: &mut Mcp, act: Value) {
    let again = mcp.call("computer_act", act);
    assert_eq!(again.json["receipt"]["duplicate"], true, "{again:?}");
}
