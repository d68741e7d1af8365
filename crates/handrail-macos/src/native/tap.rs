//! Hears all input through an event tap that only listens, on a thread with a run loop of its own.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;

use handrail_desktop::InputSource;
use objc2_core_foundation::{CFMachPort, CFRunLoop, CGPoint, kCFRunLoopDefaultMode};
use objc2_core_graphics::{
    CGEvent, CGEventField, CGEventFlags, CGEventTapLocation, CGEventTapOptions, CGEventTapPlacement,
    CGEventTapProxy, CGEventType,
};

const LOOK_AGAIN_SECONDS: f64 = 0.25;
/// End, which is also Fn+Right.
const END_KEY: i64 = 119;

const HEARD: [CGEventType; 13] = [
    CGEventType::KeyDown,
    CGEventType::KeyUp,
    CGEventType::FlagsChanged,
    CGEventType::LeftMouseDown,
    CGEventType::LeftMouseUp,
    CGEventType::LeftMouseDragged,
    CGEventType::RightMouseDown,
    CGEventType::RightMouseUp,
    CGEventType::RightMouseDragged,
    CGEventType::OtherMouseDown,
    CGEventType::OtherMouseUp,
    CGEventType::MouseMoved,
    CGEventType::ScrollWheel,
];

pub(crate) enum Report {
    Input { hand: InputSource, kind: CGEventType, at: CGPoint, completes_stop_shortcut: bool },
    InputMonitoringLost,
}

/// macOS switches off a tap that is slow, so nothing here waits.
unsafe extern "C-unwind" fn on_event(
    _: CGEventTapProxy,
    kind: CGEventType,
    event: NonNull<CGEvent>,
    reports: *mut c_void,
) -> *mut CGEvent {
    // SAFETY: it is the sender in `listen`, which outlives the tap, on this very thread.
    let reports = unsafe { &*reports.cast::<mpsc::Sender<Report>>() };
    // The other kinds say that the tap has been switched off, and bring no real event.
    let report = HEARD.contains(&kind).then(|| {
        // SAFETY: it is lent for the length of this call.
        let event = Some(unsafe { event.as_ref() });
        let field = |field| CGEvent::integer_value_field(event, field);
        // An event that a program posts bears its pid. Handrail posts none.
        let hand = if field(CGEventField::EventSourceUnixProcessID) == 0 {
            InputSource::Person
        } else {
            InputSource::Program
        };
        let has_modifiers =
            CGEvent::flags(event).contains(CGEventFlags::MaskControl | CGEventFlags::MaskAlternate);
        let completes_stop_shortcut = kind == CGEventType::KeyDown
            && has_modifiers
            && field(CGEventField::KeyboardEventKeycode) == END_KEY;
        Report::Input { hand, kind, at: CGEvent::location(event), completes_stop_shortcut }
    });
    let _ = reports.send(report.unwrap_or(Report::InputMonitoringLost));
    event.as_ptr()
}

/// Calls `began` once it hears. Returns when it is closed, or can hear no more.
pub(crate) fn listen(
    reports: mpsc::Sender<Report>,
    is_closed: &AtomicBool,
    began: impl FnOnce(),
) -> Option<()> {
    let mask = HEARD.iter().fold(0, |mask, kind| mask | 1 << kind.0);
    let (place, order) = (CGEventTapLocation::SessionEventTap, CGEventTapPlacement::HeadInsertEventTap);
    // SAFETY: the callback runs only inside the run loop below, while the sender lives. The mode is a constant.
    let (tap, mode) = unsafe {
        let context = (&raw const reports).cast_mut().cast();
        (
            CGEvent::tap_create(place, order, CGEventTapOptions::ListenOnly, mask, Some(on_event), context)?,
            kCFRunLoopDefaultMode,
        )
    };
    let source = CFMachPort::new_run_loop_source(None, Some(&tap), 0)?;
    CFRunLoop::current()?.add_source(Some(&source), mode);
    began();
    while !is_closed.load(Ordering::Relaxed) && tap.is_valid() {
        CFRunLoop::run_in_mode(mode, LOOK_AGAIN_SECONDS, false);
        if !CGEvent::tap_is_enabled(&tap) {
            let _ = reports.send(Report::InputMonitoringLost);
            CGEvent::tap_enable(&tap, true);
        }
    }
    tap.invalidate();
    Some(())
}
