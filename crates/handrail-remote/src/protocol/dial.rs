//! Opens the channel's socket. The lender always connects, and the hub only accepts.

use std::sync::Arc;
use std::time::Duration;

use handrail_contract::{Refusal, limits};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{self, ClientRequestBuilder};

pub use tokio_tungstenite::tungstenite::handshake::derive_accept_key;

use super::constants::{GRACE_HEADER, INVITE_HEADER, MACHINE_HEADER, PROTOCOL, ROUTE, WORKER_HEADER};
use super::errors::unavailable;
use super::invite::HubAddress;
use super::tls;

/// How long connecting may take, with both handshakes.
const DIAL_TIMEOUT: Duration = Duration::from_secs(5);
/// The most unsent data that the kernel may hold. A Stop has to wait behind it.
#[cfg(target_os = "linux")]
const UNSENT_BYTES: u32 = 16 << 10;

/// A byte stream, with or without TLS.
pub trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

/// The WebSocket that carries the join channel.
pub type Socket = WebSocketStream<Box<dyn Stream>>;

/// Returns the WebSocket's limits. A hub keeps hundreds of sockets idle, so their buffers start small.
fn config() -> WebSocketConfig {
    let most = Some(limits::JOIN_MESSAGE_BYTES);
    WebSocketConfig::default()
        .read_buffer_size(16 << 10)
        .write_buffer_size(0)
        .max_message_size(most)
        .max_frame_size(most)
}

/// Sets a TCP socket's options for low latency.
pub fn set_low_latency(stream: &TcpStream) {
    // The channel works without either option, so a failure does not matter.
    let _ = stream.set_nodelay(true);
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(stream).set_tcp_notsent_lowat(UNSENT_BYTES);
}

/// Wraps a stream as the hub's end of the WebSocket, once the hub has answered the upgrade.
pub async fn accept(stream: Box<dyn Stream>) -> Socket {
    WebSocketStream::from_raw_socket(stream, Role::Server, Some(config())).await
}

/// What a lender presents to its hub.
pub struct Credentials<'a> {
    pub credential: &'a str,
    /// The secret of its invite, on a first connection.
    pub invite: Option<&'a str>,
    /// Its host name, if it is a pool's worker.
    pub worker: Option<&'a str>,
}

/// A hub's answer to a lender that it has accepted.
pub struct Accepted {
    pub socket: Socket,
    /// This machine's name there.
    pub name: String,
    /// For a pool's worker: how long it may be away before the hub forgets it.
    pub grace: Option<Duration>,
}

/// Connects to a hub. No secret is sent until the hub has proven its key.
pub async fn dial(hub: &HubAddress, credentials: &Credentials<'_>) -> Result<Accepted, Refusal> {
    let connect = async {
        let stream = connect_tls(hub).await?;
        upgrade(hub, stream, credentials).await
    };
    match tokio::time::timeout(DIAL_TIMEOUT, connect).await {
        Ok(connected) => connected,
        Err(_elapsed) => Err(cannot_reach(hub, "it does not answer")),
    }
}

/// Opens a TLS connection to the hub, and verifies its key.
async fn connect_tls(hub: &HubAddress) -> Result<Box<dyn Stream>, Refusal> {
    let port = hub.uri()?.port_u16().unwrap_or(443);
    let host = hub.host()?;
    let stream = TcpStream::connect((&*host, port)).await.map_err(|error| cannot_reach(hub, error))?;
    set_low_latency(&stream);
    let connector = TlsConnector::from(Arc::new(tls::client_config(hub.fingerprint.as_deref())));
    let name = host.try_into().map_err(|error| cannot_reach(hub, error))?;
    let stream = connector.connect(name, stream).await.map_err(|error| tls::handshake_failure(&error))?;
    Ok(Box::new(stream))
}

/// Authenticates and upgrades to a WebSocket.
async fn upgrade(
    hub: &HubAddress,
    stream: Box<dyn Stream>,
    Credentials { credential, invite, worker }: &Credentials<'_>,
) -> Result<Accepted, Refusal> {
    let address = format!("wss{}{ROUTE}", hub.url["https".len()..].trim_end_matches('/'));
    let mut request = ClientRequestBuilder::new(address.parse().map_err(|error| cannot_reach(hub, error))?)
        .with_sub_protocol(PROTOCOL)
        .with_header("Authorization", format!("Bearer {credential}"));
    if let Some(secret) = invite {
        request = request.with_header(INVITE_HEADER, *secret);
    }
    if let Some(host_name) = worker {
        request = request.with_header(WORKER_HEADER, *host_name);
    }
    match tokio_tungstenite::client_async_with_config(request, stream, Some(config())).await {
        Ok((socket, response)) => {
            let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
            let name = format!("{:.140}", header(MACHINE_HEADER).unwrap_or_default());
            let grace_seconds = header(GRACE_HEADER).and_then(|seconds| seconds.parse::<u32>().ok());
            Ok(Accepted {
                socket,
                name,
                grace: grace_seconds.map(|seconds| Duration::from_secs(seconds.into())),
            })
        }
        Err(tungstenite::Error::Http(response)) => {
            // A hub's body is a refusal. Any other is from a proxy or another server.
            let refusal = serde_json::from_slice(response.body().as_deref().unwrap_or_default());
            Err(refusal.unwrap_or_else(|_| cannot_reach(hub, format!("it answers {}", response.status()))))
        }
        Err(error) => Err(cannot_reach(hub, error)),
    }
}

/// Builds the refusal for a hub that cannot be reached.
fn cannot_reach(hub: &HubAddress, cause: impl std::fmt::Display) -> Refusal {
    unavailable(format!("the hub at {} cannot be reached: {cause}", hub.url))
}
