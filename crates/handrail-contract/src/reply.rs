//! The tools' replies.
//!
//! A type that is part of `docs/join-events.schema.json` is described by a plain comment where a doc comment would
//! change that published schema.

use std::collections::BTreeMap;

use crate::macros::{codes, record};
use crate::{Access, ActionKind, DesktopKind, LimitKind, Reason, Refusal};

// The stage of its life that a session is in.
codes!(SessionState { AwaitingConsent, Active, Paused, Stopping, Closed, Quarantined });
codes!(
    /// How far an act got.
    ReceiptStatus {
        /// Every step ran.
        Completed,
        /// Nothing was sent.
        Refused,
        /// It stopped part way. The steps say how far it got.
        Interrupted,
        /// It may or may not have run.
        Unknown,
    }
);
codes!(
    /// What was sent, and whether the display server then showed it released. Says nothing of the effect.
    InputOutcome { NotDispatched, ReleasedVerified, ReleaseUnknown, }
);
codes!(
    /// Whether a step was seen to have its intended result.
    Effect {
        /// The result was read back, or the step's `expect` came true.
        Verified,
        /// The result was checked, and is not what was asked for.
        NotSatisfied,
        /// The result was not confirmed either way.
        Unverified,
    }
);
codes!(
    /// How a step changed its target, for actions that have more than one way.
    Method {
        /// The application was asked to make the change.
        Accessibility,
        /// The text was typed.
        Keys,
        /// The text went through the clipboard.
        Paste,
        /// The control was clicked, or the list was opened and the option clicked.
        Pointer,
    }
);
// How a session that could not be cleaned up normally was cleared.
codes!(Resolution { AbsenceVerified, ReleaseVerified, OperatorAcknowledgedUnverified });

record!(
    /// The reply to any of the three tools. It has a `reason` exactly when the call failed.
    Reply {
        ;
        /// The session's id.
        session: String,
        state: SessionState,
        /// Why the session is not active.
        state_reason: Reason,
        /// A number that rises whenever the session's earlier observations and calls become void, as on a pause.
        generation: u64,
        /// Why the call failed.
        reason: Reason,
        /// The argument, limit or ids that the failure is about.
        detail: String,
        /// Which kind of limit a `limit_exceeded` is about.
        limit_kind: LimitKind,
        /// A sentence that says what to do next.
        next: String,
        desktop: DesktopKind,
        access: Access,
        /// The isolated desktop can reach other machines.
        network: bool,
        /// The ports of the owner's `localhost` that the isolated desktop can reach.
        ports: Vec<u16>,
        /// The only domains that the isolated desktop can reach.
        domains: Vec<String>,
        /// The domains that its programs have tried in vain to reach, since the last reply that listed any.
        refused_domains: Vec<String>,
        /// The owner's folders that it can read and run programs from, at the same paths.
        programs: Vec<String>,
        /// What went wrong apart from this call, such as a program that was ended for using too much memory.
        warnings: Vec<String>,
        /// The latest output of launched programs. It is screen content.
        logs: String,
        /// The actions that this session may use.
        capabilities: Vec<ActionKind>,
        /// What an act did.
        receipt: Receipt,
        observation: Observation,
        /// The file or folder that was copied.
        file: ExportedFile,
        /// What was measured when the session ended.
        cleanup: Cleanup,
        /// The machines on which a session can be started.
        machines: Vec<Machine>,
        /// The applications that an isolated desktop can run or, in the status of an attached session, the owner's.
        apps: Vec<App>,
        /// The sessions that the caller may see.
        sessions: Vec<SessionSummary>,
        /// The names of the caller's profiles on the local machine.
        profiles: Vec<String>,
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
    /// The durable record of what an act did. What is stored of it holds no text, pixels or coordinates.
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
    /// Builds the receipt of an act that sent nothing.
    pub fn refused(reason: Reason) -> Self {
        Self {
            status: ReceiptStatus::Refused,
            input_outcome: InputOutcome::NotDispatched,
            reason: Some(reason),
            ..Self::default()
        }
    }

    /// Builds the receipt of an act that may or may not have run.
    pub fn unknown() -> Self {
        Self {
            status: ReceiptStatus::Unknown,
            input_outcome: InputOutcome::ReleaseUnknown,
            reason: Some(Reason::OutcomeUnknown),
            ..Self::default()
        }
    }
}

record!(
    /// The result of one action of a batch.
    StepResult {
        action: ActionKind,
        /// The step ran to its end.
        done: bool;
        /// How much was sent: Unicode scalar values of the step's text, or presses of its keys.
        sent: usize,
        /// Absent from a step that did not run.
        effect: Effect,
        /// A drag was cut short, so what it carried may have been dropped on the way.
        may_have_dropped: bool,
        /// How `set_value`, `append_text` or `select` made its change, or that `click` or `press` had to use the other's way.
        method: Method,
        /// The field holds the letters and digits that were sent, but has changed their case, spacing or punctuation.
        reformatted: bool,
        /// The step's `expect` was met by an element that is off screen.
        off_screen: bool,
        /// The exit status of a `run`, or 128 plus the signal that ended it. This and the output are never stored.
        exit_code: i32,
        /// What a `run` printed. A line in brackets marks where it was cut.
        stdout: String,
        stderr: String,
    }
);

record!(
    /// A picture and a tree that the agent was shown. The next act must name its id.
    Observation {
        /// What to pass as `observation` to the next act.
        id: String,
        /// The picture's width, in pixels.
        width: u32,
        /// The picture's height, in pixels.
        height: u32,
        /// The screen had stopped changing.
        settled: bool,
        /// The windows, front to back.
        windows: Vec<WindowSummary>;
        /// The pointer's position in the picture. Absent where a Wayland compositor does not say.
        cursor: [i32; 2],
        /// The window pictured, where it is not the whole desktop.
        window: String,
        /// The SHA-256 of the picture's PNG bytes.
        sha256: String,
        /// What `read` asked for.
        text: String,
        /// What `cells` asked for, by row.
        cells: Vec<Vec<String>>,
        /// The reply was cut. Passing this as `offset` gives the next page.
        next_offset: u32,
        /// The accessibility tree, one element a line.
        tree: String,
        /// The picture: a PNG, in base64.
        image: String,
        /// Where the command line wrote the picture.
        image_file: String,
    }
);

record!(
    /// One window, as an observation lists it.
    WindowSummary {
        id: String,
        title: String,
        app: String,
        /// It has the keyboard focus.
        active: bool;
        /// Its corners in the picture, as `[x0,y0,x1,y1]`. Absent where a Wayland compositor does not say.
        #[serde(rename = "box")]
        bounds: [i32; 4],
        /// The window that this dialog blocks.
        modal_for: String,
        /// It is not on the screen. The focus action brings it there.
        minimized: bool,
        /// It is on a workspace that is not showing. It is then `minimized` too.
        other_workspace: bool,
        /// It is a part of the desktop's shell, such as a panel, a launcher or an overview.
        shell: bool,
    }
);

record!(
    /// A file or a folder that was copied out of an isolated desktop, or into one.
    ExportedFile {
        path: String,
        bytes: u64,
        /// For a folder, the SHA-256 of the lines `SHA256  PATH` of its files, in the order of their paths.
        sha256: String;
        /// How many files a folder holds.
        files: usize,
        /// The first 100 entries of a folder that were left out, because they are links or special files.
        skipped: Vec<String>,
    }
);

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

record!(
    /// A machine on which sessions can be started: the local one, one that has joined, or a pool of workers.
    Machine {
        name: String,
        /// The kinds of desktop that it offers at present.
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
        /// Present if this is a pool, whose sessions each start on any worker that has room.
        pool: crate::PoolStatus,
        /// For a pool: the applications of the worker that connected last.
        apps: Vec<App>,
    }
);

record!(
    /// An application that can be launched.
    App {
        name: String,
        /// What to pass as `app`.
        command: String;
    }
);

// One session's state, as status lists it.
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
    /// When it started, as RFC 3339 in UTC. This field and those below are in the owner's status only.
    started_at: String,
    /// The program or the token that started it.
    client: String,
    /// The program that it was started with, without its arguments.
    app: String,
    /// What its agent said that it is for. It is not stored, so it is absent once the service has restarted.
    purpose: String,
    /// Who holds the desktop by a takeover: `local`, or a token's name.
    taken_over_by: String,
});
