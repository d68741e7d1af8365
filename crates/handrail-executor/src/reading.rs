//! Reads the picture and the tree side by side, at a moment when they show what came of the last input.

use std::time::{Duration, Instant};

use handrail_contract::{Reason, TreeMode, limits};
use handrail_desktop::{
    Deadline, Layout, Rect, Role, Tree, TreeQuery, TreeScope, Viewport, Window, WindowKey, encode_png,
};

use crate::Result;
use crate::desktop::Desktop;
use crate::observe::ObserveOptions;
use crate::settling;

/// A reading this quick is worth making before it is known that the drawing has stopped.
const QUICK: Duration = Duration::from_millis(25);
const PAGE_LOADING_TIME: Duration = Duration::from_secs(2);

/// The screen, as read once.
pub(crate) struct Reading {
    pub taken: Instant,
    pub took: Duration,
    pub layout: Layout,
    pub window: Option<WindowKey>,
    pub view: Viewport,
    pub png: Option<Vec<u8>>,
    pub tree: Option<Tree>,
}

impl ObserveOptions {
    /// After an act, that of the observation acted on, unless it is gone or another has come forward.
    fn window_in(&self, layout: &Layout) -> Option<WindowKey> {
        if !self.follows_act {
            return self.window;
        }
        let kept = self.after.as_ref().and_then(|earlier| {
            earlier
                .window
                .filter(|window| layout.active == earlier.layout.active || layout.active == Some(*window))
        });
        let shows = |window: &Window| {
            !window.minimized
                && (!window.is_placed() || window.surface.frame.intersection(layout.screen).is_some())
        };
        self.window.or(kept).filter(|key| layout.window(*key).is_some_and(shows))
    }
}

impl Desktop {
    /// Also says whether the screen had stopped changing.
    pub(crate) fn read_once_settled(
        &self,
        look: &ObserveOptions,
        deadline: &Deadline,
    ) -> Result<(Reading, bool)> {
        let Some(settling) = &look.settling else {
            let is_still = settling::is_still(&*self.screen);
            return Ok((self.read_screen(look, deadline)?, is_still));
        };
        let is_quick = look.after.as_ref().is_some_and(|earlier| earlier.took < QUICK);
        let early = is_quick.then(|| self.read_screen(look, deadline).ok()).flatten();
        let settled = settling.finish(&*self.screen);
        let is_current = |early: &Reading| {
            settled && settling.last_news(&*self.screen).is_none_or(|news| news < early.taken)
        };
        let reading = early.filter(is_current).map_or_else(|| self.read_screen(look, deadline), Ok)?;
        if !reading.is_loading() && (!settled || is_current(&reading)) {
            return Ok((reading, settled));
        }
        if !reading.is_loading() {
            // Something was drawn meanwhile, so the picture and the tree may disagree.
            let (settled, again) = (settling.finish(&*self.screen), self.read_screen(look, deadline)?);
            let settled = settled && is_current(&again);
            return Ok((again, settled));
        }
        let loaded = || Ok(Some(self.read_screen(look, deadline)?).filter(|it| !it.is_loading()));
        match self.watch(&deadline.limited_to(PAGE_LOADING_TIME), loaded)? {
            Some(_) => {
                let settled = settling::Settling::begin(&*self.screen, deadline, true)?.finish(&*self.screen);
                Ok((self.read_screen(look, deadline)?, settled))
            }
            None => Ok((self.read_screen(look, deadline)?, false)),
        }
    }

    fn read_screen(&self, look: &ObserveOptions, deadline: &Deadline) -> Result<Reading> {
        let (taken, layout) = (Instant::now(), self.screen.layout()?);
        let window = look.window_in(&layout);
        // A window that has no place cannot be cut out of the screen.
        let pictured =
            window.map(|key| self.window_in(&layout, key)).transpose()?.filter(|it| it.is_placed());
        let view = Viewport::fit(area_of(&layout, pictured, look.area)?, look.max_size);
        let in_tree = window
            .or(layout.active)
            .and_then(|key| layout.window(key))
            .filter(|_| look.tree != TreeMode::None);
        let (png, tree) = std::thread::scope(|threads| {
            let png = (!look.no_image).then(|| threads.spawn(|| self.picture(&layout, pictured, view)));
            let tree = in_tree.map(|window| self.tree_for(&layout, window, look, deadline));
            (png.map(|thread| thread.join().expect("taking a picture does not panic")), tree)
        });
        Ok(Reading {
            taken,
            took: taken.elapsed(),
            layout,
            window,
            view,
            png: png.transpose()?,
            tree: tree.transpose()?,
        })
    }

    pub(crate) fn picture(
        &self,
        layout: &Layout,
        window: Option<&Window>,
        view: Viewport,
    ) -> Result<Vec<u8>> {
        let layers = match window {
            None => vec![self.screen.capture(view.area)?],
            Some(window) => {
                let front_to_back: Vec<_> =
                    layout.popups_of(window).map(|popup| popup.surface).chain([window.surface]).collect();
                front_to_back
                    .into_iter()
                    .rev()
                    .filter_map(|surface| self.screen.capture_surface(surface, view.area).transpose())
                    .collect::<Result<_>>()?
            }
        };
        encode_png(&layers, view)
            .map_err(|_| Reason::CaptureLost.because("the captured pixels could not be read"))
    }

    fn tree_for(
        &self,
        layout: &Layout,
        window: &Window,
        look: &ObserveOptions,
        deadline: &Deadline,
    ) -> Result<Tree> {
        match (&look.find, look.tree) {
            (Some(_), _) => self.tree_with_values(
                layout,
                window,
                TreeQuery { scope: TreeScope::All, value_chars: limits::READ_CHARS },
                deadline,
            ),
            (None, TreeMode::All) => self.tree(layout, window, TreeScope::All, deadline),
            (None, _) => self.tree(layout, window, TreeScope::Visible, deadline),
        }
    }
}

impl Reading {
    /// Only the first document counts: an advertisement's frame may load for ever.
    fn is_loading(&self) -> bool {
        let page = self.tree.iter().flat_map(|tree| &tree.elements).find(|it| it.role == Role::Document);
        page.is_some_and(|page| page.states.busy || page.bounds.is_none())
    }
}

fn area_of(layout: &Layout, window: Option<&Window>, region: Option<Rect>) -> Result<Rect> {
    let with_popups = |window: &Window| {
        layout.popups_of(window).fold(window.surface.frame, |all, it| all.union(it.surface.frame))
    };
    let area = region.or(window.map(with_popups)).unwrap_or(layout.screen).intersection(layout.screen);
    area.filter(|_| !window.is_some_and(|window| window.minimized))
        .ok_or_else(|| Reason::ForegroundRequired.because("the window is minimized or off screen"))
}
