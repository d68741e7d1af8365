//! A seeded simulation: the real host meets one fault after another, and the invariants are checked after each.
//!
//! `HANDRAIL_FAULTS` sets how many faults there are, and `HANDRAIL_SEED` the seed.

use std::thread;

use fastrand::Rng;
use handrail_contract::{InputOutcome, Reason, Reply, SessionState};
use handrail_core::{RecoveryAction, Token};
use handrail_desktop::{Monitor, Point, Rect, SeatEvent};
use handrail_host::Call;
use serde_json::{Value, json};

use crate::support::agent::{Agent, observation_id, receipt, session_id};
use crate::support::editor::typed;
use crate::support::host::TestHost;

/// How many hosts run at once. Each spends much of its time waiting for its screen to settle.
const PARALLEL_HOSTS: u64 = 8;
/// How many faults a host meets before a new one takes its place.
const FAULTS_PER_HOST: u64 = 500;
/// The text that every act types.
const TEXT: &str = "abcdef";

/// Something that goes wrong, or that the owner does.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Stop,
    StopShortcut,
    Pause,
    Disable,
    Cancel,
    PersonMoves,
    ScreenLocked,
    IndicatorLost,
    GuardianKilled,
}

/// Every fault. Each ends the input of an act that is running.
const FAULTS: [Fault; 9] = [
    Fault::Stop,
    Fault::StopShortcut,
    Fault::Pause,
    Fault::Disable,
    Fault::Cancel,
    Fault::PersonMoves,
    Fault::ScreenLocked,
    Fault::IndicatorLost,
    Fault::GuardianKilled,
];

/// A host with one session, and what must hold of them after the faults so far.
struct World {
    host: TestHost,
    /// The reply whose observation the last act was aimed by.
    observed: Reply,
    /// What the editor has received.
    typed: String,
    /// The owner has stopped the client, and has not resumed it.
    is_barred: bool,
    /// The session may neither see nor act.
    is_fenced: bool,
    /// The faults that this session has met.
    faults: Vec<Fault>,
}

impl World {
    /// Makes a fault happen. `call` is the latest act's.
    fn inject(&self, fault: Fault, call: &Call) {
        let host = &self.host;
        match fault {
            Fault::Stop => drop(host.stop_all()),
            Fault::StopShortcut => host.screen.emit(SeatEvent::StopShortcut),
            Fault::Pause => drop(host.pause_all()),
            Fault::Disable => drop(host.host.owner.set_enabled(false).unwrap()),
            Fault::Cancel => host.host.cancel(call),
            Fault::PersonMoves => host.screen.person().move_pointer(Point { x: 5, y: 5 }),
            Fault::ScreenLocked => host.screen.person().set_locked(true),
            Fault::IndicatorLost => host.screen.emit(SeatEvent::PanelLost),
            Fault::GuardianKilled => host.screen.kill_guardian(),
        }
    }

    /// Returns the arguments of the act on the last observation.
    fn act_arguments(&self, text: &str) -> Value {
        let actions = json!([{"action": "type", "text": text}]);
        json!({"session": self.observed.session, "observation": observation_id(&self.observed), "actions": actions, "image": false})
    }

    /// Starts an act, and injects the fault while its `nth` key is down. No later key may arrive.
    fn interrupt_act(&mut self, fault: Fault, nth: usize) {
        let screen = &self.host.screen;
        let agent = self.host.agent(self.host.begin_call());
        let revocations = screen.read(|state| state.revocations);
        let reply = thread::scope(|scope| {
            let gate = screen.pause_at_key(nth);
            let acting = scope.spawn(|| agent.call_tool("computer_act", self.act_arguments(TEXT)));
            gate.wait_until_reached();
            let injecting = scope.spawn(|| self.inject(fault, &agent.call));
            if fault == Fault::GuardianKilled {
                injecting.join().unwrap();
            } else {
                screen.wait_until(|state| state.revocations > revocations);
            }
            gate.open();
            acting.join().unwrap()
        });
        assert_eq!(receipt(&reply).input_outcome, InputOutcome::ReleasedVerified, "{fault:?}");
        self.typed += &TEXT[..nth];
        self.is_barred = matches!(fault, Fault::Stop | Fault::StopShortcut);
        self.is_fenced = fault != Fault::Cancel;
    }

    /// Injects a fault while no act runs.
    fn inject_between_acts(&mut self, fault: Fault) {
        let was_open = matches!(
            self.host.status(&self.observed).state,
            Some(SessionState::Active | SessionState::Paused)
        );
        self.inject(fault, &self.host.begin_call());
        let is_heard =
            was_open && !matches!(fault, Fault::Cancel | Fault::PersonMoves | Fault::GuardianKilled);
        self.is_barred |= is_heard && matches!(fault, Fault::Stop | Fault::StopShortcut);
        self.is_fenced |= is_heard;
    }

    /// Checks that nothing runs twice, nothing is held, a fenced session sees nothing, and a stopped client starts nothing.
    fn check_invariants(&self) {
        let host = &self.host;
        assert!(receipt(&host.call_tool("computer_act", self.act_arguments(TEXT))).duplicate);
        if self.is_fenced {
            let other_act = host.call_tool("computer_act", self.act_arguments("x"));
            assert_eq!(receipt(&other_act).input_outcome, InputOutcome::NotDispatched);
            assert!(other_act.observation.is_none());
        }
        if self.is_barred {
            assert!(matches!(host.try_start(json!({})).reason, Some(Reason::UserStopped | Reason::Disabled)));
        }
        // A cleanup replaces a dead guardian once. If that one is killed too, nothing is proven.
        let kills = self.faults.iter().filter(|fault| **fault == Fault::GuardianKilled).count();
        let is_quarantined = host.status(&self.observed).state == Some(SessionState::Quarantined);
        assert!(!is_quarantined || kills >= 2, "quarantined after {:?}", self.faults);
        assert_eq!(typed(&host.screen), self.typed);
        assert_eq!(host.screen.read(|state| state.held.clone()), []);
    }

    /// Has the owner undo what the faults did, and the agent start a new session.
    fn recover(&mut self) {
        let host = &self.host;
        let ended =
            host.call_tool("computer_session", json!({"op": "stop", "session": self.observed.session}));
        if ended.state == Some(SessionState::Quarantined) {
            let generation = ended.generation.unwrap();
            host.host
                .recovery
                .apply(&Token::owner(), &session_id(&ended), generation, &RecoveryAction::Release)
                .unwrap();
        }
        host.screen.person().set_locked(false);
        host.host.owner.set_enabled(true).unwrap();
        host.resume_all();
        self.observed = host.start_attached();
        self.faults.clear();
    }
}

/// Runs one host through this many faults.
fn simulate(seed: u64, faults: u64) {
    let mut random = Rng::with_seed(seed);
    let host = TestHost::unattended();
    host.screen
        .person()
        .set_monitors(vec![Monitor { name: "SMALL".into(), area: Rect::new(0, 0, 480, 360) }]);
    let observed = host.start_attached();
    let mut world = World {
        host,
        observed,
        typed: String::new(),
        is_barred: false,
        is_fenced: false,
        faults: Vec::new(),
    };
    for number in 0..faults {
        let fault = FAULTS[random.usize(..FAULTS.len())];
        if number > 0 && random.usize(..8) > 0 {
            world.inject_between_acts(fault);
        } else {
            world.recover();
            world.interrupt_act(fault, random.usize(1..TEXT.len()));
        }
        world.faults.push(fault);
        world.check_invariants();
    }
}

/// Reads a number from the environment.
fn setting(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |text| text.parse().expect("it is a number"))
}

#[test]
fn the_invariants_hold_after_every_fault() {
    let faults = setting("HANDRAIL_FAULTS", 400).div_ceil(PARALLEL_HOSTS);
    let seed = setting("HANDRAIL_SEED", 1);
    thread::scope(|scope| {
        for lane in 0..PARALLEL_HOSTS {
            scope.spawn(move || {
                for done in (0..faults).step_by(FAULTS_PER_HOST as usize) {
                    let host_seed = (seed << 40) + done * PARALLEL_HOSTS + lane;
                    println!("a host starts with seed {host_seed}");
                    simulate(host_seed, FAULTS_PER_HOST.min(faults - done));
                }
            });
        }
    });
}
