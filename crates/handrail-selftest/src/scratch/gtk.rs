//! GTK 3 is loaded only here, at run time, so that nothing else needs it.

use std::error::Error;
use std::ffi::{CStr, CString, c_char, c_int, c_ulong, c_void};
use std::ptr::null_mut;

use super::{COLOUR, Event, SECRET, TITLE, log};

type Object = *mut c_void;
type TextOf = unsafe extern "C" fn(Object) -> *const c_char;

const VERTICAL: c_int = 1;
const BUTTON_PRESS: c_int = 4;
const BUTTON_RELEASE: c_int = 7;
const APPLICATION_PRIORITY: u32 = 600;

extern "C" fn on_click(_: Object, _: Object) {
    log(Event::Pressed);
}

unsafe extern "C" fn on_change(entry: Object, text_of: TextOf) {
    // SAFETY: it is the entry's own text, which ends in a NUL.
    log(Event::Text(unsafe { CStr::from_ptr(text_of(entry)) }.to_string_lossy().into_owned()));
}

/// Every event starts with its type. A double click is a further one, which does not count.
extern "C" fn on_button(_: Object, kind: &c_int, _: Object) -> c_int {
    match *kind {
        BUTTON_PRESS => log(Event::Down),
        BUTTON_RELEASE => log(Event::Up),
        _ => {}
    }
    1
}

pub(super) fn show() -> Result<(), Box<dyn Error>> {
    let [red, green, blue] = COLOUR;
    let (style, title, secret) = (
        CString::new(format!("window {{ background: rgb({red}, {green}, {blue}) }}"))?,
        CString::new(TITLE)?,
        CString::new(SECRET)?,
    );
    // SAFETY: each call has the types that GTK's headers give it, each handler those of its signal, and all run on this
    // thread. The library is never unloaded.
    unsafe {
        let gtk = Box::leak(Box::new(libloading::Library::new("libgtk-3.so.0")?));
        macro_rules! call {
            ($name:ident($($value:expr => $type:ty),*) $(-> $result:ty)?) => {
                gtk.get::<unsafe extern "C" fn($($type),*) $(-> $result)?>(stringify!($name).as_bytes())?($($value),*)
            };
        }

        if call!(gtk_init_check(null_mut() => Object, null_mut() => Object) -> c_int) == 0 {
            return Err("GTK cannot open the display".into());
        }
        let (window, column) = (
            call!(gtk_window_new(0 => c_int) -> Object),
            call!(gtk_box_new(VERTICAL => c_int, 8 => c_int) -> Object),
        );
        let (note, password) = (call!(gtk_entry_new() -> Object), call!(gtk_entry_new() -> Object));
        let (button, bare) = (
            call!(gtk_button_new_with_label(c"Press".as_ptr() => *const c_char) -> Object),
            call!(gtk_event_box_new() -> Object),
        );
        call!(gtk_window_set_title(window => Object, title.as_ptr() => *const c_char));
        call!(gtk_widget_set_size_request(bare => Object, 360 => c_int, 120 => c_int));
        call!(gtk_widget_set_vexpand(bare => Object, 1 => c_int));
        call!(gtk_entry_set_visibility(password => Object, 0 => c_int));
        call!(gtk_entry_set_text(password => Object, secret.as_ptr() => *const c_char));
        for (parent, child) in
            [(window, column), (column, note), (column, password), (column, button), (column, bare)]
        {
            call!(gtk_container_add(parent => Object, child => Object));
        }
        let provider = call!(gtk_css_provider_new() -> Object);
        call!(gtk_css_provider_load_from_data(provider => Object, style.as_ptr() => *const c_char, -1 => isize, null_mut() => Object) -> c_int);
        let context = call!(gtk_widget_get_style_context(window => Object) -> Object);
        call!(gtk_style_context_add_provider(context => Object, provider => Object, APPLICATION_PRIORITY => u32));
        let handlers: [(Object, &CStr, Object, Object); 5] = [
            (button, c"clicked", on_click as Object, null_mut()),
            (note, c"changed", on_change as Object, *gtk.get::<TextOf>(b"gtk_entry_get_text")? as Object),
            (bare, c"button-press-event", on_button as Object, null_mut()),
            (bare, c"button-release-event", on_button as Object, null_mut()),
            (window, c"destroy", *gtk.get::<unsafe extern "C" fn()>(b"gtk_main_quit")? as Object, null_mut()),
        ];
        for (widget, signal, handler, data) in handlers {
            call!(g_signal_connect_data(widget => Object, signal.as_ptr() => *const c_char, handler => Object, data => Object, null_mut() => Object, 0 => c_int) -> c_ulong);
        }
        call!(gtk_widget_show_all(window => Object));
        log(Event::Ready);
        call!(gtk_main());
    }
    Ok(())
}
