//! Moves, clicks, scrolls and drags.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use handrail_contract::{Key, Reason};
use handrail_desktop::{InputCode, Point, Result, Wheel};

use crate::injector::Injector;
use crate::protocol::{Gesture, PointerSpot};

/// A drag reports its place about as often as a mouse does.
const MOTION_INTERVAL: Duration = Duration::from_millis(8);
/// Toolkits need a few motions to tell a drag from a click.
const FEWEST_MOTIONS: usize = 8;

impl Injector<'_> {
    pub(crate) fn point(&mut self, spot: PointerSpot, modifiers: &[Key], gesture: &Gesture) -> Result<()> {
        self.window = spot.window;
        if !modifiers.is_empty() {
            self.input.load_keymap()?;
        }
        let modifiers = self.controls_for(modifiers, &HashMap::new())?;
        match *gesture {
            Gesture::Move => self.at(spot, |_| Ok(())),
            Gesture::Click { button, count } => {
                self.tap(spot, &modifiers, std::iter::repeat_n(InputCode::Button(button), count as usize))
            }
            Gesture::Scroll { dx, dy } => {
                let turns = |clicks: i32, back, forth| {
                    std::iter::repeat_n(
                        InputCode::Wheel(if clicks < 0 { back } else { forth }),
                        clicks.unsigned_abs() as usize,
                    )
                };
                self.tap(
                    spot,
                    &modifiers,
                    turns(dy, Wheel::Up, Wheel::Down).chain(turns(dx, Wheel::Left, Wheel::Right)),
                )
            }
            Gesture::Drag { button, ref through, time } => {
                let held = [&modifiers[..], &[InputCode::Button(button)]].concat();
                self.at(spot, |injector| injector.press(&held))?;
                self.wait_for_app()?;
                self.travel(&motions(spot.point, through, time), time)?;
                self.wait_for_app()?;
                self.release(&held)
            }
        }
    }

    /// Goes to the spot and runs `send` there, if what was aimed at is still under it.
    fn at(&mut self, spot: PointerSpot, send: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.exclusively(|injector| {
            let found = injector.input.surface_at(spot.point)?;
            if found != spot.surface {
                let moved = found.map(|it| it.handle) == spot.surface.map(|it| it.handle) || found.is_none();
                return Err(if moved { Reason::TargetChanged } else { Reason::TargetOccluded }.into());
            }
            injector.commit_to(&[])?;
            injector.input.move_to(spot.point)?;
            if injector.input.is_intercepted(spot.point)? {
                return Err(
                    Reason::TargetOccluded.because("a notification or another window's menu is in the way")
                );
            }
            send(injector)
        })
    }

    fn tap(
        &mut self,
        spot: PointerSpot,
        modifiers: &[InputCode],
        taps: impl Iterator<Item = InputCode>,
    ) -> Result<()> {
        for (index, tap) in taps.enumerate() {
            self.at(spot, |injector| {
                injector.press(&[if index == 0 { modifiers } else { &[] }, &[tap]].concat())?;
                injector.release(&[tap])
            })?;
            // The window manager holds a click and replays it, and the modifiers must outlast that.
            // The clicks of a double click do not wait for the application, which would time them apart.
            match tap {
                InputCode::Wheel(_) => self.wait_for_app()?,
                _ => self.input.drain(None, &self.deadline.limited_to(Duration::from_secs(1)))?,
            };
        }
        self.release(modifiers)
    }

    fn travel(&mut self, motions: &[Point], time: Duration) -> Result<()> {
        let start = Instant::now();
        for (index, point) in motions.iter().enumerate() {
            let due = start + time.mul_f64((index + 1) as f64 / motions.len() as f64);
            self.deadline.sleep(due.saturating_duration_since(Instant::now()));
            self.check_fence()?;
            self.input.move_to(*point)?;
            self.input.flush()?;
        }
        Ok(())
    }
}

/// Every point of the path, with more on the straight lines between them.
fn motions(start: Point, through: &[Point], time: Duration) -> Vec<Point> {
    let wanted = (time.div_duration_f64(MOTION_INTERVAL) as usize).max(FEWEST_MOTIONS);
    let per_leg = wanted.div_ceil(through.len().max(1)) as i32;
    let legs = std::iter::once(&start).chain(through).zip(through);
    let along = |from: i32, to: i32, step: i32| from + (to - from) * step / per_leg;
    legs.flat_map(|(from, to)| {
        (1..=per_leg).map(move |step| Point { x: along(from.x, to.x, step), y: along(from.y, to.y, step) })
    })
    .collect()
}
