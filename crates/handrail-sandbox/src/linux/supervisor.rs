//! Runs a desktop's bubblewrap process on a thread of its own, and reports when it has ended.

use std::io::{self, Read as _};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt as _;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use rustix::process::{Pid, PidfdFlags};
use serde::Deserialize;

/// How much of the desktop's error output is kept. Its programs can take over its init process, and print without end.
const MAX_STDERR_BYTES: u64 = 4096;

/// The two processes that hold a desktop up, with their pids on the host.
pub(crate) struct SandboxProcesses {
    pub bubblewrap_pid: i32,
    pub init_pid: i32,
    pub init_pidfd: Arc<OwnedFd>,
}

/// Lets threads wait until every process inside a desktop is gone.
#[derive(Default)]
pub(crate) struct ExitSignal {
    /// What bubblewrap and the desktop's servers printed. It is `None` until they are all gone.
    stderr: Mutex<Option<String>>,
    exited: Condvar,
}

impl ExitSignal {
    /// Waits until the desktop is gone, and returns its error output. Returns `None` after `timeout`.
    pub fn wait(&self, timeout: Duration) -> Option<String> {
        let mut stderr = self.stderr.lock();
        self.exited.wait_while_for(&mut stderr, |stderr| stderr.is_none(), timeout);
        stderr.clone()
    }
}

/// Starts bubblewrap, and returns once it has made the init process. `on_end` runs when that desktop is gone.
///
/// An error of the kind `UnexpectedEof` means that bubblewrap ran but the desktop ended at once. `exit` then has its output.
pub(crate) fn spawn(
    mut command: Command,
    exit: Arc<ExitSignal>,
    on_end: Box<dyn FnOnce() + Send>,
) -> io::Result<SandboxProcesses> {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let (sender, receiver) = mpsc::channel();
    // For `--die-with-parent` the parent is the thread that spawned it, so that thread lives as long as the desktop.
    handrail_os::threads::spawn_essential(move || supervise(command, &sender, &exit, on_end))?;
    receiver.recv().map_err(io::Error::other)?
}

/// Runs bubblewrap to its end, and sends the outcome of starting it to `started`.
fn supervise(
    mut command: Command,
    started: &mpsc::Sender<io::Result<SandboxProcesses>>,
    exit: &ExitSignal,
    on_end: Box<dyn FnOnce() + Send>,
) {
    let spawned = command.spawn();
    // This closes the descriptors that were meant for the child.
    drop(command);
    // The receiver waits for exactly one message, so neither send can fail.
    let mut bubblewrap = match spawned {
        Ok(bubblewrap) => bubblewrap,
        Err(error) => {
            let _ = started.send(Err(error));
            return;
        }
    };
    let processes = find_init_process(&mut bubblewrap);
    let has_started = processes.is_ok();
    let _ = started.send(processes);
    wait_for_exit(bubblewrap, exit);
    if has_started {
        on_end();
    }
}

/// Reads the init process's pid from bubblewrap's output, and opens a pidfd for it.
fn find_init_process(bubblewrap: &mut Child) -> io::Result<SandboxProcesses> {
    /// What bubblewrap writes to its `--info-fd`.
    #[derive(Deserialize)]
    struct SandboxInfo {
        #[serde(rename = "child-pid")]
        init_pid: i32,
    }
    let stdout = bubblewrap.stdout.as_mut().ok_or(io::ErrorKind::UnexpectedEof)?;
    let SandboxInfo { init_pid } =
        SandboxInfo::deserialize(&mut serde_json::Deserializer::from_reader(stdout))?;
    let pid = Pid::from_raw(init_pid).ok_or(io::ErrorKind::UnexpectedEof)?;
    let pidfd = rustix::process::pidfd_open(pid, PidfdFlags::empty())
        .map_err(|error| io::Error::new(io::ErrorKind::UnexpectedEof, error))?;
    Ok(SandboxProcesses { bubblewrap_pid: bubblewrap.id() as i32, init_pid, init_pidfd: Arc::new(pidfd) })
}

/// Collects bubblewrap's error output until it exits, and then signals `exit`.
///
/// Bubblewrap waits for the init process, which the kernel lets end only after every other process inside.
fn wait_for_exit(mut bubblewrap: Child, exit: &ExitSignal) {
    let mut printed = Vec::new();
    if let Some(mut stderr) = bubblewrap.stderr.take() {
        // The output only serves to explain a failed start, so an error while reading it does not matter.
        let _ = stderr.by_ref().take(MAX_STDERR_BYTES).read_to_end(&mut printed);
        let _ = io::copy(&mut stderr, &mut io::sink());
    }
    if let Err(error) = bubblewrap.wait() {
        tracing::warn!(%error, "could not wait for bubblewrap");
    }
    *exit.stderr.lock() = Some(String::from_utf8_lossy(&printed).into_owned());
    exit.exited.notify_all();
}
