//! Makes the allowed ports of the host's loopback reachable inside a desktop, at the same numbers.
//!
//! The init process listens there and sends the listeners to the service. So the desktop needs no network, and nothing
//! inside chooses where a connection goes.

use std::io::{self, IoSlice, IoSliceMut, Read as _, Write as _};
use std::mem::MaybeUninit;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use handrail_desktop::MAX_PORTS;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags,
};
use tokio::sync::Semaphore;

use super::pidfd::wait_until_readable;

/// Both loopback addresses are tried, because a developer's server often listens on only one of them.
const LOOPBACKS: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];
/// Each connection costs the service two threads and two descriptors.
const MAX_CONNECTIONS_PER_PORT: usize = 64;
/// How long to wait before accepting again, after the service has run out of descriptors.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(100);
/// The size of a control message that carries a listener for every port.
const CONTROL_MESSAGE_BYTES: usize = rustix::cmsg_space!(ScmRights(MAX_PORTS));

/// Listens on these ports and sends the listeners to the service. It runs inside the desktop, before any application.
pub(crate) fn send_listeners(channel: &UnixStream, ports: &[u16]) -> io::Result<()> {
    let listen = |port: &u16| TcpListener::bind((Ipv4Addr::LOCALHOST, *port));
    let listeners = ports.iter().map(listen).collect::<io::Result<Vec<_>>>()?;
    let descriptors: Vec<_> = listeners.iter().map(AsFd::as_fd).collect();
    let mut buffer = [MaybeUninit::uninit(); CONTROL_MESSAGE_BYTES];
    let mut message = SendAncillaryBuffer::new(&mut buffer);
    message.push(SendAncillaryMessage::ScmRights(&descriptors));
    rustix::net::sendmsg(channel, &[IoSlice::new(b"\n")], &mut message, SendFlags::empty())?;
    Ok(())
}

/// Receives the desktop's listeners, and starts a thread for each that relays until the init process ends.
pub(crate) fn start_relays(channel: &UnixStream, ports: &[u16], init_pidfd: &Arc<OwnedFd>) -> io::Result<()> {
    let mut buffer = [MaybeUninit::uninit(); CONTROL_MESSAGE_BYTES];
    let mut message = RecvAncillaryBuffer::new(&mut buffer);
    rustix::net::recvmsg(channel, &mut [IoSliceMut::new(&mut [0])], &mut message, RecvFlags::CMSG_CLOEXEC)?;
    if let Some(RecvAncillaryMessage::ScmRights(listeners)) = message.drain().next() {
        for (listener, &port) in listeners.zip(ports) {
            let init_pidfd = init_pidfd.clone();
            std::thread::spawn(move || accept_connections(&listener.into(), port, &init_pidfd));
        }
    }
    Ok(())
}

/// Relays each connection to `listener` on a thread of its own. Connections over the limit are closed.
fn accept_connections(listener: &TcpListener, port: u16, init_pidfd: &Arc<OwnedFd>) {
    let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS_PER_PORT));
    while wait_until_readable(listener, init_pidfd) {
        let Ok((inside, _)) = listener.accept() else {
            std::thread::sleep(ACCEPT_RETRY_DELAY);
            continue;
        };
        let Ok(slot) = slots.clone().try_acquire_owned() else { continue };
        let init_pidfd = init_pidfd.clone();
        std::thread::spawn(move || {
            // This is no warning, because a program inside could fill the log with them.
            if let Err(error) = relay_connection(&inside, port, &init_pidfd) {
                tracing::debug!(port, %error, "could not relay a connection from an isolated desktop");
            }
            drop(slot);
        });
    }
}

/// Connects to `port` on the host's loopback, and copies between that connection and `inside` in both directions.
fn relay_connection(inside: &TcpStream, port: u16, init_pidfd: &OwnedFd) -> io::Result<()> {
    let outside = TcpStream::connect(&LOOPBACKS.map(|address| SocketAddr::new(address, port))[..])?;
    inside.set_nodelay(true)?;
    outside.set_nodelay(true)?;
    std::thread::scope(|threads| {
        threads.spawn(|| copy_until_closed(inside, &outside, init_pidfd));
        copy_until_closed(&outside, inside, init_pidfd);
    });
    Ok(())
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
