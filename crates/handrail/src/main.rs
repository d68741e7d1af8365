//! The `handrail` command.

mod access;
mod agent;
mod arguments;
mod backup;
mod doctor;
#[cfg_attr(not(target_os = "linux"), path = "extension_unsupported.rs")]
mod extension;
mod join;
mod machines;
mod manuals;
mod output;
mod pipe;
mod platform;
mod profiles;
mod serve;
mod setup;
mod show;

use std::process::ExitCode;
use std::time::Duration;

use clap::Parser as _;
use handrail_contract::Refusal;
use handrail_core::{RecoveryAction, SessionId};
use handrail_desktop::{DisplayAddress, SandboxAccess};
use handrail_host::DisplayOptions;
use handrail_ipc::Home;
use handrail_ipc::client::Client;
use handrail_ipc::connect;
use handrail_ipc::wire::{Command, StableCommand};

use crate::arguments::{Arguments, CliCommand, InternalCommand, OwnerCommand, RecoveryArgs};
use crate::output::Output;

/// How long `mcp` waits for a service that would be killed with it. The Python MCP SDK kills a server after 2 s.
const CONFINED_SERVICE_TIME: Duration = Duration::from_millis(1_800);

/// Parses the command line, and runs the subcommand.
fn main() -> ExitCode {
    // The first call records the binary's path, before an upgrade can replace the file.
    handrail_os::installation::path();
    handrail_os::memory::limit_heaps();
    let Arguments { json, command } = Arguments::parse();
    let shows_windows = matches!(command, CliCommand::Serve { .. } | CliCommand::Doctor { self_test: true });
    platform::run_process(move || run_blocking(command, Output { json }), shows_windows)
}

/// Runs a subcommand to its end, in an async runtime if it needs one, and prints any refusal.
fn run_blocking(command: CliCommand, output: Output) -> ExitCode {
    let outcome = match command {
        CliCommand::Internal(InternalCommand::Guardian { display, ledger, authority }) => {
            serve::log_to_stderr();
            platform::run_guardian(&DisplayAddress { name: display, authority, session_bus: None }, &ledger)
        }
        CliCommand::Internal(InternalCommand::ScratchWindow) => {
            handrail_selftest::show_scratch_window().map(|()| ExitCode::SUCCESS)
        }
        #[cfg(target_os = "linux")]
        CliCommand::Internal(InternalCommand::IsolatedInit) => return platform::run_init(),
        #[cfg(target_os = "linux")]
        CliCommand::Internal(InternalCommand::DesktopContainer) => {
            let Err(problem) = handrail_sandbox::container::supervise() else { return ExitCode::SUCCESS };
            output.print_error(&problem);
            return ExitCode::FAILURE;
        }
        CliCommand::Internal(InternalCommand::ManPages { folder }) => {
            return manuals::write_man_pages(&folder, output);
        }
        CliCommand::Completions { shell } => return manuals::print_completions(shell),
        command => {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            let runtime = runtime.expect("the system can poll files");
            let outcome = runtime.block_on(run(command, output));
            // Threads that wait on a stalled peer must not keep the process.
            runtime.shutdown_background();
            outcome
        }
    };
    outcome.unwrap_or_else(|refusal| output.print_refusal(refusal))
}

/// Runs a subcommand that is the service, or a client of it.
async fn run(command: CliCommand, output: Output) -> Result<ExitCode, Refusal> {
    let home = Home::locate()?;
    match command {
        CliCommand::Mcp(sandbox_access) => Ok(run_mcp(home, sandbox_access.validate()?).await),
        CliCommand::Pipe => Ok(run_pipe(home).await),
        CliCommand::Setup(arguments) => setup::run(arguments, output),
        CliCommand::Agent(command) => agent::run(command, home, output).await,
        CliCommand::Serve { on_demand: true, .. } => Ok(serve::run_on_demand(home).await),
        CliCommand::Serve { display, unattended, http, pool, .. } => {
            serve::run_in_foreground(home, DisplayOptions { display, unattended }, http, pool).await
        }
        CliCommand::Console { no_open } => Ok(access::open_console(no_open, home, output).await),
        CliCommand::Machines { command } => Ok(machines::run(command, home, output).await),
        CliCommand::Join(arguments) => {
            #[cfg(target_os = "macos")]
            platform::replace_service_without_permissions(&home).await;
            Ok(join::run(arguments, home, output).await)
        }
        CliCommand::Leave => Ok(join::leave(home, output).await),
        CliCommand::Token(command) => Ok(access::run_token_command(command, home, output).await),
        CliCommand::Profile(command) => Ok(profiles::run(command, home, output).await),
        CliCommand::Backup { file } => backup::run(&home, &file, output),
        CliCommand::Extension(command) => extension::run(command, &home, output),
        CliCommand::Doctor { self_test } => Ok(doctor::run(&home, self_test, output).await),
        CliCommand::Owner(command) => Ok(run_owner_command(command, home, output).await),
        CliCommand::Internal(_) | CliCommand::Completions { .. } => {
            unreachable!("these run without a runtime")
        }
    }
}

/// Serves MCP on standard input and output, until the client closes them.
async fn run_mcp(home: Home, sandbox_access: SandboxAccess) -> ExitCode {
    serve_client("mcp", home, sandbox_access, handrail_server::mcp::serve_stdio).await
}

/// Serves the Python or the TypeScript client on standard input and output, until it closes them.
async fn run_pipe(home: Home) -> ExitCode {
    serve_client("pipe", home, SandboxAccess::default(), pipe::serve).await
}

/// Runs the subcommand of this name, which serves the program that started it, and whose sessions end with it.
async fn serve_client<E: std::fmt::Display>(
    name: &str,
    home: Home,
    sandbox_access: SandboxAccess,
    serve: impl AsyncFnOnce(Client) -> Result<(), E>,
) -> ExitCode {
    let client = Client::for_connection(home.clone(), sandbox_access);
    let disconnect = client.disconnect_token();
    let served = serve(client).await;
    // A client ends its job once this process has exited, so a service in that job must finish its cleanup first.
    if handrail_os::lifetime::has_confined_child() {
        disconnect.cancel();
        if !connect::end_idle_service(&home, CONFINED_SERVICE_TIME).await {
            eprintln!(
                "handrail {name}: the service is still in use, and ends with this client's job. Run `handrail serve`"
            );
        }
    }
    match served {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("handrail {name}: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Runs one of the owner's controls, such as `status`, `stop` or `recover`, and prints the result.
async fn run_owner_command(command: OwnerCommand, home: Home, output: Output) -> ExitCode {
    let ends_input =
        matches!(command, OwnerCommand::Pause { .. } | OwnerCommand::Stop { .. } | OwnerCommand::Disable);
    let recovery = |action, RecoveryArgs { session, generation }| Command::Recovery {
        session: SessionId(session),
        generation,
        action,
    };
    let command = match command {
        OwnerCommand::Status => Command::Stable(StableCommand::Status),
        OwnerCommand::Pause { session } => Command::Stable(StableCommand::Pause(session.map(SessionId))),
        OwnerCommand::Resume { session } => Command::Resume(session.map(SessionId)),
        OwnerCommand::Stop { session } => Command::Stable(StableCommand::Stop(session.map(SessionId))),
        OwnerCommand::Enable => Command::SetEnabled(true),
        OwnerCommand::Disable => Command::SetEnabled(false),
        OwnerCommand::Recover(session) => recovery(RecoveryAction::Recover, session),
        OwnerCommand::Release(session) => recovery(RecoveryAction::Release, session),
        OwnerCommand::Reconcile(attested) => {
            recovery(RecoveryAction::Reconcile(attested.acknowledgment), attested.quarantined)
        }
        OwnerCommand::AcknowledgeLegacy(attested) => {
            recovery(RecoveryAction::AcknowledgeLegacy(attested.acknowledgment), attested.quarantined)
        }
        OwnerCommand::Audit { session, limit } => Command::Audit { session: session.map(SessionId), limit },
    };
    let is_audit = matches!(command, Command::Audit { .. });
    let reply = access::call_service(home, command).await;
    if is_audit {
        output.print_result(reply, show::format_audit)
    } else {
        output.print_status(reply, ends_input)
    }
}
