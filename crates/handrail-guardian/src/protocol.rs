//! What the service and its guardian say to each other, one JSON object a line. Both are the same binary.

use std::time::Duration;

use handrail_contract::{Button, Key, Refusal};
use handrail_desktop::{Point, Surface, WindowKey};
use serde::{Deserialize, Serialize};

/// While a job runs, the service renews it this often.
pub const RENEWAL: Duration = Duration::from_millis(250);
/// Either side gives the other up after this much silence.
pub const SILENCE: Duration = Duration::from_millis(2_000);

#[derive(Debug, Serialize, Deserialize)]
pub enum Command {
    /// `number` tells this job's ledger entries from an earlier one's.
    Run {
        lease: u64,
        number: u64,
        job: Job,
    },
    /// Ends this lease's job, and refuses one of its that is still on its way.
    Revoke {
        lease: u64,
    },
    Renew,
    /// Asks for [`Inspection`], which come once no job runs.
    Inspect {
        number: u64,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Notice {
    Alive,
    /// Unasked, where only the guardian can tell the person's input from its own.
    PersonActive,
    /// Each with the number of what it answers, since the service may have stopped waiting for that.
    Finished(u64, Report),
    Inspected(u64, Inspection),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Job {
    /// `keys` are pressed one after another.
    Type {
        window: WindowKey,
        keys: Vec<Key>,
    },
    /// `keys` are pressed together.
    Chord {
        window: WindowKey,
        keys: Vec<Key>,
        repeat: u32,
        hold: Duration,
    },
    Pointer {
        spot: PointerSpot,
        modifiers: Vec<Key>,
        gesture: Gesture,
    },
}

/// A point, and what must be under it for anything to be sent.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PointerSpot {
    pub point: Point,
    /// `None` is the bare desktop.
    pub surface: Option<Surface>,
    pub window: Option<WindowKey>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Gesture {
    Move,
    Click { button: Button, count: u32 },
    Scroll { dx: i32, dy: i32 },
    Drag { button: Button, through: Vec<Point>, time: Duration },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// Any event went out.
    pub dispatched: bool,
    /// Keys typed, or chords pressed.
    pub sent: usize,
    /// The display server showed that nothing of the ledger's is down.
    pub released: bool,
    pub failure: Option<Refusal>,
}

/// `None` is "could not be measured".
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Inspection {
    pub released: Option<bool>,
    pub app_drained: Option<bool>,
}
