//! Running the Handrail binary in a temporary home: its commands, its service and its clients.

use std::fs::File;
use std::io::{BufRead as _, BufReader};
use std::os::fd::AsRawFd as _;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::command_output::CommandOutput;
use crate::http_client::{HttpAgent, HttpClient};
use crate::lender::Lender;
use crate::mcp_agent::McpAgent;
use crate::mcp_client::McpClient;
use crate::probe::Probe;
use crate::processes::{Process, Signal};
use crate::waiting::wait_until;
use crate::x11_desktop::X11Desktop;

/// The revision of MCP that the tests' clients speak, unless a test is about revisions.
const MCP_REVISION: &str = "2025-06-18";

/// One installation of Handrail under test: a binary, a temporary home, and whatever service runs there.
///
/// Dropping it ends the service, also one that a client started on demand.
pub struct Instance {
    pub binary: PathBuf,
    /// The value for `HANDRAIL_HOME`.
    pub home: PathBuf,
    /// A temporary folder, which holds the home and is the commands' working directory.
    pub scratch: TempDir,
    /// Where the service listens for HTTP. It is empty if it does not.
    pub url: String,
    serve_flags: Vec<String>,
    /// The service, if this instance started it itself.
    service: Option<Child>,
    /// The desktop that sessions attach to, if they do not get isolated ones.
    attached_desktop: Option<X11Desktop>,
}

/// Setting up.
impl Instance {
    /// Creates an instance with an empty home. It starts no service.
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        let scratch = tempfile::Builder::new().prefix("handrail-").tempdir().unwrap();
        Self {
            binary: binary.into(),
            home: scratch.path().join("home"),
            scratch,
            url: String::new(),
            serve_flags: Vec::new(),
            service: None,
            attached_desktop: None,
        }
    }

    /// Starts an X11 desktop, and a service that has it as its unattended display.
    ///
    /// Programs there find the scratch folder as `~/shared`, like those on an isolated desktop that shares it.
    pub fn with_attached_desktop(mut self) -> Self {
        let desktop = X11Desktop::start_with(&["-screen", "0", "1280x800x24"]);
        std::os::unix::fs::symlink(self.scratch.path(), desktop.home().join("shared")).unwrap();
        self.attached_desktop = Some(desktop);
        self.serve_attached_desktop();
        self
    }

    /// Sets the flags for every `handrail serve` that this instance starts from here on.
    pub fn with_serve_flags(mut self, flags: &[&str]) -> Self {
        self.serve_flags = flags.iter().map(|flag| flag.to_string()).collect();
        self
    }

    /// Starts a service that listens for HTTP on a free port of loopback, with these further flags.
    pub fn serving_http(self, flags: &[&str]) -> Self {
        let mut instance = self.with_serve_flags(&[&["--listen", "0"], flags].concat());
        instance.serve_in_foreground();
        instance
    }

    /// Returns whether [`Self::with_attached_desktop`] was used.
    pub fn has_attached_desktop(&self) -> bool {
        self.attached_desktop.is_some()
    }

    /// Returns the desktop that [`Self::with_attached_desktop`] started.
    pub fn desktop(&mut self) -> &mut X11Desktop {
        self.attached_desktop.as_mut().unwrap()
    }
}

/// The service.
impl Instance {
    /// Starts `handrail serve`, and returns once it is ready.
    pub fn serve_in_foreground(&mut self) {
        self.serve(self.command(&["serve"]));
    }

    /// Starts a service for the desktop that [`Self::with_attached_desktop`] started.
    pub fn serve_attached_desktop(&mut self) {
        let desktop = self.attached_desktop.take().unwrap();
        self.serve_unattended(&desktop);
        self.attached_desktop = Some(desktop);
    }

    /// Starts a service in user, network and mount namespaces of its own, after the shell commands in `setup`.
    ///
    /// [`Self::home`] then leads into that mount namespace.
    pub fn serve_in_namespaces(&mut self, setup: &str) {
        std::fs::create_dir_all(&self.home).unwrap();
        let pid = self.serve(self.command_in_namespaces(setup, &["serve"]));
        self.home = format!("/proc/{pid}/root{}", self.home.display()).into();
    }

    /// Starts a service that has this desktop as its unattended display.
    pub fn serve_unattended(&mut self, desktop: &X11Desktop) {
        self.serve_unattended_with_env(&desktop.display, desktop.environment());
    }

    /// Starts a service that has the named display as its unattended one, with these environment variables.
    pub fn serve_unattended_with_env(&mut self, display: &str, environment: Vec<(&str, String)>) {
        let mut command = Command::new(&self.binary);
        command.args(["serve", "--unattended", "--display", display]);
        command.env_clear().envs(environment).env("HANDRAIL_HOME", &self.home);
        self.serve(command);
    }

    /// Starts a service with this command, waits until its log says that it is serving, and returns its process id.
    fn serve(&mut self, mut command: Command) -> u32 {
        self.reap_service();
        let mut service = command.args(&self.serve_flags).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(service.stderr.take().unwrap()).lines().map_while(Result::ok);

        let mut startup_lines: Vec<String> = Vec::new();
        while !startup_lines.last().is_some_and(|line| line.contains("serving")) {
            match log.next() {
                Some(line) => startup_lines.push(line),
                None => panic!("the service ended before it was serving: {startup_lines:?}"),
            }
        }
        let listening = startup_lines.iter().find_map(|line| line.split_once("listening on "));
        let (_prefix, url) = listening.unwrap_or_default();
        self.url = url.into();

        // The rest of the log is discarded, so that the service never blocks on a full pipe.
        std::thread::spawn(move || log.count());
        self.service.insert(service).id()
    }

    /// Waits for the exit of the service that this instance started itself, if there is one.
    fn reap_service(&mut self) {
        if let Some(service) = &mut self.service {
            // Tests end it in every possible way, so its exit status does not matter.
            let _ = service.wait();
        }
    }

    /// Returns the process that listens on this home's socket, if any does.
    pub fn service(&self) -> Option<Process> {
        // The home's own path may be too long for a socket's address.
        let home = File::open(&self.home).ok()?;
        let socket = UnixStream::connect(format!("/proc/self/fd/{}/handrail.sock", home.as_raw_fd())).ok()?;
        Some(Process::from_peer(&socket))
    }

    /// Sends the service this signal, and waits for it to exit.
    pub fn end_service(&self, signal: Signal) {
        let service = self.service().unwrap();
        service.signal(signal);
        service.wait_until_gone();
    }

    /// Kills the service and its guardian together, so that neither can clean up after the other.
    pub fn kill_service_and_guardian(&self) {
        let service = self.service().unwrap();
        let both = [service.descendant(1, "guardian"), service];
        for signal in [Signal::STOP, Signal::KILL] {
            for process in &both {
                process.signal(signal);
            }
        }
        for process in &both {
            process.wait_until_gone();
        }
    }
}

/// The command line.
impl Instance {
    /// Returns a `handrail` command, with the bare environment that many MCP clients pass.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(arguments).env_clear().env("HANDRAIL_HOME", &self.home).current_dir(&self.scratch);
        command
    }

    /// Returns a `handrail` command that runs in new user, mount and network namespaces, after the shell's `setup`.
    pub fn command_in_namespaces(&self, setup: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount", "--net"]);
        command.args(["sh", "-ec", &format!("{setup}; exec \"$@\""), "sh"]);
        command.arg(&self.binary).args(arguments).env("HANDRAIL_HOME", &self.home);
        command
    }

    /// Runs a `handrail` command to its end. It may fail.
    pub fn run(&self, arguments: &[&str]) -> CommandOutput {
        CommandOutput::capture(&mut self.command(arguments), b"")
    }

    /// Runs a `handrail` command with `--json`, asserts that it succeeds, and returns what it printed.
    pub fn json(&self, arguments: &[&str]) -> Value {
        let output = self.run(&[arguments, &["--json"]].concat());
        assert_eq!(output.status, 0, "{output:?}");
        output.json()
    }

    /// Runs a `handrail` command that must succeed, and returns the line that it printed.
    fn run_for_line(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert_eq!(output.status, 0, "{output:?}");
        output.stdout.trim_end().into()
    }

    /// Returns a session's entry in `handrail status`.
    pub fn session_status(&self, session: &str) -> Value {
        let status = self.json(&["status"]);
        let entry = status["sessions"].as_array().unwrap().iter().find(|entry| entry["session"] == session);
        entry.unwrap_or_else(|| panic!("{session} is not in {status}")).clone()
    }

    /// Waits until a session is in this state, and returns its entry in `handrail status`.
    #[track_caller]
    pub fn wait_for_state(&self, session: &str, state: &str) -> Value {
        wait_until(state, || self.session_status(session)["state"] == state);
        self.session_status(session)
    }
}

/// Clients and agents.
impl Instance {
    /// Starts `handrail mcp` with these flags, and returns a client that has made the handshake.
    pub fn mcp(&self, flags: &[&str]) -> McpClient {
        McpClient::with_handshake(self.command(&[&["mcp"], flags].concat()), MCP_REVISION)
    }

    /// Starts `handrail mcp` with a desktop's environment variables, as the owner's own MCP client would.
    pub fn mcp_with_env(&self, environment: Vec<(&str, String)>) -> McpClient {
        let mut command = self.command(&["mcp"]);
        command.envs(environment);
        McpClient::with_handshake(command, MCP_REVISION)
    }

    /// Creates a token, and returns an HTTP client that uses it. The first of `flags` is the token's role.
    pub fn http_client(&self, name: &str, flags: &[&str]) -> HttpClient {
        let token = self.run_for_line(&[&["token", "create", name, "--role"], flags].concat());
        HttpClient::new(&self.url, &token)
    }

    /// Starts a session with this program open, and waits until its tree has settled and holds `expected_text`.
    ///
    /// The program finds the scratch folder's `site` in `~/shared`.
    pub fn open_app(&mut self, app: &str, expected_text: &str) -> McpAgent {
        std::fs::create_dir_all(self.scratch.path().join("site")).unwrap();
        let mcp = self.mcp(&["--share", "site"]);
        let mut agent = match &mut self.attached_desktop {
            Some(desktop) => {
                let agent = McpAgent::start(mcp, json!({"desktop": "attached"}));
                desktop.run(&["sh", "-c", &format!("exec {app}")]);
                agent
            }
            None => McpAgent::start(mcp, json!({"app": app})),
        };
        wait_until(expected_text, || {
            let observed = agent.observe(json!({}));
            observed.tree.contains(expected_text) && observed.json["observation"]["settled"] == true
        });
        agent
    }

    /// Starts a session with the probe open, on the attached desktop if there is one and otherwise on an isolated one.
    pub fn with_probe(mut self) -> (Self, McpAgent, Probe) {
        let (agent, probe) = match &mut self.attached_desktop {
            Some(desktop) => {
                let probe = desktop.open_probe();
                (McpAgent::start(self.mcp(&[]), json!({"desktop": "attached"})), probe)
            }
            None => self.agent_with_probe(json!({})),
        };
        (self, agent, probe)
    }

    /// Starts an MCP session on an isolated desktop with the probe open. `start` holds any further arguments.
    pub fn agent_with_probe(&self, mut start: Value) -> (McpAgent, Probe) {
        let folder = self.new_probe_folder();
        let listener = Probe::prepare(&folder);
        start["app"] = Probe::COMMAND.into();
        let agent = McpAgent::start(self.mcp(&["--share", folder.to_str().unwrap()]), start);
        (agent, Probe::accept(&listener))
    }

    /// Starts an HTTP session on an isolated desktop with the probe open. It overwrites `config.toml` to do so.
    pub fn http_agent_with_probe(&self, client: &HttpClient) -> (HttpAgent, Probe) {
        let folder = self.new_probe_folder();
        let listener = Probe::prepare(&folder);
        self.write("home/config.toml", format!("[isolated]\nshare = [{folder:?}]"));
        let agent = client.start(json!({"app": Probe::COMMAND}));
        (agent, Probe::accept(&listener))
    }

    /// Returns an unused path in the scratch folder that ends in `probe`, as [`Probe::COMMAND`] needs.
    fn new_probe_folder(&self) -> PathBuf {
        tempfile::tempdir_in(&self.scratch).unwrap().keep().join("probe")
    }
}

/// Lending.
impl Instance {
    /// Invites a machine to this hub, and returns the invite.
    pub fn invite(&self, name: &str, flags: &[&str]) -> String {
        self.run_for_line(&[&["machines", "invite", name], flags].concat())
    }

    /// Starts `handrail join`, on this desktop if one is given, and returns once it is connected.
    pub fn join(&self, desktop: Option<&X11Desktop>, arguments: &[&str]) -> Lender {
        self.join_with_env(desktop.map(X11Desktop::environment).unwrap_or_default(), arguments)
    }

    /// Starts `handrail join` with these environment variables, and returns once it is connected.
    pub fn join_with_env(&self, environment: Vec<(&str, String)>, arguments: &[&str]) -> Lender {
        let mut command = self.command(&[&["join", "--supervised"], arguments].concat());
        command.envs(environment);
        let mut lender = Lender::spawn(command);
        lender.wait_for(|event| event["status"]["connected"] == true);
        lender
    }

    /// Returns a machine's entry in `handrail machines`, or null if it is not listed.
    pub fn machine(&self, name: &str) -> Value {
        let listed = self.json(&["machines"]);
        let machines = listed["machines"].as_array().unwrap();
        machines.iter().find(|machine| machine["name"] == name).cloned().unwrap_or_default()
    }
}

/// Files.
impl Instance {
    /// Writes a file, whose path is relative to the scratch folder, and returns its whole path.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.scratch.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// Writes an application's settings into the attached desktop's home, if there is such a desktop.
    ///
    /// An isolated desktop brings its own settings.
    pub fn write_owner_settings(&self, path: &str, content: &str) {
        if let Some(desktop) = &self.attached_desktop {
            self.write(desktop.home().join(path), content);
        }
    }

    /// Returns the content of a file in the home folder of the agent's desktop.
    pub fn read_saved_file(&self, agent: &mut McpAgent, name: &str) -> Vec<u8> {
        match &self.attached_desktop {
            Some(desktop) => std::fs::read(desktop.home().join(name)).unwrap(),
            None => agent.exported_bytes(name),
        }
    }

    /// Returns the content of every file in Handrail's home as one text, to search for what must not be stored.
    pub fn everything_stored(&self) -> String {
        String::from_utf8_lossy(&read_recursively(&self.home)).into_owned()
    }
}

/// Returns the content of a file, or of every file below a folder. What cannot be read, such as a socket, is empty.
fn read_recursively(path: &Path) -> Vec<u8> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| read_recursively(&entry.unwrap().path())).collect(),
        Err(_) => std::fs::read(path).unwrap_or_default(),
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        if let Some(service) = self.service() {
            service.signal(Signal::CONT);
            service.signal(Signal::TERM);
            service.wait_until_gone();
        }
        self.reap_service();
    }
}
