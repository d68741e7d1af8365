//! Reads a tree with every branch in flight at once, and prunes what cannot be seen before reading it.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use atspi::{Role, State, StateSet};
use futures_util::future::{LocalBoxFuture, join_all};
use handrail_contract::limits;
use handrail_desktop::{
    Element, Handle, Layout, Placement, Point, Rect, States, Tree, TreeQuery, TreeScope, Truncation, Window,
};

use crate::apps::Toolkit;
use crate::calls::{Calls, TABLE, TEXT};
use crate::node::{LastRead, Node, Snapshot};
use crate::space::Space;
use crate::windows::FoundWindow;
use crate::{roles, tidy};

/// Deeper than any real interface, and shallow enough for the stack.
const DEEPEST: usize = 120;
/// A table with more children than this is read through its rows and columns.
const SMALL_TABLE: i32 = 200;
/// `GetChildren` makes an application create them all, and a spreadsheet claims two thousand million.
const MOST_CHILDREN: i32 = 50_000;

/// Around a popover, on both sides together.
const WIDEST_SHADOWS: f64 = 80.0;

/// For what has no place on the screen, and so cannot lie off it.
const EVERYWHERE: Rect = Rect { x: -1 << 20, y: -1 << 20, width: 1 << 21, height: 1 << 21 };

/// What an element inherits from the one that holds it.
#[derive(Clone, Copy)]
struct Place {
    /// `None` under something that is not showing.
    clip: Option<Rect>,
    space: Space,
    nesting: usize,
    parent: Role,
    parent_bounds: Option<Rect>,
    parent_hidden: bool,
    in_popup: bool,
    position_unknown: bool,
    cell: Option<[i32; 2]>,
}

pub(crate) struct Walk<'a> {
    calls: &'a Calls<'a>,
    query: TreeQuery,
    screen: Rect,
    /// The frames of the window's open popups.
    popups: Vec<Rect>,
    /// On Wayland, only its tree can tell.
    may_have_popups: bool,
    /// On Wayland only GTK 3 says truly where its popups are.
    misplaces_popups: bool,
    snapshot: Snapshot,
    visited: RefCell<HashSet<Handle>>,
    listed: Cell<usize>,
    widest: Cell<i32>,
    too_many: Cell<bool>,
}

impl<'a> Walk<'a> {
    fn new(calls: &'a Calls<'a>, query: TreeQuery) -> Self {
        Self {
            calls,
            query,
            screen: Rect::default(),
            popups: Vec::new(),
            may_have_popups: false,
            misplaces_popups: false,
            snapshot: Snapshot::default(),
            visited: RefCell::default(),
            listed: Cell::new(0),
            widest: Cell::new(0),
            too_many: Cell::new(false),
        }
    }

    pub async fn window(
        calls: &'a Calls<'a>,
        found: &FoundWindow,
        layout: &Layout,
        window: &Window,
        query: TreeQuery,
    ) -> Tree {
        let walk = Self {
            screen: if window.is_placed() { layout.screen } else { EVERYWHERE },
            may_have_popups: layout.popups_of(window).next().is_some()
                || window.placement != Placement::Known,
            misplaces_popups: window.placement != Placement::Known
                && calls.apps.toolkit_of(&found.top.app) != Toolkit::Gtk3,
            popups: layout.popups_of(window).map(|popup| popup.surface.frame).collect(),
            snapshot: match calls.apps.last_read(&found.top.app) {
                Some(last) if last.favours_cache(query.scope) => calls.snapshot(&found.top.app).await,
                _ => Snapshot::default(),
            },
            ..Self::new(calls, query)
        };
        let place = Place {
            clip: window.surface.frame.intersection(walk.screen),
            space: found.space,
            position_unknown: !window.is_placed(),
            ..Place::TOP
        };
        let mut elements = walk.visit(found.top.clone(), place).await;
        for popup in &found.popups {
            elements.extend(
                walk.visit(
                    popup.clone(),
                    Place {
                        clip: Some(walk.screen),
                        in_popup: true,
                        position_unknown: place.position_unknown || walk.misplaces_popups,
                        ..place
                    },
                )
                .await,
            );
        }
        let (visited, cached) = (walk.visited.borrow().len(), walk.snapshot.nodes.len());
        calls.apps.note_read(&found.top.app, LastRead { visited, cached, widest: walk.widest.get() });
        walk.finish(elements)
    }

    pub async fn under(calls: &'a Calls<'a>, element: &Element, query: TreeQuery) -> Tree {
        let walk = Self::new(calls, query);
        let mut elements = walk
            .visit(
                element.handle.clone(),
                Place { in_popup: element.in_popup, parent_hidden: true, ..Place::TOP },
            )
            .await;
        elements.retain(|listed| listed.handle != element.handle);
        walk.finish(elements)
    }

    fn finish(self, elements: Vec<Element>) -> Tree {
        let too_many = self.too_many.get().then_some(Truncation::TooManyElements);
        Tree { elements, truncation: self.calls.timed_out().then_some(Truncation::OutOfTime).or(too_many) }
    }

    /// The element and what is under it, with depths counted from its own.
    fn visit(&self, handle: Handle, place: Place) -> LocalBoxFuture<'_, Vec<Element>> {
        Box::pin(async move { self.read(handle, place).await.unwrap_or_default() })
    }

    async fn read(&self, handle: Handle, mut place: Place) -> Option<Vec<Element>> {
        if !self.has_room(place) || !self.visited.borrow_mut().insert(handle.clone()) {
            return None;
        }
        let known = self.snapshot.nodes.get(&handle);
        let states = match known {
            Some((_, states)) => *states,
            None => self.calls.states(&handle).await?,
        };
        if place.space.shift != Point::default()
            && place.parent == Role::Panel
            && self.calls.is_native(&handle).await
        {
            place.space.shift = Point::default();
        }
        let (shows, mut bounds) = self.find_on_screen(&handle, states, place).await;
        if !shows && self.query.scope == TreeScope::Visible {
            return None;
        }
        let node = match known {
            Some((node, _)) => node.clone(),
            None if states.contains(State::Transient) => self.calls.node(&handle).await?,
            None => self.calls.node_seen_before(&handle).await?,
        };
        if node.role == Role::MenuBar && shows && bounds.is_none() {
            // LibreOffice keeps a second one, of no height.
            return None;
        }
        if let (Role::RootPane, Some(own), Some(parent)) = (node.role, bounds, place.parent_bounds)
            && (own.width, own.height) == (parent.width, parent.height)
        {
            (place.space.shift, bounds) = (Point { x: parent.x - own.x, y: parent.y - own.y }, Some(parent));
        }
        if let Some((popup, shift)) = self.popover_shift(&handle, &node, place).await.filter(|_| shows) {
            let origin = place.space.origin();
            place.space.window_origin = Some(Point { x: origin.x + shift.x, y: origin.y + shift.y });
            (place.clip, place.in_popup) = (popup.intersection(self.screen), true);
            bounds = self.find_on_screen(&handle, states, place).await.1;
        }
        if node.role == Role::DocumentWeb
            && self.misplaces_popups
            && let Some(scale) = self.calls.page_scale(&handle).await
        {
            place.space.scale /= scale;
            bounds = self.find_on_screen(&handle, states, place).await.1;
        }
        if shows && self.misplaces_popups && self.has_left_its_parent(&handle, &node, place).await {
            (place.clip, place.in_popup, place.position_unknown) = (Some(EVERYWHERE), true, true);
            bounds = self.find_on_screen(&handle, states, place).await.1;
        }
        let hidden = !shows && !states.intersects(State::Visible | State::Transient);
        // A closed menu counts as hidden, yet its items are there to be chosen.
        let in_closed_menu =
            place.in_popup && (place.parent_hidden || node.name.is_empty() || node.role == Role::PopupMenu);
        if (hidden && !in_closed_menu) || !self.has_room(place) {
            return None;
        }
        self.listed
            .set(self.listed.get() + usize::from(!(roles::needs_words(node.role) && node.name.is_empty())));

        let opens_popup = roles::opens_popup(node.role);
        let clip = match () {
            () if !shows => None,
            () if opens_popup && self.may_have_popups => Some(self.screen),
            () if roles::clips(node.role) => bounds,
            () => place.clip,
        };
        let inside = Place {
            clip,
            space: place.space,
            parent_bounds: bounds,
            nesting: place.nesting + 1,
            parent: node.role,
            parent_hidden: hidden,
            in_popup: place.in_popup || opens_popup,
            position_unknown: place.position_unknown,
            cell: place.cell,
        };
        let is_closed_menu = place.parent == Role::MenuBar && !self.may_have_popups;
        let descend =
            node.role != Role::PasswordText && !(is_closed_menu && self.query.scope == TreeScope::Visible);
        let (mut element, (children, total_rows)) =
            tokio::join!(self.describe(&handle, &node, states), async {
                if descend {
                    self.children(&handle, &node, states, bounds, inside).await
                } else {
                    (Vec::new(), None)
                }
            });
        (element.bounds, element.total_rows) = (bounds, total_rows);
        (element.in_popup, element.position_unknown, element.cell) =
            (place.in_popup, place.position_unknown, place.cell);

        // Browsers give a paragraph's text twice: whole, and as children.
        if !roles::holds_value(node.role)
            && children.iter().any(|child| child.depth == 0 && child.role == handrail_desktop::Role::Text)
        {
            element.value = None;
        }
        let wordless = element.name.is_empty() && element.value.is_none();
        let says_nothing = roles::needs_words(node.role)
            || place.cell.is_some()
            || (roles::needs_content(node.role) && children.is_empty());
        let is_unseen = self.query.scope == TreeScope::Visible
            && bounds.is_none()
            && !element.states.focused
            && element.url.is_none();
        if (wordless && says_nothing) || is_unseen {
            return Some(children);
        }
        let mut folded = tidy::fold(element, children);
        if folded[0].name.is_empty() && roles::may_be_an_icon(node.role) {
            folded[0].name = self.calls.tooltip_of(&handle).await.unwrap_or_default();
        }
        Some(folded)
    }

    /// GTK 4 reports a popover as if it began at the widget that opened it. It really fills a popup, less its shadow.
    async fn popover_shift(&self, handle: &Handle, node: &Node, place: Place) -> Option<(Rect, Point)> {
        if !place.may_be_popover(node) || self.popups.is_empty() {
            return None;
        }
        let own = self.calls.extents(handle, place.space).await?;
        let shadow = 0..=(WIDEST_SHADOWS * place.space.scale) as i32;
        let holds_it = |popup: &&Rect| {
            shadow.contains(&(popup.width - own.width)) && shadow.contains(&(popup.height - own.height))
        };
        let popup = *self.popups.iter().find(holds_it)?;
        Some((popup, Point { x: popup.centre().x - own.centre().x, y: popup.centre().y - own.centre().y }))
    }

    /// Whether it is a popup's content, going by nothing but the tree.
    async fn has_left_its_parent(&self, handle: &Handle, node: &Node, place: Place) -> bool {
        let Some(parent) =
            place.parent_bounds.filter(|_| place.may_be_popover(node) || roles::opens_popup(place.parent))
        else {
            return false;
        };
        self.calls
            .extents(handle, place.space)
            .await
            .is_some_and(|own| own.height > parent.height || !parent.contains(own.centre()))
    }

    fn has_room(&self, place: Place) -> bool {
        let has_room = place.nesting < DEEPEST && self.listed.get() < limits::WHOLE_TREE_ELEMENTS;
        self.too_many.set(self.too_many.get() || !has_room);
        has_room
    }

    /// Whether anything of it or under it may be on screen, and its own part there.
    async fn find_on_screen(&self, handle: &Handle, states: StateSet, place: Place) -> (bool, Option<Rect>) {
        let Some(clip) = place.clip.filter(|_| place.space.shows(states)) else { return (false, None) };
        match self.calls.extents(handle, place.space).await {
            Some(extents) if !extents.is_empty() => {
                (extents.intersection(clip).is_some(), extents.intersection(clip))
            }
            // On a web page, a box with no size can hold content. In GTK 4 it is how hidden things look.
            extents => (extents.is_none() || place.space.window_origin.is_none(), None),
        }
    }

    async fn describe(&self, handle: &Handle, node: &Node, states: StateSet) -> Element {
        let toolkit = self.calls.apps.toolkit_of(&handle.app);
        let is_type_name = toolkit == Toolkit::Gtk4
            && node.role != Role::Label
            && tidy::is_type_name(&node.name, roles::is_layout(node.role));
        let own_name = if is_type_name { "" } else { node.name.trim() };
        let unnamed = own_name.is_empty();
        // These two name a drop-down after its choice.
        let is_misnamed = node.role == Role::ComboBox && matches!(toolkit, Toolkit::Gtk3 | Toolkit::Qt);
        let has_value = roles::holds_value(node.role) || states.contains(State::Editable);
        let (label, value) = tokio::join!(
            async {
                let wanted = roles::is_labelled_by_neighbour(node.role) && (unnamed || is_misnamed);
                if wanted { self.calls.label_of(handle).await } else { None }
            },
            async {
                let wanted = has_value || (unnamed && node.has(TEXT));
                if wanted { self.calls.value(handle, node, self.query.value_chars).await } else { None }
            },
        );
        let name = label.as_deref().filter(|label| !label.is_empty()).unwrap_or(own_name).trim().to_owned();
        let is_field = has_value && node.role != Role::TableCell;
        let value = value.filter(|(text, _)| is_field || !(text.trim().is_empty() || text.trim() == name));
        Element {
            url: if node.role == Role::DocumentWeb { self.calls.url_of(handle).await } else { None },
            handle: handle.clone(),
            stable: !states.contains(State::Transient),
            role: roles::to_tree_role(node.role, states),
            name,
            total_chars: value
                .as_ref()
                .map(|(_, length)| *length)
                .filter(|length| *length > self.query.value_chars),
            value: value.map(|(text, _)| text),
            states: States {
                must_open: node.role == Role::ComboBox && toolkit == Toolkit::Firefox,
                ..roles::states_of(node.role, states)
            },
            ..Element::default()
        }
    }

    /// What is under an element, and how many rows or children it has if not all of them are read.
    async fn children(
        &self,
        handle: &Handle,
        node: &Node,
        states: StateSet,
        bounds: Option<Rect>,
        inside: Place,
    ) -> (Vec<Element>, Option<usize>) {
        let is_large = node.child_count > SMALL_TABLE || states.contains(State::ManagesDescendants);
        let (children, total_rows) = if node.has(TABLE) && is_large {
            self.calls
                .table_children(handle, self.query.scope, bounds, inside.space)
                .await
                .unwrap_or_default()
        } else if node.child_count > MOST_CHILDREN {
            (Vec::new(), usize::try_from(node.child_count).ok())
        } else if node.child_count != 0 {
            self.widest.set(self.widest.get().max(node.child_count));
            (self.calls.children(handle).await.into_iter().map(|child| (child, inside.cell)).collect(), None)
        } else {
            (Vec::new(), None)
        };
        let visits = children.into_iter().map(|(child, cell)| self.visit(child, Place { cell, ..inside }));
        (join_all(visits).await.into_iter().flatten().collect(), total_rows)
    }
}

impl Place {
    fn may_be_popover(self, node: &Node) -> bool {
        let is_button = |role| matches!(role, Role::Button | Role::PushButtonMenu | Role::ToggleButton);
        self.space.window_origin.is_some()
            && (node.role == Role::Menu || (is_button(self.parent) && !is_button(node.role)))
    }

    const TOP: Self = Self {
        clip: None,
        space: Space::SCREEN,
        parent_bounds: None,
        nesting: 0,
        parent: Role::Application,
        parent_hidden: false,
        in_popup: false,
        position_unknown: false,
        cell: None,
    };
}
