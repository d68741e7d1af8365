//! Finds the element that a target means, in a tree that is read now.

use handrail_checks::matching::{check_complete, find_by_role, find_named, is_browser_button, reachable};
use handrail_contract::Reason;
use handrail_core::plan::Target;
use handrail_desktop::{
    Deadline, Element, Identity, Layout, Result, Role, Tree, TreeScope, Window, WindowKey,
};

use crate::desktop::Desktop;

/// The most candidates that the refusal of an ambiguous target lists.
const MAX_CANDIDATES: usize = 10;

/// What a search looks for.
#[derive(Clone, Copy)]
pub(crate) enum Query<'a> {
    /// What the agent named.
    Target(&'a Target),
    /// An element that was found earlier in the same step.
    Again(&'a Element),
}

impl Query<'_> {
    /// Whether it describes an element, and so may find another one each time.
    pub fn is_by_name(self) -> bool {
        matches!(self, Self::Target(Target::Named { .. }))
    }
}

/// A search for elements in one window.
pub(crate) struct Search<'a> {
    pub desktop: &'a Desktop,
    pub layout: &'a Layout,
    pub window: &'a Window,
    pub deadline: &'a Deadline,
}

/// The one element that a search found.
pub(crate) struct Found {
    pub element: Element,
    /// All that the window showed at that moment.
    pub on_screen: Vec<Element>,
}

impl Search<'_> {
    /// Returns the one element that matches, and refuses if there are none or several.
    ///
    /// It looks off screen only if the scope is `All` and nothing on screen matches, or only a browser's own button.
    pub fn find_one(&self, query: Query, scope: TreeScope) -> Result<Found> {
        let visible = self.desktop.read_tree_for_check(self.layout, self.window, self.deadline)?;
        let mut matches = self.matches_in(&visible, query)?;
        if matches.is_empty() && scope == TreeScope::All {
            matches = self.find_all(query, TreeScope::All)?;
        } else if let [only] = &matches[..]
            && scope == TreeScope::All
            && query.is_by_name()
            && is_browser_button(only, &visible.elements)
            && let Ok(everywhere) = self.find_all(query, TreeScope::All)
            && everywhere.iter().any(|element| element.in_page)
        {
            // Otherwise "Close" would close the browser whenever the page's own is scrolled out of view.
            matches = everywhere;
        }
        let window = self.desktop.window_id(self.window.key);
        let missing = match query {
            Query::Target(Target::Element(id)) => format!("{id} is gone"),
            Query::Target(Target::Named { name: None, .. }) => {
                format!("no element in {window} has that role")
            }
            Query::Target(Target::Named { name: Some(name), role }) => {
                if role.is_some()
                    && matches.is_empty()
                    && let Some(other) = namesake(&visible, name)
                {
                    format!("in {window}, the element with that name has the role {}", other.role)
                } else {
                    format!("no element in {window} has that name")
                }
            }
            Query::Again(_) => "the target is gone".into(),
        };
        let element = only_match(self.desktop, self.window.key, matches, &missing)?;
        Ok(Found { element, on_screen: visible.elements })
    }

    /// Whether nothing on screen matches a target.
    ///
    /// It refuses if that is only because of a role that looks mistyped, since such a target would always be gone.
    pub fn is_gone(&self, target: &Target) -> Result<bool> {
        let tree = self.desktop.read_tree_for_check(self.layout, self.window, self.deadline)?;
        let is_gone = self.matches_in(&tree, Query::Target(target))?.is_empty();
        if let Target::Named { name: Some(name), role: Some(role) } = target
            && is_gone
            && !Role::is_known(role)
            && let Some(namesake) = namesake(&tree, name)
        {
            let detail = format!(
                "that role is not a usual one, and a {} with that name is still there",
                namesake.role
            );
            return Err(Reason::InvalidRequest.because(detail));
        }
        Ok(is_gone)
    }

    /// Reads the tree with this scope, and returns all the matches in it.
    pub fn find_all(&self, query: Query, scope: TreeScope) -> Result<Vec<Element>> {
        let tree = match scope {
            TreeScope::Visible => {
                self.desktop.read_tree_for_check(self.layout, self.window, self.deadline)?
            }
            TreeScope::All => self.desktop.read_tree(self.layout, self.window, scope, self.deadline)?,
        };
        self.matches_in(&tree, query)
    }

    /// Returns the matches in a tree, and refuses a tree that is too incomplete to tell.
    fn matches_in(&self, tree: &Tree, query: Query) -> Result<Vec<Element>> {
        let identity = match query {
            Query::Again(element) => element.identity(),
            Query::Target(Target::Element(id)) => self.desktop.cache.lock().element(*id)?.1,
            Query::Target(Target::Named { name, role }) => {
                check_complete(tree)?;
                let reachable = reachable(&tree.elements);
                return Ok(match name {
                    Some(name) => find_named(reachable, name, role.as_deref()),
                    None => find_by_role(reachable, role.as_deref().unwrap_or_default()),
                });
            }
        };
        let matches: Vec<Element> =
            tree.elements.iter().filter(|element| element.identity() == identity).cloned().collect();
        // No other element can have a stable identity, so the rest of the tree is not needed.
        if matches.is_empty() || !matches!(identity, Identity::Stable(_)) {
            check_complete(tree)?;
        }
        Ok(matches)
    }
}

/// Returns an element that has this name, whatever its role.
fn namesake(tree: &Tree, name: &str) -> Option<Element> {
    find_named(reachable(&tree.elements), name, None).pop()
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
