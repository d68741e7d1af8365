//! MCP's messages on standard input and output.
//!
//! `rmcp`'s own transport says nothing to a line that is not JSON, and lets running calls go on after the input
//! ends. Here every bad line gets an answer, and the end of input stops the typing at once.

use std::io::{self, BufRead, Read, Write as _};

use handrail_contract::{Reason, Refusal, limits};
use rmcp::model::{
    ClientJsonRpcMessage, GetExtensions as _, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use handrail_ipc::wire::{request_too_large, to_line};

/// Marks a tool call whose arguments were dropped unread, and says why.
#[derive(Clone)]
pub(crate) struct Unread(pub Refusal);

pub(crate) struct StdioTransport {
    incoming: mpsc::Receiver<ClientJsonRpcMessage>,
}

/// What is kept of a line that cannot be read whole: enough to answer it.
#[derive(Default, Serialize, Deserialize)]
struct Envelope {
    jsonrpc: Option<String>,
    id: Option<RequestId>,
    method: Option<String>,
    params: Option<Addressee>,
}

#[derive(Serialize, Deserialize)]
struct Addressee {
    name: Option<String>,
    _meta: Option<Value>,
}

impl StdioTransport {
    /// `at_end` is cancelled when the input ends.
    pub fn start(at_end: CancellationToken) -> Self {
        let (messages, incoming) = mpsc::channel(16);
        std::thread::spawn(move || {
            let _at_end = at_end.drop_guard();
            let mut input = io::BufReader::with_capacity(1 << 16, io::stdin());
            let mut line = Vec::new();
            while let Ok(1..) =
                input.by_ref().take(limits::REQUEST_BYTES as u64 + 1).read_until(b'\n', &mut line)
            {
                let message = match line.len() > limits::REQUEST_BYTES && !line.ends_with(b"\n") {
                    true => skim(&line, &mut input),
                    false => parse(&line),
                };
                let is_heard = match message {
                    Ok(message) => message.is_none_or(|message| messages.blocking_send(message).is_ok()),
                    Err(answer) => write(&answer).is_ok(),
                };
                if !is_heard {
                    break;
                }
                line.clear();
            }
        });
        Self { incoming }
    }
}

impl Transport<RoleServer> for StdioTransport {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        // Off this thread: a client that is slow to read must still be able to cancel.
        let written = tokio::task::spawn_blocking(move || write(&message));
        async { written.await? }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write(message: &impl Serialize) -> io::Result<()> {
    let mut output = io::stdout().lock();
    output.write_all(&to_line(message)).and_then(|()| output.flush())
}

/// A message to serve, nothing, or the error to answer with.
type Parsed = Result<Option<ClientJsonRpcMessage>, Value>;

fn error_answer(id: Option<RequestId>, error: ErrorData) -> Value {
    serde_json::json!({"jsonrpc": "2.0", "id": id, "error": error})
}

fn parse(line: &[u8]) -> Parsed {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    if line.is_empty() {
        return Ok(None);
    }
    let envelope = || serde_json::from_slice::<Envelope>(line);
    let value: Value = match serde_json::from_slice(line) {
        Ok(value) => value,
        // Skipping over the arguments is less strict than reading them: half a surrogate pair passes.
        Err(error) => match envelope() {
            Ok(envelope) => {
                return unread(
                    envelope,
                    Reason::InvalidRequest.because(format!("the arguments cannot be read: {error}")),
                );
            }
            Err(_) => {
                return Err(error_answer(
                    None,
                    ErrorData::parse_error(format!("the line is not JSON: {error}"), None),
                ));
            }
        },
    };
    if !matches!(value["params"]["arguments"], Value::Null | Value::Object(_)) {
        return unread(
            envelope().unwrap_or_default(),
            Reason::InvalidRequest.because("arguments must be an object"),
        );
    }
    // Serde's message is left out: it repeats values, and one could be a password.
    ClientJsonRpcMessage::deserialize(&value).map(Some).map_err(|_| {
        let problem =
            "the line is not a JSON-RPC 2.0 message: it needs jsonrpc, method, and an object as params";
        error_answer(RequestId::deserialize(&value["id"]).ok(), ErrorData::invalid_request(problem, None))
    })
}

/// Streams past the rest of a long line. The id may stand at its very end.
fn skim(start: &[u8], input: &mut impl BufRead) -> Parsed {
    let mut rest = RestOfLine { input, ended: false };
    let mut json =
        serde_json::Deserializer::from_reader(io::BufReader::with_capacity(1 << 16, start.chain(&mut rest)));
    let envelope = Envelope::deserialize(&mut json).unwrap_or_default();
    let _ = io::copy(&mut rest, &mut io::sink());
    unread(envelope, request_too_large())
}

/// A tool call goes on without its arguments, so that the model gets the refusal as the tool's own reply.
fn unread(envelope: Envelope, refusal: Refusal) -> Parsed {
    let without_arguments =
        serde_json::to_value(&envelope).and_then(serde_json::from_value::<ClientJsonRpcMessage>);
    match without_arguments {
        Ok(JsonRpcMessage::Request(mut call)) if envelope.method.as_deref() == Some("tools/call") => {
            call.request.extensions_mut().insert(Unread(refusal));
            Ok(Some(JsonRpcMessage::Request(call)))
        }
        _ => Err(error_answer(envelope.id, ErrorData::invalid_request(refusal.to_string(), None))),
    }
}

struct RestOfLine<'a, R> {
    input: &'a mut R,
    ended: bool,
}

impl<R: BufRead> Read for RestOfLine<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ended {
            return Ok(0);
        }
        let mut part = Vec::new();
        let length = self.input.take(buffer.len() as u64).read_until(b'\n', &mut part)?;
        self.ended = part.ends_with(b"\n");
        buffer[..length].copy_from_slice(&part);
        Ok(length)
    }
}
