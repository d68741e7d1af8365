//! Connects a client to the service, starting one if none runs, and replacing one that is outdated.

use std::io::Read as _;
use std::process::Stdio;
use std::time::{Duration, Instant};

use handrail_contract::{Reason, Refusal};
use handrail_os::local::{self, ClientEnd};
use handrail_os::{installation, json_lines, lifetime};
use serde_json::Value;
use tokio::io::{AsyncWriteExt as _, BufReader};

use crate::home::Home;
use crate::lock;
use crate::wire::{FirstMessage, Greeting, MAX_RESPONSE_BYTES, PROTOCOL, StableCommand};

/// The arguments that make the binary a service started on demand. It then prints nothing and closes its
/// standard output once it listens, or prints the [`Refusal`] that stopped it. Older clients rely on both.
const SERVE_ON_DEMAND: [&str; 2] = ["serve", "--on-demand"];
/// How long a client waits for a service to start and to greet it.
pub const START_TIMEOUT: Duration = Duration::from_secs(20);
/// The delay between attempts while another service is starting or stopping, since it gives no sign when it is done.
pub const RETRY_DELAY: Duration = Duration::from_millis(50);

/// Connects to a service that speaks this version's protocol.
pub(crate) async fn connect(home: &Home) -> Result<ClientEnd, Refusal> {
    with_start_timeout(home, async {
        loop {
            let (stream, greeting) = connect_or_start(home).await?;
            if !is_outdated(&greeting) || request_idle_shutdown(home).await.is_err() {
                check_protocol(&greeting)?;
                return Ok(stream);
            }
            tokio::time::sleep(RETRY_DELAY).await;
        }
    })
    .await
}

/// Returns whether a service is older than this client, and so should be replaced.
fn is_outdated(service: &Greeting) -> bool {
    let service_version = (service.protocol, parse_version(&service.version));
    let own_version = (PROTOCOL, parse_version(env!("CARGO_PKG_VERSION")));
    // A client from before an upgrade is best served by the service from before it.
    service_version < own_version || (service.replaced && !installation::is_replaced())
}

/// Returns the leading numbers of a version, such as `[1, 2, 0]` for `1.2.0-beta`.
fn parse_version(version: &str) -> Vec<u64> {
    version.split(['.', '-']).map_while(|part| part.parse().ok()).collect()
}

/// Runs a stable command on the service, whatever its version. Starts a service if none runs.
pub(crate) async fn run_stable_command(home: &Home, command: StableCommand) -> Result<Value, Refusal> {
    let (stream, _) = with_start_timeout(home, connect_or_start(home)).await?;
    let response = send_stable_command(stream, command).await;
    response.ok_or(Reason::ControllerLost.because("the service ended before it answered"))
}

/// Returns the running service's greeting, or `None` if none answers. Never starts a service.
pub async fn running_service(home: &Home) -> Option<Greeting> {
    let (_, greeting) = tokio::time::timeout(START_TIMEOUT, try_connect(home)).await.ok()??;
    Some(greeting)
}

/// Asks the running service, if there is one, to shut down. Fails only if it refuses.
pub async fn request_idle_shutdown(home: &Home) -> Result<(), Refusal> {
    let request = async {
        let (stream, _) = try_connect(home).await?;
        send_stable_command(stream, StableCommand::ShutDownIfIdle).await
    };
    // Without a response, the service may be gone already. The caller finds out when it tries again.
    if let Ok(Some(response)) = tokio::time::timeout(START_TIMEOUT, request).await
        && let Ok(refusal) = serde_json::from_value(response)
    {
        return Err(refusal);
    }
    Ok(())
}

/// Refuses a service whose protocol differs from this client's, and says what to do about it.
pub fn check_protocol(Greeting { protocol, version, pid, .. }: &Greeting) -> Result<(), Refusal> {
    let (age, remedy) = match protocol.cmp(&PROTOCOL) {
        std::cmp::Ordering::Equal => return Ok(()),
        std::cmp::Ordering::Less => (
            "older",
            "It makes way once its sessions have ended, as by `handrail stop` and then `handrail resume`. Restart one that `serve` started",
        ),
        std::cmp::Ordering::Greater => ("newer", "Restart this client, with the newer `handrail`"),
    };
    Err(Reason::MachineUnavailable.because(format!(
        "the running service (Handrail {version}, pid {pid}) is {age} than this client can talk to. {remedy}"
    )))
}

/// Waits for a connection attempt, and fails if the service does not answer in time.
async fn with_start_timeout<T>(
    home: &Home,
    attempt: impl Future<Output = Result<T, Refusal>>,
) -> Result<T, Refusal> {
    tokio::time::timeout(START_TIMEOUT, attempt).await.map_err(|elapsed| {
        let pid = lock::last_holder_pid(home).map_or("unknown".into(), |pid| pid.to_string());
        Reason::MachineUnavailable
            .because(format!("the service (pid {pid}) does not answer. `kill` ends it and its sessions"))
            .caused_by(elapsed)
    })?
}

/// Connects to the service, starting one whenever none answers.
async fn connect_or_start(home: &Home) -> Result<(ClientEnd, Greeting), Refusal> {
    loop {
        if let Some(connected) = try_connect(home).await {
            return Ok(connected);
        }
        let started = Instant::now();
        // If the task itself fails, the next round shows whether a service has started.
        match tokio::task::spawn_blocking(start_service).await.unwrap_or(Ok(())) {
            Ok(()) => {}
            Err(refusal) if refusal.reason == Reason::DesktopBusy => {
                tokio::time::sleep_until((started + RETRY_DELAY).into()).await
            }
            Err(refusal) => return Err(refusal),
        }
    }
}

/// Connects to the socket and reads the greeting. Any failure means that no service is there to use.
async fn try_connect(home: &Home) -> Option<(ClientEnd, Greeting)> {
    let mut stream = local::connect(&home.state).await.ok()?;
    let greeting = read_message(&mut stream).await?;
    Some((stream, greeting))
}

/// Sends a stable command, and returns the response, or `None` if the service ends first.
async fn send_stable_command(mut stream: ClientEnd, command: StableCommand) -> Option<Value> {
    stream.write_all(&json_lines::encode(&FirstMessage::Stable { command })).await.ok()?;
    read_message(&mut stream).await
}

/// Reads one message, or returns `None` if the service ends first.
///
/// The service sends nothing more until it is called, so no bytes are lost with the buffer.
async fn read_message<T: serde::de::DeserializeOwned>(stream: &mut ClientEnd) -> Option<T> {
    json_lines::read_async(&mut BufReader::new(stream), MAX_RESPONSE_BYTES).await.ok()?
}

/// Starts an on-demand service, and blocks until it listens or has failed.
fn start_service() -> Result<(), Refusal> {
    let failed = |error: std::io::Error| {
        Reason::MachineUnavailable.because(format!("the service could not be started: {error}"))
    };
    let mut command = std::process::Command::new(installation::path());
    // The service runs in another working directory, where a relative path would mean something else.
    if let Some(folder) = std::env::var_os("HANDRAIL_HOME")
        && let Ok(absolute) = std::path::absolute(folder)
    {
        command.env("HANDRAIL_HOME", absolute);
    }
    command.args(SERVE_ON_DEMAND).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut service = lifetime::spawn_service(&mut command).map_err(failed)?;
    let mut output = String::new();
    if let Some(mut stdout) = service.stdout.take() {
        stdout.read_to_string(&mut output).map_err(failed)?;
    }
    // The service usually outlives this client. If it does not, this thread reaps it.
    std::thread::spawn(move || service.wait());
    match serde_json::from_str(&output) {
        Ok(refusal) => Err(refusal),
        Err(_) => Ok(()),
    }
}
