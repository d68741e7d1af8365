//! The thread that follows the lock screen, sleep and the monitors, and keeps the panel up to date and on top.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use handrail_contract::Reason;
use handrail_core::Rules;
use handrail_desktop::{Deadline, Result, Topology};
use handrail_indicator::{Card, Painter, cards_for, have_same_questions};
use handrail_os::lifetime::time_awake;

use super::display::AttachedDisplay;

/// How often the display is asked, because a frozen server and a shell's lock screen send no event.
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// How long a button that grants ignores clicks after it appears, so that a click meant for what was there cannot land on it.
const ARMING_DELAY: Duration = Duration::from_millis(500);
/// The least time between two restarts of a guardian that keeps failing.
const RESTART_INTERVAL: Duration = Duration::from_secs(5);
/// The computer has slept if the wall clock has gained this much on the clock that stops during sleep.
const SLEEP_THRESHOLD: Duration = Duration::from_secs(3);

/// Starts the display's upkeep thread, which ends when the display closes. An unattended display has no painter.
pub(super) fn start(display: Arc<AttachedDisplay>, painter: Option<Painter>) -> Result<()> {
    let panel = painter.map(|painter| Panel {
        painter,
        cards: Vec::new(),
        is_armed: false,
        questions_since: Instant::now(),
    });
    let upkeep = Upkeep {
        display,
        panel,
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
    last_restart: Option<Instant>,
    /// The two clocks, as they were last read.
    awake_time: Duration,
    wall_time: SystemTime,
    /// The display did not answer last time, and that has been logged.
    is_failing: bool,
}

/// What the panel shows now.
struct Panel {
    painter: Painter,
    cards: Vec<Card>,
    /// Whether the buttons that grant take clicks.
    is_armed: bool,
    /// When those buttons last appeared or moved.
    questions_since: Instant,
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
            self.display.seat.open_sharing_dialog();
        }
    }

    /// Checks for a lock or changed monitors, and brings the panel up to date.
    fn refresh(&mut self) -> Result<()> {
        let display = &*self.display;
        let earlier_topology = display.topology();
        let is_locked = display.refresh()?;
        let Some(panel) = &mut self.panel else { return Ok(()) };
        let cards = display.coordinator.read(|rules| current_cards(display, rules));
        if is_locked || !have_same_questions(&cards, &panel.cards) {
            panel.questions_since = Instant::now();
        }
        let is_armed = panel.questions_since.elapsed() >= ARMING_DELAY;
        let topology = display.topology();
        let is_outdated = cards != panel.cards || is_armed != panel.is_armed || topology != earlier_topology;
        if is_outdated && !cards.is_empty() {
            show_cards(display, &mut panel.painter, &cards, is_armed, &topology)?;
        }
        panel.cards = cards;
        panel.is_armed = is_armed;
        display.seat.stack_panel(!is_locked)
    }

    /// Waits until the panel is out of date, the screen has changed, or it is time to poll.
    fn wait_for_change(&self) {
        let display = &*self.display;
        display.coordinator.wait_until(&Deadline::after(POLL_INTERVAL), |rules| {
            let is_outdated =
                self.panel.as_ref().is_some_and(|panel| current_cards(display, rules) != panel.cards);
            let has_changed = display.presence.take_has_changed();
            is_outdated || has_changed || display.is_closed()
        });
    }
}

/// Returns the cards that the panel should show now.
fn current_cards(display: &AttachedDisplay, rules: &Rules) -> Vec<Card> {
    let now = display.coordinator.now();
    let monitors = display.topology().monitors;
    let requesters = display.presence.requesters();
    requesters
        .iter()
        .flat_map(|requester| cards_for(rules, now, requester, &monitors, &display.capabilities))
        .collect()
}

/// Draws the cards, and shows them near the top right corner of the primary monitor.
fn show_cards(
    display: &AttachedDisplay,
    painter: &mut Painter,
    cards: &[Card],
    is_armed: bool,
    topology: &Topology,
) -> Result<()> {
    let (mut frame, buttons) = painter.paint(cards, is_armed, topology.scale);
    let primary = topology.monitors[0].area;
    let margin = (16.0 * topology.scale) as i32;
    frame.area.x = primary.right() - frame.area.width - margin;
    frame.area.y = primary.y + 3 * margin;
    // The buttons come before the pixels, so that a button is never seen before it works.
    display.presence.set_buttons(buttons);
    display.seat.show_panel(&frame)
}
