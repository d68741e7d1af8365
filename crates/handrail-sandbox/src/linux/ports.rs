//! The host's listed loopback ports, at the same numbers inside. The first process listens there and hands the
//! listeners out, so the desktop needs no network, and nothing inside chooses where a connection goes.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags,
};

use handrail_desktop::MOST_PORTS;

/// A developer's server often listens on only one of them.
const LOOPBACKS: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];
/// For each port. Each costs the service two threads and two descriptors.
const MOST_CONNECTIONS: usize = 64;
/// After the service has run out of descriptors.
const ACCEPT_AGAIN: std::time::Duration = std::time::Duration::from_millis(100);
const ROOM_FOR_LISTENERS: usize = rustix::cmsg_space!(ScmRights(MOST_PORTS));

/// Inside the desktop, before any application runs.
pub(crate) fn hand_out_listeners(channel: &UnixStream, ports: &[u16]) -> io::Result<()> {
    let listen = |port: &u16| TcpListener::bind((Ipv4Addr::LOCALHOST, *port));
    let listeners = ports.iter().map(listen).collect::<io::Result<Vec<_>>>()?;
    let descriptors: Vec<_> = listeners.iter().map(AsFd::as_fd).collect();
    let mut room = [MaybeUninit::uninit(); ROOM_FOR_LISTENERS];
    let mut message = SendAncillaryBuffer::new(&mut room);
    message.push(SendAncillaryMessage::ScmRights(&descriptors));
    rustix::net::sendmsg(channel, &[IoSlice::new(b"\n")], &mut message, SendFlags::empty())?;
    Ok(())
}

/// Takes the listeners, and relays their connections until the process `init` ends.
pub(crate) fn relay(channel: &UnixStream, ports: &[u16], init: &Arc<OwnedFd>) -> io::Result<()> {
    let mut room = [MaybeUninit::uninit(); ROOM_FOR_LISTENERS];
    let mut message = RecvAncillaryBuffer::new(&mut room);
    rustix::net::recvmsg(channel, &mut [IoSliceMut::new(&mut [0])], &mut message, RecvFlags::CMSG_CLOEXEC)?;
    if let Some(RecvAncillaryMessage::ScmRights(listeners)) = message.drain().next() {
        for (listener, port) in listeners.zip(ports) {
            let (init, port) = (init.clone(), *port);
            std::thread::spawn(move || serve(&listener.into(), port, &init));
        }
    }
    Ok(())
}

fn serve(listener: &TcpListener, port: u16, init: &Arc<OwnedFd>) {
    let open = Arc::new(());
    while is_readable_before_end(listener, init) {
        let Ok((inside, _)) = listener.accept() else {
            std::thread::sleep(ACCEPT_AGAIN);
            continue;
        };
        if Arc::strong_count(&open) <= MOST_CONNECTIONS {
            let (counted, init) = (open.clone(), init.clone());
            std::thread::spawn(move || (join(&inside, port, &init), counted));
        }
    }
}

fn join(inside: &TcpStream, port: u16, init: &OwnedFd) -> io::Result<()> {
    let outside = TcpStream::connect(&LOOPBACKS.map(|address| SocketAddr::new(address, port))[..])?;
    inside.set_nodelay(true).and(outside.set_nodelay(true))?;
    let pour = |mut from: &TcpStream, mut to: &TcpStream| {
        use io::{Read as _, Write as _};
        let mut chunk = [0; 1 << 15];
        while is_readable_before_end(from, init)
            && let Ok(length @ 1..) = from.read(&mut chunk)
            && to.write_all(&chunk[..length]).is_ok()
        {}
        // The other side may have gone already.
        let _ = to.shutdown(Shutdown::Write);
    };
    std::thread::scope(|threads| {
        threads.spawn(|| pour(inside, &outside));
        pour(&outside, inside);
    });
    Ok(())
}

/// Waits for `source`. False once the process `init` has ended.
pub(crate) fn is_readable_before_end(source: &impl AsFd, init: &OwnedFd) -> bool {
    let mut watched = [PollFd::new(init, PollFlags::IN), PollFd::new(source, PollFlags::IN)];
    rustix::io::retry_on_intr(|| poll(&mut watched, None)).is_ok() && watched[0].revents().is_empty()
}
