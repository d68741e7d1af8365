//! The connection between a state folder's service and its user's clients: a socket in that folder.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tokio::net::{UnixListener, UnixStream};

use crate::descriptors::Reserve;

/// The socket's name in the state folder.
const SOCKET: &str = "handrail.sock";

/// A client's end of a connection to the service.
pub type ClientEnd = UnixStream;
/// The service's end of a connection from a client.
pub type ServiceEnd = UnixStream;

/// The service's listening socket. Its file is removed on drop.
pub struct Listener {
    listener: UnixListener,
    path: PathBuf,
    reserve: Reserve,
}

impl Listener {
    /// Listens in the state folder. Only the folder's one service may call this, since it replaces any socket there.
    pub fn bind(state: &Path) -> io::Result<Self> {
        let path = state.join(SOCKET);
        // Usually there is none. If a dead service's socket cannot be removed, binding fails.
        let _ = std::fs::remove_file(&path);
        let folder = File::open(state)?;
        Ok(Self { listener: UnixListener::bind(short_path(state, &folder))?, path, reserve: Reserve::take() })
    }

    /// Accepts the next client, and returns its connection and its pid. It fails for another user's. It is safe to
    /// cancel.
    pub async fn accept(&mut self) -> io::Result<(ServiceEnd, i32)> {
        let accepting =
            std::future::poll_fn(|context| self.reserve.poll_accept(|| self.listener.poll_accept(context)));
        let (stream, _) = accepting.await?;
        let pid = authenticate_peer(&stream)?;
        Ok((stream, pid))
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        // If the socket stays, the next service replaces it.
        let _ = std::fs::remove_file(&self.path);
    }
}

/// Connects to the state folder's service. It fails if that runs as another user.
pub async fn connect(state: &Path) -> io::Result<ClientEnd> {
    let folder = File::open(state)?;
    let stream = UnixStream::connect(short_path(state, &folder)).await?;
    authenticate_peer(&stream)?;
    Ok(stream)
}

/// Checks that the kernel says that the peer is this user, and returns the peer's pid.
///
/// Root is allowed at either end, since it can act for any user anyway.
fn authenticate_peer(stream: &UnixStream) -> io::Result<i32> {
    let own_uid = rustix::process::geteuid().as_raw();
    let peer = stream.peer_cred()?;
    if peer.uid() == own_uid || peer.uid() == 0 || own_uid == 0 {
        Ok(peer.pid().unwrap_or(0))
    } else {
        Err(io::ErrorKind::PermissionDenied.into())
    }
}

/// Returns a path to the socket that, on Linux, is short however long the folder's is.
///
/// A socket's path holds about 100 bytes. Only Linux has a way round that, through the opened folder.
fn short_path(state: &Path, opened: &File) -> PathBuf {
    use std::os::fd::AsRawFd as _;
    let folder = if cfg!(target_os = "linux") {
        format!("/proc/self/fd/{}", opened.as_raw_fd()).into()
    } else {
        state.to_owned()
    };
    folder.join(SOCKET)
}
