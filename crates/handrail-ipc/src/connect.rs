//! How a client meets the service: it starts one when none runs, and takes over from an outdated one.

use std::io::Read as _;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::Home;
use handrail_contract::{Reason, Refusal};
use handrail_os::local::{self, ClientEnd};
use handrail_os::{installation, lifetime};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt as _, AsyncWriteExt as _, BufReader};

use crate::wire::{Greeting, Opening, PROTOCOL, StableCommand, to_line};

/// The arguments that make the binary a service started on demand. It then prints nothing and closes its
/// standard output once it listens, or prints the [`Refusal`] that stopped it. Older clients rely on both.
const SERVE_ON_DEMAND: [&str; 2] = ["serve", "--on-demand"];
pub const START_TIME: Duration = Duration::from_secs(20);
/// Another client's service is starting or stopping, and gives no sign when it is done.
pub const TRY_AGAIN: Duration = Duration::from_millis(50);

/// A connection to a service that speaks this version's protocol.
pub async fn connect(home: &Home) -> Result<ClientEnd, Refusal> {
    in_time(home, async {
        loop {
            let (stream, greeting) = greet_or_start(home).await?;
            // A client from before the upgrade is best served by the service from before it.
            let is_outdated = (greeting.protocol, numbers_of(&greeting.version))
                < (PROTOCOL, numbers_of(env!("CARGO_PKG_VERSION")))
                || (greeting.replaced && !installation::is_replaced());
            if !is_outdated || ask_to_give_way(home).await.is_err() {
                return check_protocol(&greeting).map(|()| stream);
            }
            tokio::time::sleep(TRY_AGAIN).await;
        }
    })
    .await
}

fn numbers_of(version: &str) -> Vec<u64> {
    version.split(['.', '-']).map_while(|part| part.parse().ok()).collect()
}

/// Whatever the service's version.
pub async fn ask(home: &Home, lasting: &StableCommand) -> Result<Value, Refusal> {
    let (stream, _) = in_time(home, greet_or_start(home)).await?;
    let answer = exchange(stream, lasting.clone()).await;
    answer.ok_or(Reason::ControllerLost.because("the service ended before it answered"))
}

/// The running service's greeting. Starts none.
pub async fn running_service(home: &Home) -> Option<Greeting> {
    tokio::time::timeout(START_TIME, greet(home)).await.ok()?.map(|(_, greeting)| greeting)
}

/// Fails if the running service stays. Starts none.
pub async fn ask_to_give_way(home: &Home) -> Result<(), Refusal> {
    let asked = async { exchange(greet(home).await?.0, StableCommand::GiveWay).await };
    let answer = tokio::time::timeout(START_TIME, asked).await.ok().flatten();
    answer.and_then(|answer| serde_json::from_value(answer).ok()).map_or(Ok(()), Err)
}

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

async fn in_time<T>(home: &Home, connect: impl Future<Output = Result<T, Refusal>>) -> Result<T, Refusal> {
    tokio::time::timeout(START_TIME, connect).await.map_err(|_| {
        let pid = crate::lock::holder(home).map_or("unknown".into(), |pid| pid.to_string());
        Reason::MachineUnavailable
            .because(format!("the service (pid {pid}) does not answer. `kill` ends it and its sessions"))
    })?
}

async fn greet_or_start(home: &Home) -> Result<(ClientEnd, Greeting), Refusal> {
    loop {
        if let Some(met) = greet(home).await {
            return Ok(met);
        }
        let began = Instant::now();
        match tokio::task::spawn_blocking(start_service).await.unwrap_or(Ok(())) {
            Ok(()) => {}
            Err(refusal) if refusal.reason == Reason::DesktopBusy => {
                tokio::time::sleep_until((began + TRY_AGAIN).into()).await
            }
            Err(refusal) => return Err(refusal),
        }
    }
}

async fn greet(home: &Home) -> Option<(ClientEnd, Greeting)> {
    let mut stream = local::connect(&home.state).await.ok()?;
    let greeting = read_line(&mut stream).await?;
    Some((stream, greeting))
}

async fn exchange(mut stream: ClientEnd, lasting: StableCommand) -> Option<Value> {
    stream.write_all(&to_line(&Opening::Stable { lasting })).await.ok()?;
    read_line(&mut stream).await
}

/// The service says nothing more until it is called, so no bytes are lost with the buffer.
async fn read_line<T: serde::de::DeserializeOwned>(stream: &mut ClientEnd) -> Option<T> {
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line).await.ok()?;
    serde_json::from_str(&line).ok()
}

fn start_service() -> Result<(), Refusal> {
    let failed = |error: std::io::Error| {
        Reason::MachineUnavailable.because(format!("the service could not be started: {error}"))
    };
    let mut command = std::process::Command::new(installation::path());
    // The folder that a relative one starts from is about to change.
    command.envs(
        std::env::var_os("HANDRAIL_HOME")
            .and_then(|it| std::path::absolute(it).ok())
            .map(|it| ("HANDRAIL_HOME", it)),
    );
    command.args(SERVE_ON_DEMAND).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut service = lifetime::spawn_service(&mut command).map_err(failed)?;
    let mut said = String::new();
    service.stdout.take().map(|mut output| output.read_to_string(&mut said)).transpose().map_err(failed)?;
    // It outlives this client as a rule. If it does not, this collects it.
    std::thread::spawn(move || service.wait());
    serde_json::from_str(&said).map_or(Ok(()), Err)
}
