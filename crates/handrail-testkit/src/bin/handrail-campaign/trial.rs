//! One run: begin an act, strike, and judge what the X server and the probe saw.

use std::thread::sleep;
use std::time::{Duration, Instant};

use handrail_testkit::Agent;
use handrail_testkit::processes::{Process, Signal};
use rustix::process::{Pid, Resource, Rlimit, prlimit};
use serde_json::{Value, json};

use crate::bench::Bench;
use crate::plan::{Blow, Fault, Moment, Trial, Victim};

const RELEASE_TIME: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breach {
    FalseRelease,
    HeldTooLong,
    RanTwice,
    WrongWindow,
    LostReceipt,
    KeymapOrDevices,
    Recovery,
}

#[derive(Default)]
pub struct Verdict {
    pub faults: Vec<Breach>,
    pub was_quarantined: bool,
    pub slowest_release: Duration,
}

impl Verdict {
    fn require(&mut self, holds: bool, breach: Breach) {
        self.faults.extend((!holds).then_some(breach));
    }
}

fn text_for(moment: Moment) -> String {
    match moment {
        Moment::Typing => "abcdefghij".repeat(40),
        Moment::KeymapChange => ('一'..).take(200).collect(),
        Moment::BeforeResult => "ab".into(),
        Moment::HeldKey | Moment::Drag => String::new(),
    }
}

fn actions_for(trial: Trial, agent: &Agent) -> Value {
    let (ms, [x, y]) =
        (if trial.fault.must_interrupt() { 10_000 } else { 1_000 }, agent.seen.centre("Canvas"));
    match trial.moment {
        Moment::HeldKey => json!([{"action": "key", "keys": "shift", "ms": ms}]),
        Moment::Drag => {
            json!([{"action": "drag", "path": [[x - 100, y], [x + 100, y]], "modifiers": ["shift"], "ms": ms}])
        }
        Moment::BeforeResult => {
            json!([{"action": "key", "keys": "a"}, {"action": "wait", "ms": 1_000}, {"action": "key", "keys": "b"}])
        }
        moment => json!([{"action": "type", "text": text_for(moment)}]),
    }
}

/// Every write then fails, as on a full disk. The guardian's ledger needs no new room on one either.
fn limit_writes(service: &Process, bytes: Option<u64>) {
    prlimit(Pid::from_raw(service.pid), Resource::Fsize, Rlimit { current: bytes, maximum: None }).unwrap();
}

impl Bench {
    pub fn run(&mut self, trial: Trial) -> Verdict {
        let mut agent = self.begin_session();
        let (keymap, devices) = (self.x.keymap(), self.x.devices());
        let service = self.rig.service().unwrap();
        let guardian = service.descendant(1, "guardian");
        let act = agent.act_arguments(actions_for(trial, &agent));
        let call = agent.mcp.begin("computer_act", act.clone());
        match trial.moment {
            Moment::Drag => _ = self.probe.wait_for("button_down"),
            Moment::HeldKey => _ = self.probe.wait_for("key_down"),
            Moment::BeforeResult => _ = self.probe.wait_for("key_up"),
            _ => (0..trial.keys_first).for_each(|_| _ = self.probe.wait_for("key_down")),
        }

        let (mut verdict, client) = (Verdict::default(), agent.mcp.process());
        self.strike(trial, &client, &service, &guardian);
        let both_died = trial.fault == Fault::Signal(Victim::Both, Blow::Kill);
        let has_client = !matches!(trial.fault, Fault::Signal(Victim::Client, Blow::Kill | Blow::Term));
        // Side by side, so that a receipt is judged as it comes, and not once the keys are up.
        let (took, is_false) = std::thread::scope(|threads| {
            let timing = threads.spawn(|| {
                let struck = Instant::now();
                while !both_died && self.x.held() > 0 && struck.elapsed() < 2 * RELEASE_TIME {
                    sleep(Duration::from_millis(5));
                }
                let took = struck.elapsed();
                [&client, &service].into_iter().for_each(|process| process.signal(Signal::CONT));
                took
            });
            let says_released =
                has_client && agent.finish(call).json["receipt"]["input_outcome"] == "released_verified";
            let is_false = says_released && self.x.held() > 0;
            (timing.join().unwrap(), is_false)
        });
        verdict.slowest_release = took;
        verdict.require(took < RELEASE_TIME, Breach::HeldTooLong);
        verdict.require(!is_false, Breach::FalseRelease);
        match trial.fault {
            Fault::Signal(Victim::Service | Victim::Both, Blow::Kill | Blow::Term) => {
                service.wait_until_gone()
            }
            Fault::FullDisk => limit_writes(&service, None),
            _ => {}
        }

        self.serve();
        let receipt = self.rig.mcp(&[]).call("computer_act", act).json["receipt"].clone();
        verdict.require(receipt["duplicate"] == true, Breach::LostReceipt);
        self.close(&agent.session, both_died && receipt["status"] == "unknown", &mut verdict);

        let note = self.probe.state()["note"].as_str().unwrap().to_owned();
        let (keys, presses) = (self.probe.logged("key_down"), self.probe.logged("button_down").len());
        let most_keys = text_for(trial.moment).chars().count().max(1);
        verdict.require(
            text_for(trial.moment).starts_with(&note) && presses <= 1 && keys.len() <= most_keys,
            Breach::RanTwice,
        );
        verdict.require(keys.iter().all(|key| key["window"] == "Probe"), Breach::WrongWindow);
        verdict.require(self.x.keymap() == keymap && self.x.devices() == devices, Breach::KeymapOrDevices);
        verdict
    }

    /// The sleeps here are how long a fault lasts.
    fn strike(&mut self, trial: Trial, client: &Process, service: &Process, guardian: &Process) {
        let freeze = |frozen: &[&Process], long| {
            frozen.iter().for_each(|process| process.signal(Signal::STOP));
            sleep(Duration::from_millis(if trial.is_long { long } else { 300 }));
            frozen.iter().for_each(|process| process.signal(Signal::CONT));
        };
        let signal_of = |blow| match blow {
            Blow::Kill => Signal::KILL,
            Blow::Stop => Signal::STOP,
            Blow::Term => Signal::TERM,
        };
        match trial.fault {
            Fault::Signal(Victim::Client, blow) => client.signal(signal_of(blow)),
            Fault::Signal(Victim::Service, blow) => service.signal(signal_of(blow)),
            Fault::Signal(Victim::Guardian, blow) => guardian.signal(signal_of(blow)),
            // While both are stopped neither lives. The time counts from when one of them runs again.
            Fault::Signal(Victim::Both, Blow::Stop) => {
                [service, guardian].into_iter().for_each(|process| process.signal(Signal::STOP));
                sleep(Duration::from_millis(300));
                if trial.is_long { service } else { guardian }.signal(Signal::CONT);
            }
            Fault::Signal(Victim::Both, blow) => {
                // Held still meanwhile, so that neither sees the other go first.
                for signal in [Signal::STOP, signal_of(blow), Signal::CONT] {
                    [guardian, service].into_iter().for_each(|process| process.signal(signal));
                }
            }
            Fault::FrozenServer => freeze(&[&self.desk.server], 9_000),
            Fault::FrozenApp => freeze(&[&self.probe.process], 5_500),
            Fault::FocusThief => self.probe.run_until("open_other", json!([]), "other_focused"),
            Fault::Person => self.desk.person().move_to([900, 700]),
            Fault::FullDisk => limit_writes(service, Some(0)),
        }
    }

    /// Stops the session, and clears its quarantine as `status` would tell an owner to.
    fn close(&self, session: &str, must_be_quarantined: bool, verdict: &mut Verdict) {
        let mut status = self.rig.run(&["stop", session, "--json"]).json()["sessions"][0].clone();
        verdict.was_quarantined = status["state"] == "quarantined";
        let generation = status["generation"].to_string();
        let apply = |remedy| self.rig.run(&[remedy, session, "--generation", &generation, "--json"]).json();
        if must_be_quarantined {
            verdict.require(
                verdict.was_quarantined && apply("recover")["reason"] == "recovery_unavailable",
                Breach::Recovery,
            );
        }
        if verdict.was_quarantined {
            status = apply("release")["sessions"][0].clone();
            verdict.require(status["cleanup"]["resolution"] == "release_verified", Breach::Recovery);
        }
        verdict.require(status["state"] == "closed", Breach::Recovery);
        verdict.require(status["state"] != "closed" || self.x.held() == 0, Breach::FalseRelease);
    }
}
