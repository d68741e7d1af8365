//! What a test does in the role of an agent, whichever way it reaches the host.

use std::time::Instant;

use handrail_contract::{Reason, Receipt, Reply, SessionState};
use handrail_core::SessionId;
use handrail_fake::WAIT_TIMEOUT;
use serde_json::{Value, json};

/// A caller of the three tools. Most methods take an earlier reply, which names the session and the observation.
pub trait Agent {
    /// Calls a tool.
    fn call_tool(&self, name: &str, arguments: Value) -> Reply;

    /// Calls `computer_session` with the `start` op and these further arguments.
    fn try_start(&self, mut arguments: Value) -> Reply {
        arguments["op"] = "start".into();
        self.call_tool("computer_session", arguments)
    }

    /// Starts the editor on an isolated desktop.
    #[track_caller]
    fn start_isolated(&self) -> Reply {
        succeeded(self.try_start(json!({"app": "editor"})))
    }

    /// Observes the session.
    fn observe(&self, earlier: &Reply) -> Reply {
        self.call_tool("computer_observe", json!({"session": earlier.session}))
    }

    /// Types text, aimed by the reply's observation.
    fn type_text(&self, earlier: &Reply, text: &str) -> Reply {
        let actions = json!([{"action": "type", "text": text}]);
        let arguments =
            json!({"session": earlier.session, "observation": observation_id(earlier), "actions": actions});
        self.call_tool("computer_act", arguments)
    }

    /// Reads the session's status.
    fn status(&self, earlier: &Reply) -> Reply {
        self.call_tool("computer_session", json!({"op": "status", "session": earlier.session}))
    }

    /// Exports a file of the session's desktop.
    fn export(&self, earlier: &Reply, path: &str) -> Reply {
        self.call_tool("computer_session", json!({"op": "export", "session": earlier.session, "path": path}))
    }

    /// Waits until the session is in this state, and returns its status.
    #[track_caller]
    fn wait_for_state(&self, earlier: &Reply, state: SessionState) -> Reply {
        let started = Instant::now();
        let mut status = self.status(earlier);
        while status.state != Some(state) {
            assert!(started.elapsed() < WAIT_TIMEOUT, "the session never became {state}: {status:?}");
            // The wait is short, because it misses a change that came just before it began.
            let arguments = json!({"op": "status", "session": earlier.session, "wait_ms": 50});
            status = self.call_tool("computer_session", arguments);
        }
        status
    }
}

/// Returns the reply, and panics if it is a failure.
#[track_caller]
pub fn succeeded(reply: Reply) -> Reply {
    assert_eq!(reply.refusal(), None);
    reply
}

/// Asserts that a call failed for this reason, and showed nothing of the screen.
#[track_caller]
pub fn assert_refused_unseen(reply: &Reply, reason: Reason) {
    assert_eq!(reply.reason, Some(reason), "{:?}", reply.detail);
    assert!(reply.observation.is_none(), "the reply has an observation");
}

/// Returns the id of the reply's session.
#[track_caller]
pub fn session_id(reply: &Reply) -> SessionId {
    SessionId(reply.session.clone().expect("the reply names a session"))
}

/// Returns the id of the reply's observation.
#[track_caller]
pub fn observation_id(reply: &Reply) -> &str {
    &reply.observation.as_ref().expect("the reply has an observation").id
}

/// Returns the reply's receipt.
#[track_caller]
pub fn receipt(reply: &Reply) -> &Receipt {
    reply.receipt.as_ref().expect("the reply has a receipt")
}
