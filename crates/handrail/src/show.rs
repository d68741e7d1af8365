//! Formats the results of commands as text for people.

use handrail_contract::{
    AuditEntry, AuditLog, Cleanup, DesktopKind, Observation, OwnerStatus, Reason, Receipt, Reply, Resolution,
    SessionState, SessionSummary, StepResult,
};
use handrail_core::TokenRole;
use handrail_desktop::tree_text::quote;
use handrail_ipc::wire::{ListedToken, TokenList};
use handrail_owner_text::Remedy;

/// Escapes control characters other than newlines and tabs, so that the text cannot command a terminal.
pub fn escape_control_characters(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && !matches!(character, '\n' | '\t') {
            escaped.extend(character.escape_unicode());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// Formats a tool's reply: the session, receipt, exported file, cleanup and observation, but not a failure.
pub fn format_reply(reply: &Reply) -> String {
    let mut lines = Vec::new();
    if let (Some(session), Some(state)) = (&reply.session, reply.state) {
        lines.push(format!("session      {session}  {}", format_state(state, reply.state_reason)));
    }
    if let Some(receipt) = &reply.receipt {
        lines.push(format!("receipt      {}", format_outcome(receipt)));
        for (index, step) in receipt.steps.iter().enumerate() {
            lines.push(format!("  {:>2}. {}", index + 1, format_step(step)));
            lines.extend(format_output("stdout", &step.stdout));
            lines.extend(format_output("stderr", &step.stderr));
        }
    }
    if let Some(file) = &reply.file {
        lines.push(format!("file         {}", file.path));
        lines.push(format!("             {} bytes, SHA-256 {}", file.bytes, file.sha256));
        if let Some(count) = file.files {
            lines.push(format!("             {count} {}", if count == 1 { "file" } else { "files" }));
        }
        for path in file.skipped.iter().flatten() {
            lines.push(format!("left out     {}", quote(path)));
        }
    }
    for (label, items) in
        [("domains", &reply.domains), ("refused", &reply.refused_domains), ("programs", &reply.programs)]
    {
        lines.extend(items.as_ref().map(|items| format!("{label:<12} {}", items.join(", "))));
    }
    for warning in reply.warnings.iter().flatten() {
        lines.push(format!("warning      {warning}"));
    }
    if reply.logs.as_deref() == Some("") {
        lines.push("logs         none".into());
    }
    lines.extend(format_output("logs", &reply.logs));
    if let Some(cleanup) = &reply.cleanup {
        lines.push(format!("cleanup      {}", format_cleanup(cleanup)));
    }
    if reply.reason.is_none() {
        for note in reply.detail.iter().chain(&reply.next) {
            lines.push(format!("note         {note}"));
        }
    }
    if let Some(observation) = &reply.observation {
        lines.extend(format_observation(observation));
    }
    escape_control_characters(&lines.join("\n"))
}

/// Formats a program's output under a label. A bar starts each line, so that none can pass for one of Handrail's.
fn format_output(label: &str, output: &Option<String>) -> Vec<String> {
    let mut label = label;
    let lines = output.iter().flat_map(|text| text.lines());
    lines.map(|line| format!("{:<12} | {line}", std::mem::take(&mut label))).collect()
}

/// Formats a failed reply's reason, its detail and what to do next. Returns `None` if the call succeeded.
pub fn format_failure(reply: &Reply) -> Option<String> {
    let reason = reply.reason?;
    let next = reply.next.as_deref().unwrap_or_default();
    Some(match &reply.detail {
        Some(detail) => format!("{reason}: {detail}\n{next}"),
        None => format!("{reason}\n{next}"),
    })
}

/// Formats the output of `handrail status`: each session, then anything that keeps new ones from starting.
pub fn format_status(status: &OwnerStatus) -> String {
    let mut lines: Vec<String> = status.sessions.iter().map(format_session).collect();
    if lines.is_empty() {
        lines.push("No sessions.".into());
    }
    if !status.enabled {
        let sessions =
            if status.revoked { "No session can see or act" } else { "A SESSION IS STILL BEING ENDED" };
        lines.push(format!("\nHandrail is disabled. {sessions}. To switch it on, run: handrail enable"));
    }
    if status.stopped_clients > 0 {
        let clients = match status.stopped_clients {
            1 => "A client".to_owned(),
            count => format!("{count} clients"),
        };
        lines.push(format!(
            "\n{clients} that you stopped cannot start a session until you run `handrail resume`."
        ));
    }
    for client in status.stopped.iter().flatten() {
        lines.push(escape_control_characters(&format!("  {}", client.name)));
    }
    if let Some(skipped) = &status.skipped {
        lines.push("\nThe command was NOT applied to these sessions:".into());
        lines.extend(skipped.iter().map(format_session));
    }
    for warning in status.warnings.iter().flatten() {
        lines.push(escape_control_characters(&format!("\nWarning: {warning}")));
    }
    lines.join("\n")
}

/// Formats the audit log, one entry a line.
pub fn format_audit(log: &AuditLog) -> String {
    if log.entries.is_empty() {
        return "Nothing has happened yet.".into();
    }
    log.entries.iter().map(format_audit_entry).collect::<Vec<_>>().join("\n")
}

/// Formats one audit entry: its time, session and event, then its receipt, file size or reason.
fn format_audit_entry(entry: &AuditEntry) -> String {
    let details = if let Some(receipt) = &entry.receipt {
        let mut parts = vec![format_outcome(receipt)];
        parts.extend(receipt.steps.iter().map(format_step));
        parts.extend(entry.actions.iter().flatten().map(|action| format!("{action}: asked for")));
        parts.join("; ")
    } else if let Some(bytes) = entry.bytes {
        format!("{bytes} bytes")
    } else {
        match (entry.reason, entry.resolution) {
            (Some(reason), Some(resolution)) => format!("{reason}, {resolution}"),
            (Some(reason), None) => reason.to_string(),
            (None, Some(resolution)) => resolution.to_string(),
            (None, None) => String::new(),
        }
    };
    format!("{}  {}  {:<8}  {details}", entry.at, entry.session, entry.event).trim_end().to_owned()
}

/// Formats the list of tokens, one a line.
pub fn format_tokens(list: &TokenList) -> String {
    if list.tokens.is_empty() {
        return "No tokens.".into();
    }
    list.tokens.iter().map(format_token).collect::<Vec<_>>().join("\n")
}

/// Formats one token's name, role and machines, whether it may watch, and its cap on sessions.
fn format_token(token: &ListedToken) -> String {
    let role = if token.role == TokenRole::Admin { "admin" } else { "agent" };
    let watch = if token.watch { "  may watch" } else { "" };
    let cap = token.max_sessions.map(|most| format!("  at most {most} at once")).unwrap_or_default();
    format!("{:<20}  {role}  {}{watch}{cap}", token.name, token.machines.join(","))
}

/// Formats one session for a status listing: its state, its cleanup, and what the owner should do next.
pub fn format_session(summary: &SessionSummary) -> String {
    let mut text = format!("{}  {}", summary.session, summary.desktop);
    if let Some(machine) = &summary.machine {
        text += &format!(" on {machine}");
    }
    text += &format!(", {} access", summary.access);
    if let Some(principal) = &summary.principal
        && principal != "local"
    {
        text += &format!(", for {principal}");
    }
    let state = match &summary.taken_over_by {
        Some(holder) if holder == "local" => "paused, and taken over by the owner".into(),
        Some(holder) => format!("paused, and taken over by {holder}"),
        None => format_state(summary.state, summary.state_reason),
    };
    text += &format!(", generation {}: {state}", summary.generation);
    if let Some(cleanup) = &summary.cleanup {
        text += &format!("\n  Cleanup {}", format_cleanup(cleanup));
    }
    if let Some(advice) = session_advice(summary) {
        text += &format!("\n  {advice}");
    }
    escape_control_characters(&text)
}

/// Returns what the owner should do about a session, or `None` if it needs nothing from them.
fn session_advice(summary: &SessionSummary) -> Option<String> {
    let advice = match summary.state {
        SessionState::AwaitingConsent => "It is waiting for your answer in the prompt on the screen.".into(),
        SessionState::Paused if summary.desktop == DesktopKind::Attached => {
            "To let it continue, press Resume on the indicator. On an unattended display, run: handrail resume"
                .into()
        }
        SessionState::Paused if matches!(summary.state_reason, Some(Reason::MachineUnavailable | Reason::PolicyStale)) => {
            "It goes on by itself once the hub and the worker can reach each other again.".into()
        }
        SessionState::Paused => format!("To let it continue, run: handrail resume {}", summary.session),
        SessionState::Quarantined => quarantine_advice(summary),
        _ => return None,
    };
    Some(advice)
}

/// Explains why a session is quarantined, and names the command that can clear it.
fn quarantine_advice(summary: &SessionSummary) -> String {
    if summary.machine.as_deref().and_then(handrail_core::pool_of).is_some() {
        return "This clears by itself, when its worker proves its cleanup or is gone for good.".into();
    }
    if summary.machine.is_some() {
        return format!(
            "This clears when that machine reconnects and proves its cleanup. Its owner may need to run \
             `handrail status` there. If the machine has been revoked, {}",
            acknowledgment_steps("reconcile", summary)
        );
    }
    let cause = match Remedy::for_session(summary) {
        Remedy::AcknowledgeLegacy => {
            "Its record names nothing that could be checked, so no agent may use the display."
        }
        Remedy::Recover => "One of its processes may still be running.",
        Remedy::Reconcile => "No agent may use the display until you have checked it.",
        Remedy::Release => "A key or button may still be held down, so no agent may use the display.",
    };
    format!("{cause} {}", quarantine_command(summary))
}

/// Says which command clears the quarantine of a session on this machine.
pub fn quarantine_command(summary: &SessionSummary) -> String {
    let remedy = Remedy::for_session(summary);
    if remedy.needs_acknowledgment() {
        format!("Next, {}", acknowledgment_steps(remedy.subcommand(), summary))
    } else {
        format!("Next, run: {}", recovery_command(remedy.subcommand(), summary))
    }
}

/// Returns the command line that runs the recovery subcommand `name` on a session.
fn recovery_command(name: &str, summary: &SessionSummary) -> String {
    format!("handrail {name} {} --generation {}", summary.session, summary.generation)
}

/// Returns the instructions for lifting a quarantine by manual confirmation, with the subcommand `name`.
fn acknowledgment_steps(name: &str, summary: &SessionSummary) -> String {
    format!(
        "make the checks in docs/guides/recovery.md, then run\n  \
         {} --acknowledgment 'ACKNOWLEDGE UNVERIFIED CLEANUP {}'",
        recovery_command(name, summary),
        summary.session
    )
}

/// Formats a session's state with the reason for it, such as "paused by the owner".
fn format_state(state: SessionState, reason: Option<Reason>) -> String {
    let Some(reason) = reason else {
        return state.to_string();
    };
    let explanation = match reason {
        Reason::ConsentRequired => return "waiting for consent".into(),
        Reason::UserPaused | Reason::UserStopped => "by the owner",
        Reason::AgentStopped => "by its agent",
        Reason::ControllerLost => "because its client or the service ended",
        Reason::Expired => "because it was idle for too long, or your consent expired",
        Reason::ConsentDenied => "because you denied it",
        Reason::UserIntervened => "because you used the mouse or keyboard",
        Reason::ScreenLocked => "because the screen was locked or the computer slept",
        Reason::TopologyChanged => "because the monitors changed",
        Reason::CaptureLost => "because the display stopped answering",
        Reason::GuardianLost => "because its input process was lost",
        Reason::IndicatorLost => "because its indicator went away",
        Reason::StrandedInput => "because the release of a key or button was not confirmed",
        Reason::Unauthorized => "because its token or machine was revoked",
        Reason::MachineUnavailable | Reason::PolicyStale => {
            "because the connection between hub and lender ended"
        }
        Reason::SupervisorLost => "because `handrail join` or its supervisor ended",
        Reason::WorkerLost => "because its pool's worker was lost",
        Reason::BlockedUrl => "because a blocked page was showing",
        Reason::Disabled => "because Handrail was disabled",
        other => return format!("{state} ({other})"),
    };
    format!("{state} {explanation}")
}

/// Formats a receipt's status, what became of its input, and whether it is a duplicate.
fn format_outcome(receipt: &Receipt) -> String {
    let mut text = receipt.status.to_string();
    if let Some(reason) = receipt.reason {
        text += &format!(" ({reason})");
    }
    text += &format!(", input {}", receipt.input_outcome.to_string().replace('_', " "));
    if receipt.duplicate {
        text += ", a duplicate: nothing ran again";
    }
    text
}

/// Formats the result of one step, such as "key: done, 1 sent, verified".
fn format_step(step: &StepResult) -> String {
    let mut text = format!("{}: {}", step.action, if step.done { "done" } else { "not done" });
    if let Some(sent) = step.sent {
        text += &format!(", {sent} sent");
    }
    if let Some(effect) = step.effect {
        text += &format!(", {}", effect.to_string().replace('_', " "));
    }
    if let Some(code) = step.exit_code {
        text += &format!(", exit code {code}");
    }
    if let Some(method) = step.method {
        text += &format!(", by {method}");
    }
    if step.reformatted.is_some() {
        text += ", the field holds the text in another form";
    }
    if step.off_screen.is_some() {
        text += ", what was expected is off screen";
    }
    if step.may_have_dropped.is_some() {
        text += ", may have dropped what it was dragging";
    }
    text
}

/// Formats a cleanup report: the verdict, each finding that was measured, and why any other was not.
fn format_cleanup(cleanup: &Cleanup) -> String {
    let verdict = match (cleanup.complete, cleanup.resolution) {
        (_, Some(Resolution::OperatorAcknowledgedUnverified)) => "NOT VERIFIED, only acknowledged",
        (Some(true), Some(Resolution::AbsenceVerified)) => "complete, its processes are gone",
        (Some(true), _) => "complete",
        (None, None) => "NOT MEASURED",
        _ => "NOT COMPLETE",
    };
    let mut findings = Vec::new();
    for (measurement, if_true, if_false) in [
        (cleanup.no_inflight_input, "no input in flight", "INPUT IN FLIGHT"),
        (cleanup.released, "keys and buttons released", "KEYS OR BUTTONS STILL DOWN"),
        (cleanup.devices_unchanged, "devices unchanged", "devices changed"),
        (cleanup.app_drained, "application caught up", "application had not caught up"),
    ] {
        match measurement {
            Some(true) => findings.push(if_true),
            Some(false) => findings.push(if_false),
            None => {}
        }
    }
    let mut text = verdict.to_owned();
    if !findings.is_empty() {
        text += &format!(": {}", findings.join(", "));
    }
    if let Some((_, cause)) = cleanup.checks.iter().find(|(name, _)| *name != "complete") {
        text += &format!(". Not everything was measured: {cause}");
    }
    text
}

/// Formats an observation as lines: its id and size, its picture's path, the windows, and what was read.
fn format_observation(observation: &Observation) -> Vec<String> {
    let mut heading =
        format!("observation  {}  {}x{}", observation.id, observation.width, observation.height);
    if let Some([x, y]) = observation.cursor {
        heading += &format!(", pointer at {x},{y}");
    }
    if !observation.settled {
        heading += ", still changing";
    }
    let mut lines = vec![heading];
    if let Some(file) = &observation.image_file {
        lines.push(format!("picture      {file}"));
    }
    for window in &observation.windows {
        let mut line = format!("window       {} {} {}", window.id, quote(&window.title), quote(&window.app));
        if let Some(corners) = window.bounds {
            line += &format!(" {corners:?}");
        }
        if window.active {
            line += " active";
        }
        if window.other_workspace == Some(true) {
            line += " on another workspace";
        }
        if let Some(parent) = &window.modal_for {
            line += &format!(" modal for {parent}");
        }
        lines.push(line);
    }
    if let Some(tree) = &observation.tree {
        lines.push(format!("\n{tree}"));
    }
    if let Some(text) = &observation.text {
        lines.push(format!("\ntext {}", quote(text)));
    }
    if let Some(rows) = &observation.cells {
        let rows: Vec<String> = rows.iter().map(|cells| format_table_row(cells)).collect();
        lines.push(format!("\n{}", rows.join("\n")));
    }
    if let Some(offset) = observation.next_offset {
        lines.push(format!("\nThere is more. Observe again with --offset {offset}."));
    }
    lines
}

/// Formats a row of table cells, quoted and separated by tabs.
fn format_table_row(cells: &[String]) -> String {
    cells.iter().map(|cell| quote(cell)).collect::<Vec<_>>().join("\t")
}
