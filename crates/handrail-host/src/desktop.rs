use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use handrail_contract::{Reason, limits};
use handrail_desktop::{
    Accessibility, Deadline, Layout, Screen, Tree, TreeQuery, TreeScope, Window, WindowKey, tree_text,
};
use handrail_sandbox::{Root, Sandbox};
use parking_lot::Mutex;

use crate::Result;
use crate::attached::Attachment;
use crate::cache::SessionCache;
use crate::guardian::Guardian;

/// Not every change is drawn, so a wait looks again at least this often.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// And no more often than this, however much is drawn.
const MIN_POLL: Duration = Duration::from_millis(5);

pub(crate) enum DesktopBackend {
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    Isolated {
        sandbox: Arc<Sandbox>,
        files: Arc<Root>,
    },
    Attached(Attachment),
}

/// A running desktop, as one session has it.
pub(crate) struct Desktop {
    pub backend: DesktopBackend,
    pub screen: Arc<dyn Screen>,
    pub accessibility: Arc<dyn Accessibility>,
    pub guardian: Arc<Guardian>,
    pub cache: Mutex<SessionCache>,
    /// One observation at a time, so that a crowd of callers cannot take the processors from a Stop.
    pub observing: Mutex<()>,
    pub has_used_guardian: AtomicBool,
    /// The window of an accessibility call that was never answered.
    pub unanswered: Mutex<Option<WindowKey>>,
}

impl Desktop {
    pub fn new(
        backend: DesktopBackend,
        screen: Arc<dyn Screen>,
        accessibility: Arc<dyn Accessibility>,
        guardian: Arc<Guardian>,
    ) -> Self {
        let (cache, has_used_guardian, unanswered) = Default::default();
        Self {
            backend,
            screen,
            accessibility,
            guardian,
            cache,
            has_used_guardian,
            unanswered,
            observing: Mutex::default(),
        }
    }

    pub fn attachment(&self) -> Option<&Attachment> {
        match &self.backend {
            DesktopBackend::Attached(attachment) => Some(attachment),
            DesktopBackend::Isolated { .. } => None,
        }
    }

    /// For launching and exporting.
    pub fn isolation(&self) -> Result<(&Sandbox, &Root)> {
        match &self.backend {
            DesktopBackend::Isolated { sandbox, files } => Ok((sandbox, files)),
            DesktopBackend::Attached(_) => {
                Err(Reason::UnsupportedOperation.because("only an isolated desktop launches and exports"))
            }
        }
    }

    /// Asks `look` whenever the screen changes, until it finds something or the budget is spent.
    pub fn watch<T>(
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

    pub fn tree(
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

    pub fn tree_with_values(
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
