//! The MCP transport over standard input and output.
//!
//! `rmcp`'s own transport says nothing to a line that is not JSON, and lets running calls go on after the input
//! ends. Here every bad line gets an answer, and the end of input stops the typing at once.

use std::io::{self, BufRead, Read};

use handrail_contract::{Reason, Refusal, limits};
use handrail_ipc::wire::request_too_large;
use handrail_os::json_lines;
use rmcp::model::{
    ClientJsonRpcMessage, GetExtensions as _, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

const BUFFER_BYTES: usize = 64 << 10;

/// Marks a tool call whose arguments were dropped unread, and says why.
#[derive(Clone)]
pub(crate) struct UnreadableArguments(pub Refusal);

/// Receives MCP messages from standard input, and sends them to standard output.
pub(crate) struct StdioTransport {
    incoming: mpsc::Receiver<ClientJsonRpcMessage>,
}

/// The parts of a JSON-RPC request that suffice to answer it when its arguments cannot be read.
#[derive(Default, Serialize, Deserialize)]
struct Envelope {
    jsonrpc: Option<String>,
    id: Option<RequestId>,
    method: Option<String>,
    params: Option<EnvelopeParams>,
}

/// A request's `params`, without the tool's arguments.
#[derive(Serialize, Deserialize)]
struct EnvelopeParams {
    name: Option<String>,
    _meta: Option<Value>,
}

impl StdioTransport {
    /// Starts the thread that reads standard input. It cancels `on_end_of_input` when it stops.
    pub fn start(on_end_of_input: CancellationToken) -> Self {
        let (sender, incoming) = mpsc::channel(16);
        std::thread::spawn(move || {
            let _cancel_on_return = on_end_of_input.drop_guard();
            forward_input(&sender);
        });
        Self { incoming }
    }
}

/// Passes each message on standard input to the server, and answers bad lines, until either side has gone.
fn forward_input(sender: &mpsc::Sender<ClientJsonRpcMessage>) {
    let mut input = io::BufReader::with_capacity(BUFFER_BYTES, io::stdin());
    let mut line = Vec::new();
    while let Ok(1..) = input.by_ref().take(limits::REQUEST_BYTES as u64 + 1).read_until(b'\n', &mut line) {
        let is_too_long = line.len() > limits::REQUEST_BYTES && !line.ends_with(b"\n");
        let parsed = if is_too_long { skip_long_line(&line, &mut input) } else { parse_line(&line) };
        let is_connected = match parsed {
            ParsedLine::Blank => true,
            ParsedLine::Message(message) => sender.blocking_send(*message).is_ok(),
            ParsedLine::Invalid(response) => write_message(&response).is_ok(),
        };
        if !is_connected {
            return;
        }
        line.clear();
    }
}

impl Transport<RoleServer> for StdioTransport {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        // Another thread writes, because a client that is slow to read must still be able to cancel.
        let written = tokio::task::spawn_blocking(move || write_message(&message));
        async { written.await? }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Writes one message to standard output.
fn write_message(message: &impl Serialize) -> io::Result<()> {
    json_lines::write(io::stdout().lock(), message)
}

/// What one line of input turned out to be.
enum ParsedLine {
    Blank,
    Message(Box<ClientJsonRpcMessage>),
    /// The line cannot be served. This holds the JSON-RPC error response to send.
    Invalid(Value),
}

/// Builds the JSON-RPC error response to a line that cannot be served.
fn error_response(id: Option<RequestId>, error: ErrorData) -> ParsedLine {
    ParsedLine::Invalid(serde_json::json!({"jsonrpc": "2.0", "id": id, "error": error}))
}

/// Parses a line that is within the size limit.
fn parse_line(line: &[u8]) -> ParsedLine {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    if line.is_empty() {
        return ParsedLine::Blank;
    }
    let value: Value = match serde_json::from_slice(line) {
        Ok(value) => value,
        Err(error) => return refuse_invalid_json(line, &error),
    };
    if !matches!(value["params"]["arguments"], Value::Null | Value::Object(_)) {
        let envelope = serde_json::from_slice(line).unwrap_or_default();
        return refuse_request(envelope, Reason::InvalidRequest.because("arguments must be an object"));
    }
    match ClientJsonRpcMessage::deserialize(&value) {
        Ok(message) => ParsedLine::Message(Box::new(message)),
        // Serde's message is left out, because it repeats values, and one could be a password.
        Err(_) => {
            let problem =
                "the line is not a JSON-RPC 2.0 message: it needs jsonrpc, method, and an object as params";
            error_response(
                RequestId::deserialize(&value["id"]).ok(),
                ErrorData::invalid_request(problem, None),
            )
        }
    }
}

/// Refuses a line that is not valid JSON, under its request's id if that can still be read.
fn refuse_invalid_json(line: &[u8], error: &serde_json::Error) -> ParsedLine {
    // Skipping over the arguments is less strict than reading them: half a surrogate pair passes.
    match serde_json::from_slice(line) {
        Ok(envelope) => {
            let refusal = Reason::InvalidRequest.because(format!("the arguments cannot be read: {error}"));
            refuse_request(envelope, refusal)
        }
        Err(_) => {
            error_response(None, ErrorData::parse_error(format!("the line is not JSON: {error}"), None))
        }
    }
}

/// Reads past the rest of a line that is too long, and refuses it. Its id may be at the very end.
fn skip_long_line(start: &[u8], input: &mut impl BufRead) -> ParsedLine {
    let mut rest = RestOfLine { input, ended: false };
    let whole_line = io::BufReader::with_capacity(BUFFER_BYTES, start.chain(&mut rest));
    let envelope =
        Envelope::deserialize(&mut serde_json::Deserializer::from_reader(whole_line)).unwrap_or_default();
    // If the input has failed, the next read finds that out.
    let _ = io::copy(&mut rest, &mut io::sink());
    refuse_request(envelope, request_too_large())
}

/// Refuses a request whose arguments cannot be used.
///
/// A tool call goes on to the server without its arguments, so that the model gets the refusal as the tool's own reply.
fn refuse_request(envelope: Envelope, refusal: Refusal) -> ParsedLine {
    let without_arguments =
        serde_json::to_value(&envelope).and_then(serde_json::from_value::<ClientJsonRpcMessage>);
    match without_arguments {
        Ok(JsonRpcMessage::Request(mut call)) if envelope.method.as_deref() == Some("tools/call") => {
            call.request.extensions_mut().insert(UnreadableArguments(refusal));
            ParsedLine::Message(Box::new(JsonRpcMessage::Request(call)))
        }
        _ => error_response(envelope.id, ErrorData::invalid_request(refusal.to_string(), None)),
    }
}

/// A reader that ends after the next newline of its input.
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
