//! What happens at the owner's screen: attaching, clicks on the panel, monitors, and the person's own input.

use handrail_contract::{Access, Reason, SessionState};
use handrail_core::{
    Caller, ClickSource, ConsentAnswer, DisplayFacts, DisplayRecord, PanelButton, Resource, SessionRecord,
};

use super::event::{Bug, Button};
use super::fixtures::{Layout, Screen, reason, session_id};
use super::state::World;

impl World {
    /// Asks for a session on the owner's screen.
    pub(super) fn attach(&mut self, caller: &Caller, access: Access, screen: Screen) -> Result<(), Reason> {
        let record = SessionRecord::new(session_id(self.sessions_started), caller.clone(), access);
        let display = DisplayFacts {
            record: DisplayRecord::default(),
            attended: screen != Screen::Unattended,
            monitors: self.layout.monitors(),
            needs_system_dialog: screen == Screen::WithSystemDialog,
        };
        let id = self.rules.handle_attach(self.now, self.now, record, display).map_err(reason)?;
        self.check_no_tombstone_covers(caller);
        let blocks_display =
            |record: &SessionRecord| record.is_attached_here() && record.state == SessionState::Quarantined;
        assert!(!self.stored_sessions.values().any(blocks_display), "a quarantined display was attached");
        if id == session_id(self.sessions_started) {
            assert!(!caller_is_hub(caller) || screen != Screen::Unattended, "an unattended display was lent");
            self.sessions_started += 1;
        }
        Ok(())
    }

    /// Whether a click from this source should be taken for the person's. It does not ask the rules.
    pub(super) fn is_persons_click(&self, source: ClickSource) -> bool {
        match source {
            ClickSource::Person => true,
            ClickSource::Uncertain => !self.acts.keys().any(|session| self.record(*session).is_attached()),
            ClickSource::Synthetic | ClickSource::Grabbed => false,
        }
    }

    /// Clicks one of a session's buttons.
    pub(super) fn click(
        &mut self,
        session: usize,
        button: Button,
        source: ClickSource,
    ) -> Result<(), Reason> {
        let id = session_id(session);
        let panel_button = match button {
            Button::Answer(answer) => PanelButton::Answer(answer),
            Button::Monitor(index) => {
                PanelButton::Monitor(self.layout.monitors().get(index).ok_or(Reason::NotFound)?.clone())
            }
            Button::Pause => PanelButton::Pause,
            Button::Stop => PanelButton::Stop,
        };
        if button == Button::Answer(ConsentAnswer::AllowViewing)
            && self.is_persons_click(source)
            && self.rules.consent(&id).is_some()
        {
            self.allowed_in_prompt.insert(id.clone());
        }
        let source = if self.bug == Some(Bug::TrustsEveryClick) { ClickSource::Person } else { source };
        self.rules.handle_panel_click(self.now, &id, &panel_button, source);
        if button == Button::Stop {
            assert!(
                !self.rules.record(&id).is_some_and(SessionRecord::is_open),
                "a click on Stop was ignored"
            );
        }
        Ok(())
    }

    /// Rearranges the monitors under every session on the screen.
    pub(super) fn change_monitors(&mut self, layout: Layout) {
        if std::mem::replace(&mut self.layout, layout) == layout || self.bug == Some(Bug::HidesMonitorChanges)
        {
            return;
        }
        for record in self.stored_sessions.values() {
            if record.is_attached_here() && record.is_open() {
                self.rules.handle_topology_change(&record.id, &layout.monitors());
            }
        }
    }

    /// Reports the person's own input: a press in `window`, or else motion.
    pub(super) fn user_input(&mut self, window: Option<u64>) {
        self.rules.handle_user_input(window);
        for act in self.acts.values() {
            let is_disturbed = act
                .holds
                .is_some_and(|held| held == Resource::Desktop || Some(held) == window.map(Resource::Window));
            assert!(!is_disturbed || self.rules.check(act.lease).is_err(), "the person did not come first");
        }
    }
}

/// Whether the call came through a hub.
fn caller_is_hub(caller: &Caller) -> bool {
    matches!(caller.origin, handrail_core::Origin::Hub(_))
}
