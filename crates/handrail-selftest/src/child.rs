//! A helper process that speaks one JSON value a line.

use std::io::{BufRead as _, BufReader, Write as _};
use std::process::{Command, Stdio};
use std::sync::mpsc;

use handrail_desktop::Deadline;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::stage::PATIENCE;

/// When it is dropped its input closes, and it ends by itself.
pub(crate) struct Child<Says> {
    pub process: std::process::Child,
    said: mpsc::Receiver<Says>,
}

impl<Says: DeserializeOwned + Send + 'static> Child<Says> {
    pub fn start(mut command: Command) -> Result<Self, String> {
        let spawned =
            handrail_os::lifetime::spawn_apart(command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        let mut process = spawned.map_err(|error| format!("a helper could not be started: {error}"))?;
        let ((heard, said), lines) =
            (mpsc::channel(), BufReader::new(process.stdout.take().expect("it is piped")).lines());
        std::thread::spawn(move || {
            lines
                .map_while(|line| serde_json::from_str(&line.ok()?).ok())
                .try_for_each(|it| heard.send(it))
                .is_ok()
        });
        Ok(Self { process, said })
    }

    /// One that has gone shows in what it does not say.
    pub fn tell(&mut self, message: &impl Serialize) {
        let line = serde_json::to_string(message).expect("messages are plain data") + "\n";
        let _ = self.process.stdin.as_mut().map(|input| input.write_all(line.as_bytes()));
    }

    /// `None` if it ends, or says nothing for too long.
    pub fn next(&self) -> Option<Says> {
        Deadline::after(PATIENCE).receive(&self.said)
    }
}

impl<Says> Drop for Child<Says> {
    fn drop(&mut self) {
        self.process.stdin.take();
    }
}
