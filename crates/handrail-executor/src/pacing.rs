//! Gives an application the time to react to input, before anything relies on how it has reacted.
//!
//! A ping shows that an application has taken its input. But it moves its controls only for the next frame, and a web
//! page runs in other processes than the one that answers.

use std::time::{Duration, Instant};

use handrail_desktop::{Deadline, DrainStatus, Element, Result, Window, WindowKey};

use crate::cache::InputKind;
use crate::desktop::Desktop;

/// How long after input an application is due to have laid out its next frame. It is two frames at 60 Hz.
const LAYOUT_TIME: Duration = Duration::from_millis(35);
/// How long after input a web page is due to have got it, and to have begun any scroll or transition.
const PAGE_INPUT_TIME: Duration = Duration::from_millis(80);
/// How long after a click or a key a web page is given to shift its layout, as when a script answers a moment later.
const PAGE_REACTION_TIME: Duration = Duration::from_millis(250);
/// The time limit for a page's tree to catch up. A page that is showing an alert never does.
const CATCH_UP_TIME: Duration = Duration::from_millis(1_500);

/// Waits until the tree of a window that shows a web page has the result of the last input. Returns false if it does not.
pub(crate) fn wait_for_tree(desktop: &Desktop, window: &Window, deadline: &Deadline) -> bool {
    if !desktop.shows_page(window.key) {
        return true;
    }
    let last_input = desktop.cache.lock().last_input(InputKind::Motion);
    sleep_until_after(last_input, PAGE_INPUT_TIME, deadline);
    desktop.accessibility.catch_up(window, &deadline.limited_to(CATCH_UP_TIME)) != DrainStatus::Pending
}

/// Waits for a tree as [`wait_for_tree`] does, and also returns false if its page is busy or hung.
pub(crate) fn wait_for_idle_page(desktop: &Desktop, window: &Window, deadline: &Deadline) -> bool {
    wait_for_tree(desktop, window, deadline)
        && !desktop.accessibility.is_page_stuck(window, &deadline.limited_to(CATCH_UP_TIME))
}

/// Waits until a window has begun any movement that the last input causes.
pub(crate) fn wait_for_layout(desktop: &Desktop, window: WindowKey, deadline: &Deadline) -> Result<()> {
    let Some(last_input) = desktop.cache.lock().last_input(InputKind::Motion) else { return Ok(()) };
    if desktop.shows_page(window) {
        wait_for_page_reaction(desktop, deadline);
        return Ok(());
    }
    sleep_until_after(Some(last_input), LAYOUT_TIME, deadline);
    // An application that was kept waiting for a processor answers this first, and lays out before the caller's own ping.
    desktop.screen.drain(Some(window), &deadline.limited_to(CATCH_UP_TIME))?;
    Ok(())
}

/// Waits until an application no longer rewrites this element because of earlier input.
///
/// Returns true if it has had to wait and there is time left. The caller must then read the element again.
pub(crate) fn wait_for_refresh(
    desktop: &Desktop,
    window: &Window,
    element: &Element,
    deadline: &Deadline,
) -> bool {
    let delay = desktop.accessibility.refresh_delay(window, element);
    let Some(last_press) = desktop.cache.lock().last_press() else { return false };
    let Some(rest) = delay.checked_sub(last_press.elapsed()) else { return false };
    deadline.sleep(rest)
}

/// Waits until a web page has had its time to react to the last input.
pub(crate) fn wait_for_page_reaction(desktop: &Desktop, deadline: &Deadline) {
    let last_input = desktop.cache.lock().last_input(InputKind::Motion);
    let last_press = desktop.cache.lock().last_input(InputKind::Press);
    sleep_until_after(last_input, PAGE_INPUT_TIME, deadline);
    sleep_until_after(last_press, PAGE_REACTION_TIME, deadline);
}

/// Waits until nothing has been drawn for the length of `pause`, or since the screen settled, or the deadline expires.
pub(crate) fn wait_for_pause_in_drawing(desktop: &Desktop, pause: Duration, deadline: &Deadline) {
    while let Some((drawn_at, _)) = desktop.drawn_lately(Instant::now(), pause).pop()
        && deadline.sleep(pause.saturating_sub(drawn_at.elapsed()))
    {}
}

/// Sleeps until `time` has passed since that moment, if there was one.
fn sleep_until_after(moment: Option<Instant>, time: Duration, deadline: &Deadline) {
    if let Some(moment) = moment {
        deadline.sleep(time.saturating_sub(moment.elapsed()));
    }
}
