//! Keeps one seat's panel showing a list of cards.

use std::time::{Duration, Instant};

use handrail_desktop::{Accessibility, Result, Seat, Topology};
use handrail_indicator::{Card, HitArea, Painter, first_place, have_same_questions};

/// How long a button that grants ignores clicks after it appears, so that a click meant for what was there cannot land on it.
const ARMING_DELAY: Duration = Duration::from_millis(500);

/// Where a panel is shown and read out, and who learns where its buttons are.
pub(super) struct PanelTarget<'a> {
    pub seat: &'a dyn Seat,
    pub accessibility: &'a dyn Accessibility,
    pub set_buttons: &'a dyn Fn(Vec<HitArea>),
}

/// What a panel shows now.
pub(super) struct Panel {
    painter: Painter,
    cards: Vec<Card>,
    topology: Option<Topology>,
    /// Whether the buttons that grant take clicks.
    is_armed: bool,
    /// When those buttons last appeared or moved.
    questions_since: Instant,
}

impl Panel {
    /// Loads the fonts. It shows nothing yet.
    pub fn new() -> Result<Self> {
        let painter = Painter::new()?;
        Ok(Self {
            painter,
            cards: Vec::new(),
            topology: None,
            is_armed: false,
            questions_since: Instant::now(),
        })
    }

    /// Returns the cards that it shows.
    pub fn cards(&self) -> &[Card] {
        &self.cards
    }

    /// Shows these cards, if anything has changed, and keeps the panel on top unless the screen is locked.
    pub fn update(
        &mut self,
        target: &PanelTarget,
        cards: Vec<Card>,
        topology: Topology,
        is_locked: bool,
    ) -> Result<()> {
        if is_locked || !have_same_questions(&cards, &self.cards) {
            self.questions_since = Instant::now();
        }
        let is_armed = self.questions_since.elapsed() >= ARMING_DELAY;
        let is_outdated =
            cards != self.cards || is_armed != self.is_armed || self.topology.as_ref() != Some(&topology);
        if is_outdated && !cards.is_empty() {
            let mut drawing = self.painter.paint(&cards, is_armed, topology.scale);
            drawing.frame.area =
                drawing.frame.area.moved_by(first_place(&topology, drawing.frame.area.width));
            // The buttons come before the pixels, so that a button is never seen before it works.
            (target.set_buttons)(drawing.hits);
            target.seat.show_panel(&drawing.frame)?;
            if cards != self.cards {
                let is_news = cards.iter().any(|card| card.is_news_after(&self.cards));
                target.accessibility.publish_panel(drawing.frame.area, &drawing.texts, is_news);
            }
        }
        self.cards = cards;
        self.is_armed = is_armed;
        self.topology = Some(topology);
        target.seat.stack_panel(!is_locked)
    }
}
