//! The blocking interface to a desktop's accessibility bus.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use atspi::{Role, State};
use handrail_contract::Reason;
use handrail_desktop::{
    Accessibility, Alignment, CellRange, DatePart, Deadline, DrainStatus, Element, ElementAction, Handle,
    Hit, Layout, PanelText, Placement, Point, PreparedAction, Rect, Result, ScrollPlan, Sockets, Tree,
    TreeQuery, TreeScope, Truncation, Window, WindowKey, tree_text,
};
use parking_lot::Mutex;
use tokio::runtime::Runtime;

use crate::apps::{Apps, Toolkit, is_libreoffice};
use crate::calls::CallContext;
use crate::chromium::{self, Page};
use crate::dbus::{ACCESSIBLE, until_deadline};
use crate::panel::{PanelContent, PanelPublisher};
use crate::scroll::{self, Scroll};
use crate::top_level::WindowRoots;
use crate::wayland::{TreeWindow, WindowLister};
use crate::{
    actions, dates, firefox, hit_test, libreoffice, neighbours, node, registry, roles, screen_saver, table,
    value, walk, wayland, x11,
};

/// The most events that one key makes: it and Shift each go down and come up.
const EVENTS_PER_KEY: usize = 4;
/// How long an application gets to publish its first tree after its window has appeared. GTK 4 does that when it is idle.
const PUBLISHING_TIME: Duration = Duration::from_secs(1);
/// How often to look for that tree meanwhile.
const PUBLISHING_POLL: Duration = Duration::from_millis(20);

/// A connection to a desktop's accessibility bus, and to the applications on it.
pub struct Atspi {
    apps: Apps,
    window_lister: WindowLister,
    /// The pages that each browser window showed when its tree was last read.
    pages: Mutex<HashMap<WindowKey, Vec<Page>>>,
    /// The windows for which a tree has been looked for in vain.
    windows_without_tree: Mutex<HashSet<WindowKey>>,
    /// It is started when there first is a panel.
    panel: OnceLock<PanelPublisher>,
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
        Ok(Self {
            apps: apps.ok_or_else(no_answer)?,
            window_lister: WindowLister::default(),
            pages: Mutex::default(),
            windows_without_tree: Mutex::default(),
            panel: OnceLock::new(),
            runtime,
        })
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

    /// Finds a window's top-level elements. The first time, it waits for an application that is still publishing them.
    async fn find_window(
        &self,
        calls: &CallContext<'_>,
        layout: &Layout,
        window: &Window,
    ) -> Option<WindowRoots> {
        let find = async || match window.placement {
            Placement::Known => x11::find_window(calls, layout, window).await,
            _ => wayland::find_window(calls, layout, window).await,
        };
        let mut found = find().await;
        if found.is_none()
            && self.is_first_miss(layout, window)
            && registry::may_be_starting(calls, window.key.pid).await
        {
            let give_up_at = Instant::now() + PUBLISHING_TIME;
            while found.is_none() && Instant::now() < give_up_at && calls.sleep(PUBLISHING_POLL).await {
                found = find().await;
            }
        }
        found
    }

    /// Records that no tree was found for a window. Returns whether that is the first time.
    fn is_first_miss(&self, layout: &Layout, window: &Window) -> bool {
        let mut missed = self.windows_without_tree.lock();
        missed.retain(|key| layout.window(*key).is_some());
        missed.insert(window.key)
    }

    /// Records which pages a browser window's tree shows.
    fn remember_pages(&self, layout: &Layout, window: &Window, tree: &Tree) {
        let mut pages: Vec<Page> = Vec::new();
        for element in
            tree.elements.iter().filter(|element| element.url.is_some() && element.bounds.is_some())
        {
            match pages.last_mut() {
                Some(page) if element.in_page => page.frames.push(element.handle.clone()),
                _ => pages.push(Page { document: element.handle.clone(), frames: Vec::new() }),
            }
        }
        let mut known = self.pages.lock();
        known.retain(|key, _| layout.window(*key).is_some());
        known.insert(window.key, pages);
    }

    /// Returns the pages that a window last showed, if it is this browser's.
    fn pages_of(&self, window: &Window, browser: Toolkit) -> Vec<Page> {
        let mut pages = self.pages.lock().get(&window.key).cloned().unwrap_or_default();
        pages.retain(|page| self.apps.toolkit(&page.document.app) == browser);
        pages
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

    fn publish_panel(&self, area: Rect, texts: &[PanelText], announce: bool) {
        let Some(address) = &self.apps.accessibility_address else { return };
        let publisher = self.panel.get_or_init(|| PanelPublisher::start(address.clone()));
        publisher.publish(PanelContent { area, texts: texts.to_vec(), announce });
    }

    fn tree(&self, layout: &Layout, window: &Window, query: TreeQuery, deadline: &Deadline) -> Result<Tree> {
        self.run(deadline, async |calls| {
            calls.apps.close_action_connections(layout, window.key.pid);
            let Some(found) = self.find_window(calls, layout, window).await else {
                let truncation = if calls.timed_out() { Truncation::OutOfTime } else { Truncation::NoTree };
                return Ok(Tree { elements: Vec::new(), truncation: Some(truncation) });
            };
            let mut tree = walk::read_window(calls, &found, layout, window, query).await;
            let toolkit = calls.apps.toolkit(&found.top.app);
            if toolkit == Toolkit::Firefox && firefox::wait_for_first_page(calls, &tree).await {
                tree = walk::read_window(calls, &found, layout, window, query).await;
            }
            if matches!(toolkit, Toolkit::Chromium | Toolkit::Firefox) && !calls.timed_out() {
                self.remember_pages(layout, window, &tree);
            }
            if toolkit == Toolkit::Firefox && firefox::ask_for_details(calls, &tree).await {
                let again = walk::read_window(calls, &found, layout, window, query).await;
                if again.truncation != Some(Truncation::OutOfTime) {
                    tree = again;
                }
            }
            Ok(tree)
        })
    }

    fn descendants(&self, element: &Element, deadline: &Deadline) -> Result<Tree> {
        let query = TreeQuery { scope: TreeScope::All, value_chars: tree_text::SHOWN_CHARS };
        self.run(deadline, async |calls| Ok(walk::read_descendants(calls, element, query).await))
    }

    fn value(&self, element: &Element, deadline: &Deadline) -> Result<String> {
        self.run(deadline, async |calls| value::read_whole(calls, &element.handle).await)
    }

    fn text(&self, element: &Element, deadline: &Deadline) -> Result<String> {
        self.run(deadline, async |calls| value::read_content(calls, element).await)
    }

    fn cells(&self, table: &Element, range: CellRange, deadline: &Deadline) -> Result<Vec<Vec<String>>> {
        self.run(deadline, async |calls| {
            let texts = table::read_cells(calls, &table.handle, range).await?;
            calls.check_answered()?;
            Ok(texts)
        })
    }

    fn updates_menus_on_open(&self, window: &Window) -> bool {
        is_libreoffice(window)
    }

    fn catch_up(&self, window: &Window, deadline: &Deadline) -> DrainStatus {
        let pages = self.pages_of(window, Toolkit::Chromium);
        let calls = CallContext::new(&self.apps, deadline);
        let mut status = DrainStatus::Unsupported;
        for page in &pages {
            status = self.runtime.block_on(chromium::catch_up(&calls, page));
        }
        status
    }

    fn is_page_stuck(&self, window: &Window, deadline: &Deadline) -> bool {
        let calls = CallContext::new(&self.apps, deadline);
        !self.pages_of(window, Toolkit::Firefox).is_empty()
            && !self.runtime.block_on(firefox::ping_page(&calls))
    }

    fn answers_pings_early(&self, window: &Window) -> bool {
        // To see whether more keys are waiting, it takes every event from the display, and puts them into a queue of its own.
        is_libreoffice(window)
    }

    fn drain_keys(&self, window: &Window, keys: usize, deadline: &Deadline) -> DrainStatus {
        self.ping(window.key.pid, keys * EVENTS_PER_KEY, deadline)
    }

    fn has_role(&self, name: &str) -> bool {
        roles::is_tree_role(name)
    }

    fn refresh_delay(&self, window: &Window, element: &Element) -> Duration {
        libreoffice::refresh_delay(window, element)
    }

    fn has_focus(&self, element: &Element, deadline: &Deadline) -> Result<Option<bool>> {
        self.run(deadline, async |calls| {
            let states = node::read_states(calls, &element.handle).await.ok_or_else(node::element_gone)?;
            Ok(Some(states.contains(State::Focused)))
        })
    }

    fn hit_test(&self, target: &Element, point: Point, on_popup: bool, deadline: &Deadline) -> Result<Hit> {
        self.run(deadline, async |calls| {
            let hit = hit_test::hit_test(calls, target, point, on_popup).await;
            calls.check_answered()?;
            Ok(hit)
        })
    }

    fn click_areas(&self, element: &Element, deadline: &Deadline) -> Result<Vec<Rect>> {
        self.run(deadline, async |calls| Ok(hit_test::click_areas(calls, element).await))
    }

    fn texts_around(&self, element: &Handle, deadline: &Deadline) -> Result<Vec<String>> {
        if !matches!(self.apps.toolkit(&element.app), Toolkit::Chromium | Toolkit::Firefox) {
            return Ok(Vec::new());
        }
        self.run(deadline, async |calls| {
            let texts = neighbours::read_texts(calls, element).await;
            calls.check_answered()?;
            Ok(texts)
        })
    }

    fn plan_scroll<'a>(
        &'a self,
        element: &'a Element,
        alignment: Alignment,
        deadline: &'a Deadline,
    ) -> Result<Option<ScrollPlan<'a>>> {
        let scroll = self.run(deadline, async |calls| {
            let scroll = scroll::plan(calls, element, alignment).await;
            calls.check_answered()?;
            Ok(scroll)
        })?;
        Ok(scroll.map(|scroll| match scroll {
            Scroll::Call(call) => {
                ScrollPlan::Call(Box::new(move |_permit| Ok(self.runtime.block_on(call.send()))))
            }
            Scroll::Bars(bars) => ScrollPlan::Call(Box::new(move |_permit| {
                self.run(deadline, async |calls| Ok(bars.run(calls).await))
            })),
            Scroll::Wheel { at, dx, dy } => ScrollPlan::Wheel { at, dx, dy },
        }))
    }

    fn date_parts(&self, field: &Element, deadline: &Deadline) -> Result<Vec<(DatePart, Element)>> {
        self.run(deadline, async |calls| {
            let node = node::read(calls, &field.handle).await.ok_or_else(node::element_gone)?;
            let parts = dates::list_parts(calls, &field.handle, &node).await.unwrap_or_default();
            calls.check_answered()?;
            if parts.is_empty() && node.role == Role::DateEditor {
                return Err(Reason::UnsupportedOperation
                    .because("this field's parts are not recognised; click each, and type"));
            }
            let to_element = |handle| Element { handle, stable: true, in_page: true, ..Element::default() };
            Ok(parts.into_iter().map(|(part, handle)| (part, to_element(handle))).collect())
        })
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
