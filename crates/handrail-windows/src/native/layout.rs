//! The monitors, and the windows on them.

use handrail_desktop::{Layout, Monitor, Placement, Point, Popup, Rect, Result, Topology, Window};
use windows::Win32::Foundation::{HWND, LPARAM, POINT, RECT};
use windows::Win32::Graphics::Gdi::{EnumDisplayMonitors, GetMonitorInfoW, HDC, HMONITOR, MONITORINFOEXW};
use windows::Win32::UI::HiDpi::{GetDpiForMonitor, MDT_EFFECTIVE_DPI};
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::BOOL;

use super::lost;
use super::window::{Hwnd, rect_of};
use crate::kinds::{Kind, is_guarded};

/// Around all the monitors. The primary one's corner is 0,0, so others may lie at negative coordinates.
pub(crate) fn whole_screen() -> Rect {
    let metrics = [SM_XVIRTUALSCREEN, SM_YVIRTUALSCREEN, SM_CXVIRTUALSCREEN, SM_CYVIRTUALSCREEN];
    // SAFETY: it takes only a number.
    let [x, y, width, height] = metrics.map(|metric| unsafe { GetSystemMetrics(metric) });
    Rect::new(x, y, width, height)
}

pub(crate) fn topology() -> Result<Topology> {
    unsafe extern "system" fn collect(monitor: HMONITOR, _: HDC, _: *mut RECT, found: LPARAM) -> BOOL {
        // SAFETY: it is the list below, which nothing else uses meanwhile.
        unsafe { &mut *(found.0 as *mut Vec<HMONITOR>) }.push(monitor);
        true.into()
    }
    let mut found = Vec::<HMONITOR>::new();
    // SAFETY: it calls back on this thread, before it returns.
    unsafe { EnumDisplayMonitors(None, None, Some(collect), LPARAM(&raw mut found as isize)) }
        .ok()
        .map_err(lost)?;
    let describe = |handle| {
        let (mut info, mut dots) = (MONITORINFOEXW::default(), 96);
        info.monitorInfo.cbSize = size_of_val(&info) as u32;
        // SAFETY: `cbSize` says that this is the longer structure.
        unsafe {
            GetMonitorInfoW(handle, (&raw mut info).cast()).ok().ok()?;
            let _ = GetDpiForMonitor(handle, MDT_EFFECTIVE_DPI, &mut dots, &mut 0);
        }
        let name = String::from_utf16_lossy(&info.szDevice).trim_matches(['\\', '.', '\0']).into();
        let is_primary = info.monitorInfo.dwFlags & MONITORINFOF_PRIMARY != 0;
        Some((is_primary, Monitor { name, area: rect_of(info.monitorInfo.rcMonitor) }, dots))
    };
    let mut listed: Vec<_> = found.into_iter().filter_map(describe).collect();
    listed.sort_by_key(|(is_primary, monitor, _)| (!is_primary, monitor.area.x, monitor.area.y));
    let (_, _, dots) = listed.first().ok_or(handrail_contract::Reason::CaptureLost)?;
    Ok(Topology {
        scale: (*dots as f32 / 96.0).clamp(1.0, 4.0),
        monitors: listed.into_iter().map(|it| it.1).collect(),
    })
}

/// Those that show, front to back.
pub(crate) fn stack() -> Result<Vec<Hwnd>> {
    unsafe extern "system" fn collect(window: HWND, found: LPARAM) -> BOOL {
        // SAFETY: it is the list below, which nothing else uses meanwhile.
        unsafe { &mut *(found.0 as *mut Vec<Hwnd>) }.extend(Hwnd::of(window));
        true.into()
    }
    let mut found = Vec::<Hwnd>::new();
    // SAFETY: it calls back on this thread, before it returns.
    unsafe { EnumWindows(Some(collect), LPARAM(&raw mut found as isize)) }.map_err(lost)?;
    found.retain(|window| window.is_shown() && !window.outline().is_empty());
    Ok(found)
}

pub(crate) fn layout() -> Result<Layout> {
    let (mut cursor, foreground) = (POINT::default(), Hwnd::foreground());
    // SAFETY: it writes only the point.
    unsafe { GetCursorPos(&mut cursor) }.map_err(lost)?;
    let mut layout = Layout {
        screen: whole_screen(),
        cursor: Some(Point { x: cursor.x, y: cursor.y }),
        ..Layout::default()
    };
    for handle in stack()? {
        let (kind, surface, Some(key)) = (handle.kind(), handle.surface(), handle.key()) else { continue };
        // A layout has every popup in front of every window, and none of them active.
        let is_in_front =
            || layout.windows.iter().all(|it| it.surface.frame.intersection(surface.frame).is_none());
        let facts = handrail_os::processes::inspect(handle.program() as i32).ok().flatten();
        let app = facts.map(|it| it.name.to_lowercase()).unwrap_or_default();
        let protected = is_guarded(&app) || handrail_os::is_elevated_above_us(key.pid as i32);
        match kind {
            Kind::Scenery => {}
            Kind::Popup | Kind::Tooltip
                if key.pid == std::process::id() || (is_in_front() && Some(handle) != foreground) =>
            {
                layout.popups.push(Popup { surface, protected, pid: key.pid, tooltip: kind == Kind::Tooltip })
            }
            _ => {
                let owner = handle.owner();
                layout.active = layout.active.or((Some(handle) == foreground).then_some(key));
                layout.windows.push(Window {
                    key,
                    surface,
                    content: handle.content(),
                    title: handle.title(),
                    parent: owner.filter(|owner| owner.is_shown()).and_then(Hwnd::key),
                    // A dialog is modal by disabling its owner.
                    modal: owner.is_some_and(|owner| owner.is_shown() && !owner.is_enabled()),
                    minimized: handle.is_minimized(),
                    placement: Placement::Known,
                    splash: false,
                    protected,
                    app,
                });
            }
        }
    }
    Ok(layout)
}
