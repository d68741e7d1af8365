//! Reports the state of the hub's sessions to the hub.

use std::sync::Arc;

use handrail_contract::{SessionSummary, limits};
use handrail_core::SessionId;
use handrail_host::{LenderCommand, LenderSessions};
use parking_lot::Mutex;

use crate::protocol::channel::Outbox;
use crate::protocol::control::ToHub;

/// Sends the reports of one connection.
pub(super) struct Reporter {
    sessions: LenderSessions,
    outbox: Arc<Outbox<ToHub>>,
    /// Begins the principals of this hub's sessions.
    prefix: String,
    /// What the hub was last told. It is held while reporting, so that an older report cannot follow a newer one.
    reported: Mutex<Vec<SessionSummary>>,
}

impl Reporter {
    /// Creates a reporter that has reported nothing yet.
    pub fn new(sessions: LenderSessions, outbox: Arc<Outbox<ToHub>>, prefix: String) -> Self {
        Self { sessions, outbox, prefix, reported: Mutex::default() }
    }

    /// Reports every session that has changed since the last time.
    pub fn report_changes(&self) {
        let mut reported = self.reported.lock();
        let current = self.sessions.summaries(&self.prefix);
        for summary in &current {
            if !reported.contains(summary) {
                self.send_report(SessionId(summary.session.clone()), Some(summary.clone()));
            }
        }
        *reported = current;
    }

    /// Applies the hub's command, if any, to a session, and reports on it whether or not it has changed.
    pub fn apply_and_report(&self, id: &SessionId, command: Option<LenderCommand>) {
        let _reporting = self.reported.lock();
        let summary = self.sessions.apply_command(&self.prefix, id, command);
        self.send_report(id.clone(), summary);
    }

    /// Checks the policy's age and reports changes until the connection closes.
    ///
    /// It needs a thread of its own, so that nothing that the hub sends can keep the policy from going stale.
    pub fn watch_sessions(&self) {
        while !self.outbox.is_closed() {
            let policy_time_left = self.sessions.check_policy_age();
            self.report_changes();
            let known = self.reported.lock().clone();
            // Without a policy no session is active, and one that becomes so ends this wait.
            let timeout = policy_time_left.unwrap_or(limits::POLICY_AGE);
            self.sessions.wait_for_change(&self.prefix, &known, timeout);
        }
    }

    /// Sends one report.
    fn send_report(&self, session: SessionId, summary: Option<SessionSummary>) {
        self.outbox.send_control(ToHub::Report { session, summary: summary.map(Box::new) });
    }
}
