//! Follows the lock, sleep and the monitors, and keeps the panel true and on top.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant, SystemTime};

use handrail_contract::Reason;
use handrail_desktop::{Deadline, Monitor, Rect};

use handrail_os::lifetime::time_awake;

use super::cards::{self, Card};
use super::draw::Painter;
use super::station::AttachedDisplay;
use crate::Result;
use crate::coordinator::State;

/// A frozen server and a shell's lock screen send no event.
const POLL_INTERVAL: Duration = Duration::from_millis(250);
const SHELL_PATIENCE: Duration = Duration::from_millis(200);
/// A button that grants something ignores clicks for this long after it appears, so that a click meant for
/// whatever was there cannot land on it.
const ARMING_TIME: Duration = Duration::from_millis(500);
/// For a guardian that cannot start.
const REVIVING_PACE: Duration = Duration::from_secs(5);
/// The wall clock goes on during sleep.
const SLEEP: Duration = Duration::from_secs(3);

impl AttachedDisplay {
    pub fn is_locked(&self) -> Result<bool> {
        Ok(self.seat.is_locked()? || self.accessibility.shell_is_locked(&Deadline::after(SHELL_PATIENCE)))
    }

    /// Fences for a lock or a change of monitors that has not been noticed yet. True if the screen is locked.
    pub fn refresh(&self) -> Result<bool> {
        let is_locked = self.is_locked()?;
        if is_locked {
            self.presence.for_all(|rules, id| rules.handle_pause(id, Reason::ScreenLocked));
        }
        let now = self.seat.topology()?;
        self.presence.coordinator.decide(|rules, _| {
            if std::mem::replace(&mut *self.topology.lock(), now.clone()) == now {
                return;
            }
            for member in self.presence.members.lock().iter() {
                let mut agreed = member.monitors.lock();
                let is_kept =
                    |monitor: &&Monitor| !self.attended || agreed.iter().any(|it| it.name == monitor.name);
                let kept: Vec<Monitor> = now.monitors.iter().filter(is_kept).cloned().collect();
                let was_agreed = |new: &Monitor| {
                    agreed.iter().any(|old| old.area.intersection(new.area) == Some(new.area))
                };
                let shows_more = self.attended && (kept.is_empty() || !kept.iter().all(was_agreed));
                rules.handle_topology_change(&member.session, shows_more);
                *agreed = kept;
            }
        });
        Ok(is_locked)
    }

    pub(super) fn watch(&self, mut painter: Option<Painter>) {
        let (mut shown, mut was_armed, mut questions_since) = (Vec::new(), false, Instant::now());
        let mut revived: Option<Instant> = None;
        let mut clocks = (time_awake(), SystemTime::now());
        while !self.is_closed.load(Ordering::Relaxed) {
            let (awake, wall) = std::mem::replace(&mut clocks, (time_awake(), SystemTime::now()));
            if wall.elapsed().unwrap_or_default() > time_awake().saturating_sub(awake) + SLEEP {
                self.presence.for_all(|rules, id| rules.handle_pause(id, Reason::ScreenLocked));
            }
            // It is the one that hears the person there.
            if self.seat.secrets().input
                && revived.is_none_or(|at| at.elapsed() > REVIVING_PACE)
                && self.guardian.revive()
            {
                revived = Some(Instant::now());
            }
            if self.presence.members.lock().iter().any(|member| member.awaits_system.load(Ordering::Relaxed))
            {
                self.seat.ask_system();
            }
            let topology = self.topology.lock().clone();
            let looked = self.refresh().and_then(|is_locked| {
                let Some(painter) = &mut painter else { return Ok(()) };
                let cards = self.presence.coordinator.look(|state| self.cards(state));
                if is_locked || !cards::ask_the_same(&cards, &shown) {
                    questions_since = Instant::now();
                }
                let is_armed = questions_since.elapsed() >= ARMING_TIME;
                if !cards.is_empty()
                    && (cards != shown || is_armed != was_armed || topology != *self.topology.lock())
                {
                    self.show(painter, &cards, is_armed)?;
                }
                (shown, was_armed) = (cards, is_armed);
                self.seat.stack_panel(!is_locked)
            });
            if looked.is_err() {
                self.presence.for_all(|rules, id| rules.handle_pause(id, Reason::CaptureLost));
                Deadline::after(POLL_INTERVAL).sleep(POLL_INTERVAL);
            }
            self.presence.coordinator.wait_for(&Deadline::after(POLL_INTERVAL), |state| {
                let is_stale = self.attended && self.cards(state) != shown;
                let has_changed = self.presence.has_changed.swap(false, Ordering::Relaxed);
                (is_stale || has_changed || self.is_closed.load(Ordering::Relaxed)).then_some(())
            });
        }
    }

    fn cards(&self, state: &State) -> Vec<Card> {
        let (now, monitors) = (self.presence.coordinator.now(), self.topology.lock().monitors.clone());
        self.presence
            .members
            .lock()
            .iter()
            .flat_map(|member| cards::cards_of(&state.rules, now, member, &monitors, self.seat.secrets()))
            .collect()
    }

    fn show(&self, painter: &mut Painter, cards: &[Card], is_armed: bool) -> Result<()> {
        let topology = self.topology.lock().clone();
        let (mut frame, hits) = painter.paint(cards, is_armed, topology.scale);
        let (home, margin) = (topology.monitors[0].area, (16.0 * topology.scale) as i32);
        frame.area =
            Rect { x: home.right() - frame.area.width - margin, y: home.y + 3 * margin, ..frame.area };
        // Before the pixels, so that a button is never seen before it works.
        *self.presence.hits.lock() = hits;
        self.seat.show_panel(&frame)
    }
}
