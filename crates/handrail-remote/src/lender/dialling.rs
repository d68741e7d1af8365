//! Keeps a lender connected: dialling, and dialling again.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use crate::protocol::dial::dial;
use handrail_contract::{Reason, Refusal};

use super::Run;
use super::link::LOOK_AGAIN;

const FIRST_RETRY: Duration = Duration::from_millis(250);
const LAST_RETRY: Duration = Duration::from_secs(10);

impl Run {
    /// A failure to pair is final, and goes to the sender. Dropping it says that the pairing succeeded.
    pub(super) async fn stay_connected(self: Arc<Self>, mut invite: Option<(String, mpsc::Sender<Refusal>)>) {
        let mut retry = FIRST_RETRY;
        loop {
            let registration = self.standing.lock().registration.clone();
            let secret = invite.as_ref().map(|(secret, _)| &**secret);
            let dialled =
                dial(&registration.hub, &registration.credential, secret).await.and_then(|(socket, name)| {
                    let kept = &mut self.standing.lock().registration;
                    if secret.is_some() || kept.revoked {
                        (kept.machine, kept.revoked) = (name, false);
                        kept.save(&self.home)?;
                    }
                    Ok(socket)
                });
            let loss = match (dialled, invite.take().map(|(_, pairing)| pairing)) {
                (Err(refusal), Some(pairing)) => return drop(pairing.send(refusal)),
                (Err(refusal), None) => Some(refusal),
                (Ok(socket), pairing) => {
                    drop(pairing);
                    self.converse(socket).await.err()
                }
            };
            let was_connected = self.standing.lock().level.take().is_some();
            self.standing.lock().problem = loss.as_ref().map(|loss| format!("{:.300}", loss.to_string()));
            if loss.is_some_and(|loss| loss.reason == Reason::Unauthorized) {
                return self.retire();
            }
            retry = if was_connected { FIRST_RETRY } else { LAST_RETRY.min(retry * 2) };
            // Spread out, so that a hub that restarts is not dialled by all at once.
            let spread = retry.mul_f64(f64::from(self.host.now().subsec_micros() % 1_000) / 4_000.0);
            let pause = async {
                tokio::time::sleep(retry + spread).await;
                // Each connection begins with fresh policy, which a `join` that is frozen must not get.
                while !self.is_joiner_awake() {
                    tokio::time::sleep(LOOK_AGAIN).await;
                }
            };
            if self.ending.run_until_cancelled(pause).await.is_none() {
                return;
            }
        }
    }

    fn retire(&self) {
        self.host.decide(|rules, _| rules.handle_lending_end(Reason::Unauthorized));
        self.host.wait_until_lent_ended();
        self.standing.lock().registration.revoked = true;
        // If this is not recorded, the hub says it again.
        if let Ok(Some(stored)) = super::Registration::load(&self.home) {
            let _ = super::Registration { revoked: true, ..stored }.save(&self.home);
        }
        self.ending.cancel();
    }
}
