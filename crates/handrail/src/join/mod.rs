//! The lender's subcommands, `join` and `leave`.
//!
//! The service holds the channel to the hub, but only for as long as `join` keeps polling its status.

mod printing;

use std::io::{BufRead as _, Read as _};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use handrail_contract::{Grant, JoinEvent, JoinEventKind, JoinStatus, Reason, Refusal};
use handrail_ipc::Home;
use handrail_ipc::client::Client;
use handrail_ipc::secrets::read_secret;
use handrail_ipc::wire::Command;
use handrail_os::lifetime::Termination;
use handrail_owner_text as text;
use handrail_remote::protocol::{HubAddress, Invite};
use serde::Deserialize;
use tokio::sync::mpsc;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use self::printing::{format_facts, format_quarantines, format_status, print_event};
use crate::access::call_service;
use crate::arguments::Join;
use crate::output::{INPUT_MAY_BE_HELD, Output};

const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// How long the last events may take to print before `join` exits anyway.
const PRINT_TIMEOUT: Duration = Duration::from_secs(1);
/// How long a supervisor that has promised a heartbeat may be silent.
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a pool's worker waits before it tries again to enrol.
const ENROL_RETRY_DELAY: Duration = Duration::from_secs(1);
const MAX_LINE_BYTES: u64 = 2_048;

/// A command that the supervising program sends to `join --supervised`, as one line of JSON.
#[derive(Deserialize)]
#[serde(tag = "command", rename_all = "snake_case", deny_unknown_fields)]
enum SupervisorCommand {
    Status {},
    Stop {},
}

/// A running `handrail join`: its connection to the service, and its output.
struct JoinProcess {
    client: Client,
    /// Another thread prints these, because printing can block on a stalled reader, and must not delay a Stop.
    events: std::sync::mpsc::Sender<JoinEvent>,
    last_reported: JoinStatus,
}

/// Runs `handrail join`, which lends this machine until it is ended, or `handrail join status`.
pub async fn run(arguments: Join, home: Home, output: Output) -> ExitCode {
    if arguments.invite.as_deref() == Some("status") {
        return output.print_result(call_service(home, Command::JoinStatus).await, format_status);
    }
    if arguments.describe {
        return describe_invite(read_invite(arguments.invite).unwrap_or_default(), output);
    }
    let as_json = arguments.supervised || output.json;
    let (events, to_print) = std::sync::mpsc::channel();
    let printer = std::thread::spawn(move || {
        for event in to_print {
            print_event(&event, as_json);
        }
    });
    let mut process = JoinProcess {
        client: Client::for_connection(home, Default::default()),
        events,
        last_reported: JoinStatus::default(),
    };
    let outcome = process.lend(arguments).await;
    let exit_code = process.finish(outcome, as_json).await;
    // A stalled reader loses the last events, and the exit status still tells it the outcome.
    let _ = tokio::time::timeout(PRINT_TIMEOUT, tokio::task::spawn_blocking(|| printer.join())).await;
    exit_code
}

/// Prints who an invite is from. It contacts nobody.
fn describe_invite(invite: String, output: Output) -> ExitCode {
    match invite.parse::<Invite>() {
        Ok(invite) => {
            let summary = invite.summary();
            output.print(&summary, || format_facts(&text::describe_hub(&summary)));
            ExitCode::SUCCESS
        }
        Err(refusal) => output.print_refusal(refusal),
    }
}

/// Runs `handrail leave`, which stops lending and forgets the hub.
pub async fn leave(home: Home, output: Output) -> ExitCode {
    let reply = call_service(home, Command::Leave).await;
    let is_unclean = reply["quiescent"] == false;
    let exit_code = output.print_result(reply, |status: &JoinStatus| {
        text::describe_leaving(status) + &format_quarantines(status)
    });
    if is_unclean { INPUT_MAY_BE_HELD.into() } else { exit_code }
}

impl JoinProcess {
    /// Joins the hub, and reports each change of status until it is time to stop.
    ///
    /// Returns the reason with which the hub's sessions are to end.
    async fn lend(&mut self, arguments: Join) -> Result<Reason, Refusal> {
        let Join { invite, hub, pool_secret, screen, isolated, supervised, heartbeat, .. } = arguments;
        let invite = match hub.zip(pool_secret) {
            Some((url, secret_file)) => Some(make_pool_invite(url, &secret_file)?),
            None => read_invite(invite),
        };
        // Signals are caught only from here on, so that Ctrl+C can end the wait for the invite.
        let mut termination = Termination::listen();
        let (line_sender, mut lines) = mpsc::channel(16);
        if supervised {
            std::thread::spawn(move || forward_lines(&line_sender));
        }
        let mut ceiling = None;
        if screen.is_some() || isolated {
            ceiling = Some(Grant::new(screen.and_then(|level| level.0), isolated));
        }
        let is_for_pool =
            invite.as_ref().is_some_and(|text| text.parse().is_ok_and(|invite: Invite| invite.pool));
        let join = Command::Join { invite, ceiling };
        let Some(mut status) = self.join(&join, is_for_pool, &mut termination).await? else {
            return Ok(Reason::ControllerLost);
        };
        let mut last_heard = Instant::now();
        let mut is_draining = false;
        loop {
            let is_pool_worker = status.capacity.is_some();
            if status != self.last_reported {
                self.report(JoinEventKind::Status, Some(status));
            }
            tokio::select! {
                // A command that is waiting counts, however long this process took to get to it.
                biased;
                () = termination.requested() => {
                    if !is_pool_worker || is_draining {
                        return Ok(Reason::ControllerLost);
                    }
                    is_draining = true;
                    self.call(Command::Drain).await?;
                }
                line = lines.recv(), if supervised => {
                    let Some(line) = line else { return Ok(Reason::SupervisorLost) };
                    self.run_supervisor_command(&line).await;
                    last_heard = Instant::now();
                }
                () = tokio::time::sleep_until(last_heard + HEARTBEAT_TIMEOUT), if heartbeat => {
                    self.report_error(Reason::SupervisorLost.because("the supervisor has stopped sending commands"));
                    return Ok(Reason::SupervisorLost);
                }
                () = tokio::time::sleep(POLL_INTERVAL) => {}
            }
            status = match self.call(Command::JoinStatus).await {
                // The service has died during the call. The next call starts another.
                Err(refusal) if refusal.reason == Reason::ControllerLost => self.last_reported.clone(),
                Ok(status) if is_draining && has_drained(&status) => return Ok(Reason::ControllerLost),
                Ok(status) if status.running => status,
                Ok(status) if status.registered => {
                    match self.call(Command::Join { invite: None, ceiling: None }).await {
                        // `handrail leave` was under way.
                        Err(_) if self.has_left().await => return Ok(Reason::ControllerLost),
                        joined => joined?,
                    }
                }
                // The hub has forgotten this worker, and the invite enrols it again unless the pool is revoked.
                Ok(status) if status.hub.is_some() && is_for_pool => {
                    match self.join(&join, true, &mut termination).await? {
                        Some(status) => status,
                        None => return Ok(Reason::ControllerLost),
                    }
                }
                Ok(status) if status.hub.is_some() => {
                    return Err(Reason::Unauthorized
                        .because("the hub has revoked this machine. It needs a new invite"));
                }
                Ok(_) => return Ok(Reason::ControllerLost),
                Err(refusal) => return Err(refusal),
            };
        }
    }

    /// Sends the command to join. A pool's worker may start before its hub, so it tries until the hub answers.
    ///
    /// Returns `None` if this process is asked to end first.
    async fn join(
        &self,
        command: &Command,
        is_for_pool: bool,
        termination: &mut Termination,
    ) -> Result<Option<JoinStatus>, Refusal> {
        let mut last_detail = None;
        loop {
            let refusal = match self.call(command.clone()).await {
                Err(refusal) if is_for_pool && refusal.reason == Reason::MachineUnavailable => refusal,
                joined => return joined.map(Some),
            };
            if refusal.detail != last_detail {
                last_detail = refusal.detail.clone();
                self.report_error(refusal);
            }
            if tokio::time::timeout(ENROL_RETRY_DELAY, termination.requested()).await.is_ok() {
                return Ok(None);
            }
        }
    }

    /// Whether this machine no longer has a hub.
    async fn has_left(&self) -> bool {
        self.call(Command::JoinStatus).await.is_ok_and(|status| status.hub.is_none())
    }

    /// Ends the lending, reports the last events, and returns the exit status.
    async fn finish(mut self, outcome: Result<Reason, Refusal>, as_json: bool) -> ExitCode {
        let reason = *outcome.as_ref().unwrap_or(&Reason::ControllerLost);
        let final_status = match self.call(Command::EndJoin(reason)).await {
            Ok(status) => Some(status),
            // The service has died meanwhile. The next one knows what it left behind.
            Err(_) => self.call(Command::JoinStatus).await.ok(),
        };
        if let Err(refusal) = &outcome {
            self.report_error(refusal.clone());
        }
        let input_may_be_held = match &final_status {
            Some(status) => crate::output::is_any_unclean(&status.sessions),
            None => !self.last_reported.sessions.is_empty(),
        };
        let shows_status = as_json || input_may_be_held || outcome.is_ok();
        self.report(JoinEventKind::Exit, if shows_status { final_status } else { None });
        if input_may_be_held {
            INPUT_MAY_BE_HELD.into()
        } else if outcome.is_err() {
            ExitCode::FAILURE
        } else {
            ExitCode::SUCCESS
        }
    }

    /// Runs the command on one line from the supervisor, and reports the result. A blank line is ignored.
    async fn run_supervisor_command(&mut self, line: &[u8]) {
        if line.trim_ascii().is_empty() {
            return;
        }
        // Serde would also read an array as a command.
        let is_object = line.trim_ascii_start().starts_with(b"{");
        let (kind, command) = match serde_json::from_slice(line) {
            Ok(SupervisorCommand::Status {}) if is_object => (JoinEventKind::Status, Command::JoinStatus),
            Ok(SupervisorCommand::Stop {}) if is_object => {
                (JoinEventKind::Stopped, Command::StopLentSessions)
            }
            _ => {
                let detail = r#"a line is {"command":"status"} or {"command":"stop"}"#;
                self.report_error(Reason::InvalidRequest.because(detail));
                return;
            }
        };
        match self.call(command).await {
            Ok(status) => self.report(kind, Some(status)),
            Err(refusal) => self.report_error(refusal),
        }
    }

    /// Sends a command to the service, which replies with the join's status or with a refusal.
    async fn call(&self, command: Command) -> Result<JoinStatus, Refusal> {
        let reply = self.client.call(command, &CancellationToken::new()).await;
        if let Ok(status) = JoinStatus::deserialize(&reply) {
            return Ok(status);
        }
        Err(Refusal::deserialize(&reply).unwrap_or(Reason::ControllerLost.into()))
    }

    /// Prints an event with a status, and remembers that status.
    fn report(&mut self, kind: JoinEventKind, status: Option<JoinStatus>) {
        self.last_reported = status.clone().unwrap_or_default();
        let mut event = JoinEvent::default();
        event.event = kind;
        event.status = status;
        self.queue_event(event);
    }

    /// Prints an error event.
    fn report_error(&self, refusal: Refusal) {
        let mut event = JoinEvent::default();
        event.event = JoinEventKind::Error;
        event.reason = Some(refusal.reason);
        event.detail = refusal.detail;
        self.queue_event(event);
    }

    /// Hands an event to the printing thread. Lending goes on even if that thread has died.
    fn queue_event(&self, event: JoinEvent) {
        let _ = self.events.send(event);
    }
}

/// Whether a draining worker is done: its hub has let it go, or cannot be reached and has no session left here.
fn has_drained(status: &JoinStatus) -> bool {
    !status.running || (!status.connected && status.sessions.iter().all(|session| session.cleanup.is_some()))
}

/// Returns the invite that stands for a hub's address and the file with a pool's secret.
fn make_pool_invite(url: String, secret_file: &Path) -> Result<String, Refusal> {
    let hub = HubAddress { url, fingerprint: None };
    Ok(Invite { hub, secret: read_secret(secret_file)?, borrower: None, pool: true }.to_string())
}

/// Returns the invite that an argument gives, or that is on standard input if the argument is `-`.
fn read_invite(argument: Option<String>) -> Option<String> {
    match argument.as_deref() {
        Some("-") => Some(String::from_utf8_lossy(&read_line().unwrap_or_default()).into_owned()),
        _ => argument,
    }
}

/// Sends each line of standard input to `sender`, until either ends.
fn forward_lines(sender: &mpsc::Sender<Vec<u8>>) {
    while let Some(line) = read_line() {
        if sender.blocking_send(line).is_err() {
            return;
        }
    }
}

/// Reads a line from standard input, or returns `None` once that has ended or failed.
///
/// A line that is too long comes in parts, none of which is a command.
fn read_line() -> Option<Vec<u8>> {
    let mut line = Vec::new();
    match std::io::stdin().lock().take(MAX_LINE_BYTES).read_until(b'\n', &mut line) {
        Ok(0) | Err(_) => None,
        Ok(_) => Some(line),
    }
}
