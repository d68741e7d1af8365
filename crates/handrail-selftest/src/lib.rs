//! Internal to Handrail, with no stable interface: the suite that every desktop back end passes.
//!
//! It acts only on a scratch window, which runs as a process of its own and reports what it receives. Raw input goes
//! through real guardians.

mod check;
mod fixture;
mod guardian;
mod message_pipe;
mod observation;
mod permits;
mod raw_input;
mod scratch;
mod semantic;

use std::io::ErrorKind;

use handrail_desktop::{DisplayAddress, Platform};
use handrail_ipc::Home;

pub use self::check::Finding;
use self::fixture::Fixture;
pub use self::scratch::{SCRATCH_COMMAND, show_scratch_window};

/// A check's name, as the report shows it, and the function that runs it.
type Check = (&'static str, fn(&Fixture) -> Finding);

/// The file in the state folder that holds the name of the machine on which every check passed.
const PASS_RECORD: &str = "self-test-passed";

/// The checks for every desktop. Each relies on those before it.
const BASIC_CHECKS: [Check; 7] = [
    ("Windows", observation::check_windows),
    ("Pictures", observation::check_pictures),
    ("Indicator", observation::check_panel),
    ("Tree", observation::check_tree),
    ("Press", semantic::check_press),
    ("Text", semantic::check_text),
    ("No permit", semantic::check_refused_permit),
];
/// The further checks for a desktop that supports full access.
const FULL_ACCESS_CHECKS: [Check; 5] = [
    ("Typing", raw_input::check_typing),
    ("Aim", raw_input::check_changed_target),
    ("Stop", raw_input::check_stop),
    ("Crash", raw_input::check_guardian_crash),
    ("Place, close", raw_input::check_place_and_close),
];

/// Runs the checks on a display until one fails, and returns each one's name and result. It records whether all passed.
pub fn run(platform: &dyn Platform, home: &Home, display: DisplayAddress) -> Vec<(&'static str, Finding)> {
    let fixture = match Fixture::open(platform, display) {
        Ok(fixture) => fixture,
        // An earlier pass still stands, because the display may only be in use.
        Err(problem) => return vec![("Self-test", Err(problem))],
    };
    let record = home.state.join(PASS_RECORD);
    let record_failure = |error: std::io::Error| ("Self-test", Err(format!("{}: {error}", record.display())));
    // A record that cannot be removed would go on claiming a pass, whatever the checks find.
    if let Err(error) = std::fs::remove_file(&record)
        && error.kind() != ErrorKind::NotFound
    {
        return vec![record_failure(error)];
    }
    let mut checks = BASIC_CHECKS.to_vec();
    // Windows offers full access only once these checks have passed.
    if cfg!(windows) || fixture.capabilities.full_access.is_ok() {
        checks.extend(FULL_ACCESS_CHECKS);
    }
    let mut findings = Vec::new();
    for (name, check) in checks {
        match check(&fixture) {
            Ok(confirmed) => findings.push((name, Ok(confirmed))),
            Err(problem) => {
                findings.push((name, Err(fixture.add_interference_hint(problem))));
                return findings;
            }
        }
    }
    if let Err(error) = std::fs::write(&record, host_name()) {
        findings.push(record_failure(error));
    }
    findings
}

/// Whether the self-test has passed on this very machine. A record that was copied from another does not count.
pub fn has_passed(home: &Home) -> bool {
    std::fs::read_to_string(home.state.join(PASS_RECORD)).is_ok_and(|passed_on| passed_on == host_name())
}

/// Returns this machine's host name.
fn host_name() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}
