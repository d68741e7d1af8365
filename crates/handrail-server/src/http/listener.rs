//! Accepts TCP connections, and speaks TLS and HTTP/1 on them.
//!
//! Each listener has a thread of its own, so that none delays the service's private socket.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::response::Response;
use handrail_contract::{Reason, Refusal};
use handrail_host::TcpEndpoints;
use handrail_os::descriptors::Reserve;
use handrail_remote::protocol::dial::{self, Stream};
use hyper::body::Incoming;
use hyper::upgrade::OnUpgrade;
use hyper::{Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::AsyncRead;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tower_service::Service as _;

use super::connection::{Connection, OpenConnections};
use super::tls::TlsSetup;
use super::unread_body;
use crate::log::LogThrottle;

const BACKLOG: i32 = 1_024;
/// The time allowed for a TLS handshake, and for the next request's headers.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_HEADER_BYTES: usize = 64 << 10;
const LINGER_TIME: Duration = Duration::from_secs(2);
/// The first byte of a TLS connection.
const TLS_HANDSHAKE: u8 = 0x16;
/// The wait after a failed accept, which usually means that the system has run out of files.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(100);

/// Binds `address`, and serves it on a new thread until `stop` is cancelled.
///
/// Returns the bound address, which differs from `address` if its port was 0.
pub(super) fn spawn(
    address: SocketAddr,
    router: Router,
    tls: Option<Arc<TlsSetup>>,
    stop: CancellationToken,
) -> Result<SocketAddr, Refusal> {
    // A failed bind drops the new runtime, which must not happen on a thread that is inside another runtime.
    let bound = std::thread::scope(|scope| {
        let binding = scope.spawn(|| bind_and_serve(address, router, tls, stop));
        binding.join().expect("binding does not panic")
    });
    bound.map_err(|error| Reason::MachineUnavailable.because(format!("cannot listen on {address}: {error}")))
}

/// Creates the listener and its runtime, and starts the thread that drives them.
fn bind_and_serve(
    address: SocketAddr,
    router: Router,
    tls: Option<Arc<TlsSetup>>,
    stop: CancellationToken,
) -> io::Result<SocketAddr> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let listener = std::net::TcpListener::bind(address)?;
    socket2::SockRef::from(&listener).listen(BACKLOG)?;
    listener.set_nonblocking(true)?;
    let bound = listener.local_addr()?;
    let listener = {
        let _context = runtime.enter();
        TcpListener::from_std(listener)?
    };
    handrail_os::threads::spawn_essential(move || {
        runtime.block_on(stop.run_until_cancelled(accept_connections(listener, router, tls)));
        runtime.shutdown_background();
    })?;
    Ok(bound)
}

/// Accepts connections forever, and serves each in a task that ends if the connection is evicted.
async fn accept_connections(listener: TcpListener, router: Router, tls: Option<Arc<TlsSetup>>) {
    let mut open = OpenConnections::default();
    let mut accept_errors = LogThrottle::default();
    let mut reserve = Reserve::take();
    loop {
        let accepting = std::future::poll_fn(|context| reserve.poll_accept(|| listener.poll_accept(context)));
        let (stream, theirs) = match accepting.await {
            Ok(accepted) => accepted,
            Err(error) => {
                if accept_errors.allow() {
                    tracing::warn!(%error, "an HTTP connection could not be accepted");
                }
                tokio::time::sleep(ACCEPT_RETRY_DELAY).await;
                continue;
            }
        };
        // This fails only if the peer has already gone.
        let Ok(ours) = stream.local_addr() else { continue };
        let Some(connection) = open.add(TcpEndpoints { theirs, ours }) else { continue };
        let evicted = connection.evicted.clone();
        let serving = serve_connection(stream, tls.clone(), router.clone(), connection);
        tokio::spawn(evicted.run_until_cancelled_owned(serving));
        // Let an evicted connection close its file before the next is accepted.
        tokio::task::yield_now().await;
    }
}

/// Serves one connection until it closes or is upgraded.
///
/// Anyone can cause these failures, so they are logged at debug level, which the service's log leaves out.
async fn serve_connection(
    stream: TcpStream,
    tls: Option<Arc<TlsSetup>>,
    router: Router,
    connection: Arc<Connection>,
) {
    dial::set_low_latency(&stream);
    match timeout(HEADER_TIMEOUT, negotiate_tls(stream, tls)).await {
        Ok(Ok(stream)) => serve_requests(stream, router, connection).await,
        Ok(Err(error)) => tracing::debug!(%error, "a TLS handshake failed"),
        Err(_elapsed) => tracing::debug!("a connection timed out before its first request"),
    }
}

/// Performs the TLS handshake if TLS is required or the peer begins one. Otherwise returns the plain stream.
async fn negotiate_tls(stream: TcpStream, tls: Option<Arc<TlsSetup>>) -> io::Result<Box<dyn Stream>> {
    let mut first_byte = [0];
    stream.peek(&mut first_byte).await?;
    match tls {
        Some(tls) if tls.is_required || first_byte == [TLS_HANDSHAKE] => {
            let identity = tls.identity().map_err(io::Error::other)?;
            Ok(Box::new(identity.acceptor.accept(stream).await?))
        }
        _ => Ok(Box::new(stream)),
    }
}

/// Answers the HTTP requests on a stream.
///
/// An upgrade takes the stream away and ends this task, so a lender's channel neither counts toward the limit on
/// connections nor is evicted.
async fn serve_requests(stream: Box<dyn Stream>, router: Router, connection: Arc<Connection>) {
    let service = hyper::service::service_fn(|request| {
        Box::pin(handle_request(request, router.clone(), connection.clone()))
    });
    let mut builder = hyper::server::conn::http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT).max_buf_size(MAX_HEADER_BYTES);
    let mut http = builder.serve_connection(TokioIo::new(stream), service).with_upgrades();
    if let Err(error) = (&mut http).await {
        tracing::debug!(%error, "an HTTP connection failed");
    }
    if let Some(parts) = http.into_parts() {
        linger(parts.io.into_inner()).await;
    }
}

/// Passes one request to the router.
async fn handle_request(
    mut request: Request<Incoming>,
    mut router: Router,
    connection: Arc<Connection>,
) -> Result<Response, std::convert::Infallible> {
    request.extensions_mut().insert(connection.clone());
    let upgrade = request.extensions().get::<OnUpgrade>().cloned();
    let (request, progress) = unread_body::track(request);
    let mut response = router.call(request).await?;
    progress.close_if_unread(&mut response);
    if let Some(upgrade) = upgrade
        && response.status() != StatusCode::SWITCHING_PROTOCOLS
    {
        tokio::spawn(linger_after_declined_upgrade(upgrade, connection));
    }
    Ok(response)
}

/// Lingers on a connection whose request for an upgrade was not granted.
///
/// When such a connection ends, hyper still hands its stream to the upgrade, and not back to [`serve_requests`].
async fn linger_after_declined_upgrade(upgrade: OnUpgrade, connection: Arc<Connection>) {
    if let Ok(stream) = upgrade.await {
        connection.evicted.run_until_cancelled(linger(TokioIo::new(stream))).await;
    }
}

/// Discards input for a short time before a connection closes.
///
/// Closing on a peer that is still sending would reset the connection before the peer has read its refusal.
async fn linger(mut stream: impl AsyncRead + Unpin) {
    // The connection closes next, however this ends.
    let _ = timeout(LINGER_TIME, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
}
