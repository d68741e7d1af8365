//! Opening the channel. The lender dials out, and the hub only ever answers.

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

use super::{HubAddress, INVITE_HEADER, MACHINE_HEADER, PROTOCOL, ROUTE, broken, tls};

const DIAL_TIME: Duration = Duration::from_secs(5);
/// What the kernel takes before it can send is what a Stop would have to wait behind.
#[cfg(target_os = "linux")]
const UNSENT_BYTES: u32 = 16 << 10;

pub trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

pub type Socket = WebSocketStream<Box<dyn Stream>>;

/// A hub keeps hundreds of these idle, so their buffers start small.
fn config() -> WebSocketConfig {
    let most = Some(limits::JOIN_MESSAGE_BYTES);
    WebSocketConfig::default()
        .read_buffer_size(16 << 10)
        .write_buffer_size(0)
        .max_message_size(most)
        .max_frame_size(most)
}

pub fn tune(stream: &TcpStream) {
    // Both only make it quicker.
    let _ = stream.set_nodelay(true);
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(stream).set_tcp_notsent_lowat(UNSENT_BYTES);
}

/// On the hub, once it has answered the upgrade.
pub async fn accept(stream: Box<dyn Stream>) -> Socket {
    WebSocketStream::from_raw_socket(stream, Role::Server, Some(config())).await
}

/// Also gives this machine's name on the hub. No secret is sent until the hub has proven its key.
pub async fn dial(
    hub: &HubAddress,
    credential: &str,
    invite: Option<&str>,
) -> Result<(Socket, String), Refusal> {
    let (uri, host) = (hub.uri()?, hub.host()?);
    let unreachable =
        |error: &dyn std::fmt::Display| broken(format!("{} cannot be reached: {error}", hub.url));
    let connect = async {
        let stream = TcpStream::connect((&*host, uri.port_u16().unwrap_or(443)))
            .await
            .map_err(|it| unreachable(&it))?;
        tune(&stream);
        let connector = TlsConnector::from(Arc::new(tls::client_config(hub.fingerprint.as_deref())));
        let name = host.clone().try_into().map_err(|it| unreachable(&it))?;
        let stream: Box<dyn Stream> =
            Box::new(connector.connect(name, stream).await.map_err(|it| tls::explain(&it))?);
        let address = format!("wss{}{ROUTE}", hub.url["https".len()..].trim_end_matches('/'));
        let request = ClientRequestBuilder::new(address.parse().map_err(|it| unreachable(&it))?)
            .with_sub_protocol(PROTOCOL);
        let mut request = request.with_header("Authorization", format!("Bearer {credential}"));
        if let Some(secret) = invite {
            request = request.with_header(INVITE_HEADER, secret);
        }
        match tokio_tungstenite::client_async_with_config(request, stream, Some(config())).await {
            Ok((socket, answer)) => {
                let name = answer.headers().get(MACHINE_HEADER).and_then(|name| name.to_str().ok());
                Ok((socket, format!("{:.64}", name.unwrap_or_default())))
            }
            Err(tungstenite::Error::Http(answer)) => {
                let refusal = serde_json::from_slice(answer.body().as_deref().unwrap_or_default());
                Err(refusal.unwrap_or_else(|_| unreachable(&format!("it answers {}", answer.status()))))
            }
            Err(error) => Err(unreachable(&error)),
        }
    };
    tokio::time::timeout(DIAL_TIME, connect).await.map_err(|_| unreachable(&"it does not answer"))?
}
