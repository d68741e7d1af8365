//! Waiting for the screen to show what came of some input.

use std::time::{Duration, Instant};

use handrail_desktop::{Deadline, DrainStatus, Point, Rect, Screen};

use crate::Result;

/// Longer than the wait from a ping to the paint after it.
const FIRST_FRAME: Duration = Duration::from_millis(30);
/// Longer than the gap between two frames.
const NEXT_FRAME: Duration = Duration::from_millis(18);
/// A page is drawn by other processes than the one that answers the ping.
const PAGE_FRAME: Duration = Duration::from_millis(40);
/// A spinner never stops.
const SETTLING_TIME: Duration = Duration::from_secs(1);
/// Themes fade a clicked button for 200 ms. Nothing larger is taken for one.
const LARGEST_BUTTON: [i32; 2] = [400, 80];

#[derive(Clone)]
pub(crate) struct Settling {
    deadline: Deadline,
    /// When the application had handled its input. `None` if it did not in time.
    handled: Option<Instant>,
    pointer: Option<Point>,
    shows_page: bool,
}

pub(crate) fn is_still(screen: &dyn Screen) -> bool {
    Instant::now().checked_sub(FIRST_FRAME).is_some_and(|lately| screen.drawn_since(lately).is_empty())
}

impl Settling {
    /// Returns once the active application has handled its input, and has drawn a frame if it is going to.
    pub fn begin(screen: &dyn Screen, deadline: &Deadline, shows_page: bool) -> Result<Self> {
        let (deadline, layout) = (deadline.limited_to(SETTLING_TIME), screen.layout()?);
        let handled = (screen.drain(layout.active, &deadline)? != DrainStatus::Pending).then(Instant::now);
        let until_frame = deadline.limited_to(NEXT_FRAME);
        while let (Some(handled), revision) = (handled, screen.revision())
            && screen.drawn_since(handled).is_empty()
            && !until_frame.has_expired()
        {
            screen.wait_for_change(revision, &until_frame);
        }
        Ok(Self { deadline, handled, pointer: layout.cursor, shows_page })
    }

    /// Waits for the drawing to stop. False if it did not.
    pub fn finish(&self, screen: &dyn Screen) -> bool {
        let Some(handled) = self.handled else { return false };
        loop {
            let quiet_at = match (self.last_news(screen), self.shows_page) {
                (news, true) => news.unwrap_or(handled) + PAGE_FRAME,
                (Some(news), false) => news + NEXT_FRAME,
                (None, false) => handled + FIRST_FRAME,
            };
            match quiet_at.checked_duration_since(Instant::now()) {
                None => return true,
                Some(rest) if !self.deadline.sleep(rest) => return false,
                Some(_) => {}
            }
        }
    }

    /// When something was last drawn, other than a further frame of the button under the pointer.
    pub fn last_news(&self, screen: &dyn Screen) -> Option<Instant> {
        let [width, height] = LARGEST_BUTTON;
        let is_fade = |area: Rect| {
            !self.shows_page
                && self.pointer.is_some_and(|at| area.contains(at))
                && area.width <= width
                && area.height <= height
        };
        let drawn = screen.drawn_since(self.handled?);
        drawn.iter().rfind(|(_, area)| !is_fade(*area)).or(drawn.first()).map(|(at, _)| *at)
    }
}
