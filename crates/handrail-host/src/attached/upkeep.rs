//! The thread that follows the lock screen, sleep and the monitors, and keeps the panel up to date and on top.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use handrail_contract::{Access, Reason, SessionState};
use handrail_core::{Consent, Rules, SessionId};
use handrail_desktop::{Deadline, Rect, Result};
use handrail_indicator::{Card, ScreenFacts, arrange, cards_for};
use handrail_os::lifetime::time_awake;

use super::blind_spots::BlindSpots;
use super::display::AttachedDisplay;
use super::panel::{Panel, PanelTarget};

/// How often the display is asked, because a frozen server and a shell's lock screen send no event.
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// Where the pointer's position is unknown, it is taken to be near the panel for this long after the person's input.
const NEAR_POINTER_TIME: Duration = Duration::from_secs(3);
/// The least time between two restarts of a guardian that keeps failing.
const RESTART_INTERVAL: Duration = Duration::from_secs(5);
/// The computer has slept if the wall clock has gained this much on the clock that stops during sleep.
const SLEEP_THRESHOLD: Duration = Duration::from_secs(3);

/// Starts the display's upkeep thread, which ends when the display closes. An unattended display has no panel.
pub(super) fn start(display: Arc<AttachedDisplay>, panel: Option<Panel>) -> Result<()> {
    let upkeep = Upkeep {
        display,
        panel,
        wanted_cards: Vec::new(),
        outline: None,
        blind_spots: BlindSpots::default(),
        last_restart: None,
        awake_time: time_awake(),
        wall_time: SystemTime::now(),
        is_failing: false,
    };
    handrail_os::threads::spawn_essential(move || upkeep.run())
        .map_err(|error| Reason::ResourceExhausted.caused_by(error))
}

/// The state of the upkeep thread.
struct Upkeep {
    display: Arc<AttachedDisplay>,
    panel: Option<Panel>,
    /// The sessions' cards as they were last worked out, before they were arranged.
    wanted_cards: Vec<Card>,
    /// The area that is outlined now.
    outline: Option<Rect>,
    blind_spots: BlindSpots,
    last_restart: Option<Instant>,
    /// The two clocks, as they were last read.
    awake_time: Duration,
    wall_time: SystemTime,
    /// The display did not answer last time, and that has been logged.
    is_failing: bool,
}

impl Upkeep {
    /// Looks after the display until it closes.
    fn run(mut self) {
        while !self.display.is_closed() {
            self.display.coordinator.apply_stop_marks();
            self.pause_after_sleep();
            self.keep_guardian_running();
            self.open_system_dialog_if_awaited();
            match self.refresh() {
                Ok(()) => self.is_failing = false,
                Err(refusal) => {
                    self.display.presence.pause_all(Reason::CaptureLost);
                    if !self.is_failing {
                        tracing::warn!("the owner's display does not answer: {}", refusal.log_text());
                    }
                    self.is_failing = true;
                    std::thread::sleep(POLL_INTERVAL);
                }
            }
            self.wait_for_change();
        }
    }

    /// Pauses the sessions if the computer has slept since the last time.
    fn pause_after_sleep(&mut self) {
        let last_awake = std::mem::replace(&mut self.awake_time, time_awake());
        let last_wall = std::mem::replace(&mut self.wall_time, SystemTime::now());
        let wall_elapsed = last_wall.elapsed().unwrap_or_default();
        if wall_elapsed > time_awake().saturating_sub(last_awake) + SLEEP_THRESHOLD {
            self.display.presence.pause_all(Reason::ScreenLocked);
        }
    }

    /// Restarts a lost guardian at once where only the guardian detects the person's input, as on Wayland.
    fn keep_guardian_running(&mut self) {
        let is_too_soon = self.last_restart.is_some_and(|restart| restart.elapsed() <= RESTART_INTERVAL);
        if !self.display.capabilities.identifies_input
            && !is_too_soon
            && self.display.guardian.restart_if_gone()
        {
            self.last_restart = Some(Instant::now());
        }
    }

    /// Opens the system's screen-sharing dialog once the owner has allowed viewing in Handrail's own prompt.
    fn open_system_dialog_if_awaited(&self) {
        let sessions = self.display.presence.sessions();
        let is_awaited = self.display.coordinator.read(|rules| {
            sessions.iter().filter_map(|id| rules.consent(id)).any(|consent| consent.awaits_system_dialog)
        });
        if is_awaited {
            self.display.presence.note_dialog_opened();
            self.display.seat.open_sharing_dialog();
        }
    }

    /// Checks for a lock or changed monitors, and brings the panel and the outline up to date.
    fn refresh(&mut self) -> Result<()> {
        let display = self.display.clone();
        let is_locked = display.refresh()?;
        if self.panel.is_none() {
            return Ok(());
        }
        if self.any_active_session(|consent| consent.wanted == Access::Full) {
            self.blind_spots.refresh(&display)?;
        }
        let mut outline = display.presence.outline();
        if outline.is_some() && !self.any_active_session(|consent| consent.needs_person) {
            outline = None;
        }
        if outline != self.outline {
            display.seat.show_outline(outline)?;
            self.outline = outline;
        }

        self.wanted_cards = display.coordinator.read(|rules| self.current_cards(rules));
        let Some(panel) = &mut self.panel else { return Ok(()) };
        let cards = arrange(panel.cards(), self.wanted_cards.clone(), || is_pointer_near_panel(&display));
        let target = PanelTarget {
            seat: &*display.seat,
            accessibility: &*display.accessibility,
            set_buttons: &|buttons| display.presence.set_buttons(buttons),
        };
        panel.update(&target, cards, display.topology(), is_locked)?;
        // Each picture and each step checks this for itself, but a step can be long.
        if display.coordinator.read(Rules::is_sending_on_display) {
            display.pause_if_panel_is_hidden()?;
        }
        Ok(())
    }

    /// Whether the consent of any active session on the display meets a condition.
    fn any_active_session(&self, condition: impl Fn(&Consent) -> bool) -> bool {
        let sessions = self.display.presence.sessions();
        self.display.coordinator.read(|rules| {
            let is_active =
                |id: &&SessionId| rules.record(id).is_some_and(|record| record.state == SessionState::Active);
            sessions.iter().filter(is_active).filter_map(|id| rules.consent(id)).any(&condition)
        })
    }

    /// Waits until the panel is out of date, the screen has changed, or it is time to poll.
    fn wait_for_change(&self) {
        let display = &*self.display;
        display.coordinator.wait_until(&Deadline::after(POLL_INTERVAL), |rules| {
            let is_outdated = self.panel.is_some() && self.current_cards(rules) != self.wanted_cards;
            let has_changed = display.presence.take_has_changed();
            is_outdated || has_changed || display.is_closed()
        });
    }

    /// Returns the cards that the display's sessions should have now.
    fn current_cards(&self, rules: &Rules) -> Vec<Card> {
        let display = &*self.display;
        let now = display.coordinator.now();
        let monitors = display.topology().monitors;
        let screen = ScreenFacts {
            monitors: &monitors,
            capabilities: &display.capabilities,
            blind_apps: &self.blind_spots.apps,
        };
        display
            .presence
            .requesters()
            .iter()
            .flat_map(|requester| cards_for(rules, now, requester, screen))
            .collect()
    }
}

/// Whether the pointer is, or may be, on the panel.
fn is_pointer_near_panel(display: &AttachedDisplay) -> bool {
    // A display that does not answer shows no change either.
    let Ok(layout) = display.screen.layout() else { return true };
    match layout.cursor {
        Some(pointer) => {
            layout.surface_at(pointer).is_some_and(|surface| surface.handle == display.seat.panel())
        }
        None => display.presence.was_active_within(NEAR_POINTER_TIME),
    }
}
