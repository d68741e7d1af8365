//! What the host needs from the machines that have joined this hub.

use std::sync::mpsc;

use handrail_contract::{Machine, Reason};
use handrail_core::{Lender, SessionId};

/// What a hub tells a lender to do with one session.
#[derive(Clone, Copy, Debug)]
pub enum LenderCommand {
    End(Reason),
    Pause,
    Resume,
}

/// The machines that have joined this hub.
pub trait JoinedMachines: Send + Sync {
    /// Sends a command. The receiver wakes when the lender has carried it out, or cannot be reached.
    fn send_command(
        &self,
        lender: &Lender,
        session: &SessionId,
        command: LenderCommand,
    ) -> mpsc::Receiver<()>;

    /// Whether this registration of the machine has not been revoked.
    fn is_registered(&self, lender: &Lender) -> bool;

    /// Describes every pool, and every machine that is registered or has an invite that has not expired.
    fn machines(&self) -> Vec<Machine>;
}
