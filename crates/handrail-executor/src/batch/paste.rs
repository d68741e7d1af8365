//! The `paste` action, which puts text into the focused field through the clipboard.

use std::time::Duration;

use handrail_contract::{Effect, Key, NamedKey};
use handrail_desktop::{ClipboardOffer, Result, Role, Window};

use super::context::Batch;
use super::keyboard::{check_focused_field, refuse_keys_to_sensitive_elements, send_chord};
use super::{focus, read_back};

/// How long an application gets to ask for the clipboard's text.
pub(crate) const FETCH_TIME: Duration = Duration::from_secs(2);

/// The chord that pastes.
pub(crate) const PASTE: &[Key] = &[Key::Named(NamedKey::Control), Key::Char('v')];
/// The chord that pastes in a terminal, where Ctrl+V is a control character.
pub(crate) const PASTE_IN_TERMINAL: &[Key] =
    &[Key::Named(NamedKey::Control), Key::Named(NamedKey::Shift), Key::Char('v')];

/// Pastes text into whatever has the focus, and reads it back if that is a field.
pub(super) fn paste(batch: &mut Batch, text: &str) -> Result<Effect> {
    let (checked, field) = check_focused_field(batch)?;
    let window = &checked.window;
    refuse_keys_to_sensitive_elements(batch, window, PASTE)?;
    let mut chord = PASTE;
    if field.as_ref().is_none_or(|field| field.element.role == Role::Terminal) {
        let elements = focus::read_elements(batch, &checked.layout, window)?;
        if elements.iter().any(|element| element.states.focused && element.role == Role::Terminal) {
            chord = PASTE_IN_TERMINAL;
        }
    }

    // The text stays on the clipboard until it has been read back, since an application may ask for it more than once.
    let offer = offer_text(batch, text)?;
    if !send_paste(batch, window, &*offer, chord)? {
        return Ok(Effect::NotSatisfied);
    }
    batch.step_result().sent = Some(text.chars().count());
    match field {
        Some(field) => read_back::check_field(batch, window, &field, text),
        None => Ok(Effect::Unverified),
    }
}

/// Puts text on the clipboard, until the offer is dropped.
pub(super) fn offer_text(batch: &Batch, text: &str) -> Result<Box<dyn ClipboardOffer>> {
    batch.desktop.screen.offer_text(batch.permit()?, text, &batch.deadline)
}

/// Pastes the offered text into an ordinary field. Returns false if the application did not ask for it.
pub(super) fn paste_offer(batch: &mut Batch, window: &Window, offer: &dyn ClipboardOffer) -> Result<bool> {
    send_paste(batch, window, offer, PASTE)
}

/// Presses the chord that pastes, and waits until the application has taken the text. Returns false if it does not.
fn send_paste(batch: &mut Batch, window: &Window, offer: &dyn ClipboardOffer, chord: &[Key]) -> Result<bool> {
    // An application learns of the new clipboard by an event, which it must have handled first.
    batch.wait_until_handled(Some(window.key))?;
    send_chord(batch, window, chord)?;
    let was_read = offer.wait_until_read(&batch.deadline.limited_to(FETCH_TIME));
    batch.check_not_fenced()?;
    batch.wait_until_handled(Some(window.key))?;
    Ok(was_read)
}
