//! Pointer actions: from what the agent aimed at to a spot that the guardian checks once more.

use std::time::Duration;

use handrail_contract::{Button, Effect, Key, Reason, Refusal};
use handrail_core::plan::{PicturePoint, PointerTarget, Target};
use handrail_desktop::{Element, Layout, Point, Role, Surface};
use handrail_guardian::protocol::{Gesture, Job, PointerSpot};

use super::Batch;
use super::aim::Stage;
use crate::Result;
use crate::settling::Settling;

const TOOLTIP_TIME: Duration = Duration::from_secs(1);

impl Batch<'_> {
    pub(super) fn move_pointer(&mut self, aim: &PointerTarget) -> Result<Effect> {
        self.point(aim, &[], Gesture::Move)
    }

    pub(super) fn click(
        &mut self,
        aim: &PointerTarget,
        button: Button,
        count: u32,
        modifiers: &[Key],
    ) -> Result<Effect> {
        self.point(aim, modifiers, Gesture::Click { button, count })
    }

    pub(super) fn scroll(
        &mut self,
        aim: &PointerTarget,
        dx: i32,
        dy: i32,
        modifiers: &[Key],
    ) -> Result<Effect> {
        self.point(aim, modifiers, Gesture::Scroll { dx, dy })
    }

    pub(super) fn drag(
        &mut self,
        path: &[PicturePoint],
        button: Button,
        modifiers: &[Key],
        time: Duration,
    ) -> Result<Effect> {
        let through: Vec<Point> =
            path[1..].iter().map(|point| self.observed.view.to_screen(point.0)).collect();
        // Where it is dropped is aimed at as much as where it is picked up.
        through.last().map(|end| self.spot_seen_at(*end, true)).transpose()?;
        let outcome =
            self.point(&PointerTarget::Point(path[0]), modifiers, Gesture::Drag { button, through, time });
        if outcome.is_err() && self.result().effect.is_some() {
            self.result().may_have_dropped = Some(true);
        }
        outcome
    }

    fn point(&mut self, aim: &PointerTarget, modifiers: &[Key], gesture: Gesture) -> Result<Effect> {
        let presses = matches!(gesture, Gesture::Click { .. } | Gesture::Drag { .. });
        let (layout, spot) = match aim {
            PointerTarget::Point(point) => {
                self.spot_seen_at(self.observed.view.to_screen(point.0), presses)?
            }
            PointerTarget::Target(target) => self.spot_on(target, presses)?,
        };
        self.shoo_tooltip(&layout, spot)?;
        self.dispatch(Job::Pointer { spot, modifiers: modifiers.to_vec(), gesture })?
            .failure
            .map_or(Ok(()), Err)?;
        if let Some(window) = spot.window.filter(|_| presses) {
            self.follow(&layout, window);
            self.had_focus = true;
            self.doubt_the_focus();
        }
        Ok(Effect::Unverified)
    }

    /// A point means what the picture showed there, and only while that is still so.
    fn spot_seen_at(&mut self, point: Point, presses: bool) -> Result<(Layout, PointerSpot)> {
        let seen = &self.observed.layout;
        let surface = match self.observed.window.and_then(|key| seen.window(key)) {
            None => seen.surface_at(point),
            Some(pictured) => {
                let popups =
                    seen.popups_of(pictured).filter(|popup| !popup.tooltip).map(|popup| popup.surface);
                let shown = popups.chain([pictured.surface]).find(|surface| surface.frame.contains(point));
                Some(shown.ok_or(Reason::TargetMissing.because("the point is outside the pictured window"))?)
            }
        };
        self.check_point_is_open_to_agents(seen, point, surface)?;
        let window = surface.and_then(|surface| seen.owner_of(surface.handle)).map(|window| window.key);
        let stage = window.map(|key| self.stage(key)).transpose()?;
        let layout = match &stage {
            Some(stage) => stage.layout.clone(),
            None => self.desktop.screen.layout()?,
        };
        if layout.screen != seen.screen {
            return Err(Reason::TopologyChanged.into());
        }
        if surface.is_some_and(|surface| !layout.has_surface(surface)) {
            return Err(Reason::TargetChanged.because("the window at that point has moved or closed"));
        }
        if let Some(cover) = layout.surface_at(point).filter(|top| Some(*top) != surface) {
            return Err(self.covered_by(&layout, cover));
        }
        if let Some(stage) = stage {
            self.check_elements_at(&stage, point, surface != Some(stage.window.surface), presses)?;
        }
        Ok((layout, PointerSpot { point, surface, window }))
    }

    /// What the agent saw at the point must still be there, with no other control over it.
    fn check_elements_at(&self, stage: &Stage, point: Point, in_popup: bool, presses: bool) -> Result<()> {
        let has_seen_tree = Some(stage.window.key) == self.observed.tree_window();
        let seen = elements_at(if has_seen_tree { &self.observed.elements } else { &[] }, point, in_popup);
        if seen.is_empty() && !(presses && self.has_stops()) {
            return Ok(());
        }
        let now = self.elements_now(stage)?;
        let now = elements_at(&now, point, in_popup);
        let top_control =
            |stack: &[&Element]| stack.iter().rfind(|it| is_control(it)).map(|it| it.identity());
        let is_still_there = |old: &&Element| now.iter().any(|new| new.identity() == old.identity());
        if seen.last().is_some_and(|top| !is_still_there(top) || top_control(&seen) != top_control(&now)) {
            return Err(
                Reason::TargetChanged.because("the element seen at that point has moved or is covered")
            );
        }
        self.refuse_sensitive_elements(now.into_iter().filter(|_| presses))
    }

    fn spot_on(&mut self, target: &Target, presses: bool) -> Result<(Layout, PointerSpot)> {
        let (stage, element) = self.stage_element(target)?;
        let off_screen =
            || Reason::TargetMissing.because("the target is off screen; scroll to it, or press it");
        let point = element.bounds.ok_or_else(off_screen)?.centre();
        if element.position_unknown {
            return Err(Reason::UnsupportedOperation
                .because("the compositor does not say where the target is; press it"));
        }
        let top = stage.layout.surface_at(point).ok_or_else(off_screen)?;
        let is_own_popup =
            element.in_popup && stage.layout.popups_of(&stage.window).any(|popup| popup.surface == top);
        if top != stage.window.surface && !is_own_popup {
            return Err(self.covered_by(&stage.layout, top));
        }
        self.check_point_is_open_to_agents(&stage.layout, point, Some(top))?;

        // A compositor lists no popups. Only the tree tells of them, and does so before they are on screen.
        let (are_unlisted, screen) = (!self.desktop.capabilities.lists_popups, &*self.desktop.screen);
        if are_unlisted && element.in_popup && self.index > 0 {
            Settling::begin(screen, &self.deadline, true)?.finish(screen);
        }
        let elements = self.elements_now(&stage)?;
        let may_cover = |it: &Element| {
            it.position_unknown
                || (it.role == Role::MenuItem && it.bounds.is_some_and(|at| at.contains(point)))
        };
        if are_unlisted && !element.in_popup && elements.iter().any(|it| it.in_popup && may_cover(it)) {
            return Err(Reason::TargetOccluded.because("an open menu may cover the target"));
        }
        let is_own_popup = is_own_popup || (are_unlisted && element.in_popup);
        let from_target = elements
            .iter()
            .position(|it| it.identity() == element.identity())
            .ok_or(Reason::TargetChanged)?;
        let after_target = &elements[from_target + 1..];
        let outside_target =
            &after_target[after_target.iter().take_while(|it| it.depth > element.depth).count()..];
        if let Some(cover) =
            elements_at(outside_target, point, is_own_popup).into_iter().rfind(|it| is_control(it))
        {
            let id = self.desktop.cache.lock().element_ids(stage.window.key, [cover])[0];
            return Err(Reason::TargetOccluded.because(format!("{id} covers the target")));
        }
        self.refuse_sensitive_elements(
            elements_at(&elements, point, is_own_popup).into_iter().filter(|_| presses),
        )?;
        Ok((stage.layout, PointerSpot { point, surface: Some(top), window: Some(stage.window.key) }))
    }

    fn covered_by(&self, layout: &Layout, cover: Surface) -> Refusal {
        match layout.owner_of(cover.handle) {
            Some(window) if window.surface == cover => self.in_the_way(window.key, "covers the point"),
            _ => Reason::TargetOccluded.because("a menu or other popup covers the point"),
        }
    }

    /// A tooltip would swallow the click, and goes when the pointer comes.
    fn shoo_tooltip(&mut self, layout: &Layout, spot: PointerSpot) -> Result<()> {
        let Some(tooltip) =
            layout.popups.iter().find(|it| it.tooltip && it.surface.frame.contains(spot.point))
        else {
            return Ok(());
        };
        let spot = PointerSpot { surface: Some(tooltip.surface), ..spot };
        // If it fails, the step's own job meets the same cause.
        self.dispatch(Job::Pointer { spot, modifiers: Vec::new(), gesture: Gesture::Move })?;
        let is_gone = || Ok((!self.desktop.screen.layout()?.has_surface(tooltip.surface)).then_some(()));
        self.desktop.watch(&self.deadline.limited_to(TOOLTIP_TIME), is_gone).map(drop)
    }
}

/// Back to front: toolkits list popovers, overlays and a page's dialogs after what they cover.
fn elements_at(elements: &[Element], point: Point, on_popup: bool) -> Vec<&Element> {
    elements
        .iter()
        .filter(|it| {
            !it.position_unknown
                && (it.in_popup || !on_popup)
                && it.bounds.is_some_and(|bounds| bounds.contains(point))
        })
        .collect()
}

/// It takes a click that lands on it. Labels, pictures and containers often let one through.
fn is_control(element: &Element) -> bool {
    matches!(
        element.role,
        Role::Button
            | Role::ToggleButton
            | Role::CheckBox
            | Role::Radio
            | Role::Link
            | Role::MenuItem
            | Role::ComboBox
            | Role::TextBox
            | Role::Dialog
    )
}
