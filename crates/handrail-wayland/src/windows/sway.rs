//! Windows as sway's tree gives them. Only their applications say which are modal.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use handrail_atspi::{Atspi, TreeWindow};
use handrail_desktop::{
    Deadline, DrainStatus, InputDevices, Layout, Placement, Point, Rect, Result, Surface, Window, WindowKey,
};
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::ipc::{Ipc, Message};
use super::{Keyboard, Windows, find_parents, started};

/// From an application's showing a window to sway's listing it, which takes a first frame.
const MAPPING_TIME: Duration = Duration::from_secs(2);
const LOOK_AGAIN: Duration = Duration::from_millis(5);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    id: u64,
    #[serde(rename = "type")]
    kind: String,
    name: Option<String>,
    layout: String,
    /// Less its title bar.
    rect: Rect,
    /// From the corner of `rect`.
    window_rect: Rect,
    deco_rect: Rect,
    focused: bool,
    visible: Option<bool>,
    fullscreen_mode: Option<u8>,
    pid: Option<u32>,
    app_id: Option<String>,
    window_properties: Option<X11Properties>,
    nodes: Vec<Node>,
    /// Back to front.
    floating_nodes: Vec<Node>,
}

#[derive(Deserialize)]
struct X11Properties {
    class: Option<String>,
}

#[derive(Deserialize)]
struct Seat {
    name: String,
    focus: u64,
    devices: Vec<Device>,
}

#[derive(Deserialize)]
struct Device {
    identifier: String,
}

struct View<'a> {
    node: &'a Node,
    frame: Rect,
    is_floating: bool,
    is_fullscreen: bool,
}

impl Node {
    /// The last first.
    fn views(&self, is_tab: bool, is_fullscreen: bool) -> Vec<View<'_>> {
        let is_fullscreen = is_fullscreen
            || (self.kind.ends_with("con") && self.fullscreen_mode.is_some_and(|mode| mode > 0));
        if self.visible.is_some() && self.kind.ends_with("con") {
            let bar = if is_tab || is_fullscreen { 0 } else { self.deco_rect.height };
            let frame = Rect { y: self.rect.y - bar, height: self.rect.height + bar, ..self.rect };
            return vec![View { node: self, frame, is_floating: false, is_fullscreen }];
        }
        let has_tabs = matches!(&*self.layout, "tabbed" | "stacked");
        let floating = self.floating_nodes.iter().rev().flat_map(|node| node.views(false, is_fullscreen));
        let tiled = self.nodes.iter().rev().flat_map(|node| node.views(has_tabs, is_fullscreen));
        floating.map(|view| View { is_floating: true, ..view }).chain(tiled).collect()
    }

    fn has_focus_within(&self) -> bool {
        self.focused || self.nodes.iter().chain(&self.floating_nodes).any(Self::has_focus_within)
    }
}

impl View<'_> {
    fn window(&self, scale: f64) -> Window {
        let (node, pid) = (self.node, self.node.pid.unwrap_or(0));
        let class = node.window_properties.as_ref().and_then(|it| it.class.as_ref());
        Window {
            key: WindowKey { handle: node.id, pid, started: started(pid).unwrap_or(0) },
            surface: Surface { handle: node.id, frame: self.frame.times(scale) },
            content: node.window_rect.moved_by(Point { x: node.rect.x, y: node.rect.y }).times(scale),
            placement: Placement::Compositor { scale },
            title: node.name.clone().unwrap_or_default(),
            app: node.app_id.as_ref().or(class).map(|name| name.to_lowercase()).unwrap_or_default(),
            parent: None,
            modal: false,
            minimized: node.visible != Some(true),
            splash: false,
            protected: false,
        }
    }
}

pub(crate) struct SwayWindows {
    ipc: Ipc,
    trees: Option<Arc<Atspi>>,
    /// Windows that applications have told of, each of which is waited for only once.
    awaited: Mutex<HashSet<u64>>,
}

impl SwayWindows {
    pub fn new(ipc: Ipc, trees: Option<Arc<Atspi>>) -> Self {
        Self { ipc, trees, awaited: Mutex::default() }
    }

    /// With nothing asked of applications. Also gives the windows that fill their monitor.
    pub fn arrangement(&self, scale: f64) -> Result<(Layout, Vec<u64>)> {
        let tree: Node = self.ipc.ask(Message::Tree, "")?;
        let mut views = tree.views(false, false);
        // A floating window can overhang another monitor. A later monitor's lie above an earlier one's.
        views.sort_by_key(|view| (view.node.visible != Some(true), !view.is_floating));
        let windows: Vec<_> = views.iter().map(|view| view.window(scale)).collect();
        let active = views.iter().position(|view| view.node.focused).map(|index| windows[index].key);
        let fullscreen = views.iter().filter(|view| view.is_fullscreen).map(|view| view.node.id).collect();
        Ok((Layout { windows, active, ..Layout::default() }, fullscreen))
    }

    pub fn has_focus(&self, window: WindowKey) -> Result<bool> {
        Ok(self
            .ipc
            .ask::<Vec<Seat>>(Message::Seats, "")?
            .first()
            .is_some_and(|seat| seat.focus == window.handle))
    }

    pub fn is_chromium_active(&self) -> Result<bool> {
        let (layout, _) = self.arrangement(1.0)?;
        let says_so = |pid| {
            self.trees.iter().flat_map(|trees| trees.windows(|it| it == pid)).any(|it| it.is_chromium())
        };
        Ok(layout
            .active
            .and_then(|key| layout.window(key))
            .is_some_and(|it| it.app.contains("chrom") || says_so(it.key.pid)))
    }

    /// What came of it is read from the next layout.
    fn command(&self, window: &Window, command: &str) -> Result<()> {
        self.ipc
            .ask::<IgnoredAny>(Message::Command, &format!("[con_id={}] {command}", window.key.handle))
            .map(drop)
    }

    fn wait_for_new_windows(&self, trees: &Atspi, pid: u32, deadline: &Deadline) -> Result<()> {
        let (told, deadline) = (trees.windows(|it| it == pid), deadline.limited_to(MAPPING_TIME));
        let new = told.iter().filter(|it| self.awaited.lock().insert(it.id)).count();
        let listed =
            || Result::Ok(self.arrangement(1.0)?.0.windows.iter().filter(|it| it.key.pid == pid).count());
        while new > 0 && listed()? < told.len() && deadline.sleep(LOOK_AGAIN) {}
        Ok(())
    }
}

impl Windows for SwayWindows {
    fn list(&self, scale: f64) -> Result<Layout> {
        let (mut layout, _) = self.arrangement(scale)?;
        let has_several = |pid: u32| layout.windows.iter().filter(|it| it.key.pid == pid).count() > 1;
        let Some(trees) =
            self.trees.as_ref().filter(|_| layout.windows.iter().any(|it| has_several(it.key.pid)))
        else {
            return Ok(layout);
        };
        let told = trees.windows(has_several);
        let is_modal =
            |window: &Window| TreeWindow::matching(&told, window, &layout).is_some_and(|it| it.modal);
        let modal: Vec<bool> = layout.windows.iter().map(is_modal).collect();
        layout.windows.iter_mut().zip(modal).for_each(|(window, is_modal)| window.modal = is_modal);
        let mut by_age: Vec<_> = layout.windows.iter_mut().collect();
        by_age.sort_by_key(|window| window.key.handle);
        find_parents(&mut by_age);
        Ok(layout)
    }

    fn keyboard(&self) -> Result<Keyboard> {
        let tree: Node = self.ipc.ask(Message::Tree, "")?;
        Ok(match tree.has_focus_within() {
            true if tree.views(false, false).iter().any(|view| view.node.focused) => Keyboard::Window,
            true => Keyboard::NoOne,
            false => Keyboard::Shell,
        })
    }

    fn drain(&self, pid: u32, events: usize, deadline: &Deadline) -> Result<DrainStatus> {
        let Some(trees) = &self.trees else { return Ok(DrainStatus::Unsupported) };
        let drain = trees.ping(pid, events, deadline);
        if drain == DrainStatus::Handled {
            self.wait_for_new_windows(trees, pid, deadline)?;
        }
        Ok(if started(pid).is_none() { DrainStatus::Handled } else { drain })
    }

    fn activate(&self, window: &Window) -> Result<()> {
        self.command(window, "focus")
    }

    fn active_frame(&self, scale: f64) -> Option<Rect> {
        let (layout, _) = self.arrangement(scale).ok()?;
        Some(layout.window(layout.active?)?.surface.frame)
    }

    /// Virtual devices come and go with other programs, such as input methods. Ours go before this is asked.
    fn devices(&self) -> Result<InputDevices> {
        let (seats, mut attachments) =
            (self.ipc.ask::<Vec<Seat>>(Message::Seats, "")?, BTreeMap::<_, Vec<_>>::new());
        for seat in &seats {
            let real = seat.devices.iter().map(|it| &it.identifier).filter(|name| !name.contains("virtual"));
            real.collect::<HashSet<_>>()
                .into_iter()
                .for_each(|name| attachments.entry(name.clone()).or_default().push(&*seat.name));
        }
        Ok(InputDevices {
            masters: seats.iter().map(|seat| seat.name.clone()).collect(),
            attachments: attachments.into_iter().map(|(device, seats)| (device, seats.join(" "))).collect(),
        })
    }

    /// A tiled window has no place of its own, so it floats from then on.
    fn place(&self, window: &Window, frame: Rect) -> Result<()> {
        let scale = if let Placement::Compositor { scale } = window.placement { scale } else { 1.0 };
        let Rect { x, y, width, height } = frame.times(1.0 / scale);
        self.command(
            window,
            &format!(
                "floating enable, resize set {width} px {height} px, move absolute position {x} px {y} px"
            ),
        )
    }

    fn close(&self, window: &Window) -> Result<()> {
        self.command(window, "kill")
    }
}
