//! The displays, and the windows on them, from the window server.

use handrail_contract::Reason;
use handrail_desktop::{
    Layout, Monitor, Placement, Popup, Rect, Result, Surface, Topology, Visibility, Window, WindowKey,
};
use objc2_app_kit::NSWorkspace;
use objc2_core_foundation::{CFArray, CFDictionary, CFNumber, CFRetained, CFString, CGRect};
use objc2_core_graphics::{
    CGDirectDisplayID, CGDisplayBounds, CGDisplayCopyDisplayMode, CGDisplayMode, CGError, CGEvent,
    CGGetActiveDisplayList, CGRectMakeWithDictionaryRepresentation, CGWindowListCopyWindowInfo,
    CGWindowListOption,
};

use super::cg_rect::from_cg_rect;
use super::login::Dictionary;
use crate::coordinates::CoordinateSpace;
use crate::window_kind::{WindowKind, classify_window, is_protected_program};

/// The active displays at one moment.
pub(crate) struct Displays {
    pub space: CoordinateSpace,
    /// Each display's id and its area in pixels, with the main display first.
    pub areas: Vec<(CGDirectDisplayID, Rect)>,
}

impl Displays {
    /// Asks the window server for the active displays.
    pub fn read() -> Result<Self> {
        let mut ids = [0; 32];
        let mut count = 0;
        // SAFETY: the list has room for as many as it is told.
        let status = unsafe { CGGetActiveDisplayList(32, ids.as_mut_ptr(), &mut count) };
        if status != CGError::Success || count == 0 {
            return Err(Reason::CaptureLost
                .because("no display is active")
                .caused_by(format!("CGError {}", status.0)));
        }
        let ids = &ids[..count as usize];
        let scale_of = |id: &CGDirectDisplayID| {
            let mode = CGDisplayCopyDisplayMode(*id);
            CGDisplayMode::pixel_width(mode.as_deref()) as f64
                / CGDisplayMode::width(mode.as_deref()).max(1) as f64
        };
        let space = CoordinateSpace {
            scale: ids.iter().map(scale_of).fold(1.0, f64::max),
            main_height: CGDisplayBounds(ids[0]).size.height,
        };
        Ok(Self {
            space,
            areas: ids
                .iter()
                .map(|id| (*id, space.to_pixel_rect(from_cg_rect(CGDisplayBounds(*id)))))
                .collect(),
        })
    }

    /// Returns the displays as monitors, with their common scale.
    pub fn topology(&self) -> Topology {
        let monitors =
            self.areas.iter().map(|(id, area)| Monitor { name: id.to_string(), area: *area }).collect();
        Topology { monitors, scale: self.space.scale as f32 }
    }

    /// Returns the rectangle around all the displays.
    pub fn whole_screen(&self) -> Rect {
        self.areas.iter().map(|(_, area)| *area).reduce(Rect::union).unwrap_or_default()
    }
}

/// Reads the current windows, popups and pointer position.
///
/// The window server lists neither minimized windows nor those on other Spaces.
pub(crate) fn layout() -> Result<Layout> {
    let displays = Displays::read()?;
    let listed = CGWindowListCopyWindowInfo(
        CGWindowListOption::OptionOnScreenOnly | CGWindowListOption::ExcludeDesktopElements,
        0,
    );
    // SAFETY: it is a list of dictionaries whose keys are strings, front to back.
    let listed: CFRetained<CFArray<Dictionary>> =
        unsafe { CFRetained::cast_unchecked(listed.ok_or(Reason::CaptureLost)?) };
    let cursor = CGEvent::location(CGEvent::new(None).as_deref());
    let mut layout = Layout {
        screen: displays.whole_screen(),
        cursor: Some(displays.space.to_pixel(cursor.x, cursor.y)),
        ..Layout::default()
    };
    for entry in listed.iter() {
        add_to_layout(&entry, displays.space, &mut layout);
    }
    let frontmost_pid = objc2::rc::autoreleasepool(|_| {
        NSWorkspace::sharedWorkspace()
            .frontmostApplication()
            .map(|application| application.processIdentifier() as u32)
    });
    for index in 0..layout.windows.len() {
        layout.windows[index].parent = find_parent(&layout.windows[index], &layout.windows[index + 1..]);
    }
    let active =
        layout.windows.iter().find(|window| Some(window.key.pid) == frontmost_pid && window.parent.is_none());
    layout.active = active.map(|window| window.key);
    Ok(layout)
}

/// Finds the window that a sheet, a bubble or a toolbar belongs to.
///
/// Those are windows of their own, with no title. Each belongs to its application's titled window behind it.
fn find_parent(window: &Window, behind: &[Window]) -> Option<WindowKey> {
    if !window.title.is_empty() || window.modal {
        return None;
    }
    let parent = behind.iter().find(|other| {
        other.key.pid == window.key.pid
            && !other.title.is_empty()
            && other.surface.frame.intersection(window.surface.frame).is_some()
    })?;
    Some(parent.key)
}

/// Adds an entry of the window server's list to the layout, as a window or as a popup.
///
/// Returns `None`, and adds nothing, if the entry is incomplete or its process cannot be inspected.
fn add_to_layout(entry: &Dictionary, space: CoordinateSpace, layout: &mut Layout) -> Option<()> {
    let field = |name| entry.get(&CFString::from_static_str(name));
    let number = |name| field(name)?.downcast_ref::<CFNumber>()?.as_f64();
    let bounds = field("kCGWindowBounds")?;
    let mut frame = CGRect::default();
    // SAFETY: it writes only the rectangle.
    if !unsafe { CGRectMakeWithDictionaryRepresentation(bounds.downcast_ref::<CFDictionary>(), &mut frame) } {
        return None;
    }
    let surface = Surface {
        handle: number("kCGWindowNumber")? as u64,
        frame: space.to_pixel_rect(from_cg_rect(frame)),
    };
    let pid = number("kCGWindowOwnerPID")? as u32;
    match classify_window(number("kCGWindowLayer")? as i64) {
        _ if number("kCGWindowAlpha")? == 0.0 || surface.frame.is_empty() => {}
        kind if kind == WindowKind::Popup || pid == std::process::id() => {
            layout.popups.push(Popup { surface, pid, protected: false, tooltip: false })
        }
        WindowKind::Popup | WindowKind::Ignored => {}
        kind => {
            let process = handrail_os::processes::inspect(pid as i32).ok()??;
            let app = process.name.to_lowercase();
            layout.windows.push(Window {
                key: WindowKey { handle: surface.handle, pid, started: process.started },
                surface,
                content: surface.frame,
                title: field("kCGWindowName")
                    .and_then(|name| Some(name.downcast_ref::<CFString>()?.to_string()))
                    .unwrap_or_default(),
                parent: None,
                modal: kind == WindowKind::ModalPanel,
                visibility: Visibility::Shown,
                placement: Placement::Known,
                kind: handrail_desktop::WindowKind::Normal,
                protected: is_protected_program(&app) || process.started == 0,
                app,
            });
        }
    }
    Some(())
}
