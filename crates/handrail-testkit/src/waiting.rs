//! Waiting with a timeout, so that a failing test ends.

use std::io::{BufRead as _, BufReader, Read};
use std::sync::mpsc;
use std::time::{Duration, Instant};

/// The longest that a test waits for anything. Only a failing test waits this long.
pub const TIMEOUT: Duration = Duration::from_secs(60);

/// Reads lines into a channel on a new thread, so that a wait for the next line can time out.
pub fn spawn_line_reader(source: impl Read + Send + 'static) -> mpsc::Receiver<String> {
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        for line in BufReader::new(source).lines().map_while(Result::ok) {
            if sender.send(line).is_err() {
                break;
            }
        }
    });
    lines
}

/// Polls until the condition holds, and panics with the description after [`TIMEOUT`].
///
/// Use it for what can only be polled, such as the screen's pixels. Where there is an event, wait for the event.
#[track_caller]
pub fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < TIMEOUT, "never came true: {description}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
