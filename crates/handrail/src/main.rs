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
use handrail_core::RecoveryAction;
use handrail_core::SessionId;
use handrail_desktop::DisplayAddress;
use handrail_host::DisplayOptions;
use handrail_ipc::Home;
use handrail_ipc::client::Client;
use handrail_ipc::wire::{Command, StableCommand};

use crate::arguments::{Arguments, Internal, Owner, Quarantined, Verb};
use crate::output::Output;

fn main() -> ExitCode {
    handrail_os::installation::path();
    let Arguments { json, verb } = Arguments::parse();
    let shows_windows = matches!(verb, Verb::Serve { .. } | Verb::Doctor { self_test: true });
    platform::run_process(move || run_to_its_end(verb, Output { json }), shows_windows)
}

fn run_to_its_end(verb: Verb, output: Output) -> ExitCode {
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

async fn run(verb: Verb, output: Output) -> Result<ExitCode, Refusal> {
    let home = Home::locate()?;
    match verb {
        Verb::Mcp(reach) => {
            let served =
                handrail_server::mcp::serve_stdio(Client::for_connection(home, reach.checked()?)).await;
            Ok(served
                .inspect_err(|error| eprintln!("handrail mcp: {error}"))
                .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS))
        }
        Verb::Agent(verb) => agent::run(verb, home, output).await,
        Verb::Serve { on_demand: true, .. } => Ok(serve::on_demand(home).await),
        Verb::Serve { display, unattended, http, .. } => {
            serve::in_foreground(home, DisplayOptions { display, unattended }, http).await
        }
        Verb::Console { no_open } => Ok(access::console(no_open, home, output).await),
        Verb::Machines { verb } => Ok(machines::run(verb, home, output).await),
        Verb::Join(arguments) => Ok(join::run(arguments, home, output).await),
        Verb::Leave => Ok(join::leave(home, output).await),
        Verb::Token(verb) => Ok(access::token(verb, home, output).await),
        Verb::Doctor { self_test } => Ok(doctor::run(&home, self_test, output).await),
        Verb::Owner(verb) => Ok(run_for_owner(verb, home, output).await),
        Verb::Internal(_) | Verb::Completions { .. } => unreachable!("these run without a runtime"),
    }
}

async fn run_for_owner(verb: Owner, home: Home, output: Output) -> ExitCode {
    let ends_input = matches!(verb, Owner::Pause { .. } | Owner::Stop { .. } | Owner::Disable);
    let apply = |remedy, Quarantined { session, generation }| Command::Remedy {
        session: SessionId(session),
        generation,
        remedy,
    };
    let command = match verb {
        Owner::Status => Command::Stable(StableCommand::Status),
        Owner::Pause { session } => Command::Stable(StableCommand::Pause(session.map(SessionId))),
        Owner::Resume { session } => Command::Resume(session.map(SessionId)),
        Owner::Stop { session } => Command::Stable(StableCommand::Stop(session.map(SessionId))),
        Owner::Enable => Command::SetEnabled(true),
        Owner::Disable => Command::SetEnabled(false),
        Owner::Recover(session) => apply(RecoveryAction::Recover, session),
        Owner::Release(session) => apply(RecoveryAction::Release, session),
        Owner::Reconcile(attested) => {
            apply(RecoveryAction::Reconcile(attested.acknowledgment), attested.quarantined)
        }
        Owner::AcknowledgeLegacy(attested) => {
            apply(RecoveryAction::AcknowledgeLegacy(attested.acknowledgment), attested.quarantined)
        }
        Owner::Audit { session, limit } => Command::Audit { session: session.map(SessionId), limit },
    };
    let is_audit = matches!(command, Command::Audit { .. });
    let reply = access::ask(home, command).await;
    if is_audit { output.result(reply, show::audit) } else { output.status(reply, ends_input) }
}
