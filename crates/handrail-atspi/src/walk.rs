//! Reads a tree with every branch in flight at once, and prunes what cannot be seen before reading it.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use atspi::{Role, State, StateSet};
use futures_util::future::{LocalBoxFuture, join_all};
use handrail_contract::limits;
use handrail_desktop::{
    Element, Handle, Layout, Point, Rect, Tree, TreeQuery, TreeScope, Truncation, Window,
};
use tokio::sync::Semaphore;

use crate::apps::{ReadStats, Toolkit, is_libreoffice};
use crate::branch::Branch;
use crate::cache::{self, CacheSnapshot};
use crate::calls::{CallContext, MAX_NESTING};
use crate::dbus::TABLE;
use crate::describe::{describe, read_tooltip};
use crate::locate::{Inherited, Locator, Visibility};
use crate::node::{self, Node};
use crate::top_level::WindowRoots;
use crate::web::{self, PageElement};
use crate::{gtk4_rows, overflow, roles, simplify, table};

/// A table with more children than this is read through its rows and columns.
const MAX_SMALL_TABLE_CHILDREN: i32 = 200;
/// More children than this are not read. `GetChildren` makes an application create them all, and a spreadsheet claims
/// two thousand million.
const MAX_CHILDREN: i32 = 50_000;
/// The most elements whose own details are being read at once. It is enough to keep an application busy.
const MAX_ELEMENTS_IN_FLIGHT: usize = 128;

/// Reads a window's tree, followed by those of its popups.
pub(crate) async fn read_window(
    calls: &CallContext<'_>,
    roots: &WindowRoots,
    layout: &Layout,
    window: &Window,
    query: TreeQuery,
) -> Tree {
    let app = &roots.top.app;
    let locator = Locator::for_window(calls, layout, window, app);
    let cache = match calls.apps.last_read(app) {
        // LibreOffice leaves freed elements in its cache as dialogs close, and crashes when that is fetched.
        _ if is_libreoffice(window) => CacheSnapshot::new(),
        Some(last) if last.favours_cache(query.scope) => cache::fetch(calls, app).await,
        _ => CacheSnapshot::new(),
    };
    let in_window = Inherited {
        clip: window.surface.frame.intersection(locator.screen),
        space: roots.space,
        position_unknown: !window.is_placed(),
        ..Inherited::TOP
    };
    let in_popup = Inherited { clip: Some(locator.screen), in_popup: true, ..in_window };
    let walk = TreeWalk::new(calls, query, locator, cache);
    let mut elements = walk.visit(roots.top.clone(), in_window).await.elements;
    for popup in &roots.popups {
        let in_popup = walk.locator.place_popup(popup, in_popup).await;
        elements.extend(walk.visit(popup.clone(), in_popup).await.elements);
    }
    web::locate_off_screen_fields(calls, &mut elements).await;
    calls.apps.record_read(app, walk.stats());
    walk.finish(elements)
}

/// Reads everything under an element, without positions.
pub(crate) async fn read_descendants(calls: &CallContext<'_>, element: &Element, query: TreeQuery) -> Tree {
    let walk = TreeWalk::new(calls, query, Locator::without_window(calls), CacheSnapshot::new());
    let inherited = Inherited { in_popup: element.in_popup, parent_hidden: true, ..Inherited::TOP };
    let mut elements = walk.visit(element.handle.clone(), inherited).await.elements;
    elements.retain(|listed| listed.handle != element.handle);
    walk.finish(elements)
}

/// An element that a walk has decided to read, with what it has learned about it so far.
struct AcceptedNode {
    node: Node,
    states: StateSet,
    visibility: Visibility,
    /// What it inherited, with the corrections for this element.
    inherited: Inherited,
    /// What its children inherit.
    for_children: Inherited,
}

/// What was read under an element.
#[derive(Default)]
struct Subtree {
    children: Vec<Branch>,
    /// How many rows or children there are, if not all of them were read.
    total_rows: Option<usize>,
}

/// The state of one read of a tree, which all its branches share.
struct TreeWalk<'a> {
    calls: &'a CallContext<'a>,
    query: TreeQuery,
    locator: Locator<'a>,
    cache: CacheSnapshot,
    /// An element holds a turn while its own details are read, but not while it waits for its children.
    turns: Semaphore,
    /// Each element is read once, even if an application's tree has a cycle.
    visited: RefCell<HashSet<Handle>>,
    /// About how many elements the tree has so far.
    listed: Cell<usize>,
    /// The most children that one element has had.
    max_children: Cell<i32>,
    /// The limit on depth or on elements has left something out.
    hit_limit: Cell<bool>,
}

impl<'a> TreeWalk<'a> {
    /// Begins a walk that has visited nothing.
    fn new(calls: &'a CallContext<'a>, query: TreeQuery, locator: Locator<'a>, cache: CacheSnapshot) -> Self {
        Self {
            calls,
            query,
            locator,
            cache,
            turns: Semaphore::new(MAX_ELEMENTS_IN_FLIGHT),
            visited: RefCell::default(),
            listed: Cell::new(0),
            max_children: Cell::new(0),
            hit_limit: Cell::new(false),
        }
    }

    /// Returns the figures by which the next walk decides whether to fetch the cache.
    fn stats(&self) -> ReadStats {
        ReadStats {
            visited: self.visited.borrow().len(),
            cached: self.cache.len(),
            max_children: self.max_children.get(),
        }
    }

    /// Makes a tree of the elements, which says whether the deadline or a limit cut the walk short.
    fn finish(self, elements: Vec<Element>) -> Tree {
        let truncation = if self.calls.timed_out() {
            Some(Truncation::OutOfTime)
        } else if self.hit_limit.get() {
            Some(Truncation::TooManyElements)
        } else {
            None
        };
        Tree { elements, truncation }
    }

    /// Reads an element and what is under it, with depths counted from its own. It is boxed because it recurses.
    fn visit(&self, handle: Handle, inherited: Inherited) -> LocalBoxFuture<'_, Branch> {
        Box::pin(async move {
            // Each stage is boxed, so that an element takes little memory while it waits for its turn.
            let turn = self.turns.acquire().await.expect("the semaphore is never closed");
            let Some(accepted) = Box::pin(self.accept(&handle, inherited)).await else {
                return Branch { handle, ..Branch::default() };
            };
            let describe_in_turn = async {
                let _turn = turn;
                let AcceptedNode { node, states, .. } = &accepted;
                Box::pin(describe(self.calls, &handle, node, *states, self.query.value_chars)).await
            };
            let (mut element, subtree) =
                tokio::join!(describe_in_turn, Box::pin(self.read_subtree(&handle, &accepted)));
            element.bounds = accepted.visibility.bounds;
            element.extents = accepted.visibility.extents;
            element.app_space = accepted.inherited.space.to_app_space();
            element.in_page = accepted.inherited.in_page;
            element.total_rows = subtree.total_rows;
            element.in_popup = accepted.inherited.in_popup;
            element.position_unknown = accepted.inherited.position_unknown;
            element.cell = accepted.inherited.cell;
            Box::pin(self.assemble(element, &accepted, subtree.children)).await
        })
    }

    /// Reads just enough of an element to decide whether the walk enters it. Returns `None` to skip its whole branch.
    async fn accept(&self, handle: &Handle, mut inherited: Inherited) -> Option<AcceptedNode> {
        if !self.is_within_limits(inherited) || !self.visited.borrow_mut().insert(handle.clone()) {
            return None;
        }
        let cached = self.cache.get(handle);
        let states = match cached {
            Some((_, states)) => *states,
            None => node::read_states(self.calls, handle).await?,
        };
        // LibreOffice's real GTK widgets are where they say that they are.
        if inherited.space.shift != Point::default()
            && inherited.parent_role == Role::Panel
            && node::is_native_widget(self.calls, handle).await
        {
            inherited.space.shift = Point::default();
        }
        let visibility = self.locator.locate(handle, states, inherited).await;
        // On a page, an element can show although its parent does not, as a slide does on a carousel's track. Looking under
        // every such parent would read the whole page, so a visible tree looks only under one that has no siblings,
        // or is next to one that shows.
        let may_hold_visible = inherited.in_page
            && (self.query.scope == TreeScope::All || inherited.is_worth_entering)
            && self.calls.apps.true_places.find(handle).is_none();
        if !visibility.may_show && !may_hold_visible && self.query.scope == TreeScope::Visible {
            return None;
        }
        let node = match cached {
            Some((node, _)) => node.clone(),
            None if states.contains(State::Transient) => node::read(self.calls, handle).await?,
            None => node::read_remembering_kind(self.calls, handle).await?,
        };
        // LibreOffice keeps a second menu bar, of no height.
        if node.role == Role::MenuBar && visibility.may_show && visibility.bounds.is_none() {
            return None;
        }
        let visibility = self.locator.correct(handle, &node, states, visibility, &mut inherited).await;
        let bounds = visibility.bounds;
        let is_hidden = !visibility.may_show && !states.intersects(State::Visible | State::Transient);
        // A closed menu counts as hidden, yet its items are there to be chosen.
        let is_in_closed_menu = inherited.in_popup
            && (inherited.parent_hidden || node.name.is_empty() || node.role == Role::PopupMenu);
        if (is_hidden && !is_in_closed_menu) || !self.is_within_limits(inherited) {
            return None;
        }
        if !(roles::needs_text(node.role) && node.name.is_empty()) {
            self.listed.set(self.listed.get() + 1);
        }

        let opens_popup = roles::opens_popup(node.role);
        let clip = if !visibility.may_show {
            inherited.clip.filter(|_| may_hold_visible && node.role != Role::DocumentWeb)
        } else if opens_popup && self.locator.may_have_popups {
            Some(self.locator.screen)
        } else if roles::clips_children(node.role) {
            bounds
        } else if bounds.is_some() && gtk4_rows::is_list(node.role) && inherited.space.is_window_relative() {
            // A list hides its rows under its own padding, which is inside the scrolling area.
            bounds
        } else if bounds.is_some() && self.calls.apps.toolkit(&handle.app) == Toolkit::Qt {
            // Every Qt widget clips its children, and no role marks the ones that scroll.
            bounds
        } else {
            inherited.clip
        };
        let for_children = Inherited {
            clip,
            nesting: inherited.nesting + 1,
            parent_role: node.role,
            parent_bounds: bounds,
            parent_hidden: is_hidden,
            is_worth_entering: node.child_count == 1,
            in_popup: inherited.in_popup || opens_popup,
            in_page: inherited.in_page || node.role == Role::DocumentWeb,
            ..inherited
        };
        Some(AcceptedNode { node, states, visibility, inherited, for_children })
    }

    /// Whether one more element may be read at this depth. If not, it records that the tree is cut short.
    fn is_within_limits(&self, inherited: Inherited) -> bool {
        let is_within = inherited.nesting < MAX_NESTING && self.listed.get() < limits::WHOLE_TREE_ELEMENTS;
        if !is_within {
            self.hit_limit.set(true);
        }
        is_within
    }

    /// Reads what is under an element, all its children at once. Of a large table it reads only some cells.
    async fn read_subtree(&self, handle: &Handle, accepted: &AcceptedNode) -> Subtree {
        let AcceptedNode { node, states, visibility, inherited, for_children } = accepted;
        let scope = self.query.scope;
        let is_closed_menu = inherited.parent_role == Role::MenuBar && !self.locator.may_have_popups;
        if node.role == Role::PasswordText || (is_closed_menu && scope == TreeScope::Visible) {
            return Subtree::default();
        }
        let is_large =
            node.child_count > MAX_SMALL_TABLE_CHILDREN || states.contains(State::ManagesDescendants);
        let (children, total_rows) = if is_large && node.implements(TABLE) {
            table::list_children(self.calls, handle, scope, visibility.bounds, for_children.space)
                .await
                .unwrap_or_default()
        } else if node.child_count > MAX_CHILDREN {
            return Subtree { children: Vec::new(), total_rows: Some(node.child_count as usize) };
        } else if node.child_count == 0 {
            return Subtree::default();
        } else {
            self.max_children.set(self.max_children.get().max(node.child_count));
            let children = self.calls.children(handle).await;
            (children.into_iter().map(|child| (child, for_children.cell)).collect(), None)
        };
        let visit = |(child, cell)| self.visit(child, Inherited { cell, ..*for_children });
        let mut branches = join_all(children.into_iter().map(visit)).await;
        if for_children.in_page && scope == TreeScope::Visible {
            self.enter_neighbours(&mut branches, *for_children).await;
        }
        if gtk4_rows::is_list(node.role) && for_children.space.is_window_relative() {
            gtk4_rows::forget_stale_places(self.calls, handle, &mut branches, for_children.space).await;
            if scope == TreeScope::Visible {
                branches.retain(|row| !row.elements.iter().all(is_out_of_sight));
            }
        }
        Subtree { children: branches, total_rows }
    }

    /// Reads the skipped branches just before and after those that show. Their content may reach out of them, into view.
    async fn enter_neighbours(&self, branches: &mut [Branch], inherited: Inherited) {
        let before =
            branches.iter().position(|branch| branch.was_entered).and_then(|first| first.checked_sub(1));
        let after = branches.iter().rposition(|branch| branch.was_entered).map(|last| last + 1);
        for index in before.into_iter().chain(after) {
            let Some(branch) = branches.get_mut(index) else { continue };
            self.visited.borrow_mut().remove(&branch.handle);
            let entered =
                self.visit(branch.handle.clone(), Inherited { is_worth_entering: true, ..inherited }).await;
            if entered.elements.iter().any(|element| element.bounds.is_some()) {
                *branch = entered;
            }
        }
    }

    /// Puts an element and its children together. The branch lists the element only if that tells an agent something.
    async fn assemble(&self, element: Element, accepted: &AcceptedNode, children: Vec<Branch>) -> Branch {
        let AcceptedNode { node, states, for_children, .. } = accepted;
        let handle = element.handle.clone();
        let is_left_out = self.query.scope == TreeScope::Visible && is_out_of_sight(&element);
        if for_children.in_page && !is_left_out {
            let value_chars = self.query.value_chars;
            let in_page =
                PageElement { element, node, states: *states, space: for_children.space, value_chars };
            // It is boxed, or the future of every element would have room for it.
            return Box::pin(in_page.assemble(self.calls, children)).await;
        }
        let reach =
            children.iter().filter_map(|child| child.reach).chain(element.extents).reduce(Rect::union);
        let mut elements = children.into_iter().flat_map(|child| child.elements).collect();
        if !is_left_out {
            elements = self.list_with(accepted, element, elements).await;
        }
        Branch { handle, elements, was_entered: true, reach, ..Branch::default() }
    }

    /// Returns an application's element followed by its descendants, or only those if the element says nothing.
    async fn list_with(
        &self,
        accepted: &AcceptedNode,
        mut element: Element,
        descendants: Vec<Element>,
    ) -> Vec<Element> {
        let role = accepted.node.role;
        let handle = element.handle.clone();
        if !roles::holds_value(role) {
            simplify::drop_value_that_children_repeat(&mut element, &descendants);
        }
        let is_clutter = self.calls.apps.toolkit(&handle.app) == Toolkit::Clutter;
        // A label of Clutter's holds a text that says the same.
        if is_clutter && role == Role::Label {
            element.states.disabled = false;
            if matches!(&descendants[..], [only] if only.name == element.name) {
                return vec![element];
            }
        }
        // Clutter says of every icon and spacer that it takes the focus.
        if !is_clutter && simplify::draws_its_content(&accepted.node, accepted.states, &element) {
            element.role = roles::to_tree_role(Role::DrawingArea, accepted.states);
        } else if simplify::says_nothing(role, &element, &descendants) {
            return descendants;
        }
        if let (Role::ScrollBar, Some(bounds)) = (role, element.bounds) {
            element.overflow = overflow::of_scroll_bar(self.calls, &handle, bounds).await.unwrap_or_default();
        }
        let mut elements = simplify::merge_with_descendants(element, descendants);
        if elements[0].name.is_empty() && roles::may_be_icon_only(role) {
            elements[0].name = read_tooltip(self.calls, &handle).await.unwrap_or_default();
        }
        elements
    }
}

/// Whether a tree of what is visible leaves this element out. The focus and a page are listed wherever they are.
fn is_out_of_sight(element: &Element) -> bool {
    element.bounds.is_none() && !element.states.focused && element.url.is_none()
}
