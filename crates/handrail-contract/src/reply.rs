use std::collections::BTreeMap;

use crate::macros::{codes, record};
use crate::{Access, ActionKind, DesktopKind, LimitKind, Reason, Refusal};

codes!(SessionState { AwaitingConsent, Active, Paused, Stopping, Closed, Quarantined });
codes!(ReceiptStatus {
    Completed,
    /// Nothing was sent.
    Refused,
    /// The steps say how far it got.
    Interrupted,
    Unknown,
});
codes!(
    /// What was sent, and whether the display server then showed it released. Says nothing of the effect.
    InputOutcome { NotDispatched, ReleasedVerified, ReleaseUnknown, }
);
codes!(Effect {
    /// Read back, or its `expect` came true.
    Verified,
    NotSatisfied,
    Unverified,
});
codes!(Resolution { AbsenceVerified, ReleaseVerified, OperatorAcknowledgedUnverified });

record!(
    /// The reply to any of the three tools. It has a `reason` exactly when the call failed.
    Reply {
        ;
        session: String,
        state: SessionState,
        state_reason: Reason,
        generation: u64,
        reason: Reason,
        detail: String,
        /// Which kind of limit a `limit_exceeded` is about.
        limit_kind: LimitKind,
        next: String,
        desktop: DesktopKind,
        access: Access,
        /// The isolated desktop can reach other machines.
network: bool,
/// The ports of the owner's `localhost` that it can reach.
ports: Vec<u16>,
/// The actions that this session may use.
        capabilities: Vec<ActionKind>,
        receipt: Receipt,
        observation: Observation,
        file: ExportedFile,
        cleanup: Cleanup,
        machines: Vec<Machine>,
        apps: Vec<App>,
        sessions: Vec<SessionSummary>,
    }
);

impl Reply {
    /// Marks this reply as failed.
    pub fn fail(&mut self, refusal: Refusal) {
        self.reason = Some(refusal.reason);
        self.next = Some(refusal.reason.next().to_owned());
        self.detail = refusal.detail;
        self.limit_kind = refusal.limit_kind;
    }

    /// Returns why the call failed, or `None` if it succeeded.
    pub fn refusal(&self) -> Option<Refusal> {
        let mut refusal = Refusal::from(self.reason?).with(self.detail.clone());
        refusal.limit_kind = self.limit_kind;
        Some(refusal)
    }
}

impl From<Refusal> for Reply {
    fn from(refusal: Refusal) -> Self {
        let mut reply = Self::default();
        reply.fail(refusal);
        reply
    }
}

record!(
    /// The durable record of what an act did. It holds no text, pixels or coordinates.
    Receipt {
        status: ReceiptStatus,
        input_outcome: InputOutcome,
        /// The act had already been asked for, and did not run again.
        duplicate: bool,
        steps: Vec<StepResult>;
        /// Why it did not complete.
        reason: Reason,
    }
);

impl Receipt {
    /// Of an act that sent nothing.
    pub fn refused(reason: Reason) -> Self {
        Self {
            status: ReceiptStatus::Refused,
            input_outcome: InputOutcome::NotDispatched,
            reason: Some(reason),
            ..Self::default()
        }
    }

    /// Of an act that may or may not have run.
    pub fn unknown() -> Self {
        Self {
            status: ReceiptStatus::Unknown,
            input_outcome: InputOutcome::ReleaseUnknown,
            reason: Some(Reason::OutcomeUnknown),
            ..Self::default()
        }
    }
}

record!(StepResult {
    action: ActionKind,
    done: bool;
    /// Unicode scalar values of the step's text, or presses of its keys.
    sent: usize,
    /// Absent from a step that did not run.
    effect: Effect,
    /// A drag was cut short, so what it carried may have been dropped on the way.
    may_have_dropped: bool,
});

record!(
    /// What the agent was shown, and its ticket for the next act.
    Observation {
        id: String,
        width: u32,
        height: u32,
        /// The screen had stopped changing.
        settled: bool,
        /// Front to back.
        windows: Vec<WindowSummary>;
        /// Absent where a Wayland compositor does not say.
        cursor: [i32; 2],
        /// The window pictured, where it is not the whole desktop.
        window: String,
        /// Of the picture's PNG bytes.
        sha256: String,
        /// What `read` asked for.
        text: String,
        /// What `cells` asked for, by row.
        cells: Vec<Vec<String>>,
        tree: String,
        /// A PNG, in base64.
        image: String,
        /// Where the command line wrote the picture.
        image_file: String,
    }
);

record!(WindowSummary {
    id: String,
    title: String,
    app: String,
    active: bool;
    /// Absent where a Wayland compositor does not say.
    #[serde(rename = "box")]
    bounds: [i32; 4],
    /// The window that this dialog blocks.
    modal_for: String,
    minimized: bool,
});

record!(ExportedFile { path: String, bytes: u64, sha256: String; });

record!(
    /// What was measured when a session ended. `None` is "not measured", with the cause under `checks`.
    Cleanup {
        no_inflight_input: Option<bool>,
        released: Option<bool>,
        devices_unchanged: Option<bool>,
        app_drained: Option<bool>,
        complete: Option<bool>,
        checks: BTreeMap<String, String>;
        resolution: Resolution,
    }
);

record!(Machine {
    name: String,
    /// What it offers now.
    desktops: Vec<DesktopKind>;
    /// This and the rest are absent for the local machine.
    registration: crate::Registration,
    connected: bool,
    /// What the hub allows.
    level: crate::Grant,
    /// What its owner allows.
    ceiling: crate::Grant,
    /// Every session on it has ended, with proof.
    quiescent: bool,
});

record!(App {
    name: String,
    /// What to pass as `app`.
    command: String;
});

record!(SessionSummary {
    session: String,
    desktop: DesktopKind,
    access: Access,
    state: SessionState,
    state_reason: Option<Reason>,
    generation: u64,
    cleanup: Option<Cleanup>;
    /// Set on a quarantined session that only `acknowledge-legacy` can clear.
    recovery_reason: Reason,
    /// Who started it: `local`, or a token's name.
    principal: String,
    /// Absent for the local one.
    machine: String,
});
