use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use handrail_contract::Reason;
use handrail_desktop::{
    Frame, HeldInput, InputClassifier, InputSource, KeyCode, Result, Seat, SeatEvent, Topology,
};
use parking_lot::Mutex;
use windows::Win32::Foundation::{LPARAM, WPARAM};
use windows::Win32::UI::WindowsAndMessaging::*;

use super::hooks::{CHECK_MS, Hooks, Report};
use super::input::is_down;
use super::panel::Panel;
use super::{layout, login, lost};

pub struct WindowsSeat {
    panel: Panel,
    /// The one that has the hooks and the panel.
    thread: u32,
    instance: String,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    /// Keys and buttons whose latest press was injected. Windows keeps no state apart for them.
    injected: Mutex<HashSet<KeyCode>>,
    is_closed: AtomicBool,
}

impl WindowsSeat {
    pub fn open(fresh_name: &str, tell: Box<dyn Fn(SeatEvent) + Send>) -> Result<Self> {
        let (instance, shared) = (login::instance(fresh_name)?, Arc::new(Shared::default()));
        let ((reports, reported), (began, beginning)) = (mpsc::channel(), mpsc::channel());
        std::thread::spawn(move || {
            match Hooks::set(reports).and_then(|hooks| Ok((hooks, Panel::create()?))) {
                Ok((hooks, panel)) => _ = began.send(Ok(panel)).map(|()| take_messages(hooks)),
                Err(error) => _ = began.send(Err(lost(error))),
            }
        });
        let panel = beginning.recv().map_err(|_| Reason::IndicatorLost)??;
        let for_thread = shared.clone();
        std::thread::spawn(move || for_thread.pass_on(&reported, panel, &*tell));
        Ok(Self { panel, thread: panel.0.thread_and_process().0, instance, shared })
    }
}

fn take_messages(mut hooks: Hooks) {
    let mut message = MSG::default();
    // SAFETY: they use only this message. The timer goes with the thread.
    unsafe {
        SetTimer(None, 0, CHECK_MS, None);
        while GetMessageW(&mut message, None, 0, 0).0 > 0
            && (message.message != WM_TIMER || hooks.check().is_ok())
        {
            DispatchMessageW(&message);
        }
    }
}

impl Shared {
    /// Ends when the hooks' thread has.
    fn pass_on(&self, reported: &mpsc::Receiver<Report>, panel: Panel, tell: &dyn Fn(SeatEvent)) {
        let mut witness = InputClassifier::default();
        for report in reported.iter().take_while(|_| !self.is_closed.load(Ordering::Relaxed)) {
            match report {
                Report::Input(hand, heard, pressed) => {
                    let mut injected = self.injected.lock();
                    pressed.map(|code| {
                        if hand == InputSource::Person {
                            injected.remove(&code)
                        } else {
                            injected.insert(code)
                        }
                    });
                    drop(injected);
                    let shown = panel.0.is_shown().then(|| panel.0.surface());
                    // A panel that cannot be moved stays where it is.
                    let _ = witness.classify(hand, heard, shown, tell).map(|corner| panel.move_to(corner));
                }
                Report::InputMonitoringLost => tell(SeatEvent::InputMonitoringLost),
                Report::PanelLost => tell(SeatEvent::PanelLost),
            }
        }
        if !self.is_closed.load(Ordering::Relaxed) {
            tell(SeatEvent::DisplayLost);
        }
    }
}

impl Drop for WindowsSeat {
    fn drop(&mut self) {
        self.shared.is_closed.store(true, Ordering::Relaxed);
        // SAFETY: this message holds no pointer.
        let _ = unsafe { PostThreadMessageW(self.thread, WM_QUIT, WPARAM(0), LPARAM(0)) };
    }
}

impl Seat for WindowsSeat {
    fn instance(&self) -> &str {
        &self.instance
    }

    fn topology(&self) -> Result<Topology> {
        layout::topology()
    }

    fn is_locked(&self) -> Result<bool> {
        Ok(login::is_locked())
    }

    /// What was down before the hooks were set counts as the person's.
    fn held_input(&self) -> Result<HeldInput> {
        // Not the codes for either Shift, Ctrl or Alt, nor those of input methods, some of which stay down for good.
        let codes = (0x01..=0x0d)
            .chain([0x14, 0x1b])
            .chain(0x20..=0x87)
            .chain(0xa0..=0xa5)
            .chain(0xba..=0xdf)
            .chain([0xe2]);
        let (down, injected): (Vec<_>, _) =
            (codes.filter(|code| is_down(*code)).collect(), self.shared.injected.lock());
        let any = |is_injected| down.iter().any(|code| injected.contains(code) == is_injected);
        Ok(HeldInput { person: any(false), synthetic: any(true) })
    }

    fn panel(&self) -> u64 {
        self.panel.0.0
    }

    fn show_panel(&self, frame: &Frame) -> Result<()> {
        self.panel.show(frame)
    }

    fn stack_panel(&self, on_top: bool) -> Result<()> {
        if on_top && self.panel.0.is_shown() { self.panel.raise() } else { Ok(()) }
    }
}
