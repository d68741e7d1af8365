//! The person comes first: waiting for them, queueing beside other sessions, and leaving them their own steps.

use std::time::Duration;

use handrail_contract::Reason;
use handrail_core::Resource;
use handrail_core::caution::{self, Touched};
use handrail_desktop::{Element, Layout, Point, Surface, Window};

use super::Batch;
use crate::Result;

const STILLNESS: Duration = Duration::from_secs(1);
const PATIENCE_FOR_STILLNESS: Duration = Duration::from_secs(5);
/// A held key sends no events, so it is asked about.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

impl Batch<'_> {
    /// Before a batch that needs the pointer or the keyboard. From then on, the person's input fences it.
    pub(super) fn wait_for_person(&self) -> Result<()> {
        let takes_desktop = self.plan.steps.iter().any(|step| step.op.takes_whole_desktop());
        let Some(attachment) = self.desktop.attachment().filter(|_| takes_desktop) else { return Ok(()) };
        let (station, deadline) = (&attachment.station, self.deadline.limited_to(PATIENCE_FOR_STILLNESS));
        // What they hold would change what the agent's keys mean.
        while station.seat.held_input()?.person || station.presence.still_for() < STILLNESS {
            if !deadline.sleep(POLL_INTERVAL) {
                return Err(Reason::UserIntervened.because("the person is using the mouse or keyboard; the session is still active, so try again later"));
            }
        }
        self.lease.decide(|rules, _| rules.handle_resource_use(self.lease.id, Resource::Desktop));
        Ok(())
    }

    /// Waits for the step's turn, which lasts from its checks to its dispatch.
    pub(super) fn queue_for(&self, resource: Resource) -> Result<()> {
        if self.desktop.attachment().is_none() {
            return Ok(());
        }
        let turn = self.lease.coordinator.wait_for(&self.deadline, |state| {
            state
                .rules
                .handle_enqueue(self.lease.id, resource)
                .map(|is_first| is_first.then_some(()))
                .transpose()
        });
        turn.unwrap_or(Err(Reason::Timeout.into()))
    }

    pub(super) fn check_window_is_open_to_agents(&self, window: &Window) -> Result<()> {
        let Some(attachment) = self.desktop.attachment() else { return Ok(()) };
        if attachment.is_off_limits(window.key.pid, Some(window)) {
            let id = self.name_of(window.key);
            return Err(Reason::AccessDenied.because(format!(
                "{id} runs the agent, shows the console, is elevated, or asks for the system's permission"
            )));
        }
        if attachment.station.presence.has_pressed_in(window.key, self.observed.taken) {
            self.lease.decide(|rules, _| rules.handle_observations_outdated(&self.lease.session));
            return Err(Reason::StaleObservation
                .because(format!("the person has worked in {} since", self.name_of(window.key))));
        }
        Ok(())
    }

    pub(super) fn check_point_is_open_to_agents(
        &self,
        layout: &Layout,
        point: Point,
        surface: Option<Surface>,
    ) -> Result<()> {
        let Some(attachment) = self.desktop.attachment() else { return Ok(()) };
        let popup = layout.popups.iter().find(|popup| Some(popup.surface) == surface);
        if popup.is_some_and(|it| {
            it.protected
                || it.surface.handle == attachment.station.seat.panel()
                || attachment.is_off_limits(it.pid, None)
        }) {
            return Err(Reason::AccessDenied
                .because("the point is on the indicator, or on the program that runs the agent"));
        }
        if !attachment.member.areas().iter().any(|area| area.contains(point)) {
            return Err(Reason::AccessDenied.because("the point is on no monitor that the owner shares"));
        }
        Ok(())
    }

    /// Whether some steps are left to the person here.
    pub(super) fn has_stops(&self) -> bool {
        self.desktop.attachment().is_some() || self.policy.person_only_on_isolated
    }

    pub(super) fn refuse_sensitive_elements<'e>(
        &self,
        touched: impl IntoIterator<Item = &'e Element>,
    ) -> Result<()> {
        let stop_for = |it: &Element| {
            caution::stop_for(
                Touched { role: &it.role, name: &it.name, secure: it.states.secure },
                &self.policy.person_only,
            )
        };
        let Some(reason) = touched.into_iter().filter(|_| self.has_stops()).find_map(stop_for) else {
            return Ok(());
        };
        self.lease.decide(|rules, _| rules.handle_person_required(&self.lease.session));
        Err(reason.into())
    }
}
