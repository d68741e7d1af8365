//! Ways in from outside: tokens, and the console's link.

use std::io::IsTerminal as _;
use std::process::ExitCode;

use handrail_core::{NewToken, TokenRole};
use handrail_ipc::Home;
use handrail_ipc::client::Client;
use handrail_ipc::wire::{Command, ConsoleLink, CreatedToken, TokenList};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::arguments::TokenVerb;
use crate::output::Output;
use crate::show;

pub async fn ask(home: Home, command: Command) -> Value {
    Client::for_command_line(home, Default::default()).call(command, &CancellationToken::new()).await
}

pub async fn token(verb: TokenVerb, home: Home, output: Output) -> ExitCode {
    match verb {
        TokenVerb::Create { name, role, machine, watch } => {
            let role = if role == "admin" { TokenRole::Admin } else { TokenRole::Agent };
            let reply =
                ask(home, Command::CreateToken(NewToken { name, role, machines: machine, watch })).await;
            output.result(reply, |created: &CreatedToken| created.token.clone())
        }
        TokenVerb::List => {
            output.result(ask(home, Command::ListTokens).await, |list: &TokenList| show::tokens(list))
        }
        TokenVerb::Revoke { name } => output.status(ask(home, Command::RevokeToken(name)).await, true),
    }
}

/// A script that reads the link gets it unspent.
pub async fn console(no_open: bool, home: Home, output: Output) -> ExitCode {
    output.result(ask(home, Command::ConsoleLink).await, |link: &ConsoleLink| {
        if !no_open && std::io::stdout().is_terminal() && open::that_detached(&link.url).is_err() {
            eprintln!("No browser could be started. Open this link within two minutes:");
        }
        link.url.clone()
    })
}
