//! Sharing one desktop: sessions queue by what they touch, and the person comes before them all.

use handrail_contract::{Reason, Refusal};

use crate::{LeaseId, Rules, SessionId};

/// What a step needs to itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// The pointer, the keyboard, and whatever is bound to no one window.
    Desktop,
    Window(u64),
}

impl Resource {
    fn overlaps(self, other: Self) -> bool {
        self == other || self == Self::Desktop || other == Self::Desktop
    }
}

impl Rules {
    /// From now on, the person's input on `resource` fences this batch.
    pub fn handle_resource_use(&mut self, lease: LeaseId, resource: Resource) {
        if let Some(lease) = self.leases.get_mut(&lease).filter(|lease| !lease.relies_on.contains(&resource))
        {
            lease.relies_on.push(resource);
        }
    }

    /// Joins the queue, or keeps its place there. True once nothing ahead of it overlaps.
    pub fn handle_enqueue(&mut self, lease: LeaseId, resource: Resource) -> Result<bool, Refusal> {
        self.live_lease(lease)?;
        if !self.queue.contains(&(lease, resource)) {
            self.handle_dequeue(lease);
            self.queue.push((lease, resource));
        }
        self.handle_resource_use(lease, resource);
        Ok(!self
            .queue
            .iter()
            .take_while(|(other, _)| *other != lease)
            .any(|(_, ahead)| ahead.overlaps(resource)))
    }

    pub fn handle_dequeue(&mut self, lease: LeaseId) {
        self.queue.retain(|(other, _)| *other != lease);
        // Below full access only `focus` takes the desktop, and the mouse is the person's again after it.
        if let Some(lease) = self.leases.get_mut(&lease)
            && self
                .sessions
                .get(&lease.session)
                .is_some_and(|it| it.record.access < handrail_contract::Access::Full)
        {
            lease.relies_on.retain(|resource| *resource != Resource::Desktop);
        }
    }

    /// The person's own input: a press in `window`, or else motion or a release.
    pub fn handle_user_input(&mut self, window: Option<u64>) {
        let is_touched = |resource: &Resource| {
            *resource == Resource::Desktop || Some(*resource) == window.map(Resource::Window)
        };
        let disturbed = self
            .leases
            .values()
            .filter(|lease| lease.revoked.is_none() && lease.relies_on.iter().any(is_touched));
        for id in disturbed.map(|lease| lease.session.clone()).collect::<Vec<_>>() {
            self.handle_pause(&id, Reason::UserIntervened);
        }
    }

    /// The person has worked in a window since the agent saw it, so what it saw is spent.
    pub fn handle_observations_outdated(&mut self, id: &SessionId) {
        if let Some(session) = self.sessions.get_mut(id) {
            session.observations.clear();
        }
    }
}
