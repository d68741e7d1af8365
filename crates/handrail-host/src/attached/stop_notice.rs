//! After a Stop, a card on the screen lets the owner allow that client to ask again, with no terminal.
//!
//! It shows only while the display has no session, on connections of its own. It can neither see nor act.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use handrail_core::{ClickSource, PanelButton};
use handrail_desktop::{Connections, Deadline, DisplayAddress, Platform, Result, SeatEvent};
use handrail_indicator::{HitArea, Requester, stopped_client_card};
use handrail_os::{random_id, threads};
use parking_lot::Mutex;

use super::display::CONNECT_TIMEOUT;
use super::panel::{Panel, PanelTarget};
use super::presence::click_source;
use crate::coordinator::Coordinator;

/// How long after a Stop its card stays, if the owner leaves it alone.
const SHOWING_TIME: Duration = Duration::from_secs(10 * 60);
/// The most cards that show. An older one gives way to a newer.
const MAX_CARDS: usize = 3;
/// How often the panel is looked after.
const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// The clients that have been stopped lately, and the thread that shows their cards.
pub(super) struct StopNotice {
    coordinator: Arc<Coordinator>,
    platform: Arc<dyn Platform>,
    stopped: Mutex<Vec<(Requester, Instant)>>,
    /// Asks the thread that is showing the cards to end, and closes when it has.
    showing: Mutex<Option<(Arc<AtomicBool>, mpsc::Receiver<()>)>>,
}

impl StopNotice {
    /// Makes a notice that has no cards.
    pub fn new(coordinator: Arc<Coordinator>, platform: Arc<dyn Platform>) -> Self {
        Self { coordinator, platform, stopped: Mutex::default(), showing: Mutex::default() }
    }

    /// Notes a session that has left the display. It gets a card only if its client is stopped.
    pub fn add(&self, requester: Requester) {
        self.stopped.lock().insert(0, (requester, Instant::now()));
    }

    /// Shows the cards, if there are any, on a display that has just closed.
    pub fn show(self: &Arc<Self>, address: DisplayAddress, has_uncertain_clicks: bool) {
        self.hide();
        if self.current().is_empty() {
            return;
        }
        let is_hidden = Arc::new(AtomicBool::new(false));
        let (running, ended) = mpsc::channel::<()>();
        *self.showing.lock() = Some((is_hidden.clone(), ended));
        let notice = self.clone();
        // Without a thread there is no card, and `handrail resume` still works.
        let _ = threads::spawn(move || {
            if let Err(refusal) = notice.run(&address, has_uncertain_clicks, &is_hidden) {
                tracing::info!("the card for a stopped client cannot be shown: {}", refusal.log_text());
            }
            drop(running);
        });
    }

    /// Takes the cards off the screen, because a session's own panel is about to show.
    pub fn hide(&self) {
        if let Some((is_hidden, ended)) = self.showing.lock().take() {
            is_hidden.store(true, Ordering::Relaxed);
            // A display that does not answer must not hold up the session, which is refused for that anyway.
            let _ = ended.recv_timeout(CONNECT_TIMEOUT);
        }
    }

    /// Forgets the clients that need no card any more, and returns the others.
    fn current(&self) -> Vec<Requester> {
        let mut stopped = self.stopped.lock();
        stopped.retain(|(requester, at)| {
            at.elapsed() < SHOWING_TIME
                && self.coordinator.read(|rules| rules.is_client_stopped(&requester.session))
        });
        stopped.truncate(MAX_CARDS);
        stopped.iter().map(|(requester, _)| requester.clone()).collect()
    }

    /// Shows the cards until none is left, or until they are to be hidden.
    fn run(
        &self,
        address: &DisplayAddress,
        has_uncertain_clicks: bool,
        is_hidden: &AtomicBool,
    ) -> Result<()> {
        let (sender, events) = mpsc::channel();
        // Events that come after the cards have gone are of no use.
        let on_event = Box::new(move |event| _ = sender.send(event));
        let Connections { seat, accessibility, .. } = self.platform.connect(
            address,
            &random_id("x", 16),
            on_event,
            &Deadline::after(CONNECT_TIMEOUT),
        )?;
        let mut panel = Panel::new()?;
        let buttons = Mutex::new(Vec::new());
        let target = PanelTarget {
            seat: &*seat,
            accessibility: &*accessibility,
            set_buttons: &|hits| *buttons.lock() = hits,
        };
        while !is_hidden.load(Ordering::Relaxed) {
            let cards: Vec<_> = self.current().iter().map(stopped_client_card).collect();
            if cards.is_empty() {
                break;
            }
            let is_locked =
                seat.is_locked()? || accessibility.shell_is_locked(&Deadline::after(POLL_INTERVAL));
            panel.update(&target, cards, seat.topology()?, is_locked)?;
            let deadline = Deadline::after(POLL_INTERVAL);
            while let Ok(event) = events.recv_timeout(deadline.at.saturating_duration_since(Instant::now())) {
                match event {
                    SeatEvent::PanelClicked { at, by_person } => {
                        let hit = buttons.lock().iter().find(|hit| hit.area.contains(at)).cloned();
                        self.on_click(hit, click_source(by_person, has_uncertain_clicks));
                    }
                    SeatEvent::PanelLost | SeatEvent::DisplayLost => self.stopped.lock().clear(),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Carries out a click on the panel, if it was on a button.
    fn on_click(&self, hit: Option<HitArea>, source: ClickSource) {
        let Some(HitArea { session, button, .. }) = hit else { return };
        if button == PanelButton::Dismiss {
            self.stopped.lock().retain(|(requester, _)| requester.session != session);
        }
        self.coordinator.decide(|rules, now| rules.handle_panel_click(now, &session, &button, source));
    }
}
