use std::time::Instant;

use handrail_contract::Reason;
use handrail_desktop::{
    Capture, ChangeDetector, Deadline, DrainStatus, InputDevices, Layout, Rect, Result, Screen, Surface,
    Window, WindowKey,
};
use objc2_application_services::AXError;
use objc2_core_foundation::CFBoolean;
use parking_lot::Mutex;

use super::element::Ax;
use super::{capture, layout, no_raw_input};

#[derive(Default)]
pub struct MacScreen(Mutex<ChangeDetector>);

impl Screen for MacScreen {
    fn layout(&self) -> Result<Layout> {
        layout::layout()
    }

    fn capture(&self, area: Rect) -> Result<Capture> {
        capture::of_screen(area).map(Capture::from)
    }

    fn capture_surface(&self, surface: Surface, area: Rect) -> Result<Option<Capture>> {
        let Some(part) = surface.frame.intersection(area) else { return Ok(None) };
        Ok(capture::of_surface(surface)?.map(|frame| Capture::from(frame).clipped_to(&[part])))
    }

    /// An application answers accessibility on its main thread, in turn with what it was asked before.
    fn drain(&self, window: Option<WindowKey>, deadline: &Deadline) -> Result<DrainStatus> {
        let Some(key) = window else { return Ok(DrainStatus::Handled) };
        let is_running = || {
            handrail_os::processes::inspect(key.pid as i32)
                .is_ok_and(|it| it.is_some_and(|it| it.started == key.started))
        };
        while Ax::application(key.pid).get("AXRole").err() == Some(AXError::CannotComplete) && is_running() {
            ChangeDetector::wait_for_change(deadline);
            if deadline.has_expired() {
                return Ok(DrainStatus::Pending);
            }
        }
        Ok(DrainStatus::Handled)
    }

    fn drawn_since(&self, since: Instant) -> Vec<(Instant, Rect)> {
        self.0.lock().drawn_since(since, || {
            let layout = layout::layout().ok()?;
            let active =
                layout.active.and_then(|key| layout.window(key)?.surface.frame.intersection(layout.screen));
            capture::of_screen(active.unwrap_or(layout.screen)).ok()
        })
    }

    fn revision(&self) -> u64 {
        self.0.lock().revision()
    }

    fn wait_for_change(&self, _: u64, deadline: &Deadline) {
        ChangeDetector::wait_for_change(deadline);
    }

    /// macOS has one pointer and one keyboard, and Handrail sends nothing to either.
    fn devices(&self) -> Result<InputDevices> {
        Ok(InputDevices::default())
    }

    /// The host reads back whether it worked.
    fn activate(&self, window: &Window) -> Result<()> {
        super::login::check_no_secure_input()?;
        let no_tree = Reason::UnsupportedOperation.because("the window takes no accessibility actions");
        let element = Ax::window(window, layout::Displays::now()?.space).ok().flatten().ok_or(no_tree)?;
        let _ = (element.set("AXMain", CFBoolean::new(true)), element.perform("AXRaise"));
        let _ = Ax::application(window.key.pid).set("AXFrontmost", CFBoolean::new(true));
        Ok(())
    }

    fn place(&self, _: &Window, _: Rect) -> Result<()> {
        Err(no_raw_input())
    }

    fn close(&self, _: &Window) -> Result<()> {
        Err(no_raw_input())
    }
}
