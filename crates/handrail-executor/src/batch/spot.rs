//! Chooses the point at which to click an element that is holding still, and has it confirmed.

use handrail_checks::aim;
use handrail_contract::{Reason, Refusal};
use handrail_desktop::{Element, Hit, Layout, Point, Rect, Result, Role, Surface};
use handrail_guardian::protocol::PointerSpot;

use super::context::Batch;
use super::person;
use super::window::{CheckedWindow, window_in_the_way};
use crate::find::Found;

/// How far to keep from a cover where there is no hit test. The tree does not list the popover or frame around it.
const COVER_MARGIN: i32 = 24;

/// Why a target cannot be clicked where it is.
pub(super) struct Miss {
    pub refusal: Refusal,
    /// Where the thing in the way is, if that is known.
    pub cover: Option<Rect>,
    /// The target may be reachable at another place in its scrolling area.
    pub scrolling_may_help: bool,
}

/// A spot that reaches the target, or why there is none.
pub(super) type Verdict = std::result::Result<PointerSpot, Miss>;

impl Miss {
    /// Makes the miss for a target of which nothing shows.
    pub fn off_screen() -> Self {
        let refusal = Reason::TargetMissing
            .because("the target is off screen, and cannot be scrolled into view; press it");
        Self { refusal, cover: None, scrolling_may_help: true }
    }
}

/// A choice of the point at which to send a gesture to one element.
pub(super) struct SpotSearch<'a> {
    pub batch: &'a Batch<'a>,
    pub checked: &'a CheckedWindow,
    pub found: &'a Found,
    /// A button will go down.
    pub presses: bool,
}

impl SpotSearch<'_> {
    /// Tries `preferred`, then the target's centre, and then other points, and returns the first that reaches it.
    pub fn choose(&self, preferred: Option<Point>) -> Result<Verdict> {
        let target = &self.found.element;
        let Some(bounds) = target.bounds else { return Ok(Err(Miss::off_screen())) };
        if target.position_unknown {
            return Err(Reason::UnsupportedOperation
                .because("the compositor does not say where the target is; press it"));
        }
        if let Some(point) = preferred
            && let Ok(spot) = self.try_point(point)?
        {
            return Ok(Ok(spot));
        }
        let mut misses = Vec::new();
        // Text may wrap, and then the centre of its rectangle need not be on it.
        if !matches!(target.role, Role::Link | Role::Text) {
            match self.try_point(bounds.centre())? {
                Ok(spot) => return Ok(Ok(spot)),
                Err(miss) => misses.push(miss),
            }
        }
        let areas = self.batch.desktop.accessibility.click_areas(target, &self.batch.deadline)?;
        for point in aim::candidate_points(target, bounds, &areas).into_iter().skip(misses.len()) {
            if misses.iter().any(|miss| miss.cover.is_some_and(|cover| cover.contains(point))) {
                continue;
            }
            match self.try_point(point)? {
                Ok(spot) => return Ok(Ok(spot)),
                Err(miss) => misses.push(miss),
            }
        }
        // A miss that knows what is in the way says more.
        Ok(Err(misses.into_iter().min_by_key(|miss| miss.cover.is_none()).unwrap_or_else(Miss::off_screen)))
    }

    /// Checks one point: that the target's window or popup is on top there, and that within it the target is.
    fn try_point(&self, point: Point) -> Result<Verdict> {
        let CheckedWindow { layout, window } = self.checked;
        let Found { element: target, on_screen } = self.found;
        let Some(top) = layout.surface_at(point) else { return Ok(Err(Miss::off_screen())) };
        let is_own_popup = target.in_popup && layout.popups_of(window).any(|popup| popup.surface == top);
        if top != window.surface && !is_own_popup {
            let refusal = covered_by(self.batch, layout, top);
            return Ok(Err(Miss { refusal, cover: Some(top.frame), scrolling_may_help: false }));
        }
        person::check_point_allowed(self.batch, layout, point, Some(top))?;

        let lists_popups = self.batch.desktop.capabilities.lists_popups;
        let on_popup = is_own_popup || (!lists_popups && target.in_popup && !target.in_page);
        let blocked_by_popup = |detail: String| {
            let refusal = Reason::TargetOccluded.because(detail);
            Ok(Err(Miss { refusal, cover: Some(layout.screen), scrolling_may_help: false }))
        };
        if !lists_popups && !target.in_popup && aim::menu_may_cover(on_screen, point) {
            return blocked_by_popup("an open menu may cover the target".into());
        }
        if self.presses
            && let Some(popup) = aim::open_popup(layout, window, on_screen, target)
        {
            let id = self.id_of(popup);
            return blocked_by_popup(format!(
                "the menu or popover with {id} is open, and would take the click; close it with Escape"
            ));
        }
        if let Some(miss) = self.hit_test(point, on_popup)? {
            return Ok(Err(miss));
        }
        if self.presses {
            person::refuse_sensitive_elements(self.batch, aim::elements_at(on_screen, point, on_popup))?;
        }
        Ok(Ok(PointerSpot { point, surface: Some(top), window: Some(window.key) }))
    }

    /// Asks the application what is at the point or, if it cannot say, goes by its tree. Returns `None` for the target.
    fn hit_test(&self, point: Point, on_popup: bool) -> Result<Option<Miss>> {
        let Found { element: target, on_screen } = self.found;
        let (listed, cover) =
            match self.batch.desktop.accessibility.hit_test(target, point, on_popup, &self.batch.deadline)? {
                Hit::Target => return Ok(None),
                Hit::InnerControl(_) if !self.presses => return Ok(None),
                Hit::InnerControl(cover) | Hit::Other(cover) => {
                    (aim::element_for_cover(on_screen, &cover), cover.area)
                }
                Hit::Unknown => match aim::covering_element(on_screen, target, point, on_popup) {
                    Some(element) => {
                        (Some(element), element.bounds.map(|bounds| bounds.grown_by(COVER_MARGIN)))
                    }
                    None => return Ok(None),
                },
            };
        let detail = match (listed, cover) {
            (Some(element), _) => format!("{} covers the target", self.id_of(element)),
            (None, Some(area)) => {
                format!(
                    "an element with no name covers the target, at {:?}",
                    self.batch.observed.view.box_to_picture(area)
                )
            }
            (None, None) => {
                "the application says that a click there would not reach the target; press it".into()
            }
        };
        Ok(Some(Miss { refusal: Reason::TargetOccluded.because(detail), cover, scrolling_may_help: true }))
    }

    /// Returns the id of an element of the window.
    fn id_of(&self, element: &Element) -> String {
        self.batch.desktop.cache.lock().element_ids(self.checked.window.key, [element])[0].to_string()
    }
}

/// Builds the refusal for a window or popup that covers a point.
pub(super) fn covered_by(batch: &Batch, layout: &Layout, cover: Surface) -> Refusal {
    match layout.owner_of(cover.handle) {
        Some(window) if window.surface == cover => window_in_the_way(batch, window.key, "covers the point"),
        _ => Reason::TargetOccluded.because("a menu or other popup covers the point"),
    }
}
