//! The batch's window, and the checks on a window before each step.

use std::time::Duration;

use handrail_contract::{Reason, Refusal};
use handrail_core::Resource;
use handrail_core::plan::Target;
use handrail_desktop::{
    DrainStatus, Element, Layout, TreeQuery, TreeScope, Truncation, Window, WindowKey, tree_text,
};

use super::Batch;
use super::find::{SearchScope, whole};
use crate::Result;

/// An application that answers no ping in this time is sent nothing: the input would queue out of reach.
const RESPONSE_TIME: Duration = Duration::from_secs(2);

/// Applications check what was entered a moment later, and only then enable the button that takes it.
pub(super) const ENABLING_TIME: Duration = Duration::from_millis(1_500);

/// Longer than an observation's tree gets: part of a tree is of use there, and here it ends the batch.
const CHECKING_TIME: Duration = Duration::from_secs(5);
/// How long a page gets to report a new focus.
const PAGE_LAG: Duration = Duration::from_millis(600);

/// A window that passed the checks, and the screen at that moment.
pub(super) struct Stage {
    pub layout: Layout,
    pub window: Window,
}

impl Batch<'_> {
    /// Makes `window` the batch's window.
    pub(super) fn follow(&mut self, layout: &Layout, window: WindowKey) {
        let lineage = std::iter::successors(Some(window), |key| layout.window(*key)?.parent);
        self.lineage = lineage.take(layout.windows.len().max(1)).collect();
        self.had_focus = layout.active == Some(window);
        self.seen.insert(window);
    }

    /// The batch's window. A dialog that closed during the batch gives way to its parent.
    pub(super) fn window_now(&self, layout: &Layout, under_way: bool) -> Option<WindowKey> {
        let candidates = if under_way { self.lineage.len() } else { 1 };
        self.lineage.iter().take(candidates).copied().find(|key| layout.window(*key).is_some())
    }

    /// For a step that names no window, and so means the one that the agent believes it is in.
    pub(super) fn stage_in_batch_window(&mut self) -> Result<Stage> {
        let layout = self.desktop.screen.layout()?;
        let Some(key) = self.window_now(&layout, self.index > 0) else {
            self.check_nothing_appeared(&layout)?;
            return Err(
                Reason::TargetMissing.because("the batch has no window: it closed, or none was active")
            );
        };
        let stage = self.stage(key)?;
        self.check_nothing_appeared(&stage.layout)?;
        Ok(stage)
    }

    /// Checks that the window is still there, answers, and is not behind a modal dialog.
    pub(super) fn stage(&mut self, key: WindowKey) -> Result<Stage> {
        if !self.plan.steps[self.index].op.takes_whole_desktop() {
            self.queue_for(Resource::Window(key.handle))?;
        }
        if self.desktop.screen.drain(Some(key), &self.deadline.limited_to(RESPONSE_TIME))?
            == DrainStatus::Pending
        {
            return Err(Reason::AppUnresponsive.because(format!("{} does not answer", self.name_of(key))));
        }
        self.stage_without_asking(key)
    }

    /// For what the window manager does, which works on a frozen application too.
    pub(super) fn stage_without_asking(&mut self, key: WindowKey) -> Result<Stage> {
        let layout = self.desktop.screen.layout()?;
        let window = self.desktop.window_in(&layout, key)?.clone();
        self.check_window_is_open_to_agents(&window)?;
        if let Some(dialog) = layout.blocking_dialog(&window) {
            return Err(self.in_the_way(dialog.key, "is a modal dialog in the way"));
        }
        self.aimed_at = Some(key);
        Ok(Stage { layout, window })
    }

    pub(super) fn stage_element(&mut self, target: &Target) -> Result<(Stage, Element)> {
        let stage = match target {
            Target::Named { .. } => self.stage_in_batch_window()?,
            Target::Element(id) => {
                let (window, _) = self.desktop.cache.lock().element(*id)?;
                self.stage(window)?
            }
        };
        let find = || {
            self.desktop.find(&stage.layout, &stage.window, target, SearchScope::OffScreenToo, &self.deadline)
        };
        let mut element = find()?;
        if element.states.disabled && self.index > 0 {
            let enabled = || Ok(Some(find()?).filter(|element| !element.states.disabled));
            element =
                self.desktop.watch(&self.deadline.limited_to(ENABLING_TIME), enabled)?.unwrap_or(element);
        }
        Ok((stage, element))
    }

    /// What the window shows now. Nothing, if it has no tree.
    pub(super) fn elements_now(&self, Stage { layout, window }: &Stage) -> Result<Vec<Element>> {
        let query = TreeQuery { scope: TreeScope::Visible, value_chars: tree_text::SHOWN_CHARS };
        let tree = self.desktop.accessibility.tree(
            layout,
            window,
            query,
            &self.deadline.limited_to(CHECKING_TIME),
        )?;
        self.desktop.cache.lock().focus = focus_among(&tree.elements);
        if tree.truncation == Some(Truncation::OutOfTime) { whole(tree) } else { Ok(tree.elements) }
    }

    /// A browser answers a ping before its page's tree says where a click or a key has put the focus.
    pub(super) fn elements_once_focus_has_moved(&self, window: &Window) -> Result<Vec<Element>> {
        let read =
            || self.elements_now(&Stage { layout: self.desktop.screen.layout()?, window: window.clone() });
        let Some((since, before)) = self.desktop.cache.lock().focus_in_doubt.take() else { return read() };
        let is_told = |elements: &Vec<Element>| {
            elements.iter().all(|it| it.url.is_none())
                || focus_among(elements).is_some_and(|now| Some(now) != before)
        };
        let deadline = self.deadline.limited_to(PAGE_LAG.saturating_sub(since.elapsed()));
        self.desktop.watch(&deadline, || Ok(Some(read()?).filter(is_told)))?.map_or_else(read, Ok)
    }

    /// After input that may move the focus.
    pub(super) fn doubt_the_focus(&self) {
        let mut cache = self.desktop.cache.lock();
        cache.focus_in_doubt = Some((std::time::Instant::now(), cache.focus.clone()));
    }

    pub(super) fn in_the_way(&self, window: WindowKey, how: &str) -> Refusal {
        let appeared = self.index > 0 && !self.seen.contains(&window);
        let reason = if appeared { Reason::WindowAppeared } else { Reason::TargetOccluded };
        reason.because(format!("{} {how}", self.name_of(window)))
    }

    pub(super) fn name_of(&self, window: WindowKey) -> String {
        self.desktop.cache.lock().window_id(window).to_string()
    }

    fn check_nothing_appeared(&self, layout: &Layout) -> Result<()> {
        match layout.active.filter(|active| self.index > 0 && !self.seen.contains(active)) {
            Some(new) => Err(self.in_the_way(new, "has come to the front")),
            None => Ok(()),
        }
    }
}

fn focus_among(elements: &[Element]) -> Option<handrail_desktop::Identity> {
    elements.iter().rfind(|it| it.states.focused && it.url.is_none()).map(Element::identity)
}
