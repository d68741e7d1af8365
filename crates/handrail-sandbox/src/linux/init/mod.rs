//! The init process: the first process inside an isolated desktop. When it ends, the kernel ends every other.

mod limits;
mod output;
mod programs;
mod servers;

use std::io::{self, BufReader, Read as _};
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use handrail_desktop::DisplayAddress;
use handrail_os::{json_lines, threads};
use parking_lot::Mutex;
use rustix::process::{WaitId, WaitIdOptions, WaitOptions};

use self::programs::Programs;
use self::servers::Servers;
use super::browsers::PipeListener;
pub use super::protocol::COMMAND;
use super::protocol::{InitReply, InitRequest, InitSettings};
use super::{ports, presets, profile, syscalls};

/// Longer than any command that the service accepts, because a longer request would end the desktop.
const MAX_REQUEST_BYTES: usize = 64 << 20;

/// Starts the desktop, then answers the service on `channel` until that closes.
pub fn run(channel: UnixStream) -> io::Result<()> {
    syscalls::restrict().map_err(io::Error::other)?;
    let mut requests = BufReader::new(&channel);
    let settings: InitSettings =
        json_lines::read(&mut requests, MAX_REQUEST_BYTES)?.ok_or(io::ErrorKind::UnexpectedEof)?;
    // In a container this is not process 1, and a program's orphans must still come here to be collected.
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    limits::apply_to_desktop(&settings.limits)?;
    ports::send_listeners(&channel, &settings.listeners)?;
    let mut archive = requests.by_ref().take(settings.profile_bytes);
    let unpacked = profile::unpack(&mut archive);
    io::copy(&mut archive, &mut io::sink())?;
    if let Err(failure) = unpacked {
        return json_lines::write(&channel, &InitReply::Failed(failure));
    }
    presets::install(&settings)?;
    let servers = Servers::start(settings.size)?;

    let programs = Arc::new(Mutex::new(Programs::new(PipeListener::bind(settings.in_own_container)?)));
    let reaper_programs = programs.clone();
    threads::spawn(move || reap_children(servers, &reaper_programs))?;
    let display = DisplayAddress { name: ":0".into(), ..DisplayAddress::default() };
    // It ends only with the display.
    threads::spawn(move || drop(handrail_x11::keep_clipboard(&display)))?;
    limits::lower_priority_of_programs();

    json_lines::write(&channel, &InitReply::Ready)?;
    while let Some(request) = json_lines::read(&mut requests, MAX_REQUEST_BYTES)? {
        let reply = answer(request, &mut programs.lock());
        json_lines::write(&channel, &reply)?;
    }
    Ok(())
}

/// Carries out one of the service's requests.
fn answer(request: InitRequest, programs: &mut Programs) -> InitReply {
    match request {
        InitRequest::Launch(invocation) => {
            programs.start(&invocation).map_or_else(InitReply::Failed, InitReply::Launched)
        }
        InitRequest::Check(id) => InitReply::State(programs.state_of(id)),
        InitRequest::Output(id) => InitReply::Output(programs.output_of(id)),
        InitRequest::Logs => InitReply::Logs(programs.logs()),
    }
}

/// Collects every process that exits, orphans included, and ends the desktop when its display server does.
fn reap_children(mut servers: Servers, programs: &Mutex<Programs>) {
    let wait_without_collecting =
        || rustix::process::waitid(WaitId::All, WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
    while rustix::io::retry_on_intr(wait_without_collecting).is_ok() {
        // Collecting happens under the lock, so that `spawn` can itself collect a child that failed to start.
        let mut programs = programs.lock();
        let Ok(Some((pid, status))) = rustix::process::wait(WaitOptions::NOHANG) else { continue };
        if servers.is_display(pid) {
            break;
        }
        servers.on_exit(pid);
        programs
            .on_exit(pid, status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal)));
    }
    std::process::exit(1);
}
