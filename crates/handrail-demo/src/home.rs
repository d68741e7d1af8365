//! A temporary state folder, which keeps the demo apart from the user's own Handrail.

use std::path::PathBuf;

use tempfile::TempDir;

/// A temporary `HANDRAIL_HOME`. Dropping it ends the service that runs there, and deletes the folder.
pub struct TemporaryHome(TempDir);

impl TemporaryHome {
    /// Creates the temporary folder.
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("handrail-").tempdir().expect("a temporary folder can be made"))
    }

    /// Returns the value for `HANDRAIL_HOME`.
    pub fn path(&self) -> PathBuf {
        self.0.path().join("home")
    }
}

// Isolated desktops, and so the demo, exist only on Linux.
#[cfg(target_os = "linux")]
impl Drop for TemporaryHome {
    fn drop(&mut self) {
        // Without a connection there is no service to end.
        if let Ok(socket) = std::os::unix::net::UnixStream::connect(self.path().join("handrail.sock"))
            && let Err(error) = terminate_peer(socket)
        {
            eprintln!("The demo's service could not be ended: {error}");
        }
    }
}

/// Sends SIGTERM to the process at the other end of the socket, and waits up to a minute for it to exit.
#[cfg(target_os = "linux")]
fn terminate_peer(socket: std::os::unix::net::UnixStream) -> std::io::Result<()> {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::process::{PidfdFlags, Signal, pidfd_open, pidfd_send_signal};

    let pid = rustix::net::sockopt::socket_peercred(&socket)?.pid;
    let process = pidfd_open(pid, PidfdFlags::empty())?;
    drop(socket);
    pidfd_send_signal(&process, Signal::TERM)?;
    let timeout = Timespec { tv_sec: 60, tv_nsec: 0 };
    if poll(&mut [PollFd::new(&process, PollFlags::IN)], Some(&timeout))? == 0 {
        return Err(std::io::ErrorKind::TimedOut.into());
    }
    Ok(())
}
