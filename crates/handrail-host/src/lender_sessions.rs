//! The lender's access to the rules, for the sessions that it runs for a hub.
//!
//! A `prefix` begins the principals of one hub's sessions. The empty prefix matches those of every hub.

use std::sync::Arc;
use std::time::Duration;

use handrail_contract::{Grant, Reason, SessionSummary};
use handrail_core::{LenderEvent, Rules, SessionId, SessionRecord, Time, Token};
use handrail_desktop::Deadline;

use crate::coordinator::Coordinator;
use crate::joined_machines::LenderCommand;

/// The sessions that this machine runs for a hub.
#[derive(Clone)]
pub struct LenderSessions {
    coordinator: Arc<Coordinator>,
}

impl LenderSessions {
    /// Creates a view of the coordinator's state.
    pub(crate) fn new(coordinator: Arc<Coordinator>) -> Self {
        Self { coordinator }
    }

    /// Returns the time on the clock that the rules use.
    pub fn now(&self) -> Time {
        self.coordinator.now()
    }

    /// Applies an event.
    pub fn handle(&self, event: LenderEvent) {
        self.coordinator.decide(|rules, now| rules.handle_lender_event(now, event));
    }

    /// Applies the hub's answer to the request for policy that was made at the time `asked`.
    ///
    /// `ceiling` is called under the rules' lock, so that an old ceiling cannot be applied after lending has ended.
    pub fn apply_policy(&self, asked: Time, level: Grant, ceiling: impl FnOnce() -> Grant) {
        self.coordinator.decide(|rules, now| {
            rules.handle_lender_event(now, LenderEvent::PolicyReceived { asked, level, ceiling: ceiling() });
        });
    }

    /// Pauses the hub's sessions if the policy has grown too old. Otherwise returns how much longer it holds.
    pub fn check_policy_age(&self) -> Option<Duration> {
        self.coordinator.decide(|rules, now| {
            rules.enforce_hub_policy(now);
            rules.policy_expiry().map(|expiry| expiry.saturating_sub(now))
        })
    }

    /// Applies the owner's Stop to all of the hub's sessions, and returns their ids.
    pub fn stop_all(&self) -> Vec<SessionId> {
        self.coordinator.decide(|rules, now| {
            let stopped = rules.open_lent_sessions();
            rules.handle_lender_event(now, LenderEvent::StoppedByOwner);
            stopped
        })
    }

    /// Applies the hub's command, if any, to one of its own sessions, and returns the session's summary.
    ///
    /// Returns `None` for a session that is not that hub's. An unknown one is kept from starting later, because the
    /// hub is about to be told that it never started.
    pub fn apply_command(
        &self,
        prefix: &str,
        id: &SessionId,
        command: Option<LenderCommand>,
    ) -> Option<SessionSummary> {
        self.coordinator.decide(|rules, now| {
            let Some(record) = rules.record(id) else {
                rules.handle_lender_event(now, LenderEvent::EndedByHub(id.clone(), Reason::Cancelled));
                return None;
            };
            if !record.is_lent_to(prefix) {
                return None;
            }
            if let Some(command) = command {
                let event = match command {
                    LenderCommand::End(reason) => LenderEvent::EndedByHub(id.clone(), reason),
                    LenderCommand::Pause => LenderEvent::PausedByHub(id.clone()),
                    LenderCommand::Resume => LenderEvent::ResumedByHub(id.clone()),
                };
                rules.handle_lender_event(now, event);
            }
            rules.record(id).map(SessionRecord::summary)
        })
    }

    /// Returns a session's current generation.
    pub fn generation(&self, id: &SessionId) -> Option<u64> {
        self.coordinator.read(|rules| Some(rules.record(id)?.generation))
    }

    /// Checks that what was read in this generation may still be sent to the hub.
    pub fn check_delivery(&self, id: &SessionId, generation: u64) -> handrail_desktop::Result<()> {
        self.coordinator.read(|rules| rules.check_delivery(id, generation))
    }

    /// Checks that what was read for a person at the hub may still be sent. Unlike an agent, they see a paused session.
    pub fn check_delivery_to_watcher(&self, id: &SessionId) -> handrail_desktop::Result<()> {
        self.coordinator.read(|rules| rules.watchable_record(&Token::owner(), id).map(drop))
    }

    /// Returns the summaries of a hub's sessions, sorted by id.
    pub fn summaries(&self, prefix: &str) -> Vec<SessionSummary> {
        self.coordinator.read(|rules| lent_summaries(rules, prefix))
    }

    /// Returns the ids of a hub's sessions.
    pub fn ids(&self, prefix: &str) -> Vec<SessionId> {
        self.summaries(prefix).into_iter().map(|summary| SessionId(summary.session)).collect()
    }

    /// Waits up to `timeout` for the summaries of a hub's sessions to differ from `known`.
    pub fn wait_for_change(&self, prefix: &str, known: &[SessionSummary], timeout: Duration) {
        self.coordinator
            .wait_until(&Deadline::after(timeout), |rules| lent_summaries(rules, prefix) != known);
    }
}

/// Returns the summaries of a hub's sessions, sorted by id.
fn lent_summaries(rules: &Rules, prefix: &str) -> Vec<SessionSummary> {
    let lent = rules.records().into_iter().filter(|record| record.is_lent_to(prefix));
    let mut summaries: Vec<_> = lent.map(SessionRecord::summary).collect();
    summaries.sort_by(|one, other| one.session.cmp(&other.session));
    summaries
}
