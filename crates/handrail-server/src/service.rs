//! The per-user service: takes calls on the private socket and hands them to the host.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use handrail_contract::{LimitKind, Reason, Refusal, limits};
use handrail_core::{Caller, Principal};
use handrail_host::{Call, Client, DisplayOptions, Host, Peer, Platform};
use handrail_ipc::{Home, config};
use handrail_os::lifetime::Termination;
use handrail_os::local::{Listener, ServiceEnd};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncBufReadExt as _, AsyncReadExt as _, AsyncWriteExt as _, BufReader};
use tokio::sync::mpsc;
use tokio::task::{JoinSet, spawn_blocking};
use tokio_util::sync::CancellationToken;

use crate::commands::Service;
use crate::http::Api;
use handrail_ipc::lock::Claim;
use handrail_ipc::wire::{
    Answer, Command, Greeting, Introduction, Opening, PROTOCOL, Scope, ToService, refusal_reply, to_json,
    to_line,
};

/// A service that a client started ends after this long with no client and no session.
pub const IDLE_EXIT: Duration = Duration::from_secs(600);
/// Long enough for the replies of calls that a shutdown cut short to be written.
const FAREWELL: Duration = Duration::from_millis(300);

/// Serves until it is asked to end, or until `idle_exit` has passed with nothing to do.
pub async fn serve(
    home: Home,
    platform: Arc<dyn Platform>,
    serving: DisplayOptions,
    http: &config::Http,
    idle_exit: Option<Duration>,
    ready: impl FnOnce(),
) -> Result<(), Refusal> {
    let _claim = if idle_exit.is_some() { Claim::take(&home)? } else { take_over(&home).await? };
    let host = Arc::new(Host::open(home.clone(), platform, serving)?);
    let gives_way = CancellationToken::new();
    let (hub, lending) = (
        handrail_remote::hub::Hub::open(host.clone())?,
        handrail_remote::lender::Lending::new(host.clone(), home.clone()),
    );
    let api = Api::start(host.clone(), hub.clone(), &home, http)?;
    let service = Arc::new(Service {
        host: host.clone(),
        api,
        hub,
        lending,
        gives_way: idle_exit.map(|_| gives_way.clone()),
    });
    let mut listener =
        Listener::bind(&home.state).map_err(|error| handrail_ipc::unusable(&home.state, &error))?;
    let mut termination = Termination::listen();
    ready();
    tracing::info!(pid = std::process::id(), "serving");

    let mut clients = JoinSet::new();
    let mut was_in_use = false;
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((stream, pid)) => _ = clients.spawn(attend(stream, pid, service.clone())),
                // Such as too many open files, which trying again at once would not mend.
                Err(_) => tokio::time::sleep(handrail_ipc::connect::TRY_AGAIN).await,
            },
            Some(_) = clients.join_next() => was_in_use = host.has_desktops(),
            () = tokio::time::sleep(idle_exit.unwrap_or_default()), if idle_exit.is_some() && clients.is_empty() => {
                // A desktop that ended during this wait starts another.
                let was_called = service.api.take_was_used();
                if !std::mem::replace(&mut was_in_use, host.has_desktops()) && !was_in_use && !was_called {
                    break;
                }
            }
            () = gives_way.cancelled() => break,
            () = termination.requested() => break,
        }
    }
    drop(listener);
    let _ = spawn_blocking(move || host.shut_down()).await;
    let _ = tokio::time::timeout(FAREWELL, async {
        tokio::join!(clients.join_all(), service.api.answered_all())
    })
    .await;
    tracing::info!("stopped serving");
    Ok(())
}

/// Any command may have left an idle service behind, such as the one that made a token for this one.
async fn take_over(home: &Home) -> Result<Claim, Refusal> {
    let deadline = tokio::time::Instant::now() + handrail_ipc::connect::START_TIME;
    loop {
        match Claim::take(home) {
            Err(busy) if busy.reason == Reason::DesktopBusy && tokio::time::Instant::now() < deadline => {
                handrail_ipc::connect::ask_to_give_way(home).await?;
                tokio::time::sleep(handrail_ipc::connect::TRY_AGAIN).await;
            }
            outcome => return outcome,
        }
    }
}

/// One client's calls, side by side. When it goes, its calls are cancelled and its sessions end.
async fn attend(stream: ServiceEnd, pid: i32, service: Arc<Service>) {
    let host = service.host.clone();
    let (reader, mut writer) = tokio::io::split(stream);
    let (answers, mut to_write) = mpsc::unbounded_channel::<Vec<u8>>();
    tokio::spawn(async move {
        while let Some(line) = to_write.recv().await
            && writer.write_all(&line).await.is_ok()
        {}
    });
    let greeting = Greeting {
        protocol: PROTOCOL,
        version: env!("CARGO_PKG_VERSION").into(),
        pid: std::process::id(),
        replaced: handrail_os::installation::is_replaced(),
    };
    let _ = answers.send(to_line(&greeting));

    let mut reader = BufReader::new(reader);
    let Introduction { origin, reach, login } = match read_message(&mut reader).await {
        Some(Opening::Client(introduction)) => introduction,
        Some(Opening::Stable { lasting }) => {
            let _ = spawn_blocking(move || answers.send(to_line(&service.run_lasting(lasting)))).await;
            return;
        }
        None => return,
    };
    let client = Arc::new(Client { peer: Peer::Process(pid), login, reach });
    let running: Arc<Mutex<HashMap<u64, Arc<Call>>>> = Arc::default();
    while let Some(message) = read_message(&mut reader).await {
        match message {
            ToService::Cancel { id } => {
                running.lock().get(&id).into_iter().for_each(|call| host.cancel(call))
            }
            ToService::Call { id, command } if running.lock().len() >= limits::CALLS_AT_ONCE => {
                let refusal = LimitKind::Concurrency
                    .exceeded(format!("at most {} calls at once", limits::CALLS_AT_ONCE));
                let _ = answers
                    .send(to_line(&Answer { id, reply: to_json(&refusal_reply(command.is_act(), refusal)) }));
            }
            ToService::Call { id, command } => {
                let Scope { conversation, turn } = match &command {
                    Command::Tool { scope, .. } => scope.clone(),
                    _ => Scope::default(),
                };
                let caller =
                    Caller { principal: Principal::local(), origin: origin.clone(), conversation, turn };
                let call = Arc::new(host.receive(caller, client.clone()));
                running.lock().insert(id, call.clone());
                let (service, running, answers) = (service.clone(), running.clone(), answers.clone());
                // Not from a pool, in which a Stop could wait behind other calls.
                std::thread::spawn(move || {
                    let reply = service.run(&call, command);
                    running.lock().remove(&id);
                    let _ = answers.send(to_line(&Answer { id, reply }));
                });
            }
        }
    }
    running.lock().values().for_each(|call| host.cancel(call));
    let _ = spawn_blocking(move || {
        host.disconnect(&origin);
        service.lending.part(&origin, Reason::SupervisorLost);
    })
    .await;
}

/// `None` at the end, and for anything that this version's client would not have sent.
async fn read_message<T: DeserializeOwned>(
    reader: &mut BufReader<tokio::io::ReadHalf<ServiceEnd>>,
) -> Option<T> {
    let mut line = Vec::new();
    reader.take(2 * limits::REQUEST_BYTES as u64).read_until(b'\n', &mut line).await.ok()?;
    serde_json::from_slice(&line).ok()
}
