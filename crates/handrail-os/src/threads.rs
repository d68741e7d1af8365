//! Starting threads on a machine that may have none left, and what a panic on one means.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;

/// Work that has been handed to a [`Standby`].
type Job = Box<dyn FnOnce() + Send>;

/// Runs `work` on a new thread. If none can be started, it returns the work together with the error.
pub fn try_spawn<F: FnOnce() + Send + 'static>(work: F) -> Result<(), (F, io::Error)> {
    let (sender, receiver) = mpsc::sync_channel::<F>(1);
    let spawned = std::thread::Builder::new().spawn(move || {
        if let Ok(work) = receiver.recv() {
            work();
        }
    });
    match spawned {
        Ok(_) => sender.send(work).map_err(|unsent| (unsent.0, io::ErrorKind::BrokenPipe.into())),
        Err(error) => Err((work, error)),
    }
}

/// Runs `work` on a new thread, or fails if none can be started.
pub fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    std::thread::Builder::new().spawn(work)?;
    Ok(())
}

/// Starts a thread that the process cannot keep its promises without. See [`abort_on_panic`].
pub fn spawn_essential(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    spawn(|| abort_on_panic(work))
}

/// Runs `work`, and ends the whole process if it panics.
///
/// A service that has lost the thread that hears the person, say, would go on typing with no way to be stopped. After a
/// crash the guardians release all input, every client gets an answer, and the next service settles the sessions.
pub fn abort_on_panic<T>(work: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_panic| {
        tracing::error!("a thread that Handrail cannot do without has panicked, so this process ends");
        std::process::abort()
    })
}

/// A thread that is started in advance, for work that must run even when no other thread can be started.
pub struct Standby(mpsc::Sender<Job>);

impl Standby {
    /// Starts the thread, which ends when this handle is dropped.
    pub fn start() -> io::Result<Self> {
        let (sender, jobs) = mpsc::channel::<Job>();
        spawn(move || {
            for job in jobs {
                // The panic has been printed, and must cost only its own job.
                let _ = catch_unwind(AssertUnwindSafe(job));
            }
        })?;
        Ok(Self(sender))
    }

    /// Runs `work` on a new thread if one can be started, and otherwise on the standby thread. It never blocks.
    pub fn run(&self, work: impl FnOnce() + Send + 'static) {
        if let Err((work, _)) = try_spawn(work) {
            // The thread lives for as long as this handle does.
            let _ = self.0.send(Box::new(work));
        }
    }
}
