//! Works out which program is asking for the screen, from the operating system and not from the client's own word.

use handrail_os::processes::lineage;

use crate::call::Peer;

/// Programs that only pass a command on, and so do not say who is asking.
const LAUNCHERS: &[&str] = &[
    "handrail",
    "sh",
    "bash",
    "dash",
    "zsh",
    "fish",
    "env",
    "sudo",
    "timeout",
    "login",
    "cmd",
    "powershell",
    "pwsh",
];

/// Who a client is, as far as the screen is concerned.
pub(super) struct ClientIdentity {
    /// The name to show in the prompt and the indicator.
    pub name: String,
    /// The processes that the agent must not aim at: this service, the client, and the programs that started the client.
    pub off_limits_pids: Vec<u32>,
}

/// Identifies a client by its token, its hub, or the programs that started it.
pub(super) fn identify(peer: &Peer) -> ClientIdentity {
    let (pid, given_name) = match peer {
        Peer::Process(pid) => (Some(*pid), None),
        Peer::Bearer(token, endpoints) => (endpoints.their_pid(), Some(token.name.clone())),
        Peer::Hub { hub, pid, .. } => (Some(*pid), Some(format!("An agent at {hub}"))),
    };
    let programs = pid.map(lineage).unwrap_or_default();
    let ancestor = programs.iter().skip(1).find(|program| !LAUNCHERS.contains(&program.name.as_str()));
    let name = match (given_name, ancestor) {
        (Some(name), _) => name,
        (None, Some(program)) => program.name.clone(),
        (None, None) => "A program".into(),
    };
    let mut off_limits_pids = vec![std::process::id()];
    off_limits_pids.extend(programs.iter().map(|program| program.pid as u32));
    ClientIdentity { name, off_limits_pids }
}
