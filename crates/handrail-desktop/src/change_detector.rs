//! Finding out what was drawn by comparing pictures, where the system does not say.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::{Deadline, Frame, Rect};

/// A change since a sample that is older than this may be long past.
const STALE: Duration = Duration::from_millis(250);
const FRAME: Duration = Duration::from_millis(16);
/// A caret blinks for ever.
const WIDEST_CARET: i32 = 6;
const CHANGES_KEPT: usize = 16;

#[derive(Default)]
pub struct ChangeDetector {
    last: Option<(Instant, Frame)>,
    changes: VecDeque<(Instant, Rect)>,
    revision: u64,
}

impl ChangeDetector {
    /// As [`crate::Screen::drawn_since`]. `take` pictures the active window.
    pub fn drawn_since(
        &mut self,
        since: Instant,
        mut take: impl FnMut() -> Option<Frame>,
    ) -> Vec<(Instant, Rect)> {
        if self.last.as_ref().is_none_or(|(taken, _)| taken.elapsed() > STALE) {
            self.last = take().map(|frame| (Instant::now(), frame));
            std::thread::sleep(FRAME);
        }
        // Timed by its end, so that settling always waits for one more sample after a change.
        let (frame, taken) = (take(), Instant::now());
        let earlier = std::mem::replace(&mut self.last, frame.map(|frame| (taken, frame)));
        if let Some(area) =
            earlier.zip(self.last.as_ref()).and_then(|((_, old), (_, new))| difference(&old, new))
        {
            self.changes.drain(..self.changes.len().saturating_sub(CHANGES_KEPT));
            self.changes.push_back((taken, area));
            self.revision += 1;
        }
        self.changes.iter().filter(|(at, _)| *at >= since).copied().collect()
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// With no event to wait for, the caller looks again a frame later.
    pub fn wait_for_change(deadline: &Deadline) {
        deadline.sleep(FRAME);
    }
}

fn difference(old: &Frame, new: &Frame) -> Option<Rect> {
    if old.area != new.area {
        return Some(old.area.union(new.area));
    }
    let row = new.area.width.max(1) as usize * 4;
    let rows = old
        .pixels
        .chunks(row)
        .zip(new.pixels.chunks(row))
        .zip(new.area.y..)
        .filter(|((old, new), _)| old != new);
    let changed = rows.filter_map(|((old, now), y)| {
        let differs = || old.iter().zip(now).map(|(old, now)| old != now);
        let [first, last] =
            [differs().position(|it| it)?, differs().rposition(|it| it)?].map(|byte| byte as i32 / 4);
        Some(Rect::new(new.area.x + first, y, last - first + 1, 1))
    });
    changed.reduce(Rect::union).filter(|area| area.width > WIDEST_CARET)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_is_the_box_around_what_changed_unless_that_is_a_caret() {
        let area = Rect::new(-20, 10, 40, 30);
        let with = |patch: Rect| {
            let mut frame = Frame::black(area);
            frame.paste_within(&Frame { area, pixels: vec![255; 40 * 30 * 4] }, patch);
            difference(&Frame::black(area), &frame)
        };
        assert_eq!(with(Rect::new(-5, 12, 10, 4)), Some(Rect::new(-5, 12, 10, 4)));
        assert_eq!(with(Rect::new(0, 12, 2, 18)), None);
        assert_eq!(with(Rect::default()), None);
    }

    #[test]
    fn a_screen_that_keeps_changing_is_news_and_a_still_one_is_not() {
        let (area, began, mut shade) = (Rect::new(0, 0, 8, 1), Instant::now(), 0);
        let mut change_detector = ChangeDetector::default();
        assert_eq!(change_detector.drawn_since(began, || Some(Frame::black(area))), []);
        let fading = || {
            shade += 1;
            Some(Frame { area, pixels: vec![shade; 32] })
        };
        assert_eq!((change_detector.drawn_since(began, fading).len(), change_detector.revision()), (1, 1));
    }
}
