//! The lender's commands. The service holds the channel, and only for as long as `join` keeps asking after it.

use std::io::{BufRead as _, Read as _};
use std::process::ExitCode;
use std::time::Duration;

use handrail_contract::{Grant, JoinEvent, JoinEventKind, JoinStatus, Reason, Refusal};
use handrail_ipc::Home;
use handrail_ipc::client::Client;
use handrail_ipc::wire::Command;
use serde::Deserialize;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::access::ask;
use crate::arguments::Join;
use crate::machines::grant_in_words;
use crate::output::{INPUT_MAY_BE_HELD, Output};
use crate::show;

const ASK_EVERY: Duration = Duration::from_millis(200);
const LONGEST_LINE: u64 = 1_024;

#[derive(Deserialize)]
#[serde(tag = "command", rename_all = "snake_case", deny_unknown_fields)]
enum Order {
    Status {},
    Stop {},
}

struct Joiner {
    client: Client,
    /// Printing can block on a reader that has stalled, and must not hold a fence up.
    events: std::sync::mpsc::Sender<JoinEvent>,
    told: JoinStatus,
}

pub async fn run(arguments: Join, home: Home, output: Output) -> ExitCode {
    if arguments.invite.as_deref() == Some("status") {
        return output.result(ask(home, Command::JoinStatus).await, in_words);
    }
    let as_events = arguments.supervised || output.json;
    let (events, to_print) = std::sync::mpsc::channel();
    let printer = std::thread::spawn(move || to_print.iter().for_each(|event| print(&event, as_events)));
    let mut joiner = Joiner {
        client: Client::for_connection(home, Default::default()),
        events,
        told: JoinStatus::default(),
    };
    let outcome = joiner.lend(arguments).await;
    let mut last = joiner.ask(Command::Part(*outcome.as_ref().unwrap_or(&Reason::ControllerLost))).await;
    if last.is_err() {
        // The service has died meanwhile. The next one knows what it left.
        last = joiner.ask(Command::JoinStatus).await;
    }
    if let Err(refusal) = &outcome {
        joiner.complain(refusal.clone());
    }
    let is_unclean = |status: &JoinStatus| crate::output::is_any_unclean(&status.sessions);
    let may_be_held = last.as_ref().map_or(!joiner.told.sessions.is_empty(), is_unclean);
    joiner.tell(JoinEventKind::Exit, last.ok().filter(|_| as_events || may_be_held || outcome.is_ok()));
    drop(joiner);
    let _ =
        tokio::time::timeout(Duration::from_secs(1), tokio::task::spawn_blocking(|| printer.join())).await;
    ExitCode::from(if may_be_held { INPUT_MAY_BE_HELD } else { outcome.is_err().into() })
}

pub async fn leave(home: Home, output: Output) -> ExitCode {
    let reply = ask(home, Command::Leave).await;
    let is_unclean = reply["quiescent"] == false;
    let status = output.result(reply, |status: &JoinStatus| {
        let unheard = status
            .problem
            .as_ref()
            .map(|_| "\nThe hub could not be told. Its operator should run `handrail machines revoke`.");
        let sessions: String = status.sessions.iter().map(|it| format!("\n{}", show::session(it))).collect();
        format!(
            "This machine has left its hub, and forgotten its credential.{}{sessions}",
            unheard.unwrap_or_default()
        )
    });
    if is_unclean { INPUT_MAY_BE_HELD.into() } else { status }
}

impl Joiner {
    /// Gives the reason for which the hub's sessions are to end.
    async fn lend(&mut self, Join { invite, screen, isolated, supervised }: Join) -> Result<Reason, Refusal> {
        let invite = match invite.as_deref() {
            Some("-") => {
                read_line().map(|line| String::from_utf8_lossy(&line).into()).or(Some(String::new()))
            }
            _ => invite,
        };
        // Not before the invite is read, which Ctrl+C must be able to end.
        let mut termination = handrail_os::lifetime::Termination::listen();
        let (heard, mut lines) = mpsc::channel(16);
        if supervised {
            std::thread::spawn(move || {
                std::iter::from_fn(read_line).try_for_each(|line| heard.blocking_send(line))
            });
        }
        let ceiling =
            (screen.is_some() || isolated).then(|| Grant::new(screen.and_then(|level| level.0), isolated));
        let mut status = self.ask(Command::Join { invite, ceiling }).await?;
        loop {
            if status != self.told {
                self.tell(JoinEventKind::Status, Some(status));
            }
            tokio::select! {
                () = tokio::time::sleep(ASK_EVERY) => {}
                () = termination.requested() => return Ok(Reason::ControllerLost),
                line = lines.recv(), if supervised => match line {
                    Some(line) => self.obey(&line).await,
                    None => return Ok(Reason::SupervisorLost),
                },
            }
            status = match self.ask(Command::JoinStatus).await {
                // The service has died under the call, and the next one starts another.
                Err(refusal) if refusal.reason == Reason::ControllerLost => self.told.clone(),
                Ok(status) if status.running => status,
                Ok(status) if status.registered => {
                    self.ask(Command::Join { invite: None, ceiling: None }).await?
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

    async fn obey(&mut self, line: &[u8]) {
        let (kind, command) =
            match serde_json::from_slice(line).ok().filter(|_| line.trim_ascii_start().starts_with(b"{")) {
                _ if line.trim_ascii().is_empty() => return,
                Some(Order::Status {}) => (JoinEventKind::Status, Command::JoinStatus),
                Some(Order::Stop {}) => (JoinEventKind::Stopped, Command::StopLent),
                None => {
                    return self.complain(
                        Reason::InvalidRequest
                            .because(r#"a line is {"command":"status"} or {"command":"stop"}"#),
                    );
                }
            };
        match self.ask(command).await {
            Ok(status) => self.tell(kind, Some(status)),
            Err(refusal) => self.complain(refusal),
        }
    }

    async fn ask(&self, command: Command) -> Result<JoinStatus, Refusal> {
        let reply = self.client.call(command, &CancellationToken::new()).await;
        JoinStatus::deserialize(&reply)
            .map_err(|_| Refusal::deserialize(&reply).unwrap_or(Reason::ControllerLost.into()))
    }

    fn tell(&mut self, kind: JoinEventKind, status: Option<JoinStatus>) {
        let mut event = JoinEvent::default();
        self.told = status.clone().unwrap_or_default();
        (event.event, event.status) = (kind, status);
        let _ = self.events.send(event);
    }

    fn complain(&self, refusal: Refusal) {
        let mut event = JoinEvent::default();
        (event.event, event.reason, event.detail) =
            (JoinEventKind::Error, Some(refusal.reason), refusal.detail);
        let _ = self.events.send(event);
    }
}

/// A line that is too long comes in parts, none of which is a command.
fn read_line() -> Option<Vec<u8>> {
    let mut line = Vec::new();
    let length = std::io::stdin().lock().take(LONGEST_LINE).read_until(b'\n', &mut line).ok()?;
    (length > 0).then_some(line)
}

fn print(event: &JoinEvent, json: bool) {
    let output = Output { json };
    match event.reason.filter(|_| !json) {
        Some(reason) => _ = output.complain(&Refusal::from(reason).with(event.detail.clone()).to_string()),
        None => output.print(event, || event.status.as_ref().map(in_words).unwrap_or_default()),
    }
}

fn in_words(status: &JoinStatus) -> String {
    let process = match (status.running, status.connected, &status.problem) {
        (false, ..) => "not running".into(),
        (true, true, _) => "running, and connected".into(),
        (true, false, None) => "running, and connecting".into(),
        (true, false, Some(problem)) => format!("running, and trying again: {problem}"),
    };
    let registration = match (&status.hub, &status.machine, status.ceiling) {
        (Some(hub), ..) if !status.registered => format!("revoked by {hub}"),
        (Some(hub), Some(name), Some(ceiling)) => {
            format!(
                "as {name}, with {hub}\n{}     {}",
                if status.connected { "lending" } else { "ceiling" },
                grant_in_words(status.level.map_or(ceiling, |level| level.within(ceiling)))
            )
        }
        _ => "no".into(),
    };
    let sessions: String = status.sessions.iter().map(|it| format!("\n{}", show::session(it))).collect();
    let quiescent = if status.quiescent { "yes" } else { "no" };
    show::harmless(&format!(
        "join        {process}\nregistered  {registration}\nquiescent   {quiescent}{sessions}"
    ))
}
