//! One connection's two directions. Messages overtake parcels, so a Stop never waits behind a picture.

use std::marker::PhantomData;
use std::time::{Duration, Instant};

use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt as _, StreamExt as _};
use handrail_contract::Refusal;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;
use tokio_tungstenite::tungstenite::Message;
use tokio_util::sync::CancellationToken;

use super::broken;
use super::chunked::{Assembly, ChunkedMessage, Manifest};
use super::dial::Socket;

/// Both ends speak twice a second.
const SILENCE: Duration = Duration::from_secs(4);
/// A peer that leaves this many unread has stopped reading.
const MOST_WAITING: usize = 4_096;

/// A text frame. Binary frames are chunks.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Envelope<M> {
    Say(M),
    #[serde(rename = "parcel")]
    Manifest(Manifest),
    Abandon,
}

pub enum Received<M> {
    Message(M),
    Chunked(ChunkedMessage),
}

/// Asked before each chunk. If it gives a parcel, that goes in place of the rest.
pub type Recall = Box<dyn Fn() -> Option<ChunkedMessage> + Send + Sync>;

/// Sends from any thread, without waiting.
pub struct Outbox<M> {
    messages: mpsc::Sender<Message>,
    parcels: mpsc::Sender<(ChunkedMessage, Instant, Option<Recall>)>,
    /// Cancelled once the connection is of no more use.
    pub closed: CancellationToken,
    says: PhantomData<fn(M)>,
}

pub struct Inbox<M> {
    frames: SplitStream<Socket>,
    assembly: Assembly,
    opened: Instant,
    closed: CancellationToken,
    hears: PhantomData<fn() -> M>,
}

struct Writer {
    frames: SplitSink<Socket, Message>,
    messages: mpsc::Receiver<Message>,
    parcels: mpsc::Receiver<(ChunkedMessage, Instant, Option<Recall>)>,
}

/// The connection lasts as long as the inbox.
pub fn open<Says, Hears>(socket: Socket) -> (Outbox<Says>, Inbox<Hears>) {
    let ((sink, frames), closed) = (socket.split(), CancellationToken::new());
    let ((messages, to_say), (parcels, to_send)) = (mpsc::channel(MOST_WAITING), mpsc::channel(MOST_WAITING));
    let (writer, ends) = (Writer { frames: sink, messages: to_say, parcels: to_send }, closed.clone());
    tokio::spawn(async move {
        ends.run_until_cancelled(writer.run()).await;
        ends.cancel();
    });
    let inbox = Inbox {
        frames,
        assembly: Assembly::default(),
        opened: Instant::now(),
        closed: closed.clone(),
        hears: PhantomData,
    };
    (Outbox { messages, parcels, closed, says: PhantomData }, inbox)
}

fn text_of(envelope: &Envelope<impl Serialize>) -> Message {
    Message::text(serde_json::to_string(envelope).expect("messages are plain data"))
}

impl<M: Serialize> Outbox<M> {
    pub fn say(&self, message: M) {
        if self.messages.try_send(text_of(&Envelope::Say(message))).is_err() {
            self.closed.cancel();
        }
    }

    pub fn send(&self, parcel: ChunkedMessage, recall: Option<Recall>) {
        if self.parcels.try_send((parcel, Instant::now(), recall)).is_err() {
            self.closed.cancel();
        }
    }
}

impl Writer {
    async fn run(mut self) -> Option<()> {
        loop {
            tokio::select! {
                biased;
                message = self.messages.recv() => self.frames.send(message?).await.ok()?,
                waiting = self.parcels.recv() => {
                    let (parcel, ready, recall) = waiting?;
                    if let Some(instead) = self.send(parcel, ready, recall.as_ref()).await? {
                        self.after_messages(text_of(&Envelope::<()>::Abandon)).await?;
                        self.send(instead, Instant::now(), None).await?;
                    }
                }
            }
        }
    }

    /// `None` if the connection is lost. Otherwise what the parcel was recalled for, if it was.
    async fn send(
        &mut self,
        parcel: ChunkedMessage,
        ready: Instant,
        recall: Option<&Recall>,
    ) -> Option<Option<ChunkedMessage>> {
        let (manifest, chunks) = parcel.into_chunks(ready.elapsed());
        self.after_messages(text_of(&Envelope::<()>::Manifest(manifest))).await?;
        for chunk in chunks {
            if let Some(instead) = recall.and_then(|recall| recall()) {
                return Some(Some(instead));
            }
            self.after_messages(Message::binary(chunk)).await?;
        }
        Some(None)
    }

    async fn after_messages(&mut self, frame: Message) -> Option<()> {
        while let Ok(message) = self.messages.try_recv() {
            self.frames.send(message).await.ok()?;
        }
        self.frames.send(frame).await.ok()
    }
}

impl<M: DeserializeOwned> Inbox<M> {
    /// An error ends the connection, and repeats nothing that the peer said.
    pub async fn next(&mut self) -> Result<Received<M>, Refusal> {
        loop {
            let frame =
                self.closed.run_until_cancelled(tokio::time::timeout(SILENCE, self.frames.next())).await;
            let now = self.opened.elapsed();
            self.assembly.check_time(now)?;
            match frame {
                Some(Ok(Some(Ok(Message::Text(text))))) => match serde_json::from_str(&text) {
                    Ok(Envelope::Say(message)) => return Ok(Received::Message(message)),
                    Ok(Envelope::Manifest(manifest)) => self.assembly.begin(manifest, now)?,
                    Ok(Envelope::Abandon) => self.assembly.abandon(),
                    Err(_) => return Err(broken("the other end said what the protocol does not have")),
                },
                Some(Ok(Some(Ok(Message::Binary(chunk))))) => {
                    if let Some(parcel) = self.assembly.add(&chunk, now)? {
                        return Ok(Received::Chunked(parcel));
                    }
                }
                Some(Ok(Some(Ok(Message::Ping(_) | Message::Pong(_))))) => {}
                Some(Ok(Some(Err(tokio_tungstenite::tungstenite::Error::Capacity(_))))) => {
                    return Err(broken("a message or a chunk is larger than 256 KiB"));
                }
                Some(Err(_)) => return Err(broken("the other end has gone silent")),
                _ => return Err(broken("the connection has closed")),
            }
        }
    }
}

impl<M> Drop for Inbox<M> {
    fn drop(&mut self) {
        self.closed.cancel();
    }
}
