//! Clicks on the panel that holds the prompt and the indicator, and whose click counts.

use handrail_contract::Reason;

use crate::consent::ConsentAnswer;
use crate::geometry::Monitor;
use crate::ids::{SessionId, Time};
use crate::record::is_final_stop;
use crate::rules::Rules;

/// Something on the panel that can be clicked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PanelButton {
    Answer(ConsentAnswer),
    Pause,
    Stop,
    /// The check box that shares this monitor.
    Monitor(Monitor),
    /// Lets the client of a stopped session ask for a new one.
    LetAskAgain,
    /// Takes away the card that offers that. The rules have no part in it.
    Dismiss,
}

impl PanelButton {
    /// Whether the button can give the agent more authority. Only the person may click such a button.
    pub fn grants(&self) -> bool {
        !matches!(
            self,
            Self::Pause
                | Self::Stop
                | Self::Dismiss
                | Self::Answer(ConsentAnswer::Deny | ConsentAnswer::DenyInput)
        )
    }
}

/// Where a click on the panel came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClickSource {
    /// The person's own mouse.
    Person,
    /// A program.
    Synthetic,
    /// It may be the person's or a program's, as through VNC or on Wayland. It is the person's unless an agent is sending input.
    Uncertain,
    /// The pointer was over the panel, but a drag or a menu received the click.
    Grabbed,
}

impl Rules {
    /// Carries out a click on one of a session's buttons, if that source's click counts.
    pub fn handle_panel_click(
        &mut self,
        now: Time,
        id: &SessionId,
        button: &PanelButton,
        source: ClickSource,
    ) {
        let counts = match source {
            ClickSource::Person => true,
            ClickSource::Synthetic => !button.grants(),
            ClickSource::Uncertain => !button.grants() || !self.is_sending_on_display(),
            ClickSource::Grabbed => *button == PanelButton::Stop,
        };
        if !counts {
            return;
        }
        match button {
            PanelButton::Stop => self.handle_final_stop(id, Reason::UserStopped),
            PanelButton::Pause => self.handle_pause(id, Reason::UserPaused),
            PanelButton::Answer(answer) => self.handle_answer(now, id, *answer),
            PanelButton::Monitor(monitor) => self.toggle_monitor(id, monitor),
            PanelButton::LetAskAgain if self.is_client_stopped(id) => self.handle_resume(now, Some(id)),
            PanelButton::LetAskAgain | PanelButton::Dismiss => {}
        }
    }

    /// Whether a session was stopped for good, and its client may start nothing until the owner lets it.
    pub fn is_client_stopped(&self, id: &SessionId) -> bool {
        self.sessions.get(id).is_some_and(|session| {
            is_final_stop(session.record.state_reason)
                && session.callers().any(|caller| self.tombstones.contains(&caller.origin_tombstone()))
        })
    }

    /// Ticks or unticks a monitor, while the owner is being asked to choose.
    fn toggle_monitor(&mut self, id: &SessionId, monitor: &Monitor) {
        let Some(session) = self.sessions.get_mut(id) else { return };
        let Some(consent) = &mut session.consent else { return };
        if !session.record.is_choosing_monitors() {
            return;
        }
        match consent.monitors.iter().position(|ticked| ticked.name == monitor.name) {
            Some(index) => {
                consent.monitors.remove(index);
            }
            None => consent.monitors.push(monitor.clone()),
        }
    }
}
