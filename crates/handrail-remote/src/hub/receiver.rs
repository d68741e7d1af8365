//! Reads what a lender sends on its connection, and applies it in order.

use std::convert::Infallible;
use std::sync::Arc;

use handrail_contract::{Reason, Refusal, SessionState, SessionSummary};
use handrail_core::{HubEvent, Lender, SessionId};
use handrail_host::HubSessions;

use super::connection::{LenderConnection, machine_revoked};
use super::registry::Registry;
use crate::blocking::run_blocking;
use crate::protocol::channel::{self, Inbox, Received};
use crate::protocol::control::{ToHub, ToLender};
use crate::protocol::dial::Socket;
use crate::protocol::errors::unavailable;

/// Handles the messages of one lender's connection.
struct LenderReceiver {
    sessions: HubSessions,
    registry: Arc<Registry>,
    lender: Lender,
    connection: Arc<LenderConnection>,
}

/// Serves a lender's connection until it ends.
pub(super) async fn serve(sessions: HubSessions, registry: Arc<Registry>, lender: Lender, socket: Socket) {
    let (outbox, mut inbox) = channel::open(socket);
    let connection = Arc::new(LenderConnection::new(outbox));
    let receiver = Arc::new(LenderReceiver { sessions, registry, lender, connection });
    let Err(failure) = receiver.receive(&mut inbox).await;
    drop(inbox);
    tracing::info!(machine = receiver.lender.name, "disconnected: {}", failure.log_text());
    run_blocking(&receiver, move |receiver| {
        receiver.registry.remove_connection(&receiver.lender, &receiver.connection);
        receiver.connection.fail_calls(unavailable(failure.detail.unwrap_or_default()));
    })
    .await;
}

impl LenderReceiver {
    /// Applies each message in turn, and returns why the connection has ended.
    async fn receive(self: &Arc<Self>, inbox: &mut Inbox<ToHub>) -> Result<Infallible, Refusal> {
        let mut is_first_ask = true;
        loop {
            let received = inbox.next().await?;
            let entry = self.registry.find(&self.lender).ok_or_else(machine_revoked)?;
            match received {
                Received::Control(ToHub::AskPolicy { ask, ceiling, worker }) => {
                    self.connection.set_last_ask(ask);
                    if entry.record.ceiling != Some(ceiling) {
                        run_blocking(self, move |this| this.registry.set_ceiling(&this.lender, ceiling))
                            .await;
                    }
                    if is_first_ask {
                        is_first_ask = false;
                        run_blocking(self, |this| {
                            this.registry.add_connection(&this.lender, &this.connection)
                        })
                        .await;
                    } else {
                        self.registry.send_policy(&self.lender);
                        self.sessions.resume_after_lost_channel(&self.lender, |session| {
                            self.connection.send_command(|call| ToLender::Resume { call, session });
                        });
                    }
                    if let Some(state) = worker
                        && self.lender.pool().is_some()
                        && self.registry.differs_from_record(&self.lender, state)
                    {
                        run_blocking(self, move |this| this.registry.apply_worker_state(&this.lender, state))
                            .await;
                    }
                }
                Received::Control(ToHub::Report { session, summary }) => {
                    run_blocking(self, |this| this.apply_report(session, summary)).await;
                }
                Received::Control(ToHub::Apps { apps }) => self.registry.set_pool_apps(&self.lender, apps),
                Received::Control(ToHub::Done { call }) => self.connection.complete_command(call),
                Received::Chunked(response) => self.connection.complete_request(response),
                Received::Control(ToHub::Leave {}) => {
                    run_blocking(self, |this| this.forget_machine()).await;
                    return Err(unavailable("the machine has left"));
                }
            }
        }
    }

    /// Applies a report. If the lender runs a session that the hub does not hold, tells it to end that session.
    fn apply_report(&self, session: SessionId, summary: Option<Box<SessionSummary>>) {
        let runs_on_lender = summary
            .as_ref()
            .is_some_and(|summary| summary.cleanup.is_none() && summary.state != SessionState::Stopping);
        let registration = self.lender.registration.clone();
        self.sessions.handle(HubEvent::Reported { registration, session: session.clone(), summary });
        let is_held = self.sessions.borrowed_from(&self.lender).iter().any(|record| record.id == session);
        if !self.sessions.is_open(&session) {
            self.registry.pictures.remove(&session);
        }
        if runs_on_lender && !is_held {
            self.connection.send_command(|call| ToLender::End {
                call,
                session,
                reason: Reason::ControllerLost,
            });
        }
    }

    /// Revokes the machine at its own request.
    fn forget_machine(&self) {
        if let Err(refusal) = self.registry.revoke(&self.lender.name) {
            tracing::warn!(
                machine = self.lender.name,
                "a machine that left was not removed: {}",
                refusal.log_text()
            );
        }
    }
}
