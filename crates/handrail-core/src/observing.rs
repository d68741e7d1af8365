//! Reading from a session: its observations, and the files that are copied to or from it.

use handrail_contract::{Reason, Refusal, limits};

use crate::lease::LeasePurpose;
use crate::session::{DeliveredObservation, no_such_session};
use crate::{Caller, LeaseId, ObservationId, Principal, Rules, SessionId, Time};

impl Rules {
    /// Grants a lease to observe the session or to reach its files.
    pub fn handle_read(&mut self, now: Time, caller: &Caller, id: &SessionId) -> Result<LeaseId, Refusal> {
        self.record_for(&caller.principal, id)?;
        self.sessions[id].require_usable_by(caller)?;
        Ok(self.grant_lease(now, caller, id, LeasePurpose::Read))
    }

    /// Records that an observation is going to the agent, or refuses it if its lease was revoked.
    ///
    /// A session keeps only its newest observations. `keeping` names one that must not be dropped to make room, because
    /// a refused act returns a fresh observation without spending the one that it named.
    pub fn handle_delivery(
        &mut self,
        now: Time,
        lease: LeaseId,
        observation: ObservationId,
        keeping: Option<&ObservationId>,
    ) -> Result<(), Refusal> {
        let lease = self.live_lease(lease)?;
        if lease.is_outdated {
            // The agent still gets it, but it is already spent.
            return Ok(());
        }
        let id = lease.session.clone();
        let observations = &mut self.sessions.get_mut(&id).ok_or_else(no_such_session)?.observations;
        observations.push_back(DeliveredObservation { observation, delivered: now });
        if observations.len() > limits::OBSERVATIONS_KEPT {
            let keeps_oldest = keeping == Some(&observations[0].observation);
            observations.remove(if keeps_oldest { 1 } else { 0 });
        }
        Ok(())
    }

    /// Voids a session's observations, also those still being taken, because an act or the person has changed the screen.
    pub fn handle_observations_outdated(&mut self, id: &SessionId) {
        if let Some(session) = self.sessions.get_mut(id) {
            session.observations.clear();
        }
        for lease in self.leases.values_mut().filter(|lease| lease.session == *id) {
            lease.is_outdated = true;
        }
    }

    /// Returns the observations that the session can still act on.
    pub fn spendable_observations(&self, id: &SessionId) -> Vec<ObservationId> {
        let Some(session) = self.sessions.get(id) else { return Vec::new() };
        session.observations.iter().map(|delivered| delivered.observation.clone()).collect()
    }

    /// Whether the session can still act on this observation, apart from its age.
    pub fn is_spendable(&self, id: &SessionId, observation: &ObservationId) -> bool {
        self.find_observation(id, observation).is_some()
    }

    /// Refuses the next chunk of a file that `principal` began to copy in this generation.
    ///
    /// A slow peer holds no lease, so each chunk is checked by itself.
    pub fn check_transfer(
        &self,
        principal: &Principal,
        id: &SessionId,
        generation: u64,
    ) -> Result<(), Refusal> {
        if self.is_revoked(principal) {
            return Err(Reason::Unauthorized.into());
        }
        let record = self.record(id).ok_or(Reason::StaleGeneration)?;
        if record.generation != generation {
            return Err(record.state_reason.unwrap_or(Reason::StaleGeneration).into());
        }
        Ok(())
    }

    /// Looks up an observation among those that the session can still act on.
    pub(crate) fn find_observation(
        &self,
        id: &SessionId,
        observation: &ObservationId,
    ) -> Option<&DeliveredObservation> {
        self.sessions.get(id)?.observations.iter().find(|delivered| delivered.observation == *observation)
    }
}
