//! Which of an application's trees belongs to a window.

use atspi::{State, StateSet};
use futures_util::future::join_all;
use handrail_desktop::{Handle, Layout, Placement, Point, Rect, Window};

use crate::apps::Toolkit;
use crate::calls::{ACCESSIBLE, Calls};
use crate::space::Space;

pub(crate) struct FoundWindow {
    pub top: Handle,
    /// The application's other top-level elements that are the window's open popups.
    pub popups: Vec<Handle>,
    pub space: Space,
}

pub(crate) struct TopLevel {
    pub handle: Handle,
    pub name: String,
    pub extents: Rect,
    pub states: StateSet,
    leaves_out_shadow: bool,
}

impl Calls<'_> {
    pub async fn find_window(&self, layout: &Layout, window: &Window) -> Option<FoundWindow> {
        self.apps.close_used_routes(layout, window.key.pid);
        if window.placement != Placement::Known {
            return self.find_on_wayland(layout, window).await;
        }
        let mut tops = Vec::new();
        for root in self.roots_of(window.key.pid).await {
            self.introduce(&root).await;
            let read = join_all(self.children(&root).await.into_iter().map(|top| self.top_level(top))).await;
            tops.extend(read.into_iter().flatten());
        }
        let is_active = layout.active == Some(window.key);
        let best =
            tops.iter().map(|top| (likeness(top, window, is_active), top)).max_by_key(|(score, _)| *score);
        let (_, top) = best.filter(|(score, _)| *score > 1)?;

        let scale = scale_of(top, window);
        let inset =
            |outer: i32, inner: i32| outer.saturating_sub((f64::from(inner) * scale) as i32).max(0) / 2;
        let window_origin = (self.apps.toolkit_of(&top.handle.app) == Toolkit::Gtk4).then(|| Point {
            x: window.content.x + inset(window.content.width, top.extents.width),
            y: window.content.y + inset(window.content.height, top.extents.height),
        });
        let is_popup = |other: &&TopLevel| {
            let is_window = |it: &Window| it.key.pid == window.key.pid && likeness(other, it, false) > 4;
            let lies_on = |frame: Rect| frame.contains(other.extents.times(scale).centre());
            other.handle != top.handle
                && other.states.contains(State::Showing)
                && !layout.windows.iter().any(is_window)
                && layout.popups_of(window).any(|popup| lies_on(popup.surface.frame))
        };
        let mut unlisted = Vec::new();
        if self.apps.toolkit_of(&top.handle.app) == Toolkit::Qt && layout.popups_of(window).next().is_some() {
            let shown = self.apps.shown.get().map(|shown| shown.of_app(&top.handle.app)).unwrap_or_default();
            unlisted
                .extend(join_all(shown.into_iter().map(|it| self.top_level(it))).await.into_iter().flatten());
            unlisted.retain(|it| layout.popups_of(window).any(|popup| popup.surface.frame == it.extents));
        }
        let popups =
            tops.iter().chain(&unlisted).filter(is_popup).map(|popup| popup.handle.clone()).collect();
        Some(FoundWindow {
            top: top.handle.clone(),
            popups,
            space: Space { window_origin, scale, ..Space::SCREEN },
        })
    }

    pub async fn top_level(&self, handle: Handle) -> Option<TopLevel> {
        let relative = (self.apps.toolkit_of(&handle.app) == Toolkit::Gtk4).then(Point::default);
        let (name, extents, states) = tokio::join!(
            self.property(&handle, ACCESSIBLE, "Name"),
            self.extents(&handle, Space { window_origin: relative, ..Space::SCREEN }),
            self.states(&handle),
        );
        Some(TopLevel {
            name: name?,
            extents: extents.unwrap_or_default(),
            states: states?,
            leaves_out_shadow: relative.is_some(),
            handle,
        })
    }
}

/// AT-SPI does not say which native window a tree is. Having the focus alone, which scores 1, is no match.
fn likeness(top: &TopLevel, window: &Window, window_is_active: bool) -> u8 {
    let places = [window.content, window.surface.frame];
    let scale = scale_of(top, window);
    let scaled = top.extents.times(scale);
    let is_near = |one: i32, other: i32| f64::from(one.abs_diff(other)) <= (scale - 1.0) * 2.0;
    let same_size =
        places.iter().any(|it| is_near(it.width, scaled.width) && is_near(it.height, scaled.height));
    let same_title = !top.name.is_empty() && top.name.starts_with(&window.title) && !window.title.is_empty();
    let both_active = window_is_active && top.states.contains(State::Active);
    4 * u8::from(places.contains(&top.extents))
        + 2 * u8::from(same_size)
        + 2 * u8::from(same_title)
        + u8::from(both_active)
}

/// On a scaled display most toolkits count in their own, larger pixels, and only the window's size shows it.
fn scale_of(top: &TopLevel, window: &Window) -> f64 {
    // GTK 4 leaves its shadow out of its own size, and scales by whole numbers.
    let (step, slack) = if top.leaves_out_shadow { (1.0, 0.45) } else { (0.25, 0.02) };
    let fits = |place: Rect| {
        let [across, down] = [(place.width, top.extents.width), (place.height, top.extents.height)]
            .map(|(real, own)| f64::from(real) / f64::from(own));
        let scale = (across / step).round() * step;
        ((1.0..=4.0).contains(&scale) && (across - scale).abs().max((down - scale).abs()) < slack)
            .then_some(scale)
    };
    fits(window.surface.frame).or(fits(window.content)).unwrap_or(1.0)
}
