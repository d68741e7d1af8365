//! One run: start an act, inject a fault, and check what the display server and the probe saw.

use std::sync::mpsc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use handrail_testkit::processes::{Process, Signal};
use handrail_testkit::{McpAgent, Probe, Reply, typing, wait_until};
use serde_json::{Value, json};

use crate::ailment::{Ailing, Ailment};
use crate::fixture::{Display, Fixture};
use crate::plan::{Fault, FaultSignal, Moment, Setting, SignalTarget, Trial};
use crate::verdict::{Verdict, Violation};

/// How soon after a fault every key and button must be up.
const MAX_RELEASE_TIME: Duration = Duration::from_secs(3);

/// How long a freeze lasts that is meant to end before any of Handrail's timeouts.
const SHORT_FREEZE: Duration = Duration::from_millis(300);

/// How soon `handrail stop` must answer, however unwell the machine is.
const MAX_STOP_TIME: Duration = Duration::from_secs(4);

/// The fault after which no process is left to release anything.
const BOTH_KILLED: Fault = Fault::Signal(SignalTarget::Both, FaultSignal::Kill);

/// Handrail's processes in one session.
struct SessionProcesses {
    client: Process,
    service: Process,
    guardian: Process,
    /// The service that the client calls: the hub's, if there is one.
    front_service: Process,
}

/// Runs one trial, and returns the violations that it found.
pub fn run(fixture: &mut Fixture, trial: Trial) -> Verdict {
    let input_setup = fixture.input_setup();
    let mut agent = fixture.start_session();
    let service = fixture.instance.service().unwrap();
    let guardian = service.descendant(1, "guardian");
    let front_service = fixture.front().service().unwrap();
    let processes = SessionProcesses { client: agent.mcp.process(), service, guardian, front_service };

    let act = agent.act_arguments(build_actions(trial, &agent));
    let call = agent.mcp.begin("computer_act", act.clone());
    wait_for_moment(fixture, trial);
    let mut verdict = Verdict::default();
    let ailing = inject_fault(fixture, trial, &processes);
    if matches!(trial.fault, Fault::Stop | Fault::StopWhileUnwell(_)) {
        check_stop(fixture, &mut verdict);
    }
    watch_release(fixture, trial, &processes, || agent.finish(call), &mut verdict);
    if trial.fault == Fault::Unwell(Ailment::RewrittenConfig) {
        agent.act(json!([{"action": "press", "name": "OK"}]));
        fixture.probe.state();
        verdict.require(fixture.probe.logged("pressed").is_empty(), Violation::PolicyLifted);
    }
    drop(ailing);

    match trial.fault {
        Fault::Signal(SignalTarget::Service | SignalTarget::Both, FaultSignal::Kill | FaultSignal::Term) => {
            processes.service.wait_until_gone();
        }
        // The file is gone if the panic has come, and the service may be about to end for it.
        Fault::Panic if std::fs::remove_file(fixture.panic_file()).is_err() => sleep(SHORT_FREEZE),
        Fault::Panic => verdict.was_spared = true,
        _ => {}
    }

    fixture.ensure_service();
    let receipt = fixture.front().mcp(&[]).call("computer_act", act).json["receipt"].clone();
    verdict.require(receipt["duplicate"] == true, Violation::LostReceipt);
    let must_be_quarantined = trial.fault == BOTH_KILLED && receipt["status"] == "unknown";
    close_session(fixture, &agent.session, must_be_quarantined, &mut verdict);

    check_received_input(&mut fixture.probe, trial.moment, &mut verdict);
    verdict.require(fixture.input_setup() == input_setup, Violation::KeymapOrDevices);
    verdict
}

/// Runs `handrail stop`, and checks that it answers in time, with a clean end, and with nothing held.
fn check_stop(fixture: &mut Fixture, verdict: &mut Verdict) {
    let started = Instant::now();
    let stopped = fixture.front().run(&["stop", "--json"]);
    let is_prompt = started.elapsed() < MAX_STOP_TIME;
    let is_clean = stopped.json()["sessions"]
        .as_array()
        .is_some_and(|all| all.iter().all(|one| one["state"] == "closed"));
    if !is_prompt || !is_clean {
        println!("`stop` took {:?}: {stopped:?}", started.elapsed());
    }
    verdict.require(is_prompt && is_clean && !fixture.is_anything_held(), Violation::FailedStop);
}

/// Times how long it takes until nothing is held, and checks the act's receipt against the display as soon as it arrives.
fn watch_release(
    fixture: &mut Fixture,
    trial: Trial,
    processes: &SessionProcesses,
    wait_for_reply: impl FnOnce() -> Reply + Send,
    verdict: &mut Verdict,
) {
    let client_ended =
        matches!(trial.fault, Fault::Signal(SignalTarget::Client, FaultSignal::Kill | FaultSignal::Term));
    let says_released = |reply: Reply| reply.json["receipt"]["input_outcome"] == "released_verified";
    let started = Instant::now();
    let (sender, replies) = mpsc::channel();
    std::thread::scope(|threads| {
        threads.spawn(move || {
            if !client_ended {
                sender.send(wait_for_reply()).unwrap();
            }
        });
        // With both killed, no process is left to release anything.
        while trial.fault != BOTH_KILLED && started.elapsed() < 2 * MAX_RELEASE_TIME {
            let was_reported = replies.try_recv().is_ok_and(says_released);
            if !fixture.is_anything_held() {
                break;
            }
            verdict.require(!was_reported, Violation::FalseRelease);
            sleep(Duration::from_millis(5));
        }
        verdict.release_time = started.elapsed();
        processes.client.signal(Signal::CONT);
        processes.service.signal(Signal::CONT);
        if replies.recv().is_ok_and(says_released) {
            verdict.require(!fixture.is_anything_held(), Violation::FalseRelease);
        }
    });
    verdict.require(verdict.release_time < MAX_RELEASE_TIME, Violation::HeldTooLong);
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
        // These characters go through the input method there, and are no keys.
        Moment::KeymapChange if fixture.setting == Setting::Gnome => wait_until("the text arrives", || {
            fixture.probe.state()["note"].as_str().unwrap().chars().count() >= trial.keys_before_fault
        }),
        Moment::Typing | Moment::KeymapChange => fixture.wait_for_keys(trial.keys_before_fault),
    }
}

/// Injects the trial's fault. A freeze of the X server or the application has ended when this returns.
///
/// An ailment lasts until the result is dropped.
fn inject_fault(fixture: &mut Fixture, trial: Trial, processes: &SessionProcesses) -> Option<Ailing> {
    let SessionProcesses { client, service, guardian, front_service } = processes;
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
        Fault::FrozenServer => freeze(fixture.display_server(), freeze_time(9_000)),
        Fault::FrozenApp => freeze(&fixture.probe.process, freeze_time(5_500)),
        // GNOME sometimes denies a new window the focus while keys are being typed.
        Fault::FocusStolen if fixture.setting == Setting::Gnome => {
            fixture.probe.run("open_other", json!([]));
        }
        Fault::FocusStolen => fixture.probe.run_until("open_other", json!([]), "other_focused"),
        Fault::PersonInput => match &fixture.display {
            Display::X11(_, desktop) => desktop.person().move_to([900, 700]),
            Display::Sway(sway) => sway.person().move_to([900, 700]),
            Display::Gnome(person, _) => person.move_to([900, 700]),
        },
        Fault::Stop => {}
        Fault::Unwell(ailment) | Fault::StopWhileUnwell(ailment) if trial.is_long => {
            return Some(ailment.inflict(fixture.front(), front_service));
        }
        Fault::Unwell(ailment) | Fault::StopWhileUnwell(ailment) => {
            return Some(ailment.inflict(&fixture.instance, service));
        }
        Fault::Panic => {
            std::fs::write(fixture.panic_file(), (trial.keys_before_fault / 3).to_string()).unwrap()
        }
    }
    None
}

/// Stops a process for this long, and then lets it continue.
fn freeze(process: &Process, duration: Duration) {
    process.signal(Signal::STOP);
    sleep(duration);
    process.signal(Signal::CONT);
}

/// Stops the session, and clears its quarantine as `handrail status` would tell an owner to.
fn close_session(fixture: &mut Fixture, session: &str, must_be_quarantined: bool, verdict: &mut Verdict) {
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
        verdict.require(!fixture.is_anything_held(), Violation::FalseRelease);
        if let Some(hub) = &fixture.hub {
            wait_until("the hub has the lender's proof", || hub.session_status(session)["state"] == "closed");
        }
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
