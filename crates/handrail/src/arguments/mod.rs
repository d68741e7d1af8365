//! Defines the command line. The doc comments on commands and arguments are the text of `--help`.

mod agent;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use handrail_ipc::config::{self, ListenAddress};

pub use self::agent::{AgentCommand, PictureArgs, SandboxAccessArgs};

/// The last paragraph of `handrail --help`.
const EXIT_STATUS: &str = "Exit status: 0 on success, 1 if the command was refused or failed, 2 for wrong usage, \
                           3 if a key or button may still be held down.";

/// The last paragraph of `handrail serve --help`.
const GIVEN_TOKENS: &str = "If HANDRAIL_ADMIN_TOKEN or HANDRAIL_AGENT_TOKEN is set, its value is the secret of a token \
                            named first-admin or first-agent, for this machine and the pools that --pool names.";

/// The parsed command line of `handrail`.
#[derive(Parser)]
#[command(about = "Gives an AI agent a desktop, and keeps you in control", long_about = None)]
#[command(name = "handrail", version, after_help = EXIT_STATUS)]
pub struct Arguments {
    /// Print the result as JSON, for programs
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: CliCommand,
}

/// The subcommands of `handrail`.
#[derive(Subcommand)]
pub enum CliCommand {
    /// Run an MCP server on standard input and output, for an agent's client to connect to
    Mcp(SandboxAccessArgs),
    /// Carry the calls of the Python or the TypeScript client
    #[command(hide = true)]
    Pipe,
    #[command(flatten)]
    Agent(AgentCommand),
    #[command(flatten)]
    Owner(OwnerCommand),
    /// List and remove the profiles in which agents' home folders, and their sign-ins, are kept
    #[command(subcommand)]
    Profile(ProfileCommand),
    /// Write a whole copy of the database to a new file. The service may be running
    Backup {
        /// The file to create
        file: PathBuf,
    },
    /// Check that this machine can run desktops, and say how to get what is missing
    Doctor {
        /// Also test your real screen, using a temporary window. Do not touch the mouse or keyboard meanwhile
        #[arg(long)]
        self_test: bool,
    },
    /// Add Handrail to an MCP client's settings. It prints what it changes, and is safe to repeat
    Setup(Setup),
    /// Add to GNOME or KDE, on Wayland, what lets Handrail do more there, or remove it
    #[command(subcommand)]
    Extension(ExtensionCommand),
    /// Run the service in the foreground. Other commands start it when they need it
    #[command(after_help = GIVEN_TOKENS)]
    Serve {
        /// The display that attached sessions use, such as :1 or wayland-1
        #[arg(long)]
        display: Option<String>,
        /// Declare that nobody is at that display, as in CI. No consent prompt or indicator is shown, and `handrail resume` ends a pause
        #[arg(long, requires = "display")]
        unattended: bool,
        #[command(flatten)]
        http: Http,
        /// Keep a pool of this name, whose workers join with the secret in this file. May be repeated
        #[arg(long, value_name = "NAME=FILE", value_parser = parse_pool)]
        pool: Vec<(String, PathBuf)>,
        /// Set by a client that starts the service in the background
        #[arg(long, hide = true, conflicts_with = "display")]
        on_demand: bool,
    },
    /// Open the web console in a browser, with a sign-in link that works once
    Console {
        /// Print the link without opening a browser
        #[arg(long)]
        no_open: bool,
    },
    /// List, invite, limit and revoke the machines that lend their screens to this one (the hub)
    Machines {
        #[command(subcommand)]
        command: Option<MachinesCommand>,
    },
    /// Lend this machine's screen or isolated desktops to another machine (a hub) while this command runs
    Join(Join),
    /// End the hub's sessions on this machine, and delete the credential for that hub
    Leave,
    /// Create, list and revoke tokens for the HTTP API
    #[command(subcommand)]
    Token(TokenCommand),
    /// Print a tab-completion script for your shell
    Completions {
        /// The shell to print the script for
        shell: clap_complete::Shell,
    },
    #[command(flatten)]
    Internal(InternalCommand),
}

/// The subcommands with which the owner inspects, stops and recovers sessions.
#[derive(Subcommand)]
pub enum OwnerCommand {
    /// List the sessions and their states
    Status,
    /// Block a session from seeing the screen and sending input until you resume it
    Pause {
        /// The session's id [default: all sessions]
        session: Option<String>,
    },
    /// Resume a paused session, and let stopped clients start again
    Resume {
        /// The session's id [default: all sessions]
        session: Option<String>,
    },
    /// Stop a session permanently. Its client cannot start another until its next turn, or until you run `resume`
    Stop {
        /// The session's id [default: all sessions]
        session: Option<String>,
    },
    /// Let sessions start again after `disable`
    Enable,
    /// End every session, report what was cleaned up, and refuse new sessions until you run `enable`
    Disable,
    /// Close a quarantined session, if the records and the running processes show that it is clean
    Recover(RecoveryArgs),
    /// Release the keys and buttons that a quarantined session may hold, and close it if the display server confirms the release
    Release(RecoveryArgs),
    /// Lift a quarantine on your manual confirmation, after you have made the checks in docs/guides/recovery.md. Handrail does not verify the cleanup
    Reconcile(AcknowledgmentArgs),
    /// Do the same as `reconcile`, for a session record that names no processes to check
    #[command(alias = "acknowledge_legacy")]
    AcknowledgeLegacy(AcknowledgmentArgs),
    /// Show the log of what sessions did. It holds no typed text, pictures or window titles
    Audit {
        /// The session's id [default: all sessions]
        session: Option<String>,
        /// How many of the latest entries to show
        #[arg(long, default_value_t = 200)]
        limit: u32,
    },
}

/// The subcommands of `handrail machines`.
#[derive(Subcommand)]
pub enum MachinesCommand {
    /// Print an invite for `handrail join`. It works once, within ten minutes, unless it is a pool's
    Invite {
        /// The name that the machine will have on this hub
        name: String,
        /// Make a pool: any number of workers can join with the invite until you revoke the name, for isolated desktops only
        #[arg(long, conflicts_with_all = ["borrower", "link"])]
        pool: bool,
        /// The URL at which the lender reaches this hub, if that is not the address it listens on
        #[arg(long, value_name = "https://HOST[:PORT][/PATH]")]
        url: Option<String>,
        /// The certificate of the proxy at that URL. The lender will accept only this certificate's key
        #[arg(long, value_name = "FILE", requires = "url")]
        proxy_cert: Option<PathBuf>,
        /// Your name or your team's, which the machine's owner sees as your own claim
        #[arg(long, value_name = "NAME")]
        borrower: Option<String>,
        /// Print the invite as a link that opens the desktop application
        #[arg(long)]
        link: bool,
    },
    /// Change what this hub allows on a machine, with immediate effect. The limit that its owner set still applies
    #[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
    Set {
        /// The machine's name
        name: String,
        /// The highest access to its screen: none, observe, semantic or full
        #[arg(long, value_name = "LEVEL", group = "change")]
        screen: Option<ScreenLevel>,
        /// Whether its isolated desktops may be used
        #[arg(long, value_name = "BOOL", group = "change")]
        isolated: Option<bool>,
    },
    /// Revoke a machine's credential. This does not prove that its sessions were cleaned up, so they stay quarantined. Those of a pool close as worker_lost
    Revoke {
        /// The name of the machine or the pool
        name: String,
    },
}

/// The arguments of `handrail setup`.
#[derive(Args)]
pub struct Setup {
    /// The client whose settings to change
    pub client: McpClient,
    /// Print the change, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub sandbox_access: SandboxAccessArgs,
}

/// An MCP client that `handrail setup` knows.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum McpClient {
    #[value(alias = "claude")]
    ClaudeCode,
    Codex,
    #[value(alias = "gemini-cli")]
    Gemini,
    Cursor,
    #[value(alias = "vs-code", alias = "code")]
    Vscode,
}

/// The arguments of `handrail join`.
#[derive(Args)]
pub struct Join {
    /// An invite from `handrail machines invite`, or - to read it from standard input. Leave it out to reconnect to the same hub. Give `status` to report the state and exit
    #[arg(value_name = "INVITE|status")]
    pub invite: Option<String>,
    /// In place of an invite: the address of a hub whose certificate this system trusts. Set SSL_CERT_FILE for an authority of your own
    #[arg(
        long,
        value_name = "https://HOST[:PORT][/PATH]",
        requires = "pool_secret",
        conflicts_with = "invite"
    )]
    pub hub: Option<String>,
    /// With --hub: join the pool whose secret is in this file, as `handrail serve --pool` was given it
    #[arg(long, value_name = "FILE", requires = "hub")]
    pub pool_secret: Option<PathBuf>,
    /// The highest access to your screen that the hub may ask for: observe, semantic or full. You are still asked about each session
    #[arg(long, value_name = "LEVEL")]
    pub screen: Option<ScreenLevel>,
    /// Let the hub run isolated desktops here
    #[arg(long)]
    pub isolated: bool,
    /// Run under a supervising program: print JSON events, accept status and stop commands on standard input, and exit when it closes
    #[arg(long)]
    pub supervised: bool,
    /// Also end the sessions and exit if the supervising program sends no command for 2 seconds, as when it hangs
    #[arg(long, requires = "supervised")]
    pub heartbeat: bool,
    /// Only show who the invite is from, and join nothing
    #[arg(long, requires = "invite", conflicts_with_all = ["screen", "isolated", "supervised"])]
    pub describe: bool,
}

/// Reads the value of `--pool`.
fn parse_pool(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, file) =
        text.split_once('=').ok_or("must be a pool's name, then =, then the file with its secret")?;
    Ok((name.into(), file.into()))
}

/// The value of a `--screen` flag: an access level, or `None` for no access to the screen.
#[derive(Clone, Copy)]
pub struct ScreenLevel(pub Option<handrail_contract::Access>);

impl std::str::FromStr for ScreenLevel {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "none" || text == "off" {
            return Ok(Self(None));
        }
        match serde_json::from_value(text.into()) {
            Ok(access) => Ok(Self(Some(access))),
            // The parser's own message would list the levels without `none`.
            Err(_) => Err("must be none, observe, semantic or full"),
        }
    }
}

/// The subcommands of `handrail token`.
#[derive(Subcommand)]
pub enum TokenCommand {
    /// Create a token and print it. Only its hash is stored, so it cannot be shown again
    Create {
        /// A name for the token
        name: String,
        /// An agent runs sessions. An admin can also see, stop and recover everyone else's sessions
        #[arg(long, value_parser = ["agent", "admin"])]
        role: String,
        /// A machine or a pool that the token may use. May be repeated [default: local]
        #[arg(long)]
        machine: Vec<String>,
        /// The most sessions that the token may have at once, with its starts that wait for a pool [default: no limit]
        #[arg(long, value_name = "NUMBER")]
        max_sessions: Option<std::num::NonZeroUsize>,
        /// Let an admin see the pictures and files of other people's sessions, and take over their isolated desktops
        #[arg(long)]
        watch: bool,
    },
    /// List the tokens' names, roles and machines
    List,
    /// Revoke a token, and end its sessions at once
    Revoke {
        /// The token's name
        name: String,
    },
}

/// The subcommands of `handrail profile`.
#[derive(Subcommand)]
pub enum ProfileCommand {
    /// List the profiles, with whose each is, its size and when it was saved
    List,
    /// Delete a profile, with its files and sign-ins
    Remove {
        /// The profile's name
        name: String,
        /// Whose it is: local, a token's name, or hub
        #[arg(long, value_name = "NAME", default_value = "local")]
        principal: String,
    },
}

/// The HTTP flags of `handrail serve`.
#[derive(Args)]
#[command(next_help_heading = "HTTP")]
pub struct Http {
    /// Serve the HTTP API, MCP and the console at this address: a port number (on loopback), or an IP address and a port
    #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = "8750")]
    listen: Option<ListenAddress>,
    /// Use TLS, with a generated certificate unless one is given. TLS is implied on any address other than loopback
    #[arg(long)]
    tls: bool,
    /// The TLS certificate chain, in PEM format
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM format
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Serve plain HTTP on any address, because a reverse proxy provides TLS
    #[arg(long)]
    behind_proxy: bool,
    /// A host name that clients use to reach this service. May be repeated
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
}

impl Http {
    /// Merges these flags with the configuration file's `[http]` table. Where both give a value, the flag wins.
    pub fn merge_with(self, configured: config::Http) -> config::Http {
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

/// The arguments that identify a quarantined session to a recovery command.
#[derive(Args)]
pub struct RecoveryArgs {
    /// The quarantined session's id
    pub session: String,
    /// The session's current generation, as printed by `status`
    #[arg(long)]
    pub generation: u64,
}

/// The arguments of the commands that lift a quarantine on the owner's manual confirmation.
#[derive(Args)]
pub struct AcknowledgmentArgs {
    #[command(flatten)]
    pub quarantined: RecoveryArgs,
    /// Your confirmation. It must be exactly ACKNOWLEDGE UNVERIFIED CLEANUP, then a space and the session's id
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    pub acknowledgment: String,
}

/// The hidden subcommands with which the service, the self-test and the packaging run this binary as a helper.
#[derive(Subcommand)]
pub enum InternalCommand {
    /// Run a guardian, the process that sends a desktop's input and releases it
    #[command(hide = true)]
    Guardian { display: String, ledger: PathBuf, authority: Option<PathBuf> },
    /// Run as process 1 inside an isolated desktop
    #[cfg(target_os = "linux")]
    #[command(hide = true, name = handrail_sandbox::init::COMMAND)]
    IsolatedInit,
    /// Run as process 1 of a container that holds one isolated desktop after another, for a worker in another container
    #[cfg(target_os = "linux")]
    #[command(hide = true)]
    DesktopContainer,
    /// Write the man pages into a folder
    #[command(hide = true)]
    ManPages { folder: PathBuf },
    /// Show the temporary window that the self-test acts on
    #[command(hide = true, name = handrail_selftest::SCRATCH_COMMAND)]
    ScratchWindow,
}

/// The subcommands of `handrail extension`.
#[derive(Subcommand)]
pub enum ExtensionCommand {
    /// Install it for you alone: a Shell extension on GNOME, and permission to take pictures on KDE
    Install {
        /// The desktop to install it for, if that is not the one that is running
        desktop: Option<DesktopName>,
    },
    /// Remove what was installed
    Remove,
}

/// A desktop for which Handrail has something to install.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum DesktopName {
    Gnome,
    Kde,
}
