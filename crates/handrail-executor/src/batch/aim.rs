//! Aims the pointer at an element: waits for it to hold still, scrolls it into view, and finds a point that reaches it.

use std::time::{Duration, Instant};

use handrail_checks::aim::{is_hidden_check_box, is_sliver, may_be_movement};
use handrail_checks::matching::require_enabled;
use handrail_contract::Reason;
use handrail_core::plan::Target;
use handrail_desktop::{ActionOutcome, Alignment, Element, Layout, Point, Rect, Result, ScrollPlan};
use handrail_guardian::protocol::{Gesture, Job, PointerSpot};

use super::context::{Batch, job_result};
use super::semantic::send_call;
use super::spot::{Miss, SpotSearch};
use super::window::{self, CheckedWindow, ENABLING_TIME, RETRY_INTERVAL};
use super::{person, reuse};
use crate::cache::InputKind;
use crate::find::{Found, Query};
use crate::pacing;
use crate::settling::Settling;

/// The time limit for aiming at one element.
const AIMING_TIME: Duration = Duration::from_secs(12);
/// The longest that an element may keep moving.
const MAX_MOVING_TIME: Duration = Duration::from_secs(4);
/// How long an element must have held still. It is two frames at 60 Hz.
const STILL_TIME: Duration = Duration::from_millis(35);
/// The same for a web page, whose frames come less evenly.
const PAGE_STILL_TIME: Duration = Duration::from_millis(100);
/// How long a page's element must report the same place while the page keeps drawing.
///
/// A browser may report no positions during a transition, so this is longer than one usually lasts.
const DRAWING_PAGE_STILL_TIME: Duration = Duration::from_millis(700);
/// The most times that the pointer is moved onto a page's element which then moves away.
const MAX_HOVERS: usize = 4;
/// The most scrolls that bring an element into view, through nested areas and by estimated distances.
const MAX_SCROLLS: usize = 12;
/// The places to which a target is scrolled in turn, to get it out from under a bar that stays in place.
///
/// Centring scrolls only the page. The edges also scroll its inner areas, which may have such bars of their own.
const ALIGNMENTS: [Alignment; 8] = [
    Alignment::Nearest,
    Alignment::Centre,
    Alignment::Bottom,
    Alignment::Centre,
    Alignment::Top,
    Alignment::BelowTop,
    Alignment::Nearest,
    Alignment::Centre,
];

/// How a gesture can reach an element.
pub(super) enum Aim {
    /// At this spot, as long as the layout is this one.
    At(Layout, PointerSpot),
    /// Only through accessibility, because it is a check box that the page hides behind a drawing of its own.
    Hidden(Element),
}

/// Finds how a gesture can reach an element.
///
/// `presses` is whether a button will go down. It may scroll and move the pointer, but presses nothing.
pub(super) fn aim_at_element(batch: &mut Batch, query: Query, presses: bool) -> Result<Aim> {
    let deadline = batch.deadline.limited_to(AIMING_TIME);
    let mut scroller = Scroller::default();
    let mut hovered_at = None;
    let mut last_hover: Option<Hover> = None;
    let mut hovers = 0;
    let mut stuck_since = None;
    let mut has_moved_panel = false;
    loop {
        let (checked, found) = wait_until_still(batch, query)?;
        let target = &found.element;
        scroller.check_same_element(target)?;
        if presses {
            require_enabled(target)?;
            person::refuse_sensitive_elements(batch, [target])?;
        }
        if is_hidden_check_box(target) {
            return Ok(Aim::Hidden(found.element));
        }
        if let Some(hover) = last_hover.take()
            && let Some(spot) = hover.spot_despite_false_move(batch, target)?
        {
            return Ok(Aim::At(checked.layout, spot));
        }
        if !has_moved_panel
            && let Some(bounds) = target.bounds
            && person::move_panel_off(batch, &checked.layout, bounds)?
        {
            has_moved_panel = true;
            continue;
        }
        if is_sliver(target) && scroller.bring_into_view(batch, &checked, target)? {
            continue;
        }

        let miss =
            match (SpotSearch { batch, checked: &checked, found: &found, presses }).choose(hovered_at)? {
                // A page can change its layout when the pointer comes or goes, so the click waits for that.
                Ok(spot)
                    if presses
                        && target.in_page
                        && checked.layout.cursor != Some(spot.point)
                        && hovered_at != Some(spot.point) =>
                {
                    if hovers == MAX_HOVERS {
                        return Err(
                            Reason::TargetChanged.because("the target moves away whenever the pointer comes")
                        );
                    }
                    batch.reuse.stop_watching();
                    last_hover = Some(Hover { spot, place: target.extents, began: Instant::now() });
                    job_result(batch.dispatch(Job::Pointer {
                        spot,
                        modifiers: Vec::new(),
                        gesture: Gesture::Move,
                    })?)?;
                    hovered_at = Some(spot.point);
                    hovers += 1;
                    continue;
                }
                Ok(spot) => return Ok(Aim::At(checked.layout, spot)),
                Err(miss) => miss,
            };
        if deadline.has_expired() {
            return Err(miss.refusal);
        }
        if scroller.try_to_clear(batch, &checked, target, &miss)? {
            continue;
        }
        // What is in the way may be on its way out.
        let since = *stuck_since.get_or_insert_with(Instant::now);
        if since.elapsed() > ENABLING_TIME
            || !window::may_still_change(batch, since)
            || !deadline.sleep(RETRY_INTERVAL)
        {
            return Err(miss.refusal);
        }
    }
}

/// Finds a target and, if it is on a page and does not show whole, scrolls it into view and finds it again.
///
/// A page would otherwise scroll as the element takes the focus, which can give the element to another row of a list.
pub(super) fn find_in_view(batch: &mut Batch, target: &Target) -> Result<(CheckedWindow, Element)> {
    let (checked, element) = window::find_target(batch, target)?;
    let shows_whole = element.bounds.is_some() && element.bounds == element.extents;
    if !element.in_page || shows_whole || !batch.may_use_input() {
        return Ok((checked, element));
    }
    if !Scroller::default().bring_into_view(batch, &checked, &element)? {
        return Ok((checked, element));
    }
    wait_until_still(batch, Query::Target(target))?;
    let found = window::find_target(batch, target)?;
    batch.reuse.stop_watching();
    Ok(found)
}

/// A move of the pointer onto a page's element, at a spot that its hit test had confirmed.
struct Hover {
    spot: PointerSpot,
    /// Where the element was said to be.
    place: Option<Rect>,
    began: Instant,
}

impl Hover {
    /// Checks that an element which is now said to be elsewhere has been drawn there. Returns `None` if so, or if it stayed.
    ///
    /// A browser can misplace what is transformed, and its hit test then agrees with the error. If only the old place was
    /// repainted, as a control is when the pointer comes, the old spot is returned. If neither was, the target is refused.
    fn spot_despite_false_move(&self, batch: &Batch, target: &Element) -> Result<Option<PointerSpot>> {
        let (Some(before), Some(now)) = (self.place, target.extents) else { return Ok(None) };
        let drawn = batch.desktop.screen.drawn_since(self.began);
        let has_left_spot = now != before && !now.contains(self.spot.point);
        let was_drawn = |place: Rect| drawn.iter().any(|(_, area)| area.intersection(place).is_some());
        if !has_left_spot || target.bounds.is_none_or(was_drawn) {
            return Ok(None);
        }
        if drawn.iter().any(|(_, area)| area.contains(self.spot.point)) {
            return Ok(Some(self.spot));
        }
        Err(Reason::TargetChanged
            .because("the browser gives the target a place at which nothing was drawn; press it"))
    }
}

/// Finds an element once it has stopped moving.
///
/// It has if nothing that could be its movement was drawn lately or, where drawing goes on, if its place stays the same.
fn wait_until_still(batch: &mut Batch, query: Query) -> Result<(CheckedWindow, Found)> {
    let desktop = batch.desktop;
    if let Some(window) = window::window_of(batch, query)? {
        pacing::wait_for_layout(desktop, window, &batch.deadline)?;
        if desktop.shows_page(window) {
            // Reading a page's tree costs far more than watching it draw.
            pacing::wait_for_pause_in_drawing(
                desktop,
                PAGE_STILL_TIME,
                &batch.deadline.limited_to(DRAWING_PAGE_STILL_TIME),
            );
        }
    }
    let deadline = batch.deadline.limited_to(MAX_MOVING_TIME);
    let mut unmoved_since: Option<(Instant, [Option<Rect>; 2])> = None;
    let mut has_waited_for_popup = false;
    loop {
        let began = Instant::now();
        let (checked, found) = window::find_element(batch, query)?;
        let element = &found.element;
        if !desktop.capabilities.lists_popups
            && element.in_popup
            && !std::mem::replace(&mut has_waited_for_popup, true)
        {
            // Only the tree tells of this popup, and it does so before the popup is on screen.
            Settling::begin(&*desktop.screen, &batch.deadline, true)?.finish(&*desktop.screen);
            continue;
        }

        let still_time = if element.in_page { PAGE_STILL_TIME } else { STILL_TIME };
        let frame = checked.window.surface.frame;
        let is_movement = |area: Rect| {
            may_be_movement(element, area) && (element.in_popup || frame.intersection(area).is_some())
        };
        if !desktop.drawn_lately(began, still_time).into_iter().any(|(_, area)| is_movement(area)) {
            return Ok((checked, found));
        }

        let place = [element.bounds, element.extents];
        let needed = if element.in_page { DRAWING_PAGE_STILL_TIME } else { STILL_TIME * 2 };
        match unmoved_since {
            Some((since, earlier)) if earlier == place && began >= since + needed => {
                return Ok((checked, found));
            }
            Some((_, earlier)) if earlier == place => {}
            Some(_) if deadline.has_expired() => {
                return Err(Reason::TargetChanged.because("the target keeps moving; press it"));
            }
            _ => unmoved_since = Some((Instant::now(), place)),
        }
        batch.deadline.sleep(RETRY_INTERVAL);
        pacing::wait_for_pause_in_drawing(desktop, still_time, &batch.deadline.limited_to(needed / 2));
        batch.check_not_fenced()?;
    }
}

/// The scrolls that have been tried for one element.
#[derive(Default)]
struct Scroller {
    scrolls: usize,
    /// How many of [`ALIGNMENTS`] have been tried.
    alignments_tried: usize,
    /// The element's name before the first scroll.
    name: Option<String>,
    /// Where the element and what covered it were before the last scroll.
    last_covered: Option<(Rect, Rect)>,
}

impl Scroller {
    /// Refuses an element that scrolling has given another name. Long lists reuse their rows for other content.
    fn check_same_element(&self, element: &Element) -> Result<()> {
        if self.name.as_ref().is_some_and(|name| name != element.given_name()) {
            return Err(reuse::row_was_reused());
        }
        Ok(())
    }

    /// Scrolls a target that cannot be reached to the next place that is worth a try. Returns false if there is none.
    fn try_to_clear(
        &mut self,
        batch: &mut Batch,
        checked: &CheckedWindow,
        target: &Element,
        miss: &Miss,
    ) -> Result<bool> {
        if !miss.scrolling_may_help || self.cover_moves_with(target, miss) {
            return Ok(false);
        }
        // A page's nested areas all scroll at once. An application's take one scroll each.
        if !target.in_page && self.bring_into_view(batch, checked, target)? {
            return Ok(true);
        }
        while let Some(alignment) = ALIGNMENTS.get(self.alignments_tried) {
            self.alignments_tried += 1;
            if self.scroll(batch, checked, target, *alignment)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Scrolls an element towards the view. Returns false if that is not possible, or has been tried often enough.
    fn bring_into_view(
        &mut self,
        batch: &mut Batch,
        checked: &CheckedWindow,
        target: &Element,
    ) -> Result<bool> {
        let limit = if target.in_page { 1 } else { MAX_SCROLLS };
        Ok(self.scrolls < limit && self.scroll(batch, checked, target, Alignment::Nearest)?)
    }

    /// Whether the last scroll moved the target and what covers it alike, so that no scroll can part them.
    fn cover_moves_with(&mut self, target: &Element, miss: &Miss) -> bool {
        let Some((place, cover)) = target.extents.zip(miss.cover) else { return false };
        let Some((last_place, last_cover)) = self.last_covered.replace((place, cover)) else { return false };
        let shift = Point { x: place.x - last_place.x, y: place.y - last_place.y };
        if shift != Point::default() && last_cover.moved_by(shift) == cover {
            self.alignments_tried = ALIGNMENTS.len();
            return true;
        }
        false
    }

    /// Sends one scroll. Returns false if the application offers none, or declines it.
    fn scroll(
        &mut self,
        batch: &mut Batch,
        checked: &CheckedWindow,
        target: &Element,
        alignment: Alignment,
    ) -> Result<bool> {
        let deadline = batch.deadline.clone();
        let Some(plan) = batch.desktop.accessibility.plan_scroll(target, alignment, &deadline)? else {
            return Ok(false);
        };
        self.scrolls += 1;
        self.name.get_or_insert_with(|| target.given_name().into());
        reuse::watch(batch, Some(target))?;
        let (point, gesture) = match plan {
            ScrollPlan::Call(call) => {
                if send_call(batch, call, InputKind::Motion)? == ActionOutcome::Declined {
                    self.scrolls = MAX_SCROLLS;
                    return Ok(false);
                }
                return Ok(true);
            }
            ScrollPlan::Wheel { at, dx, dy } => (at, Gesture::Scroll { dx, dy }),
        };
        let CheckedWindow { layout, window } = checked;
        let surface = layout.surface_at(point);
        let is_on_popup = layout.popups_of(window).any(|popup| Some(popup.surface) == surface);
        let is_on_list = if target.in_popup { is_on_popup } else { surface == Some(window.surface) };
        if !is_on_list {
            return Ok(false);
        }
        person::check_point_allowed(batch, layout, point, surface)?;
        let spot = PointerSpot { point, surface, window: Some(window.key) };
        job_result(batch.dispatch(Job::Pointer { spot, modifiers: Vec::new(), gesture })?)?;
        Ok(true)
    }
}
