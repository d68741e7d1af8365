//! Panics that the fault campaign injects. A release build has none of this.

use std::io::Write as _;
use std::path::PathBuf;
use std::sync::LazyLock;

use parking_lot::Mutex;

/// The file that the environment names. While it exists, it holds how many more points are passed before the panic.
static COUNTDOWN: LazyLock<Option<Mutex<PathBuf>>> =
    LazyLock::new(|| Some(Mutex::new(std::env::var_os("HANDRAIL_PANIC_FILE")?.into())));

/// Marks a point at which a debug build can be made to panic, on whichever thread passes it.
pub(crate) fn point() {
    if !cfg!(debug_assertions) || std::thread::panicking() {
        return;
    }
    let Some(countdown) = &*COUNTDOWN else { return };
    let file = countdown.lock();
    let count: Option<u32> = std::fs::read_to_string(&*file).ok().and_then(|text| text.parse().ok());
    match count {
        Some(0) if std::fs::remove_file(&*file).is_ok() => panic!("the fault campaign has injected a panic"),
        Some(count @ 1..) => {
            // The campaign removes the file to call the panic off, so it is not created again.
            if let Ok(mut opened) = std::fs::File::options().write(true).truncate(true).open(&*file) {
                let _ = write!(opened, "{}", count - 1);
            }
        }
        _ => {}
    }
}
