//! Waits for the screen to show the result of some input.

use std::time::{Duration, Instant};

use handrail_desktop::{Deadline, DrainStatus, Point, Rect, Result, Screen, WindowKey};

/// How long to wait for the first frame after an application has answered a ping.
const FIRST_FRAME: Duration = Duration::from_millis(30);
/// How long to wait for a further frame. It is longer than the gap between two frames at 60 Hz.
const NEXT_FRAME: Duration = Duration::from_millis(18);
/// How long to wait for any frame of a web page, which other processes draw than the one that answers the ping.
const PAGE_FRAME: Duration = Duration::from_millis(40);
/// Drawing that has gone on for this long, in at least [`ANIMATION_FRAMES`] frames, is an animation.
const ANIMATION_TIME: Duration = Duration::from_millis(60);
/// The fewest frames that an animation has.
const ANIMATION_FRAMES: usize = 4;
/// How long to wait for a further frame of an animation. As one eases out, it takes several frames to move by a pixel.
const EASING_FRAME: Duration = Duration::from_millis(70);
/// The longest wait for drawing to stop. A spinner never does.
const MAX_SETTLING_TIME: Duration = Duration::from_secs(1);
/// The largest area that is taken for a button. Themes fade a clicked one for 200 ms, which is not worth waiting for.
const LARGEST_BUTTON: [i32; 2] = [400, 80];

/// A wait for the screen to stop changing after some input.
#[derive(Clone)]
pub(crate) struct Settling {
    deadline: Deadline,
    /// When the application had handled its input. `None` if it did not in time.
    handled: Option<Instant>,
    /// The window that had the focus.
    active: Option<WindowKey>,
    pointer: Option<Point>,
    shows_page: bool,
}

/// Whether nothing has been drawn for the length of a frame.
pub(crate) fn is_still(screen: &dyn Screen) -> bool {
    Instant::now().checked_sub(FIRST_FRAME).is_some_and(|since| screen.drawn_since(since).is_empty())
}

impl Settling {
    /// Waits until the active application has handled its input, and has drawn a frame if it is going to.
    pub fn begin(screen: &dyn Screen, deadline: &Deadline, shows_page: bool) -> Result<Self> {
        let deadline = deadline.limited_to(MAX_SETTLING_TIME);
        let layout = screen.layout()?;
        let mut handled = None;
        if screen.drain(layout.active, &deadline)? != DrainStatus::Pending {
            let now = Instant::now();
            wait_for_drawing(screen, now, &deadline.limited_to(NEXT_FRAME));
            handled = Some(now);
        }
        Ok(Self { deadline, handled, active: layout.active, pointer: layout.cursor, shows_page })
    }

    /// Waits for the drawing to stop. Returns false if it did not in time.
    pub fn finish(&self, screen: &dyn Screen) -> bool {
        let Some(handled) = self.handled else { return false };
        loop {
            let last_change = self.last_change(screen);
            let quiet_at = match last_change {
                Some(change) if self.is_animation(screen, handled) => change + EASING_FRAME,
                change if self.shows_page => change.unwrap_or(handled) + PAGE_FRAME,
                Some(change) => change + NEXT_FRAME,
                None => handled + FIRST_FRAME,
            };
            if let Some(rest) = quiet_at.checked_duration_since(Instant::now()) {
                if !self.deadline.sleep(rest) {
                    return false;
                }
                continue;
            }
            // An application that is in the middle of a slow frame has drawn it by the time that it answers.
            if !matches!(
                screen.drain(self.active, &self.deadline),
                Ok(DrainStatus::Handled | DrainStatus::Unsupported)
            ) {
                return false;
            }
            if self.last_change(screen) == last_change {
                return true;
            }
        }
    }

    /// Returns when something was last drawn, not counting further frames of a fading button.
    pub fn last_change(&self, screen: &dyn Screen) -> Option<Instant> {
        let drawn = screen.drawn_since(self.handled?);
        let (when, _) = drawn.iter().rfind(|(_, area)| !self.is_button_fade(*area)).or(drawn.first())?;
        Some(*when)
    }

    /// Whether what has been drawn since that moment is an animation, other than a fading button.
    fn is_animation(&self, screen: &dyn Screen, since: Instant) -> bool {
        let mut frames = screen.drawn_since(since);
        frames.retain(|(_, area)| !self.is_button_fade(*area));
        frames.len() >= ANIMATION_FRAMES && frames[frames.len() - 1].0 - frames[0].0 >= ANIMATION_TIME
    }

    /// Whether drawing in this area is probably the button under the pointer, fading.
    fn is_button_fade(&self, area: Rect) -> bool {
        let [width, height] = LARGEST_BUTTON;
        let is_under_pointer = self.pointer.is_some_and(|pointer| area.contains(pointer));
        !self.shows_page && is_under_pointer && area.width <= width && area.height <= height
    }
}

/// Waits until something has been drawn since that moment, or the deadline expires.
fn wait_for_drawing(screen: &dyn Screen, since: Instant, deadline: &Deadline) {
    while !deadline.has_expired() {
        let revision = screen.revision();
        if !screen.drawn_since(since).is_empty() {
            return;
        }
        screen.wait_for_change(revision, deadline);
    }
}
