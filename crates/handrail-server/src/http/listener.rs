//! Accepting connections, within limits. Each listener has a thread, so that none delays the private socket.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use handrail_contract::{Reason, Refusal};
use handrail_host::TcpEndpoints;
use handrail_remote::protocol::dial::{self, Stream};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;
use tower_service::Service as _;

use super::Api;
use super::tls::Security;

const CONNECTIONS: usize = 512;
const BACKLOG: i32 = 1_024;
/// For a handshake, and for the next request's headers.
const HEADER_TIME: Duration = Duration::from_secs(30);
const HEADER_BYTES: usize = 64 << 10;
/// Closing on a peer that is still sending would reset the connection before it has read its refusal.
const LINGER: Duration = Duration::from_secs(2);
/// The first byte of a TLS connection.
const TLS_HANDSHAKE: u8 = 0x16;
/// After the system has run out of files.
const ACCEPT_AGAIN: Duration = Duration::from_millis(100);

pub(super) struct Connection {
    pub link: TcpEndpoints,
    /// Requests with a valid token that are not yet answered in full.
    pub working: AtomicUsize,
    /// Set when it has been upgraded to a lender's channel.
    pub joins: parking_lot::Mutex<Option<(Arc<handrail_remote::hub::Hub>, handrail_core::Lender)>>,
    evicted: CancellationToken,
}

/// Gives the address that it got, which differs where the port was 0.
pub(super) fn listen(
    api: Arc<Api>,
    address: SocketAddr,
    tls: Option<Arc<Security>>,
) -> Result<SocketAddr, Refusal> {
    let bind = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = std::net::TcpListener::bind(address)?;
        socket2::SockRef::from(&listener).listen(BACKLOG)?;
        listener.set_nonblocking(true)?;
        let (bound, listener) = (listener.local_addr()?, {
            let _inside = runtime.enter();
            TcpListener::from_std(listener)?
        });
        std::thread::spawn(move || runtime.block_on(accept(listener, super::router::router(api), tls)));
        std::io::Result::Ok(bound)
    };
    // A runtime must not be dropped inside another, as it would be where the address is taken.
    let bound = std::thread::scope(|scope| scope.spawn(bind).join().expect("binding does not panic"));
    bound.map_err(|error| Reason::MachineUnavailable.because(format!("cannot listen on {address}: {error}")))
}

async fn accept(listener: TcpListener, router: axum::Router, tls: Option<Arc<Security>>) {
    let mut open: Vec<Weak<Connection>> = Vec::new();
    loop {
        let Ok((stream, theirs)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_AGAIN).await;
            continue;
        };
        let (Ok(ours), true) = (stream.local_addr(), make_room(&mut open)) else { continue };
        let connection = Arc::new(Connection {
            link: TcpEndpoints { theirs, ours },
            working: 0.into(),
            joins: None.into(),
            evicted: CancellationToken::new(),
        });
        open.push(Arc::downgrade(&connection));
        let evicted = connection.evicted.clone();
        tokio::spawn(evicted.run_until_cancelled_owned(secure(
            stream,
            tls.clone(),
            router.clone(),
            connection,
        )));
        // An evicted connection gives its file up before the next is accepted.
        tokio::task::yield_now().await;
    }
}

/// The oldest connection with no work gives way, so that idle ones cannot shut a Stop out.
fn make_room(open: &mut Vec<Weak<Connection>>) -> bool {
    open.retain(|connection| connection.upgrade().is_some_and(|it| !it.evicted.is_cancelled()));
    let mut idle = open.iter().filter_map(Weak::upgrade).filter(|it| it.working.load(Ordering::Relaxed) == 0);
    open.len() < CONNECTIONS || idle.next().inspect(|oldest| oldest.evicted.cancel()).is_some()
}

async fn secure(
    stream: TcpStream,
    tls: Option<Arc<Security>>,
    router: axum::Router,
    connection: Arc<Connection>,
) {
    dial::tune(&stream);
    let handshake = async {
        let mut first = [0];
        stream.peek(&mut first).await.ok()?;
        Some::<Box<dyn Stream>>(match tls.filter(|tls| tls.requires_tls || first == [TLS_HANDSHAKE]) {
            Some(tls) => Box::new(tls.identity().ok()?.acceptor.accept(stream).await.ok()?),
            None => Box::new(stream),
        })
    };
    if let Ok(Some(stream)) = tokio::time::timeout(HEADER_TIME, handshake).await {
        converse(stream, router, connection).await;
    }
}

async fn converse(mut stream: Box<dyn Stream>, router: axum::Router, connection: Arc<Connection>) {
    let service = hyper::service::service_fn(|mut request: hyper::Request<hyper::body::Incoming>| {
        request.extensions_mut().insert(connection.clone());
        let (request, progress) = super::unread::watch(request);
        let answer = router.clone().call(request);
        async move { answer.await.map(|response| progress.announce(response)) }
    });
    let mut http = hyper::server::conn::http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIME).max_buf_size(HEADER_BYTES);
    // A peer that goes away or talks nonsense is no fault of the service's.
    let _ = http.serve_connection(TokioIo::new(&mut stream), service).await;
    let joins = connection.joins.lock().take();
    if let Some((hub, lender)) = joins {
        // It no longer counts among the connections, and is never evicted.
        return drop(tokio::spawn(hub.attend(lender, dial::accept(stream).await)));
    }
    let _ = tokio::time::timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
}
