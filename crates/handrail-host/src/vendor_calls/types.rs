//! Vendors' computer-tool calls and their outcomes, in no vendor's words.
//!
//! These cross the join channel, and the calls are part of a stored digest, so their JSON must not change.

use std::collections::HashSet;

use handrail_contract::{Action, LimitKind, Reason, Refusal, limits};
use handrail_core::plan::check_limit;
use handrail_desktop::Result;
use serde::{Deserialize, Serialize};

/// One thing that a vendor's call asks for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum VendorAction {
    /// One of Handrail's own actions. A click or a scroll with no point is at the pointer.
    Act(Box<Action>),
    /// Begins a drag at this point, or else at the pointer.
    ButtonDown(Option<[f64; 2]>),
    /// Ends the drag.
    ButtonUp,
    Screenshot,
    /// Pictures this region of the last picture, at that picture's size.
    Zoom([f64; 4]),
    CursorPosition,
}

/// One tool call of a model's response.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VendorCall {
    /// The vendor's id for the call. A call with a known id is never run again.
    pub id: String,
    /// What it asks for, or why it could not be understood.
    #[serde(rename = "cues")]
    pub actions: Result<Vec<VendorAction>>,
}

impl VendorCall {
    /// Returns what the call asks for, which is nothing if it could not be understood.
    pub(super) fn understood_actions(&self) -> &[VendorAction] {
        self.actions.as_deref().unwrap_or_default()
    }
}

/// What came of one call.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallOutcome {
    Done,
    /// It is part of a drag, of which nothing is sent until the button comes up.
    Held,
    /// The pointer's position, in the pixels of the last picture.
    Cursor([i32; 2]),
    /// A PNG, in base64.
    Zoomed(String),
    Failed(Refusal),
    /// It was not run, because another call failed.
    Skipped,
}

/// When the vendor's results can carry a picture. One that the model does not get must not be acted on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PicturePolicy {
    Always,
    AfterSuccess,
}

/// Refuses too many calls, or calls without distinct ids. A drag takes one call for each of its points.
pub fn check_ids(calls: &[VendorCall]) -> Result<()> {
    check_limit(LimitKind::Size, calls.len(), limits::PATH_POINTS, "calls in a response")?;
    let mut ids = HashSet::new();
    for (index, call) in calls.iter().enumerate() {
        if call.id.is_empty() || !ids.insert(&call.id) {
            return Err(Reason::InvalidRequest.because(format!("calls[{index}] needs an id of its own")));
        }
    }
    Ok(())
}
