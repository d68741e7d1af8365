use std::sync::mpsc;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

/// How long a call may take: until a deadline, or until its lease is revoked.
#[derive(Clone, Debug)]
pub struct Deadline {
    pub at: Instant,
    pub revoked: CancellationToken,
}

impl Deadline {
    /// A blocked thread cannot be woken by the token, so it looks this often.
    const REVOCATION_CHECK: Duration = Duration::from_millis(5);

    pub fn new(time: Duration, revoked: CancellationToken) -> Self {
        Self { at: Instant::now() + time, revoked }
    }

    /// For work that must go on after a revocation, such as releasing.
    pub fn after(time: Duration) -> Self {
        Self::new(time, CancellationToken::new())
    }

    /// The same budget, ending within `time` from now.
    pub fn limited_to(&self, time: Duration) -> Self {
        Self { at: self.at.min(Instant::now() + time), revoked: self.revoked.clone() }
    }

    pub fn has_expired(&self) -> bool {
        self.next_wait().is_none()
    }

    /// How long to block before asking again; `None` once the budget is spent.
    pub fn next_wait(&self) -> Option<Duration> {
        let left = self.at.saturating_duration_since(Instant::now());
        (!left.is_zero() && !self.revoked.is_cancelled()).then(|| left.min(Self::REVOCATION_CHECK))
    }

    /// For a call that nothing can cut short. It gets a thread, which is left behind if the budget runs out first.
    pub fn run<T: Send + 'static>(&self, call: impl FnOnce() -> T + Send + 'static) -> Option<T> {
        let (returned, answer) = mpsc::channel();
        std::thread::spawn(move || drop(returned.send(call())));
        self.receive(&answer)
    }

    pub fn receive<T>(&self, channel: &mpsc::Receiver<T>) -> Option<T> {
        loop {
            match channel.recv_timeout(self.next_wait()?) {
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                received => return received.ok(),
            }
        }
    }

    /// Lets time pass that was asked for, as in a held key. False if the budget ran out first.
    pub fn sleep(&self, time: Duration) -> bool {
        let end = Instant::now() + time;
        let until_end = self.limited_to(time);
        while let Some(wait) = until_end.next_wait() {
            std::thread::sleep(wait);
        }
        Instant::now() >= end && !self.revoked.is_cancelled()
    }
}
