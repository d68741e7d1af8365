//! Top-level elements, which stand for an application's windows and popups.

use atspi::StateSet;
use handrail_desktop::{Handle, Point, Rect};

use crate::apps::Toolkit;
use crate::calls::CallContext;
use crate::coordinates::CoordinateSpace;
use crate::dbus::ACCESSIBLE;
use crate::node;

/// The elements at which a walk of one window starts, and how their coordinates become the screen's.
pub(crate) struct WindowRoots {
    /// The window's own top-level element.
    pub top: Handle,
    /// The application's other top-level elements that are the window's open popups.
    pub popups: Vec<Handle>,
    pub space: CoordinateSpace,
}

/// What is read of a top-level element, to match it with a window or a popup.
pub(crate) struct TopLevel {
    pub handle: Handle,
    pub name: String,
    /// In the application's own coordinates.
    pub extents: Rect,
    pub states: StateSet,
    /// Its extents leave out the shadow that it draws, as GTK 4's do.
    pub excludes_shadow: bool,
}

impl TopLevel {
    /// Reads a top-level element. Returns `None` if it is gone.
    pub async fn read(calls: &CallContext<'_>, handle: Handle) -> Option<Self> {
        let is_gtk4 = calls.apps.toolkit(&handle.app) == Toolkit::Gtk4;
        let window_origin = if is_gtk4 { Some(Point::default()) } else { None };
        let space = CoordinateSpace { window_origin, ..CoordinateSpace::SCREEN };
        let (name, extents, states) = tokio::join!(
            calls.property(&handle, ACCESSIBLE, "Name"),
            node::read_extents(calls, &handle, space),
            node::read_states(calls, &handle),
        );
        Some(Self {
            name: name?,
            extents: extents.unwrap_or_default(),
            states: states?,
            excludes_shadow: is_gtk4,
            handle,
        })
    }
}
