//! Working out where an element is on the screen, with corrections for what toolkits report wrongly.

use atspi::{Role, State, StateSet};
use handrail_desktop::{Handle, Layout, Placement, Point, Rect, Window};

use crate::apps::Toolkit;
use crate::calls::CallContext;
use crate::chromium::{self, TruePlace};
use crate::coordinates::CoordinateSpace;
use crate::node::{self, Node};
use crate::roles;

/// The widest that a popover's shadows can be, on both sides together.
const MAX_POPOVER_SHADOWS: f64 = 80.0;
/// The most by which a GTK 3 menu is wider than its items.
const MAX_MENU_BORDERS: f64 = 16.0;
/// The most room that a Qt drop-down's popup has on one side of its list, for its frame and its scrolling arrows.
const MAX_LIST_BORDER: i32 = 24;
/// The clip for elements whose position on the screen is unknown, and which so cannot be said to lie off it.
const UNBOUNDED: Rect = Rect { x: -1 << 20, y: -1 << 20, width: 1 << 21, height: 1 << 21 };

/// What an element inherits from its ancestors during a walk of the tree.
#[derive(Clone, Copy)]
pub(crate) struct Inherited {
    /// The part of the screen in which the element can be seen. It is `None` under an ancestor that is not showing.
    pub clip: Option<Rect>,
    pub space: CoordinateSpace,
    /// How many ancestors it has in this walk, including those that the tree leaves out.
    pub nesting: usize,
    pub parent_role: Role,
    pub parent_bounds: Option<Rect>,
    pub parent_hidden: bool,
    /// On a page, what it holds is looked at even if it does not show itself.
    pub is_worth_entering: bool,
    pub in_popup: bool,
    pub in_page: bool,
    pub position_unknown: bool,
    /// The row and column of the table cell that it is, or lies in.
    pub cell: Option<[i32; 2]>,
}

impl Inherited {
    /// The starting point for the element at the top of a walk.
    pub const TOP: Self = Self {
        clip: None,
        space: CoordinateSpace::SCREEN,
        nesting: 0,
        parent_role: Role::Application,
        parent_bounds: None,
        parent_hidden: false,
        is_worth_entering: false,
        in_popup: false,
        in_page: false,
        position_unknown: false,
        cell: None,
    };

    /// Whether a node here may be a GTK 4 popover: a menu, or a button's child that is no button.
    fn may_be_popover(self, node: &Node) -> bool {
        let is_button = |role| matches!(role, Role::Button | Role::PushButtonMenu | Role::ToggleButton);
        self.space.is_window_relative()
            && (node.role == Role::Menu || (is_button(self.parent_role) && !is_button(node.role)))
    }
}

/// Whether and where an element is on the screen.
#[derive(Clone, Copy)]
pub(crate) struct Visibility {
    /// The element, or something under it, may be on the screen.
    pub may_show: bool,
    /// The element's own visible part.
    pub bounds: Option<Rect>,
    /// The whole element, where that was read.
    pub extents: Option<Rect>,
}

impl Visibility {
    /// That of an element of which nothing is on the screen.
    const HIDDEN: Self = Self { may_show: false, bounds: None, extents: None };

    /// Returns that of an element whose page has said where it is. Chromium's word on whether it shows is then ignored.
    fn of_true_place(place: TruePlace, inherited: Inherited) -> Self {
        let Some(clip) = inherited.clip else { return Self::HIDDEN };
        if place.extents.is_empty() {
            return Self { may_show: true, ..Self::HIDDEN };
        }
        let bounds = place.shown.and_then(|shown| inherited.space.to_screen(shown).intersection(clip));
        Self { may_show: bounds.is_some(), bounds, extents: Some(inherited.space.to_screen(place.extents)) }
    }
}

/// Finds where the elements of one window are on the screen.
pub(crate) struct Locator<'a> {
    calls: &'a CallContext<'a>,
    /// The area outside which nothing can be seen.
    pub screen: Rect,
    /// The frames of the window's open popups.
    popups: Vec<Rect>,
    /// A popup is open, or may be: on Wayland only the tree can tell.
    pub may_have_popups: bool,
    is_wayland: bool,
    /// The application reports wrong positions for the menus of its controls, as all but GTK 3 do on Wayland.
    misplaces_popups: bool,
}

impl<'a> Locator<'a> {
    /// Makes a locator for a window of the application with the bus name `app`.
    pub fn for_window(calls: &'a CallContext<'a>, layout: &Layout, window: &Window, app: &str) -> Self {
        let popups: Vec<Rect> = layout.popups_of(window).map(|popup| popup.surface.frame).collect();
        let is_wayland = window.placement != Placement::Known;
        Self {
            calls,
            screen: if window.is_placed() { layout.screen } else { UNBOUNDED },
            may_have_popups: !popups.is_empty() || is_wayland,
            is_wayland,
            misplaces_popups: is_wayland && calls.apps.toolkit(app) != Toolkit::Gtk3,
            popups,
        }
    }

    /// Makes a locator for a walk that needs no positions.
    pub fn without_window(calls: &'a CallContext<'a>) -> Self {
        Self {
            calls,
            screen: Rect::default(),
            popups: Vec::new(),
            may_have_popups: false,
            is_wayland: false,
            misplaces_popups: false,
        }
    }

    /// Corrects `inherited` for a popup that is a top-level element, such as a context menu.
    ///
    /// On Wayland no toolkit knows where that is, though GTK 3 guesses. It is where the compositor lists one of its size.
    pub async fn place_popup(&self, popup: &Handle, mut inherited: Inherited) -> Inherited {
        if !self.is_wayland {
            return inherited;
        }
        let own = node::read_extents(self.calls, popup, inherited.space).await.unwrap_or_default();
        let shadow = 0..=(MAX_POPOVER_SHADOWS * inherited.space.scale) as i32;
        let fits = |frame: &&Rect| {
            shadow.contains(&(own.width - frame.width)) && shadow.contains(&(own.height - frame.height))
        };
        let mut frames = self.popups.iter().filter(fits);
        match (frames.next(), frames.next()) {
            (Some(frame), None) => {
                inherited.space.offset.x += frame.centre().x - own.centre().x;
                inherited.space.offset.y += frame.centre().y - own.centre().y;
            }
            _ => inherited.position_unknown = true,
        }
        inherited
    }

    /// Finds whether and where an element is on the screen, going by the extents that it reports.
    pub async fn locate(&self, handle: &Handle, states: StateSet, inherited: Inherited) -> Visibility {
        if let Some(place) = self.calls.apps.true_places.find(handle) {
            return Visibility::of_true_place(place, inherited);
        }
        let clip = match inherited.clip {
            Some(clip) if inherited.space.is_showing(states) => clip,
            // Firefox says that the text in a drawing is off screen, wherever it is.
            Some(clip)
                if inherited.in_page
                    && inherited.parent_role == Role::Image
                    && states.contains(State::Visible) =>
            {
                clip
            }
            Some(clip)
                if states.contains(State::Visible)
                    && self.calls.apps.toolkit(&handle.app) == Toolkit::Gtk3 =>
            {
                return self.locate_despite_gtk3(handle, clip, inherited).await;
            }
            _ => return Visibility::HIDDEN,
        };
        match node::read_extents(self.calls, handle, inherited.space).await {
            // On a web page, a box with no size can hold content. In GTK 4 it is how hidden things look.
            Some(extents) if extents.is_empty() => {
                Visibility { may_show: !inherited.space.is_window_relative(), bounds: None, extents: None }
            }
            Some(extents) => {
                let bounds = extents.intersection(clip);
                Visibility { may_show: bounds.is_some(), bounds, extents: Some(extents) }
            }
            None => Visibility { may_show: true, bounds: None, extents: None },
        }
    }

    /// Locates a widget that GTK 3 says is not showing, which it also says of some that are. See [`crate::gtk3_places`].
    async fn locate_despite_gtk3(&self, handle: &Handle, clip: Rect, inherited: Inherited) -> Visibility {
        // What a scrolling area holds always fills it. Yet a viewport is taken to have scrolled itself away, once it has
        // moved by its own height.
        if inherited.parent_role == Role::ScrollPane
            && node::read_role(self.calls, handle).await != Role::ScrollBar
        {
            return Visibility { may_show: true, bounds: Some(clip), extents: None };
        }
        let Some(remembered) = self.calls.apps.gtk3_places.find(handle) else { return Visibility::HIDDEN };
        if remembered.path[0] != *handle {
            return Visibility { may_show: true, ..Visibility::HIDDEN };
        }
        let extents = node::read_place(self.calls, handle, inherited.space).await;
        let bounds = extents.and_then(|extents| extents.intersection(clip));
        Visibility { may_show: bounds.is_some(), bounds, extents }
    }

    /// Corrects the toolkits' errors in where an element is, and corrects `inherited` for its descendants.
    pub async fn correct(
        &self,
        handle: &Handle,
        node: &Node,
        states: StateSet,
        mut visibility: Visibility,
        inherited: &mut Inherited,
    ) -> Visibility {
        // LibreOffice's root pane fills its parent, so any distance between the two is the error in what it draws itself.
        if node.role == Role::RootPane
            && let (Some(own), Some(parent)) = (visibility.bounds, inherited.parent_bounds)
            && (own.width, own.height) == (parent.width, parent.height)
        {
            inherited.space.shift = Point { x: parent.x - own.x, y: parent.y - own.y };
            visibility.bounds = Some(parent);
            visibility.extents = Some(parent);
        }
        // GNOME Shell's stage fills the screen, whatever it reports.
        if inherited.nesting == 0 && self.calls.apps.toolkit(&handle.app) == Toolkit::Clutter {
            visibility = Visibility { may_show: true, bounds: Some(self.screen), extents: Some(self.screen) };
        }
        if let Some((popup, shift)) = self.match_popover(handle, visibility, *inherited).await {
            let origin = inherited.space.origin();
            inherited.space.window_origin = Some(Point { x: origin.x + shift.x, y: origin.y + shift.y });
            inherited.clip = popup.intersection(self.screen);
            inherited.in_popup = true;
            visibility = self.locate(handle, states, *inherited).await;
        }
        if visibility.may_show && self.is_in_listed_gtk3_menu(handle, *inherited) {
            match self.measure_menu_error(handle, inherited.space).await {
                Some(error) => {
                    inherited.space.offset.x -= error.x;
                    inherited.space.offset.y -= error.y;
                    visibility = self.locate(handle, states, *inherited).await;
                }
                None => inherited.position_unknown = true,
            }
        }
        // Firefox says that a check box which a page has shrunk to nothing is off screen, wherever it is.
        if !visibility.may_show
            && inherited.in_page
            && matches!(node.role, Role::CheckBox | Role::RadioButton)
        {
            visibility.extents = node::read_extents(self.calls, handle, inherited.space)
                .await
                .filter(|extents| !extents.is_empty());
        }
        if self.is_closed_qt_list(handle, node, visibility, *inherited) {
            return Visibility::HIDDEN;
        }
        if node.role == Role::DocumentWeb
            && !inherited.in_page
            && visibility.bounds.is_some()
            && self.calls.apps.toolkit(&handle.app) == Toolkit::Chromium
        {
            chromium::refresh_places(self.calls, handle).await;
        }
        if node.role == Role::DocumentWeb
            && self.misplaces_popups
            && let Some(scale) = self.measure_page_scale(handle).await
        {
            inherited.space.scale /= scale;
            visibility.bounds = self.locate(handle, states, *inherited).await.bounds;
        }
        if visibility.may_show
            && self.misplaces_popups
            && self.is_popup_content(handle, node, *inherited).await
        {
            inherited.clip = Some(UNBOUNDED);
            inherited.in_popup = true;
            inherited.position_unknown = true;
            visibility.bounds = self.locate(handle, states, *inherited).await.bounds;
        }
        visibility
    }

    /// Whether an element is an item of a GTK 3 menu, under a Wayland compositor that lists popups.
    fn is_in_listed_gtk3_menu(&self, handle: &Handle, inherited: Inherited) -> bool {
        self.is_wayland
            && !self.popups.is_empty()
            && inherited.parent_role == Role::Menu
            && self.calls.apps.toolkit(&handle.app) == Toolkit::Gtk3
    }

    /// Measures how far from its real place GTK 3 reports a menu's item. Returns `None` unless one popup has its width.
    ///
    /// Its guess at where the menu is leaves out the window's title bar and shadow. It does know where the item is in
    /// the menu, which has a shadow of much the same size on each side.
    async fn measure_menu_error(&self, item: &Handle, space: CoordinateSpace) -> Option<Point> {
        let in_menu = CoordinateSpace { window_origin: Some(Point { x: 0, y: 0 }), ..space };
        let (reported, local) = tokio::join!(
            node::read_extents(self.calls, item, space),
            node::read_extents(self.calls, item, in_menu)
        );
        let (reported, local) = (reported?, local?);
        let border = 0..=(MAX_MENU_BORDERS * space.scale) as i32;
        let mut frames = self.popups.iter().filter(|frame| border.contains(&(frame.width - local.width)));
        let (Some(frame), None) = (frames.next(), frames.next()) else { return None };
        let inset = (frame.width - local.width) / 2;
        let shadow = local.x - inset;
        Some(Point { x: reported.x - (frame.x + inset), y: reported.y - (frame.y + local.y - shadow) })
    }

    /// Finds the popup that shows a GTK 4 popover. Returns its frame, and how far the popover must move to lie in it.
    ///
    /// GTK 4 reports a popover as if it began at the widget that opened it. It really fills a popup, less its shadow.
    async fn match_popover(
        &self,
        handle: &Handle,
        visibility: Visibility,
        inherited: Inherited,
    ) -> Option<(Rect, Point)> {
        if !inherited.space.is_window_relative() || inherited.nesting == 0 {
            return None;
        }
        let own = visibility.extents?;
        let shadow = 0..=(MAX_POPOVER_SHADOWS * inherited.space.scale) as i32;
        let fits = |popup: &&Rect| {
            shadow.contains(&(popup.width - own.width)) && shadow.contains(&(popup.height - own.height))
        };
        let popup = *self.popups.iter().filter(fits).min_by_key(|popup| popup.width + popup.height)?;
        if !node::is_gtk4_surface(self.calls, handle).await {
            return None;
        }
        Some((popup, Point { x: popup.centre().x - own.centre().x, y: popup.centre().y - own.centre().y }))
    }

    /// Whether an element is the list of a Qt drop-down that is closed. Qt says that such a list is showing.
    fn is_closed_qt_list(
        &self,
        handle: &Handle,
        node: &Node,
        visibility: Visibility,
        inherited: Inherited,
    ) -> bool {
        let is_its_popup = |popup: &Rect| {
            visibility
                .extents
                .is_some_and(|own| popup.encloses(own) && own.grown_by(MAX_LIST_BORDER).encloses(*popup))
        };
        node.role == Role::List
            && inherited.parent_role == Role::ComboBox
            && !self.misplaces_popups
            && self.calls.apps.toolkit(&handle.app) == Toolkit::Qt
            && !self.popups.iter().any(is_its_popup)
    }

    /// Whether an element is a popup's content, going only by the tree: it does not fit in a parent that can open one.
    async fn is_popup_content(&self, handle: &Handle, node: &Node, inherited: Inherited) -> bool {
        let Some(parent) = inherited.parent_bounds else { return false };
        if !inherited.may_be_popover(node) && !roles::opens_popup(inherited.parent_role) {
            return false;
        }
        let extents = node::read_extents(self.calls, handle, inherited.space).await;
        extents.is_some_and(|own| own.height > parent.height || !parent.contains(own.centre()))
    }

    /// Measures how much larger a web page's coordinates are than its parent's. Returns `None` if they are alike.
    ///
    /// On Wayland, browsers count a page in the monitor's own pixels, and what is around it in logical units.
    async fn measure_page_scale(&self, page: &Handle) -> Option<f64> {
        let parent = self.calls.parent(page).await?;
        let (own, around) = tokio::join!(
            node::read_extents(self.calls, page, CoordinateSpace::SCREEN),
            node::read_extents(self.calls, &parent, CoordinateSpace::SCREEN)
        );
        // Wayland's fractional scales are multiples of 1/120.
        let scale = (f64::from(own?.width) / f64::from(around?.width) * 120.0).round() / 120.0;
        if (1.1..=4.0).contains(&scale) { Some(scale) } else { None }
    }
}
