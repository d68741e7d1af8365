//! A person's live view of an isolated desktop, and their input once they have taken it over.

use std::time::Duration;

use base64::Engine as _;
use handrail_contract::{Access, Action, Observation, Reason, limits};
use handrail_core::plan::{self, Operation, PicturePoint, PointerTarget};
use handrail_desktop::{Layout, Viewport};
use handrail_guardian::protocol::{Gesture, Job, PointerSpot};

use crate::Result;
use crate::batch::keys_of;
use crate::desktop::Desktop;
use crate::ports::{Lease, LeaseEvent};

/// The long edge of a frame, at most.
const FRAME_EDGE: u32 = 1_920;
/// How long a request for the next frame waits for something to be drawn.
const FRAME_WAIT: Duration = Duration::from_secs(5);

/// Returns the screen's revision, and its picture unless that is still the revision `seen`.
pub fn capture_frame(
    desktop: &Desktop,
    lease: &dyn Lease,
    seen: Option<u64>,
) -> Result<(u64, Option<Observation>)> {
    seen.inspect(|seen| desktop.screen.wait_for_change(*seen, &lease.deadline(FRAME_WAIT)));
    let revision = desktop.screen.revision();
    if seen == Some(revision) || lease.check().is_err() {
        return Ok((seen.unwrap_or(0), None));
    }
    let layout = desktop.screen.layout()?;
    let (view, mut frame) = (view_of(&layout), Observation::default());
    frame.image =
        Some(base64::engine::general_purpose::STANDARD.encode(desktop.picture(&layout, None, view)?));
    ([frame.width, frame.height], frame.cursor) = (view.size, layout.cursor.map(|at| view.to_picture(at)));
    frame.windows = desktop.summaries(&layout, view);
    lease.check()?;
    Ok((revision, Some(frame)))
}

/// Sends the person's gestures. Each is sent whole, so that nothing stays held if their browser goes away.
pub fn send_input(desktop: &Desktop, lease: &dyn Lease, actions: &[Action]) -> Result<()> {
    let plan = plan::plan(actions, None, Access::Full, view_of(&desktop.screen.layout()?).size)?;
    if plan.steps.iter().any(|step| step.expect.is_some()) {
        return Err(Reason::InvalidRequest.because("a person's input takes no expect"));
    }
    plan.steps.iter().try_for_each(|step| pass(desktop, lease, &step.op)).map_err(|it| lease.explain(it))
}

fn view_of(layout: &Layout) -> Viewport {
    Viewport::fit(layout.screen, Some(FRAME_EDGE))
}

fn pass(desktop: &Desktop, lease: &dyn Lease, op: &Operation) -> Result<()> {
    let job = job_for(op, &desktop.screen.layout()?)?;
    let permit = lease.permit()?;
    let deadline = lease.deadline(limits::BATCH_DEFAULT);
    let report = desktop.guardian.run(permit, job, &deadline);
    if report.dispatched && !report.released {
        lease.report(LeaseEvent::StrandedInput);
    }
    // The next keys go to whichever window a click has brought forward.
    desktop.screen.drain(None, &deadline)?;
    report.failure.map_or(Ok(()), Err)
}

fn job_for(op: &Operation, layout: &Layout) -> Result<Job> {
    let on_screen = |point: &PicturePoint| view_of(layout).to_screen(point.0);
    let at = |point: &PicturePoint, modifiers: &[_], gesture| {
        let (point, modifiers) = (on_screen(point), modifiers.to_vec());
        let surface = layout.surface_at(point);
        let window = surface.and_then(|surface| layout.owner_of(surface.handle)).map(|window| window.key);
        Job::Pointer { spot: PointerSpot { point, surface, window }, modifiers, gesture }
    };
    let focused = || layout.active.ok_or(Reason::ForegroundRequired.because("no window has the focus"));
    Ok(match op {
        Operation::Move(PointerTarget::Point(point)) => at(point, &[], Gesture::Move),
        Operation::Click { aim: PointerTarget::Point(point), button, count, modifiers } => {
            at(point, modifiers, Gesture::Click { button: *button, count: *count })
        }
        Operation::Scroll { aim: PointerTarget::Point(point), dx, dy, modifiers } => {
            at(point, modifiers, Gesture::Scroll { dx: *dx, dy: *dy })
        }
        Operation::Drag { path, button, modifiers, time } => {
            let through = path[1..].iter().map(on_screen).collect();
            at(&path[0], modifiers, Gesture::Drag { button: *button, through, time: *time })
        }
        Operation::Type(text) => Job::Type { window: focused()?, keys: keys_of(text).0 },
        Operation::Key { chord, repeat, hold } => {
            Job::Chord { window: focused()?, keys: chord.clone(), repeat: *repeat, hold: *hold }
        }
        _ => {
            return Err(
                Reason::UnsupportedOperation.because("a person's input is keys, and the pointer at points")
            );
        }
    })
}
