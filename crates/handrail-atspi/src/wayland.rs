//! What a Wayland compositor does not say, asked of the applications: which windows they have, and whether they answer.

use std::collections::HashMap;
use std::hash::{BuildHasher as _, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use atspi::{Role, State};
use futures_util::future::join_all;
use handrail_desktop::{Deadline, DrainStatus, Handle, Layout, Placement, Point, Rect, Window};
use parking_lot::Mutex;

use crate::Atspi;
use crate::apps::Toolkit;
use crate::calls::{ACCESSIBLE, Calls, Reference, handle_of};
use crate::node::role_from;
use crate::space::Space;
use crate::windows::FoundWindow;

const LISTING_TIME: Duration = Duration::from_secs(1);
/// For one call, to an application that did not answer the last time.
const SECOND_CHANCE: Duration = Duration::from_millis(40);
/// On both sides together.
const WIDEST_SHADOWS: i32 = 130;

/// A window, as its application tells of it.
#[derive(Clone, Debug)]
pub struct TreeWindow {
    /// Stays the same for as long as it lives.
    pub id: u64,
    pub pid: u32,
    pub app: String,
    pub title: String,
    /// In the application's own coordinates, with any shadow that it draws.
    pub extents: Rect,
    pub active: bool,
    pub modal: bool,
    pub minimized: bool,
    handle: Handle,
    role: Role,
    toolkit: Toolkit,
    /// What may be the part inside its shadow.
    insides: Vec<Rect>,
}

/// Each application's latest answer, and whether it has been silent since.
#[derive(Default)]
pub(crate) struct Listings(Mutex<HashMap<String, (Vec<TreeWindow>, bool)>>);

impl Atspi {
    /// Each application's oldest first. One that is frozen keeps those that it last had.
    pub fn windows(&self, is_wanted: impl Fn(u32) -> bool) -> Vec<TreeWindow> {
        let of_app = async |(root, pid): &(Handle, u32)| {
            let was_silent = self.listings.0.lock().get(&root.app).is_some_and(|(_, is_silent)| *is_silent);
            let mut found = None;
            let (moment, deadline) = (Deadline::after(SECOND_CHANCE), Deadline::after(LISTING_TIME));
            if !was_silent
                || Calls::new(&self.apps, &moment)
                    .call::<u32>(root, ACCESSIBLE, "GetRole", &())
                    .await
                    .is_some()
            {
                let calls = Calls::new(&self.apps, &deadline);
                found = calls.complete(calls.shown_by(root, *pid).await).ok();
            }
            let mut listings = self.listings.0.lock();
            let (known, is_silent) = listings.entry(root.app.clone()).or_default();
            *is_silent = found.is_none();
            if let Some(found) = found {
                *known = found.into_iter().filter(|it| !it.is_popup()).collect();
            }
            known.clone()
        };
        self.runtime.block_on(async {
            let roots = Calls::new(&self.apps, &Deadline::after(LISTING_TIME)).roots().await;
            self.listings
                .0
                .lock()
                .retain(|app, _| roots.is_empty() || roots.iter().any(|(root, _)| root.app == *app));
            join_all(roots.iter().filter(|(_, pid)| is_wanted(*pid)).map(of_app)).await.concat()
        })
    }

    /// A toolkit handles at least one event of its queue between two calls, so `events` more of them pass that many.
    pub fn ping(&self, pid: u32, events: usize, deadline: &Deadline) -> DrainStatus {
        let calls = Calls::new(&self.apps, deadline);
        self.runtime.block_on(async {
            let Some(root) = calls.roots_of(pid).await.pop() else { return DrainStatus::Unsupported };
            calls.introduce(&root).await;
            for _ in 0..=events {
                calls.call::<u32>(&root, ACCESSIBLE, "GetRole", &()).await;
            }
            if calls.timed_out() { DrainStatus::Pending } else { DrainStatus::Handled }
        })
    }
}

impl TreeWindow {
    /// Which of one application's is `window`. Two that are alike are no match.
    pub fn matching<'a>(told: &'a [Self], window: &Window, layout: &Layout) -> Option<&'a Self> {
        let Placement::Compositor { scale } = window.placement else {
            return told.iter().find(|it| it.id == window.key.handle);
        };
        let own = || told.iter().filter(|it| it.pid == window.key.pid && !it.is_popup());
        let is_only_one = own().count() == 1
            && layout.windows.iter().filter(|it| it.key.pid == window.key.pid).count() == 1;
        let likeness = |it: &Self| {
            let same_title = !window.title.is_empty() && it.title.starts_with(&window.title);
            4 * u8::from(same_title || is_only_one)
                + 2 * u8::from(it.visible_part(window.content.times(1.0 / scale)).is_some())
                + u8::from(it.active == (layout.active == Some(window.key)))
        };
        let best = own().map(likeness).max().filter(|best| *best > 1)?;
        let mut alike = own().filter(|it| likeness(it) == best);
        alike.next().filter(|_| alike.next().is_none())
    }

    /// Electron's applications are too.
    pub fn is_chromium(&self) -> bool {
        self.toolkit == Toolkit::Chromium
    }

    fn is_popup(&self) -> bool {
        matches!(self.role, Role::Menu | Role::PopupMenu | Role::List | Role::ToolTip)
            || (self.title.is_empty() && (self.role == Role::Window || self.toolkit == Toolkit::Chromium))
    }

    /// Chromium keeps some popups that it does not show.
    fn is_open_popup(&self) -> bool {
        self.is_popup() && self.role != Role::ToolTip && (self.active || self.toolkit != Toolkit::Chromium)
    }

    /// The part inside any shadow, if that has this size.
    fn visible_part(&self, Rect { width, height, .. }: Rect) -> Option<Rect> {
        let fits = |part: &Rect, slack: i32| {
            (part.width - width).abs() <= 1 && (-1..=slack).contains(&(height - part.height))
        };
        // The title bar is as wide as the window, but a margin may lie below the rest.
        Some(self.extents).filter(|it| fits(it, 1)).or(self.insides.iter().copied().find(|it| fits(it, 24)))
    }

    /// The application's own name for the corner that the compositor knows the window by.
    fn corner(&self, size: Rect) -> Point {
        let Rect { x, y, width, height } = self.extents;
        let [across, down] = [width - size.width, height - size.height];
        let has_shadow = self.toolkit != Toolkit::Gtk4
            && [across, down].iter().all(|it| (1..=WIDEST_SHADOWS).contains(it));
        match self.visible_part(size) {
            Some(Rect { x, y, .. }) => Point { x, y },
            None if has_shadow => Point { x: x + across / 2, y: y + down / 2 },
            // It is larger than its tile, and cut off.
            None => Point { x, y },
        }
    }
}

impl Calls<'_> {
    pub async fn find_on_wayland(&self, layout: &Layout, window: &Window) -> Option<FoundWindow> {
        let mut told = Vec::new();
        for root in self.roots_of(window.key.pid).await {
            told.extend(self.shown_by(&root, window.key.pid).await);
        }
        let top = TreeWindow::matching(&told, window, layout)?;
        let (scale, corner) = match window.placement {
            Placement::Compositor { scale } => (scale, top.corner(window.content.times(1.0 / scale))),
            _ => (1.0, Point { x: top.extents.x, y: top.extents.y }),
        };
        let pixels = |length: i32| (f64::from(length) * scale).round() as i32;
        let offset = Point { x: window.content.x - pixels(corner.x), y: window.content.y - pixels(corner.y) };

        // Nothing says whose a popup is, but one is only ever open on the window that is in use.
        let is_other_s =
            layout.active.is_some_and(|active| active.pid == window.key.pid && active != window.key);
        let unlisted = self.apps.shown.get().map(|shown| shown.of_app(&top.handle.app)).unwrap_or_default();
        let unlisted = join_all(unlisted.into_iter().map(|it| self.shown_window(it, window.key.pid))).await;
        let menus = unlisted.iter().flatten().filter(|it| it.role == Role::PopupMenu);
        let popups = told.iter().chain(menus).filter(|it| it.is_open_popup() && !is_other_s);
        Some(FoundWindow {
            top: top.handle.clone(),
            popups: popups.map(|it| it.handle.clone()).collect(),
            space: Space {
                scale,
                offset,
                window_origin: (top.toolkit == Toolkit::Gtk4).then_some(offset),
                ..Space::SCREEN
            },
        })
    }

    async fn shown_by(&self, root: &Handle, pid: u32) -> Vec<TreeWindow> {
        self.introduce(root).await;
        let (name, tops) =
            tokio::join!(self.property::<String>(root, ACCESSIBLE, "Name"), self.children(root));
        let app = name.unwrap_or_default().to_lowercase();
        let shown = join_all(tops.into_iter().map(|top| self.shown_window(top, pid))).await;
        shown.into_iter().flatten().map(|it| TreeWindow { app: app.clone(), ..it }).collect()
    }

    async fn shown_window(&self, handle: Handle, pid: u32) -> Option<TreeWindow> {
        let (top, role) =
            tokio::join!(self.top_level(handle.clone()), self.call(&handle, ACCESSIBLE, "GetRole", &()));
        let top = top.filter(|top| top.states.intersects(State::Showing | State::Iconified))?;
        let toolkit = self.apps.toolkit_of(&handle.app);
        let insides = match toolkit {
            // Its title bar and its body.
            Toolkit::Gtk3 => self
                .parts_of(&handle, 1, top.extents)
                .await
                .into_iter()
                .reduce(Rect::union)
                .into_iter()
                .collect(),
            Toolkit::Chromium if !top.name.is_empty() => self.parts_of(&handle, 3, top.extents).await,
            _ => Vec::new(),
        };
        Some(TreeWindow {
            id: BuildHasherDefault::<DefaultHasher>::default().hash_one(&handle),
            pid,
            app: String::new(),
            title: top.name,
            extents: top.extents,
            active: top.states.contains(State::Active),
            modal: top.states.contains(State::Modal),
            minimized: top.states.contains(State::Iconified),
            handle,
            role: role_from(role?),
            toolkit,
            insides,
        })
    }

    /// Of the elements so many levels under `top` that lie in `whole`.
    async fn parts_of(&self, top: &Handle, depth: usize, whole: Rect) -> Vec<Rect> {
        let mut level = vec![top.clone()];
        for _ in 0..depth {
            level = join_all(level.iter().map(|parent| self.children(parent))).await.concat();
        }
        let parts = join_all(level.iter().map(|part| self.extents(part, Space::SCREEN))).await;
        parts.into_iter().flatten().filter(|part| part.intersection(whole) == Some(*part)).collect()
    }

    /// Browsers count a page in the monitor's own pixels, and what is around it in logical units.
    pub async fn page_scale(&self, page: &Handle) -> Option<f64> {
        let holder = handle_of(self.property::<Reference>(page, ACCESSIBLE, "Parent").await?)?;
        let (own, around) =
            tokio::join!(self.extents(page, Space::SCREEN), self.extents(&holder, Space::SCREEN));
        let scale = (f64::from(own?.width) / f64::from(around?.width) * 120.0).round() / 120.0;
        (1.1..=4.0).contains(&scale).then_some(scale)
    }
}
