//! The blocking interface to a desktop's accessibility bus.

use std::sync::Arc;

use handrail_contract::Reason;
use handrail_desktop::{
    Accessibility, CellRange, Deadline, DrainStatus, Element, ElementAction, Layout, Placement,
    PreparedAction, Result, Sockets, Tree, TreeQuery, TreeScope, Truncation, Window, tree_text,
};
use tokio::runtime::Runtime;

use crate::apps::Apps;
use crate::calls::CallContext;
use crate::dbus::{ACCESSIBLE, until_deadline};
use crate::wayland::{TreeWindow, WindowLister};
use crate::{actions, registry, screen_saver, table, value, walk, wayland, x11};

/// A connection to a desktop's accessibility bus, and to the applications on it.
pub struct Atspi {
    apps: Apps,
    window_lister: WindowLister,
    /// It runs on the callers' threads, and not at all between calls.
    runtime: Runtime,
}

impl Atspi {
    /// Connects to the accessibility bus at the address `bus`, or else to the one that the session bus names.
    ///
    /// It succeeds on a desktop that has neither. There are then no trees, but pictures, points and keys still work.
    pub fn connect(
        sockets: Arc<dyn Sockets>,
        bus: Option<&str>,
        session_bus: Option<&str>,
        deadline: &Deadline,
    ) -> Result<Self> {
        let no_answer = || Reason::PrerequisiteMissing.because("the accessibility bus does not answer");
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| no_answer().caused_by(error))?;
        let apps = runtime.block_on(until_deadline(deadline, Apps::connect(sockets, bus, session_bus)));
        Ok(Self { apps: apps.ok_or_else(no_answer)?, window_lister: WindowLister::default(), runtime })
    }

    /// Lists the windows of the applications whose pid `is_wanted` accepts, each application's oldest first.
    ///
    /// An application that is frozen keeps the windows that it last reported.
    pub fn list_windows(&self, is_wanted: impl Fn(u32) -> bool) -> Vec<TreeWindow> {
        self.runtime.block_on(self.window_lister.list(&self.apps, is_wanted))
    }

    /// Waits until an application has handled `events` input events, where the display server has no ping.
    ///
    /// A toolkit handles at least one event of its queue between two calls, so one more call than that is made.
    pub fn ping(&self, pid: u32, events: usize, deadline: &Deadline) -> DrainStatus {
        let calls = CallContext::new(&self.apps, deadline);
        self.runtime.block_on(async {
            let Some(root) = registry::roots_of_process(&calls, pid).await.pop() else {
                return DrainStatus::Unsupported;
            };
            registry::identify_app(&calls, &root).await;
            for _ in 0..=events {
                calls.call::<u32>(&root, ACCESSIBLE, "GetRole", &()).await;
            }
            if calls.timed_out() { DrainStatus::Pending } else { DrainStatus::Handled }
        })
    }

    /// Runs `work` to its end on this thread. If it is refused, the D-Bus calls that it made explain why.
    fn run<T>(&self, deadline: &Deadline, work: impl AsyncFnOnce(&CallContext) -> Result<T>) -> Result<T> {
        let calls = CallContext::new(&self.apps, deadline);
        self.runtime.block_on(work(&calls)).map_err(|refusal| calls.explain(refusal))
    }
}

impl Accessibility for Atspi {
    fn shell_is_locked(&self, deadline: &Deadline) -> bool {
        let Some(session_bus) = &self.apps.session_bus else { return false };
        self.runtime.block_on(until_deadline(deadline, screen_saver::is_active(session_bus))).unwrap_or(false)
    }

    fn tree(&self, layout: &Layout, window: &Window, query: TreeQuery, deadline: &Deadline) -> Result<Tree> {
        self.run(deadline, async |calls| {
            calls.apps.close_action_connections(layout, window.key.pid);
            let found = if window.placement == Placement::Known {
                x11::find_window(calls, layout, window).await
            } else {
                wayland::find_window(calls, layout, window).await
            };
            let Some(found) = found else {
                let truncation = if calls.timed_out() { Truncation::OutOfTime } else { Truncation::NoTree };
                return Ok(Tree { elements: Vec::new(), truncation: Some(truncation) });
            };
            Ok(walk::read_window(calls, &found, layout, window, query).await)
        })
    }

    fn descendants(&self, element: &Element, deadline: &Deadline) -> Result<Tree> {
        let query = TreeQuery { scope: TreeScope::All, value_chars: tree_text::SHOWN_CHARS };
        self.run(deadline, async |calls| Ok(walk::read_descendants(calls, element, query).await))
    }

    fn value(&self, element: &Element, deadline: &Deadline) -> Result<String> {
        self.run(deadline, async |calls| value::read_whole(calls, &element.handle).await)
    }

    fn cells(&self, table: &Element, range: CellRange, deadline: &Deadline) -> Result<Vec<Vec<String>>> {
        self.run(deadline, async |calls| {
            let texts = table::read_cells(calls, &table.handle, range).await?;
            calls.check_answered()?;
            Ok(texts)
        })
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
        let call = self.run(deadline, async |calls| {
            let call = actions::prepare(calls, &element.handle, action).await?;
            calls.check_answered()?;
            Ok(call)
        })?;
        Ok(Box::new(move |_permit| Ok(self.runtime.block_on(call.send()))))
    }
}
