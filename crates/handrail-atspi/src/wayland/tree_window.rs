//! A window as its application reports it, and comparing that with a window that the compositor reports.

use std::hash::{BuildHasher as _, BuildHasherDefault, DefaultHasher};

use atspi::{Role, State};
use futures_util::future::join_all;
use handrail_desktop::{Handle, Layout, Placement, Point, Rect, Window};

use crate::apps::Toolkit;
use crate::calls::CallContext;
use crate::coordinates::CoordinateSpace;
use crate::dbus::ACCESSIBLE;
use crate::top_level::TopLevel;
use crate::{node, registry};

/// The widest that a window's shadows can be, on both sides together.
const MAX_WINDOW_SHADOWS: i32 = 130;

/// A window or a popup, as its application's accessibility tree reports it.
#[derive(Clone, Debug)]
pub struct TreeWindow {
    /// It stays the same for as long as the window lives.
    pub id: u64,
    pub pid: u32,
    /// The application's name, in lower case.
    pub app: String,
    pub title: String,
    /// In the application's own coordinates, with any shadow that it draws.
    pub extents: Rect,
    pub active: bool,
    pub modal: bool,
    pub minimized: bool,
    pub(super) handle: Handle,
    pub(super) role: Role,
    pub(super) toolkit: Toolkit,
    /// Rectangles of which one may be the part inside its shadow.
    inner_rects: Vec<Rect>,
}

impl TreeWindow {
    /// Reads every window and popup that the application with this root element shows or has minimised.
    pub(super) async fn read_all(calls: &CallContext<'_>, root: &Handle, pid: u32) -> Vec<Self> {
        registry::identify_app(calls, root).await;
        let (name, tops) =
            tokio::join!(calls.property::<String>(root, ACCESSIBLE, "Name"), calls.children(root));
        let app = name.unwrap_or_default().to_lowercase();
        let windows = join_all(tops.into_iter().map(|top| Self::read(calls, top, pid))).await;
        windows.into_iter().flatten().map(|window| Self { app: app.clone(), ..window }).collect()
    }

    /// Reads one top-level element, and leaves `app` empty. Returns `None` unless it is showing or minimised.
    pub(super) async fn read(calls: &CallContext<'_>, handle: Handle, pid: u32) -> Option<Self> {
        let (top, role) = tokio::join!(
            TopLevel::read(calls, handle.clone()),
            calls.call(&handle, ACCESSIBLE, "GetRole", &())
        );
        let top = top.filter(|top| top.states.intersects(State::Showing | State::Iconified))?;
        let toolkit = calls.apps.toolkit(&handle.app);
        let inner_rects = match toolkit {
            Toolkit::Gtk3 => {
                let title_bar_and_body = read_descendant_rects(calls, &top, 1).await;
                title_bar_and_body.into_iter().reduce(Rect::union).into_iter().collect()
            }
            Toolkit::Chromium if !top.name.is_empty() => read_descendant_rects(calls, &top, 3).await,
            _ => Vec::new(),
        };
        Some(Self {
            id: BuildHasherDefault::<DefaultHasher>::default().hash_one(&handle),
            pid,
            app: String::new(),
            title: top.name,
            extents: top.extents,
            active: top.states.contains(State::Active),
            modal: top.states.contains(State::Modal),
            minimized: top.states.contains(State::Iconified),
            handle,
            role: node::decode_role(role?),
            toolkit,
            inner_rects,
        })
    }

    /// Finds which of the `reported` windows is `window`. Returns `None` if none fits, or if two fit equally well.
    pub fn find_match<'a>(reported: &'a [Self], window: &Window, layout: &Layout) -> Option<&'a Self> {
        let Placement::Compositor { scale } = window.placement else {
            return reported.iter().find(|candidate| candidate.id == window.key.handle);
        };
        let pid = window.key.pid;
        let candidates = || reported.iter().filter(|candidate| candidate.pid == pid && !candidate.is_popup());
        let is_only_window = candidates().count() == 1
            && layout.windows.iter().filter(|other| other.key.pid == pid).count() == 1;
        let score = |candidate: &Self| {
            let same_title = !window.title.is_empty() && candidate.title.starts_with(&window.title);
            let same_size = candidate.find_part_of_size(window.content.scaled(1.0 / scale)).is_some();
            let same_focus = candidate.active == (layout.active == Some(window.key));
            4 * u8::from(same_title || is_only_window) + 2 * u8::from(same_size) + u8::from(same_focus)
        };
        let best_score = candidates().map(score).max().filter(|best| *best > 1)?;
        let mut best = candidates().filter(|candidate| score(candidate) == best_score);
        let first = best.next();
        if best.next().is_some() { None } else { first }
    }

    /// Whether the window's application is built on Chromium, as Electron's are.
    pub fn is_chromium(&self) -> bool {
        self.toolkit == Toolkit::Chromium
    }

    /// Whether this is a menu, a list, a tooltip or another popup, and not a window.
    pub(super) fn is_popup(&self) -> bool {
        matches!(self.role, Role::Menu | Role::PopupMenu | Role::List | Role::ToolTip)
            || (self.title.is_empty() && (self.role == Role::Window || self.is_chromium()))
    }

    /// Whether this is an open popup other than a tooltip. Chromium also lists some popups that it does not show.
    pub(super) fn is_open_popup(&self) -> bool {
        self.is_popup() && self.role != Role::ToolTip && (self.active || !self.is_chromium())
    }

    /// Returns the top left corner inside any shadow, in the application's coordinates.
    ///
    /// That is the corner by which the compositor places the window, and `size` is the size that it reports.
    pub(super) fn visible_corner(&self, size: Rect) -> Point {
        if let Some(Rect { x, y, .. }) = self.find_part_of_size(size) {
            return Point { x, y };
        }
        let Rect { x, y, width, height } = self.extents;
        let extra_width = width - size.width;
        let extra_height = height - size.height;
        let shadows = 1..=MAX_WINDOW_SHADOWS;
        if self.toolkit != Toolkit::Gtk4 && shadows.contains(&extra_width) && shadows.contains(&extra_height)
        {
            return Point { x: x + extra_width / 2, y: y + extra_height / 2 };
        }
        // The window is larger than its tile, and is cut off.
        Point { x, y }
    }

    /// Returns the whole window or its part inside the shadow, whichever has this size.
    fn find_part_of_size(&self, Rect { width, height, .. }: Rect) -> Option<Rect> {
        let fits = |part: &Rect, tolerance: i32| {
            (part.width - width).abs() <= 1 && (-1..=tolerance).contains(&(height - part.height))
        };
        if fits(&self.extents, 1) {
            return Some(self.extents);
        }
        // The title bar is as wide as the window, but a margin may lie below the rest.
        self.inner_rects.iter().copied().find(|part| fits(part, 24))
    }
}

/// Reads the rectangles of the elements that are `depth` levels under `top` and lie wholly inside it.
async fn read_descendant_rects(calls: &CallContext<'_>, top: &TopLevel, depth: usize) -> Vec<Rect> {
    let mut level = vec![top.handle.clone()];
    for _ in 0..depth {
        level = join_all(level.iter().map(|parent| calls.children(parent))).await.concat();
    }
    let rects =
        join_all(level.iter().map(|part| node::read_extents(calls, part, CoordinateSpace::SCREEN))).await;
    rects.into_iter().flatten().filter(|rect| rect.intersection(top.extents) == Some(*rect)).collect()
}
