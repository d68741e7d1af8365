//! Windows as their applications tell of them, with no place. foreign-toplevel adds those that have no tree.

use std::sync::Arc;

use handrail_atspi::{Atspi, TreeWindow};
use handrail_contract::Reason;
use handrail_desktop::{Deadline, DrainStatus, Layout, Placement, Rect, Result, Surface, Window, WindowKey};
use parking_lot::Mutex;

use super::toplevels::{Toplevel, Toplevels};
use super::{Keyboard, Windows, find_parents, started};
use crate::link::Link;
use crate::panel::Panel;

pub(crate) struct TreeWindows {
    trees: Arc<Atspi>,
    toplevels: Option<Toplevels>,
    panel: Arc<Panel>,
    compositor: u32,
    /// Those that have had the focus, the latest last.
    focused: Mutex<Vec<WindowKey>>,
}

impl TreeWindows {
    pub fn new(link: &Arc<Link>, trees: Arc<Atspi>, panel: Arc<Panel>) -> Result<Self> {
        let toplevels = Toplevels::follow(link).ok();
        let windows = Self { trees, toplevels, panel, compositor: link.pid, focused: Mutex::default() };
        // Before the panel can take the focus.
        windows.list(1.0).map(|_| windows)
    }

    fn toplevels(&self) -> Result<Vec<Toplevel>> {
        self.toplevels.as_ref().map_or(Ok(Vec::new()), Toplevels::list)
    }

    /// While the panel has the focus, the active window is the one that would have it otherwise.
    fn active(&self, layout: &Layout, has_focus: Option<WindowKey>) -> Option<WindowKey> {
        let mut focused = self.focused.lock();
        focused.retain(|key| layout.window(*key).is_some() && Some(*key) != has_focus);
        focused.extend(has_focus);
        has_focus.or_else(|| {
            let last = layout.window(*focused.last().filter(|_| self.panel.has_focus())?);
            std::iter::successors(last, |window| layout.blocking_dialog(window))
                .take(layout.windows.len())
                .last()
                .map(|it| it.key)
        })
    }
}

fn position_unknown(key: WindowKey, size: Rect, title: &str, app: &str, minimized: bool) -> Window {
    let frame = Rect { x: 0, y: 0, ..size };
    Window {
        key,
        surface: Surface { handle: key.handle, frame },
        content: frame,
        placement: Placement::Unknown,
        title: title.into(),
        app: app.into(),
        parent: None,
        modal: false,
        minimized,
        splash: false,
        protected: false,
    }
}

/// Browsers add their own name to the title that they give accessibility.
fn is_named_as(toplevel: &Toplevel, title: &str) -> bool {
    !toplevel.title.is_empty() && title.starts_with(&toplevel.title)
}

impl Windows for TreeWindows {
    fn list(&self, _: f64) -> Result<Layout> {
        // GNOME's shell is its compositor, and has the system's prompts in its tree.
        let told = self.trees.windows(|pid| pid != self.compositor);
        let key_of =
            |it: &TreeWindow| WindowKey { handle: it.id, pid: it.pid, started: started(it.pid).unwrap_or(0) };
        let window_of = |it: &TreeWindow| Window {
            modal: it.modal,
            ..position_unknown(key_of(it), it.extents, &it.title, &it.app, it.minimized)
        };
        let mut windows: Vec<_> = told.iter().map(window_of).collect();
        find_parents(&mut windows.iter_mut().collect::<Vec<_>>());
        let mut has_focus = told.iter().rfind(|it| it.active).map(key_of);

        let mut unclaimed: Vec<_> = told.iter().collect();
        for toplevel in self.toplevels()? {
            let key = match unclaimed.iter().position(|it| is_named_as(&toplevel, &it.title)) {
                Some(index) => key_of(unclaimed.remove(index)),
                None => {
                    let key = WindowKey { handle: toplevel.number, pid: 0, started: 0 };
                    windows.push(position_unknown(
                        key,
                        Rect::default(),
                        &toplevel.title,
                        &toplevel.app,
                        toplevel.minimized,
                    ));
                    key
                }
            };
            has_focus = has_focus.or(toplevel.active.then_some(key));
        }
        windows.reverse();
        let mut layout = Layout { windows, ..Layout::default() };
        layout.active = self.active(&layout, has_focus);
        let active = layout.active;
        layout.windows.sort_by_key(|window| Some(window.key) != active);
        Ok(layout)
    }

    fn keyboard(&self) -> Result<Keyboard> {
        Ok(if self.toplevels()?.iter().any(|it| it.active) { Keyboard::Window } else { Keyboard::NoOne })
    }

    fn drain(&self, pid: u32, events: usize, deadline: &Deadline) -> Result<DrainStatus> {
        Ok(if pid != 0 && started(pid).is_none() {
            DrainStatus::Handled
        } else {
            self.trees.ping(pid, events, deadline)
        })
    }

    fn activate(&self, window: &Window) -> Result<()> {
        let is_it = |it: &Toplevel| {
            if window.key.pid == 0 { it.number == window.key.handle } else { is_named_as(it, &window.title) }
        };
        match (&self.toplevels, &self.toplevels()?.into_iter().filter(is_it).collect::<Vec<_>>()[..]) {
            (Some(toplevels), [only]) => toplevels.activate(only.number),
            _ => Err(Reason::AmbiguousTarget
                .because("this compositor knows a window only by its title, and no one window has that")),
        }
    }
}
