//! Makes the allowed ports of the host's loopback reachable inside a desktop, at the same numbers.
//!
//! The init process listens there and sends the listeners to the service. So the desktop needs no network, and nothing
//! inside chooses where a connection goes.

use std::io::{self, Read as _, Write as _};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, SocketAddrV4, TcpListener, TcpStream};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use handrail_os::{descriptors, threads};
use tokio::sync::Semaphore;

use super::pidfd::wait_until_readable;

/// Both loopback addresses are tried, because a developer's server often listens on only one of them.
const LOOPBACKS: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];
/// The most connections to one port of one desktop.
const MAX_CONNECTIONS_PER_PORT: usize = 64;
/// The connections that all desktops may still make. One desktop may make half of them.
static SERVICE_SLOTS: LazyLock<Arc<Semaphore>> =
    LazyLock::new(|| Arc::new(Semaphore::new(max_connections())));
/// How long to wait before accepting again, after the service has run out of descriptors.
pub(crate) const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(100);

/// Returns how many connections all desktops may have together. Each costs the service two threads and two descriptors.
fn max_connections() -> usize {
    descriptors::share(8, 512)
}

/// Returns the limits that each of one desktop's connections counts against: its own, and that of all desktops.
pub(crate) fn connection_limits() -> [Arc<Semaphore>; 2] {
    [Arc::new(Semaphore::new(max_connections().div_ceil(2))), SERVICE_SLOTS.clone()]
}

/// Listens at these addresses and sends the listeners to the service. It runs inside the desktop, before any application.
pub(crate) fn send_listeners(channel: &UnixStream, addresses: &[SocketAddrV4]) -> io::Result<()> {
    let listeners = addresses.iter().map(TcpListener::bind).collect::<io::Result<Vec<_>>>()?;
    super::descriptors::send(channel, &listeners.iter().map(AsFd::as_fd).collect::<Vec<_>>())
}

/// Receives the desktop's listeners, in the order of their addresses.
pub(crate) fn receive_listeners(channel: &UnixStream) -> io::Result<Vec<TcpListener>> {
    Ok(super::descriptors::receive(channel)?.into_iter().map(TcpListener::from).collect())
}

/// Starts a thread that relays a listener's connections to a port of the host's, until the init process ends.
pub(crate) fn start_relay(
    listener: TcpListener,
    port: u16,
    limits: &[Arc<Semaphore>],
    init_pidfd: Arc<OwnedFd>,
) -> io::Result<()> {
    let mut limits = limits.to_vec();
    limits.push(Arc::new(Semaphore::new(MAX_CONNECTIONS_PER_PORT)));
    threads::spawn(move || accept_connections(&listener, port, &limits, &init_pidfd))
}

/// Relays each connection to `listener` on a thread of its own. One that is over any of the `limits` is closed.
fn accept_connections(
    listener: &TcpListener,
    port: u16,
    limits: &[Arc<Semaphore>],
    init_pidfd: &Arc<OwnedFd>,
) {
    while wait_until_readable(listener, init_pidfd) {
        let Ok((inside, _)) = listener.accept() else {
            std::thread::sleep(ACCEPT_RETRY_DELAY);
            continue;
        };
        let slots: Result<Vec<_>, _> = limits.iter().map(|limit| limit.clone().try_acquire_owned()).collect();
        let Ok(slots) = slots else { continue };
        let init_pidfd = init_pidfd.clone();
        // Without a thread, the connection is closed like one that is over a limit.
        let _ = threads::spawn(move || {
            // This is no warning, because a program inside could fill the log with them.
            if let Err(error) = relay_connection(&inside, port, &init_pidfd) {
                tracing::debug!(port, %error, "could not relay a connection from an isolated desktop");
            }
            drop(slots);
        });
    }
}

/// Connects to `port` on the host's loopback, and copies between that connection and `inside` in both directions.
fn relay_connection(inside: &TcpStream, port: u16, init_pidfd: &OwnedFd) -> io::Result<()> {
    let outside = TcpStream::connect(&LOOPBACKS.map(|address| SocketAddr::new(address, port))[..])?;
    inside.set_nodelay(true)?;
    outside.set_nodelay(true)?;
    std::thread::scope(|scope| {
        std::thread::Builder::new()
            .spawn_scoped(scope, || copy_until_closed(inside, &outside, init_pidfd))?;
        copy_until_closed(&outside, inside, init_pidfd);
        Ok(())
    })
}

/// Copies bytes until either stream closes or the init process ends, and then closes `to` for writing.
fn copy_until_closed(mut from: &TcpStream, mut to: &TcpStream, init_pidfd: &OwnedFd) {
    let mut chunk = [0; 1 << 15];
    while wait_until_readable(from, init_pidfd) {
        let Ok(length @ 1..) = from.read(&mut chunk) else { break };
        if to.write_all(&chunk[..length]).is_err() {
            break;
        }
    }
    // The other side may have gone already.
    let _ = to.shutdown(Shutdown::Write);
}
