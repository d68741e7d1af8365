//! Actions on whole windows. Each is read back from the window manager.

use std::time::Duration;

use handrail_contract::Effect;
use handrail_core::WindowId;
use handrail_desktop::{Layout, Permit, Screen, Window};

use super::Batch;
use crate::Result;

const MANAGER_TIME: Duration = Duration::from_secs(2);

impl Batch<'_> {
    pub(super) fn focus(&mut self, id: WindowId) -> Result<Effect> {
        let key = self.manage(id, |screen, permit, window| screen.activate(permit, window))?.key;
        let Some(layout) = self.wait_for_layout(|layout| layout.active == Some(key))? else {
            return Ok(Effect::NotSatisfied);
        };
        self.follow(&layout, key);
        Ok(Effect::Verified)
    }

    /// A window keeps to its own least size and steps of size, so any other result is no failure.
    pub(super) fn place(&mut self, id: WindowId, corners: [f64; 4]) -> Result<Effect> {
        let frame = self.observed.view.box_to_screen(corners);
        let key = self.manage(id, |screen, permit, window| screen.place(permit, window, frame))?.key;
        self.desktop.screen.drain(None, &self.deadline.limited_to(MANAGER_TIME))?;
        let is_there =
            self.desktop.screen.layout()?.window(key).is_some_and(|window| window.surface.frame == frame);
        Ok(if is_there { Effect::Verified } else { Effect::Unverified })
    }

    /// The application may ask about unsaved work instead, and the agent then sees that dialog.
    pub(super) fn close(&mut self, id: WindowId) -> Result<Effect> {
        let key = self.manage(id, |screen, permit, window| screen.close(permit, window))?.key;
        let layout = self.wait_for_layout(|layout| {
            layout.window(key).is_none_or(|it| layout.blocking_dialog(it).is_some())
        })?;
        Ok(if layout.is_some_and(|layout| layout.window(key).is_none()) {
            Effect::Verified
        } else {
            Effect::Unverified
        })
    }

    pub(super) fn launch(&mut self, words: &[String]) -> Result<Effect> {
        let permit = self.permit()?;
        let Some(key) =
            crate::launch(self.desktop, permit, words, &self.deadline, || self.progress.dispatched(true))?
        else {
            // A program that ended cleanly may have handed its work to a copy of itself that runs already.
            return self.check_fence().map(|()| Effect::Unverified);
        };
        self.follow(&self.desktop.screen.layout()?, key);
        Ok(Effect::Verified)
    }

    fn manage(
        &mut self,
        id: WindowId,
        ask: impl FnOnce(&dyn Screen, Permit, &Window) -> Result<()>,
    ) -> Result<Window> {
        let key = self.desktop.cache.lock().window_key(id)?;
        let window = self.stage_without_asking(key)?.window;
        let permit = self.permit()?;
        self.progress.dispatched(true);
        ask(&*self.desktop.screen, permit, &window)?;
        Ok(window)
    }

    fn wait_for_layout(&self, is_right: impl Fn(&Layout) -> bool) -> Result<Option<Layout>> {
        self.desktop.watch(&self.deadline.limited_to(MANAGER_TIME), || {
            Ok(Some(self.desktop.screen.layout()?).filter(&is_right))
        })
    }
}
