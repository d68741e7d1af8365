//! Starts a session on a pool: checks the request, waits for a worker, and tries another if that one turns it away.

use handrail_contract::{DesktopKind, LimitKind, Reason, Refusal, Reply, SessionRequest};
use handrail_core::{HubEvent, borrowed_access};
use handrail_host::Call;

use super::Hub;
use super::pools::pool_grant;
use super::start::{StartAnswer, request_for_lender};

/// The upper bounds of the buckets that placements' times are counted in, in seconds.
pub(super) const TIME_BUCKETS: [f64; 12] =
    [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.5, 2.0, 10.0, 30.0, 300.0];

impl Hub {
    /// Starts a session on a worker of this pool.
    ///
    /// A start goes to a second worker only if the first is known to have started nothing, so no program runs twice.
    pub(super) fn start_on_pool(
        &self,
        call: &Call,
        pool: &str,
        request: &SessionRequest,
    ) -> Result<Reply, Refusal> {
        call.check_reaches(pool)?;
        check_suits_pool(pool, request)?;
        let sessions = &self.registry.sessions;
        let configured = sessions.reload_policy()?.access;
        let access =
            borrowed_access(pool_grant(), pool_grant(), configured, DesktopKind::Isolated, request.access)?;
        let request = request_for_lender(request, access.requested);
        loop {
            let (id, lender) = sessions.borrow_from_pool(call, pool, &request, access.recorded)?;
            self.placement_times.observe(sessions.time_since_arrival(call).as_secs_f64());
            let worker = self.joined_machine(lender.clone());
            let refusal = match worker.connection() {
                Err(away) => away,
                Ok(_) => match worker.send_start(call, &id, true, request.clone())? {
                    StartAnswer::Started(reply) => return Ok(*reply),
                    StartAnswer::TurnedAway(refusal) => refusal,
                },
            };
            let may_try_another = is_about_the_worker(&refusal);
            if may_try_another {
                // Its next heartbeat states its capacity again.
                sessions.handle(HubEvent::WorkerCapacity { lender: lender.clone(), capacity: 0 });
            }
            sessions.close_unstarted(&lender, &id);
            if !may_try_another || sessions.queue_time_left(call).is_zero() {
                return Err(refusal);
            }
        }
    }
}

/// Refuses what only a single machine offers.
fn check_suits_pool(pool: &str, request: &SessionRequest) -> Result<(), Refusal> {
    if request.desktop == Some(DesktopKind::Attached) {
        return Err(
            Reason::AccessDenied.because(format!("{pool} is a pool, which has isolated desktops only"))
        );
    }
    if let Some(profile) = &request.profile {
        return Err(Reason::UnsupportedOperation.because(format!(
            "the profile {profile:.50?} would live on one machine, and {pool} is a pool. Name a single machine, or copy files in with the put op"
        )));
    }
    Ok(())
}

/// Whether a start was refused because of one worker's passing state, so that another may well take it.
fn is_about_the_worker(refusal: &Refusal) -> bool {
    use Reason::*;
    refusal.limit_kind == Some(LimitKind::Concurrency)
        || matches!(
            refusal.reason,
            DesktopBusy | Disabled | PolicyStale | ControllerLost | MachineUnavailable | WorkerLost
        )
}
