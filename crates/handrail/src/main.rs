//! The `handrail` command.

mod access;
mod agent;
mod arguments;
mod doctor;
mod join;
mod machines;
mod manuals;
mod output;
mod platform;
mod serve;
mod show;

use std::process::ExitCode;

use clap::Parser as _;
use handrail_contract::Refusal;
use handrail_core::{RecoveryAction, SessionId};
use handrail_desktop::DisplayAddress;
use handrail_host::DisplayOptions;
use handrail_ipc::Home;
use handrail_ipc::client::Client;
use handrail_ipc::wire::{Command, StableCommand};

use crate::arguments::{Arguments, Internal, Owner, Quarantined, Verb};
use crate::output::Output;

/// Parses the command line, and runs the subcommand.
fn main() -> ExitCode {
    // The first call records the binary's path, before an upgrade can replace the file.
    handrail_os::installation::path();
    let Arguments { json, verb } = Arguments::parse();
    let shows_windows = matches!(verb, Verb::Serve { .. } | Verb::Doctor { self_test: true });
    platform::run_process(move || run_blocking(verb, Output { json }), shows_windows)
}

/// Runs a subcommand to its end, in an async runtime if it needs one, and prints any refusal.
fn run_blocking(verb: Verb, output: Output) -> ExitCode {
    let outcome = match verb {
        Verb::Internal(Internal::Guardian { display, ledger, authority }) => {
            platform::run_guardian(&DisplayAddress { name: display, authority, session_bus: None }, &ledger)
        }
        Verb::Internal(Internal::ScratchWindow) => {
            handrail_selftest::show_scratch_window().map(|()| ExitCode::SUCCESS)
        }
        #[cfg(target_os = "linux")]
        Verb::Internal(Internal::IsolatedInit { width, height, ports }) => {
            return platform::run_init([width, height], &ports);
        }
        Verb::Internal(Internal::ManPages { folder }) => return manuals::write_man_pages(&folder, output),
        Verb::Completions { shell } => return manuals::print_completions(shell),
        verb => {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            let runtime = runtime.expect("the system can poll files");
            let outcome = runtime.block_on(run(verb, output));
            // Threads that wait on a stalled peer must not keep the process.
            runtime.shutdown_background();
            outcome
        }
    };
    outcome.unwrap_or_else(|refusal| output.refusal(refusal))
}

/// Runs a subcommand that is the service, or a client of it.
async fn run(verb: Verb, output: Output) -> Result<ExitCode, Refusal> {
    let home = Home::locate()?;
    match verb {
        Verb::Mcp(reach) => {
            let client = Client::for_connection(home, reach.checked()?);
            match handrail_server::mcp::serve_stdio(client).await {
                Ok(()) => Ok(ExitCode::SUCCESS),
                Err(error) => {
                    eprintln!("handrail mcp: {error}");
                    Ok(ExitCode::FAILURE)
                }
            }
        }
        Verb::Agent(verb) => agent::run(verb, home, output).await,
        Verb::Serve { on_demand: true, .. } => Ok(serve::run_on_demand(home).await),
        Verb::Serve { display, unattended, http, .. } => {
            serve::run_in_foreground(home, DisplayOptions { display, unattended }, http).await
        }
        Verb::Console { no_open } => Ok(access::open_console(no_open, home, output).await),
        Verb::Machines { verb } => Ok(machines::run(verb, home, output).await),
        Verb::Join(arguments) => Ok(join::run(arguments, home, output).await),
        Verb::Leave => Ok(join::leave(home, output).await),
        Verb::Token(verb) => Ok(access::run_token_command(verb, home, output).await),
        Verb::Doctor { self_test } => Ok(doctor::run(&home, self_test, output).await),
        Verb::Owner(verb) => Ok(run_owner_command(verb, home, output).await),
        Verb::Internal(_) | Verb::Completions { .. } => unreachable!("these run without a runtime"),
    }
}

/// Runs one of the owner's controls, such as `status`, `stop` or `recover`, and prints the result.
async fn run_owner_command(verb: Owner, home: Home, output: Output) -> ExitCode {
    let ends_input = matches!(verb, Owner::Pause { .. } | Owner::Stop { .. } | Owner::Disable);
    let recovery = |action, Quarantined { session, generation }| Command::Recovery {
        session: SessionId(session),
        generation,
        action,
    };
    let command = match verb {
        Owner::Status => Command::Stable(StableCommand::Status),
        Owner::Pause { session } => Command::Stable(StableCommand::Pause(session.map(SessionId))),
        Owner::Resume { session } => Command::Resume(session.map(SessionId)),
        Owner::Stop { session } => Command::Stable(StableCommand::Stop(session.map(SessionId))),
        Owner::Enable => Command::SetEnabled(true),
        Owner::Disable => Command::SetEnabled(false),
        Owner::Recover(session) => recovery(RecoveryAction::Recover, session),
        Owner::Release(session) => recovery(RecoveryAction::Release, session),
        Owner::Reconcile(attested) => {
            recovery(RecoveryAction::Reconcile(attested.acknowledgment), attested.quarantined)
        }
        Owner::AcknowledgeLegacy(attested) => {
            recovery(RecoveryAction::AcknowledgeLegacy(attested.acknowledgment), attested.quarantined)
        }
        Owner::Audit { session, limit } => Command::Audit { session: session.map(SessionId), limit },
    };
    let is_audit = matches!(command, Command::Audit { .. });
    let reply = access::call_service(home, command).await;
    if is_audit { output.result(reply, show::audit) } else { output.status(reply, ends_input) }
}
