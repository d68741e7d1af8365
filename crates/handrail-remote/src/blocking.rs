//! Runs blocking work for a connection's task.

use std::sync::Arc;

/// Runs `work` on a thread that may block, and waits for it, so that messages take effect in their order.
pub(crate) async fn run_blocking<T: Send + Sync + 'static>(
    target: &Arc<T>,
    work: impl FnOnce(Arc<T>) + Send + 'static,
) {
    let target = target.clone();
    if let Err(error) = tokio::task::spawn_blocking(move || work(target)).await {
        tracing::error!(panicked = error.is_panic(), "a message on the join channel was not handled");
    }
}
