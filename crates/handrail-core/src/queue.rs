//! The queue for a shared desktop. Steps wait for the resources that they need, and the person's input pauses them.

use handrail_contract::{Access, Reason, Refusal};

use crate::{LeaseId, Resource, Rules};

impl Rules {
    /// Records that a batch uses a resource. From now on, the person's input there pauses its session.
    pub fn handle_resource_use(&mut self, lease: LeaseId, resource: Resource) {
        if let Some(lease) = self.leases.get_mut(&lease)
            && !lease.relies_on.contains(&resource)
        {
            lease.relies_on.push(resource);
        }
    }

    /// Queues a step for a resource, or keeps its place. Returns whether it may run, which is when nothing ahead
    /// overlaps.
    pub fn handle_enqueue(&mut self, lease: LeaseId, resource: Resource) -> Result<bool, Refusal> {
        self.live_lease(lease)?;
        if !self.queue.contains(&(lease, resource)) {
            self.handle_dequeue(lease);
            self.queue.push((lease, resource));
        }
        self.handle_resource_use(lease, resource);
        let mut ahead = self.queue.iter().take_while(|(other, _)| *other != lease);
        Ok(!ahead.any(|(_, needed)| needed.overlaps(resource)))
    }

    /// Takes a lease's step out of the queue.
    pub fn handle_dequeue(&mut self, lease: LeaseId) {
        self.queue.retain(|(other, _)| *other != lease);
        // Below full access only `focus` takes the desktop, and the mouse is the person's again after it.
        if let Some(lease) = self.leases.get_mut(&lease)
            && self.sessions.get(&lease.session).is_some_and(|session| session.record.access < Access::Full)
        {
            lease.relies_on.retain(|resource| *resource != Resource::Desktop);
        }
    }

    /// Pauses the sessions whose running batches the person's input disturbs.
    ///
    /// `window` is where they pressed a key or a button. It is `None` for motion or a release.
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
}
