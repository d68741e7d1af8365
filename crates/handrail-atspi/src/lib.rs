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
    Accessibility, CellRange, Deadline, Element, ElementAction, Layout, PreparedAction, Result, Sockets,
    Tree, TreeQuery, TreeScope, Truncation, Window,
};
use tokio::runtime::Runtime;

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

    fn updates_menus_on_open(&self, window: &Window) -> bool {
        window.app.starts_with("libreoffice")
    }

    fn prepare<'a>(
        &'a self,
        element: &'a Element,
        action: ElementAction<'a>,
        deadline: &'a Deadline,
    ) -> Result<PreparedAction<'a>> {
        let handle = &element.handle;
        let change = self.run(deadline, async |calls| {
            let change = match action {
                ElementAction::Press => calls.prepare_press(handle).await?,
                ElementAction::Select(option) => calls.prepare_select(handle, option).await?,
                ElementAction::Append(text) => calls.prepare_append(handle, text).await?,
                ElementAction::Replace(text) => calls.prepare_replace(handle, text).await?,
            };
            calls.complete(change)
        })?;
        Ok(Box::new(move |_permit| Ok(self.runtime.block_on(change.send()))))
    }
}
