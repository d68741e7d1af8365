//! Deadlines for blocking calls, which a revocation can cut short.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

/// The limit on how long a call may take. It expires at a fixed time, or when its lease is revoked.
#[derive(Clone, Debug)]
pub struct Deadline {
    pub at: Instant,
    pub revoked: CancellationToken,
}

impl Deadline {
    /// How often a blocked thread checks for a revocation, since the token cannot wake it.
    const POLL_INTERVAL: Duration = Duration::from_millis(5);

    /// Creates a deadline that expires after `time`, or when `revoked` is cancelled.
    pub fn new(time: Duration, revoked: CancellationToken) -> Self {
        Self { at: Instant::now() + time, revoked }
    }

    /// Creates a deadline that no lease's revocation affects, for work that must go on after one, such as releasing.
    pub fn after(time: Duration) -> Self {
        Self::new(time, CancellationToken::new())
    }

    /// Returns a copy that expires no later than `time` from now.
    pub fn limited_to(&self, time: Duration) -> Self {
        Self { at: self.at.min(Instant::now() + time), revoked: self.revoked.clone() }
    }

    /// Returns whether the time has passed or the lease is revoked.
    pub fn has_expired(&self) -> bool {
        self.next_wait().is_none()
    }

    /// Returns how long to block before checking again, or `None` once it has expired.
    pub fn next_wait(&self) -> Option<Duration> {
        let left = self.at.saturating_duration_since(Instant::now());
        if left.is_zero() || self.revoked.is_cancelled() {
            return None;
        }
        Some(left.min(Self::POLL_INTERVAL))
    }

    /// Runs a call that cannot be interrupted on a thread of its own, and waits for its result.
    ///
    /// Returns `None` if the deadline expires first. The thread is then left behind. It also returns `None` if no
    /// thread can be started.
    pub fn run<T: Send + 'static>(&self, call: impl FnOnce() -> T + Send + 'static) -> Option<T> {
        let (sender, receiver) = mpsc::channel();
        // Sending fails only if the deadline has expired, and then no one wants the result.
        handrail_os::threads::spawn(move || drop(sender.send(call()))).ok()?;
        self.receive(&receiver)
    }

    /// Waits for a message. Returns `None` if the deadline expires or the channel closes first.
    pub fn receive<T>(&self, channel: &mpsc::Receiver<T>) -> Option<T> {
        loop {
            match channel.recv_timeout(self.next_wait()?) {
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                received => return received.ok(),
            }
        }
    }

    /// Sleeps for `time`. Returns false if the deadline expired first.
    pub fn sleep(&self, time: Duration) -> bool {
        let end = Instant::now() + time;
        let until_end = self.limited_to(time);
        while let Some(wait) = until_end.next_wait() {
            std::thread::sleep(wait);
        }
        Instant::now() >= end && !self.revoked.is_cancelled()
    }
}
