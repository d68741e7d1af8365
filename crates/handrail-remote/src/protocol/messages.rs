//! All that the two ends can say. Anything else ends the connection.

use handrail_contract::{Grant, Reason, Reply, SessionSummary};
use handrail_core::{Caller, ObservationId, SessionId};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum ToLender {
    /// In answer to the ask of that number.
    Policy {
        ask: u64,
        level: Grant,
    },
    /// Each of the next four is answered with `done`, after the reports that it caused.
    End {
        call: u64,
        session: SessionId,
        reason: Reason,
    },
    Pause {
        call: u64,
        session: SessionId,
    },
    Resume {
        call: u64,
        session: SessionId,
    },
    CatchUp {
        call: u64,
    },
    /// Asks for a report on a session from an earlier connection.
    Inquire {
        session: SessionId,
    },
    /// Also drops the file that this call opened.
    Cancel {
        call: u64,
    },
    Revoked {},
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum ToHub {
    /// Twice a second. It is the heartbeat too.
    AskPolicy {
        ask: u64,
        ceiling: Grant,
    },
    /// At each change, and before any answer that shows it. With no summary, the session never started.
    Report {
        session: SessionId,
        summary: Option<Box<SessionSummary>>,
    },
    Done {
        call: u64,
    },
    Leave {},
}

/// The JSON of a parcel to the lender.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    pub caller: Caller,
    /// The digest of the picture that the hub has, which is then not sent again.
    pub has_picture: Option<String>,
    /// The `[policy]` of the hub's configuration, which can only add to the lender's.
    #[serde(default)]
    pub policy: Option<Value>,
    pub work: Work,
}

/// Each is about the session that the parcel's label names.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    /// These four hold a tool's arguments.
    Start(Value),
    Status(Value),
    Observe(Value),
    Act(Value),
    /// A vendor's calls.
    Script(Value),
    Receipt(ObservationId),
    ListFiles,
    OpenFile(String),
    CreateFile(String),
    /// These three name the call that opened the file.
    ReadFile(u64),
    WriteFile(u64),
    FinishFile(u64),
}

/// The JSON of a parcel to the hub. A picture or a piece of a file is the parcel's attachment.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    pub reply: Reply,
    /// A script's outcomes, a list of files, or a file's size.
    #[serde(default)]
    pub more: Value,
}
