//! A step's `expect`: judged before the step, and waited for after it.

use handrail_contract::{Access, Effect, Reason, limits};
use handrail_core::plan::{Expectation, Operation, Step, Target};
use handrail_desktop::{Deadline, Layout, WindowKey};

use super::Batch;
use super::find::SearchScope;
use crate::Result;

pub(super) struct Awaited {
    expectation: Expectation,
    /// The batch's window when the step began.
    began_in: Option<WindowKey>,
    /// So its being true afterwards shows nothing.
    held_before: bool,
}

impl Batch<'_> {
    pub(super) fn before(&mut self, step: &Step, expectation: &Expectation) -> Result<Awaited> {
        let layout = self.desktop.screen.layout()?;
        let began_in = self.window_now(&layout, self.index > 0);
        let mut awaited = Awaited { expectation: expectation.clone(), began_in, held_before: false };
        if matches!(step.op, Operation::Wait(_)) {
            return Ok(awaited);
        }
        let must_be_false = self.plan.access == Access::Semantic && step.op.has_no_read_back();
        awaited.held_before = match self.holds(&awaited, &layout, &self.deadline) {
            Ok(holds) => holds,
            Err(refusal) if must_be_false || refusal.reason == Reason::SecureInput => return Err(refusal),
            // The step may be what brings it into reach.
            Err(_) => false,
        };
        if awaited.held_before && must_be_false {
            return Err(Reason::AmbiguousEffect.because("its expect is already true"));
        }
        Ok(awaited)
    }

    pub(super) fn after(&mut self, awaited: &Awaited, is_wait: bool) -> Result<()> {
        let deadline = if is_wait { self.deadline.clone() } else { self.deadline.limited_to(limits::EXPECT) };
        let mut obstacle = None;
        let came_true = self.desktop.watch(&deadline, || {
            let layout = self.desktop.screen.layout()?;
            match self.holds(awaited, &layout, &deadline) {
                Ok(true) => return Ok(Some(layout)),
                Ok(false) => obstacle = None,
                Err(refusal) if refusal.reason == Reason::SecureInput => return Err(refusal),
                Err(refusal) if !deadline.has_expired() => obstacle = Some(refusal),
                Err(_) => {}
            }
            Ok(None)
        })?;
        let Some(layout) = came_true else {
            self.lease.check()?;
            self.result().effect = Some(Effect::NotSatisfied);
            let why =
                obstacle.map_or("its expect did not come true".into(), |it| format!("its expect met {it}"));
            return Err(Reason::ExpectationFailed.because(why));
        };
        self.result().done = true;
        if !awaited.held_before {
            self.result().effect = Some(Effect::Verified);
        }
        // Whatever made it true may not have finished: a new window has yet to get the focus.
        let named = match &awaited.expectation {
            Expectation::Title { text, gone: false } => self.window_titled(&layout, text),
            _ => None,
        };
        self.desktop.screen.drain(named, &self.deadline.limited_to(super::AFTERMATH))?;
        if let Some(window) = named {
            self.follow(&self.desktop.screen.layout()?, window);
        }
        Ok(())
    }

    fn holds(&self, awaited: &Awaited, layout: &Layout, deadline: &Deadline) -> Result<bool> {
        let window_of = |target: &Target, for_name: Option<WindowKey>| {
            let key = match target {
                Target::Element(id) => Some(self.desktop.cache.lock().element(*id)?.0),
                Target::Named { .. } => for_name,
            };
            Result::Ok(key.and_then(|key| layout.window(key)))
        };
        match &awaited.expectation {
            Expectation::Title { text, gone } => Ok(self.window_titled(layout, text).is_none() == *gone),
            Expectation::Gone(target) => match window_of(target, self.aimed_at.or(awaited.began_in))? {
                Some(window) => Ok(self
                    .desktop
                    .matches(layout, window, target, SearchScope::OnScreen, deadline)?
                    .is_empty()),
                None => Ok(true),
            },
            Expectation::Element { target, value, checked } => {
                let Some(window) = window_of(target, self.window_now(layout, true))? else {
                    return Ok(false);
                };
                let reach = if value.is_some() || checked.is_some() {
                    SearchScope::OffScreenToo
                } else {
                    SearchScope::OnScreen
                };
                let element = match self.desktop.find(layout, window, target, reach, deadline) {
                    Err(refusal) if refusal.reason == Reason::TargetMissing => return Ok(false),
                    found => found?,
                };
                let has_value = match value {
                    Some(value) => self.desktop.accessibility.value(&element, deadline)? == *value,
                    None => true,
                };
                Ok(has_value && checked.is_none_or(|checked| checked == element.states.checked))
            }
        }
    }

    /// The frontmost such window. A splash screen bears its application's name, and is not what is meant.
    fn window_titled(&self, layout: &Layout, text: &str) -> Option<WindowKey> {
        let text = text.to_lowercase();
        layout
            .windows
            .iter()
            .find(|it| !it.splash && it.title.to_lowercase().contains(&text))
            .map(|it| it.key)
    }
}
