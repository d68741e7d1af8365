//! The monitors, and the windows on them.

use handrail_desktop::{
    Layout, Monitor, Placement, Point, Popup, Rect, Result, Topology, Visibility, Window,
};
use windows::Win32::Foundation::{HWND, LPARAM, POINT, RECT};
use windows::Win32::Graphics::Gdi::{EnumDisplayMonitors, GetMonitorInfoW, HDC, HMONITOR, MONITORINFOEXW};
use windows::Win32::UI::HiDpi::{GetDpiForMonitor, MDT_EFFECTIVE_DPI};
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::BOOL;

use super::error::capture_lost;
use super::window::{Hwnd, to_rect};
use crate::window_kind::{WindowKind, is_protected_program};

/// Returns the rectangle around all the monitors.
///
/// The primary monitor's corner is 0,0, so others may lie at negative coordinates.
pub(crate) fn whole_screen() -> Rect {
    let metrics = [SM_XVIRTUALSCREEN, SM_YVIRTUALSCREEN, SM_CXVIRTUALSCREEN, SM_CYVIRTUALSCREEN];
    // SAFETY: it takes only a number.
    let [x, y, width, height] = metrics.map(|metric| unsafe { GetSystemMetrics(metric) });
    Rect::new(x, y, width, height)
}

/// Lists the monitors, with the primary one first, and returns its scale.
pub(crate) fn topology() -> Result<Topology> {
    /// Adds one monitor to the list that `found` points to.
    unsafe extern "system" fn collect(monitor: HMONITOR, _: HDC, _: *mut RECT, found: LPARAM) -> BOOL {
        // SAFETY: it is the list below, which nothing else uses meanwhile.
        unsafe { &mut *(found.0 as *mut Vec<HMONITOR>) }.push(monitor);
        true.into()
    }
    let mut found = Vec::<HMONITOR>::new();
    // SAFETY: it calls back on this thread, before it returns.
    unsafe { EnumDisplayMonitors(None, None, Some(collect), LPARAM(&raw mut found as isize)) }
        .ok()
        .map_err(capture_lost)?;
    let mut listed: Vec<_> = found.into_iter().filter_map(describe_monitor).collect();
    listed.sort_by_key(|info| (!info.is_primary, info.monitor.area.x, info.monitor.area.y));
    let primary = listed.first().ok_or(handrail_contract::Reason::CaptureLost)?;
    Ok(Topology {
        scale: (primary.dpi as f32 / 96.0).clamp(1.0, 4.0),
        monitors: listed.into_iter().map(|info| info.monitor).collect(),
    })
}

/// A monitor, with what is needed to order the monitors and find the scale.
struct MonitorInfo {
    monitor: Monitor,
    is_primary: bool,
    dpi: u32,
}

/// Reads a monitor's name, area and DPI. Returns `None` if it has been unplugged meanwhile.
fn describe_monitor(handle: HMONITOR) -> Option<MonitorInfo> {
    let mut info = MONITORINFOEXW::default();
    info.monitorInfo.cbSize = size_of_val(&info) as u32;
    let mut dpi = 96;
    // SAFETY: `cbSize` says that this is the longer structure.
    unsafe {
        GetMonitorInfoW(handle, (&raw mut info).cast()).ok().ok()?;
        // If this fails, the monitor counts as unscaled.
        let _ = GetDpiForMonitor(handle, MDT_EFFECTIVE_DPI, &mut dpi, &mut 0);
    }
    let name = String::from_utf16_lossy(&info.szDevice).trim_matches(['\\', '.', '\0']).into();
    let is_primary = info.monitorInfo.dwFlags & MONITORINFOF_PRIMARY != 0;
    Some(MonitorInfo {
        monitor: Monitor { name, area: to_rect(info.monitorInfo.rcMonitor) },
        is_primary,
        dpi,
    })
}

/// Lists the visible top-level windows, front to back.
pub(crate) fn stacking_order() -> Result<Vec<Hwnd>> {
    /// Adds one window to the list that `found` points to.
    unsafe extern "system" fn collect(window: HWND, found: LPARAM) -> BOOL {
        // SAFETY: it is the list below, which nothing else uses meanwhile.
        unsafe { &mut *(found.0 as *mut Vec<Hwnd>) }.extend(Hwnd::from_raw(window));
        true.into()
    }
    let mut found = Vec::<Hwnd>::new();
    // SAFETY: it calls back on this thread, before it returns.
    unsafe { EnumWindows(Some(collect), LPARAM(&raw mut found as isize)) }.map_err(capture_lost)?;
    found.retain(|window| window.is_shown() && !window.outer_rect().is_empty());
    Ok(found)
}

/// Reads the current windows, popups and pointer position.
pub(crate) fn layout() -> Result<Layout> {
    let mut cursor = POINT::default();
    let foreground = Hwnd::foreground();
    // SAFETY: it writes only the point.
    unsafe { GetCursorPos(&mut cursor) }.map_err(capture_lost)?;
    let mut layout = Layout {
        screen: whole_screen(),
        cursor: Some(Point { x: cursor.x, y: cursor.y }),
        ..Layout::default()
    };
    for handle in stacking_order()? {
        add_to_layout(handle, Some(handle) == foreground, &mut layout);
    }
    Ok(layout)
}

/// Adds a top-level window behind those already in the layout, as a window or as a popup.
fn add_to_layout(handle: Hwnd, is_foreground: bool, layout: &mut Layout) {
    let kind = handle.kind();
    let surface = handle.surface();
    let Some(key) = handle.key() else { return };
    // A layout has every popup in front of every window, and none of them active.
    let is_in_front =
        || layout.windows.iter().all(|window| window.surface.frame.intersection(surface.frame).is_none());
    // A process that cannot be inspected has no name here, and counts as elevated.
    let process = handrail_os::processes::inspect(handle.app_pid() as i32).ok().flatten();
    let app = process.map(|process| process.name.to_lowercase()).unwrap_or_default();
    let protected = is_protected_program(&app) || handrail_os::is_elevated_above_us(key.pid as i32);
    match kind {
        WindowKind::Ignored => {}
        WindowKind::Popup | WindowKind::Tooltip
            if key.pid == std::process::id() || (is_in_front() && !is_foreground) =>
        {
            layout.popups.push(Popup {
                surface,
                protected,
                pid: key.pid,
                tooltip: kind == WindowKind::Tooltip,
            })
        }
        _ => {
            let owner = handle.owner();
            if is_foreground && layout.active.is_none() {
                layout.active = Some(key);
            }
            layout.windows.push(Window {
                key,
                surface,
                content: handle.content(),
                title: handle.title(),
                parent: owner.filter(|owner| owner.is_shown()).and_then(Hwnd::key),
                // A dialog is modal by disabling its owner.
                modal: owner.is_some_and(|owner| owner.is_shown() && !owner.is_enabled()),
                visibility: Visibility::minimized_if(handle.is_minimized()),
                placement: Placement::Known,
                kind: handrail_desktop::WindowKind::Normal,
                protected,
                app,
            });
        }
    }
}
