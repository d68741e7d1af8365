//! A running `handrail join --supervised`, with the test as its supervisor.

use std::io::Write as _;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;

use serde_json::Value;

use crate::processes::Process;
use crate::waiting::{TIMEOUT, spawn_line_reader};

/// A running `handrail join --supervised`, whose events the test reads. Dropping it kills the process.
pub struct Lender {
    join: Child,
    events: mpsc::Receiver<String>,
}

impl Lender {
    /// Starts the command, with pipes for its standard input and output.
    pub fn spawn(mut command: Command) -> Self {
        let mut join = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let events = spawn_line_reader(join.stdout.take().unwrap());
        Self { join, events }
    }

    /// Reads events until one matches, and returns that one.
    #[track_caller]
    pub fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let mut skipped = Vec::new();
        loop {
            let line = match self.events.recv_timeout(TIMEOUT) {
                Ok(line) => line,
                Err(error) => panic!("no such event ({error}) after {skipped:?}"),
            };
            let event = serde_json::from_str(&line).expect("it prints only JSON");
            if is_wanted(&event) {
                return event;
            }
            skipped.push(line);
        }
    }

    /// Writes a line to the process's standard input, where it reads the supervisor's commands.
    pub fn send_line(&mut self, line: &str) {
        writeln!(self.join.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    /// Closes the process's standard input, waits for it to exit, and returns its exit status.
    pub fn close_input(&mut self) -> i32 {
        drop(self.join.stdin.take());
        self.join.wait().unwrap().code().unwrap()
    }

    /// Whether the process has ended.
    pub fn has_exited(&mut self) -> bool {
        self.join.try_wait().unwrap().is_some()
    }

    /// Returns the `join` process.
    pub fn process(&self) -> Process {
        Process::from_child(&self.join)
    }
}

impl Drop for Lender {
    fn drop(&mut self) {
        // A destructor must not panic, and the process may have ended already.
        if self.join.kill().is_ok() {
            let _ = self.join.wait();
        }
    }
}
