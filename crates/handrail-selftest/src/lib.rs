//! Internal to Handrail, with no stable interface: the suite that every desktop back end passes.
//!
//! It aims only at a scratch window, which runs as a process of its own and whose log is the judge. Raw input goes
//! through real guardians.

mod child;
mod looking;
mod raw_input;
mod scratch;
mod semantic;
mod stage;

use handrail_desktop::DisplayAddress;
use handrail_host::Platform;
use handrail_ipc::Home;

pub use self::scratch::{SCRATCH_COMMAND, show_scratch_window};
use self::stage::Stage;

/// What was seen to hold, or what went wrong.
pub type Finding = Result<&'static str, String>;
type Check = (&'static str, fn(&mut Stage) -> Finding);

const RECORD: &str = "self-test-passed";

/// Each relies on those before it.
const FOR_ALL: [Check; 7] = [
    ("Windows", looking::windows),
    ("Pictures", looking::pictures),
    ("Indicator", looking::panel),
    ("Tree", looking::tree),
    ("Press", semantic::press),
    ("Text", semantic::text),
    ("No permit", semantic::no_permit),
];
const FOR_FULL_ACCESS: [Check; 5] = [
    ("Typing", raw_input::typing),
    ("Aim", raw_input::aim),
    ("Stop", raw_input::stop),
    ("Crash", raw_input::crash),
    ("Place, close", raw_input::place_and_close),
];

/// Ends at the first check that fails. Records whether all passed.
pub fn run(platform: &dyn Platform, home: &Home, display: DisplayAddress) -> Vec<(&'static str, Finding)> {
    let mut stage = match Stage::open(platform, display, home) {
        Ok(stage) => stage,
        // That says nothing against an earlier pass: the display may only be in use.
        Err(problem) => return vec![("Self-test", Err(problem))],
    };
    let (record, mut findings) = (home.state.join(RECORD), Vec::new());
    let _ = std::fs::remove_file(&record);
    // Windows offers it only once this has passed.
    let has_full_access = cfg!(windows) || stage.offer.no_full_access.is_none();
    for (name, check) in FOR_ALL.into_iter().chain(FOR_FULL_ACCESS.into_iter().filter(|_| has_full_access)) {
        let finding = check(&mut stage).map_err(|problem| stage.explain(problem));
        findings.push((name, finding.clone()));
        if finding.is_err() {
            return findings;
        }
    }
    let saved = std::fs::write(&record, machine());
    findings.extend(saved.err().map(|error| ("Self-test", Err(format!("{}: {error}", record.display())))));
    findings
}

/// On this very machine, in case the folder has been copied from another.
pub fn has_passed(home: &Home) -> bool {
    std::fs::read_to_string(home.state.join(RECORD)).is_ok_and(|passed_on| passed_on == machine())
}

fn machine() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}
