//! Results in words, for people.

use handrail_contract::{
    AuditEntry, AuditLog, Cleanup, DesktopKind, Observation, OwnerStatus, Reason, Receipt, Reply, Resolution,
    SessionState, SessionSummary, StepResult,
};
use handrail_desktop::tree_text::quote;

/// Keeps lines and tabs, and spells out whatever else a terminal would obey.
pub fn harmless(text: &str) -> String {
    let spelled = |character: char| match character {
        '\n' | '\t' => character.to_string(),
        _ if character.is_control() => character.escape_unicode().to_string(),
        _ => character.to_string(),
    };
    text.chars().map(spelled).collect()
}

pub fn reply(reply: &Reply) -> String {
    let mut lines = Vec::new();
    if let (Some(session), Some(state)) = (&reply.session, reply.state) {
        lines.push(format!("session      {session}  {}", state_words(state, reply.state_reason)));
    }
    if let Some(receipt) = &reply.receipt {
        lines.push(format!("receipt      {}", outcome(receipt)));
        lines.extend(
            receipt.steps.iter().zip(1..).map(|(result, number)| format!("  {number:>2}. {}", step(result))),
        );
    }
    if let Some(file) = &reply.file {
        lines.push(format!(
            "file         {}\n             {} bytes, SHA-256 {}",
            file.path, file.bytes, file.sha256
        ));
    }
    lines.extend(reply.cleanup.as_ref().map(|it| format!("cleanup      {}", cleanup(it))));
    lines.extend(
        reply
            .detail
            .iter()
            .chain(&reply.next)
            .filter(|_| reply.reason.is_none())
            .map(|note| format!("note         {note}")),
    );
    lines.extend(reply.observation.iter().flat_map(observation));
    harmless(&lines.join("\n"))
}

pub fn failure(reply: &Reply) -> Option<String> {
    let detail = reply.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
    Some(format!("{}{detail}\n{}", reply.reason?, reply.next.as_deref().unwrap_or_default()))
}

pub fn status(status: &OwnerStatus) -> String {
    let mut lines: Vec<String> = status.sessions.iter().map(session).collect();
    if lines.is_empty() {
        lines.push("No sessions.".into());
    }
    if !status.enabled {
        let revoked =
            if status.revoked { "No session can see or act" } else { "A SESSION IS STILL BEING ENDED" };
        lines.push(format!("\nHandrail is disabled. {revoked}. To switch it on: handrail enable"));
    }
    match status.stopped_clients {
        0 => {}
        1 => lines
            .push("\nA client that you stopped can start nothing until you run `handrail resume`.".into()),
        many => lines.push(format!(
            "\n{many} clients that you stopped can start nothing until you run `handrail resume`."
        )),
    }
    lines.join("\n")
}

pub fn audit(log: &AuditLog) -> String {
    let line = |entry: &AuditEntry| {
        let about = match (&entry.receipt, entry.bytes) {
            (Some(receipt), _) => [outcome(receipt)]
                .into_iter()
                .chain(receipt.steps.iter().map(step))
                .collect::<Vec<_>>()
                .join("; "),
            (_, Some(bytes)) => format!("{bytes} bytes"),
            _ => entry
                .reason
                .map(|it| it.to_string())
                .into_iter()
                .chain(entry.resolution.map(|it| it.to_string()))
                .collect::<Vec<_>>()
                .join(", "),
        };
        format!("{}  {}  {:<8}  {about}", entry.at, entry.session, entry.event).trim_end().to_owned()
    };
    if log.entries.is_empty() {
        "Nothing has happened yet.".into()
    } else {
        log.entries.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}

pub fn tokens(list: &handrail_ipc::wire::TokenList) -> String {
    let line = |token: &handrail_ipc::wire::ListedToken| {
        let role = if token.role == handrail_core::TokenRole::Admin { "admin" } else { "agent" };
        let watch = if token.watch { "  watches" } else { "" };
        format!("{:<20}  {role}  {}{watch}", token.name, token.machines.join(","))
    };
    if list.tokens.is_empty() {
        "No tokens.".into()
    } else {
        list.tokens.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}

pub fn session(summary: &SessionSummary) -> String {
    let SessionSummary { session, desktop, access, generation, .. } = summary;
    let state = state_words(summary.state, summary.state_reason);
    let is_attached = *desktop == DesktopKind::Attached;
    let remedy = |command: &str| format!("handrail {command} {session} --generation {generation}");
    let attest = |command| {
        format!(
            "make the checks in docs/recovery.md, then run\n  {} --acknowledgment 'ACKNOWLEDGE UNVERIFIED CLEANUP {session}'",
            remedy(command)
        )
    };
    let next = match summary.state {
        SessionState::AwaitingConsent => "It is waiting for your answer in the prompt on the screen.".into(),
        SessionState::Paused if is_attached => {
            "To let it go on, press Resume on the indicator. On an unattended display: handrail resume".into()
        }
        SessionState::Paused => format!("To let it go on: handrail resume {session}"),
        SessionState::Quarantined if summary.machine.is_some() => format!(
            "Unless that machine is revoked, this clears when it reconnects with proof; its owner may need to run `handrail status`. If it is revoked, {}",
            attest("reconcile")
        ),
        SessionState::Quarantined if summary.recovery_reason.is_some() => {
            format!(
                "Its record names nothing that could be checked, so the display admits no one. Next, {}",
                attest("acknowledge-legacy")
            )
        }
        SessionState::Quarantined if is_attached => {
            let found = summary.cleanup.clone().unwrap_or_default();
            if found.devices_unchanged == Some(false) || found.no_inflight_input == Some(false) {
                format!("The display admits no one until you have looked. Next, {}", attest("reconcile"))
            } else {
                format!(
                    "A key or button may still be held down, so the display admits no one. Next: {}",
                    remedy("release")
                )
            }
        }
        SessionState::Quarantined => {
            format!("One of its processes may still be running. To check again: {}", remedy("recover"))
        }
        _ => String::new(),
    };
    let report = summary.cleanup.as_ref().map(|report| format!("Cleanup {}", cleanup(report)));
    let more: String = report
        .into_iter()
        .chain([next])
        .filter(|line| !line.is_empty())
        .map(|line| format!("\n  {line}"))
        .collect();
    let token = summary.principal.as_ref().filter(|name| *name != "local");
    let token = token.map(|name| format!(", for {name}")).unwrap_or_default();
    let desktop =
        summary.machine.as_ref().map_or(desktop.to_string(), |machine| format!("{desktop} on {machine}"));
    harmless(&format!("{session}  {desktop}, {access} access{token}, generation {generation}: {state}{more}"))
}

fn state_words(state: SessionState, reason: Option<Reason>) -> String {
    let why = match reason {
        None => return state.to_string(),
        Some(Reason::UserPaused | Reason::UserStopped) => "by the owner".into(),
        Some(Reason::AgentStopped) => "by its agent".into(),
        Some(Reason::ControllerLost) => "when its client or the service ended".into(),
        Some(Reason::Expired) => "after standing idle, or when your consent ran out".into(),
        Some(Reason::ConsentRequired) => return "waiting for consent".into(),
        Some(Reason::ConsentDenied) => "because you denied it".into(),
        Some(Reason::UserIntervened) => "because you used the mouse or keyboard".into(),
        Some(Reason::ScreenLocked) => "because the screen was locked or the computer slept".into(),
        Some(Reason::TopologyChanged) => "because the monitors changed".into(),
        Some(Reason::CaptureLost) => "because the display stopped answering".into(),
        Some(Reason::GuardianLost) => "because its input process was lost".into(),
        Some(Reason::IndicatorLost) => "because its indicator went away".into(),
        Some(Reason::StrandedInput) => "because a release was not confirmed".into(),
        Some(Reason::Unauthorized) => "because its token or machine was revoked".into(),
        Some(Reason::MachineUnavailable | Reason::PolicyStale) => {
            "because the connection between hub and lender ended".into()
        }
        Some(Reason::SupervisorLost) => "when `join` or its supervisor ended".into(),
        Some(Reason::BlockedUrl) => "on a blocked page".into(),
        Some(Reason::Disabled) => "because Handrail was disabled".into(),
        Some(other) => format!("({other})"),
    };
    format!("{state} {why}")
}

fn outcome(receipt: &Receipt) -> String {
    let reason = receipt.reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
    let duplicate = if receipt.duplicate { ", a duplicate: nothing ran again" } else { "" };
    format!(
        "{}{reason}, input {}{duplicate}",
        receipt.status,
        receipt.input_outcome.to_string().replace('_', " ")
    )
}

fn step(result: &StepResult) -> String {
    let facts = [
        Some(if result.done { "done" } else { "not done" }.to_owned()),
        result.sent.map(|sent| format!("{sent} sent")),
        result.effect.map(|effect| effect.to_string().replace('_', " ")),
        result.may_have_dropped.map(|_| "may have dropped".into()),
    ];
    format!("{}: {}", result.action, facts.into_iter().flatten().collect::<Vec<_>>().join(", "))
}

fn cleanup(cleanup: &Cleanup) -> String {
    let findings = [
        (cleanup.no_inflight_input, "no input in flight", "INPUT IN FLIGHT"),
        (cleanup.released, "keys and buttons released", "KEYS OR BUTTONS STILL DOWN"),
        (cleanup.devices_unchanged, "devices unchanged", "devices changed"),
        (cleanup.app_drained, "application caught up", "application had not caught up"),
    ];
    let found: Vec<_> =
        findings.into_iter().filter_map(|(finding, yes, no)| Some(if finding? { yes } else { no })).collect();
    let unmeasured = cleanup.checks.iter().find(|(name, _)| *name != "complete");
    let unmeasured =
        unmeasured.map(|(_, cause)| format!(". Not everything was measured: {cause}")).unwrap_or_default();
    let verdict = match (cleanup.complete, cleanup.resolution) {
        (_, Some(Resolution::OperatorAcknowledgedUnverified)) => "NOT VERIFIED, only acknowledged",
        (Some(true), Some(Resolution::AbsenceVerified)) => "complete, its processes are gone",
        (Some(true), _) => "complete",
        _ => "NOT COMPLETE",
    };
    format!("{verdict}{}{}{unmeasured}", if found.is_empty() { "" } else { ": " }, found.join(", "))
}

fn observation(seen: &Observation) -> Vec<String> {
    let changing = if seen.settled { "" } else { ", still changing" };
    let pointer = seen.cursor.map(|[x, y]| format!(", pointer at {x},{y}")).unwrap_or_default();
    let mut lines =
        vec![format!("observation  {}  {}x{}{pointer}{changing}", seen.id, seen.width, seen.height)];
    lines.extend(seen.image_file.as_ref().map(|file| format!("picture      {file}")));
    for window in &seen.windows {
        let active = if window.active { " active" } else { "" };
        let modal =
            window.modal_for.as_ref().map(|parent| format!(" modal for {parent}")).unwrap_or_default();
        lines.push(format!(
            "window       {} {} {}{}{active}{modal}",
            window.id,
            quote(&window.title),
            quote(&window.app),
            window.bounds.map(|corners| format!(" {corners:?}")).unwrap_or_default()
        ));
    }
    lines.extend(seen.tree.as_ref().map(|tree| format!("\n{tree}")));
    lines.extend(seen.text.as_ref().map(|text| format!("\ntext {}", quote(text))));
    let row = |cells: &Vec<String>| cells.iter().map(|cell| quote(cell)).collect::<Vec<_>>().join("\t");
    lines.extend(
        seen.cells.as_ref().map(|rows| format!("\n{}", rows.iter().map(row).collect::<Vec<_>>().join("\n"))),
    );
    lines
}
