//! Finding out whether a page in Firefox is busy or hung.
//!
//! Firefox answers for a page from a cache, so accessibility cannot tell. Only an isolated desktop's Firefox can be asked.

use std::time::{Duration, Instant};

use super::debugger::Debugger;
use crate::calls::CallContext;

/// How long Firefox waits for a page's process, before it attaches to none of its frames.
const ATTACH_TIME: Duration = Duration::from_secs(1);

/// Waits for the page in front to run a script, which it does once its own have finished.
///
/// Returns false only if that takes too long, and not if the browser cannot be asked.
pub(crate) async fn ping_page(calls: &CallContext<'_>) -> bool {
    let began = Instant::now();
    let ping = async {
        let mut debugger = Debugger::connect(calls.apps.sockets()).await?;
        debugger.attach("").await?;
        debugger.evaluate("''").await
    };
    match calls.before_deadline(ping).await {
        Some(Ok(None)) => began.elapsed() < ATTACH_TIME,
        answer => answer.is_some(),
    }
}
