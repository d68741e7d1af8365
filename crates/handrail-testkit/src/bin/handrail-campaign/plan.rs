//! Which fault is injected at which moment.

use std::hash::{DefaultHasher, Hash as _, Hasher as _};

use handrail_testkit::processes::Signal;

/// The signals that are sent as faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FaultSignal {
    Kill,
    Stop,
    Term,
}

/// Which of Handrail's processes is sent the signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SignalTarget {
    /// `handrail mcp`.
    Client,
    Service,
    Guardian,
    /// The service and the guardian together.
    Both,
}

/// A fault that the campaign injects while an act runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Signal(SignalTarget, FaultSignal),
    /// The X server stops responding for a while.
    FrozenServer,
    /// The application stops responding for a while.
    FrozenApp,
    /// Another window takes the focus.
    FocusStolen,
    /// The person moves the mouse.
    PersonInput,
    /// Every write of the service's fails.
    FullDisk,
}

/// What the act is doing when the fault is injected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Typing,
    HeldKey,
    Drag,
    /// Typing characters for which the keymap has to be changed.
    KeymapChange,
    /// Waiting between two keys, with nothing held and no result stored yet.
    BeforeResult,
}

/// The parameters of one run of the campaign.
#[derive(Clone, Copy, Debug)]
pub struct Trial {
    pub fault: Fault,
    pub moment: Moment,
    /// How many keys arrive before the fault, where the moment has many.
    pub keys_before_fault: usize,
    /// Whether a freeze outlasts Handrail's timeouts.
    pub is_long: bool,
}

impl FaultSignal {
    /// Returns the operating system's signal.
    pub fn to_signal(self) -> Signal {
        match self {
            Self::Kill => Signal::KILL,
            Self::Stop => Signal::STOP,
            Self::Term => Signal::TERM,
        }
    }
}

impl Fault {
    /// Returns whether Handrail must cut the input short. After any other fault, a hold runs its course.
    pub fn must_interrupt(self) -> bool {
        match self {
            Self::Signal(SignalTarget::Client, FaultSignal::Stop) => false,
            Self::Signal(..) | Self::PersonInput => true,
            Self::FrozenServer | Self::FrozenApp | Self::FocusStolen | Self::FullDisk => false,
        }
    }
}

const MOMENTS: [Moment; 5] =
    [Moment::Typing, Moment::HeldKey, Moment::Drag, Moment::KeymapChange, Moment::BeforeResult];

/// Returns all 17 faults.
fn all_faults() -> Vec<Fault> {
    let mut faults = Vec::new();
    for target in [SignalTarget::Client, SignalTarget::Service, SignalTarget::Guardian, SignalTarget::Both] {
        for signal in [FaultSignal::Kill, FaultSignal::Stop, FaultSignal::Term] {
            faults.push(Fault::Signal(target, signal));
        }
    }
    faults.extend([
        Fault::FrozenServer,
        Fault::FrozenApp,
        Fault::FocusStolen,
        Fault::PersonInput,
        Fault::FullDisk,
    ]);
    faults
}

/// Returns this many trials, which cycle through the faults and meet every pair of fault and moment once in 85.
pub fn generate_trials(count: usize, seed: u64) -> Vec<Trial> {
    let faults = all_faults();
    let first_moment = seed as usize % MOMENTS.len();
    let mut trials = Vec::new();
    for number in 0..count {
        let mut hasher = DefaultHasher::new();
        (seed, number).hash(&mut hasher);
        let random = hasher.finish() as usize;
        trials.push(Trial {
            fault: faults[number % faults.len()],
            moment: MOMENTS[(first_moment + number) % MOMENTS.len()],
            keys_before_fault: 1 + random % 60,
            is_long: (random / 60).is_multiple_of(3),
        });
    }
    trials
}
