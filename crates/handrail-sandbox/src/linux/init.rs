//! The init process: the first process inside an isolated desktop. When it ends, the kernel ends every other.

use std::collections::HashMap;
use std::io::{self, BufRead as _, BufReader};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt as _;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use handrail_desktop::AppState;
use handrail_os::json_lines;
use parking_lot::Mutex;
use rustix::process::{Pid, WaitId, WaitIdOptions, WaitOptions};

use super::browsers::PipeListener;
pub use super::protocol::COMMAND;
use super::protocol::{InitReply, InitRequest};
use super::{ports, presets, syscalls};

/// Longer than any command that the service accepts, because a longer request would end the desktop.
const MAX_REQUEST_BYTES: usize = 64 << 20;

/// How often the window manager and the session bus are each started again. After that the desktop goes on without it.
const MAX_RESTARTS: u32 = 10;
/// The arguments of the session bus.
const BUS_ARGUMENTS: &str = "--config-file=/run/handrail/session-bus.conf --nofork --print-address";
/// The arguments of the window manager. It runs `echo` once it manages windows.
const WINDOW_MANAGER_ARGUMENTS: &str = "--sm-disable --config-file /run/handrail/openbox.xml --startup echo";

/// A program that the desktop's files and applications outlive, and that is started again if it ends.
struct Helper {
    program: &'static str,
    arguments: &'static str,
    /// It keeps the pipe of the program's output open.
    process: Child,
    restarts: u32,
}

impl Helper {
    /// Starts the program.
    fn start(program: &'static str, arguments: &'static str) -> io::Result<Self> {
        Ok(Self { program, arguments, process: start_server(program, arguments)?, restarts: 0 })
    }

    /// Starts the program again, unless it has ended too often or cannot be started.
    fn restart(&mut self) {
        self.restarts += 1;
        if self.restarts <= MAX_RESTARTS
            && let Ok(process) = start_server(self.program, self.arguments)
        {
            self.process = process;
        }
    }
}

/// Launched applications by pid, each with its exit status once it has one.
type LaunchedApps = Mutex<HashMap<i32, Option<i32>>>;

/// Starts the desktop, then answers the service on `channel` until that closes.
pub fn run(channel: UnixStream, [width, height]: [u32; 2], ports: &[u16]) -> io::Result<()> {
    syscalls::restrict().map_err(io::Error::other)?;
    ports::send_listeners(&channel, ports)?;
    presets::install()?;
    let display_arguments = format!(
        ":0 -screen 0 {width}x{height}x24 -dpi 96 -s 0 -noreset -nolisten tcp -extension GLX -displayfd 1"
    );
    let mut display = start_server("Xvfb", &display_arguments)?;
    let mut bus = Helper::start("dbus-daemon", BUS_ARGUMENTS)?;
    wait_until_listening("Xvfb", &mut display)?;
    let mut window_manager = Helper::start("openbox", WINDOW_MANAGER_ARGUMENTS)?;
    wait_until_listening("dbus-daemon", &mut bus.process)?;
    // A request that reaches Openbox while it starts can go unanswered, and xterm then waits 5 s.
    wait_until_listening("openbox", &mut window_manager.process)?;

    let apps = Arc::new(LaunchedApps::default());
    let reaper_apps = apps.clone();
    std::thread::spawn(move || reap_children(&display, [bus, window_manager], &reaper_apps));
    serve_requests(&channel, &apps)
}

/// Reports that the desktop is ready, and answers requests until the channel closes.
fn serve_requests(channel: &UnixStream, apps: &LaunchedApps) -> io::Result<()> {
    let pipes = PipeListener::bind()?;
    json_lines::write(channel, &InitReply::Ready)?;
    let mut requests = BufReader::new(channel);
    while let Some(request) = json_lines::read(&mut requests, MAX_REQUEST_BYTES)? {
        let reply = match request {
            InitRequest::Launch(words) => {
                launch(&words, &pipes, apps).map_or(InitReply::CannotRun, InitReply::Launched)
            }
            InitRequest::Check(pid) => InitReply::State(app_state(pid, apps)),
        };
        json_lines::write(channel, &reply)?;
    }
    Ok(())
}

/// Starts one of the programs that make up the desktop. Single spaces separate its arguments.
fn start_server(program: &str, arguments: &str) -> io::Result<Child> {
    let started =
        Command::new(program).args(arguments.split(' ')).stdin(Stdio::null()).stdout(Stdio::piped()).spawn();
    started.map_err(|error| io::Error::other(format!("{program}: {error}")))
}

/// Waits for the line that each of the desktop's servers prints once it is ready.
fn wait_until_listening(program: &str, server: &mut Child) -> io::Result<()> {
    match server.stdout.as_mut().and_then(|output| BufReader::new(output).lines().next()) {
        Some(Ok(_)) => Ok(()),
        Some(Err(error)) => Err(error),
        None => Err(io::Error::other(format!("{program} ended as it started"))),
    }
}

/// Starts an application in a process group of its own. Returns its pid, or `None` if it cannot be run.
fn launch(words: &[String], pipes: &PipeListener, apps: &LaunchedApps) -> Option<i32> {
    let (program, arguments) = words.split_first()?;
    let mut command = Command::new(program);
    pipes.prepare(&mut command, words).ok()?;
    // What an application prints is screen content, and goes nowhere.
    command.args(arguments).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
    let mut apps = apps.lock();
    // The caller is refused in the same way, whatever the error is.
    let pid = command.spawn().ok()?.id() as i32;
    apps.insert(pid, None);
    Some(pid)
}

/// Returns whether a launched application still runs.
///
/// Its whole process group counts, because a wrapper script may exit while the application that it started runs on.
fn app_state(pid: i32, apps: &LaunchedApps) -> AppState {
    let is_group_alive =
        || Pid::from_raw(pid).is_some_and(|group| rustix::process::test_kill_process_group(group).is_ok());
    match apps.lock().get(&pid) {
        Some(Some(status)) if !is_group_alive() => AppState::Exited(*status),
        _ => AppState::Running,
    }
}

/// Collects every process that exits, orphans included, and ends the desktop when its display server does.
fn reap_children(display: &Child, mut helpers: [Helper; 2], apps: &LaunchedApps) {
    let wait_without_collecting =
        || rustix::process::waitid(WaitId::All, WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
    while rustix::io::retry_on_intr(wait_without_collecting).is_ok() {
        // Collecting happens under the lock, so that `spawn` can itself collect a child that failed to start.
        let mut apps = apps.lock();
        let Ok(Some((pid, status))) = rustix::process::wait(WaitOptions::NOHANG) else { continue };
        if pid == Pid::from_child(display) {
            break;
        }
        if let Some(helper) = helpers.iter_mut().find(|helper| pid == Pid::from_child(&helper.process)) {
            helper.restart();
        }
        if let Some(exit_status) = apps.get_mut(&pid.as_raw_nonzero().get()) {
            *exit_status = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
        }
    }
    std::process::exit(1);
}
