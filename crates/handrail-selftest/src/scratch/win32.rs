//! The scratch window on Windows, made of Win32's standard controls.

use windows::Win32::Foundation::{COLORREF, HWND, LPARAM, LRESULT, WPARAM};
use windows::Win32::Graphics::Gdi::CreateSolidBrush;
use windows::Win32::System::LibraryLoader::GetModuleHandleW;
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::{HSTRING, w};

use super::shared::{BACKGROUND_COLOUR, PASSWORD, ScratchEvent, TITLE, report_event};

/// Control ids, which are positions in the list in [`show`], counted from 1.
const TEXT_FIELD_ID: usize = 2;
const BUTTON_ID: usize = 5;

/// Handles the window's messages, and reports those that the self-test waits for.
unsafe extern "system" fn window_procedure(
    window: HWND,
    message: u32,
    wparam: WPARAM,
    lparam: LPARAM,
) -> LRESULT {
    let control_id = wparam.0 & 0xffff;
    let notification = (wparam.0 >> 16) as u32;
    match (message, control_id, notification) {
        (WM_COMMAND, BUTTON_ID, BN_CLICKED) => {
            // The new title only gives an agent something to `expect`, so a failure to set it does not matter.
            // SAFETY: the text outlives the call.
            let _ = unsafe { SetWindowTextW(window, &HSTRING::from(format!("{TITLE}, pressed"))) };
            report_event(ScratchEvent::Pressed);
        }
        (WM_COMMAND, TEXT_FIELD_ID, EN_CHANGE) => {
            let mut text = [0; 4_096];
            // SAFETY: with this message, `lparam` is the control. It writes within the slice.
            let length = unsafe { GetWindowTextW(HWND(lparam.0 as _), &mut text) };
            report_event(ScratchEvent::Text(String::from_utf16_lossy(&text[..length as usize])));
        }
        (WM_LBUTTONDOWN, ..) => report_event(ScratchEvent::Down),
        (WM_LBUTTONUP, ..) => report_event(ScratchEvent::Up),
        // SAFETY: it takes only a number.
        (WM_DESTROY, ..) => unsafe { PostQuitMessage(0) },
        _ => {}
    }
    // SAFETY: it passes on what it was given.
    unsafe { DefWindowProcW(window, message, wparam, lparam) }
}

/// Creates the window, and runs its event loop.
pub(super) fn show() -> windows::core::Result<()> {
    let class = w!("HandrailScratch");
    let [red, green, blue] = BACKGROUND_COLOUR;
    let field = WS_BORDER.0 | WS_TABSTOP.0 | ES_AUTOHSCROLL as u32;
    // A field is named by the label before it. Their ids count from 1.
    let controls = [
        (w!("Static"), "Note", 0, [10, 10, 70]),
        (w!("Edit"), "", field, [90, 10, 260]),
        (w!("Static"), "Secret", 0, [10, 44, 70]),
        (w!("Edit"), PASSWORD, field | ES_PASSWORD as u32, [90, 44, 260]),
        (w!("Button"), "Press", WS_TABSTOP.0, [90, 78, 100]),
    ];
    // SAFETY: each text outlives its call, and the windows go with this thread.
    unsafe {
        let module = GetModuleHandleW(None)?.into();
        let no_extended_style = WINDOW_EX_STYLE(0);
        RegisterClassW(&WNDCLASSW {
            lpfnWndProc: Some(window_procedure),
            hInstance: module,
            hCursor: LoadCursorW(None, IDC_ARROW)?,
            hbrBackground: CreateSolidBrush(COLORREF(u32::from_le_bytes([red, green, blue, 0]))),
            lpszClassName: class,
            ..Default::default()
        });
        let style = WS_OVERLAPPEDWINDOW | WS_CLIPCHILDREN;
        let window = CreateWindowExW(
            no_extended_style,
            class,
            &HSTRING::from(TITLE),
            style,
            100,
            100,
            400,
            340,
            None,
            None,
            Some(module),
            None,
        )?;
        for ((class, text, style, [x, y, width]), id) in controls.into_iter().zip(1usize..) {
            let style = WS_CHILD | WS_VISIBLE | WINDOW_STYLE(style);
            let id = HMENU(id as _);
            CreateWindowExW(
                no_extended_style,
                class,
                &HSTRING::from(text),
                style,
                x,
                y,
                width,
                26,
                Some(window),
                Some(id),
                Some(module),
                None,
            )?;
        }
        // Neither this result nor that of `TranslateMessage` reports a failure.
        let _ = ShowWindow(window, SW_SHOW);
        report_event(ScratchEvent::Ready);
        let mut message = MSG::default();
        while GetMessageW(&mut message, None, 0, 0).0 > 0 {
            let _ = TranslateMessage(&message);
            DispatchMessageW(&message);
        }
    }
    Ok(())
}
