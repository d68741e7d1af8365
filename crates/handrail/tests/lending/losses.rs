//! A cut link, a restart, a freeze or a revocation, each in the middle of a drag.

use std::process::Command;

use handrail_testkit::person::Colour;
use handrail_testkit::processes::Signal;
use handrail_testkit::{CommandOutput, Lender, X11Desktop, wait_until};
use serde_json::json;

use crate::{Fixture, assert_duplicate, new_instance, start_arguments};

/// Returns a command that runs a shell script in the hub's namespaces. Further arguments become the script's `$@`.
fn command_in_hub_namespaces(hub: i32, script: &str) -> Command {
    let mut command = Command::new("nsenter");
    command.args([
        "--target",
        &hub.to_string(),
        "--user",
        "--net",
        "--preserve-credentials",
        "sh",
        "-ec",
        script,
        "sh",
    ]);
    command
}

#[test]
fn a_link_cut_in_a_drag_releases_and_the_hub_holds_the_lease_until_it_has_the_proof() {
    let mut hub = new_instance().with_serve_flags(&["--listen", "10.9.0.1:8750"]);
    hub.serve_in_namespaces("ip link set lo up; ip link add near type veth peer far; ip address add 10.9.0.1/24 dev near; ip link set near up");
    let pid = hub.service().unwrap().pid;
    let pc = new_instance();
    let mut desktop = X11Desktop::start();
    let across_a_cable = format!(
        "nsenter --target {pid} --net ip link set far netns $$; ip address add 10.9.0.2/24 dev far; ip link set far up; exec \"$@\""
    );
    let mut command = command_in_hub_namespaces(pid, "exec unshare --net sh -ec \"$@\"");
    command.args([&across_a_cable, "sh"]).arg(&pc.binary).args([
        "join",
        &hub.invite("pc", &[]),
        "--screen",
        "full",
        "--supervised",
    ]);
    command.env("HANDRAIL_HOME", &pc.home).envs(desktop.environment());
    let mut join = Lender::spawn(command);
    join.wait_for(|event| event["status"]["connected"] == true);
    let mut fixture = Fixture { hub, join, pc, probe: desktop.open_probe(), desktop };
    let set_link = |state: &str| {
        assert_eq!(
            CommandOutput::capture(
                &mut command_in_hub_namespaces(pid, &format!("ip link set near {state}")),
                b""
            )
            .status,
            0
        )
    };

    let mut agent = fixture.agent("full");
    let (call, act) = fixture.begin_shift_drag(&mut agent);
    set_link("down");
    fixture.wait_for_release();
    assert_eq!(fixture.pc.session_status(&agent.session)["state_reason"], "policy_stale");
    assert_eq!(agent.finish(call).fails_with("machine_unavailable").json["receipt"]["status"], "unknown");
    assert_eq!(agent.call("computer_act", act.clone()).json["receipt"]["status"], "unknown");
    assert_eq!(fixture.hub.run(&["stop"]).status, 3);
    let held = fixture.hub.session_status(&agent.session);
    assert_eq!(held["state"], "quarantined");
    assert_eq!(fixture.hub.machine("pc")["quiescent"], false);
    let release =
        fixture.hub.run(&["release", &agent.session, "--generation", &held["generation"].to_string()]);
    assert!(release.stderr.contains("runs on the lending machine"), "{release:?}");

    set_link("up");
    let closed = fixture.hub.wait_for_state(&agent.session, "closed");
    assert_eq!(closed["state_reason"], "user_stopped");
    assert_eq!(closed["cleanup"]["released"], true);
    assert_duplicate(&mut agent.mcp, act);
    assert_eq!(fixture.probe.field_of_each("button_down", "button"), json!([1]));
}

#[test]
fn each_end_restarts_in_the_middle_of_an_act_and_the_act_runs_once() {
    let mut fixture = Fixture::lending("full");
    let address = fixture.hub.url.replace("http://", "");
    for (round, killed) in ["hub", "join", "lender's service"].into_iter().enumerate() {
        let mut agent = fixture.agent("full");
        let (call, act) = fixture.begin_shift_drag(&mut agent);
        let process = match killed {
            "hub" => fixture.hub.service().unwrap(),
            "join" => fixture.join.process(),
            _ => fixture.pc.service().unwrap(),
        };
        process.signal(Signal::KILL);
        fixture.wait_for_release();
        assert!(agent.finish(call).is_error);
        match killed {
            "hub" => fixture.hub = fixture.hub.with_serve_flags(&["--listen", &address]),
            "join" => wait_until("the service has let go", || {
                fixture.pc.json(&["join", "status"])["running"] == false
            }),
            _ => {
                let held = fixture.hub.wait_for_state(&agent.session, "quarantined");
                fixture
                    .hub
                    .mcp(&[])
                    .call("computer_session", start_arguments("observe"))
                    .fails_with("quarantined");
                fixture.pc.json(&[
                    "release",
                    &agent.session,
                    "--generation",
                    &held["generation"].to_string(),
                ]);
            }
        }
        match killed {
            "hub" => fixture.hub.serve_in_foreground(),
            "join" => fixture.join = fixture.pc.join(Some(&fixture.desktop), &[]),
            _ => {}
        }
        assert_eq!(
            fixture.hub.wait_for_state(&agent.session, "closed")["cleanup"]["released"],
            true,
            "{killed}"
        );
        assert_duplicate(&mut agent.mcp, act);
        assert_eq!(fixture.probe.logged("button_down").len(), round + 1);
    }
}

#[test]
fn a_frozen_join_lets_the_policy_go_stale_and_only_the_owner_resumes() {
    let mut fixture = Fixture::lending("full");
    let mut agent = fixture.agent("full");
    let (call, _) = fixture.begin_shift_drag(&mut agent);
    fixture.join.process().signal(Signal::STOP);
    fixture.wait_for_release();
    fixture.join.process().signal(Signal::CONT);
    assert!(agent.finish(call).is_error);
    wait_until("the lender answers again", || {
        agent.session_op("status").json["receipt"]["reason"] == "policy_stale"
    });
    assert_eq!(agent.observe(json!({})).json["state"], "paused");
    let person = fixture.desktop.person();
    wait_until("the person resumes", || {
        if let Some(resume) = person.find_button(Colour::Green) {
            person.click(resume);
        }
        !agent.observe(json!({})).is_error
    });
}

#[test]
fn revoking_a_machine_fences_it_and_proves_nothing() {
    let mut fixture = Fixture::lending("full");
    let mut agent = fixture.agent("full");
    let (call, _) = fixture.begin_shift_drag(&mut agent);
    assert_eq!(fixture.hub.run(&["machines", "revoke", "pc"]).status, 3);
    fixture.wait_for_release();
    assert_eq!(agent.finish(call).json["receipt"]["status"], "unknown");
    assert_eq!(fixture.join.wait_for(|event| event["event"] == "error")["reason"], "unauthorized");
    let status = fixture.join.wait_for(|event| event["event"] == "exit")["status"].clone();
    assert_eq!(status["running"], false);
    assert_eq!(status["registered"], false);
    assert_eq!(status["quiescent"], true);
    assert!(fixture.pc.run(&["join"]).stderr.contains("revoked"));

    fixture.join =
        fixture.pc.join(Some(&fixture.desktop), &[&fixture.hub.invite("pc", &[]), "--screen", "full"]);
    fixture.hub.mcp(&[]).call("computer_session", start_arguments("observe")).fails_with("quarantined");
    let generation = fixture.hub.session_status(&agent.session)["generation"].to_string();
    let sentence = format!("ACKNOWLEDGE UNVERIFIED CLEANUP {}", agent.session);
    let word = fixture.hub.json(&[
        "reconcile",
        &agent.session,
        "--generation",
        &generation,
        "--acknowledgment",
        &sentence,
    ]);
    assert_eq!(word["sessions"][0]["cleanup"]["complete"], false);
    fixture.agent("observe");
}
