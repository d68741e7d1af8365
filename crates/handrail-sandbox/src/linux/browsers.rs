//! What the init process adds to a browser's command, so that its pages can be read and asked.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::Command;

use command_fds::{CommandFdExt as _, FdMapping};

use super::paths::{CHROMIUM_SOCKET, FIREFOX_SOCKET};

/// How the names of the programs start that are Chromium, or are built on it.
const CHROMIUMS: [&str; 6] = ["chromium", "google-chrome", "microsoft-edge", "msedge", "brave", "vivaldi"];
/// The flags that Chromium is started with. It builds no tree for its pages without the first, and has no setting for it.
const CHROMIUM_FLAGS: [&str; 7] = [
    "--force-renderer-accessibility",
    "--no-first-run",
    "--no-default-browser-check",
    "--hide-crash-restore-bubble",
    "--disable-background-networking",
    "--disable-component-update",
    "--password-store=basic",
];
/// The further flags in a container, which allows none of the namespaces that Chromium's own sandbox needs.
///
/// The second hides the bar that warns of the first.
const CONTAINER_FLAGS: [&str; 2] = ["--no-sandbox", "--test-type"];
/// The descriptors from which Chromium reads its debugger's requests, and to which it writes the replies.
const PIPE_DESCRIPTORS: [i32; 2] = [3, 4];

/// Whether a command starts a Chromium that is to get a debugger pipe. One that asks for a debugger of its own is not.
pub(crate) fn takes_debugger_pipe(words: &[String]) -> bool {
    is_chromium(words) && !has_flag(words, "--remote-debugging")
}

/// Whether a command starts Chromium, or a browser that is built on it.
fn is_chromium(words: &[String]) -> bool {
    let is_chrome = words.first().is_some_and(|program| Path::new(program).ends_with("chrome"));
    is_chrome || CHROMIUMS.iter().any(|name| is_program(words, name))
}

/// Whether a command has a flag that starts like this.
fn has_flag(words: &[String], start: &str) -> bool {
    words.iter().any(|word| word.starts_with(start))
}

/// Whether the file name of a command's program starts like this.
fn is_program(words: &[String], start: &str) -> bool {
    let name = words.first().and_then(|program| Path::new(program).file_name());
    name.is_some_and(|name| name.as_encoded_bytes().starts_with(start.as_bytes()))
}

/// The socket to which the service connects just before it launches Chromium.
pub(crate) struct PipeListener {
    listener: UnixListener,
    in_own_container: bool,
}

impl PipeListener {
    /// Starts to listen. It runs inside the desktop.
    pub fn bind(in_own_container: bool) -> io::Result<Self> {
        let listener = UnixListener::bind(CHROMIUM_SOCKET)?;
        listener.set_nonblocking(true)?;
        Ok(Self { listener, in_own_container })
    }

    /// Gives a command its flags and its pipe, if `words` start a browser.
    pub fn prepare(&self, command: &mut Command, words: &[String]) -> io::Result<()> {
        if is_chromium(words) {
            command.args(CHROMIUM_FLAGS);
            if self.in_own_container {
                command.args(CONTAINER_FLAGS);
            }
            if !has_flag(words, "--window-size") {
                command.arg("--start-maximized");
            }
        }
        if takes_debugger_pipe(words)
            && let Ok((pipe, _)) = self.listener.accept()
        {
            let mut mappings = Vec::new();
            for child_fd in PIPE_DESCRIPTORS {
                mappings.push(FdMapping { parent_fd: OwnedFd::from(pipe.try_clone()?), child_fd });
            }
            command.arg("--remote-debugging-pipe").fd_mappings(mappings).map_err(io::Error::other)?;
        }
        // A Firefox that is running already would take the flag in place of opening a window.
        if is_program(words, "firefox") && UnixStream::connect(FIREFOX_SOCKET).is_err() {
            command.args(["--start-debugger-server", FIREFOX_SOCKET]);
        }
        Ok(())
    }
}
