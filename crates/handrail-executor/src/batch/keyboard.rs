//! Keystrokes, to the batch's window only.

use std::time::Duration;

use handrail_contract::{Effect, Key, NamedKey, Reason};
use handrail_desktop::{Element, Role, TreeScope};
use handrail_guardian::protocol::Job;

use super::Batch;
use super::aim::{ENABLING_TIME, Stage};
use crate::Result;

/// Reading back is a bonus, and must not make typing slow in a large window.
const FIELD_SEARCH_TIME: Duration = Duration::from_millis(300);
/// After a click or a closed dialog, the focus arrives a moment later.
const FOCUS_TIME: Duration = Duration::from_millis(500);

impl Batch<'_> {
    pub(super) fn type_text(&mut self, text: &str) -> Result<Effect> {
        let stage = self.stage_for_keys()?;
        let field = self.focused_field(&stage);
        let is_one_line = field.as_ref().is_some_and(|(field, _)| !field.states.multi_line);
        let (keys, ends) = keys_of(text);
        let is_line_of_dialog = |key: &Key| is_dialog(&stage) && is_one_line && is_enter(key);
        // Tab and Enter can move the focus to a field or a button that is the person's.
        let has_stops = self.has_stops();
        let needs_a_look = |key: &Key| has_stops && matches!(key, Key::Named(_));
        let mut sent = 0;
        for part in
            keys.chunk_by(|last, next| !(is_line_of_dialog(next) || needs_a_look(last) || needs_a_look(next)))
        {
            self.refuse_keys_to_sensitive_elements(&stage, &part[..1])?;
            if is_line_of_dialog(&part[0]) {
                self.wait_for_default_button(&stage)?;
            }
            let report = self.dispatch(Job::Type { window: stage.window.key, keys: part.to_vec() })?;
            let is_new_line =
                is_enter(&part[0]) && field.as_ref().is_some_and(|(field, _)| field.states.multi_line);
            if matches!(part[0], Key::Named(_)) && !is_new_line {
                self.doubt_the_focus();
            }
            sent += report.sent;
            self.result().sent = Some(sent.checked_sub(1).map_or(0, |last| ends[last]));
            report.failure.map_or(Ok(()), Err)?;
        }

        // A field may reformat its text or act on Enter, so not finding the text shows no failure.
        let typed = text.replace("\r\n", "\n").replace('\r', "\n");
        let gained_it = field.is_some_and(|(field, before)| {
            let after =
                self.desktop.accessibility.value(&field, &self.deadline.limited_to(FIELD_SEARCH_TIME));
            after.is_ok_and(|after| after.matches(&typed).count() > before.matches(&typed).count())
        });
        Ok(if gained_it { Effect::Verified } else { Effect::Unverified })
    }

    pub(super) fn press_keys(&mut self, chord: &[Key], repeat: u32, hold: Duration) -> Result<Effect> {
        let stage = self.stage_for_keys()?;
        if is_dialog(&stage) && chord.iter().all(is_enter) {
            self.wait_for_default_button(&stage)?;
        }
        // A repeated Enter meets another control each time.
        let at_once = if self.has_stops() && chord.iter().any(is_enter) { 1 } else { repeat };
        for _ in 0..repeat / at_once {
            self.refuse_keys_to_sensitive_elements(&stage, chord)?;
            let report = self.dispatch(Job::Chord {
                window: stage.window.key,
                keys: chord.to_vec(),
                repeat: at_once,
                hold,
            })?;
            self.doubt_the_focus();
            *self.result().sent.get_or_insert(0) += report.sent;
            report.failure.map_or(Ok(()), Err)?;
        }
        Ok(Effect::Unverified)
    }

    /// Keys reach the focused element, the chosen item of an open menu, and with Enter the default button.
    fn refuse_keys_to_sensitive_elements(&self, stage: &Stage, keys: &[Key]) -> Result<()> {
        let only_leaves =
            |key: &Key| key.is_modifier() || matches!(key, Key::Named(NamedKey::Tab | NamedKey::Escape));
        if !self.has_stops() {
            return Ok(());
        }
        let elements = self.elements_once_focus_has_moved(&stage.window)?;
        if keys.iter().all(only_leaves) {
            return Ok(());
        }
        let is_arrow = |key: &Key| {
            matches!(key, Key::Named(NamedKey::Up | NamedKey::Down | NamedKey::Left | NamedKey::Right))
        };
        let takes_enter =
            |it: &Element| it.states.focused && (it.states.multi_line || it.role == Role::Button);
        let presses_default = keys.iter().any(is_enter) && !elements.iter().any(takes_enter);
        let is_reached = |it: &&Element| {
            let has_keys = it.states.focused || (it.role == Role::MenuItem && it.states.selected);
            (has_keys && (it.states.editable || !keys.iter().all(is_arrow)))
                || (presses_default && it.states.default)
        };
        self.refuse_sensitive_elements(elements.iter().filter(is_reached))
    }

    fn stage_for_keys(&mut self) -> Result<Stage> {
        if self.index > 0 {
            let has_focus = || Ok(self.desktop.screen.layout()?.active);
            self.desktop.watch(&self.deadline.limited_to(FOCUS_TIME), has_focus)?;
        }
        let stage = self.stage_in_batch_window()?;
        if stage.layout.active == Some(stage.window.key) {
            return Ok(stage);
        }
        let reason = if self.had_focus { Reason::FocusChanged } else { Reason::ForegroundRequired };
        let holder = stage.layout.active.map_or("no window".into(), |active| self.name_of(active));
        Err(reason.because(format!("{holder} has the focus, not {}", self.name_of(stage.window.key))))
    }

    /// Enter in a dialog's field presses the default button, and is lost while that is disabled. GTK's file
    /// dialog enables it only some time after the name was typed, with no sign but the button itself.
    fn wait_for_default_button(&self, Stage { layout, window }: &Stage) -> Result<()> {
        let deadline = self.deadline.limited_to(ENABLING_TIME);
        let is_ready = || {
            let elements = self.desktop.tree(layout, window, TreeScope::Visible, &deadline)?.elements;
            let in_field = elements.iter().any(|it| it.states.focused && it.states.editable);
            let must_wait = in_field && elements.iter().any(|it| it.states.default && it.states.disabled);
            Ok((!must_wait).then_some(()))
        };
        self.desktop.watch(&deadline, is_ready).map(drop)
    }

    /// The field that will get the keys, and its text, where that may be read.
    fn focused_field(&self, stage: &Stage) -> Option<(Element, String)> {
        let deadline = self.deadline.limited_to(FIELD_SEARCH_TIME);
        let tree = self.desktop.tree(&stage.layout, &stage.window, TreeScope::Visible, &deadline).ok()?;
        let field = tree
            .elements
            .into_iter()
            .rfind(|it| it.states.focused && it.states.editable && !it.states.secure)?;
        let before = self.desktop.accessibility.value(&field, &deadline).ok()?;
        Some((field, before))
    }
}

fn is_dialog(stage: &Stage) -> bool {
    stage.window.modal || stage.window.parent.is_some()
}

fn is_enter(key: &Key) -> bool {
    matches!(key, Key::Named(NamedKey::Enter | NamedKey::KeypadEnter))
}

/// The keys for `text`, and how many of its characters are done after each. `\r\n` is one Enter.
pub(crate) fn keys_of(text: &str) -> (Vec<Key>, Vec<usize>) {
    let following = text.chars().skip(1).map(Some).chain([None]);
    let characters = text.chars().zip(following).zip(1..).filter(|(pair, _)| *pair != ('\r', Some('\n')));
    let key_of = |character| match character {
        '\n' | '\r' => Key::Named(NamedKey::Enter),
        '\t' => Key::Named(NamedKey::Tab),
        other => Key::Char(other),
    };
    characters.map(|((character, _), end)| (key_of(character), end)).unzip()
}
