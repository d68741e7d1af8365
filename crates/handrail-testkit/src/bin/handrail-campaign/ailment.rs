//! The ways in which the machine under a service can be unwell.

use std::io::{BufRead as _, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, TryRecvError};
use std::thread::JoinHandle;
use std::time::Duration;

use handrail_testkit::Instance;
use handrail_testkit::processes::{Process, Signal};
use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};

use crate::fixture::CONFIG;

/// Something that is wrong with the machine, while every process goes on running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ailment {
    NoDescriptors,
    NoThreads,
    /// Every sync of a file takes 0.7 s.
    SlowDisk,
    /// Another process holds the database's write lock.
    LockedDatabase,
    FullDisk,
    /// `config.toml` is removed and written again without end, a few bytes at a time.
    RewrittenConfig,
}

/// An ailment that lasts until this is dropped.
pub enum Ailing {
    Limited(Pid, Rlimit),
    Traced(Child),
    Locked(rusqlite::Connection),
    Filled(PathBuf),
    Rewriting(Option<(mpsc::Sender<()>, JoinHandle<()>)>),
}

impl Ailment {
    /// Every ailment.
    pub const ALL: [Self; 6] = [
        Self::NoDescriptors,
        Self::NoThreads,
        Self::SlowDisk,
        Self::LockedDatabase,
        Self::FullDisk,
        Self::RewrittenConfig,
    ];

    /// Makes it happen to an installation and its running service.
    pub fn inflict(self, instance: &Instance, service: &Process) -> Ailing {
        match self {
            Self::NoDescriptors => use_up_descriptors(service),
            Self::NoThreads => tamper_with_calls(service, "clone,clone3", "error=EAGAIN"),
            Self::SlowDisk => tamper_with_calls(service, "fsync,fdatasync", "delay_enter=700000"),
            Self::LockedDatabase => {
                let database = rusqlite::Connection::open(instance.home.join("handrail.db")).unwrap();
                database.execute_batch("BEGIN EXCLUSIVE").unwrap();
                Ailing::Locked(database)
            }
            Self::FullDisk => {
                let filler = instance.home.join("filler");
                std::fs::write(&filler, vec![0; 25 << 20]).unwrap_err();
                Ailing::Filled(filler)
            }
            Self::RewrittenConfig => rewrite_config(instance.home.join("config.toml")),
        }
    }
}

/// Lowers a process's limit on open files to its first free descriptor, so that it can open nothing more.
fn use_up_descriptors(service: &Process) -> Ailing {
    let is_open =
        |number: &u64| std::fs::symlink_metadata(format!("/proc/{}/fd/{number}", service.pid)).is_ok();
    let first_free = (0..).find(|number| !is_open(number));
    let pid = Pid::from_raw(service.pid).unwrap();
    let limit = Rlimit { current: first_free, maximum: getrlimit(Resource::Nofile).maximum };
    Ailing::Limited(pid, prlimit(Some(pid), Resource::Nofile, limit).unwrap())
}

/// Has strace make these system calls of a process fail or wait. A limit on processes would not apply to root.
fn tamper_with_calls(service: &Process, calls: &str, effect: &str) -> Ailing {
    let mut command = Command::new("strace");
    command.args(["--follow-forks", "--output=/dev/null", "--attach", &service.pid.to_string()]);
    command.arg(format!("--trace={calls}")).arg(format!("--inject={calls}:{effect}"));
    let mut strace = command.stderr(Stdio::piped()).spawn().expect("strace is installed");
    let mut messages = BufReader::new(strace.stderr.take().unwrap()).lines().map_while(Result::ok);
    assert!(messages.any(|line| line.contains("attached")), "strace attaches");
    std::thread::spawn(move || messages.count());
    Ailing::Traced(strace)
}

/// Starts a thread that saves the configuration again and again, as a slow editor would.
fn rewrite_config(file: PathBuf) -> Ailing {
    let (keep_going, stopped) = mpsc::channel::<()>();
    let thread = std::thread::spawn(move || {
        while stopped.try_recv() == Err(TryRecvError::Empty) {
            std::fs::remove_file(&file).unwrap();
            for length in 0..=CONFIG.len() {
                std::thread::sleep(Duration::from_millis(1));
                std::fs::write(&file, &CONFIG[..length]).unwrap();
            }
        }
    });
    Ailing::Rewriting(Some((keep_going, thread)))
}

impl Drop for Ailing {
    fn drop(&mut self) {
        match self {
            Self::Limited(pid, limit) => drop(prlimit(Some(*pid), Resource::Nofile, *limit).unwrap()),
            Self::Traced(strace) => {
                Process::from_child(strace).signal(Signal::TERM);
                strace.wait().unwrap();
            }
            Self::Locked(database) => database.execute_batch("ROLLBACK").unwrap(),
            Self::Filled(filler) => std::fs::remove_file(filler).unwrap(),
            Self::Rewriting(running) => {
                let (keep_going, thread) = running.take().unwrap();
                drop(keep_going);
                thread.join().unwrap();
            }
        }
    }
}
