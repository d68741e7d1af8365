//! From a target to exactly one element, in a tree read now.

use handrail_contract::{LimitKind, Reason, Refusal};
use handrail_core::plan::Target;
use handrail_desktop::{Deadline, Element, Layout, Role, Tree, TreeScope, Truncation, Window, WindowKey};

use crate::Result;
use crate::desktop::Desktop;

const CANDIDATES_NAMED: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SearchScope {
    OnScreen,
    /// Where nothing on screen matches.
    OffScreenToo,
}

impl Desktop {
    pub(crate) fn find(
        &self,
        layout: &Layout,
        window: &Window,
        target: &Target,
        reach: SearchScope,
        deadline: &Deadline,
    ) -> Result<Element> {
        let matches = self.matches(layout, window, target, reach, deadline)?;
        self.only_one(window.key, matches, || match target {
            Target::Element(id) => format!("{id} is gone"),
            Target::Named { .. } => {
                format!("no element in {} has that name", self.cache.lock().window_id(window.key))
            }
        })
    }

    pub(crate) fn matches(
        &self,
        layout: &Layout,
        window: &Window,
        target: &Target,
        reach: SearchScope,
        deadline: &Deadline,
    ) -> Result<Vec<Element>> {
        let identity = match target {
            Target::Element(id) => Some(self.cache.lock().element(*id)?.1),
            Target::Named { .. } => None,
        };
        let matches_in = |scope| {
            let tree = self.tree(layout, window, scope, deadline)?;
            let elements = tree.elements.iter();
            let matches: Vec<Element> = match target {
                Target::Element(_) => {
                    elements.filter(|it| Some(it.identity()) == identity).cloned().collect()
                }
                // The items of closed menus are the menu action's.
                Target::Named { name, role } => {
                    named(elements.filter(|it| it.bounds.is_some() || !it.in_popup), name, role.as_deref())
                }
            };
            let needs_no_more = identity.is_some() && matches.iter().any(|found| found.stable);
            if needs_no_more { Ok(matches) } else { whole(tree).map(|_| matches) }
        };
        let on_screen = matches_in(TreeScope::Visible)?;
        if on_screen.is_empty() && reach == SearchScope::OffScreenToo {
            matches_in(TreeScope::All)
        } else {
            Ok(on_screen)
        }
    }

    pub(crate) fn only_one(
        &self,
        window: WindowKey,
        mut matches: Vec<Element>,
        missing: impl FnOnce() -> String,
    ) -> Result<Element> {
        if matches.len() > 1 {
            let ids = self.cache.lock().element_ids(window, matches.iter().take(CANDIDATES_NAMED));
            let ids: Vec<_> = ids.iter().map(ToString::to_string).collect();
            return Err(Reason::AmbiguousTarget.because(format!(
                "{} elements match: {}",
                matches.len(),
                ids.join(", ")
            )));
        }
        matches.pop().ok_or_else(|| Reason::TargetMissing.because(missing()))
    }
}

/// Part of a tree can show neither that a match is the only one, nor that there is none.
pub(super) fn whole(tree: Tree) -> Result<Vec<Element>> {
    let refusal: Refusal = match tree.truncation {
        None => return Ok(tree.elements),
        Some(Truncation::OutOfTime) => Reason::AppUnresponsive.because("its tree could not be read in time"),
        Some(Truncation::TooManyElements) => {
            LimitKind::Value.exceeded("too many elements to search; scroll to it")
        }
        Some(Truncation::NoTree) => {
            Reason::UnsupportedOperation.because("the window has no tree; use points and keys")
        }
    };
    Err(refusal)
}

/// Exact names come first. Failing those, case and a closing ellipsis or colon do not count.
pub(super) fn named<'e>(
    elements: impl Iterator<Item = &'e Element>,
    name: &str,
    role: Option<&str>,
) -> Vec<Element> {
    let plain = |name: &str| name.trim().trim_end_matches(['…', '.', ':', ' ']).to_lowercase();
    let (wanted, role) = (plain(name), role.map(|role| role.replace([' ', '_'], "")));
    let has_role = |element: &Element| role.as_ref().is_none_or(|role| element.role.is_named(role));
    let mut matches: Vec<&Element> =
        elements.filter(|it| has_role(it) && plain(&it.name) == wanted).collect();
    // A field is named after its label, a link after its text, and a dialog often after its button.
    prefer(&mut matches, |element| {
        !matches!(element.role, Role::Label | Role::Text | Role::Group | Role::Window | Role::Dialog)
    });
    prefer(&mut matches, |element| element.name == name);
    matches.into_iter().cloned().collect()
}

fn prefer(matches: &mut Vec<&Element>, better: impl Fn(&Element) -> bool) {
    if matches.iter().any(|element| better(element)) {
        matches.retain(|element| better(element));
    }
}
