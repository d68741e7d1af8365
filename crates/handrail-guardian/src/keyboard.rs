//! Keyboard jobs: typing text and pressing chords.

use std::time::{Duration, Instant};

use handrail_contract::{Key, NamedKey, Reason, Refusal};
use handrail_desktop::{DrainStatus, Input, InputCode, KeyCode, LockState, Result, Stroke, WindowKey};

use crate::job::RunningJob;

/// The most keys that are sent before waiting for the application, in whose queue a Stop cannot reach them.
const MAX_KEYS_IN_FLIGHT: usize = 10;
/// The time given to handle a run of keys to an application that answers no ping, such as xterm.
const FALLBACK_KEY_DELAY: Duration = Duration::from_millis(5);
/// The time given to such an application to read a changed keymap, before it changes again.
const FALLBACK_KEYMAP_DELAY: Duration = Duration::from_millis(150);
/// How often the focus is checked while a key is held, because a held key repeats.
const FOCUS_POLL_INTERVAL: Duration = Duration::from_millis(10);

/// An unused key code, and the key that it is made to type.
type Binding = (KeyCode, Key);

/// Types `keys` into `window`, one after another.
pub(crate) fn type_keys(job: &mut RunningJob, window: WindowKey, keys: &[Key]) -> Result<()> {
    let unused = job.input().load_keymap()?;
    job.override_locks(|_| LockState::default())?;
    let mut rest = keys;
    while !rest.is_empty() {
        let (bindings, typable) = bind_missing_keys(job, rest, &unused)?;
        let mut in_flight = 0;
        for key in &rest[..typable] {
            let codes = resolve_keys(job.input(), &[*key], &bindings)?;
            press_and_release(job, Some(window), &codes, Duration::ZERO)?;
            in_flight += 1;
            // Enter and Tab can open a window, which the next focus check must see.
            if in_flight == MAX_KEYS_IN_FLIGHT || matches!(key, Key::Named(_)) {
                wait_for_app_or_sleep(job, FALLBACK_KEY_DELAY)?;
                in_flight = 0;
            }
        }
        let fallback = if bindings.is_empty() { Duration::ZERO } else { FALLBACK_KEYMAP_DELAY };
        wait_for_app_or_sleep(job, fallback)?;
        rest = &rest[typable..];
    }
    Ok(())
}

/// Presses `keys` together in `window`, `repeat` times, holding them for `hold` each time.
pub(crate) fn press_chord(
    job: &mut RunningJob,
    window: Option<WindowKey>,
    keys: &[Key],
    repeat: u32,
    hold: Duration,
) -> Result<()> {
    let unused = job.input().load_keymap()?;
    if !keys.contains(&Key::Named(NamedKey::CapsLock)) {
        job.override_locks(|locks| LockState { group: 0, ..locks })?;
    }
    let (bindings, _) = bind_missing_keys(job, keys, &unused)?;
    let codes = resolve_keys(job.input(), keys, &bindings)?;
    for pressed in 0..repeat {
        if pressed > 0 {
            wait_for_app_or_sleep(job, FALLBACK_KEY_DELAY)?;
        }
        press_and_release(job, window, &codes, hold)?;
    }
    if !bindings.is_empty() {
        wait_for_app_or_sleep(job, FALLBACK_KEYMAP_DELAY)?;
    }
    Ok(())
}

/// Returns the physical keys to hold down for `keys`, in order and each once.
pub(crate) fn resolve_keys(input: &dyn Input, keys: &[Key], bindings: &[Binding]) -> Result<Vec<InputCode>> {
    let is_shortcut = keys.iter().any(|key| key.is_modifier());
    let mut codes = Vec::new();
    for key in keys {
        let stroke = find_stroke(input, *key, is_shortcut, bindings).ok_or_else(missing_key_error)?;
        for code in stroke.into_iter().map(InputCode::Key) {
            if !codes.contains(&code) {
                codes.push(code);
            }
        }
    }
    Ok(codes)
}

/// Finds how to press one key: by the keymap, else by its place in shortcuts, else by a borrowed key code.
fn find_stroke(input: &dyn Input, key: Key, is_shortcut: bool, bindings: &[Binding]) -> Option<Stroke> {
    if let Some(stroke) = input.stroke(key) {
        return Some(stroke);
    }
    if is_shortcut && let Some(stroke) = input.shortcut_stroke(key) {
        return Some(stroke);
    }
    bindings.iter().find(|(_, bound)| *bound == key).map(|(code, _)| vec![*code])
}

/// Binds the keys that the keymap lacks to `unused` key codes, until those run out.
///
/// Returns the bindings, and how many keys from the start of `keys` can be typed with them.
fn bind_missing_keys(
    job: &mut RunningJob,
    keys: &[Key],
    unused: &[KeyCode],
) -> Result<(Vec<Binding>, usize)> {
    let mut bindings: Vec<Binding> = Vec::new();
    let mut typable = 0;
    for key in keys {
        let is_bound = bindings.iter().any(|(_, bound)| bound == key);
        if !is_bound && job.input().stroke(*key).is_none() {
            let Some(code) = unused.get(bindings.len()) else { break };
            bindings.push((*code, *key));
        }
        typable += 1;
    }
    if typable == 0 {
        return Err(missing_key_error());
    }
    if !bindings.is_empty() {
        job.bind_keys(&bindings)?;
    }
    Ok((bindings, typable))
}

/// Presses `codes` if `window` has the focus, holds them for `hold`, and releases them.
fn press_and_release(
    job: &mut RunningJob,
    window: Option<WindowKey>,
    codes: &[InputCode],
    hold: Duration,
) -> Result<()> {
    job.run_exclusively(|job| {
        check_focus(job, window)?;
        job.press(codes)?;
        job.count_sent();
        if hold.is_zero() { job.release(codes) } else { Ok(()) }
    })?;
    if hold.is_zero() {
        return Ok(());
    }
    let end = Instant::now() + hold;
    while let Some(left) = end.checked_duration_since(Instant::now()) {
        job.sleep(left.min(FOCUS_POLL_INTERVAL));
        job.check_fence()?;
        check_focus(job, window)?;
    }
    job.release(codes)
}

/// Fails with `focus_changed` unless keys would go to `window` or, if that is `None`, to no one.
fn check_focus(job: &mut RunningJob, window: Option<WindowKey>) -> Result<()> {
    let is_as_aimed = match window {
        Some(window) => job.input().has_focus(window)?,
        None => job.input().is_keyboard_free()?,
    };
    if is_as_aimed { Ok(()) } else { Err(Reason::FocusChanged.into()) }
}

/// Waits for the application to handle its input, or sleeps for `fallback` if it has no way to say that it has.
fn wait_for_app_or_sleep(job: &mut RunningJob, fallback: Duration) -> Result<()> {
    if job.wait_for_app()? == DrainStatus::Unsupported {
        job.sleep(fallback);
    }
    Ok(())
}

/// Builds the refusal for a key that cannot be typed.
fn missing_key_error() -> Refusal {
    Reason::UnsupportedCharacter.because("the keymap has no such key, and none to spare")
}
