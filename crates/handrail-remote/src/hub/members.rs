//! Inviting, admitting, limiting and revoking machines.

use std::time::{Duration, SystemTime};

use crate::protocol::messages::ToLender;
use crate::protocol::{HubAddress, Invite};
use handrail_contract::{Access, Grant, OwnerStatus, Reason, Refusal, limits};
use handrail_core::{LOCAL_MACHINE, check_name};
use handrail_core::{Lender, SessionId};
use handrail_ipc::secrets::{digest_of_secret, new_secret};
use handrail_store::MachineRecord;

use super::{Hub, Joined, lender_of};

const INVITE_TIME: Duration = Duration::from_secs(600);
/// A lender makes its own credential, and must not choose one that could be guessed.
const SHORTEST_CREDENTIAL: usize = 64;

fn seconds_now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

pub(super) fn has_expired(member: &MachineRecord) -> bool {
    member.invite_expires.is_some_and(|expiry| expiry <= seconds_now())
}

impl Hub {
    /// It takes the place of an unused invite of the same name.
    pub fn invite(&self, name: String, hub: HubAddress) -> Result<Invite, Refusal> {
        check_name(&name, "a machine's")?;
        hub.uri()?;
        let _changing = self.changing.lock();
        let earlier = self.machines.lock().get(&name).map(|it| it.member.clone());
        if name == LOCAL_MACHINE || earlier.as_ref().is_some_and(|it| it.invite_expires.is_none()) {
            let way_out = if name == LOCAL_MACHINE {
                "Choose another name".into()
            } else {
                format!("`handrail machines revoke {name}` frees the name")
            };
            return Err(
                Reason::InvalidRequest.because(format!("a machine is named {name} already. {way_out}"))
            );
        }
        let level = earlier.map_or(Grant::new(Some(Access::Full), true), |it| it.level);
        let invite_expires = Some(seconds_now() + INVITE_TIME.as_secs());
        let (secret, member) = (
            new_secret("hrs"),
            MachineRecord { name, registration: new_secret("m"), invite_expires, level, ceiling: None },
        );
        self.keep(digest_of_secret(&secret), member)?;
        Ok(Invite { hub, secret })
    }

    /// The machine that has this credential, or that gets it for this invite. `None` if there is none.
    pub fn admit(&self, credential: &str, invite: Option<&str>) -> Result<Option<Lender>, Refusal> {
        let _changing = self.changing.lock();
        let holder_of = |secret: &str, is_invite: bool| {
            let (digest, machines) = (digest_of_secret(secret), self.machines.lock());
            let holds_it =
                |it: &&Joined| it.digest == digest && it.member.invite_expires.is_some() == is_invite;
            machines.values().find(holds_it).map(|it| it.member.clone()).filter(|member| !has_expired(member))
        };
        if let Some(member) = holder_of(credential, false) {
            return Ok(Some(lender_of(&member)));
        }
        let invited =
            invite.filter(|secret| *secret != credential && credential.len() >= SHORTEST_CREDENTIAL);
        let Some(member) = invited.and_then(|secret| holder_of(secret, true)) else { return Ok(None) };
        let lender = lender_of(&member);
        self.keep(digest_of_secret(credential), MachineRecord { invite_expires: None, ..member })?;
        Ok(Some(lender))
    }

    /// Returns once a connected lender has applied it.
    pub fn set_level(
        &self,
        name: &str,
        screen: Option<Option<Access>>,
        isolated: Option<bool>,
    ) -> Result<(), Refusal> {
        let changing = self.changing.lock();
        let Joined { digest, mut member, link } = self.named(name)?;
        member.level =
            Grant::new(screen.unwrap_or(member.level.screen), isolated.unwrap_or(member.level.isolated));
        let (lender, level) = (lender_of(&member), member.level);
        self.keep(digest, member)?;
        drop(changing);
        self.tell_policy(&lender);
        let ended = self.host.decide(|rules, _| {
            let is_barred =
                |id: &SessionId| rules.record(id).is_some_and(|it| level.most_access(it.desktop).is_none());
            let barred: Vec<_> = rules.borrowed(&lender.registration).into_iter().filter(is_barred).collect();
            barred.iter().for_each(|id| rules.handle_end(id, Reason::AccessDenied));
            barred
        });
        // A lender that does not answer runs out of policy by itself.
        let _ = link.map(|link| link.order(|call| ToLender::CatchUp { call }).recv_timeout(limits::CLEANUP));
        self.host.wait_until_ended(&ended);
        Ok(())
    }

    /// Its sessions are fenced whether or not the store can then forget it.
    pub fn revoke(&self, name: &str) -> Result<OwnerStatus, Refusal> {
        let _changing = self.changing.lock();
        let Joined { member, link, .. } = self.named(name)?;
        self.machines.lock().remove(name);
        link.inspect(|link| link.dismiss());
        let held = self.host.decide(|rules, _| rules.handle_retirement(&member.registration));
        self.host.with_store(|store| store.remove_member(name))?;
        Ok(self.host.status_of(|id| held.contains(id)))
    }

    pub(super) fn note_ceiling(&self, lender: &Lender, ceiling: Grant) {
        let _changing = self.changing.lock();
        if let Some(Joined { digest, member, .. }) = self.joined(lender) {
            // It is only shown, and the lender states it again twice a second.
            let _ = self.keep(digest, MachineRecord { ceiling: Some(ceiling), ..member });
        }
    }

    /// Under the lock, so that an older level cannot follow a newer one.
    pub(super) fn tell_policy(&self, lender: &Lender) {
        let configured = self.configured_grant();
        if let Some(Joined { member, link: Some(link), .. }) = self.machines.lock().get(&lender.name) {
            link.tell_policy(member.level.within(configured));
        }
    }

    /// What this hub's own `config.toml` leaves of any machine's level.
    pub(super) fn configured_grant(&self) -> Grant {
        Grant::new(Some(self.host.configured_access()), true)
    }

    pub(super) fn named(&self, name: &str) -> Result<Joined, Refusal> {
        let joined = self.machines.lock().get(name).cloned();
        joined.ok_or(Reason::MachineUnknown.because("no machine has that name"))
    }

    fn keep(&self, digest: [u8; 32], member: MachineRecord) -> Result<(), Refusal> {
        self.host.with_store(|store| store.save_member(digest, &member))?;
        let mut machines = self.machines.lock();
        let link = machines.get(&member.name).and_then(|earlier| earlier.link.clone());
        machines.insert(member.name.clone(), Joined { digest, member, link });
        Ok(())
    }
}
