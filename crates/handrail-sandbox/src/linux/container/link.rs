//! The service's end of its connection to the supervisor of a desktop's container.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use handrail_os::json_lines;
use parking_lot::{Condvar, Mutex};

use super::protocol::{self, SupervisorMessage, SupervisorRequest};
use crate::linux::descriptors;
use crate::linux::root::SandboxRoot;

/// How long to wait before listening again after a failure.
const RETRY_DELAY: Duration = Duration::from_secs(5);

/// The connection to the supervisor, over any number of its restarts.
#[derive(Default)]
pub(super) struct Link {
    state: Mutex<State>,
    changed: Condvar,
}

/// What is known of the container.
#[derive(Default)]
struct State {
    /// It is there from the supervisor's first message until it has gone.
    stream: Option<UnixStream>,
    /// The container, while it is clean and has no desktop.
    clean: Option<CleanContainer>,
    /// The number of the desktop that runs or is to run next. It rises once nothing of that one is left.
    desktop: u64,
    /// Runs when the current desktop is gone.
    on_end: Option<Box<dyn FnOnce() + Send>>,
    /// How many programs the supervisor has killed.
    kills: u64,
}

/// A container in which a desktop can start.
pub(super) struct CleanContainer {
    pub root: Arc<SandboxRoot>,
    /// The channel to the init process.
    pub channel: UnixStream,
    /// The number of the desktop that starts in it.
    pub desktop: u64,
}

impl Link {
    /// Starts the thread that listens at this path for the supervisor.
    pub fn listen(path: PathBuf) -> io::Result<Arc<Self>> {
        let link = Arc::<Self>::default();
        let for_thread = link.clone();
        let mut listener = bind(&path)?;
        handrail_os::threads::spawn_essential(move || {
            loop {
                if let Err(error) = for_thread.serve(listener, &path) {
                    tracing::warn!(%error, "the connection to the desktop's container failed");
                }
                for_thread.note_desktop_gone(None, None);
                listener = bind_again(&path);
            }
        })?;
        Ok(link)
    }

    /// Whether the supervisor is there, with a desktop or without.
    pub fn is_connected(&self) -> bool {
        self.state.lock().stream.is_some()
    }

    /// Waits up to `timeout` for the container to be clean. Returns whether it is.
    pub fn wait_until_clean(&self, timeout: Duration) -> bool {
        self.wait_until(timeout, |state| state.clean.is_some())
    }

    /// Takes the container for a new desktop, unless it is not clean. The caller must then call [`Self::start`].
    pub fn take(&self) -> Option<CleanContainer> {
        self.state.lock().clean.take()
    }

    /// Starts a desktop in the container that was taken for it. `on_end` runs when it is gone.
    pub fn start(&self, desktop: u64, variables: Vec<(String, String)>, on_end: Box<dyn FnOnce() + Send>) {
        let mut state = self.state.lock();
        if state.desktop == desktop {
            state.on_end = Some(on_end);
            state.send(desktop, &SupervisorRequest::Start(variables));
        }
    }

    /// Kills one of a desktop's programs, and waits up to `timeout` for that.
    pub fn kill(&self, desktop: u64, group: i32, timeout: Duration) {
        let state = self.state.lock();
        let kills = state.kills;
        state.send(desktop, &SupervisorRequest::Kill(group));
        drop(state);
        self.wait_until(timeout, |state| state.kills > kills || state.desktop != desktop);
    }

    /// Has a desktop ended, and returns at once.
    pub fn end(&self, desktop: u64) {
        self.state.lock().send(desktop, &SupervisorRequest::End);
    }

    /// Waits up to `timeout` until no process of a desktop is left. Returns whether none is.
    pub fn wait_until_gone(&self, desktop: u64, timeout: Duration) -> bool {
        self.wait_until(timeout, |state| state.desktop != desktop)
    }

    /// Waits up to `timeout` for a condition, and returns whether it holds.
    fn wait_until(&self, timeout: Duration, condition: impl Fn(&State) -> bool) -> bool {
        let mut state = self.state.lock();
        self.changed.wait_while_for(&mut state, |state| !condition(state), timeout);
        condition(&state)
    }

    /// Accepts the supervisor, and follows its messages until it has gone.
    fn serve(&self, listener: UnixListener, path: &Path) -> io::Result<()> {
        let (stream, _) = listener.accept()?;
        // No desktop runs before this, so none of its programs can pass for the supervisor.
        drop(listener);
        // The file thus shows that the supervisor is missing, which `handrail doctor` looks for.
        std::fs::remove_file(path)?;
        while let Some(message) = protocol::read(&stream)? {
            match message {
                SupervisorMessage::Killed => {
                    self.state.lock().kills += 1;
                    self.changed.notify_all();
                }
                SupervisorMessage::Clean => {
                    let Ok([root, channel]) = <[OwnedFd; 2]>::try_from(descriptors::receive(&stream)?) else {
                        return Err(io::Error::other("the supervisor did not send two descriptors"));
                    };
                    let files = (SandboxRoot::of_container(root), UnixStream::from(channel));
                    self.note_desktop_gone(Some(stream.try_clone()?), Some(files));
                }
            }
        }
        tracing::warn!("the desktop's container has ended");
        Ok(())
    }

    /// Records that the current desktop, if any, is gone: its container has been wiped, or has ended.
    fn note_desktop_gone(&self, stream: Option<UnixStream>, clean: Option<(SandboxRoot, UnixStream)>) {
        let mut state = self.state.lock();
        state.desktop += 1;
        let desktop = state.desktop;
        state.stream = stream;
        state.clean = clean.map(|(root, channel)| CleanContainer { root: Arc::new(root), channel, desktop });
        let on_end = state.on_end.take();
        drop(state);
        self.changed.notify_all();
        if let Some(on_end) = on_end {
            on_end();
        }
    }
}

impl State {
    /// Sends a request about a desktop, unless that is gone.
    fn send(&self, desktop: u64, request: &SupervisorRequest) {
        if self.desktop == desktop
            && let Some(stream) = &self.stream
        {
            // The thread that reads meets the same failure.
            let _ = json_lines::write(stream, request);
        }
    }
}

/// Listens at a path, in place of any socket that is left there.
fn bind(path: &Path) -> io::Result<UnixListener> {
    // If it cannot be removed, binding says so.
    let _ = std::fs::remove_file(path);
    UnixListener::bind(path)
}

/// Listens at a path, and tries until that succeeds.
fn bind_again(path: &Path) -> UnixListener {
    loop {
        match bind(path) {
            Ok(listener) => return listener,
            Err(error) => tracing::warn!(%error, "cannot listen for the desktop's container"),
        }
        std::thread::sleep(RETRY_DELAY);
    }
}
