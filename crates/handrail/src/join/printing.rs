//! Prints a lender's status and events, for a person or as JSON.

use handrail_contract::{JoinEvent, JoinStatus, Refusal, SessionState};
use handrail_owner_text as text;

use crate::output::Output;
use crate::show;

/// Prints an event as JSON, or as text for a person, in which case an error goes to standard error.
pub(super) fn print_event(event: &JoinEvent, json: bool) {
    let output = Output { json };
    match event.reason {
        Some(reason) if !json => {
            output.print_error(&Refusal::from(reason).with(event.detail.clone()).to_string());
        }
        _ => output.print(event, || event.status.as_ref().map(format_change).unwrap_or_default()),
    }
}

/// Formats each of the hub's quarantined sessions with its next step, on new lines.
pub(super) fn format_quarantines(status: &JoinStatus) -> String {
    let quarantined = status.sessions.iter().filter(|session| session.state == SessionState::Quarantined);
    let format = |session| {
        let explanation = text::explain_quarantine(session).text;
        format!("\n\n{explanation}\n{}", show::quarantine_command(session))
    };
    quarantined.map(format).collect()
}

/// Formats the three facts of lending, and any quarantine.
pub(super) fn format_status(status: &JoinStatus) -> String {
    let mut facts = text::describe_status(status).to_vec();
    if let Some(capacity) = status.capacity {
        let text = match capacity {
            0 => "no room for a new session".into(),
            _ => format!("room for {capacity} at once"),
        };
        facts.push(text::Fact { label: "Pool", text, tone: text::Tone::Neutral });
    }
    format_facts(&facts) + &format_quarantines(status)
}

/// Formats a new status of a running `join`, under a line that sets it apart from the last one.
fn format_change(status: &JoinStatus) -> String {
    let heading = if !status.running {
        "Lending has ended"
    } else if status.draining == Some(true) {
        "Draining: this worker ends after its last session. Press Ctrl+C again to end it now"
    } else {
        "Lending until you press Ctrl+C"
    };
    format!("--- {heading}\n{}", format_status(status))
}

/// Formats facts in two columns, one to a line.
pub(super) fn format_facts(facts: &[text::Fact]) -> String {
    let lines: Vec<String> = facts.iter().map(|fact| format!("{:<13} {}", fact.label, fact.text)).collect();
    show::escape_control_characters(&lines.join("\n"))
}
