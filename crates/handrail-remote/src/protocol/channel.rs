//! The two directions of one connection.
//!
//! Control messages overtake chunked ones, so a Stop never waits behind a picture.

use std::marker::PhantomData;
use std::time::{Duration, Instant};

use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt as _, StreamExt as _};
use handrail_contract::Refusal;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;
use tokio_tungstenite::tungstenite::{self, Message};
use tokio_util::sync::CancellationToken;

use super::chunked::{ChunkedMessage, Manifest, Reassembler};
use super::dial::Socket;
use super::errors::{describe_json_error, unavailable};

/// How long the other end may be silent. Both ends send something twice a second.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);
/// How many messages may wait to be sent. A peer that leaves so many unread has stopped reading.
const QUEUE_CAPACITY: usize = 4_096;

/// The content of a text frame. Binary frames are chunks.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TextFrame<M> {
    #[serde(rename = "say")]
    Control(M),
    /// Begins a chunked message.
    #[serde(rename = "parcel")]
    Manifest(Manifest),
    /// Withdraws the chunked message that is partly sent.
    Abandon,
}

/// A whole message from the other end.
pub enum Received<M> {
    Control(M),
    Chunked(ChunkedMessage),
}

/// A check that runs before each chunk. If it returns a message, that is sent in place of the unfinished one.
pub type ReplacementCheck = Box<dyn Fn() -> Option<ChunkedMessage> + Send + Sync>;

/// A chunked message that waits to be sent.
struct QueuedMessage {
    message: ChunkedMessage,
    queued_at: Instant,
    replacement: Option<ReplacementCheck>,
}

/// The sending half of a connection. It sends from any thread, without waiting.
pub struct Outbox<M> {
    control: mpsc::Sender<Message>,
    chunked: mpsc::Sender<QueuedMessage>,
    closed: CancellationToken,
    message_type: PhantomData<fn(M)>,
}

/// The receiving half of a connection. Dropping it closes the connection.
pub struct Inbox<M> {
    frames: SplitStream<Socket>,
    reassembler: Reassembler,
    opened: Instant,
    closed: CancellationToken,
    message_type: PhantomData<fn() -> M>,
}

/// The task that writes an outbox's queues to the socket.
struct Writer {
    frames: SplitSink<Socket, Message>,
    control: mpsc::Receiver<Message>,
    chunked: mpsc::Receiver<QueuedMessage>,
}

/// Splits a socket into its two halves, and starts the task that writes to it.
pub fn open<Outgoing, Incoming>(socket: Socket) -> (Outbox<Outgoing>, Inbox<Incoming>) {
    let (sink, frames) = socket.split();
    let (control, control_queue) = mpsc::channel(QUEUE_CAPACITY);
    let (chunked, chunked_queue) = mpsc::channel(QUEUE_CAPACITY);
    let closed = CancellationToken::new();
    let writer = Writer { frames: sink, control: control_queue, chunked: chunked_queue };
    let writer_closed = closed.clone();
    tokio::spawn(async move {
        if let Some(Err(error)) = writer_closed.run_until_cancelled(writer.run()).await {
            tracing::info!("writing to the join channel failed: {}", socket_failure(error).log_text());
        }
        writer_closed.cancel();
    });
    let inbox = Inbox {
        frames,
        reassembler: Reassembler::default(),
        opened: Instant::now(),
        closed: closed.clone(),
        message_type: PhantomData,
    };
    (Outbox { control, chunked, closed, message_type: PhantomData }, inbox)
}

/// Encodes a text frame.
fn encode(frame: &TextFrame<impl Serialize>) -> Message {
    Message::text(serde_json::to_string(frame).expect("messages are plain data"))
}

/// Builds the refusal for a connection that has closed.
fn connection_closed() -> Refusal {
    unavailable("the connection has closed")
}

/// Converts a WebSocket error. It keeps only the causes that cannot quote a frame.
fn socket_failure(error: tungstenite::Error) -> Refusal {
    match error {
        tungstenite::Error::Capacity(cause) => {
            unavailable("a message or a chunk is larger than 256 KiB").caused_by(cause)
        }
        tungstenite::Error::Io(cause) => connection_closed().caused_by(cause),
        tungstenite::Error::Protocol(cause) => connection_closed().caused_by(cause),
        _ => connection_closed(),
    }
}

impl<M: Serialize> Outbox<M> {
    /// Queues a control message. A full queue closes the connection.
    pub fn send_control(&self, message: M) {
        if self.control.try_send(encode(&TextFrame::Control(message))).is_err() {
            self.close("its queue of control messages is full");
        }
    }

    /// Queues a chunked message. A full queue closes the connection.
    pub fn send_chunked(&self, message: ChunkedMessage, replacement: Option<ReplacementCheck>) {
        if self.chunked.try_send(QueuedMessage { message, queued_at: Instant::now(), replacement }).is_err() {
            self.close("its queue of chunked messages is full");
        }
    }

    /// Closes the connection if it is still open, and logs why.
    pub fn close(&self, why: &str) {
        if !self.is_closed() {
            tracing::info!("closing a join channel, because {why}");
            self.closed.cancel();
        }
    }

    /// Whether the connection has closed.
    pub fn is_closed(&self) -> bool {
        self.closed.is_cancelled()
    }
}

impl Writer {
    /// Writes until the outbox is dropped or the socket fails.
    async fn run(mut self) -> tungstenite::Result<()> {
        loop {
            tokio::select! {
                biased;
                message = self.control.recv() => {
                    let Some(message) = message else { return Ok(()) };
                    self.frames.send(message).await?;
                }
                queued = self.chunked.recv() => {
                    let Some(QueuedMessage { message, queued_at, replacement }) = queued else { return Ok(()) };
                    if let Some(instead) = self.write_chunked(message, queued_at, replacement.as_ref()).await? {
                        self.write_after_control(encode(&TextFrame::<()>::Abandon)).await?;
                        self.write_chunked(instead, Instant::now(), None).await?;
                    }
                }
            }
        }
    }

    /// Writes a manifest and its chunks. Stops early and returns the replacement, if the check gives one.
    async fn write_chunked(
        &mut self,
        message: ChunkedMessage,
        queued_at: Instant,
        replacement: Option<&ReplacementCheck>,
    ) -> tungstenite::Result<Option<ChunkedMessage>> {
        let (manifest, chunks) = message.into_chunks(queued_at.elapsed());
        self.write_after_control(encode(&TextFrame::<()>::Manifest(manifest))).await?;
        for chunk in chunks {
            if let Some(instead) = replacement.and_then(|check| check()) {
                return Ok(Some(instead));
            }
            self.write_after_control(Message::binary(chunk)).await?;
        }
        Ok(None)
    }

    /// Writes all control messages that wait, and then this frame.
    async fn write_after_control(&mut self, frame: Message) -> tungstenite::Result<()> {
        while let Ok(message) = self.control.try_recv() {
            self.frames.send(message).await?;
        }
        self.frames.send(frame).await
    }
}

impl<M: DeserializeOwned> Inbox<M> {
    /// Waits for the next whole message. An error ends the connection, and quotes nothing that the peer sent.
    pub async fn next(&mut self) -> Result<Received<M>, Refusal> {
        loop {
            let frame = self.next_frame().await;
            let now = self.opened.elapsed();
            self.reassembler.check_deadline(now)?;
            match frame? {
                Message::Text(text) => match serde_json::from_str(&text) {
                    Ok(TextFrame::Control(message)) => return Ok(Received::Control(message)),
                    Ok(TextFrame::Manifest(manifest)) => self.reassembler.begin(manifest, now)?,
                    Ok(TextFrame::Abandon) => self.reassembler.abandon(),
                    Err(error) => {
                        let detail = "the other end sent a message that this version does not understand";
                        return Err(unavailable(detail).caused_by(describe_json_error(&error)));
                    }
                },
                Message::Binary(chunk) => {
                    if let Some(message) = self.reassembler.add(&chunk, now)? {
                        return Ok(Received::Chunked(message));
                    }
                }
                Message::Ping(_) | Message::Pong(_) => {}
                Message::Close(_) | Message::Frame(_) => return Err(connection_closed()),
            }
        }
    }

    /// Waits for the next WebSocket frame.
    async fn next_frame(&mut self) -> Result<Message, Refusal> {
        let read = tokio::time::timeout(IDLE_TIMEOUT, self.frames.next());
        match self.closed.run_until_cancelled(read).await {
            Some(Ok(Some(frame))) => frame.map_err(socket_failure),
            Some(Err(_elapsed)) => Err(unavailable("the other end has gone silent")),
            Some(Ok(None)) | None => Err(connection_closed()),
        }
    }
}

impl<M> Drop for Inbox<M> {
    fn drop(&mut self) {
        self.closed.cancel();
    }
}
