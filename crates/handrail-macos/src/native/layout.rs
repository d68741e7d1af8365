//! The displays, and the windows on them, from the window server.

use handrail_contract::Reason;
use handrail_desktop::{
    Layout, Monitor, Placement, Popup, Rect, Result, Surface, Topology, Window, WindowKey,
};
use objc2_app_kit::NSWorkspace;
use objc2_core_foundation::{CFArray, CFDictionary, CFNumber, CFRetained, CFString, CGRect};
use objc2_core_graphics::{
    CGDirectDisplayID, CGDisplayBounds, CGDisplayCopyDisplayMode, CGDisplayMode, CGError, CGEvent,
    CGGetActiveDisplayList, CGRectMakeWithDictionaryRepresentation, CGWindowListCopyWindowInfo,
    CGWindowListOption,
};

use super::area_of;
use super::login::Dictionary;
use crate::kinds::{Kind, is_guarded, kind_of};
use crate::space::Space;

pub(crate) struct Displays {
    pub space: Space,
    /// The main one first.
    pub areas: Vec<(CGDirectDisplayID, Rect)>,
}

impl Displays {
    pub fn now() -> Result<Self> {
        let (mut ids, mut count) = ([0; 32], 0);
        // SAFETY: the list has room for as many as it is told.
        if unsafe { CGGetActiveDisplayList(32, ids.as_mut_ptr(), &mut count) } != CGError::Success
            || count == 0
        {
            return Err(Reason::CaptureLost.because("no display is active"));
        }
        let ids = &ids[..count as usize];
        let scale_of = |id: &CGDirectDisplayID| {
            let mode = CGDisplayCopyDisplayMode(*id);
            CGDisplayMode::pixel_width(mode.as_deref()) as f64
                / CGDisplayMode::width(mode.as_deref()).max(1) as f64
        };
        let space = Space {
            scale: ids.iter().map(scale_of).fold(1.0, f64::max),
            main_height: CGDisplayBounds(ids[0]).size.height,
        };
        Ok(Self {
            space,
            areas: ids.iter().map(|id| (*id, space.rect(area_of(CGDisplayBounds(*id))))).collect(),
        })
    }

    pub fn topology(&self) -> Topology {
        let monitors =
            self.areas.iter().map(|(id, area)| Monitor { name: id.to_string(), area: *area }).collect();
        Topology { monitors, scale: self.space.scale as f32 }
    }

    pub fn whole(&self) -> Rect {
        self.areas.iter().map(|(_, area)| *area).reduce(Rect::union).unwrap_or_default()
    }
}

/// The window server lists neither minimized windows nor those on other Spaces.
pub(crate) fn layout() -> Result<Layout> {
    let displays = Displays::now()?;
    let listed = CGWindowListCopyWindowInfo(
        CGWindowListOption::OptionOnScreenOnly | CGWindowListOption::ExcludeDesktopElements,
        0,
    );
    // SAFETY: it is a list of dictionaries whose keys are strings, front to back.
    let listed: CFRetained<CFArray<Dictionary>> =
        unsafe { CFRetained::cast_unchecked(listed.ok_or(Reason::CaptureLost)?) };
    let cursor = CGEvent::location(CGEvent::new(None).as_deref());
    let mut layout = Layout {
        screen: displays.whole(),
        cursor: Some(displays.space.point(cursor.x, cursor.y)),
        ..Layout::default()
    };
    listed.iter().for_each(|entry| _ = add(&entry, displays.space, &mut layout));
    let in_front = objc2::rc::autoreleasepool(|_| {
        NSWorkspace::sharedWorkspace()
            .frontmostApplication()
            .map(|application| application.processIdentifier() as u32)
    });
    // Sheets, bubbles and toolbars are windows of their own, with no title. Each goes with the window behind it.
    for index in 0..layout.windows.len() {
        let (window, behind) = (&layout.windows[index], &layout.windows[index + 1..]);
        let holds_it = |it: &&Window| {
            it.key.pid == window.key.pid
                && !it.title.is_empty()
                && it.surface.frame.intersection(window.surface.frame).is_some()
        };
        layout.windows[index].parent = behind
            .iter()
            .find(holds_it)
            .filter(|_| window.title.is_empty() && !window.modal)
            .map(|it| it.key);
    }
    layout.active =
        layout.windows.iter().find(|it| Some(it.key.pid) == in_front && it.parent.is_none()).map(|it| it.key);
    Ok(layout)
}

fn add(entry: &Dictionary, space: Space, layout: &mut Layout) -> Option<()> {
    let field = |name| entry.get(&CFString::from_static_str(name));
    let number = |name| field(name)?.downcast_ref::<CFNumber>()?.as_f64();
    let (bounds, mut frame) = (field("kCGWindowBounds")?, CGRect::default());
    // SAFETY: it writes only the rectangle.
    unsafe { CGRectMakeWithDictionaryRepresentation(bounds.downcast_ref::<CFDictionary>(), &mut frame) }
        .then_some(())?;
    let surface = Surface { handle: number("kCGWindowNumber")? as u64, frame: space.rect(area_of(frame)) };
    let pid = number("kCGWindowOwnerPID")? as u32;
    match kind_of(number("kCGWindowLayer")? as i64) {
        _ if number("kCGWindowAlpha")? == 0.0 || surface.frame.is_empty() => {}
        kind if kind == Kind::Popup || pid == std::process::id() => {
            layout.popups.push(Popup { surface, pid, protected: false, tooltip: false })
        }
        Kind::Popup | Kind::Scenery => {}
        kind => {
            let facts = handrail_os::processes::inspect(pid as i32).ok()??;
            let app = facts.name.to_lowercase();
            layout.windows.push(Window {
                key: WindowKey { handle: surface.handle, pid, started: facts.started },
                surface,
                content: surface.frame,
                title: field("kCGWindowName")
                    .and_then(|it| Some(it.downcast_ref::<CFString>()?.to_string()))
                    .unwrap_or_default(),
                parent: None,
                modal: kind == Kind::ModalPanel,
                minimized: false,
                placement: Placement::Known,
                splash: false,
                protected: is_guarded(&app) || facts.started == 0,
                app,
            });
        }
    }
    Some(())
}
