//! Where the panel goes on the screen, and where each card goes on the panel.

use handrail_desktop::{Point, Rect, Topology};

use crate::cards::Card;

/// The gap between the panel and its monitor's edge, at a scale of 1.
const MARGIN: f32 = 16.0;
/// How far down its monitor the panel starts, in percent. Notifications come at the top and in the bottom corners.
const USUAL_HEIGHT: i32 = 28;
/// The same for a panel that has had to make way.
const OTHER_HEIGHT: i32 = 55;

/// Returns the corner at which a panel of this width first appears: at the primary monitor's right edge.
pub fn first_place(topology: &Topology, width: i32) -> Point {
    places(topology.monitors[0].area, topology.scale, width)[0]
}

/// Returns a corner on the same monitor at which the panel covers nothing of `area`, if there is one.
pub fn place_clear_of(topology: &Topology, panel: Rect, area: Rect) -> Option<Point> {
    let monitor = topology.monitors.iter().find(|monitor| monitor.area.contains(panel.centre()))?;
    places(monitor.area, topology.scale, panel.width).into_iter().find(|&Point { x, y }| {
        topology.keep_on_a_monitor(Rect { x, y, ..panel }).intersection(area).is_none()
    })
}

/// Lists the corners at which a panel of this width may be on a monitor, the best first.
fn places(monitor: Rect, scale: f32, width: i32) -> [Point; 4] {
    let margin = (MARGIN * scale) as i32;
    let right = monitor.right() - width - margin;
    let left = monitor.x + margin;
    [(right, USUAL_HEIGHT), (right, OTHER_HEIGHT), (left, USUAL_HEIGHT), (left, OTHER_HEIGHT)]
        .map(|(x, percent)| Point { x, y: monitor.y + monitor.height * percent / 100 })
}

/// Orders cards so that the indicators, which all have one height, stay where they were among the `shown` ones.
///
/// Questions come last. While `is_pointer_near`, an indicator whose session has gone keeps its place above any other.
pub fn arrange(shown: &[Card], mut cards: Vec<Card>, is_pointer_near: impl FnOnce() -> bool) -> Vec<Card> {
    let shown: Vec<&Card> = shown.iter().filter(|card| card.is_indicator).collect();
    let has_indicator =
        |old: &&Card| cards.iter().any(|card| card.is_indicator && card.session == old.session);
    let last_kept = shown.iter().rposition(has_indicator).unwrap_or(0);
    let gone: Vec<Card> =
        shown[..last_kept].iter().filter(|old| !has_indicator(old)).map(|old| old.ended()).collect();
    if !gone.is_empty() && is_pointer_near() {
        cards.extend(gone);
    }
    cards.sort_by_key(|card| {
        let place = shown.iter().position(|old| old.session == card.session);
        if card.is_indicator { place.unwrap_or(shown.len()) } else { usize::MAX }
    });
    cards
}
