//! A person's live view of an isolated desktop, and their input once they have taken it over.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use handrail_contract::{Access, Action, Key, Observation, Reason, limits};
use handrail_core::plan::{self, Operation, PicturePoint, PointerTarget};
use handrail_desktop::{Layout, Result, Viewport};
use handrail_guardian::protocol::{Gesture, Job, PointerSpot};

use crate::desktop::Desktop;
use crate::observe::{summarise_windows, take_picture};
use crate::ports::{Lease, LeaseEvent};
use crate::typing::Keystrokes;

/// The longest edge that a frame may have.
const MAX_FRAME_EDGE: u32 = 1_920;
/// How long a request for the next frame waits for something to be drawn.
const FRAME_WAIT: Duration = Duration::from_secs(5);

/// Returns the screen's revision, and its picture unless that is still the revision `seen`.
pub fn capture_frame(
    desktop: &Desktop,
    lease: &dyn Lease,
    seen: Option<u64>,
) -> Result<(u64, Option<Observation>)> {
    if let Some(seen) = seen {
        desktop.screen.wait_for_change(seen, &lease.deadline(FRAME_WAIT));
    }
    let revision = desktop.screen.revision();
    if seen == Some(revision) || lease.check().is_err() {
        return Ok((seen.unwrap_or(0), None));
    }
    let layout = desktop.screen.layout()?;
    let view = frame_viewport(&layout);
    let mut frame = Observation::default();
    frame.image = Some(BASE64_STANDARD.encode(take_picture(desktop, &layout, None, view)?));
    [frame.width, frame.height] = view.size;
    frame.cursor = layout.cursor.map(|point| view.to_picture(point));
    frame.windows = summarise_windows(desktop, &layout, view);
    lease.check()?;
    Ok((revision, Some(frame)))
}

/// Sends the person's gestures. Each is sent whole, so that nothing stays held if their browser goes away.
pub fn send_input(desktop: &Desktop, lease: &dyn Lease, actions: &[Action]) -> Result<()> {
    let plan = plan::plan(actions, None, Access::Full, frame_viewport(&desktop.screen.layout()?).size)?;
    if plan.steps.iter().any(|step| step.expect.is_some()) {
        return Err(Reason::InvalidRequest.because("a person's input takes no expect"));
    }
    for step in &plan.steps {
        send_gesture(desktop, lease, &step.op).map_err(|refusal| lease.explain(refusal))?;
    }
    Ok(())
}

/// Returns the mapping between the screen and a frame of the live view.
fn frame_viewport(layout: &Layout) -> Viewport {
    Viewport::fit(layout.screen, Some(MAX_FRAME_EDGE))
}

/// Sends one of the person's gestures, with none of the checks of aim that an agent's would get.
fn send_gesture(desktop: &Desktop, lease: &dyn Lease, operation: &Operation) -> Result<()> {
    let job = job_for(operation, &desktop.screen.layout()?)?;
    let permit = lease.permit()?;
    let deadline = lease.deadline(limits::BATCH_DEFAULT);
    let report = desktop.guardian.run(permit, job, &deadline);
    if report.dispatched && !report.released {
        lease.report(LeaseEvent::StrandedInput);
    }
    // The next keys must go to whichever window a click has brought forward.
    desktop.screen.drain(None, &deadline)?;
    match report.failure {
        Some(refusal) => Err(refusal),
        None => Ok(()),
    }
}

/// Translates a gesture into a job for the guardian.
fn job_for(operation: &Operation, layout: &Layout) -> Result<Job> {
    let to_screen = |point: &PicturePoint| frame_viewport(layout).to_screen(point.0);
    let pointer_job = |point: &PicturePoint, modifiers: &[Key], gesture| {
        let point = to_screen(point);
        let surface = layout.surface_at(point);
        let window = surface.and_then(|surface| layout.owner_of(surface.handle)).map(|window| window.key);
        Job::Pointer { spot: PointerSpot { point, surface, window }, modifiers: modifiers.to_vec(), gesture }
    };
    let focused = || layout.active.ok_or(Reason::ForegroundRequired.because("no window has the focus"));
    match operation {
        Operation::Move(PointerTarget::Point(point)) => Ok(pointer_job(point, &[], Gesture::Move)),
        Operation::Click { aim: PointerTarget::Point(point), button, count, modifiers } => {
            Ok(pointer_job(point, modifiers, Gesture::Click { button: *button, count: *count }))
        }
        Operation::Scroll { aim: PointerTarget::Point(point), dx, dy, modifiers } => {
            Ok(pointer_job(point, modifiers, Gesture::Scroll { dx: *dx, dy: *dy }))
        }
        Operation::Drag { path, button, modifiers, time } => {
            let through = path[1..].iter().map(to_screen).collect();
            Ok(pointer_job(&path[0], modifiers, Gesture::Drag { button: *button, through, time: *time }))
        }
        Operation::Type(text) => Ok(Job::Type { window: focused()?, keys: Keystrokes::for_text(text).keys }),
        Operation::Key { chord, repeat, hold } => {
            Ok(Job::Chord { window: Some(focused()?), keys: chord.clone(), repeat: *repeat, hold: *hold })
        }
        _ => Err(Reason::UnsupportedOperation.because("a person's input is keys, and the pointer at points")),
    }
}
