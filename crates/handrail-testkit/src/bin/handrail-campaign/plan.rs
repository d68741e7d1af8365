//! Which fault is injected at which moment.

use std::hash::{DefaultHasher, Hash as _, Hasher as _};

use handrail_testkit::processes::Signal;

use crate::ailment::Ailment;

/// Where the campaign runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    X11,
    Sway,
    /// GNOME on Wayland, with Handrail's extension and a person who consents to each run.
    Gnome,
    /// An X11 display that is lent to a hub, which the agent calls.
    Hub,
    /// X11, with panics as the only fault. It needs a debug build of Handrail.
    Panics,
}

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
    /// The owner runs `handrail stop`.
    Stop,
    /// The machine is unwell, and the act runs its course.
    Unwell(Ailment),
    /// The machine is unwell, and then the owner runs `handrail stop`.
    StopWhileUnwell(Ailment),
    /// Whichever of the service's threads makes a certain later use of the rules panics.
    Panic,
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
    /// Whether a freeze outlasts Handrail's timeouts. With a hub, also whether the hub is the one that is unwell.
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
            Self::Signal(..) | Self::PersonInput | Self::Stop | Self::StopWhileUnwell(_) => true,
            Self::FrozenServer | Self::FrozenApp | Self::FocusStolen | Self::Unwell(_) | Self::Panic => false,
        }
    }
}

const MOMENTS: [Moment; 5] =
    [Moment::Typing, Moment::HeldKey, Moment::Drag, Moment::KeymapChange, Moment::BeforeResult];

/// Returns the faults that are injected in a setting.
fn faults_for(setting: Setting) -> Vec<Fault> {
    let targets: &[SignalTarget] = match setting {
        Setting::Panics => return vec![Fault::Panic],
        Setting::Hub => &[SignalTarget::Client, SignalTarget::Guardian],
        _ => &[SignalTarget::Client, SignalTarget::Service, SignalTarget::Guardian, SignalTarget::Both],
    };
    let mut faults = Vec::new();
    for target in targets {
        for signal in [FaultSignal::Kill, FaultSignal::Stop, FaultSignal::Term] {
            faults.push(Fault::Signal(*target, signal));
        }
    }
    if setting == Setting::Gnome {
        // Each run needs consent, which is slow, so the ailments are left to the other settings.
        faults.extend([Fault::FocusStolen, Fault::PersonInput, Fault::Stop]);
        return faults;
    }
    // On sway the probe judges what is held, which it cannot while it is frozen or has lost the focus.
    if setting != Setting::Sway {
        faults.extend([Fault::FrozenServer, Fault::FrozenApp, Fault::FocusStolen, Fault::PersonInput]);
    }
    faults.extend(Ailment::ALL.map(Fault::Unwell));
    faults.extend(Ailment::ALL.map(Fault::StopWhileUnwell));
    faults
}

/// Returns this many trials, which cycle through the faults. Five cycles meet every pair of fault and moment.
pub fn generate_trials(setting: Setting, count: usize, seed: u64) -> Vec<Trial> {
    let faults = faults_for(setting);
    let first_moment = seed as usize % MOMENTS.len();
    let mut trials = Vec::new();
    for number in 0..count {
        let mut hasher = DefaultHasher::new();
        (seed, number).hash(&mut hasher);
        let random = hasher.finish() as usize;
        trials.push(Trial {
            fault: faults[number % faults.len()],
            moment: MOMENTS[(first_moment + number % faults.len() + number / faults.len()) % MOMENTS.len()],
            keys_before_fault: 1 + random % 60,
            is_long: (random / 60).is_multiple_of(3),
        });
    }
    trials
}
