//! How the service starts a desktop's init process, and the JSON lines that the two exchange.

use std::net::{Ipv4Addr, SocketAddrV4};

use handrail_contract::{Reason, Refusal};
use handrail_desktop::{AppId, AppState, CapturedText, Invocation, ProgramLog};
use serde::{Deserialize, Serialize};

/// The hidden command of the `handrail` binary that runs the init process.
pub const COMMAND: &str = "isolated-init";

/// The service's first message. The init process starts nothing before it, and by then its caps are in force.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct InitSettings {
    /// The screen's width and height.
    pub size: [u32; 2],
    /// The addresses at which it is to listen on the service's behalf.
    pub listeners: Vec<SocketAddrV4>,
    pub name_server: Option<Ipv4Addr>,
    pub time_zone: Option<String>,
    pub limits: ResourceLimits,
    pub has_profile: bool,
    /// The length of the profile's archive, which follows this message.
    pub profile_bytes: u64,
    /// Whether a container confines the desktop, and not bubblewrap. `/etc` is then the image's, and cannot be written.
    pub in_own_container: bool,
}

/// The resource limits that stand in for caps which nothing else enforces.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct ResourceLimits {
    pub data_bytes: Option<u64>,
    pub file_bytes: Option<u64>,
    pub processes: Option<u64>,
}

/// A request from the service to the init process.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum InitRequest {
    Launch(Invocation),
    /// Asks whether a program still runs.
    Check(AppId),
    Output(AppId),
    Logs,
}

/// A message from the init process to the service.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum InitReply {
    /// The display and the session bus are listening. This is sent once, unasked.
    Ready,
    Launched(AppId),
    State(AppState),
    Output([CapturedText; 2]),
    Logs(Vec<ProgramLog>),
    Failed(InitFailure),
}

/// Why the init process could not do something. It has no text, because the desktop's programs can take that process over.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum InitFailure {
    ProfileTooLarge,
    ProfileDamaged,
    NoSuchFolder,
    NoSuchProgram,
    NotExecutable,
    OutOfResources,
}

impl From<InitFailure> for Refusal {
    fn from(failure: InitFailure) -> Self {
        match failure {
            InitFailure::ProfileTooLarge => Reason::ResourceExhausted
                .because("the profile is larger than the cap on a desktop's files (disk-megabytes)"),
            InitFailure::ProfileDamaged => Reason::StorageUnavailable.because(
                "the profile's file is damaged. The owner can delete it with `handrail profile remove`",
            ),
            InitFailure::NoSuchFolder => Reason::NotFound.because(
                "cwd names no folder of this desktop. A relative one starts from the desktop's home folder",
            ),
            InitFailure::NoSuchProgram => Reason::NotFound.because(
                "app names no program that this desktop can run, or a script whose interpreter it lacks",
            ),
            InitFailure::NotExecutable => Reason::LaunchFailed.because(
                "app names a file that cannot be executed. Name its interpreter first, or run chmod +x on it",
            ),
            InitFailure::OutOfResources => {
                Reason::ResourceExhausted.because("the desktop has no room for another process")
            }
        }
    }
}
