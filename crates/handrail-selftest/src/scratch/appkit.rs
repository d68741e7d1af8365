//! The scratch window on macOS, in AppKit.

use std::cell::RefCell;

use objc2::rc::Retained;
use objc2::runtime::NSObject;
use objc2::{DefinedClass as _, MainThreadMarker, MainThreadOnly, define_class, msg_send, sel};
use objc2_app_kit::{
    NSApplication, NSApplicationActivationPolicy, NSBackingStoreType, NSButton, NSColor, NSSecureTextField,
    NSTextField, NSView, NSWindow, NSWindowStyleMask,
};
use objc2_foundation::{NSPoint, NSRect, NSSize, NSString, NSTimer};

use super::shared::{BACKGROUND_COLOUR, PASSWORD, ScratchEvent, TITLE, report_event};

/// How often the text field is read. It sends no notification for text that accessibility has set.
const POLL_SECONDS: f64 = 0.05;

/// The text field that is polled, and its text at the last poll.
struct PolledField {
    text_field: Retained<NSTextField>,
    /// `None` until the application runs.
    last_text: RefCell<Option<String>>,
}

define_class!(
    /// The target of the button and of the timer, which reports the window's events.
    // SAFETY: NSObject asks nothing of a subclass, and this one has no `Drop`.
    #[unsafe(super(NSObject))]
    #[thread_kind = MainThreadOnly]
    #[ivars = PolledField]
    struct EventReporter;

    impl EventReporter {
        // Reports that the button was pressed.
        #[unsafe(method(pressed:))]
        fn pressed(&self, _: Option<&NSObject>) {
            report_event(ScratchEvent::Pressed);
        }

        // Reports that the window is ready at the first call, and after that any change of the field's text.
        #[unsafe(method(poll:))]
        fn poll(&self, _: Option<&NSObject>) {
            let text = self.ivars().text_field.stringValue().to_string();
            match self.ivars().last_text.replace(Some(text.clone())) {
                None => report_event(ScratchEvent::Ready),
                Some(last) if last != text => report_event(ScratchEvent::Text(text)),
                Some(_) => {}
            }
        }
    }
);

/// Creates the window, and runs its event loop.
pub(super) fn show() -> Result<(), &'static str> {
    let main = MainThreadMarker::new().ok_or("AppKit needs the main thread")?;
    let application = NSApplication::sharedApplication(main);
    let area = |x, y, width, height| NSRect::new(NSPoint::new(x, y), NSSize::new(width, height));
    application.setActivationPolicy(NSApplicationActivationPolicy::Regular);
    let text_field = NSTextField::new(main);
    let password = NSSecureTextField::new(main);
    let [red, green, blue] = BACKGROUND_COLOUR.map(|channel| f64::from(channel) / 255.0);
    password.setStringValue(&NSString::from_str(PASSWORD));
    let reporter = EventReporter::alloc(main)
        .set_ivars(PolledField { text_field: text_field.clone(), last_text: RefCell::default() });
    // SAFETY: the reporter has both selectors, and it and the window live until the process ends.
    let (_reporter, window, button) = unsafe {
        let reporter: Retained<EventReporter> = msg_send![super(reporter), init];
        NSTimer::scheduledTimerWithTimeInterval_target_selector_userInfo_repeats(
            POLL_SECONDS,
            &reporter,
            sel!(poll:),
            None,
            true,
        );
        let button = NSButton::buttonWithTitle_target_action(
            &NSString::from_str("Press"),
            Some(&reporter),
            Some(sel!(pressed:)),
            main,
        );
        let window = NSWindow::initWithContentRect_styleMask_backing_defer(
            NSWindow::alloc(main),
            area(200.0, 200.0, 380.0, 260.0),
            NSWindowStyleMask::Titled,
            NSBackingStoreType::Buffered,
            false,
        );
        (reporter, window, button)
    };
    window.setTitle(&NSString::from_str(TITLE));
    window.setBackgroundColor(Some(&NSColor::colorWithSRGBRed_green_blue_alpha(red, green, blue, 1.0)));
    let content = window.contentView().ok_or("the window has no content")?;
    let controls: [&NSView; 3] = [&text_field, &password, &button];
    for (control, from_bottom) in controls.into_iter().zip([220.0, 184.0, 148.0]) {
        control.setFrame(area(20.0, from_bottom, 260.0, 26.0));
        content.addSubview(control);
    }
    // The password field must not start with the focus, which would turn secure input on.
    window.setInitialFirstResponder(Some(&text_field));
    window.makeKeyAndOrderFront(None);
    application.run();
    Ok(())
}
