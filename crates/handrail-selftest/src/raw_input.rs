//! Checks what needs full access: the pointer and the keyboard, the proof of their release, and moving windows.

use std::time::Duration;

use handrail_contract::{Button, Key, NamedKey, Reason};
use handrail_desktop::{HeldInput, Point, Rect, WindowKey};
use handrail_guardian::protocol::{Gesture, Job, PointerSpot};

use crate::check::{Finding, describe_refusal, poll_until, require};
use crate::fixture::Fixture;
use crate::guardian::GuardianClient;
use crate::scratch::ScratchEvent;
use crate::semantic::FIELD_TEXT;

/// The text to type: plain and shifted characters, and some that no keymap has.
const TYPED_TEXT: &str = " Aa1!é你😀";

/// Returns a pointer target that requires the scratch window to be under `point`.
fn target_in_window(fixture: &Fixture, point: Point) -> Result<PointerSpot, String> {
    let window = fixture.window()?;
    Ok(PointerSpot { point, surface: Some(window.surface), window: Some(window.key) })
}

/// Returns the job for one left click.
fn click_job(spot: PointerSpot) -> Job {
    Job::Pointer { spot, modifiers: Vec::new(), gesture: Gesture::Click { button: Button::Left, count: 1 } }
}

/// Starts a slow drag with Shift held, and waits until the window, and the system if it can, report the button down.
fn start_shift_drag(fixture: &Fixture, guardian: &mut GuardianClient) -> Result<(), String> {
    let from = fixture.background_point()?;
    let gesture = Gesture::Drag {
        button: Button::Left,
        through: vec![Point { x: from.x + 60, ..from }],
        time: Duration::from_secs(10),
    };
    let spot = target_in_window(fixture, from)?;
    guardian.start_job(Job::Pointer { spot, modifiers: vec![Key::Named(NamedKey::Shift)], gesture })?;
    fixture.expect_event(ScratchEvent::Down, "the window did not get the drag")?;
    poll_until("the system does not say that the drag is held", || {
        !fixture.capabilities.identifies_input || fixture.seat.held_input().is_ok_and(|held| held.synthetic)
    })
}

/// Requires that the window gets the button's release, and that the system reports nothing held.
fn require_released(fixture: &Fixture) -> Result<(), String> {
    fixture.expect_event(ScratchEvent::Up, "the window still has the button down")?;
    let held = fixture.seat.held_input().map_err(describe_refusal)?;
    require(held == HeldInput::default(), "the system says that something is still held")
}

/// Checks that typed text arrives exactly, and is not mistaken for the person's input.
pub(crate) fn check_typing(fixture: &Fixture) -> Finding {
    let mut guardian = GuardianClient::start(fixture)?;
    let window = fixture.window()?.key;
    let field = fixture.text_field()?.bounds.ok_or("the field has no place")?.centre();
    let keys = [Key::Named(NamedKey::End)].into_iter().chain(TYPED_TEXT.chars().map(Key::Char)).collect();
    fixture.discard_seat_events();
    for job in [click_job(target_in_window(fixture, field)?), Job::Type { window, keys }] {
        if let Some(failure) = guardian.run_job(job)?.failure {
            return Err(describe_refusal(failure));
        }
    }
    let expected = ScratchEvent::Text(format!("{FIELD_TEXT}{TYPED_TEXT}"));
    fixture.expect_event(expected, "the field did not get exactly what was typed")?;
    require(
        !guardian.has_reported_person && !fixture.take_person_activity(),
        "our input was taken for yours, or you were at work too",
    )?;
    Ok("it arrives exactly, and is not taken for the person's")
}

/// Checks that a guardian sends nothing to a window that has lost the focus or has moved.
///
/// The next check confirms that nothing arrived, because the first event that it receives must be its own.
pub(crate) fn check_changed_target(fixture: &Fixture) -> Finding {
    let mut guardian = GuardianClient::start(fixture)?;
    let window = fixture.window()?;
    let unfocused = WindowKey { handle: fixture.seat.panel(), ..window.key };
    let mut moved = target_in_window(fixture, fixture.background_point()?)?;
    if let Some(surface) = &mut moved.surface {
        surface.frame.x += 1;
    }
    let stale_jobs = [
        (Job::Type { window: unfocused, keys: vec![Key::Char('x')] }, Reason::FocusChanged),
        (click_job(moved), Reason::TargetChanged),
    ];
    for (job, reason) in stale_jobs {
        let report = guardian.run_job(job)?;
        require(
            !report.dispatched && report.failure.is_some_and(|failure| failure.reason == reason),
            "input was sent though its aim had changed",
        )?;
    }
    Ok("nothing is sent once the focus or the window has moved")
}

/// Checks that revoking a drag releases its button and its modifier.
pub(crate) fn check_stop(fixture: &Fixture) -> Finding {
    let mut guardian = GuardianClient::start(fixture)?;
    start_shift_drag(fixture, &mut guardian)?;
    guardian.revoke()?;
    guardian.wait_for_report()?;
    require_released(fixture)?;
    Ok("a drag that is stopped is released, and that is read back")
}

/// Checks that a new guardian releases what a killed one was holding.
pub(crate) fn check_guardian_crash(fixture: &Fixture) -> Finding {
    let mut guardian = GuardianClient::start(fixture)?;
    start_shift_drag(fixture, &mut guardian)?;
    let ending = guardian.kill();
    // Start the successor even if the kill failed, so that nothing stays held.
    let successor = GuardianClient::start(fixture)?;
    require_released(fixture)?;
    drop(successor);
    require(guardian.wait_for_exit(), &format!("the guardian could not be ended: {ending}"))?;
    Ok("what a killed guardian held, its successor releases, and that is read back")
}

/// Checks that the scratch window can be moved, resized and closed.
pub(crate) fn check_place_and_close(fixture: &Fixture) -> Finding {
    let window = fixture.window()?;
    let Rect { x, y, width, height } = window.surface.frame;
    let screen = fixture.screen.layout().map_err(describe_refusal)?.screen;
    // A tiled window fills the screen already, so it can only shrink.
    let growth = if height * 2 > screen.height { -60 } else { 60 };
    let frame = Rect::new(x + 30, y + 30, width + growth, height + growth);
    fixture.screen.place(fixture.permit()?, &window, frame).map_err(describe_refusal)?;
    poll_until("the window did not take its new place", || {
        fixture.find_window().is_some_and(|(_, window)| window.surface.frame == frame)
    })?;
    fixture.screen.close(fixture.permit()?, &window).map_err(describe_refusal)?;
    poll_until("the window did not close", || fixture.find_window().is_none())?;
    Ok("the window moves, changes size and closes")
}
