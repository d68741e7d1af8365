//! The JSON lines between the service and the supervisor of a desktop's container.
//!
//! When it has connected, and after each desktop, the supervisor wipes the container. It then sends
//! [`SupervisorMessage::Clean`], and after it the descriptors of its root folder and of the next init process's channel.

use serde::{Deserialize, Serialize};

/// The longest line.
pub(super) const MAX_MESSAGE_BYTES: usize = 1 << 20;

/// A request from the service. One that does not fit the moment is for a desktop that has ended, and is ignored.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum SupervisorRequest {
    /// Starts the init process, with these environment variables and no others.
    Start(Vec<(String, String)>),
    /// Kills the program that has this process group.
    Kill(i32),
    /// Ends the desktop.
    End,
}

/// A message from the supervisor.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum SupervisorMessage {
    /// No process and no file of an earlier desktop is left.
    Clean,
    /// Answers [`SupervisorRequest::Kill`].
    Killed,
}

/// Reads one message, and not a byte more, since descriptors may follow it. Returns `None` at the end of the stream.
pub(super) fn read<T: serde::de::DeserializeOwned>(
    stream: &std::os::unix::net::UnixStream,
) -> std::io::Result<Option<T>> {
    handrail_os::json_lines::read(&mut std::io::BufReader::with_capacity(1, stream), MAX_MESSAGE_BYTES)
}
