//! A host on a temporary home and a fake platform, and a client of it.

use std::path::Path;
use std::sync::Arc;
use std::{fs, thread};

use handrail_contract::{ActRequest, ObserveRequest, OwnerStatus, Reply, SessionRequest, ToolRequest as _};
use handrail_core::{Caller, Origin, Principal, Token};
use handrail_fake::{FakeDesktop, FakePlatform};
use handrail_host::{Call, Client, DisplayOptions, Host, Machine as _, Peer};
use handrail_ipc::Home;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::agent::{Agent, succeeded};
use super::editor::platform_with_editor;

/// A home that is deleted when it is dropped.
pub struct TestHome {
    pub home: Home,
    _folder: TempDir,
}

impl TestHome {
    /// Creates an empty home.
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home =
            Home { config_file: folder.path().join("config.toml"), state: folder.path().join("state") };
        home.create_folder("").unwrap();
        let created = Self { home, _folder: folder };
        created.configure("");
        created
    }

    /// Replaces `config.toml`. Isolated desktops stay small, which keeps their pictures cheap.
    pub fn configure(&self, toml: &str) {
        fs::write(&self.home.config_file, format!("[isolated]\nwidth = 480\nheight = 360\n{toml}")).unwrap();
    }
}

/// A running host. As an [`Agent`] it is the command line, and names no turn.
pub struct TestHost {
    pub host: Arc<Host>,
    pub platform: FakePlatform,
    /// The owner's screen.
    pub screen: FakeDesktop,
    pub home: Arc<TestHome>,
    is_unattended: bool,
}

impl TestHost {
    /// Opens a host that asks the person before it uses the owner's screen.
    pub fn attended() -> Self {
        Self::attended_in(TestHome::new())
    }

    /// Opens such a host on this home.
    pub fn attended_in(home: TestHome) -> Self {
        Self::open(Arc::new(home), platform_with_editor(), false)
    }

    /// Opens a host that needs no consent. Most tests use it, because a prompt takes no click for half a second.
    pub fn unattended() -> Self {
        Self::open(Arc::new(TestHome::new()), platform_with_editor(), true)
    }

    /// Opens a host on this home and platform.
    fn open(home: Arc<TestHome>, platform: FakePlatform, is_unattended: bool) -> Self {
        let options = DisplayOptions { display: Some("fake".into()), unattended: is_unattended };
        let host = Host::open(home.home.clone(), Arc::new(platform.clone()), options).unwrap();
        Self { host: Arc::new(host), screen: platform.owner(), platform, home, is_unattended }
    }

    /// Shuts the host down, and opens another on the same home.
    pub fn restart(self) -> Self {
        let home = self.home.clone();
        let platform = self.platform.clone();
        let is_unattended = self.is_unattended;
        drop(self);
        Self::open(home, platform, is_unattended)
    }

    /// Opens an attended host on a copy of the state folder, which is what a crash at this moment would leave.
    pub fn successor_after_crash(&self) -> Self {
        let copy = TestHome::new();
        copy_folder(&self.home.home.state, &copy.home, Path::new(""));
        Self::open(Arc::new(copy), self.platform.clone(), false)
    }

    /// Begins a call from the command line.
    pub fn begin_call(&self) -> Call {
        self.begin_call_in(None, None)
    }

    /// Begins a call from the command line, in this conversation and turn.
    pub fn begin_call_in(&self, conversation: Option<&str>, turn: Option<&str>) -> Call {
        let caller = Caller {
            principal: Principal::local(),
            origin: Origin::CommandLine,
            conversation: conversation.map(String::from),
            turn: turn.map(String::from),
        };
        let peer = Peer::Process(std::process::id() as i32);
        let client = Client { peer, login: Default::default(), sandbox_access: Default::default() };
        self.host.begin_call(caller, Arc::new(client))
    }

    /// Returns an agent whose tools all run as this call.
    pub fn agent(&self, call: Call) -> CallAgent<'_> {
        CallAgent { host: &self.host, call }
    }

    /// Starts a session with full access to the owner's screen, which must be unattended.
    #[track_caller]
    pub fn start_attached(&self) -> Reply {
        succeeded(self.try_start(json!({"desktop": "attached"})))
    }

    /// Asks for the owner's screen. The call is cancelled, so that it does not wait for the person's answer.
    #[track_caller]
    pub fn ask_for_screen(&self, access: &str) -> Reply {
        let call = self.begin_call();
        self.host.cancel(&call);
        succeeded(self.agent(call).try_start(json!({"desktop": "attached", "access": access})))
    }

    /// Stops every session, as the owner.
    pub fn stop_all(&self) -> OwnerStatus {
        self.host.owner.stop(&Token::owner(), None).unwrap()
    }

    /// Pauses every session, as the owner.
    pub fn pause_all(&self) -> OwnerStatus {
        self.host.owner.pause(&Token::owner(), None).unwrap()
    }

    /// Resumes every session and stopped client, as the owner.
    pub fn resume_all(&self) -> OwnerStatus {
        self.host.owner.resume(&Token::owner(), None).unwrap()
    }
}

impl Drop for TestHost {
    fn drop(&mut self) {
        self.host.shut_down();
    }
}

impl Agent for TestHost {
    fn call_tool(&self, name: &str, arguments: Value) -> Reply {
        self.agent(self.begin_call()).call_tool(name, arguments)
    }
}

/// An agent with one call, which a test can cancel, or begin before it is used.
pub struct CallAgent<'a> {
    host: &'a Host,
    pub call: Call,
}

impl Agent for CallAgent<'_> {
    fn call_tool(&self, name: &str, arguments: Value) -> Reply {
        let machine = &self.host.local;
        match name {
            SessionRequest::NAME => {
                machine.session(&self.call, &SessionRequest::from_arguments(arguments).unwrap())
            }
            ObserveRequest::NAME => {
                machine.observe(&self.call, &ObserveRequest::from_arguments(arguments).unwrap())
            }
            _ => machine.act(&self.call, &ActRequest::from_arguments(arguments).unwrap()),
        }
    }
}

/// Types the alphabet's first ten letters, and runs `interrupt` while `c` is down. Returns the act's reply.
///
/// The typing goes on only once the guardian has been told to end it, so a correct host types exactly `abc`.
pub fn interrupt_typing(
    agent: &(impl Agent + Sync),
    desktop: &FakeDesktop,
    earlier: &Reply,
    interrupt: impl FnOnce() + Send,
) -> Reply {
    let revocations = desktop.read(|state| state.revocations);
    thread::scope(|scope| {
        let gate = desktop.pause_at_key(3);
        let typing = scope.spawn(|| agent.type_text(earlier, "abcdefghij"));
        gate.wait_until_reached();
        scope.spawn(interrupt);
        desktop.wait_until(|state| state.revocations > revocations);
        gate.open();
        typing.join().unwrap()
    })
}

/// Copies a folder and all that is in it to `below` in a home.
fn copy_folder(source: &Path, home: &Home, below: &Path) {
    let destination = home.create_folder(below).unwrap();
    for entry in fs::read_dir(source).unwrap() {
        let entry = entry.unwrap();
        if entry.path().is_dir() {
            copy_folder(&entry.path(), home, &below.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), destination.join(entry.file_name())).unwrap();
        }
    }
}
