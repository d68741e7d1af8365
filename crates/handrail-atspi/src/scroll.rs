//! Scrolling an element into view.
//!
//! Browsers do it when they are asked. GTK and Qt do not, so there the value of a scroll bar is set. The wheel is the
//! last resort, because over a spin button or a drop-down it would change a value.

use std::time::Duration;

use atspi::{Role, State};
use handrail_desktop::{ActionOutcome, Alignment, Element, Handle, Point, Rect};

use crate::actions::{Method, PreparedCall};
use crate::apps::Toolkit;
use crate::calls::CallContext;
use crate::coordinates::CoordinateSpace;
use crate::dbus::VALUE;
use crate::gtk3_places::RememberedPlace;
use crate::{gtk4_rows, hit_test, node};

/// The numbers in AT-SPI's `ScrollType`.
const TOP_EDGE: u32 = 2;
const BOTTOM_EDGE: u32 = 3;
const ANYWHERE: u32 = 6;
/// The height of the tallest header that a target in a page's inner area is scrolled clear of.
const HEADER_HEIGHT: i32 = 110;
/// A scrolling area has no more children than this: its content, its scroll bars, and their corner and headers.
const MAX_SCROLLER_CHILDREN: i32 = 8;
/// The most pages that are turned in the search for an element whose position is unknown.
const MAX_PAGES: usize = 2_000;
/// How long GTK 4 takes to move its widgets after a scroll, which it does for the next frame.
const LAYOUT_TIME: Duration = Duration::from_millis(25);
/// How much of the top and the bottom of a scrolling area in a GTK 4 popup may be padding, which hides what is under it.
const POPUP_PADDING: i32 = 12;
/// How many rows a Qt list moves for one click of the wheel.
const ROWS_PER_CLICK: i32 = 3;

/// One step towards bringing an element into view.
pub(crate) enum Scroll {
    /// One call, to a browser.
    Call(PreparedCall),
    Bars(BarScroll),
    Wheel {
        at: Point,
        dx: i32,
        dy: i32,
    },
}

/// A scroll that sets the scroll bars of one area, so that `subject` is in the middle of it.
pub(crate) struct BarScroll {
    subject: Handle,
    area: Handle,
    /// The part of the screen through which the area's content shows.
    view: Rect,
    bars: Vec<Bar>,
    space: CoordinateSpace,
}

/// A scroll bar that can move. Its value counts the application's pixels.
struct Bar {
    handle: Handle,
    is_vertical: bool,
    least: f64,
    most: f64,
}

/// Works out the next step that brings an element into view. Returns `None` if there is none.
pub(crate) async fn plan(calls: &CallContext<'_>, element: &Element, alignment: Alignment) -> Option<Scroll> {
    let toolkit = calls.apps.toolkit(&element.handle.app);
    let ancestors = calls.ancestors(&element.handle).await;
    if element.in_page && matches!(toolkit, Toolkit::Chromium | Toolkit::Firefox) {
        return Some(Scroll::Call(
            prepare_browser_call(calls, &element.handle, &ancestors, alignment).await?,
        ));
    }
    if !matches!(alignment, Alignment::Nearest | Alignment::Centre) {
        return None;
    }

    let space = CoordinateSpace::of(element, toolkit);
    let mut subject = &element.handle;
    let mut place = read_place(calls, subject, space).await;
    let mut must_move = alignment == Alignment::Centre;
    let mut wheel = None;
    for ancestor in &ancestors {
        let node = node::read(calls, ancestor).await?;
        // What is in a popup does not move with the areas around the control that opened it.
        let is_popup = node.role == Role::ComboBox
            || (toolkit == Toolkit::Gtk4 && element.in_popup && node::is_gtk4_surface(calls, ancestor).await);
        if is_popup && element.in_popup {
            break;
        }
        let is_qt_list = toolkit == Toolkit::Qt && matches!(node.role, Role::List | Role::Table | Role::Tree);
        let may_have_bars =
            node.role == Role::ScrollPane || (toolkit == Toolkit::Qt && node.role == Role::Filler);
        let mut bars = Vec::new();
        if may_have_bars && node.child_count <= MAX_SCROLLER_CHILDREN {
            bars = find_bars(calls, ancestor, toolkit, space).await;
        }
        if bars.is_empty() && !is_qt_list {
            continue;
        }
        let Some(view) = read_place(calls, ancestor, space).await else {
            // The area is itself scrolled away, and must show first.
            subject = ancestor;
            place = None;
            continue;
        };
        let clear_view = if toolkit == Toolkit::Gtk4 && element.in_popup {
            Rect { y: view.y + POPUP_PADDING, height: view.height - 2 * POPUP_PADDING, ..view }
        } else {
            view
        };
        if !std::mem::take(&mut must_move) && place.is_some_and(|place| is_in_view(place, clear_view)) {
            place = place.and_then(|place| place.intersection(view));
            continue;
        }
        if !is_qt_list {
            return Some(Scroll::Bars(BarScroll {
                subject: subject.clone(),
                area: ancestor.clone(),
                view,
                bars,
                space,
            }));
        }
        // The wheel can be turned only where the list shows, so any area around it is scrolled first.
        wheel = count_wheel_clicks(place?, view);
        subject = ancestor;
        place = Some(view);
    }
    let [dx, dy] = wheel?;
    Some(Scroll::Wheel { at: place?.centre(), dx, dy })
}

impl BarScroll {
    /// Sets the scroll bars.
    pub async fn run(self, calls: &CallContext<'_>) -> ActionOutcome {
        let Some(place) = self.find_subject(calls).await else { return ActionOutcome::Declined };
        self.remember_gtk3_place(calls, place).await;
        let mut outcome = ActionOutcome::Answered;
        for bar in &self.bars {
            let distance = if bar.is_vertical {
                place.centre().y - self.view.centre().y
            } else if place.x < self.view.x || place.right() > self.view.right() {
                place.centre().x - self.view.centre().x
            } else {
                continue;
            };
            if let Some(value) = bar.read(calls).await {
                outcome = bar.set(calls, value + f64::from(distance) / self.space.scale).await;
            }
        }
        outcome
    }

    /// Remembers where the subject is in the content of a GTK 3 viewport, in case GTK does not say so after the scroll.
    async fn remember_gtk3_place(&self, calls: &CallContext<'_>, place: Rect) {
        if calls.apps.toolkit(&self.subject.app) != Toolkit::Gtk3 {
            return;
        }
        let mut path = vec![self.subject.clone()];
        path.extend(
            calls.ancestors(&self.subject).await.into_iter().take_while(|ancestor| *ancestor != self.area),
        );
        if let (Some(viewport), Some(content)) = (path.pop(), path.pop())
            && !path.is_empty()
            && node::read_role(calls, &viewport).await == Role::Viewport
            && let Some(content_place) = read_place(calls, &content, self.space).await
        {
            calls.apps.gtk3_places.add(RememberedPlace { path, content, content_place, place });
        }
    }

    /// Returns where the subject is. GTK tells that only of what shows, so this turns the pages until it does.
    async fn find_subject(&self, calls: &CallContext<'_>) -> Option<Rect> {
        if let Some(place) = read_place(calls, &self.subject, self.space).await {
            return Some(place);
        }
        let mut starts = Vec::new();
        // Each page is a value for every bar.
        let mut pages: Vec<Vec<f64>> = vec![Vec::new()];
        for bar in &self.bars {
            starts.push(bar.read(calls).await?);
            let length = if bar.is_vertical { self.view.height } else { self.view.width };
            let step = (f64::from(length) / self.space.scale * 0.6).max(1.0);
            let count = ((bar.most - bar.least) / step).ceil() as usize;
            let extend = |page: Vec<f64>| {
                (0..=count).map(move |index| [&page[..], &[bar.least + step * index as f64]].concat())
            };
            pages = pages.into_iter().flat_map(extend).take(MAX_PAGES).collect();
        }
        // A long list gives its rows to other content as it moves, so the nearest pages are tried first.
        pages.sort_by_key(|page| {
            page.iter().zip(&starts).map(|(value, start)| (value - start).abs()).sum::<f64>() as u64
        });
        for page in pages {
            self.turn_to(calls, &page).await;
            if calls.timed_out() {
                return None;
            }
            if let Some(place) = read_place(calls, &self.subject, self.space).await {
                return Some(place);
            }
        }
        self.turn_to(calls, &starts).await;
        None
    }

    /// Gives each bar its value, and waits until the content has moved.
    async fn turn_to(&self, calls: &CallContext<'_>, values: &[f64]) {
        for (bar, value) in self.bars.iter().zip(values) {
            // Where the subject then is shows whether this worked.
            let _ = bar.set(calls, *value).await;
        }
        if self.space.is_window_relative() {
            calls.sleep(LAYOUT_TIME).await;
        }
    }
}

impl Bar {
    /// Reads its value.
    async fn read(&self, calls: &CallContext<'_>) -> Option<f64> {
        calls.property(&self.handle, VALUE, "CurrentValue").await
    }

    /// Sets it to the nearest value in its range.
    async fn set(&self, calls: &CallContext<'_>, value: f64) -> ActionOutcome {
        let method = Method::SetNumber(value.round().clamp(self.least, self.most));
        match PreparedCall::new(calls, &self.handle, method).await {
            Some(call) => call.send().await,
            None => ActionOutcome::Declined,
        }
    }
}

/// Reads where an element is. Returns `None` if that is not known, as of a row that GTK 4 has scrolled away.
async fn read_place(calls: &CallContext<'_>, element: &Handle, space: CoordinateSpace) -> Option<Rect> {
    let place = node::read_place(calls, element, space).await?;
    if space.is_window_relative() && gtk4_rows::is_in_stale_row(calls, element, space).await {
        return None;
    }
    Some(place)
}

/// Prepares the call with which a browser scrolls an element to this place.
async fn prepare_browser_call(
    calls: &CallContext<'_>,
    element: &Handle,
    ancestors: &[Handle],
    alignment: Alignment,
) -> Option<PreparedCall> {
    let place = match alignment {
        Alignment::Nearest => ANYWHERE,
        Alignment::Top => TOP_EDGE,
        Alignment::Bottom => BOTTOM_EDGE,
        Alignment::BelowTop => return prepare_lowering(calls, element, ancestors).await,
        Alignment::Centre => return prepare_centring(calls, element, ancestors).await,
    };
    PreparedCall::new(calls, element, Method::ScrollTo(place)).await
}

/// Prepares to move an element that is at the top of its innermost scrolling area down by [`HEADER_HEIGHT`].
async fn prepare_lowering(
    calls: &CallContext<'_>,
    element: &Handle,
    ancestors: &[Handle],
) -> Option<PreparedCall> {
    let own = node::read_extents(calls, element, CoordinateSpace::SCREEN).await?;
    let mut top = own.y;
    if calls.apps.toolkit(&element.app) == Toolkit::Chromium {
        // Chromium takes the point's distance from the top of the page, and keeps that distance in every area.
        top =
            node::read_extents(calls, hit_test::find_page(calls, ancestors).await?, CoordinateSpace::SCREEN)
                .await?
                .y;
    }
    PreparedCall::new(calls, element, Method::ScrollToPoint(Point { x: own.x, y: top + HEADER_HEIGHT })).await
}

/// Prepares to scroll a page, and nothing inside it, so that an element is half way down.
///
/// Scrolling the element itself to a point would push it out of any inner area, so something around it is moved. Chromium
/// scrolls what it is asked to move as well, so there it is the page. Firefox scrolls only what is around it.
async fn prepare_centring(
    calls: &CallContext<'_>,
    element: &Handle,
    ancestors: &[Handle],
) -> Option<PreparedCall> {
    let page = hit_test::find_page(calls, ancestors).await?;
    let outermost = match calls.apps.toolkit(&element.app) {
        Toolkit::Chromium => page,
        _ => ancestors.iter().take_while(|ancestor| *ancestor != page).last().unwrap_or(element),
    };
    let view = node::read_extents(calls, page, CoordinateSpace::SCREEN).await?;
    let own = node::read_extents(calls, element, CoordinateSpace::SCREEN).await?;
    let moved = node::read_extents(calls, outermost, CoordinateSpace::SCREEN).await?;
    let corner = Point { x: moved.x, y: moved.y.saturating_add(view.centre().y - own.centre().y) };
    PreparedCall::new(calls, outermost, Method::ScrollToPoint(corner)).await
}

/// Finds the scroll bars of an area that can move.
async fn find_bars(
    calls: &CallContext<'_>,
    area: &Handle,
    toolkit: Toolkit,
    space: CoordinateSpace,
) -> Vec<Bar> {
    let mut bars = Vec::new();
    for child in calls.children(area).await {
        let Some(node) = node::read(calls, &child).await else { continue };
        // GTK 4 has the value on a child of the scroll bar. Qt has the scroll bar in a container.
        let handle = if node.role == Role::ScrollBar && node.implements(VALUE) {
            child
        } else if node.child_count == 1
            && (node.role == Role::ScrollBar || toolkit == Toolkit::Qt)
            && let Some(inner) = calls.children(&child).await.pop()
            && (node.role == Role::ScrollBar || node::read_role(calls, &inner).await == Role::ScrollBar)
        {
            inner
        } else {
            continue;
        };
        bars.extend(read_bar(calls, handle, space).await);
    }
    bars
}

/// Reads a scroll bar's direction and range. Returns `None` if it cannot move.
async fn read_bar(calls: &CallContext<'_>, handle: Handle, space: CoordinateSpace) -> Option<Bar> {
    let least: f64 = calls.property(&handle, VALUE, "MinimumValue").await?;
    let most: f64 = calls.property(&handle, VALUE, "MaximumValue").await?;
    let states = node::read_states(calls, &handle).await?;
    let is_vertical = if states.intersects(State::Vertical | State::Horizontal) {
        states.contains(State::Vertical)
    } else {
        let extents = node::read_extents(calls, &handle, space).await?;
        extents.height > extents.width
    };
    (least < most).then_some(Bar { handle, is_vertical, least, most })
}

/// Whether as much of an element shows as can.
fn is_in_view(place: Rect, view: Rect) -> bool {
    place.intersection(view).is_some_and(|shown| {
        shown.width >= place.width.min(view.width / 2) && shown.height >= place.height.min(view.height / 2)
    })
}

/// Returns the wheel clicks, across and down, that bring a row of a Qt list towards its middle, or `None` if it shows.
fn count_wheel_clicks(row: Rect, view: Rect) -> Option<[i32; 2]> {
    let clicks = |distance: i32, size: i32| {
        let clicks = distance / size.saturating_mul(ROWS_PER_CLICK);
        if clicks == 0 { distance.signum() } else { clicks.clamp(-1_000, 1_000) }
    };
    if row.y < view.y || row.bottom() > view.bottom() {
        return Some([0, clicks(row.centre().y - view.centre().y, row.height)]);
    }
    if row.right() <= view.x || row.x >= view.right() {
        return Some([clicks(row.centre().x - view.centre().x, row.width), 0]);
    }
    None
}
