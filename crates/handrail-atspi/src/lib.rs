//! Internal to Handrail, with no stable interface: accessibility through AT-SPI.
//!
//! Calls are made by name on `zbus` connections, not through proxies: a tree needs hundreds in flight at once.

mod actions;
mod apps;
mod calls;
mod node;
mod qt_popups;
mod roles;
mod space;
mod table;
mod tidy;
mod walk;
mod wayland;
mod windows;

use std::sync::Arc;

use handrail_contract::Reason;
use handrail_desktop::{
    Accessibility, ActionOutcome, CellRange, Deadline, Element, Layout, Result, Sockets, Tree, TreeQuery,
    TreeScope, Truncation, Window,
};
use tokio::runtime::Runtime;

use crate::actions::Change;
use crate::apps::Apps;
use crate::calls::Calls;
use crate::walk::Walk;
pub use crate::wayland::TreeWindow;

pub struct Atspi {
    apps: Apps,
    listings: wayland::Listings,
    /// Runs on the callers' threads, and not at all between calls.
    runtime: Runtime,
}

impl Atspi {
    /// `bus` is the accessibility bus's address, where the display gives it. Otherwise the session bus is asked. A
    /// desktop with neither has no trees, and pictures, points and keys work all the same.
    pub fn connect(
        sockets: Arc<dyn Sockets>,
        bus: Option<&str>,
        session_bus: Option<&str>,
        deadline: &Deadline,
    ) -> Result<Self> {
        let missing = || Reason::PrerequisiteMissing.because("the accessibility bus does not answer");
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|_| missing())?;
        let apps = runtime.block_on(calls::within(deadline, Apps::connect(sockets, bus, session_bus)));
        Ok(Self { apps: apps.ok_or_else(missing)?, listings: Default::default(), runtime })
    }

    /// Runs `work`. If it fails after a call went unanswered, that is the real cause.
    fn run<T>(&self, deadline: &Deadline, work: impl AsyncFnOnce(&Calls) -> Result<T>) -> Result<T> {
        let calls = Calls::new(&self.apps, deadline);
        self.runtime.block_on(work(&calls)).map_err(|refusal| match calls.timed_out() {
            true => Reason::AppUnresponsive.into(),
            false => refusal,
        })
    }

    fn change(
        &self,
        deadline: &Deadline,
        may_send: &mut dyn FnMut() -> Result<()>,
        prepare: impl AsyncFnOnce(&Calls) -> Result<Change>,
    ) -> Result<ActionOutcome> {
        let change = self.run(deadline, async |calls| calls.complete(prepare(calls).await?))?;
        may_send()?;
        Ok(self.runtime.block_on(change.send()))
    }
}

impl Accessibility for Atspi {
    fn shell_is_locked(&self, deadline: &Deadline) -> bool {
        self.runtime.block_on(calls::within(deadline, self.apps.shell_is_locked())).unwrap_or(false)
    }

    fn tree(&self, layout: &Layout, window: &Window, query: TreeQuery, deadline: &Deadline) -> Result<Tree> {
        self.run(deadline, async |calls| {
            let Some(found) = calls.find_window(layout, window).await else {
                let truncation = if calls.timed_out() { Truncation::OutOfTime } else { Truncation::NoTree };
                return Ok(Tree { elements: Vec::new(), truncation: Some(truncation) });
            };
            Ok(Walk::window(calls, &found, layout, window, query).await)
        })
    }

    fn descendants(&self, element: &Element, deadline: &Deadline) -> Result<Tree> {
        let query =
            TreeQuery { scope: TreeScope::All, value_chars: handrail_desktop::tree_text::SHOWN_CHARS };
        self.run(deadline, async |calls| Ok(Walk::under(calls, element, query).await))
    }

    fn value(&self, element: &Element, deadline: &Deadline) -> Result<String> {
        self.run(deadline, async |calls| calls.whole_value(&element.handle).await)
    }

    fn cells(&self, table: &Element, range: CellRange, deadline: &Deadline) -> Result<Vec<Vec<String>>> {
        self.run(deadline, async |calls| calls.complete(calls.cell_texts(&table.handle, range).await?))
    }

    fn press(
        &self,
        element: &Element,
        deadline: &Deadline,
        may_send: &mut dyn FnMut() -> Result<()>,
    ) -> Result<ActionOutcome> {
        self.change(deadline, may_send, async |calls| calls.prepare_press(&element.handle).await)
    }

    fn select(
        &self,
        chooser: &Element,
        option: &Element,
        deadline: &Deadline,
        may_send: &mut dyn FnMut() -> Result<()>,
    ) -> Result<ActionOutcome> {
        self.change(deadline, may_send, async |calls| calls.prepare_select(&chooser.handle, option).await)
    }

    fn append(
        &self,
        element: &Element,
        text: &str,
        deadline: &Deadline,
        may_send: &mut dyn FnMut() -> Result<()>,
    ) -> Result<ActionOutcome> {
        self.change(deadline, may_send, async |calls| calls.prepare_append(&element.handle, text).await)
    }

    fn replace(
        &self,
        element: &Element,
        text: &str,
        deadline: &Deadline,
        may_send: &mut dyn FnMut() -> Result<()>,
    ) -> Result<ActionOutcome> {
        self.change(deadline, may_send, async |calls| calls.prepare_replace(&element.handle, text).await)
    }
}
