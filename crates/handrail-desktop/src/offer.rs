use handrail_contract::{Access, ActionKind, Refusal};

use crate::Result;

/// What the owner's screen cannot do within the rules. Each refusal says why, and what would work instead.
#[derive(Clone, Debug, Default)]
pub struct Offer {
    pub no_full_access: Option<Refusal>,
    pub no_focus: Option<Refusal>,
}

impl Offer {
    pub fn check(&self, action: ActionKind) -> Result<()> {
        let refusal = match action {
            ActionKind::Focus => self.no_focus.as_ref(),
            _ => self.no_full_access.as_ref().filter(|_| action.least_access() == Access::Full),
        };
        refusal.map_or(Ok(()), |refusal| {
            let why = refusal.detail.as_deref().unwrap_or_default();
            Err(refusal.reason.because(format!("{action} is not offered: {why}")))
        })
    }
}
