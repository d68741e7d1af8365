//! The test's end of the probe, a GTK application that reports every event that it receives.

use std::io::Write as _;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};

use rustix::net::sockopt::{Timeout, set_socket_timeout};
use serde_json::{Value, json};

use crate::processes::Process;
use crate::waiting::{TIMEOUT, spawn_line_reader};
use crate::x_server::XServer;

/// A connection to the probe (`probe/probe.py`), an application that reports the input that really reached it.
///
/// It reports over a socket in a shared folder, so its log passes through none of Handrail and outlives a Stop.
pub struct Probe {
    socket: UnixStream,
    /// Read on a thread, or the probe would block on a full socket while the test waits for something else.
    reports: mpsc::Receiver<String>,
    pub process: Process,
    /// The number of the X display that it is on.
    pub(crate) display_number: String,
    /// Every event read so far, oldest first.
    pub log: Vec<Value>,
}

impl Probe {
    /// The command that starts the probe on a desktop that shares the folder given to [`Self::prepare`].
    ///
    /// That folder's name must be `probe`.
    pub const COMMAND: &str = "/usr/bin/python3 shared/probe/probe.py shared/probe/log";

    /// Writes the probe's script into this folder, and listens there for the probe's connection.
    pub fn prepare(folder: &Path) -> UnixListener {
        std::fs::create_dir_all(folder).unwrap();
        std::fs::write(folder.join("probe.py"), include_str!("../probe/probe.py")).unwrap();
        UnixListener::bind(folder.join("log")).unwrap()
    }

    /// Waits for a probe to connect.
    pub fn accept(listener: &UnixListener) -> Self {
        set_socket_timeout(listener, Timeout::Recv, Some(TIMEOUT)).unwrap();
        let (socket, _) = listener.accept().expect("the probe starts");
        socket.set_read_timeout(None).unwrap();
        let reports = spawn_line_reader(socket.try_clone().unwrap());
        let process = Process::from_peer(&socket);
        Self { socket, reports, process, display_number: "0".into(), log: Vec::new() }
    }

    /// Connects to the X server that the probe is on, even inside a sandbox.
    pub fn x_server(&self) -> XServer {
        let socket = format!("/proc/{}/root/tmp/.X11-unix/X{}", self.process.pid, self.display_number);
        XServer::connect(socket.as_ref())
    }

    /// Runs one of the probe's commands, and returns the state of its fields once it has handled all earlier input.
    pub fn run(&mut self, command: &str, arguments: Value) -> Value {
        self.send(&json!({"do": command, "with": arguments}));
        self.wait_for("done")["state"].clone()
    }

    /// Runs one of the probe's commands, and waits for the event that shows its effect.
    pub fn run_until(&mut self, command: &str, arguments: Value, event: &str) {
        let before = self.log.len();
        self.run(command, arguments);
        if !self.log[before..].iter().any(|logged| logged["event"] == event) {
            self.wait_for(event);
        }
    }

    /// Returns the state of the probe's fields, once it has handled all earlier input.
    pub fn state(&mut self) -> Value {
        self.run("nothing", json!([]))
    }

    /// Makes the probe run `command` inside its handler for the `count`th key from now.
    pub fn run_at_key(&mut self, count: usize, command: &str) {
        self.send(&json!({"do": command, "at_key": count}));
        self.wait_for("done");
    }

    /// Waits until the probe's main window has the focus.
    pub fn wait_for_focus(&mut self) {
        if self.state()["focused"] != true {
            self.wait_for("focused");
        }
    }

    /// Makes the probe stop handling events, like an application that hangs.
    pub fn freeze(&mut self) {
        self.send(&json!({"do": "freeze"}));
        self.wait_for("frozen");
    }

    /// Lets a frozen probe go on.
    pub fn thaw(&mut self) {
        self.send(&Value::Null);
    }

    /// Thaws the probe and reads the events for all that it was sent, unless it ends with its desktop first.
    pub fn catch_up_if_alive(&mut self) {
        // The write fails if the probe has ended, and then the reading ends too.
        let _ = self.socket.write_all(b"null\n{\"do\": \"nothing\"}\n");
        while let Some(logged) = self.read_event() {
            if logged["event"] == "done" {
                break;
            }
        }
    }

    /// Reads up to the next event of this kind, and returns it.
    pub fn wait_for(&mut self, event: &str) -> &Value {
        loop {
            match self.read_event() {
                Some(logged) if logged["event"] == event => break,
                Some(_) => {}
                None => panic!("the probe ended before {event}"),
            }
        }
        self.log.last().unwrap()
    }

    /// Reads events until the probe has ended.
    pub fn wait_for_end(&mut self) {
        while self.read_event().is_some() {}
    }

    /// Returns the events of this kind that have been read so far.
    pub fn logged(&self, event: &str) -> Vec<&Value> {
        self.log.iter().filter(|logged| logged["event"] == event).collect()
    }

    /// Lets the probe catch up, and returns an array with one field of every event of this kind.
    pub fn field_of_each(&mut self, event: &str, field: &str) -> Value {
        self.state();
        self.logged(event).into_iter().map(|logged| logged[field].clone()).collect()
    }

    /// Asserts that no key, pointer event or press of a control has reached the probe.
    #[track_caller]
    pub fn assert_got_no_input(&mut self) {
        self.state();
        for event in ["key_down", "button_down", "motion", "scroll", "pressed", "chosen"] {
            assert_eq!(self.logged(event).first(), None);
        }
    }

    /// Sends the probe one line of JSON.
    fn send(&mut self, message: &Value) {
        self.socket.write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    /// Reads the next event into the log, and returns it. Returns `None` once the probe has ended.
    fn read_event(&mut self) -> Option<&Value> {
        match self.reports.recv_timeout(TIMEOUT) {
            Ok(line) => self.log.push(serde_json::from_str(&line).unwrap()),
            Err(RecvTimeoutError::Disconnected) => return None,
            Err(RecvTimeoutError::Timeout) => panic!("the probe is silent"),
        }
        self.log.last()
    }
}
