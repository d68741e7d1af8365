//! Runs a command on the host, whichever way it came.

use std::sync::Arc;

use handrail_contract::{Reason, Refusal, Reply};
use handrail_core::Token;
use handrail_host::{Call, Host};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::http::Api;
use handrail_ipc::wire::{
    Command, ConsoleLink, CreatedInvite, CreatedToken, ListedToken, MachineList, StableCommand, TokenList,
    refusal_reply, to_json,
};

pub(crate) struct Service {
    pub host: Arc<Host>,
    pub api: Arc<Api>,
    pub hub: Arc<handrail_remote::hub::Hub>,
    pub lending: handrail_remote::lender::Lending,
    /// Ends a service that was started on demand. No other gives way.
    pub gives_way: Option<CancellationToken>,
}

impl Service {
    /// For the local user.
    pub fn run(&self, call: &Call, command: Command) -> Value {
        let (host, is_act) = (&self.host, command.is_act());
        let (owner, machines) = (Token::owner(), || to_json(&MachineList { machines: host.machines() }));
        let join_status = || self.lending.status(call).map(|it| to_json(&it));
        let outcome = match command {
            Command::Tool { name, arguments, scope } => scope
                .check()
                .and_then(|()| self.api.machines.run_tool(call, &name, arguments))
                .map(|it| to_json(&it)),
            Command::Stable(lasting) => Ok(self.run_lasting(lasting)),
            Command::Resume(session) => host.resume(&owner, session.as_ref()).map(|it| to_json(&it)),
            Command::SetEnabled(enabled) => host.set_enabled(enabled).map(|it| to_json(&it)),
            Command::Remedy { session, generation, remedy } => {
                host.remedy(&owner, &session, generation, &remedy).map(|it| to_json(&it))
            }
            Command::Audit { session, limit } => host.audit(session.as_ref(), limit).map(|it| to_json(&it)),
            Command::CreateToken(token) => {
                host.create_token(token).map(|token| to_json(&CreatedToken { token }))
            }
            Command::ListTokens => host.tokens().map(|tokens| {
                let listed =
                    |Token { name, role, machines, watch, .. }| ListedToken { name, role, machines, watch };
                to_json(&TokenList { tokens: tokens.into_iter().map(listed).collect() })
            }),
            Command::RevokeToken(name) => host.revoke_token(&name).map(|it| to_json(&it)),
            Command::ConsoleLink => self.api.console_link().map(|url| to_json(&ConsoleLink { url })),
            Command::ListMachines => Ok(machines()),
            Command::Invite { name, url, proxy_cert } => self
                .api
                .address_for_lenders(url, proxy_cert.as_deref())
                .and_then(|address| self.hub.invite(name, address))
                .map(|invite| to_json(&CreatedInvite { invite: invite.to_string() })),
            Command::SetMachine { name, changes_screen, screen, isolated } => {
                self.hub.set_level(&name, changes_screen.then_some(screen), isolated).map(|()| machines())
            }
            Command::RevokeMachine(name) => self.hub.revoke(&name).map(|it| to_json(&it)),
            Command::Join { invite, ceiling } => {
                self.lending.join(call, invite, ceiling).map(|it| to_json(&it))
            }
            Command::JoinStatus => join_status(),
            Command::StopLent => {
                host.wait_until_ended(&host.lender_sessions().stop_all());
                join_status()
            }
            Command::Part(reason) => {
                self.lending.part(&call.caller().origin, reason);
                join_status()
            }
            Command::Leave => self.lending.leave(call).map(|it| to_json(&it)),
        };
        outcome.unwrap_or_else(|refusal| to_json(&refusal_reply(is_act, refusal)))
    }

    pub fn run_lasting(&self, command: StableCommand) -> Value {
        let (host, owner) = (&self.host, Token::owner());
        let outcome = match command {
            StableCommand::Status => Ok(to_json(&host.owner_status())),
            StableCommand::Pause(session) => host.pause(&owner, session.as_ref()).map(|it| to_json(&it)),
            StableCommand::Stop(session) => host.stop(&owner, session.as_ref()).map(|it| to_json(&it)),
            StableCommand::GiveWay => self.give_way().map(|()| json!({})),
        };
        outcome.unwrap_or_else(|refusal| to_json(&Reply::from(refusal)))
    }

    fn give_way(&self) -> Result<(), Refusal> {
        let stays = |why| {
            Reason::DesktopBusy.because(format!("a service already runs (pid {}){why}", std::process::id()))
        };
        match &self.gives_way {
            None => Err(stays("")),
            Some(_) if self.host.has_desktops() => Err(stays(
                " and has sessions. `handrail status` lists them, and `handrail end SESSION` ends one",
            )),
            Some(_) if self.lending.is_running() => Err(stays(" for `handrail join`. End that first")),
            Some(end) => {
                end.cancel();
                Ok(())
            }
        }
    }
}
