//! Talks to a child process in line-delimited JSON, with a time limit on every read.

use std::io::{self, BufReader, Read, Write};
use std::sync::mpsc::{self, RecvTimeoutError};

use handrail_guardian::protocol::MAX_LINE_BYTES;
use handrail_os::json_lines;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::check::{STEP_TIMEOUT, step_deadline};

/// The two pipes to a child process that writes messages of type `T`.
///
/// Dropping this closes the child's input, and the child then exits by itself.
pub(crate) struct MessagePipe<T> {
    child_input: Box<dyn Write + Send>,
    messages: mpsc::Receiver<T>,
}

impl<T: DeserializeOwned + Send + 'static> MessagePipe<T> {
    /// Starts a thread that reads the child's messages until its output ends.
    pub fn new(child_input: Box<dyn Write + Send>, child_output: Box<dyn Read + Send>) -> Self {
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            let mut reader = BufReader::new(child_output);
            // An unreadable line ends the messages too, and the check that waits for one then fails.
            while let Ok(Some(message)) = json_lines::read(&mut reader, MAX_LINE_BYTES) {
                if sender.send(message).is_err() {
                    break;
                }
            }
        });
        Self { child_input, messages }
    }

    /// Writes a message to the child.
    pub fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        json_lines::write(&mut self.child_input, message)
    }

    /// Returns the child's next message, or `None` if its output ends or it is silent for too long.
    pub fn receive(&self) -> Option<T> {
        step_deadline().receive(&self.messages)
    }

    /// Discards the remaining messages, and returns whether the child's output then ends in time.
    pub fn wait_for_end(&self) -> bool {
        loop {
            match self.messages.recv_timeout(STEP_TIMEOUT) {
                Ok(_) => {}
                Err(RecvTimeoutError::Disconnected) => return true,
                Err(RecvTimeoutError::Timeout) => return false,
            }
        }
    }
}
