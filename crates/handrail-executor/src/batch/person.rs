//! The person comes first: waiting for them, queueing beside other sessions, and leaving them their own steps.

use std::time::Duration;

use handrail_checks::caution::{self, Touched};
use handrail_contract::Reason;
use handrail_core::Resource;
use handrail_desktop::{Element, Layout, Point, Surface, Window};

use super::Batch;
use crate::Result;
use crate::ports::{LeaseEvent, OwnerScreen};

const STILLNESS: Duration = Duration::from_secs(1);
const PATIENCE_FOR_STILLNESS: Duration = Duration::from_secs(5);
/// A held key sends no events, so it is asked about.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

impl Batch<'_> {
    /// Before a batch that needs the pointer or the keyboard. From then on, the person's input fences it.
    pub(super) fn wait_for_person(&self) -> Result<()> {
        let takes_desktop = self.plan.steps.iter().any(|step| step.op.takes_whole_desktop());
        let Some(attachment) = self.desktop.attachment().filter(|_| takes_desktop) else { return Ok(()) };
        let deadline = self.deadline.limited_to(PATIENCE_FOR_STILLNESS);
        // What they hold would change what the agent's keys mean.
        while attachment.is_person_active(STILLNESS)? {
            if !deadline.sleep(POLL_INTERVAL) {
                return Err(Reason::UserIntervened.because("the person is using the mouse or keyboard; the session is still active, so try again later"));
            }
        }
        self.lease.report(LeaseEvent::UsesWholeDesktop);
        Ok(())
    }

    /// Waits for the step's turn, which lasts from its checks to its dispatch.
    pub(super) fn queue_for(&self, resource: Resource) -> Result<()> {
        if self.desktop.attachment().is_none() {
            return Ok(());
        }
        self.lease.wait_in_queue(resource, &self.deadline)
    }

    pub(super) fn check_window_is_open_to_agents(&self, window: &Window) -> Result<()> {
        let Some(attachment) = self.desktop.attachment() else { return Ok(()) };
        if is_off_limits(attachment, window.key.pid, Some(window)) {
            let id = self.name_of(window.key);
            return Err(Reason::AccessDenied.because(format!(
                "{id} runs the agent, shows the console, is elevated, or asks for the system's permission"
            )));
        }
        if attachment.has_person_pressed_in(window.key, self.observed.taken) {
            self.lease.report(LeaseEvent::ObservationsOutdated);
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
            it.protected || it.surface.handle == attachment.panel() || is_off_limits(attachment, it.pid, None)
        }) {
            return Err(Reason::AccessDenied
                .because("the point is on the indicator, or on the program that runs the agent"));
        }
        if !attachment.shared_areas().iter().any(|area| area.contains(point)) {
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
                Touched { role: &it.role.to_string(), name: &it.name, secure: it.states.secure },
                &self.policy.person_only,
            )
        };
        let Some(reason) = touched.into_iter().filter(|_| self.has_stops()).find_map(stop_for) else {
            return Ok(());
        };
        self.lease.report(LeaseEvent::PersonRequired);
        Err(reason.into())
    }
}

/// Parts of the class names of windows that ask for the system's own permissions and secrets.
const SYSTEM_PROMPTS: &[&str] = &[
    "polkit",
    "gcr-prompter",
    "pinentry",
    "ssh-askpass",
    "ksshaskpass",
    "xdg-desktop-portal",
    "impl.portal",
];
/// A browser has this in its title while it shows the console.
const CONSOLE_TITLE: &str = "Handrail console";

/// The agent must not approve its own calls, use the console, or answer the system's questions to the owner.
fn is_off_limits(screen: &dyn OwnerScreen, pid: u32, window: Option<&Window>) -> bool {
    let is_prompt = |window: &Window| SYSTEM_PROMPTS.iter().any(|class| window.app.contains(class));
    screen.off_limits_pids().contains(&pid)
        || window.is_some_and(|window| {
            window.protected || is_prompt(window) || window.title.contains(CONSOLE_TITLE)
        })
}
