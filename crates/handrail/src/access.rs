//! The subcommands that grant access over HTTP: `token` and `console`.

use std::io::IsTerminal as _;
use std::process::ExitCode;

use handrail_core::{NewToken, TokenRole};
use handrail_ipc::Home;
use handrail_ipc::client::Client;
use handrail_ipc::wire::{Command, ConsoleLink, CreatedToken, TokenList};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::arguments::TokenCommand;
use crate::output::Output;
use crate::show;

/// Sends one command to the service on a new connection, and returns the reply.
pub async fn call_service(home: Home, command: Command) -> Value {
    Client::for_command_line(home, Default::default()).call(command, &CancellationToken::new()).await
}

/// Creates, lists or revokes tokens.
pub async fn run_token_command(command: TokenCommand, home: Home, output: Output) -> ExitCode {
    match command {
        TokenCommand::Create { name, role, machine, watch, max_sessions } => {
            let role = if role == "admin" { TokenRole::Admin } else { TokenRole::Agent };
            let token = NewToken { name, role, machines: machine, watch, max_sessions };
            let reply = call_service(home, Command::CreateToken(token)).await;
            output.print_result(reply, |created: &CreatedToken| created.token.clone())
        }
        TokenCommand::List => output
            .print_result(call_service(home, Command::ListTokens).await, |list: &TokenList| {
                show::format_tokens(list)
            }),
        TokenCommand::Revoke { name } => {
            output.print_status(call_service(home, Command::RevokeToken(name)).await, true)
        }
    }
}

/// Prints a one-time link to the console, and opens it in a browser.
///
/// The browser opens only from a terminal, so that a script that reads the link gets it unused.
pub async fn open_console(no_open: bool, home: Home, output: Output) -> ExitCode {
    output.print_result(call_service(home, Command::ConsoleLink).await, |link: &ConsoleLink| {
        if !no_open && std::io::stdout().is_terminal() && open::that_detached(&link.url).is_err() {
            eprintln!("No browser could be started. Open this link within two minutes:");
        }
        link.url.clone()
    })
}
