//! Checks the actions that go through accessibility.

use handrail_contract::Reason;
use handrail_desktop::{ActionOutcome, Element, ElementAction};

use crate::check::{Finding, describe_refusal, require, step_deadline};
use crate::fixture::Fixture;
use crate::permits::PermitIssuer;
use crate::scratch::ScratchEvent;

/// The text that these checks leave in the scratch window's field.
pub(crate) const FIELD_TEXT: &str = "né 你好";

/// Prepares an action on an element, and then sends it if `permits` issues a permit.
fn perform_action(
    fixture: &Fixture,
    permits: &PermitIssuer,
    element: &Element,
    action: ElementAction,
) -> handrail_desktop::Result<ActionOutcome> {
    let deadline = step_deadline();
    let send = fixture.accessibility.prepare(element, action, &deadline)?;
    send(permits.issue()?)
}

/// Returns the whole text of a field.
fn read_text(fixture: &Fixture, field: &Element) -> Result<String, String> {
    fixture.accessibility.value(field, &step_deadline()).map_err(describe_refusal)
}

/// Checks that pressing the button reaches the application.
pub(crate) fn check_press(fixture: &Fixture) -> Finding {
    let outcome = perform_action(fixture, &fixture.permits, &fixture.button()?, ElementAction::Press)
        .map_err(describe_refusal)?;
    require(outcome == ActionOutcome::Answered, "the press was not answered")?;
    fixture.expect_event(ScratchEvent::Pressed, "the button was not pressed")?;
    Ok("the window says that its button was pressed")
}

/// Checks that a field's text can be replaced, appended to, and read back.
pub(crate) fn check_text(fixture: &Fixture) -> Finding {
    let field = fixture.text_field()?;
    let (start, end) = FIELD_TEXT.split_at("né".len());
    for action in [ElementAction::Replace(start), ElementAction::Append(end)] {
        // The outcome does not matter, because the window's own report is checked below.
        let _ = perform_action(fixture, &fixture.permits, &field, action).map_err(describe_refusal)?;
    }
    fixture.expect_event(ScratchEvent::Text(FIELD_TEXT.into()), "the field did not get the text")?;
    require(read_text(fixture, &field)? == FIELD_TEXT, "another text was read back")?;
    Ok("it is set, appended to, and read back")
}

/// Checks that an action which is prepared, and then refused its permit, sends nothing.
pub(crate) fn check_refused_permit(fixture: &Fixture) -> Finding {
    let mut cancelled = PermitIssuer::new().map_err(describe_refusal)?;
    cancelled.cancel();
    let refused = perform_action(fixture, &cancelled, &fixture.text_field()?, ElementAction::Replace("sent"));
    require(refused == Err(Reason::Cancelled.into()), "an action went on without its permit")?;
    // Once the window has handled this press, it has handled anything that was sent before it.
    check_press(fixture)?;
    require(read_text(fixture, &fixture.text_field()?)? == FIELD_TEXT, "the refused text arrived")?;
    Ok("an action that is refused its permit sends nothing")
}
