//! What a test can do in the role of the person at the screen.

use std::sync::Arc;

use handrail_contract::{Button, Key, Reason};
use handrail_desktop::{Monitor, Point, SeatEvent, WindowKey};

use crate::application;
use crate::event::Event;
use crate::shared::Shared;
use crate::state::{PANEL_HANDLE, Queued, SharingDialog};

/// The person at a fake desktop. The seat's listener has handled each action by the time that its method returns.
///
/// Where the capabilities say that input is not identified, only the guardian detects the person, a moment later.
/// There is then no Stop shortcut, and no click on the panel is known to be theirs.
pub struct Person {
    shared: Arc<Shared>,
}

impl Person {
    /// Creates the person at this desktop.
    pub(crate) fn new(shared: Arc<Shared>) -> Self {
        Self { shared }
    }

    /// Moves the pointer.
    pub fn move_pointer(&self, to: Point) {
        self.shared.update(|state| state.pointer = to);
        self.report_input(None);
    }

    /// Presses and releases a key in a window. It does not change which window is active.
    pub fn press_key(&self, window: WindowKey, key: Key) {
        let event = Event::Key { key, modifiers: Vec::new() };
        self.shared.update(|state| application::send(state, window, true, Queued::Event(event)));
        self.report_input(Some(SeatEvent::PersonPressed { surface: window.handle }));
    }

    /// Clicks the left button at a point on the screen.
    pub fn click(&self, at: Point) {
        let surface = self.shared.update(|state| {
            state.pointer = at;
            let surface = state.layout().surface_at(at);
            application::send_button_down(state, Button::Left, Vec::new(), true);
            application::send_button_up(state, Button::Left, true);
            surface
        });
        match surface {
            Some(panel) if panel.handle == PANEL_HANDLE => {
                self.click_panel(Point { x: at.x - panel.frame.x, y: at.y - panel.frame.y });
            }
            _ => {
                self.report_input(surface.map(|surface| SeatEvent::PersonPressed { surface: surface.handle }))
            }
        }
    }

    /// Presses the Stop shortcut.
    pub fn press_stop_shortcut(&self) {
        if self.is_identified() {
            self.shared.emit(SeatEvent::StopShortcut);
        }
        self.report_input(None);
    }

    /// Clicks the panel, at a point measured from its top left corner.
    pub fn click_panel(&self, at: Point) {
        self.report_input(None);
        self.shared.emit(SeatEvent::PanelClicked { at, by_person: self.is_identified() });
    }

    /// Has a program click the panel, at a point measured from its top left corner.
    pub fn click_panel_synthetically(&self, at: Point) {
        self.shared.emit(SeatEvent::PanelClicked { at, by_person: false });
    }

    /// Locks or unlocks the screen.
    pub fn set_locked(&self, is_locked: bool) {
        self.shared.update(|state| state.is_locked = is_locked);
        self.shared.emit(SeatEvent::Changed);
    }

    /// Replaces the monitors. The primary one comes first.
    pub fn set_monitors(&self, monitors: Vec<Monitor>) {
        self.shared.update(|state| state.topology.monitors = monitors);
        self.shared.emit(SeatEvent::Changed);
    }

    /// Answers the system's screen-sharing dialog, which must be open: wait for [`SharingDialog::Open`] first.
    pub fn answer_sharing_dialog(&self, allow: bool) {
        let (answer, event) = if allow {
            (SharingDialog::Allowed, SeatEvent::SystemAllowed)
        } else {
            (SharingDialog::Denied, SeatEvent::SystemEnded(Reason::ConsentDenied))
        };
        let before = self.shared.update(|state| std::mem::replace(&mut state.sharing_dialog, answer));
        assert_eq!(before, SharingDialog::Open, "the sharing dialog is not open");
        self.shared.emit(event);
    }

    /// Whether the display tells the person's input from a program's.
    fn is_identified(&self) -> bool {
        self.shared.lock().capabilities.identifies_input
    }

    /// Reports input to the seat, followed by its `detail`, or only to the guardian where input is not identified.
    fn report_input(&self, detail: Option<SeatEvent>) {
        if !self.is_identified() {
            let listener = self.shared.person_listener.lock().clone();
            if let Some(listener) = listener {
                // On a thread, because a frozen guardian blocks it.
                std::thread::spawn(move || listener());
            }
            return;
        }
        self.shared.emit(SeatEvent::PersonActive);
        if let Some(detail) = detail {
            self.shared.emit(detail);
        }
    }
}
