//! A running desktop, as one session has it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use handrail_contract::{Reason, limits};
use handrail_core::ObservationId;
use handrail_desktop::{
    Accessibility, Capabilities, Deadline, Layout, Sandbox, Screen, Tree, TreeQuery, TreeScope, Window,
    WindowKey, tree_text,
};
use parking_lot::Mutex;

use crate::Result;
use crate::cache::{ObservationRecord, SessionCache};
use crate::ports::{InputSender, OwnerScreen};

/// Not every change is drawn, so a wait looks again at least this often.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// And no more often than this, however much is drawn.
const MIN_POLL: Duration = Duration::from_millis(5);

/// Which kind of desktop it is, with what only that kind has.
pub enum DesktopBackend {
    Isolated(Arc<dyn Sandbox>),
    Attached(Arc<dyn OwnerScreen>),
}

/// A running desktop, as one session has it: its connections, and what the session has been shown of it.
pub struct Desktop {
    pub(crate) backend: DesktopBackend,
    pub(crate) capabilities: Capabilities,
    pub(crate) screen: Arc<dyn Screen>,
    pub(crate) accessibility: Arc<dyn Accessibility>,
    pub(crate) guardian: Arc<dyn InputSender>,
    pub(crate) cache: Mutex<SessionCache>,
    /// One observation at a time, so that a crowd of callers cannot take the processors from a Stop.
    pub(crate) observing: Mutex<()>,
    pub(crate) has_used_guardian: AtomicBool,
    /// The window of an accessibility call that was never answered.
    pub(crate) unanswered: Mutex<Option<WindowKey>>,
}

impl Desktop {
    /// Makes a desktop of which the session has seen nothing yet.
    pub fn new(
        backend: DesktopBackend,
        capabilities: Capabilities,
        screen: Arc<dyn Screen>,
        accessibility: Arc<dyn Accessibility>,
        guardian: Arc<dyn InputSender>,
    ) -> Self {
        Self {
            backend,
            capabilities,
            screen,
            accessibility,
            guardian,
            cache: Mutex::default(),
            observing: Mutex::default(),
            has_used_guardian: AtomicBool::new(false),
            unanswered: Mutex::default(),
        }
    }

    /// Returns what this desktop supports.
    pub fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    /// Whether this session has ever given its guardian a job.
    pub fn has_used_guardian(&self) -> bool {
        self.has_used_guardian.load(Ordering::Relaxed)
    }

    /// Returns the window of an accessibility call that was never answered, if there was one.
    pub fn window_with_unanswered_call(&self) -> Option<WindowKey> {
        *self.unanswered.lock()
    }

    /// Returns one of the session's recent observations.
    pub fn observation(&self, id: &ObservationId) -> Option<Arc<ObservationRecord>> {
        self.cache.lock().observed(id)
    }

    /// Returns the latest observation whose picture points can refer to.
    pub fn last_picture(&self) -> Option<Arc<ObservationRecord>> {
        self.cache.lock().observations.iter().rfind(|observed| observed.is_picture).cloned()
    }

    pub(crate) fn attachment(&self) -> Option<&dyn OwnerScreen> {
        match &self.backend {
            DesktopBackend::Attached(screen) => Some(&**screen),
            DesktopBackend::Isolated(_) => None,
        }
    }

    pub(crate) fn sandbox(&self) -> Result<&dyn Sandbox> {
        match &self.backend {
            DesktopBackend::Isolated(sandbox) => Ok(&**sandbox),
            DesktopBackend::Attached(_) => Err(Reason::UnsupportedOperation.because("only an isolated desktop launches programs; use a window that is open, or ask the owner to start it")),
        }
    }

    /// Asks `look` whenever the screen changes, until it finds something or the budget is spent.
    pub(crate) fn watch<T>(
        &self,
        deadline: &Deadline,
        mut look: impl FnMut() -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        loop {
            let revision = self.screen.revision();
            let found = look()?;
            if found.is_some() || !deadline.sleep(MIN_POLL) {
                return Ok(found);
            }
            self.screen.wait_for_change(revision, &deadline.limited_to(POLL_INTERVAL));
        }
    }

    pub(crate) fn tree(
        &self,
        layout: &Layout,
        window: &Window,
        scope: TreeScope,
        deadline: &Deadline,
    ) -> Result<Tree> {
        self.tree_with_values(
            layout,
            window,
            TreeQuery { scope, value_chars: tree_text::SHOWN_CHARS },
            deadline,
        )
    }

    pub(crate) fn tree_with_values(
        &self,
        layout: &Layout,
        window: &Window,
        query: TreeQuery,
        deadline: &Deadline,
    ) -> Result<Tree> {
        let time = match query.scope {
            TreeScope::Visible => limits::VISIBLE_TREE_TIME,
            TreeScope::All => limits::WHOLE_TREE_TIME,
        };
        self.accessibility.tree(layout, window, query, &deadline.limited_to(time))
    }
}
