use std::fs::File;
use std::io::{BufRead as _, BufReader, Write as _};
use std::os::fd::AsRawFd as _;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::processes::{self, Process};
use crate::{Agent, Desk, Mcp, Probe};

/// A Handrail of its own: a scratch home, and whatever service its clients start there.
pub struct Rig {
    pub binary: PathBuf,
    pub home: PathBuf,
    pub scratch: TempDir,
    /// Where the service listens, if it does.
    pub url: String,
    serve_flags: Vec<String>,
    service: Option<Child>,
    /// Where its sessions are, if not on isolated desktops.
    own_screen: Option<Desk>,
}

/// What a command printed.
#[derive(Debug)]
pub struct Finished {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // A command may refuse its input before it has read it all.
        let _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }
}

impl Rig {
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        let scratch = tempfile::Builder::new().prefix("handrail-").tempdir().unwrap();
        Self {
            binary: binary.into(),
            home: scratch.path().join("home"),
            scratch,
            url: String::new(),
            serve_flags: Vec::new(),
            service: None,
            own_screen: None,
        }
    }

    /// Its sessions are on an unattended display, whose programs find the scratch folder as `~/shared` too.
    pub fn with_own_screen(mut self) -> Self {
        let desk = Desk::start_with(&["-screen", "0", "1280x800x24"]);
        std::os::unix::fs::symlink(self.scratch.path(), desk.home().join("shared")).unwrap();
        self.own_screen = Some(desk);
        self.serve_own_screen();
        self
    }

    pub fn serve_own_screen(&mut self) {
        let desk = self.own_screen.take().unwrap();
        self.serve_unattended(&desk);
        self.own_screen = Some(desk);
    }

    pub fn desk(&mut self) -> &mut Desk {
        self.own_screen.as_mut().unwrap()
    }

    /// For every service that this rig then starts itself.
    pub fn with_serve_flags(mut self, flags: &[&str]) -> Self {
        self.serve_flags = flags.iter().map(|flag| flag.to_string()).collect();
        self
    }

    /// Serves HTTP on a free port of loopback.
    pub fn listening(self, flags: &[&str]) -> Self {
        let mut rig = self.with_serve_flags(&[&["--listen", "0"], flags].concat());
        rig.serve_in_foreground();
        rig
    }

    pub fn serve_in_foreground(&mut self) {
        self.serve(self.command(&["serve"]));
    }

    pub fn has_own_screen(&self) -> bool {
        self.own_screen.is_some()
    }

    /// Settings that the owner has. An isolated desktop brings its own.
    pub fn write_for_owner(&self, path: &str, content: &str) {
        self.own_screen.as_ref().map(|desk| self.write(desk.home().join(path), content));
    }

    /// An agent with this program open, once the tree holds `shown`. The scratch folder's `site` is in `~/shared`.
    pub fn open(&mut self, app: &str, shown: &str) -> Agent {
        std::fs::create_dir_all(self.scratch.path().join("site")).unwrap();
        let mut mcp = self.mcp(&["--share", "site"]);
        let start = if self.own_screen.is_some() {
            json!({"op": "start", "desktop": "attached"})
        } else {
            json!({"op": "start", "app": app})
        };
        let call = mcp.begin("computer_session", start);
        let mut agent = Agent::started(mcp, call);
        self.own_screen.as_mut().map(|desk| desk.run(&["sh", "-c", &format!("exec {app}")]));
        crate::wait_until(shown, || {
            let seen = agent.observe(json!({}));
            seen.tree.contains(shown) && seen.json["observation"]["settled"] == true
        });
        agent
    }

    /// A file in the desktop's home folder.
    pub fn saved(&self, agent: &mut Agent, name: &str) -> Vec<u8> {
        match &self.own_screen {
            Some(desk) => std::fs::read(desk.home().join(name)).unwrap(),
            None => agent.exported_bytes(name),
        }
    }

    /// An agent with the probe open, on this rig's kind of desktop.
    pub fn with_probe(mut self) -> (Self, Agent, Probe) {
        let (agent, probe) = match self.own_screen.as_mut().map(Desk::open_probe) {
            Some(probe) => (Agent::start(self.mcp(&[]), json!({"desktop": "attached"})), probe),
            None => self.agent_with_probe(json!({})),
        };
        (self, agent, probe)
    }

    /// Runs the service in user, network and mount namespaces of its own, after the shell commands in `setup`.
    pub fn serve_after(&mut self, setup: &str) {
        std::fs::create_dir_all(&self.home).unwrap();
        let pid = self.serve(self.in_namespaces(setup, &["serve"]));
        self.home = format!("/proc/{pid}/root{}", self.home.display()).into();
    }

    pub fn serve_unattended(&mut self, desk: &Desk) {
        self.serve_unattended_in(&desk.display, desk.login());
    }

    /// It survives a limit on the size of its files, so that a test can play a full disk with one.
    pub fn serve_unattended_in(&mut self, display: &str, login: Vec<(&str, String)>) {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "trap '' XFSZ; exec \"$@\"", "sh"]).arg(&self.binary).args([
            "serve",
            "--unattended",
            "--display",
            display,
        ]);
        command.env_clear().envs(login).env("HANDRAIL_HOME", &self.home);
        self.serve(command);
    }

    fn serve(&mut self, mut command: Command) -> u32 {
        self.service.as_mut().map(Child::wait);
        let mut service = command.args(&self.serve_flags).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(service.stderr.take().unwrap()).lines().map_while(Result::ok);
        let mut said = Vec::new();
        assert!(
            log.by_ref().inspect(|line| said.push(line.clone())).any(|line| line.contains("serving")),
            "{said:?}"
        );
        self.url = said.iter().find_map(|line| line.split_once("listening on ")).unwrap_or_default().1.into();
        std::thread::spawn(move || log.count());
        self.service.insert(service).id()
    }

    /// Every byte in the home folder, as text.
    pub fn everything_stored(&self) -> String {
        fn bytes_under(path: &Path) -> Vec<u8> {
            let Ok(entries) = path.read_dir() else { return std::fs::read(path).unwrap_or_default() };
            entries.flat_map(|entry| bytes_under(&entry.unwrap().path())).collect()
        }
        String::from_utf8_lossy(&bytes_under(&self.home)).into_owned()
    }

    pub fn in_namespaces(&self, setup: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new("unshare");
        command.args([
            "--map-root-user",
            "--mount",
            "--net",
            "sh",
            "-ec",
            &format!("{setup}; exec \"$@\""),
            "sh",
        ]);
        command.arg(&self.binary).args(arguments).env("HANDRAIL_HOME", &self.home);
        command
    }

    /// With the bare environment that many MCP clients pass.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(arguments).env_clear().env("HANDRAIL_HOME", &self.home).current_dir(&self.scratch);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Finished {
        Finished::of(&mut self.command(arguments), b"")
    }

    /// Runs a command that must succeed, with `--json`.
    pub fn json(&self, arguments: &[&str]) -> Value {
        let finished = self.run(&[arguments, &["--json"]].concat());
        assert_eq!(finished.status, 0, "{finished:?}");
        finished.json()
    }

    pub fn mcp(&self, flags: &[&str]) -> Mcp {
        Mcp::with_handshake(self.command(&[&["mcp"], flags].concat()), "2025-06-18")
    }

    /// Started in the owner's login, as their MCP client would be.
    pub fn mcp_in(&self, login: Vec<(&str, String)>) -> Mcp {
        let mut command = self.command(&["mcp"]);
        command.envs(login);
        Mcp::with_handshake(command, "2025-06-18")
    }

    /// An agent with the probe open. `start` holds any further arguments for its session.
    pub fn agent_with_probe(&self, mut start: Value) -> (Agent, Probe) {
        let folder = tempfile::tempdir_in(&self.scratch).unwrap().keep().join("probe");
        let listener = Probe::prepare(&folder);
        start["app"] = Probe::COMMAND.into();
        let agent = Agent::start(self.mcp(&["--share", folder.to_str().unwrap()]), start);
        (agent, Probe::accept(&listener))
    }

    /// Writes a file below the scratch folder.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.scratch.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// The process that listens on this home's socket.
    pub fn service(&self) -> Option<Process> {
        let home = File::open(&self.home).ok()?;
        let socket = UnixStream::connect(format!("/proc/self/fd/{}/handrail.sock", home.as_raw_fd())).ok()?;
        Some(processes::peer_of(&socket))
    }

    pub fn end_service(&self, signal: Signal) {
        let service = self.service().unwrap();
        service.signal(signal);
        service.wait_until_gone();
    }

    #[track_caller]
    pub fn wait_for_state(&self, session: &str, state: &str) -> Value {
        crate::wait_until(state, || self.status_of(session)["state"] == state);
        self.status_of(session)
    }

    /// The state that `handrail status` gives for a session.
    pub fn status_of(&self, session: &str) -> Value {
        let status = self.json(&["status"]);
        let listed = status["sessions"].as_array().unwrap().iter().find(|it| it["session"] == session);
        listed.unwrap_or_else(|| panic!("{session} is not in {status}")).clone()
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if let Some(service) = self.service() {
            service.signal(Signal::CONT);
            service.signal(Signal::TERM);
            service.wait_until_gone();
        }
        self.service.as_mut().map(Child::wait);
    }
}
