//! The scratch window: a text field, a password field and a button above an empty area, in the system's own toolkit.
//!
//! It runs as a process of its own, prints what it receives, and exits when its standard input ends.

mod shared;
#[cfg_attr(target_os = "linux", path = "gtk.rs")]
#[cfg_attr(target_os = "macos", path = "appkit.rs")]
#[cfg_attr(windows, path = "win32.rs")]
mod toolkit;

use handrail_contract::{Reason, Refusal};

pub(crate) use self::shared::{BACKGROUND_COLOUR, PASSWORD, ScratchEvent, TITLE};

/// The subcommand that calls [`show_scratch_window`].
pub const SCRATCH_COMMAND: &str = "scratch-window";

/// Shows the scratch window until it is closed. The process exits when its standard input ends.
pub fn show_scratch_window() -> Result<(), Refusal> {
    std::thread::spawn(|| {
        // A failure to read also means that the self-test has gone.
        let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        std::process::exit(0)
    });
    toolkit::show()
        .map_err(|problem| Reason::PrerequisiteMissing.because(format!("no scratch window: {problem}")))
}
