//! sway's tree of outputs, workspaces, containers and windows, as its IPC reports it.

use handrail_desktop::{Placement, Point, Rect, Surface, Visibility, Window, WindowKey, WindowKind};
use serde::Deserialize;

use super::source::process_start_time;

/// One node of sway's tree. The fields have sway's names, and its rectangles are in logical units.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Node {
    pub id: u64,
    #[serde(rename = "type")]
    kind: String,
    name: Option<String>,
    layout: String,
    /// The node's area, without its title bar.
    rect: Rect,
    /// The part that the application draws, from the corner of `rect`.
    window_rect: Rect,
    /// The title bar.
    deco_rect: Rect,
    pub focused: bool,
    /// Only a window has this.
    visible: Option<bool>,
    fullscreen_mode: Option<u8>,
    pid: Option<u32>,
    app_id: Option<String>,
    window_properties: Option<X11Properties>,
    nodes: Vec<Node>,
    /// From back to front.
    floating_nodes: Vec<Node>,
}

/// The properties that sway reports for an Xwayland window.
#[derive(Deserialize)]
struct X11Properties {
    class: Option<String>,
}

/// An application's window in sway's tree, with the state that it inherits from its containers.
pub(super) struct View<'a> {
    pub node: &'a Node,
    /// Its area with its title bar, in logical units.
    frame: Rect,
    pub is_floating: bool,
    pub is_fullscreen: bool,
    /// Its monitor shows another workspace.
    is_on_other_workspace: bool,
}

impl Node {
    /// Returns the windows in this tree. Within each node, floating ones come before tiled ones, and the last first.
    pub fn views(&self) -> Vec<View<'_>> {
        self.collect_views(false, false)
    }

    /// Returns the windows at or below this node, given whether it is a tab and whether an ancestor is full-screen.
    fn collect_views(&self, is_tab: bool, is_in_fullscreen: bool) -> Vec<View<'_>> {
        let is_container = self.kind.ends_with("con");
        let is_fullscreen =
            is_in_fullscreen || (is_container && self.fullscreen_mode.is_some_and(|mode| mode > 0));
        if is_container && self.visible.is_some() {
            let title_bar = if is_tab || is_fullscreen { 0 } else { self.deco_rect.height };
            let frame =
                Rect { y: self.rect.y - title_bar, height: self.rect.height + title_bar, ..self.rect };
            return vec![View {
                node: self,
                frame,
                is_floating: false,
                is_fullscreen,
                is_on_other_workspace: false,
            }];
        }
        let has_tabs = matches!(&*self.layout, "tabbed" | "stacked");
        let floating =
            self.floating_nodes.iter().rev().flat_map(|node| node.collect_views(false, is_fullscreen));
        let tiled = self.nodes.iter().rev().flat_map(|node| node.collect_views(has_tabs, is_fullscreen));
        let mut views: Vec<_> =
            floating.map(|view| View { is_floating: true, ..view }).chain(tiled).collect();
        let is_scratchpad = self.name.as_deref() == Some("__i3_scratch");
        if self.kind == "workspace" && !is_scratchpad && !views.iter().any(View::is_visible) {
            for view in &mut views {
                view.is_on_other_workspace = true;
            }
        }
        views
    }

    /// Whether this node or one below it has the focus.
    pub fn has_focus_within(&self) -> bool {
        self.focused || self.nodes.iter().chain(&self.floating_nodes).any(Self::has_focus_within)
    }
}

impl View<'_> {
    /// Whether the window is on screen, and not on another workspace or behind a tab.
    pub fn is_visible(&self) -> bool {
        self.node.visible == Some(true)
    }

    /// Returns whether the window is shown, or else why it is not.
    fn visibility(&self) -> Visibility {
        if self.is_on_other_workspace {
            Visibility::OtherWorkspace
        } else {
            Visibility::minimized_if(!self.is_visible())
        }
    }

    /// Converts the view to a [`Window`], with `scale` screen pixels for each logical unit.
    pub fn to_window(&self, scale: f64) -> Window {
        let node = self.node;
        let pid = node.pid.unwrap_or(0);
        let class = node.window_properties.as_ref().and_then(|properties| properties.class.as_ref());
        Window {
            key: WindowKey { handle: node.id, pid, started: process_start_time(pid).unwrap_or(0) },
            surface: Surface { handle: node.id, frame: self.frame.scaled(scale) },
            content: node.window_rect.moved_by(Point { x: node.rect.x, y: node.rect.y }).scaled(scale),
            placement: Placement::Compositor { scale },
            title: node.name.clone().unwrap_or_default(),
            app: node.app_id.as_ref().or(class).map(|name| name.to_lowercase()).unwrap_or_default(),
            parent: None,
            modal: false,
            visibility: self.visibility(),
            kind: WindowKind::Normal,
            protected: false,
        }
    }
}
