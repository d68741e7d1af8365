use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use handrail_contract::Reason;
use handrail_desktop::{Frame, HeldInput, InputClassifier, RawInputEvent, Result, Seat, SeatEvent, Topology};
use objc2_core_graphics::{CGEventSource, CGEventSourceStateID, CGEventType, CGMouseButton};

use super::layout::{Displays, layout};
use super::login::{self, PERMISSIONS};
use super::panel::Panel;
use super::tap::{self, Report};

pub struct MacSeat {
    panel: Arc<Panel>,
    instance: String,
    is_closed: Arc<AtomicBool>,
}

impl MacSeat {
    pub fn open(tell: Box<dyn Fn(SeatEvent) + Send>) -> Result<Self> {
        // Without a graphical login the main thread runs no loop, and the panel would wait for it for ever.
        login::session().ok_or(Reason::CaptureLost)?;
        // Nothing is ever held here, so no release depends on which login this is.
        let instance = handrail_os::processes::boot().unwrap_or_default();
        let seat = Self { panel: Arc::new(Panel::create()), instance, is_closed: Arc::default() };
        let ((reports, reported), (began, beginning)) = (mpsc::channel(), mpsc::channel());
        let (for_tap, is_closed, panel) =
            (seat.is_closed.clone(), seat.is_closed.clone(), seat.panel.clone());
        std::thread::spawn(move || tap::listen(reports, &for_tap, move || _ = began.send(())));
        beginning.recv().map_err(|_| Reason::PrerequisiteMissing.because(PERMISSIONS[2].remedy()))?;
        std::thread::spawn(move || {
            let mut witness = InputClassifier::default();
            for report in reported {
                if pass_on(report, &mut witness, &panel, &*tell).is_err() {
                    tell(SeatEvent::InputMonitoringLost);
                }
            }
            if !is_closed.load(Ordering::Relaxed) {
                tell(SeatEvent::DisplayLost);
            }
        });
        Ok(seat)
    }
}

fn pass_on(
    report: Report,
    witness: &mut InputClassifier,
    panel: &Panel,
    tell: &dyn Fn(SeatEvent),
) -> Result<()> {
    let Report::Input { hand, kind, at, completes_stop_shortcut } = report else {
        return Err(Reason::CaptureLost.into());
    };
    let place = || Displays::now().map(|displays| displays.space.point(at.x, at.y));
    let heard = match kind {
        // A Stop must not depend on the layout.
        CGEventType::KeyDown => RawInputEvent::Key {
            surface: layout().ok().and_then(|it| it.active).map_or(0, |key| key.handle),
            completes_stop_shortcut,
        },
        CGEventType::LeftMouseDown | CGEventType::RightMouseDown | CGEventType::OtherMouseDown => {
            let (at, layout) = (place()?, layout()?);
            let pressed = layout.surface_at(at).map_or(0, |it| it.handle);
            // A sheet's controls are in its parent's tree, so a click on it is a click in the parent.
            let parent =
                layout.windows.iter().find(|it| it.surface.handle == pressed).and_then(|it| it.parent);
            RawInputEvent::Button {
                surface: parent.map_or(pressed, |key| key.handle),
                at,
                is_primary: kind == CGEventType::LeftMouseDown,
            }
        }
        CGEventType::LeftMouseUp => RawInputEvent::ButtonUp,
        CGEventType::LeftMouseDragged => RawInputEvent::Motion(place()?),
        _ => RawInputEvent::Other,
    };
    witness.classify(hand, heard, panel.surface(), tell).map_or(Ok(()), |corner| panel.move_to(corner))
}

impl Drop for MacSeat {
    fn drop(&mut self) {
        self.is_closed.store(true, Ordering::Relaxed);
    }
}

impl Seat for MacSeat {
    fn instance(&self) -> &str {
        &self.instance
    }

    fn topology(&self) -> Result<Topology> {
        Displays::now().map(|displays| displays.topology())
    }

    fn is_locked(&self) -> Result<bool> {
        Ok(login::is_locked())
    }

    fn held_input(&self) -> Result<HeldInput> {
        const CAPS_LOCK: u16 = 57;
        let hardware = CGEventSourceStateID::HIDSystemState;
        let key = (0..128).any(|code| code != CAPS_LOCK && CGEventSource::key_state(hardware, code));
        let button = (0..3).any(|number| CGEventSource::button_state(hardware, CGMouseButton(number)));
        // Handrail sends no input here, so another program's is nothing that it could be blamed for, or release.
        Ok(HeldInput { person: key || button, synthetic: false })
    }

    fn panel(&self) -> u64 {
        self.panel.number
    }

    fn show_panel(&self, frame: &Frame) -> Result<()> {
        self.panel.show(frame)
    }

    fn stack_panel(&self, on_top: bool) -> Result<()> {
        on_top.then(|| self.panel.raise());
        Ok(())
    }
}
