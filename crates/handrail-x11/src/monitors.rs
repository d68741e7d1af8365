//! The monitors of an X display, as RandR lists them.

use handrail_desktop::{Monitor, Rect, Result};
use x11rb::protocol::randr::ConnectionExt as _;
use x11rb::protocol::xproto::ConnectionExt as _;

use crate::display::{Display, outer_rect, reply};

/// Lists the monitors, the primary one first. If there are none, the whole screen counts as one.
pub(crate) fn list(display: &Display) -> Result<Vec<Monitor>> {
    let screen = outer_rect(&reply(display.conn.get_geometry(display.root))?);
    let mut listed = reply(display.conn.randr_get_monitors(display.root, true))?.monitors;
    listed.sort_by_key(|monitor| (!monitor.primary, monitor.x, monitor.y));
    let mut monitors = Vec::new();
    for monitor in listed {
        let name =
            String::from_utf8_lossy(&reply(display.conn.get_atom_name(monitor.name))?.name).into_owned();
        let area = Rect::new(monitor.x.into(), monitor.y.into(), monitor.width.into(), monitor.height.into());
        if let Some(area) = area.intersection(screen) {
            monitors.push(Monitor { name, area });
        }
    }
    if monitors.is_empty() {
        monitors.push(Monitor { name: "screen".into(), area: screen });
    }
    Ok(monitors)
}
