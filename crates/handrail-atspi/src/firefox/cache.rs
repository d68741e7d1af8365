//! Getting answers from Firefox, whose browser process answers from a cache of each page's tree.
//!
//! The cache holds only the kinds of detail that have been asked for. The first question of a kind gets an empty answer,
//! and makes the pages start to send that kind.

use std::time::Duration;

use atspi::{CoordType, State};
use handrail_desktop::{Element, NameSource, Point, Tree};

use crate::calls::CallContext;
use crate::coordinates::CoordinateSpace;
use crate::dbus::TEXT;
use crate::node;

/// How long a page gets to send a kind of detail.
const FILLING_TIME: Duration = Duration::from_millis(600);
/// How often to ask again meanwhile.
const POLL_INTERVAL: Duration = Duration::from_millis(40);

/// Waits for the browser's first page, if this tree has it off screen for want of its place. Returns whether it came.
pub(crate) async fn wait_for_first_page(calls: &CallContext<'_>, tree: &Tree) -> bool {
    let Some(page) = tree.elements.iter().find(|element| element.url.is_some() && element.states.focused)
    else {
        return false;
    };
    if page.bounds.is_some() || calls.apps.has_shown_page(&page.handle.app) {
        return false;
    }
    let locate = async || {
        let place = node::read_extents(calls, &page.handle, CoordinateSpace::SCREEN).await;
        let states = node::read_states(calls, &page.handle).await?;
        place.filter(|place| !place.is_empty() && states.contains(State::Showing))
    };
    ask_until_answered(calls, locate).await.is_some()
}

/// Asks for each kind of detail that a tree, aiming and acting need, so that it is there by the time that they do.
///
/// For the browser's first page it also waits for them, and returns true, because this tree was read without them.
pub(crate) async fn ask_for_details(calls: &CallContext<'_>, tree: &Tree) -> bool {
    let Some(element) = tree.elements.iter().find(|element| element.in_page) else { return false };
    let handle = &element.handle;
    let screen = CoordType::Screen as u32;
    let first_character = (0, screen);
    tokio::join!(
        calls.action_names(handle),
        calls.element_at(handle, element.bounds.map_or(Point::default(), |bounds| bounds.centre()), screen),
        calls.call::<(i32, i32, i32, i32)>(handle, TEXT, "GetCharacterExtents", &first_character),
        node::read_attributes(calls, handle),
        node::read_labels(calls, handle),
    );
    if !calls.apps.record_page(&handle.app) {
        return false;
    }
    // A page sends the kinds in the order in which they were asked for. Of these, only characters' places are sure to exist.
    let has_text = |element: &&Element| element.in_page && element.name_source == NameSource::Text;
    match tree.elements.iter().find(has_text) {
        Some(text) => {
            let locate = async || {
                let place =
                    node::read_character_extents(calls, &text.handle, 0, CoordinateSpace::SCREEN).await;
                place.filter(|place| !place.is_empty())
            };
            ask_until_answered(calls, locate).await;
        }
        None => _ = calls.sleep(POLL_INTERVAL * 2).await,
    }
    !calls.timed_out()
}

/// Asks a question until it has an answer, or the cache has had time to fill.
pub(crate) async fn ask_until_answered<T>(
    calls: &CallContext<'_>,
    ask: impl AsyncFn() -> Option<T>,
) -> Option<T> {
    for _ in 0..FILLING_TIME.div_duration_f32(POLL_INTERVAL) as usize {
        let answer = ask().await;
        if answer.is_some() || !calls.sleep(POLL_INTERVAL).await {
            return answer;
        }
    }
    None
}
