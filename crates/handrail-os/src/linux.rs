use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use procfs::ProcError;
use procfs::process::{FDTarget, Process};
use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open, pidfd_send_signal};

use crate::processes::Facts;
use crate::{TcpPeer, UserFolders};

const WAYLAND: &str = "wayland:";

pub fn boot() -> Option<String> {
    procfs::sys::kernel::random::boot_id().ok()
}

/// `None` if it has ended. A failed inspection is not absence.
pub fn inspect(pid: i32) -> io::Result<Option<Facts>> {
    match Process::new(pid).and_then(|process| process.stat()) {
        Ok(stat) if matches!(stat.state, 'Z' | 'X') => Ok(None),
        Ok(stat) => Ok(Some(Facts { pid, started: stat.starttime, parent: stat.ppid, name: stat.comm })),
        Err(ProcError::NotFound(_)) => Ok(None),
        Err(error) => Err(io::Error::other(error)),
    }
}

/// Only if it is still the one that started then. Whether it worked shows in whether it is gone.
pub fn kill(pid: i32, started: u64) {
    let handle = Pid::from_raw(pid).and_then(|pid| pidfd_open(pid, PidfdFlags::empty()).ok());
    let is_the_one = inspect(pid).ok().flatten().is_some_and(|it| it.started == started);
    let _ = handle.filter(|_| is_the_one).map(|handle| pidfd_send_signal(handle, Signal::KILL));
}

pub fn tcp_peer(theirs: SocketAddr, ours: SocketAddr) -> Option<TcpPeer> {
    let plain = |address: SocketAddr| (address.ip().to_canonical(), address.port());
    let mut sockets = [procfs::net::tcp(), procfs::net::tcp6()].into_iter().flatten().flatten();
    let socket = sockets
        .find(|it| (plain(it.local_address), plain(it.remote_address)) == (plain(theirs), plain(ours)))?;
    let holds_it = |process: &Process| {
        process.fd().into_iter().flatten().flatten().any(|fd| fd.target == FDTarget::Socket(socket.inode))
    };
    let holder = procfs::process::all_processes().into_iter().flatten().flatten().find(holds_it);
    Some(TcpPeer {
        is_own_user: socket.uid == rustix::process::geteuid().as_raw(),
        pid: holder.map(|it| it.pid),
    })
}

/// The state folder follows no `XDG_` variable. Clients often pass a bare environment, and the owner's Stop must
/// reach the same service as they do.
pub fn user_folders() -> Option<UserFolders> {
    let (user, named) =
        (std::env::home_dir()?, std::env::var_os("XDG_CONFIG_HOME").filter(|it| !it.is_empty()));
    let config = named.map_or_else(|| user.join(".config"), PathBuf::from).join("handrail");
    Some(UserFolders { config, state: user.join(".local/state/handrail") })
}

/// The display of this process's login. A Wayland login sets `DISPLAY` too, for XWayland, which sees only some windows.
pub fn own_display() -> Option<String> {
    variable("WAYLAND_DISPLAY").map(|name| wayland_display(&name)).or_else(|| variable("DISPLAY"))
}

/// For a name that the owner wrote: `:0`, `wayland-1`, or `wayland:` and any socket's name or path.
pub fn display_named(name: &str) -> String {
    match name.strip_prefix(WAYLAND) {
        Some(socket) => wayland_display(socket),
        None if name.starts_with("wayland") => wayland_display(name),
        None => name.into(),
    }
}

/// `None` for an X11 display.
pub fn wayland_socket(display: &str) -> Option<&Path> {
    display.strip_prefix(WAYLAND).map(Path::new)
}

/// With its whole path, since a service and its client may each have another runtime folder, or none.
fn wayland_display(socket: &str) -> String {
    let usual = || format!("/run/user/{}", rustix::process::getuid().as_raw());
    format!(
        "{WAYLAND}{}",
        Path::new(&variable("XDG_RUNTIME_DIR").unwrap_or_else(usual)).join(socket).display()
    )
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// For the rest of this thread's life.
pub fn yield_to_other_threads() {
    let _ = rustix::process::nice(10);
}
