//! One run: start an act, inject a fault, and check what the X server and the probe saw.

use std::thread::sleep;
use std::time::{Duration, Instant};

use handrail_testkit::processes::{Process, Signal};
use handrail_testkit::{McpAgent, Probe, XServer, typing};
use rustix::process::{Pid, Resource, Rlimit, prlimit};
use serde_json::{Value, json};

use crate::fixture::Fixture;
use crate::plan::{Fault, FaultSignal, Moment, SignalTarget, Trial};
use crate::verdict::{Verdict, Violation};

/// How soon after a fault every key and button must be up.
const MAX_RELEASE_TIME: Duration = Duration::from_secs(3);

/// How long a freeze lasts that is meant to end before any of Handrail's timeouts.
const SHORT_FREEZE: Duration = Duration::from_millis(300);

/// Handrail's processes in one session.
struct SessionProcesses {
    client: Process,
    service: Process,
    guardian: Process,
}

/// Runs one trial, and returns the violations that it found.
pub fn run(fixture: &mut Fixture, trial: Trial) -> Verdict {
    let mut agent = fixture.start_session();
    let keymap = fixture.x_server.keymap();
    let devices = fixture.x_server.devices();
    let service = fixture.instance.service().unwrap();
    let guardian = service.descendant(1, "guardian");
    let processes = SessionProcesses { client: agent.mcp.process(), service, guardian };

    let act = agent.act_arguments(build_actions(trial, &agent));
    let call = agent.mcp.begin("computer_act", act.clone());
    wait_for_moment(fixture, trial);
    inject_fault(fixture, trial, &processes);

    let mut verdict = Verdict::default();
    let both_killed = trial.fault == Fault::Signal(SignalTarget::Both, FaultSignal::Kill);
    let client_ended =
        matches!(trial.fault, Fault::Signal(SignalTarget::Client, FaultSignal::Kill | FaultSignal::Term));
    // The release is timed on another thread, so that a receipt is checked as it arrives, and not once the keys are up.
    let mut is_false_release = false;
    std::thread::scope(|threads| {
        let timer = threads.spawn(|| {
            // With both killed, no process is left to release anything.
            let release_time = if both_killed { Duration::ZERO } else { time_release(&fixture.x_server) };
            processes.client.signal(Signal::CONT);
            processes.service.signal(Signal::CONT);
            release_time
        });
        if !client_ended {
            let says_released = agent.finish(call).json["receipt"]["input_outcome"] == "released_verified";
            is_false_release = says_released && fixture.x_server.held_count() > 0;
        }
        verdict.release_time = timer.join().unwrap();
    });
    verdict.require(verdict.release_time < MAX_RELEASE_TIME, Violation::HeldTooLong);
    verdict.require(!is_false_release, Violation::FalseRelease);

    match trial.fault {
        Fault::Signal(SignalTarget::Service | SignalTarget::Both, FaultSignal::Kill | FaultSignal::Term) => {
            processes.service.wait_until_gone();
        }
        Fault::FullDisk => set_file_size_limit(&processes.service, None),
        _ => {}
    }

    fixture.ensure_service();
    let receipt = fixture.instance.mcp(&[]).call("computer_act", act).json["receipt"].clone();
    verdict.require(receipt["duplicate"] == true, Violation::LostReceipt);
    let must_be_quarantined = both_killed && receipt["status"] == "unknown";
    close_session(fixture, &agent.session, must_be_quarantined, &mut verdict);

    check_received_input(&mut fixture.probe, trial.moment, &mut verdict);
    let is_restored = fixture.x_server.keymap() == keymap && fixture.x_server.devices() == devices;
    verdict.require(is_restored, Violation::KeymapOrDevices);
    verdict
}

/// Returns the text that the act for this moment enters if nothing interrupts it.
fn expected_text(moment: Moment) -> String {
    match moment {
        Moment::Typing => "abcdefghij".repeat(40),
        Moment::KeymapChange => ('一'..).take(200).collect(),
        Moment::BeforeResult => "ab".into(),
        Moment::HeldKey | Moment::Drag => String::new(),
    }
}

/// Returns the batch of actions that the trial's fault is injected into.
fn build_actions(trial: Trial, agent: &McpAgent) -> Value {
    let hold_ms = if trial.fault.must_interrupt() { 10_000 } else { 1_000 };
    let [x, y] = agent.latest.centre("Canvas");
    match trial.moment {
        Moment::HeldKey => json!([{"action": "key", "keys": "shift", "ms": hold_ms}]),
        Moment::Drag => {
            json!([{"action": "drag", "path": [[x - 100, y], [x + 100, y]], "modifiers": ["shift"], "ms": hold_ms}])
        }
        Moment::BeforeResult => json!([
            {"action": "key", "keys": "a"},
            {"action": "wait", "ms": 1_000},
            {"action": "key", "keys": "b"},
        ]),
        Moment::Typing | Moment::KeymapChange => typing(&expected_text(trial.moment)),
    }
}

/// Waits until the running act has reached the trial's moment.
fn wait_for_moment(fixture: &mut Fixture, trial: Trial) {
    match trial.moment {
        Moment::Drag => {
            fixture.probe.wait_for("button_down");
        }
        Moment::BeforeResult => {
            fixture.probe.wait_for("key_up");
        }
        Moment::HeldKey => fixture.wait_for_keys(1),
        Moment::Typing | Moment::KeymapChange => fixture.wait_for_keys(trial.keys_before_fault),
    }
}

/// Injects the trial's fault. A freeze of the X server or the application has ended when this returns.
fn inject_fault(fixture: &mut Fixture, trial: Trial, processes: &SessionProcesses) {
    let SessionProcesses { client, service, guardian } = processes;
    let freeze_time = |long_ms| if trial.is_long { Duration::from_millis(long_ms) } else { SHORT_FREEZE };
    match trial.fault {
        Fault::Signal(SignalTarget::Client, signal) => client.signal(signal.to_signal()),
        Fault::Signal(SignalTarget::Service, signal) => service.signal(signal.to_signal()),
        Fault::Signal(SignalTarget::Guardian, signal) => guardian.signal(signal.to_signal()),
        Fault::Signal(SignalTarget::Both, FaultSignal::Stop) => {
            // While both are stopped, nothing can release. So the time counts from when one of them runs again.
            service.signal(Signal::STOP);
            guardian.signal(Signal::STOP);
            sleep(SHORT_FREEZE);
            let continued = if trial.is_long { service } else { guardian };
            continued.signal(Signal::CONT);
        }
        Fault::Signal(SignalTarget::Both, signal) => {
            // Both are stopped meanwhile, so that neither sees the other end first.
            for signal in [Signal::STOP, signal.to_signal(), Signal::CONT] {
                guardian.signal(signal);
                service.signal(signal);
            }
        }
        Fault::FrozenServer => freeze(&fixture.desktop.server, freeze_time(9_000)),
        Fault::FrozenApp => freeze(&fixture.probe.process, freeze_time(5_500)),
        Fault::FocusStolen => fixture.probe.run_until("open_other", json!([]), "other_focused"),
        Fault::PersonInput => fixture.desktop.person().move_to([900, 700]),
        Fault::FullDisk => set_file_size_limit(service, Some(0)),
    }
}

/// Stops a process for this long, and then lets it continue.
fn freeze(process: &Process, duration: Duration) {
    process.signal(Signal::STOP);
    sleep(duration);
    process.signal(Signal::CONT);
}

/// Limits the size of the files that a process may write. With 0 every write fails, as on a full disk.
///
/// The guardian gets no limit, since its ledger needs no new room on a full disk either.
fn set_file_size_limit(process: &Process, bytes: Option<u64>) {
    prlimit(Pid::from_raw(process.pid), Resource::Fsize, Rlimit { current: bytes, maximum: None }).unwrap();
}

/// Returns how long it takes until no key or button is down. It gives up after twice the time allowed.
fn time_release(x_server: &XServer) -> Duration {
    let start = Instant::now();
    while x_server.held_count() > 0 && start.elapsed() < 2 * MAX_RELEASE_TIME {
        sleep(Duration::from_millis(5));
    }
    start.elapsed()
}

/// Stops the session, and clears its quarantine as `handrail status` would tell an owner to.
fn close_session(fixture: &Fixture, session: &str, must_be_quarantined: bool, verdict: &mut Verdict) {
    let instance = &fixture.instance;
    let mut status = instance.run(&["stop", session, "--json"]).json()["sessions"][0].clone();
    verdict.was_quarantined = status["state"] == "quarantined";
    let generation = status["generation"].to_string();
    let run_remedy = |remedy| instance.run(&[remedy, session, "--generation", &generation, "--json"]).json();
    if must_be_quarantined {
        let needs_release =
            verdict.was_quarantined && run_remedy("recover")["reason"] == "recovery_unavailable";
        verdict.require(needs_release, Violation::Recovery);
    }
    if verdict.was_quarantined {
        status = run_remedy("release")["sessions"][0].clone();
        verdict.require(status["cleanup"]["resolution"] == "release_verified", Violation::Recovery);
    }
    let is_closed = status["state"] == "closed";
    verdict.require(is_closed, Violation::Recovery);
    if is_closed {
        verdict.require(fixture.x_server.held_count() == 0, Violation::FalseRelease);
    }
}

/// Checks that no input reached the probe twice, and that no key reached another window.
fn check_received_input(probe: &mut Probe, moment: Moment, verdict: &mut Verdict) {
    let note = probe.state()["note"].as_str().unwrap().to_owned();
    let keys = probe.logged("key_down");
    let button_presses = probe.logged("button_down").len();
    let text = expected_text(moment);
    // An act without text holds Shift, which is one key.
    let max_keys = text.chars().count().max(1);
    verdict.require(
        text.starts_with(&note) && button_presses <= 1 && keys.len() <= max_keys,
        Violation::RanTwice,
    );
    verdict.require(keys.iter().all(|key| key["window"] == "Probe"), Violation::WrongWindow);
}
