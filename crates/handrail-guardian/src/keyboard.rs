//! Typing and chords.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use handrail_contract::{Key, NamedKey, Reason};
use handrail_desktop::{DrainStatus, InputCode, KeyCode, LockState, Result, WindowKey};

use crate::injector::Injector;

/// Keys queue inside an application, out of Stop's reach, so no more than this many go unanswered.
const KEYS_IN_FLIGHT: usize = 10;
/// An application that answers no ping, such as xterm, can only be given time.
const BLIND_PACE: Duration = Duration::from_millis(5);
const BLIND_KEYMAP_READ: Duration = Duration::from_millis(150);
/// A held key repeats, so the focus is watched meanwhile.
const FOCUS_WATCH: Duration = Duration::from_millis(10);

type Borrowed = HashMap<Key, KeyCode>;

impl Injector<'_> {
    pub(crate) fn type_keys(&mut self, window: WindowKey, keys: &[Key]) -> Result<()> {
        self.window = Some(window);
        let unused = self.input.load_keymap()?;
        self.suspend_locks(|_| LockState::default())?;
        let mut rest = keys;
        while !rest.is_empty() {
            let (borrowed, reach) = self.borrow_for(rest, &unused)?;
            let mut in_flight = 0;
            for key in &rest[..reach] {
                let controls = self.controls_for(&[*key], &borrowed)?;
                self.press_key(window, &controls, Duration::ZERO)?;
                in_flight += 1;
                // Enter and Tab can open a window, which the next focus check must see.
                if in_flight == KEYS_IN_FLIGHT || matches!(key, Key::Named(_)) {
                    self.pace(BLIND_PACE)?;
                    in_flight = 0;
                }
            }
            self.pace(if borrowed.is_empty() { Duration::ZERO } else { BLIND_KEYMAP_READ })?;
            rest = &rest[reach..];
        }
        Ok(())
    }

    pub(crate) fn press_chord(
        &mut self,
        window: WindowKey,
        keys: &[Key],
        repeat: u32,
        hold: Duration,
    ) -> Result<()> {
        self.window = Some(window);
        let unused = self.input.load_keymap()?;
        if !keys.contains(&Key::Named(NamedKey::CapsLock)) {
            self.suspend_locks(|locks| LockState { group: 0, ..locks })?;
        }
        let (borrowed, _) = self.borrow_for(keys, &unused)?;
        let controls = self.controls_for(keys, &borrowed)?;
        for pressed in 0..repeat {
            if pressed > 0 {
                self.pace(BLIND_PACE)?;
            }
            self.press_key(window, &controls, hold)?;
        }
        if borrowed.is_empty() { Ok(()) } else { self.pace(BLIND_KEYMAP_READ) }
    }

    /// The keys to hold, in order and each once.
    pub(crate) fn controls_for(&self, keys: &[Key], borrowed: &Borrowed) -> Result<Vec<InputCode>> {
        let mut controls = Vec::new();
        for key in keys {
            let in_shortcut =
                || self.input.shortcut_stroke(*key).filter(|_| keys.iter().any(|it| it.is_modifier()));
            let stroke = self
                .input
                .stroke(*key)
                .or_else(in_shortcut)
                .or_else(|| borrowed.get(key).map(|code| vec![*code]));
            for control in stroke.ok_or_else(no_key)?.into_iter().map(InputCode::Key) {
                if !controls.contains(&control) {
                    controls.push(control);
                }
            }
        }
        Ok(controls)
    }

    /// Puts on `unused` keys what the keymap lacks, for as long a start of `keys` as they reach.
    fn borrow_for(&mut self, keys: &[Key], unused: &[KeyCode]) -> Result<(Borrowed, usize)> {
        let mut borrowed = Borrowed::new();
        let mut has_key = |key: &Key| {
            let known = borrowed.contains_key(key) || self.input.stroke(*key).is_some();
            known || unused.get(borrowed.len()).is_some_and(|code| borrowed.insert(*key, *code).is_none())
        };
        let reach = keys.iter().take_while(|key| has_key(key)).count();
        if reach == 0 {
            return Err(no_key());
        }
        if !borrowed.is_empty() {
            self.check_fence()?;
            let most = borrowed.len().max(self.entry.borrowed.len());
            self.record(|entry| entry.borrowed = unused[..most].to_vec())?;
            self.input.bind(&borrowed.iter().map(|(key, code)| (*code, Some(*key))).collect::<Vec<_>>())?;
        }
        Ok((borrowed, reach))
    }

    fn press_key(&mut self, window: WindowKey, controls: &[InputCode], hold: Duration) -> Result<()> {
        self.exclusively(|injector| {
            injector.check_focus(window)?;
            injector.press(controls)?;
            injector.report.sent += 1;
            if hold.is_zero() { injector.release(controls) } else { Ok(()) }
        })?;
        if hold.is_zero() {
            return Ok(());
        }
        let end = Instant::now() + hold;
        while let Some(left) = end.checked_duration_since(Instant::now()) {
            self.deadline.sleep(left.min(FOCUS_WATCH));
            self.check_fence()?;
            self.check_focus(window)?;
        }
        self.release(controls)
    }

    fn check_focus(&mut self, window: WindowKey) -> Result<()> {
        if self.input.has_focus(window)? { Ok(()) } else { Err(Reason::FocusChanged.into()) }
    }

    fn pace(&mut self, blind_time: Duration) -> Result<()> {
        if self.wait_for_app()? == DrainStatus::Unsupported {
            self.deadline.sleep(blind_time);
        }
        Ok(())
    }
}

fn no_key() -> handrail_contract::Refusal {
    Reason::UnsupportedCharacter.because("the keymap has no such key, and none to spare")
}
