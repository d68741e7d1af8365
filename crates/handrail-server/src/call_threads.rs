//! Gives each call a thread, and makes sure that it is answered when there is none or when it panics.

use std::panic::{AssertUnwindSafe, catch_unwind};

use handrail_contract::{Reason, Refusal};
use handrail_host::Host;
use handrail_os::threads;
use tokio::sync::oneshot;

/// Whether a call may be refused for want of a thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Priority {
    Ordinary,
    /// It ends input or must not fail, so it runs on the host's standby thread if no other can be started.
    Urgent,
}

/// Starts `work` on a thread of its own, and returns a future for its result. The work goes on if that is dropped.
///
/// There is no pool, in which a Stop could wait behind other calls. A panic gives `outcome_unknown`, because the call
/// may have done any part of its work.
pub(crate) fn start<T, W>(
    host: &Host,
    priority: Priority,
    work: W,
) -> impl Future<Output = Result<T, Refusal>> + use<T, W>
where
    T: Send + 'static,
    W: FnOnce() -> Result<T, Refusal> + Send + 'static,
{
    let (sender, receiver) = oneshot::channel();
    let job = move || match catch_unwind(AssertUnwindSafe(work)) {
        // Sending fails only if the client has gone.
        Ok(result) => drop(sender.send(result)),
        Err(_panic) => tracing::error!("the thread of a call panicked"),
    };
    let mut started = Ok(());
    match priority {
        Priority::Ordinary => started = threads::spawn(job),
        Priority::Urgent => host.standby.run(job),
    }
    async move {
        started.map_err(|error| {
            Reason::ResourceExhausted.because("no thread can be started").caused_by(error)
        })?;
        receiver.await.unwrap_or_else(|_closed| {
            Err(Reason::OutcomeUnknown.because("the call failed inside the service, whose log has the cause"))
        })
    }
}
