//! Runs blocking work for a connection's task.

use std::sync::Arc;

use handrail_os::threads;
use tokio::sync::oneshot;

/// Runs `work` on a thread that may block, and waits for it, so that messages take effect in their order.
///
/// If no thread can be started, the work runs on this one, because the message may be a Stop.
pub(crate) async fn run_blocking<T: Send + Sync + 'static>(
    target: &Arc<T>,
    work: impl FnOnce(Arc<T>) + Send + 'static,
) {
    let target = target.clone();
    let (done, finished) = oneshot::channel();
    let job = move || {
        work(target);
        // Sending fails only if the connection has ended.
        let _ = done.send(());
    };
    if let Err((job, _)) = threads::try_spawn(job) {
        job();
    }
    if finished.await.is_err() {
        tracing::error!("the thread that handled a message on the join channel panicked");
    }
}
