//! A running `handrail join --supervised`, with the test as its supervisor.

use std::io::Write as _;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;

use serde_json::Value;

use crate::processes::Process;
use crate::{Desk, PATIENCE, Rig, lines_of};

pub struct Lender {
    join: Child,
    events: mpsc::Receiver<String>,
}

impl Rig {
    pub fn invite(&self, name: &str, flags: &[&str]) -> String {
        let invited = self.run(&[&["machines", "invite", name], flags].concat());
        assert_eq!(invited.status, 0, "{invited:?}");
        invited.stdout.trim_end().into()
    }

    /// As its owner would start it, in the login of this desk. Returns once it is connected.
    pub fn join(&self, desk: Option<&Desk>, words: &[&str]) -> Lender {
        self.join_in(desk.map(Desk::login).unwrap_or_default(), words)
    }

    pub fn join_in(&self, login: Vec<(&str, String)>, words: &[&str]) -> Lender {
        let mut command = self.command(&[&["join", "--supervised"], words].concat());
        command.envs(login);
        let mut lender = Lender::spawn(command);
        lender.wait_for(|event| event["status"]["connected"] == true);
        lender
    }

    /// As `handrail machines` lists it.
    pub fn machine(&self, name: &str) -> Value {
        let listed = self.json(&["machines"]);
        listed["machines"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["name"] == name)
            .cloned()
            .unwrap_or_default()
    }
}

impl Lender {
    pub fn spawn(mut command: Command) -> Self {
        let mut join = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { events: lines_of(join.stdout.take().unwrap()), join }
    }

    #[track_caller]
    pub fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let mut passed = Vec::new();
        loop {
            let line = self
                .events
                .recv_timeout(PATIENCE)
                .unwrap_or_else(|_| panic!("no such event after {passed:?}"));
            let event = serde_json::from_str(&line).expect("it prints only JSON");
            if is_wanted(&event) {
                return event;
            }
            passed.push(line);
        }
    }

    pub fn say(&mut self, line: &str) {
        writeln!(self.join.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    /// Closes its input, and gives its exit status.
    pub fn abandon(&mut self) -> i32 {
        self.join.wait().unwrap().code().unwrap()
    }

    pub fn process(&self) -> Process {
        Process::of_child(&self.join)
    }
}

impl Drop for Lender {
    fn drop(&mut self) {
        let _ = self.join.kill().and_then(|()| self.join.wait());
    }
}
