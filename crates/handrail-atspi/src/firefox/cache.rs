//! Getting answers from Firefox, whose browser process answers from a cache of each page's tree.
//!
//! The cache holds only the kinds of detail that have been asked for. The first question of a kind gets an empty answer,
//! and makes the pages start to send that kind.

use std::collections::HashMap;
use std::time::Duration;

use atspi::CoordType;
use handrail_desktop::{Point, Tree};

use crate::calls::CallContext;
use crate::dbus::{ACCESSIBLE, TEXT};
use crate::node;

/// How long a page gets to send a kind of detail.
const FILLING_TIME: Duration = Duration::from_millis(600);
/// How often to ask again meanwhile.
const POLL_INTERVAL: Duration = Duration::from_millis(40);

/// Asks for each kind of detail that aiming and acting need, so that it is there by the time that they do.
pub(crate) async fn ask_for_details(calls: &CallContext<'_>, tree: &Tree) {
    let Some(element) = tree.elements.iter().find(|element| element.in_page) else { return };
    let handle = &element.handle;
    let screen = CoordType::Screen as u32;
    let first_character = (0, screen);
    tokio::join!(
        calls.action_names(handle),
        calls.element_at(handle, element.bounds.map_or(Point::default(), |bounds| bounds.centre()), screen),
        calls.call::<(i32, i32, i32, i32)>(handle, TEXT, "GetCharacterExtents", &first_character),
        calls.call::<HashMap<String, String>>(handle, ACCESSIBLE, "GetAttributes", &()),
        node::read_labels(calls, handle),
    );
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
