//! Monitors all input through a listen-only event tap, on a thread with a run loop of its own.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;

use handrail_contract::{Key, NamedKey};
use handrail_desktop::{InputSource, stop_shortcut};
use objc2_core_foundation::{CFMachPort, CFRunLoop, CGPoint, kCFRunLoopDefaultMode};
use objc2_core_graphics::{
    CGEvent, CGEventField, CGEventFlags, CGEventTapLocation, CGEventTapOptions, CGEventTapPlacement,
    CGEventTapProxy, CGEventType,
};

/// How often the tap's thread checks whether the seat has closed or the tap has been switched off.
const CHECK_INTERVAL_SECONDS: f64 = 0.25;
/// The key code of End, which is also Fn+Right.
const END_KEY: i64 = 119;
/// The key code of the keypad's 1.
const KEYPAD_1_KEY: i64 = 83;

/// The kinds of event that the tap receives.
const TAPPED_EVENTS: [CGEventType; 13] = [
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

/// What the tap's thread sends to the seat.
pub(crate) enum TapEvent {
    Input { source: InputSource, kind: CGEventType, at: CGPoint, completes_stop_shortcut: bool },
    InputMonitoringLost,
}

/// The tap's callback, which reports each event. It never waits, because macOS switches off a tap that is slow.
unsafe extern "C-unwind" fn on_event(
    _: CGEventTapProxy,
    kind: CGEventType,
    event: NonNull<CGEvent>,
    events: *mut c_void,
) -> *mut CGEvent {
    // SAFETY: it is the sender in `listen`, which outlives the tap, on this very thread.
    let events = unsafe { &*events.cast::<mpsc::Sender<TapEvent>>() };
    let tap_event = if TAPPED_EVENTS.contains(&kind) {
        // SAFETY: it is lent for the length of this call.
        convert_event(kind, unsafe { event.as_ref() })
    } else {
        // The other kinds say that the tap has been switched off, and bring no real event.
        TapEvent::InputMonitoringLost
    };
    // This fails only once the seat has stopped listening.
    let _ = events.send(tap_event);
    event.as_ptr()
}

/// Converts an input event that the tap received to an event for the seat.
fn convert_event(kind: CGEventType, event: &CGEvent) -> TapEvent {
    // An event that a program posts carries its pid. Handrail posts none.
    let sender = CGEvent::integer_value_field(Some(event), CGEventField::EventSourceUnixProcessID);
    let source = if sender == 0 { InputSource::Person } else { InputSource::Program };
    let completes_stop_shortcut = kind == CGEventType::KeyDown && completes_stop_shortcut(event);
    TapEvent::Input { source, kind, at: CGEvent::location(Some(event)), completes_stop_shortcut }
}

/// Whether this key press completes the Stop shortcut.
fn completes_stop_shortcut(key_down: &CGEvent) -> bool {
    let flags = CGEvent::flags(Some(key_down));
    let code = CGEvent::integer_value_field(Some(key_down), CGEventField::KeyboardEventKeycode);
    let is_pressed = |key| match key {
        Key::Named(NamedKey::End) => code == END_KEY,
        Key::Keypad('1') => code == KEYPAD_1_KEY,
        _ => false,
    };
    let is_held = |key| match key {
        Key::Named(NamedKey::Control | NamedKey::RightControl) => flags.contains(CGEventFlags::MaskControl),
        Key::Named(NamedKey::Alt | NamedKey::RightAlt) => flags.contains(CGEventFlags::MaskAlternate),
        _ => false,
    };
    stop_shortcut::is_completed(is_pressed, is_held)
}

/// Runs the tap on this thread until the seat closes or the tap becomes invalid.
///
/// It calls `on_started` once events arrive. Returns `None`, without calling it, if macOS does not allow the tap.
pub(crate) fn listen(
    events: mpsc::Sender<TapEvent>,
    is_closed: &AtomicBool,
    on_started: impl FnOnce(),
) -> Option<()> {
    let mask = TAPPED_EVENTS.iter().fold(0, |mask, kind| mask | 1 << kind.0);
    let location = CGEventTapLocation::SessionEventTap;
    let order = CGEventTapPlacement::HeadInsertEventTap;
    let context = (&raw const events).cast_mut().cast();
    // SAFETY: the callback runs only inside the run loop below, while the sender lives.
    let tap = unsafe {
        CGEvent::tap_create(location, order, CGEventTapOptions::ListenOnly, mask, Some(on_event), context)
    }?;
    // SAFETY: the mode is a constant.
    let mode = unsafe { kCFRunLoopDefaultMode };
    let source = CFMachPort::new_run_loop_source(None, Some(&tap), 0)?;
    CFRunLoop::current()?.add_source(Some(&source), mode);
    on_started();
    while !is_closed.load(Ordering::Relaxed) && tap.is_valid() {
        CFRunLoop::run_in_mode(mode, CHECK_INTERVAL_SECONDS, false);
        if !CGEvent::tap_is_enabled(&tap) {
            // This fails only once the seat has stopped listening.
            let _ = events.send(TapEvent::InputMonitoringLost);
            CGEvent::tap_enable(&tap, true);
        }
    }
    tap.invalidate();
    Some(())
}
