//! Finds the element that a target means, in a tree that is read now.

use handrail_checks::matching::{find_named, require_complete};
use handrail_contract::Reason;
use handrail_core::plan::Target;
use handrail_desktop::{Deadline, Element, Layout, Result, TreeScope, Window, WindowKey};

use crate::desktop::Desktop;

/// The most candidates that the refusal of an ambiguous target lists.
const MAX_CANDIDATES: usize = 10;

/// A search for targets in one window.
pub(crate) struct Search<'a> {
    pub desktop: &'a Desktop,
    pub layout: &'a Layout,
    pub window: &'a Window,
    pub deadline: &'a Deadline,
}

impl Search<'_> {
    /// Returns the one element that matches, and refuses if there are none or several. See [`Self::find_all`].
    pub fn find_one(&self, target: &Target, scope: TreeScope) -> Result<Element> {
        let matches = self.find_all(target, scope)?;
        let missing = match target {
            Target::Element(id) => format!("{id} is gone"),
            Target::Named { .. } => {
                format!("no element in {} has that name", self.desktop.window_id(self.window.key))
            }
        };
        only_match(self.desktop, self.window.key, matches, &missing)
    }

    /// Returns the matches on screen. If there are none and the scope is `All`, returns those off screen.
    pub fn find_all(&self, target: &Target, scope: TreeScope) -> Result<Vec<Element>> {
        let on_screen = self.matches_in(target, TreeScope::Visible)?;
        if on_screen.is_empty() && scope == TreeScope::All {
            return self.matches_in(target, TreeScope::All);
        }
        Ok(on_screen)
    }

    /// Reads the tree with this scope, and returns the matches in it.
    fn matches_in(&self, target: &Target, scope: TreeScope) -> Result<Vec<Element>> {
        let tree = self.desktop.read_tree(self.layout, self.window, scope, self.deadline)?;
        match target {
            Target::Element(id) => {
                let (_, identity) = self.desktop.cache.lock().element(*id)?;
                let matches: Vec<Element> =
                    tree.elements.iter().filter(|element| element.identity() == identity).cloned().collect();
                // No other element can have a stable identity, so the rest of the tree is not needed.
                if !matches.iter().any(|element| element.stable) {
                    require_complete(tree)?;
                }
                Ok(matches)
            }
            Target::Named { name, role } => {
                let elements = require_complete(tree)?;
                // Only the `menu` action reaches the items of closed menus.
                let reachable =
                    elements.iter().filter(|element| element.bounds.is_some() || !element.in_popup);
                Ok(find_named(reachable, name, role.as_deref()))
            }
        }
    }
}

/// Returns the only match. With none, it refuses with the detail `missing`; with several, it lists their ids.
pub(crate) fn only_match(
    desktop: &Desktop,
    window: WindowKey,
    mut matches: Vec<Element>,
    missing: &str,
) -> Result<Element> {
    if matches.len() > 1 {
        let ids = desktop.cache.lock().element_ids(window, matches.iter().take(MAX_CANDIDATES));
        let ids: Vec<String> = ids.iter().map(ToString::to_string).collect();
        let detail = format!("{} elements match: {}", matches.len(), ids.join(", "));
        return Err(Reason::AmbiguousTarget.because(detail));
    }
    matches.pop().ok_or_else(|| Reason::TargetMissing.because(missing))
}
