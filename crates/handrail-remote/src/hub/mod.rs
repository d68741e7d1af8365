//! The hub: the machines that have joined, and the sessions that it borrows from them.

mod files;
mod link;
mod machine;
mod members;
mod routing;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, mpsc};

use crate::protocol::messages::ToLender;
use handrail_contract::{DesktopKind, Machine, Refusal, Registration};
use handrail_core::{Lender, SessionId};
use handrail_host::{Directive, Host, Lenders};
use handrail_store::MachineRecord;
use parking_lot::Mutex;

use self::link::Link;
pub use self::machine::JoinedMachine;

pub struct Hub {
    pub host: Arc<Host>,
    /// By name. Never held while the rules decide, since they may call back.
    machines: Mutex<BTreeMap<String, Joined>>,
    /// Held across a change to `machines` and its record in the store.
    changing: Mutex<()>,
    delivered: Mutex<HashMap<SessionId, routing::Delivered>>,
}

#[derive(Clone)]
struct Joined {
    digest: [u8; 32],
    member: MachineRecord,
    link: Option<Arc<Link>>,
}

impl Hub {
    pub fn open(host: Arc<Host>) -> Result<Arc<Self>, Refusal> {
        let stored = host.with_store(|store| store.members())?.into_iter();
        let machines =
            stored.map(|(digest, member)| (member.name.clone(), Joined { digest, member, link: None }));
        let hub = Arc::new(Self {
            host,
            machines: Mutex::new(machines.collect()),
            changing: Mutex::default(),
            delivered: Mutex::default(),
        });
        hub.host.set_lenders(Arc::<Self>::downgrade(&hub));
        Ok(hub)
    }

    /// Unless its registration has been retired.
    fn joined(&self, lender: &Lender) -> Option<Joined> {
        self.machines
            .lock()
            .get(&lender.name)
            .filter(|it| it.member.registration == lender.registration)
            .cloned()
    }
}

fn lender_of(member: &MachineRecord) -> Lender {
    Lender { name: member.name.clone(), registration: member.registration.clone(), has_reported: false }
}

impl Lenders for Hub {
    fn direct(&self, lender: &Lender, session: &SessionId, directive: Directive) -> mpsc::Receiver<()> {
        let Some(link) = self.joined(lender).and_then(|joined| joined.link) else { return mpsc::channel().1 };
        let session = session.clone();
        link.order(|call| match directive {
            Directive::End(reason) => ToLender::End { call, session, reason },
            Directive::Pause => ToLender::Pause { call, session },
            Directive::Resume => ToLender::Resume { call, session },
        })
    }

    fn is_registered(&self, lender: &Lender) -> bool {
        self.joined(lender).is_some()
    }

    fn machines(&self) -> Vec<Machine> {
        let describe = |Joined { member, link, .. }: Joined| {
            let mut machine = Machine::default();
            let offered = member.ceiling.filter(|_| link.is_some()).unwrap_or_default().within(member.level);
            let kinds = [DesktopKind::Isolated, DesktopKind::Attached].into_iter();
            machine.desktops = kinds.filter(|kind| offered.most_access(*kind).is_some()).collect();
            machine.registration =
                Some(member.invite_expires.map_or(Registration::Registered, |_| Registration::Invited));
            (machine.connected, machine.level, machine.ceiling) =
                (Some(link.is_some()), Some(member.level), member.ceiling);
            machine.quiescent = Some(self.host.consult(|rules| rules.is_quiescent(&member.name)));
            machine.name = member.name;
            machine
        };
        let listed: Vec<_> =
            self.machines.lock().values().filter(|it| !members::has_expired(&it.member)).cloned().collect();
        listed.into_iter().map(describe).collect()
    }
}
