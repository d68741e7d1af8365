//! Keeps a lender connected to its hub, with a growing delay between failed attempts.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use handrail_contract::{Reason, Refusal};
use handrail_core::{LenderEvent, to_valid_name};

use super::active_join::{ActiveJoin, POLL_INTERVAL};
use super::connection;
use super::registration::HubRegistration;
use crate::protocol::dial::{Accepted, Credentials, Socket, dial};

const MIN_RETRY_DELAY: Duration = Duration::from_millis(250);
const MAX_RETRY_DELAY: Duration = Duration::from_secs(10);
/// A pool's worker tries more often, because it loses its sessions if it stays away.
const MAX_WORKER_RETRY_DELAY: Duration = Duration::from_secs(1);

/// An invite to use on the first connection.
pub(super) struct Pairing {
    pub secret: String,
    /// Gets the refusal if pairing fails. Dropping it says that pairing has succeeded.
    pub failure: mpsc::Sender<Refusal>,
}

/// Connects and reconnects until the join ends, pairing fails, or the hub revokes this machine.
pub(super) async fn stay_connected(join: Arc<ActiveJoin>, pairing: Option<Pairing>) {
    let is_pool_worker = join.state.lock().registration.is_pool_worker();
    let max_delay = if is_pool_worker { MAX_WORKER_RETRY_DELAY } else { MAX_RETRY_DELAY };
    tokio::select! {
        () = reconnect(join.clone(), pairing, max_delay) => {}
        _ = join.end_sessions_when_cut_off(), if is_pool_worker => {}
    }
}

/// Makes one connection after another, with at most `max_delay` between two.
async fn reconnect(join: Arc<ActiveJoin>, mut pairing: Option<Pairing>, max_delay: Duration) {
    let mut delay = MIN_RETRY_DELAY;
    loop {
        let connected = connect(&join, pairing.as_ref().map(|pairing| &*pairing.secret)).await;
        if let Some(pairing) = pairing.take()
            && let Err(refusal) = &connected
        {
            tracing::warn!("joining the hub failed: {}", refusal.log_text());
            // The receiver waits for this, so the send cannot fail.
            let _ = pairing.failure.send(refusal.clone());
            return;
        }
        let failure = match connected {
            Ok(socket) => connection::serve(&join, socket).await.err(),
            Err(refusal) => Some(refusal),
        };
        let was_connected = join.state.lock().level.take().is_some();
        record_problem(&join, failure.as_ref());
        if failure.is_some_and(|failure| failure.reason == Reason::Unauthorized) {
            end_as_revoked(&join);
            return;
        }
        delay = if was_connected { MIN_RETRY_DELAY } else { max_delay.min(delay * 2) };
        if join.ending.run_until_cancelled(wait_to_retry(&join, delay)).await.is_none() {
            return;
        }
    }
}

/// Opens a connection, and saves the registration if the hub has newly accepted it.
async fn connect(join: &ActiveJoin, invite_secret: Option<&str>) -> Result<Socket, Refusal> {
    let HubRegistration { hub, credential, pool_invite, .. } = join.state.lock().registration.clone();
    let host_name = pool_invite.map(|_| worker_name(&gethostname::gethostname().to_string_lossy()));
    let credentials =
        Credentials { credential: &credential, invite: invite_secret, worker: host_name.as_deref() };
    let Accepted { socket, name, grace } = dial(&hub, &credentials).await?;
    let mut state = join.state.lock();
    state.grace = grace;
    let registration = &mut state.registration;
    if invite_secret.is_some() || registration.revoked {
        registration.machine = name;
        registration.revoked = false;
        registration.save(&join.home)?;
    }
    tracing::info!(hub = hub.url, "connected to the hub");
    Ok(socket)
}

/// Returns as much of a host name as a machine's name can hold.
fn worker_name(host_name: &str) -> String {
    let name = to_valid_name(host_name);
    if name.is_empty() { "worker".into() } else { name }
}

/// Keeps the reason for a failure for the status, and logs it unless the last attempt failed in the same way.
fn record_problem(join: &ActiveJoin, failure: Option<&Refusal>) {
    let problem = failure.map(|failure| format!("{:.300}", failure.to_string()));
    let earlier = std::mem::replace(&mut join.state.lock().problem, problem.clone());
    match failure {
        None => tracing::info!("disconnected from the hub"),
        Some(failure) if problem != earlier => {
            tracing::warn!("no connection to the hub: {:.500}", failure.log_text())
        }
        Some(_) => {}
    }
}

/// Waits for `delay`, and then until the `join` command is known to be alive.
async fn wait_to_retry(join: &ActiveJoin, delay: Duration) {
    // Up to a quarter is added, so that a hub that restarts is not dialled by all its lenders at once.
    let jitter = delay.mul_f64(f64::from(join.sessions.now().subsec_micros() % 1_000) / 4_000.0);
    tokio::time::sleep(delay + jitter).await;
    // Each connection begins with fresh policy, which a `join` that is frozen must not get.
    while !join.is_command_alive() {
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

/// Ends the hub's sessions and the join, and records that the hub has refused the credential.
fn end_as_revoked(join: &ActiveJoin) {
    join.sessions.handle(LenderEvent::Revoked);
    join.wait_for_cleanup();
    join.state.lock().registration.revoked = true;
    if let Err(refusal) = HubRegistration::mark_revoked(&join.home) {
        // The hub refuses the credential again at the next attempt.
        tracing::warn!("the revocation was not recorded: {}", refusal.log_text());
    }
    join.ending.cancel();
}
