//! Getting current answers from Chromium, whose browser process answers from a copy of each page's tree.
//!
//! A page sends changes to that copy at most every 150 ms, and new positions at most every 500 ms. A hit test is answered
//! at once with a guess, and is also passed on to the page. The page then sends all its pending changes together with
//! the true result, and the browser answers later hit tests with that result for as long as they fall inside it.
//! (See `CachingAsyncHitTest` in `browser_accessibility_manager.cc`, and `CommitAXUpdates` in `ax_object_cache_impl.cc`.)
//!
//! Nothing says when the true result has arrived, but a *marker* can show it. The result for a point outside the page
//! is the whole document, which encloses every point. So once a point inside gives the document too, the marker has
//! arrived. And once that point gives something else again, its own true result has.

use std::time::{Duration, Instant};

use atspi::{CoordType, Role};
use futures_util::future::join_all;
use handrail_desktop::{DrainStatus, Handle, Point, Rect};

use crate::calls::CallContext;
use crate::coordinates::CoordinateSpace;
use crate::dbus::ACCESSIBLE;
use crate::node;

/// A point that is outside every page.
const OUTSIDE: Point = Point { x: -10_000, y: -10_000 };
/// The first wait for the marker, which is about one frame. Each further wait is half as long again.
const MARKER_WAIT: Duration = Duration::from_millis(12);
/// How often to ask whether a true result has arrived.
const POLL_INTERVAL: Duration = Duration::from_millis(3);
/// The least time after which a point that still gives the document is taken to have nothing else at it.
const BLANK_WAIT: Duration = Duration::from_millis(80);
/// How many levels up from a target, and down again, a stretched link is looked for.
const CARD_DEPTH: usize = 3;
/// The most elements that are looked at in that search.
const MAX_NEIGHBOURS: usize = 32;

/// A page that is on screen, and the frames in it.
#[derive(Clone)]
pub(crate) struct Page {
    pub document: Handle,
    pub frames: Vec<Handle>,
}

/// Waits until the browser's copy of a page's tree has every change that the page had made when this was called.
pub(crate) async fn catch_up(calls: &CallContext<'_>, page: &Page) -> DrainStatus {
    let document = &page.document;
    // Each frame has a tree of its own, and sends its changes only for a hit test that falls on it.
    for frame in &page.frames {
        if let Some(area) = read_area(calls, frame).await {
            ask(calls, document, area.centre()).await;
        }
    }
    let has_caught_up = match find_occupied_point(calls, document).await {
        Some(point) => hit_test(calls, document, point).await.is_some(),
        None => false,
    };
    if calls.timed_out() {
        DrainStatus::Pending
    } else if has_caught_up {
        DrainStatus::Handled
    } else {
        DrainStatus::Unsupported
    }
}

/// Returns the element that the page finds at a point, also if that is a link near the target that is *stretched*.
///
/// Such a link takes the clicks on a whole card, through a pseudo-element. The point is outside the link's own rectangle,
/// so the browser answers with its guess. But at the link's own text it then answers with the link, which is the true
/// result, where its guess would be the text inside the link.
pub(crate) async fn hit_test_near(
    calls: &CallContext<'_>,
    document: &Handle,
    ancestors: &[Handle],
    point: Point,
) -> Option<Handle> {
    let links = find_nearby_links(calls, document, ancestors).await;
    let found = hit_test(calls, document, point).await?;
    let answers = join_all(links.iter().map(|(_, on_text)| ask(calls, document, *on_text))).await;
    let stretched = links.into_iter().zip(answers).find(|((link, _), answer)| answer.as_ref() == Some(link));
    Some(stretched.map_or(found, |((link, _), _)| link))
}

/// Lists the links in the few containers nearest to an element, each with a point on its first child.
async fn find_nearby_links(
    calls: &CallContext<'_>,
    document: &Handle,
    ancestors: &[Handle],
) -> Vec<(Handle, Point)> {
    let mut links = Vec::new();
    let mut room = MAX_NEIGHBOURS;
    for container in ancestors.iter().take_while(|ancestor| *ancestor != document).take(CARD_DEPTH) {
        let mut level = vec![container.clone()];
        for _ in 0..CARD_DEPTH {
            level = join_all(level.iter().map(|parent| calls.children(parent))).await.concat();
            level.retain(|element| !ancestors.contains(element));
            level.truncate(room);
            room -= level.len();
            links.extend(
                join_all(level.iter().map(|element| locate_link(calls, element))).await.into_iter().flatten(),
            );
        }
    }
    links
}

/// Returns a link together with a point on its first child. Returns `None` for any other element.
async fn locate_link(calls: &CallContext<'_>, element: &Handle) -> Option<(Handle, Point)> {
    if node::read_role(calls, element).await != Role::Link {
        return None;
    }
    let child = calls.call_for_element(element, ACCESSIBLE, "GetChildAtIndex", &0).await?;
    Some((element.clone(), read_area(calls, &child).await?.centre()))
}

/// Returns the element that the page itself finds at a point, which is in the application's coordinates.
async fn hit_test(calls: &CallContext<'_>, document: &Handle, point: Point) -> Option<Handle> {
    let began = Instant::now();
    let mut wait = MARKER_WAIT;
    loop {
        ask(calls, document, OUTSIDE).await;
        calls.sleep(wait).await;
        if ask(calls, document, point).await? == *document {
            break;
        }
        // A frame answers later than the page around it. Its result for this point must not arrive after the next marker.
        calls.sleep(wait).await;
        wait = wait * 3 / 2;
    }
    let give_up_at = Instant::now() + BLANK_WAIT.max(began.elapsed() * 3);
    loop {
        calls.sleep(POLL_INTERVAL).await;
        let found = ask(calls, document, point).await?;
        if found != *document || Instant::now() > give_up_at {
            return Some(found);
        }
    }
}

/// Finds a point at which the page has an element. Returns `None` for a page that seems blank or is gone.
async fn find_occupied_point(calls: &CallContext<'_>, document: &Handle) -> Option<Point> {
    let area = read_area(calls, document).await?;
    let mut points = Vec::new();
    for [across, down] in [[1, 1], [8, 2], [1, 8], [4, 5], [8, 8], [14, 8], [1, 14], [8, 14]] {
        points.push(Point { x: area.x + area.width * across / 16, y: area.y + area.height * down / 16 });
    }
    if let Some(first) = calls.call_for_element(document, ACCESSIBLE, "GetChildAtIndex", &0).await {
        points.extend(
            read_area(calls, &first).await.and_then(|first| first.intersection(area)).map(Rect::centre),
        );
    }
    // If the last true result was the document, every point gives that until another has arrived.
    for _ in 0..4 {
        let found = join_all(points.iter().map(|point| ask(calls, document, *point))).await;
        if let Some(index) =
            found.iter().position(|found| found.as_ref().is_some_and(|found| found != document))
        {
            return Some(points[index]);
        }
        points.rotate_right(1);
        calls.sleep(MARKER_WAIT * 2).await;
    }
    None
}

/// Starts a hit test in the page, and returns the browser's answer from before its result.
async fn ask(calls: &CallContext<'_>, document: &Handle, point: Point) -> Option<Handle> {
    calls.element_at(document, point, CoordType::Screen as u32).await
}

/// Reads the rectangle that the browser has for an element, in the application's coordinates.
async fn read_area(calls: &CallContext<'_>, element: &Handle) -> Option<Rect> {
    node::read_reported_extents(calls, element, CoordinateSpace::SCREEN).await.filter(|area| !area.is_empty())
}
