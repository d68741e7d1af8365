//! The command line's grammar. The doc comments are its help.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use handrail_contract::Refusal;
use handrail_ipc::config::{self, ListenAddress};
use serde::Serialize;

const EXIT_STATUS: &str =
    "Exit status: 0 done, 1 refused or failed, 2 wrong usage, 3 input may still be held.";

/// Gives an AI agent a desktop, and keeps you in control.
#[derive(Parser)]
#[command(name = "handrail", version, after_help = EXIT_STATUS)]
pub struct Arguments {
    /// Print the result as JSON, for programs
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub verb: Verb,
}

#[derive(Subcommand)]
pub enum Verb {
    /// Serve the three tools to an MCP client, on standard input and output
    Mcp(Reach),
    #[command(flatten)]
    Agent(Agent),
    #[command(flatten)]
    Owner(Owner),
    /// Check that this machine can run desktops, and say how to get what is missing
    Doctor {
        /// Also try this screen for real, on a scratch window of its own. Keep your hands off meanwhile
        #[arg(long)]
        self_test: bool,
    },
    /// Run the service in the foreground. Other commands start it when they need it
    Serve {
        /// The display that attached sessions use, such as :1 or wayland-1
        #[arg(long)]
        display: Option<String>,
        /// No person is at that display, as in CI: no prompt and no indicator, and `resume` resumes
        #[arg(long, requires = "display")]
        unattended: bool,
        #[command(flatten)]
        http: Http,
        #[arg(long, hide = true, conflicts_with = "display")]
        on_demand: bool,
    },
    /// Open the console in a browser, signed in by a link that works once
    Console {
        /// Only print the link
        #[arg(long)]
        no_open: bool,
    },
    /// On a hub: list, invite, limit and revoke the machines that lend it their screens
    Machines {
        #[command(subcommand)]
        verb: Option<MachinesVerb>,
    },
    /// Lend this machine's screen, or isolated desktops, to a hub for as long as this runs
    Join(Join),
    /// End the hub's sessions here, and forget the hub
    Leave,
    /// Make, list and revoke tokens for the HTTP API
    #[command(subcommand)]
    Token(TokenVerb),
    /// Print a script that completes these commands in your shell
    Completions { shell: clap_complete::Shell },
    #[command(flatten)]
    Internal(Internal),
}

#[derive(Subcommand)]
pub enum Agent {
    /// Start a session on a new isolated desktop or on your own screen, and observe it
    Start(Start),
    /// Show a session's windows and tree, and write its picture to a file
    Observe(Observe),
    /// Run actions on an observation, then observe again
    #[command(after_long_help = <handrail_contract::ActRequest as handrail_contract::ToolRequest>::DESCRIPTION)]
    Act(Act),
    /// Copy a file out of a session's desktop
    Export {
        session: String,
        /// A file in the desktop's home folder
        path: String,
    },
    /// End a session as its agent. The desktop and its files are destroyed
    End { session: String },
}

#[derive(Subcommand)]
pub enum Owner {
    /// List the sessions and their states
    Status,
    /// Take away a session's sight and input until you resume it
    Pause {
        /// Without one, all
        session: Option<String>,
    },
    /// Resume a paused session, and let stopped clients start again
    Resume {
        /// Without one, all
        session: Option<String>,
    },
    /// Stop a session for good. Its client starts nothing more until you resume
    Stop {
        /// Without one, all
        session: Option<String>,
    },
    /// Let sessions start again
    Enable,
    /// End every session, start none until `enable`, and report what was cleaned up
    Disable,
    /// Close a quarantined session, if the records and the running processes show that it is clean
    Recover(Quarantined),
    /// Let go of what a quarantined session may hold, and close it if the display server confirms that
    Release(Quarantined),
    /// Lift a quarantine on your own word, after the checks in docs/recovery.md. This proves nothing
    Reconcile(Attested),
    /// As reconcile, for a record that names no processes to check
    #[command(alias = "acknowledge_legacy")]
    AcknowledgeLegacy(Attested),
    /// Show what sessions did. It holds no text, pictures or titles
    Audit {
        /// Without one, all
        session: Option<String>,
        /// How many of the latest entries to show
        #[arg(long, default_value_t = 200)]
        limit: u32,
    },
}

#[derive(Subcommand)]
pub enum MachinesVerb {
    /// Print an invite for `handrail join`. It works once, within ten minutes
    Invite {
        name: String,
        /// Where the lender reaches this hub, if not at its listening address
        #[arg(long, value_name = "https://HOST[:PORT][/PATH]")]
        url: Option<String>,
        /// The certificate of the proxy at that address, whose key the lender is to expect
        #[arg(long, value_name = "FILE", requires = "url")]
        proxy_cert: Option<PathBuf>,
    },
    /// Change what this hub allows on a machine, at once. Its owner's ceiling still holds
    #[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
    Set {
        name: String,
        /// none, observe, semantic or full
        #[arg(long, value_name = "LEVEL", group = "change")]
        screen: Option<Level>,
        /// Whether its isolated desktops may be used
        #[arg(long, value_name = "BOOL", group = "change")]
        isolated: Option<bool>,
    },
    /// Retire a machine's credential. That proves nothing of its sessions, which stay quarantined
    Revoke { name: String },
}

#[derive(Args)]
pub struct Join {
    /// From `handrail machines invite`; - reads it from standard input. Without one, reconnect. `status` only reports
    #[arg(value_name = "INVITE|status")]
    pub invite: Option<String>,
    /// The most that the hub may ever ask of your screen: observe, semantic or full. You still allow each session
    #[arg(long, value_name = "LEVEL")]
    pub screen: Option<Level>,
    /// Let the hub run isolated desktops here
    #[arg(long)]
    pub isolated: bool,
    /// Print JSON events, take status and stop commands on standard input, and end when that closes
    #[arg(long)]
    pub supervised: bool,
}

#[derive(Clone, Copy)]
pub struct Level(pub Option<handrail_contract::Access>);

impl std::str::FromStr for Level {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let access = serde_json::from_value((!["none", "off"].contains(&text)).then_some(text).into());
        access.map(Self).map_err(|_| "must be none, observe, semantic or full")
    }
}

#[derive(Subcommand)]
pub enum TokenVerb {
    /// Print a new token. It is stored hashed, and cannot be shown again
    Create {
        name: String,
        /// An agent runs sessions. An admin also sees, stops and recovers everyone's
        #[arg(long, value_parser = ["agent", "admin"])]
        role: String,
        /// A machine that it may use. May be repeated [default: local]
        #[arg(long)]
        machine: Vec<String>,
        /// Let an admin see others' pictures and files, and take their isolated desktops over
        #[arg(long)]
        watch: bool,
    },
    /// List the tokens' names, roles and machines
    List,
    /// Revoke a token, and end its sessions at once
    Revoke { name: String },
}

#[derive(Args)]
#[command(next_help_heading = "HTTP")]
pub struct Http {
    /// Serve the HTTP API, MCP and the console here: a port on loopback, or an IP address and a port
    #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = "8750")]
    listen: Option<ListenAddress>,
    /// Use TLS, with a generated certificate unless one is given. Any address but loopback implies it
    #[arg(long)]
    tls: bool,
    /// The certificate chain, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// Its private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// A proxy in front provides TLS, so serve plain HTTP on any address
    #[arg(long)]
    behind_proxy: bool,
    /// A name that clients reach this service by. May be repeated
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
}

impl Http {
    /// Flags go before the configuration.
    pub fn over(self, configured: config::Http) -> config::Http {
        config::Http {
            listen: self.listen.or(configured.listen),
            tls: self.tls || configured.tls,
            tls_cert: self.tls_cert.or(configured.tls_cert),
            tls_key: self.tls_key.or(configured.tls_key),
            behind_proxy: self.behind_proxy || configured.behind_proxy,
            allow_host: [self.allow_host, configured.allow_host].concat(),
        }
    }
}

#[derive(Args)]
pub struct Quarantined {
    pub session: String,
    /// The session's current generation, from `status`
    #[arg(long)]
    pub generation: u64,
}

#[derive(Args)]
pub struct Attested {
    #[command(flatten)]
    pub quarantined: Quarantined,
    /// Exactly: ACKNOWLEDGE UNVERIFIED CLEANUP, a space, and the session's id
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    pub acknowledgment: String,
}

/// How the service and the packaging run this binary as their helper.
#[derive(Subcommand)]
pub enum Internal {
    #[command(hide = true)]
    Guardian { display: String, ledger: PathBuf, authority: Option<PathBuf> },
    #[cfg(target_os = "linux")]
    #[command(hide = true, name = handrail_sandbox::init::COMMAND)]
    IsolatedInit { width: u32, height: u32, ports: Vec<u16> },
    #[command(hide = true)]
    ManPages { folder: PathBuf },
    #[command(hide = true, name = handrail_selftest::SCRATCH_COMMAND)]
    ScratchWindow,
}

#[derive(Args)]
pub struct Reach {
    /// Show this folder to the desktop, read-only, under ~/shared. May be repeated
    #[arg(long, value_name = "DIR")]
    share: Vec<PathBuf>,
    /// Let the desktop reach other machines. It still reaches no port of this one
    #[arg(long)]
    network: bool,
    /// Let the desktop reach this TCP port of localhost. May be repeated
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(i64::from(handrail_desktop::LEAST_PORT)..))]
    allow_port: Vec<u16>,
}

impl Reach {
    /// Checked now, so that a mistake shows where it was made, and absolute, since the service runs elsewhere.
    pub fn checked(&self) -> Result<handrail_desktop::SandboxAccess, Refusal> {
        handrail_sandbox::Share::resolve(self.share.iter().cloned())?;
        let folders = self.share.iter().filter_map(|folder| std::path::absolute(folder).ok()).collect();
        handrail_desktop::SandboxAccess { folders, network: self.network, ports: self.allow_port.clone() }
            .with(&Default::default())
    }
}

#[derive(Args, Serialize)]
pub struct Start {
    /// A command line to open. No shell runs it
    #[arg(long, allow_hyphen_values = true)]
    app: Option<String>,
    /// isolated (the default) or attached
    #[arg(long)]
    desktop: Option<String>,
    /// The machine to start on [default: local]
    #[arg(long)]
    machine: Option<String>,
    /// observe, semantic or full [default: the most allowed]
    #[arg(long)]
    access: Option<String>,
    /// What the session is for, in a sentence
    #[arg(long, allow_hyphen_values = true)]
    purpose: Option<String>,
    /// [default: 1280]
    #[arg(long)]
    width: Option<u32>,
    /// [default: 800]
    #[arg(long)]
    height: Option<u32>,
    #[command(flatten)]
    #[serde(skip)]
    pub reach: Reach,
    #[command(flatten)]
    #[serde(skip)]
    pub picture: Picture,
}

#[derive(Args, Serialize)]
pub struct Observe {
    session: String,
    /// Zoom in on this part of the previous picture
    #[arg(long, value_name = "X0,Y0,X1,Y1", value_parser = as_json_list)]
    region: Option<String>,
    /// List only elements whose name or value holds this text, off-screen ones too
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    find: Option<String>,
    /// Print this element's whole text
    #[arg(long, value_name = "ELEMENT")]
    read: Option<String>,
    /// With --read on a table: a range such as A1:C10
    #[arg(long, value_name = "RANGE")]
    cells: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub view: View,
}

#[derive(Args, Serialize)]
pub struct Act {
    /// From `start`
    session: String,
    /// The latest that `start`, `observe` or `act` printed
    observation: String,
    /// A JSON list of actions, or - to read it from standard input
    pub actions: String,
    /// The time for the whole batch [default: 25000]
    #[arg(long, alias = "timeout_ms")]
    timeout_ms: Option<u32>,
    #[command(flatten)]
    #[serde(flatten)]
    pub view: View,
}

#[derive(Args, Serialize)]
pub struct View {
    /// Show this window alone, even when it is covered
    #[arg(long)]
    window: Option<String>,
    /// false leaves the picture out
    #[arg(long, value_name = "BOOL")]
    image: Option<bool>,
    /// The picture's long edge, at most
    #[arg(long, alias = "max_size", value_name = "PIXELS")]
    max_size: Option<u32>,
    /// visible (the default), all or none
    #[arg(long)]
    tree: Option<String>,
    #[command(flatten)]
    #[serde(skip)]
    pub picture: Picture,
}

#[derive(Args, Default)]
pub struct Picture {
    /// Where to write the picture [default: pictures/latest-SESSION.png in the state folder]
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

fn as_json_list(text: &str) -> Result<String, std::convert::Infallible> {
    Ok(format!("[{}]", text.trim().trim_start_matches('[').trim_end_matches(']')))
}
