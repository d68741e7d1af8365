//! Serves one client of the service's private socket.

use std::collections::HashMap;
use std::sync::Arc;

use handrail_contract::{LimitKind, Reason, limits};
use handrail_core::{Caller, Origin, Principal};
use handrail_host::{Call, Client, Peer};
use handrail_ipc::wire::{
    CallResponse, ClientHello, ClientMessage, Command, FirstMessage, Greeting, PROTOCOL, Scope,
    refusal_reply, to_json,
};
use handrail_os::json_lines;
use handrail_os::local::ServiceEnd;
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncWriteExt as _, BufReader, ReadHalf, WriteHalf};
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;

use crate::commands::Dispatcher;

const MAX_MESSAGE_BYTES: usize = 2 * limits::REQUEST_BYTES;

/// Greets a client, and runs its calls concurrently. When it disconnects, cancels its calls and ends its sessions.
pub(crate) async fn serve_client(stream: ServiceEnd, pid: i32, dispatcher: Arc<Dispatcher>) {
    let (reader, writer) = tokio::io::split(stream);
    let mut reader = BufReader::new(reader);
    let sender = MessageSender::spawn(writer);
    sender.send(&Greeting {
        protocol: PROTOCOL,
        version: env!("CARGO_PKG_VERSION").into(),
        pid: std::process::id(),
        replaced: handrail_os::installation::is_replaced(),
    });
    let last_task = match read_message(&mut reader, pid).await {
        None => return,
        Some(FirstMessage::Stable { command }) => {
            spawn_blocking(move || sender.send(&dispatcher.run_stable(command)))
        }
        Some(FirstMessage::Hello(ClientHello { origin, sandbox_access, login })) => {
            let client = Arc::new(Client { peer: Peer::Process(pid), login, sandbox_access });
            let connection =
                Arc::new(ClientConnection { dispatcher, origin, client, sender, calls: Mutex::default() });
            while let Some(message) = read_message(&mut reader, pid).await {
                match message {
                    ClientMessage::Call { id, command } => connection.start_call(id, command),
                    ClientMessage::Cancel { id } => connection.cancel_call(id),
                }
            }
            connection.cancel_all_calls();
            spawn_blocking(move || connection.end_sessions())
        }
    };
    if last_task.await.is_err() {
        tracing::error!(pid, "a thread that served a socket client panicked");
    }
}

/// Reads the next message. Returns `None` at the end of the stream, and for anything that no client would send.
async fn read_message<T: DeserializeOwned>(
    reader: &mut BufReader<ReadHalf<ServiceEnd>>,
    pid: i32,
) -> Option<T> {
    match json_lines::read_async(reader, MAX_MESSAGE_BYTES).await {
        Ok(message) => message,
        Err(error) if error.kind() == std::io::ErrorKind::InvalidData => {
            tracing::warn!(pid, %error, "disconnecting a socket client whose message cannot be read");
            None
        }
        // A client that exits with replies unread resets the connection.
        Err(error) => {
            tracing::debug!(pid, %error, "a socket client's connection broke");
            None
        }
    }
}

/// Queues messages for a client, from any thread and without blocking.
struct MessageSender(mpsc::UnboundedSender<Vec<u8>>);

impl MessageSender {
    /// Starts the task that writes the queued messages, until the sender is dropped or the client has gone.
    fn spawn(mut writer: WriteHalf<ServiceEnd>) -> Self {
        let (sender, mut lines) = mpsc::unbounded_channel::<Vec<u8>>();
        tokio::spawn(async move {
            while let Some(line) = lines.recv().await {
                if writer.write_all(&line).await.is_err() {
                    break;
                }
            }
        });
        Self(sender)
    }

    /// Queues a message, or drops it if the client has gone.
    fn send(&self, message: &impl Serialize) {
        let _ = self.0.send(json_lines::encode(message));
    }
}

/// A connected client that has said who it is, and its calls in progress.
struct ClientConnection {
    dispatcher: Arc<Dispatcher>,
    origin: Origin,
    client: Arc<Client>,
    sender: MessageSender,
    calls: Mutex<HashMap<u64, Arc<Call>>>,
}

impl ClientConnection {
    /// Runs a command on a new thread, which sends the response. Refuses it if too many calls are in progress.
    fn start_call(self: &Arc<Self>, id: u64, command: Command) {
        if self.calls.lock().len() >= limits::CALLS_AT_ONCE {
            let refusal =
                LimitKind::Concurrency.exceeded(format!("at most {} calls at once", limits::CALLS_AT_ONCE));
            let reply = to_json(&refusal_reply(command.is_act(), refusal));
            self.sender.send(&CallResponse { id, reply });
            return;
        }
        let Scope { conversation, turn } = match &command {
            Command::Tool { scope, .. } => scope.clone(),
            _ => Scope::default(),
        };
        let caller =
            Caller { principal: Principal::local(), origin: self.origin.clone(), conversation, turn };
        let call = Arc::new(self.dispatcher.host.begin_call(caller, self.client.clone()));
        self.calls.lock().insert(id, call.clone());
        let connection = self.clone();
        // This is no thread pool, in which a Stop could wait behind other calls.
        std::thread::spawn(move || {
            let _log_on_panic = LogOnPanic;
            let reply = connection.dispatcher.run(&call, command);
            connection.calls.lock().remove(&id);
            connection.sender.send(&CallResponse { id, reply });
        });
    }

    /// Cancels one call, if it is still in progress. The call still sends its response.
    fn cancel_call(&self, id: u64) {
        if let Some(call) = self.calls.lock().get(&id) {
            self.dispatcher.host.cancel(call);
        }
    }

    /// Cancels every call in progress.
    fn cancel_all_calls(&self) {
        for call in self.calls.lock().values() {
            self.dispatcher.host.cancel(call);
        }
    }

    /// Ends the sessions that belong to this connection, and the lending that it started. This blocks.
    fn end_sessions(&self) {
        self.dispatcher.host.disconnect(&self.origin);
        self.dispatcher.lending.end_join(&self.origin, Reason::SupervisorLost);
    }
}

/// Logs an error if it is dropped because its call's thread is panicking.
struct LogOnPanic;

impl Drop for LogOnPanic {
    fn drop(&mut self) {
        if std::thread::panicking() {
            tracing::error!("the thread of a socket call panicked");
        }
    }
}
