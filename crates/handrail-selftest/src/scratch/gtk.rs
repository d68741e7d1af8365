//! The scratch window on Linux, in GTK 3. That is loaded only here, at run time, so that nothing else needs it.

use std::error::Error;
use std::ffi::{CStr, CString, c_char, c_int, c_ulong, c_void};
use std::ptr::null_mut;

use super::shared::{BACKGROUND_COLOUR, PASSWORD, ScratchEvent, TITLE, report_event};

/// A pointer to any GTK object.
type Object = *mut c_void;
/// The type of `gtk_entry_get_text`.
type GetEntryText = unsafe extern "C" fn(Object) -> *const c_char;

const VERTICAL: c_int = 1;
const BUTTON_PRESS: c_int = 4;
const BUTTON_RELEASE: c_int = 7;
const APPLICATION_PRIORITY: u32 = 600;

/// Reports that the button was pressed.
extern "C" fn on_button_clicked(_: Object, _: Object) {
    report_event(ScratchEvent::Pressed);
}

/// Reports the text field's new text.
unsafe extern "C" fn on_text_changed(entry: Object, get_text: GetEntryText) {
    // SAFETY: it is the entry's own text, which ends in a NUL.
    report_event(ScratchEvent::Text(
        unsafe { CStr::from_ptr(get_text(entry)) }.to_string_lossy().into_owned(),
    ));
}

/// Reports a mouse button's press or release on the empty area.
///
/// Every GDK event starts with its type. A double click is a further event, which is not reported.
extern "C" fn on_mouse_button(_: Object, kind: &c_int, _: Object) -> c_int {
    match *kind {
        BUTTON_PRESS => report_event(ScratchEvent::Down),
        BUTTON_RELEASE => report_event(ScratchEvent::Up),
        _ => {}
    }
    1
}

/// Creates the window, and runs its event loop.
pub(super) fn show() -> Result<(), Box<dyn Error>> {
    let [red, green, blue] = BACKGROUND_COLOUR;
    let style = CString::new(format!("window {{ background: rgb({red}, {green}, {blue}) }}"))?;
    let title = CString::new(TITLE)?;
    let password_text = CString::new(PASSWORD)?;
    // SAFETY: each call has the types that GTK's headers give it, each handler those of its signal, and all run on this
    // thread. The library is never unloaded.
    unsafe {
        let gtk = Box::leak(Box::new(libloading::Library::new("libgtk-3.so.0")?));
        // Looks a function up by name, and calls it. Each argument is written `value => its C type`.
        macro_rules! call {
            ($name:ident($($value:expr => $type:ty),*) $(-> $result:ty)?) => {
                gtk.get::<unsafe extern "C" fn($($type),*) $(-> $result)?>(stringify!($name).as_bytes())?($($value),*)
            };
        }

        if call!(gtk_init_check(null_mut() => Object, null_mut() => Object) -> c_int) == 0 {
            return Err("GTK cannot open the display".into());
        }
        let window = call!(gtk_window_new(0 => c_int) -> Object);
        let column = call!(gtk_box_new(VERTICAL => c_int, 8 => c_int) -> Object);
        let text_field = call!(gtk_entry_new() -> Object);
        let password = call!(gtk_entry_new() -> Object);
        let button = call!(gtk_button_new_with_label(c"Press".as_ptr() => *const c_char) -> Object);
        let empty_area = call!(gtk_event_box_new() -> Object);
        call!(gtk_window_set_title(window => Object, title.as_ptr() => *const c_char));
        call!(gtk_widget_set_size_request(empty_area => Object, 360 => c_int, 120 => c_int));
        call!(gtk_widget_set_vexpand(empty_area => Object, 1 => c_int));
        call!(gtk_entry_set_visibility(password => Object, 0 => c_int));
        call!(gtk_entry_set_text(password => Object, password_text.as_ptr() => *const c_char));
        for (parent, child) in [
            (window, column),
            (column, text_field),
            (column, password),
            (column, button),
            (column, empty_area),
        ] {
            call!(gtk_container_add(parent => Object, child => Object));
        }
        let provider = call!(gtk_css_provider_new() -> Object);
        call!(gtk_css_provider_load_from_data(provider => Object, style.as_ptr() => *const c_char, -1 => isize, null_mut() => Object) -> c_int);
        let context = call!(gtk_widget_get_style_context(window => Object) -> Object);
        call!(gtk_style_context_add_provider(context => Object, provider => Object, APPLICATION_PRIORITY => u32));
        let handlers: [(Object, &CStr, Object, Object); 5] = [
            (button, c"clicked", on_button_clicked as Object, null_mut()),
            (
                text_field,
                c"changed",
                on_text_changed as Object,
                *gtk.get::<GetEntryText>(b"gtk_entry_get_text")? as Object,
            ),
            (empty_area, c"button-press-event", on_mouse_button as Object, null_mut()),
            (empty_area, c"button-release-event", on_mouse_button as Object, null_mut()),
            (window, c"destroy", *gtk.get::<unsafe extern "C" fn()>(b"gtk_main_quit")? as Object, null_mut()),
        ];
        for (widget, signal, handler, data) in handlers {
            call!(g_signal_connect_data(widget => Object, signal.as_ptr() => *const c_char, handler => Object, data => Object, null_mut() => Object, 0 => c_int) -> c_ulong);
        }
        call!(gtk_widget_show_all(window => Object));
        report_event(ScratchEvent::Ready);
        call!(gtk_main());
    }
    Ok(())
}
