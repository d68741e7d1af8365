//! Passes open files from one process to another, over a socket.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use handrail_desktop::MAX_PORTS;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags,
};

/// The size of the largest control message, which carries a listener for every port, and the proxy's.
const CONTROL_MESSAGE_BYTES: usize = rustix::cmsg_space!(ScmRights(MAX_PORTS + 1));

/// Sends descriptors, with one byte to carry them.
pub(crate) fn send(channel: &UnixStream, descriptors: &[BorrowedFd]) -> io::Result<()> {
    let mut buffer = [MaybeUninit::uninit(); CONTROL_MESSAGE_BYTES];
    let mut message = SendAncillaryBuffer::new(&mut buffer);
    message.push(SendAncillaryMessage::ScmRights(descriptors));
    rustix::net::sendmsg(channel, &[IoSlice::new(b"\n")], &mut message, SendFlags::NOSIGNAL)?;
    Ok(())
}

/// Receives the descriptors that [`send`] has sent, in order. At the end of the channel there are none.
pub(crate) fn receive(channel: &UnixStream) -> io::Result<Vec<OwnedFd>> {
    let mut buffer = [MaybeUninit::uninit(); CONTROL_MESSAGE_BYTES];
    let mut message = RecvAncillaryBuffer::new(&mut buffer);
    rustix::net::recvmsg(channel, &mut [IoSliceMut::new(&mut [0])], &mut message, RecvFlags::CMSG_CLOEXEC)?;
    match message.drain().next() {
        Some(RecvAncillaryMessage::ScmRights(descriptors)) => Ok(descriptors.collect()),
        _ => Ok(Vec::new()),
    }
}
