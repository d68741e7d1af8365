//! What the host needs from the hub, as a trait.

use std::sync::mpsc;

use handrail_contract::{Machine, Reason};
use handrail_core::{Lender, SessionId};

/// What a hub's operator has decided for a session on a joined machine.
#[derive(Clone, Copy, Debug)]
pub enum Directive {
    End(Reason),
    Pause,
    Resume,
}

/// The machines that have joined this one.
pub trait Lenders: Send + Sync {
    fn direct(&self, lender: &Lender, session: &SessionId, directive: Directive) -> mpsc::Receiver<()>;
    fn is_registered(&self, lender: &Lender) -> bool;
    fn machines(&self) -> Vec<Machine>;
}
