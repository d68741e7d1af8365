use std::time::{Duration, Instant};

use handrail_contract::Reason;
use handrail_desktop::{
    Capture, ChangeDetector, Deadline, DrainStatus, InputDevices, Layout, Rect, Result, Screen, Surface,
    Window, WindowKey,
};
use parking_lot::Mutex;
use windows::Win32::Foundation::{LPARAM, WPARAM};
use windows::Win32::UI::WindowsAndMessaging::*;

use super::window::Hwnd;
use super::{capture, layout, uia};

const PROGRAM_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct WindowsScreen(Mutex<ChangeDetector>);

fn handle_of(window: &Window) -> Result<Hwnd> {
    Hwnd::with_key(window.key).ok_or(Reason::TargetMissing.because("the window has closed"))
}

fn refused(error: windows::core::Error) -> handrail_contract::Refusal {
    Reason::AccessDenied.because(format!("Windows answered {}", error.code()))
}

/// Asked of its own thread, so that a hung program cannot keep this one waiting.
fn restore(window: Hwnd) {
    // SAFETY: it takes only a handle.
    let _ = unsafe { ShowWindowAsync(window.raw(), SW_RESTORE) };
}

impl Screen for WindowsScreen {
    fn layout(&self) -> Result<Layout> {
        layout::layout()
    }

    fn capture(&self, area: Rect) -> Result<Capture> {
        capture::of_screen(area).map(Capture::from)
    }

    fn capture_surface(&self, surface: Surface, area: Rect) -> Result<Option<Capture>> {
        let (window, stack) = (Hwnd(surface.handle), layout::stack()?);
        let Some((place, part)) =
            stack.iter().position(|it| *it == window).zip(surface.frame.intersection(area))
        else {
            return Ok(None);
        };
        if stack[..place].iter().all(|above| above.surface().frame.intersection(part).is_none()) {
            return self.capture(part).map(Some);
        }
        let printed =
            Deadline::after(PROGRAM_PATIENCE).run(move || capture::of_covered_window(window)).flatten();
        let frame = printed
            .ok_or(Reason::AppUnresponsive.because("the window is covered, and does not draw itself"))?;
        Ok(Some(Capture::from(frame).clipped_to(&[part])))
    }

    fn drain(&self, window: Option<WindowKey>, deadline: &Deadline) -> Result<DrainStatus> {
        Ok(window.and_then(Hwnd::with_key).map_or(DrainStatus::Handled, |window| window.ping(deadline)))
    }

    /// A ping overtakes other calls, so only a modal dialog or the window's end shows this.
    fn has_finished_calls(&self, window: Option<WindowKey>, _: &Deadline) -> bool {
        window.is_some_and(|key| Hwnd::with_key(key).is_none_or(|window| !window.is_enabled()))
    }

    fn drawn_since(&self, since: Instant) -> Vec<(Instant, Rect)> {
        self.0.lock().drawn_since(since, || {
            let (screen, active) = (layout::whole_screen(), Hwnd::foreground());
            capture::of_screen(
                active.and_then(|it| it.surface().frame.intersection(screen)).unwrap_or(screen),
            )
            .ok()
        })
    }

    fn revision(&self) -> u64 {
        self.0.lock().revision()
    }

    fn wait_for_change(&self, _: u64, deadline: &Deadline) {
        ChangeDetector::wait_for_change(deadline);
    }

    /// Windows has one pointer and one keyboard, which no program can add to or take a device from.
    fn devices(&self) -> Result<InputDevices> {
        Ok(InputDevices::default())
    }

    fn activate(&self, window: &Window) -> Result<()> {
        let window = handle_of(window)?;
        if window.is_minimized() {
            restore(window);
        }
        // SAFETY: it takes only a handle.
        if !unsafe { SetForegroundWindow(window.raw()) }.as_bool() {
            // A program in the background may do this only as an assistive technology does. The host reads it back.
            Deadline::after(PROGRAM_PATIENCE).run(move || uia::focus(window));
        }
        Ok(())
    }

    fn place(&self, window: &Window, frame: Rect) -> Result<()> {
        let window = handle_of(window)?;
        if window.number(GWL_STYLE) & (WS_MINIMIZE | WS_MAXIMIZE).0 != 0 {
            restore(window);
            window.ping(&Deadline::after(PROGRAM_PATIENCE));
        }
        let (outline, drawn) = (window.outline(), window.surface().frame);
        let (x, y) = (frame.x + outline.x - drawn.x, frame.y + outline.y - drawn.y);
        let (width, height) =
            (frame.width + outline.width - drawn.width, frame.height + outline.height - drawn.height);
        let flags = SWP_ASYNCWINDOWPOS | SWP_NOZORDER | SWP_NOACTIVATE;
        // SAFETY: it takes only a handle and numbers.
        unsafe { SetWindowPos(window.raw(), None, x, y, width, height, flags) }.map_err(refused)?;
        window.ping(&Deadline::after(PROGRAM_PATIENCE));
        Ok(())
    }

    fn close(&self, window: &Window) -> Result<()> {
        // SAFETY: this message holds no pointer.
        unsafe {
            PostMessageW(Some(handle_of(window)?.raw()), WM_SYSCOMMAND, WPARAM(SC_CLOSE as usize), LPARAM(0))
        }
        .map_err(refused)
    }
}
