//! Hubs and lenders: real processes, real TLS, and a real X desktop with a simulated person at it.
#![cfg(target_os = "linux")]

mod false_hub;
mod false_lender;
mod losses;
mod pairing;
mod pools;
mod screen;
mod supervisor;
mod wire;
mod workers;

use handrail_testkit::person::Colour;
use handrail_testkit::{Instance, Lender, McpAgent, McpClient, Probe, X11Desktop, typing, wait_until};
use serde_json::{Value, json};

/// Creates an instance of the binary under test, with an empty home.
fn new_instance() -> Instance {
    Instance::new(env!("CARGO_BIN_EXE_handrail"))
}

/// A hub, and a machine named `pc` that lends it a screen with the probe on it.
///
/// The fields are dropped in this order, so each service ends before what it uses.
struct Fixture {
    hub: Instance,
    join: Lender,
    pc: Instance,
    probe: Probe,
    desktop: X11Desktop,
}

impl Fixture {
    /// Starts both ends, and lends the screen with this much access at most.
    fn lending(ceiling: &str) -> Self {
        let hub = new_instance().serving_http(&[]);
        let pc = new_instance();
        let mut desktop = X11Desktop::start();
        let probe = desktop.open_probe();
        Self {
            join: pc.join(Some(&desktop), &[&hub.invite("pc", &[]), "--screen", ceiling]),
            hub,
            pc,
            probe,
            desktop,
        }
    }

    /// Starts a session at the hub with this access, for which the person allows everything that is asked.
    fn agent(&self, access: &str) -> McpAgent {
        let mut mcp = self.hub.mcp(&[]);
        let call = mcp.begin("computer_session", start_arguments(access));
        self.desktop.person().click_button(Colour::Green);
        if access != "observe" {
            // Input is asked for separately.
            self.desktop.person().click_button(Colour::Green);
        }
        McpAgent::finish_start(mcp, call)
    }

    /// Starts a long drag on the probe's canvas, and returns the call and its arguments once the button is down.
    fn begin_shift_drag(&mut self, agent: &mut McpAgent) -> (u64, Value) {
        let [left, _, _, bottom]: [i64; 4] =
            serde_json::from_value(agent.latest.window("Probe")["box"].clone()).unwrap();

        let arguments = agent.act_arguments(handrail_testkit::shift_drag([left + 100, bottom - 50]));
        let call = agent.mcp.begin("computer_act", arguments.clone());
        self.probe.wait_for("button_down");
        (call, arguments)
    }

    /// Waits until the drag has ended, and no key or button is down.
    fn wait_for_release(&mut self) {
        self.probe.wait_for("button_up");
        let x = self.desktop.x_server();
        wait_until("nothing is held", || x.held_count() == 0);
    }
}

/// Returns the arguments that start a session on the lender's screen with this access.
fn start_arguments(access: &str) -> Value {
    json!({"op": "start", "machine": "pc", "desktop": "attached", "access": access, "purpose": "Fill in the expense form"})
}

/// Sends an act again, and asserts that it is known as a duplicate.
#[track_caller]
fn assert_duplicate(mcp: &mut McpClient, act: Value) {
    let again = mcp.call("computer_act", act);
    assert_eq!(again.json["receipt"]["duplicate"], true, "{again:?}");
}
