//! Detects what was drawn by comparing pictures, on systems that do not report it.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::{Deadline, Frame, Rect};

/// An older sample is taken again before comparing, because a change since then may be long past.
const MAX_SAMPLE_AGE: Duration = Duration::from_millis(250);
/// The time between two frames of a screen.
const FRAME_INTERVAL: Duration = Duration::from_millis(16);
/// A change that is no wider is ignored, because a text caret never stops blinking.
const MAX_CARET_WIDTH: i32 = 6;
/// How many earlier changes are remembered.
const CHANGES_KEPT: usize = 16;

/// Finds changes in the active window by comparing each picture of it with the one before.
#[derive(Default)]
pub struct ChangeDetector {
    /// The latest picture, and when it was taken.
    last: Option<(Instant, Frame)>,
    changes: VecDeque<(Instant, Rect)>,
    revision: u64,
}

impl ChangeDetector {
    /// Implements [`crate::Screen::drawn_since`]. `capture` takes a picture of the active window.
    pub fn drawn_since(
        &mut self,
        since: Instant,
        mut capture: impl FnMut() -> Option<Frame>,
    ) -> Vec<(Instant, Rect)> {
        if self.last.as_ref().is_none_or(|(taken, _)| taken.elapsed() > MAX_SAMPLE_AGE) {
            self.last = capture().map(|frame| (Instant::now(), frame));
            std::thread::sleep(FRAME_INTERVAL);
        }
        let frame = capture();
        // A sample is timed by its end, so that settling always waits for one more sample after a change.
        let taken = Instant::now();
        if let (Some((_, old)), Some(new)) = (&self.last, &frame)
            && let Some(area) = changed_area(old, new)
        {
            self.changes.drain(..self.changes.len().saturating_sub(CHANGES_KEPT));
            self.changes.push_back((taken, area));
            self.revision += 1;
        }
        self.last = frame.map(|frame| (taken, frame));
        self.changes.iter().filter(|(at, _)| *at >= since).copied().collect()
    }

    /// Returns how many changes it has found.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Sleeps for one frame. There is no event to wait for, so the caller polls.
    pub fn wait_for_change(deadline: &Deadline) {
        deadline.sleep(FRAME_INTERVAL);
    }
}

/// Returns the box around the pixels that differ, or `None` if there are none or they look like a caret.
fn changed_area(old: &Frame, new: &Frame) -> Option<Rect> {
    if old.area != new.area {
        return Some(old.area.union(new.area));
    }
    let row_bytes = new.area.width.max(1) as usize * 4;
    let row_pairs = old.pixels.chunks(row_bytes).zip(new.pixels.chunks(row_bytes));
    let changed_rows = row_pairs.zip(new.area.y..).filter_map(|((old_row, new_row), y)| {
        let [first, last] = changed_columns(old_row, new_row)?;
        Some(Rect::new(new.area.x + first, y, last - first + 1, 1))
    });
    changed_rows.reduce(Rect::union).filter(|area| area.width > MAX_CARET_WIDTH)
}

/// Returns the first and the last column in which two rows of pixels differ, or `None` if they are equal.
fn changed_columns(old_row: &[u8], new_row: &[u8]) -> Option<[i32; 2]> {
    // Most rows are equal, and comparing them whole is much faster than the search below.
    if old_row == new_row {
        return None;
    }
    let first_byte = old_row.iter().zip(new_row).position(|(old, new)| old != new)?;
    let last_byte = old_row.iter().zip(new_row).rposition(|(old, new)| old != new)?;
    Some([first_byte as i32 / 4, last_byte as i32 / 4])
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
            changed_area(&Frame::black(area), &frame)
        };
        assert_eq!(with(Rect::new(-5, 12, 10, 4)), Some(Rect::new(-5, 12, 10, 4)));
        assert_eq!(with(Rect::new(0, 12, 2, 18)), None);
        assert_eq!(with(Rect::default()), None);
    }

    #[test]
    fn a_screen_that_keeps_changing_is_reported_and_a_still_one_is_not() {
        let area = Rect::new(0, 0, 8, 1);
        let began = Instant::now();
        let mut shade = 0;
        let mut change_detector = ChangeDetector::default();
        assert_eq!(change_detector.drawn_since(began, || Some(Frame::black(area))), []);
        let fading = || {
            shade += 1;
            Some(Frame { area, pixels: vec![shade; 32] })
        };
        assert_eq!((change_detector.drawn_since(began, fading).len(), change_detector.revision()), (1, 1));
    }
}
