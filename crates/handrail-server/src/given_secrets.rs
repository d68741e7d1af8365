//! The pools and tokens whose secrets a service is given when it starts, as in a container, where nobody runs a command.

use handrail_contract::Refusal;
use handrail_core::{LOCAL_MACHINE, NewToken, TokenRole};
use handrail_host::Host;
use handrail_remote::hub::Hub;

/// The secrets that a service starts with.
#[derive(Default)]
pub struct GivenSecrets {
    /// Each pool's name and secret.
    pub pools: Vec<(String, String)>,
    /// The secret of the token `first-admin`.
    pub admin_token: Option<String>,
    /// The secret of the token `first-agent`.
    pub agent_token: Option<String>,
}

impl GivenSecrets {
    /// Creates or updates the pools, and the tokens, which may use this machine and those pools.
    pub(crate) fn apply(&self, host: &Host, hub: &Hub) -> Result<(), Refusal> {
        let mut machines = vec![LOCAL_MACHINE.to_owned()];
        for (name, secret) in &self.pools {
            hub.declare_pool(name, secret)?;
            machines.push(name.clone());
        }
        for (name, role, secret) in [
            ("first-admin", TokenRole::Admin, &self.admin_token),
            ("first-agent", TokenRole::Agent, &self.agent_token),
        ] {
            let Some(secret) = secret else { continue };
            let watch = role == TokenRole::Admin;
            let token =
                NewToken { name: name.into(), role, machines: machines.clone(), watch, max_sessions: None };
            host.tokens.declare(token, secret)?;
        }
        Ok(())
    }
}
