//! The pointer and the keyboard, through real guardians, and the proof of their release.

use std::time::Duration;

use handrail_contract::{Button, Key, NamedKey, Reason};
use handrail_desktop::{Point, Rect, SeatEvent, WindowKey};
use handrail_guardian::ledger::Ledger;
use handrail_guardian::protocol::{Command, Gesture, Job, Notice, PointerSpot, Report};

use crate::Finding;
use crate::child::Child;
use crate::scratch::Event;
use crate::semantic::NOTE;
use crate::stage::{Stage, in_words, require};

const TYPED: &str = " Aa1!é你😀";

struct Guardian {
    child: Child<Notice>,
    has_heard_person: bool,
}

impl Guardian {
    /// Each has the ledger of those before it.
    fn start(stage: &Stage) -> Result<Self, String> {
        let ledger = stage.folder.path().join("ledger");
        if !ledger.exists() {
            Ledger::create(&ledger).map_err(|error| format!("the ledger: {error}"))?;
        }
        let mut guardian = Self {
            child: Child::start(stage.platform.guardian(&stage.display, &ledger))?,
            has_heard_person: false,
        };
        guardian.child.tell(&Command::Inspect { number: 0 });
        let is_clean = matches!(guardian.answer(), Some(Notice::Inspected(_, findings)) if findings.released == Some(true));
        require(is_clean, "a new guardian cannot show that nothing is held").map(|()| guardian)
    }

    fn begin(&mut self, job: Job) {
        self.child.tell(&Command::Run { lease: 1, number: 1, job });
    }

    fn answer(&mut self) -> Option<Notice> {
        std::iter::from_fn(|| self.child.next()).find(|notice| {
            let is_person = matches!(notice, Notice::PersonActive);
            self.has_heard_person |= is_person;
            !is_person
        })
    }

    fn finish(&mut self) -> Result<Report, String> {
        match self.answer() {
            Some(Notice::Finished(_, report)) if report.released => Ok(report),
            _ => Err("the release was not confirmed".into()),
        }
    }

    fn run(&mut self, job: Job) -> Result<Report, String> {
        self.begin(job);
        self.finish()
    }

    /// Returns once the window says that it is held, and the system too where it tells.
    fn begin_shift_drag(&mut self, stage: &Stage) -> Result<(), String> {
        let from = stage.bare_spot()?;
        let drag = Gesture::Drag {
            button: Button::Left,
            through: vec![Point { x: from.x + 60, ..from }],
            time: Duration::from_secs(10),
        };
        self.begin(Job::Pointer {
            spot: spot(stage, from)?,
            modifiers: vec![Key::Named(NamedKey::Shift)],
            gesture: drag,
        });
        stage.hear(Event::Down, "the window did not get the drag")?;
        stage.until("the system does not say that the drag is held", || {
            (stage.seat.secrets().input || stage.seat.held_input().ok()?.synthetic).then_some(())
        })
    }
}

fn spot(stage: &Stage, point: Point) -> Result<PointerSpot, String> {
    stage.window().map(|window| PointerSpot {
        point,
        surface: Some(window.surface),
        window: Some(window.key),
    })
}

fn click(spot: PointerSpot) -> Job {
    Job::Pointer { spot, modifiers: Vec::new(), gesture: Gesture::Click { button: Button::Left, count: 1 } }
}

fn check_let_go(stage: &Stage) -> Result<(), String> {
    stage.hear(Event::Up, "the window still has the button down")?;
    require(
        stage.seat.held_input().map_err(in_words)? == Default::default(),
        "the system says that something is still held",
    )
}

pub(crate) fn typing(stage: &mut Stage) -> Finding {
    let (mut guardian, window) = (Guardian::start(stage)?, stage.window()?.key);
    let field = stage.note()?.bounds.ok_or("the field has no place")?.centre();
    let keys = [Key::Named(NamedKey::End)].into_iter().chain(TYPED.chars().map(Key::Char)).collect();
    stage.seat_events.try_iter().for_each(drop);
    for job in [click(spot(stage, field)?), Job::Type { window, keys }] {
        guardian.run(job)?.failure.map(in_words).map_or(Ok(()), Err)?;
    }
    stage.hear(Event::Text(format!("{NOTE}{TYPED}")), "the field did not get exactly what was typed")?;
    require(
        !guardian.has_heard_person && !stage.seat_events.try_iter().any(|it| it == SeatEvent::PersonActive),
        "our input was taken for yours, or you were at work too",
    )?;
    Ok("it arrives exactly, and is not taken for the person's")
}

/// That nothing arrived shows in the next check, whose first event must be its own.
pub(crate) fn aim(stage: &mut Stage) -> Finding {
    let (mut guardian, window) = (Guardian::start(stage)?, stage.window()?);
    let elsewhere = WindowKey { handle: stage.seat.panel(), ..window.key };
    let mut moved = spot(stage, stage.bare_spot()?)?;
    moved.surface.iter_mut().for_each(|surface| surface.frame.x += 1);
    let astray = [
        (Job::Type { window: elsewhere, keys: vec![Key::Char('x')] }, Reason::FocusChanged),
        (click(moved), Reason::TargetChanged),
    ];
    for (job, reason) in astray {
        let report = guardian.run(job)?;
        require(
            !report.dispatched && report.failure.is_some_and(|it| it.reason == reason),
            "input was sent though its aim had changed",
        )?;
    }
    Ok("nothing is sent once the focus or the window has moved")
}

pub(crate) fn stop(stage: &mut Stage) -> Finding {
    let mut guardian = Guardian::start(stage)?;
    guardian.begin_shift_drag(stage)?;
    guardian.child.tell(&Command::Revoke { lease: 1 });
    guardian.finish().and_then(|_| check_let_go(stage))?;
    Ok("a drag that is fenced lets go, and that is read back")
}

pub(crate) fn crash(stage: &mut Stage) -> Finding {
    let mut guardian = Guardian::start(stage)?;
    guardian.begin_shift_drag(stage)?;
    let process = &mut guardian.child.process;
    let killed = process.kill().and_then(|()| process.wait());
    // Whatever came of that, a successor lets go.
    Guardian::start(stage).and_then(|_| check_let_go(stage))?;
    killed.map_err(|error| format!("the guardian could not be ended: {error}"))?;
    Ok("what a killed guardian held, its successor releases, and that is read back")
}

pub(crate) fn place_and_close(stage: &mut Stage) -> Finding {
    let window = stage.window()?;
    let Rect { x, y, width, height } = window.surface.frame;
    // A tiled window fills the screen already.
    let by = if height * 2 > stage.screen.layout().map_err(in_words)?.screen.height { -60 } else { 60 };
    let frame = Rect::new(x + 30, y + 30, width + by, height + by);
    stage.screen.place(&window, frame).map_err(in_words)?;
    stage.until("the window did not take its new place", || {
        (stage.look()?.1.surface.frame == frame).then_some(())
    })?;
    stage.screen.close(&window).map_err(in_words)?;
    stage.until("the window did not close", || stage.look().is_none().then_some(()))?;
    Ok("the window moves, changes size and closes")
}
