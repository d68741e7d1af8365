//! An isolated desktop's file system and sockets, reached from the outside.
//!
//! Its programs control every name in there, so the kernel is told never to resolve one to anything of the host's.

use std::io;
use std::os::fd::{AsRawFd as _, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use handrail_desktop::Sockets;
use parking_lot::Mutex;
use rustix::fs::{Mode, OFlags, ResolveFlags, openat2};

use super::paths::{CHROMIUM_SOCKET, FIREFOX_SOCKET, USER_ID};

/// Flags for a descriptor that only refers to a file, without opening it for reading or writing.
pub(crate) const PATH_ONLY: OFlags = OFlags::PATH.union(OFlags::CLOEXEC);

/// Returns a path under `/proc` that leads to this descriptor's file, for any process of this user.
pub(crate) fn proc_path(file: &OwnedFd) -> PathBuf {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()).into()
}

/// The root folder of an isolated desktop.
pub(crate) struct SandboxRoot {
    folder: OwnedFd,
    /// Whether folders of the host's may be mounted in it, so that no socket is looked for in another mount.
    has_host_mounts: bool,
    /// The debugger pipes that have not yet been handed over.
    chromium_pipes: Mutex<Vec<UnixStream>>,
}

impl SandboxRoot {
    /// Opens the root folder of the process with this pid on the host.
    pub fn open(pid: i32) -> io::Result<Self> {
        let folder = rustix::fs::open(format!("/proc/{pid}/root"), PATH_ONLY, Mode::empty())?;
        Ok(Self { folder, has_host_mounts: true, chromium_pipes: Mutex::default() })
    }

    /// Takes the root folder of a desktop's own container, in which every writable folder is a mount.
    pub fn of_container(folder: OwnedFd) -> Self {
        Self { folder, has_host_mounts: false, chromium_pipes: Mutex::default() }
    }

    /// Opens the debugger pipe for a Chromium that the init process is about to be asked to launch.
    pub fn open_chromium_pipe(&self) -> io::Result<()> {
        let pipe = self.connect(Path::new(CHROMIUM_SOCKET))?;
        self.chromium_pipes.lock().push(pipe);
        Ok(())
    }

    /// Opens one of the desktop's folders.
    pub fn open_folder(&self, path: &str) -> io::Result<OwnedFd> {
        Ok(openat2(&self.folder, path, PATH_ONLY, Mode::empty(), ResolveFlags::IN_ROOT)?)
    }

    /// Takes hold of the socket at this path inside the desktop. No link is followed, and no mount of the host's is entered.
    pub fn pin_socket(&self, path: &Path) -> io::Result<PinnedSocket> {
        let mut own_files_only = ResolveFlags::IN_ROOT | ResolveFlags::NO_SYMLINKS;
        own_files_only.set(ResolveFlags::NO_XDEV, self.has_host_mounts);
        Ok(PinnedSocket(openat2(&self.folder, path, PATH_ONLY, Mode::empty(), own_files_only)?))
    }
}

impl Sockets for SandboxRoot {
    fn connect(&self, path: &Path) -> io::Result<UnixStream> {
        let socket = self.pin_socket(path)?;
        UnixStream::connect(socket.path())
    }

    /// Always fails: the desktop's abstract sockets are in its own network namespace, and the name would reach the host's.
    fn connect_abstract(&self, _: &[u8]) -> io::Result<UnixStream> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn connect_to_firefox(&self) -> io::Result<UnixStream> {
        self.connect(Path::new(FIREFOX_SOCKET))
    }

    fn take_chromium_pipes(&self) -> Vec<UnixStream> {
        std::mem::take(&mut self.chromium_pipes.lock())
    }

    fn user(&self) -> u32 {
        USER_ID
    }
}

/// A reference to a socket that stays the same one, whatever later happens to its name.
pub(crate) struct PinnedSocket(OwnedFd);

impl PinnedSocket {
    /// Returns a path to the socket, which works in any process of this user while this value lives.
    pub fn path(&self) -> PathBuf {
        proc_path(&self.0)
    }
}
