//! Sharing out this process's file descriptors, so that a Stop always finds one.

use std::fs::File;
use std::io;
use std::task::Poll;

/// How many descriptors a listener keeps in reserve.
const RESERVED: usize = 4;
/// A file that can always be opened.
const NULL_DEVICE: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };

/// Returns how many descriptors one kind of user may hold: one in `parts` of the process's limit, but at most `most`.
///
/// Desktops' ports, HTTP connections and the socket's clients each have such a share, and together they leave some over.
pub fn share(parts: usize, most: usize) -> usize {
    most.min(crate::lifetime::open_file_limit() / parts).max(1)
}

/// Descriptors that are held open only so that a listener can still accept when the process has run out.
pub struct Reserve(Vec<File>);

impl Reserve {
    /// Takes the descriptors, or as many as are free.
    pub fn take() -> Self {
        let mut reserve = Self(Vec::new());
        reserve.refill();
        reserve
    }

    /// Polls a listener with `accept`. If that fails, it frees a descriptor and polls again.
    pub fn poll_accept<T>(&mut self, mut accept: impl FnMut() -> Poll<io::Result<T>>) -> Poll<io::Result<T>> {
        let mut accepted = accept();
        if matches!(accepted, Poll::Ready(Err(_))) && self.0.pop().is_some() {
            accepted = accept();
        }
        self.refill();
        accepted
    }

    /// Takes back the descriptors that have been used, if they are free again.
    fn refill(&mut self) {
        while self.0.len() < RESERVED
            && let Ok(file) = File::open(NULL_DEVICE)
        {
            self.0.push(file);
        }
    }
}
