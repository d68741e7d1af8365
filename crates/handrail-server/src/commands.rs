//! Runs the commands that the local user sends over the service's socket.

use std::sync::Arc;

use handrail_contract::{Reason, Refusal, Reply};
use handrail_core::Token;
use handrail_desktop::Platform;
use handrail_host::{Call, Host, put_from_host};
use handrail_ipc::wire::{
    Command, ConsoleLink, CreatedInvite, CreatedToken, ListedToken, MachineList, MissingPermissions,
    ProfileList, StableCommand, TokenList, Vendor, refusal_reply, to_json,
};
use handrail_remote::hub::Hub;
use handrail_remote::lender::Lending;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::http::HttpServer;
use crate::machines::Machines;
use crate::socket_limits::SocketLimits;
use crate::vendors::{AnthropicCalls, OpenAiCalls};

/// Passes each command to the part of the service that carries it out. Its methods block.
pub(crate) struct Dispatcher {
    pub host: Arc<Host>,
    pub platform: Arc<dyn Platform>,
    pub machines: Machines,
    pub hub: Arc<Hub>,
    pub lending: Lending,
    pub http: HttpServer,
    pub socket_limits: SocketLimits,
    /// Whether a client started this service. Only such a service shuts down to let another start.
    pub is_on_demand: bool,
    pub shutdown: CancellationToken,
}

impl Dispatcher {
    /// Runs a command with the owner's rights. Returns its result, or a reply that holds the refusal.
    pub fn run(&self, call: &Call, command: Command) -> Value {
        let is_act = command.is_act();
        self.try_run(call, command).unwrap_or_else(|refusal| to_json(&refusal_reply(is_act, refusal)))
    }

    /// Runs a command, and returns its result as JSON.
    fn try_run(&self, call: &Call, command: Command) -> Result<Value, Refusal> {
        let host = &self.host;
        let owner = Token::owner();
        Ok(match command {
            Command::Tool { name, arguments, scope } => {
                scope.check()?;
                to_json(&self.machines.run_tool(call, &name, arguments)?)
            }
            Command::Stable(command) => self.run_stable(command),
            Command::Resume(session) => to_json(&host.owner.resume(&owner, session.as_ref())?),
            Command::SetEnabled(enabled) => to_json(&host.owner.set_enabled(enabled)?),
            Command::Recovery { session, generation, action } => {
                to_json(&host.recovery.apply(&owner, &session, generation, &action)?)
            }
            Command::Audit { session, limit } => to_json(&host.owner.audit(session.as_ref(), limit)?),
            Command::CreateToken(token) => to_json(&CreatedToken { token: host.tokens.create(token)? }),
            Command::ListTokens => to_json(&self.list_tokens()?),
            Command::RevokeToken(name) => to_json(&host.tokens.revoke(&name)?),
            Command::ConsoleLink => to_json(&ConsoleLink { url: self.http.create_console_link()? }),
            Command::ListMachines => to_json(&MachineList { machines: host.local.list_machines() }),
            Command::Invite { name, url, proxy_cert, pool } => {
                let address = self.http.address_for_lenders(url, proxy_cert.as_deref())?;
                let invite = if pool {
                    self.hub.invite_pool(&name, address)?
                } else {
                    self.hub.invite(name, address)?
                };
                to_json(&CreatedInvite { invite: invite.to_string() })
            }
            Command::SetMachine { name, changes_screen, screen, isolated } => {
                let new_screen = if changes_screen { Some(screen) } else { None };
                self.hub.set_level(&name, new_screen, isolated)?;
                to_json(&MachineList { machines: host.local.list_machines() })
            }
            Command::RevokeMachine(name) => to_json(&self.hub.revoke(&name)?),
            Command::Join { invite, ceiling } => {
                let status = self.lending.join(call, invite, ceiling)?;
                // The owner is at the screen now, and may not be when the hub starts its first session.
                self.platform.request_permissions();
                to_json(&status)
            }
            Command::Permissions => {
                to_json(&MissingPermissions { missing: self.platform.missing_permissions() })
            }
            Command::JoinStatus => to_json(&self.lending.status(call)?),
            Command::Drain => {
                self.lending.drain();
                to_json(&self.lending.status(call)?)
            }
            Command::StopLentSessions => {
                host.sessions.wait_until_ended(&host.lender_sessions().stop_all());
                to_json(&self.lending.status(call)?)
            }
            Command::EndJoin(reason) => {
                self.lending.end_join(&call.caller().origin, reason);
                to_json(&self.lending.status(call)?)
            }
            Command::Leave => to_json(&self.lending.leave(call)?),
            Command::Put { session, source, path, scope } => {
                scope.check()?;
                let machine = self.machines.for_session(&session);
                let put = put_from_host(&*machine, host.home(), call, &session, &source, path.as_deref());
                to_json(&host.sessions.reply(call, Some(&session), put))
            }
            Command::VendorCalls { vendor, session, body, scope } => {
                scope.check()?;
                to_json(&match vendor {
                    Vendor::Anthropic => {
                        self.machines.run_vendor_calls::<AnthropicCalls>(call, &session, body)?
                    }
                    Vendor::Openai => self.machines.run_vendor_calls::<OpenAiCalls>(call, &session, body)?,
                })
            }
            Command::ListProfiles => to_json(&ProfileList { profiles: host.profiles.list()? }),
            Command::RemoveProfile { name, principal } => {
                to_json(&ProfileList { profiles: host.profiles.remove(&name, &principal)? })
            }
        })
    }

    /// Runs one of the commands that a client of any version may send.
    pub fn run_stable(&self, command: StableCommand) -> Value {
        let host = &self.host;
        let owner = Token::owner();
        let result = match command {
            StableCommand::Status => Ok(to_json(&host.owner.status())),
            StableCommand::Pause(session) => {
                host.owner.pause(&owner, session.as_ref()).map(|status| to_json(&status))
            }
            StableCommand::Stop(session) => {
                host.owner.stop(&owner, session.as_ref()).map(|status| to_json(&status))
            }
            StableCommand::ShutDownIfIdle => self.shut_down_if_idle().map(|()| json!({})),
        };
        result.unwrap_or_else(|refusal| to_json(&Reply::from(refusal)))
    }

    /// Lists the stored tokens, with what the owner may see of each.
    fn list_tokens(&self) -> Result<TokenList, Refusal> {
        let to_listed = |Token { name, role, machines, watch, max_sessions, .. }| ListedToken {
            name,
            role,
            machines,
            watch,
            max_sessions,
        };
        Ok(TokenList { tokens: self.host.tokens.list()?.into_iter().map(to_listed).collect() })
    }

    /// Begins to shut down, unless the owner started this service, or it has sessions, or it is lending.
    fn shut_down_if_idle(&self) -> Result<(), Refusal> {
        let explanation = if !self.is_on_demand {
            ""
        } else if self.host.has_desktops() {
            " and has sessions. `handrail status` lists them, and `handrail end SESSION` ends one"
        } else if self.lending.is_running() {
            " for `handrail join`. End that first"
        } else {
            self.shutdown.cancel();
            return Ok(());
        };
        let pid = std::process::id();
        Err(Reason::DesktopBusy.because(format!("a service already runs (pid {pid}){explanation}")))
    }
}
