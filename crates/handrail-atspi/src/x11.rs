//! Matching an X11 window with its top-level element. AT-SPI does not say which native window an element is.

use atspi::State;
use futures_util::future::join_all;
use handrail_desktop::{Handle, Layout, Point, Rect, Window, WindowKind};

use crate::apps::Toolkit;
use crate::calls::CallContext;
use crate::coordinates::CoordinateSpace;
use crate::registry;
use crate::top_level::{TopLevel, WindowRoots};

/// Finds the top-level elements of a window and of its open popups. Returns `None` if the window has no tree.
pub(crate) async fn find_window(
    calls: &CallContext<'_>,
    layout: &Layout,
    window: &Window,
) -> Option<WindowRoots> {
    let mut tops = Vec::new();
    for root in registry::roots_of_process(calls, window.key.pid).await {
        registry::identify_app(calls, &root).await;
        tops.extend(read_top_levels(calls, calls.children(&root).await).await);
    }
    let is_active = layout.active == Some(window.key);
    // GNOME Shell has one top-level element, for which version 48 reports a meaningless rectangle.
    if let [stage] = &tops[..]
        && window.kind == WindowKind::Shell
        && calls.apps.toolkit(&stage.handle.app) == Toolkit::Clutter
    {
        return Some(WindowRoots {
            top: stage.handle.clone(),
            popups: Vec::new(),
            space: CoordinateSpace::SCREEN,
        });
    }
    let scored = tops.iter().map(|top| (match_score(top, window, is_active), top));
    let (score, top) = scored.max_by_key(|(score, _)| *score)?;
    // Having the focus alone, which scores 1, is no match.
    if score <= 1 {
        return None;
    }

    let toolkit = calls.apps.toolkit(&top.handle.app);
    let scale = infer_scale(top, window);
    let window_origin =
        if toolkit == Toolkit::Gtk4 { Some(origin_inside_shadow(top, window, scale)) } else { None };
    let mut qt_menus = Vec::new();
    if toolkit == Toolkit::Qt && layout.popups_of(window).next().is_some() {
        qt_menus = read_top_levels(calls, calls.apps.recently_shown(&top.handle.app)).await;
        qt_menus.retain(|menu| layout.popups_of(window).any(|popup| popup.surface.frame == menu.extents));
    }
    let others = tops.iter().chain(&qt_menus).filter(|other| other.handle != top.handle);
    let popups = others.filter(|other| is_open_popup(other, layout, window, scale));
    Some(WindowRoots {
        top: top.handle.clone(),
        popups: popups.map(|popup| popup.handle.clone()).collect(),
        space: CoordinateSpace { window_origin, scale, ..CoordinateSpace::SCREEN },
    })
}

/// Reads these top-level elements at once, and leaves out those that are gone.
async fn read_top_levels(calls: &CallContext<'_>, handles: Vec<Handle>) -> Vec<TopLevel> {
    join_all(handles.into_iter().map(|handle| TopLevel::read(calls, handle)))
        .await
        .into_iter()
        .flatten()
        .collect()
}

/// Whether a top-level element is showing, is none of the process's windows, and lies on one of `window`'s popups.
fn is_open_popup(top: &TopLevel, layout: &Layout, window: &Window, scale: f64) -> bool {
    let is_its_window =
        |other: &Window| other.key.pid == window.key.pid && match_score(top, other, false) > 4;
    top.states.contains(State::Showing)
        && !layout.windows.iter().any(is_its_window)
        && layout
            .popups_of(window)
            .any(|popup| popup.surface.frame.contains(top.extents.scaled(scale).centre()))
}

/// Returns where a GTK 4 window's content starts on the screen, given that its shadow is equally wide on both sides.
fn origin_inside_shadow(top: &TopLevel, window: &Window, scale: f64) -> Point {
    let inset = |outer: i32, inner: i32| outer.saturating_sub((f64::from(inner) * scale) as i32).max(0) / 2;
    Point {
        x: window.content.x + inset(window.content.width, top.extents.width),
        y: window.content.y + inset(window.content.height, top.extents.height),
    }
}

/// Scores how well a top-level element matches a window.
///
/// The very same rectangle adds 4, the same size and the same title add 2 each, and both being active adds 1.
fn match_score(top: &TopLevel, window: &Window, window_is_active: bool) -> u8 {
    let rects = [window.content, window.surface.frame];
    let scale = infer_scale(top, window);
    let scaled = top.extents.scaled(scale);
    let is_near = |one: i32, other: i32| f64::from(one.abs_diff(other)) <= (scale - 1.0) * 2.0;
    let same_rect = rects.contains(&top.extents);
    let same_size =
        rects.iter().any(|rect| is_near(rect.width, scaled.width) && is_near(rect.height, scaled.height));
    let same_title = !window.title.is_empty() && top.name.starts_with(&window.title);
    let both_active = window_is_active && top.states.contains(State::Active);
    4 * u8::from(same_rect) + 2 * u8::from(same_size) + 2 * u8::from(same_title) + u8::from(both_active)
}

/// Infers how many screen pixels one of the application's covers, by comparing its element's size with its window's.
///
/// On a scaled display most toolkits count in their own, larger pixels, and nothing else shows it.
fn infer_scale(top: &TopLevel, window: &Window) -> f64 {
    // GTK 4 leaves its shadow out of its own size, and scales by whole numbers.
    let (step, tolerance) = if top.excludes_shadow { (1.0, 0.45) } else { (0.25, 0.02) };
    let scale_to = |rect: Rect| {
        let horizontal = f64::from(rect.width) / f64::from(top.extents.width);
        let vertical = f64::from(rect.height) / f64::from(top.extents.height);
        let scale = (horizontal / step).round() * step;
        let error = (horizontal - scale).abs().max((vertical - scale).abs());
        if (1.0..=4.0).contains(&scale) && error < tolerance { Some(scale) } else { None }
    };
    scale_to(window.surface.frame).or(scale_to(window.content)).unwrap_or(1.0)
}
