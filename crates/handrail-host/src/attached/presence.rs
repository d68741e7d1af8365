//! What the person does at the screen, turned into events for the rules.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use handrail_contract::Reason;
use handrail_core::{ClickSource, ProcessIdentity, Rules, SessionId, Time};
use handrail_desktop::{Layout, Point, Rect, Screen, SeatEvent, WindowKey};
use handrail_indicator::{HitArea, Requester};
use handrail_os::threads;
use parking_lot::Mutex;

use crate::coordinator::Coordinator;
use crate::guardian::GuardianEvent;
use crate::processes;

/// How long after a click on the panel input still belongs to that click: the button comes up, and the hand leaves the mouse.
const PANEL_CLICK_GRACE: Duration = Duration::from_secs(1);
/// How long a control stays outlined, if the person presses nothing. Its window may move meanwhile.
const OUTLINE_TIME: Duration = Duration::from_secs(30);
/// How long a click lasts, at most.
const CLICK_TIME: Duration = Duration::from_millis(300);
/// A refusal in the system's dialog that comes this soon, with no input from the person, is the dialog's failure to open.
const DIALOG_FAILURE_TIME: Duration = Duration::from_secs(10);

/// Returns where a click on the panel came from.
pub(super) fn click_source(by_person: bool, has_uncertain_clicks: bool) -> ClickSource {
    if by_person {
        ClickSource::Person
    } else if has_uncertain_clicks {
        ClickSource::Uncertain
    } else {
        ClickSource::Synthetic
    }
}

/// Receives the attached display's events, passes them on to the rules, and remembers the person's recent input.
pub(super) struct Presence {
    coordinator: Arc<Coordinator>,
    /// One for each session on the display. It is locked after the rules, never before them.
    requesters: Mutex<Vec<Requester>>,
    guardian_process: Mutex<Option<ProcessIdentity>>,
    /// The panel's buttons as they show now.
    buttons: Mutex<Vec<HitArea>>,
    /// Windows or monitors have changed since the panel was last looked after.
    has_changed: AtomicBool,
    /// Set once the display is connected to, which may already bring events.
    screen: OnceLock<Arc<dyn Screen>>,
    /// A click that does not come from a physical device may still be the person's, as through VNC or on Wayland.
    pub has_uncertain_clicks: bool,
    /// The processes that any session has been told to keep away from.
    off_limits_pids: Mutex<Vec<u32>>,
    /// The area of the control that was last left to the person, and when that was.
    outline: Mutex<Option<(Rect, Instant)>>,
    /// When the system's screen-sharing dialog was asked for.
    dialog_opened: OnceLock<Instant>,
    is_finding_active_window: AtomicBool,
    last_panel_click: Mutex<Option<Instant>>,
    last_input: Mutex<Option<Instant>>,
    /// When the person last pressed a key or clicked in each window.
    last_presses: Mutex<HashMap<WindowKey, Instant>>,
}

impl Presence {
    /// Makes a receiver for a display that has no sessions yet.
    pub fn new(coordinator: Arc<Coordinator>, has_uncertain_clicks: bool) -> Self {
        Self {
            coordinator,
            requesters: Mutex::default(),
            guardian_process: Mutex::default(),
            buttons: Mutex::default(),
            has_changed: AtomicBool::new(true),
            screen: OnceLock::new(),
            has_uncertain_clicks,
            off_limits_pids: Mutex::default(),
            outline: Mutex::default(),
            dialog_opened: OnceLock::new(),
            is_finding_active_window: AtomicBool::new(false),
            last_panel_click: Mutex::default(),
            last_input: Mutex::default(),
            last_presses: Mutex::default(),
        }
    }

    /// Supplies the screen, on which the window of a press is looked up.
    pub fn set_screen(&self, screen: Arc<dyn Screen>) {
        self.screen.get_or_init(|| screen);
    }

    /// Replaces the buttons that clicks on the panel are matched against.
    pub fn set_buttons(&self, buttons: Vec<HitArea>) {
        *self.buttons.lock() = buttons;
    }

    /// Adds a session to those that the display's events apply to.
    pub fn add_requester(&self, requester: Requester, off_limits_pids: &[u32]) {
        self.requesters.lock().push(requester);
        self.off_limits_pids.lock().extend(off_limits_pids);
    }

    /// Removes a session from those that the display's events apply to, and returns who had asked for it.
    pub fn remove_requester(&self, id: &SessionId) -> Option<Requester> {
        self.requesters.lock().extract_if(.., |requester| requester.session == *id).next()
    }

    /// Returns the processes that any session has been told to keep away from.
    pub fn off_limits_pids(&self) -> Vec<u32> {
        self.off_limits_pids.lock().clone()
    }

    /// Records the control that a session has been refused, for the panel to name and outline.
    pub fn point_out(&self, id: &SessionId, name: &str, area: Option<Rect>) {
        if let Some(requester) = self.requesters.lock().iter_mut().find(|requester| requester.session == *id)
        {
            requester.refused_control = name.into();
        }
        *self.outline.lock() = area.map(|area| (area, Instant::now()));
    }

    /// Returns the area to outline, if there still is one.
    pub fn outline(&self) -> Option<Rect> {
        self.outline.lock().filter(|(_, since)| since.elapsed() < OUTLINE_TIME).map(|(area, _)| area)
    }

    /// Records that the system's screen-sharing dialog has been asked for.
    pub fn note_dialog_opened(&self) {
        self.dialog_opened.get_or_init(Instant::now);
    }

    /// Whether the system's dialog has ended before the person can have answered it.
    ///
    /// KDE's portal reports a dialog that it cannot load as one that was cancelled.
    fn has_dialog_failed(&self) -> bool {
        let Some(opened) = self.dialog_opened.get() else { return false };
        // The click that allowed viewing ends a moment after the dialog is asked for.
        let has_had_input = self.last_input.lock().is_some_and(|input| input > *opened + CLICK_TIME);
        opened.elapsed() < DIALOG_FAILURE_TIME && !has_had_input
    }

    /// Returns who has asked for each of the display's sessions, oldest first.
    pub fn requesters(&self) -> Vec<Requester> {
        self.requesters.lock().clone()
    }

    /// Returns the ids of the display's sessions.
    pub fn sessions(&self) -> Vec<SessionId> {
        self.requesters.lock().iter().map(|requester| requester.session.clone()).collect()
    }

    /// Returns the identity of the latest guardian process.
    pub fn guardian_process(&self) -> Option<ProcessIdentity> {
        self.guardian_process.lock().clone()
    }

    /// Returns whether windows or monitors have changed since this was last asked.
    pub fn take_has_changed(&self) -> bool {
        self.has_changed.swap(false, Ordering::Relaxed)
    }

    /// Whether the person has given any input in the last `period`.
    pub fn was_active_within(&self, period: Duration) -> bool {
        self.last_input.lock().is_some_and(|last| last.elapsed() < period)
    }

    /// Whether the person has pressed a key or clicked in this window since that moment.
    pub fn has_pressed_in(&self, window: WindowKey, since: Instant) -> bool {
        self.last_presses.lock().get(&window).is_some_and(|pressed| *pressed > since)
    }

    /// Pauses every session on the display.
    pub fn pause_all(&self, reason: Reason) {
        self.for_each_session(|rules, _, id| rules.handle_pause(id, reason));
    }

    /// Handles an event from the display's guardian.
    pub fn on_guardian_event(self: &Arc<Self>, event: GuardianEvent) {
        match event {
            GuardianEvent::Started(pid) => {
                let Some(process) = processes::identify(pid) else { return };
                *self.guardian_process.lock() = Some(process.clone());
                self.for_each_session(|rules, _, id| rules.handle_process_started(id, process.clone()));
                // Recovery must be able to find a guardian before it is given a job.
                self.coordinator.wait_briefly_for_save();
            }
            GuardianEvent::PersonActive => {
                self.on_seat_event(SeatEvent::PersonActive);
                self.count_as_press_in_active_window();
            }
            GuardianEvent::Lost => self.for_each_session(|rules, _, id| rules.handle_guardian_replaced(id)),
        }
    }

    /// Handles an event from the seat.
    pub fn on_seat_event(&self, event: SeatEvent) {
        match event {
            SeatEvent::PersonActive => {
                *self.last_input.lock() = Some(Instant::now());
                self.coordinator.decide(|rules, _| rules.handle_user_input(None));
            }
            SeatEvent::PersonPressed { surface } => {
                self.outline.lock().take();
                self.on_press(|layout| Some(layout.owner_of(surface)?.key))
            }
            SeatEvent::StopShortcut => self.coordinator.decide(Rules::handle_stop_all),
            SeatEvent::PressedOverPanel { at } => self.on_panel_click(at, ClickSource::Grabbed),
            SeatEvent::PanelClicked { at, by_person } => {
                *self.last_panel_click.lock() = Some(Instant::now());
                self.on_panel_click(at, click_source(by_person, self.has_uncertain_clicks));
            }
            // Set under the rules' lock, so that the upkeep thread cannot miss it between its check and its wait.
            SeatEvent::Changed => {
                self.coordinator.decide(|_, _| self.has_changed.store(true, Ordering::Relaxed))
            }
            SeatEvent::InputMonitoringLost => self.pause_all(Reason::CaptureLost),
            SeatEvent::SystemAllowed => self.for_each_session(Rules::handle_system_dialog_allowed),
            SeatEvent::SystemEnded(Reason::UserStopped) => {
                self.for_each_session(|rules, _, id| rules.handle_final_stop(id, Reason::UserStopped))
            }
            SeatEvent::SystemEnded(Reason::ConsentDenied) if self.has_dialog_failed() => {
                tracing::warn!("the system's screen-sharing dialog closed with no input from the person");
                self.for_each_session(|rules, _, id| rules.handle_end(id, Reason::PrerequisiteMissing))
            }
            SeatEvent::SystemEnded(reason) => {
                self.for_each_session(|rules, _, id| rules.handle_end(id, reason))
            }
            SeatEvent::PanelHidden => self.pause_all(Reason::IndicatorLost),
            SeatEvent::PanelLost => {
                self.for_each_session(|rules, _, id| rules.handle_end(id, Reason::IndicatorLost))
            }
            SeatEvent::DisplayLost => self.for_each_session(|rules, _, id| rules.handle_display_lost(id)),
        }
    }

    /// Tells the rules of one event for each session on the display, under one lock.
    fn for_each_session(&self, event: impl Fn(&mut Rules, Time, &SessionId)) {
        self.coordinator.decide(|rules, now| {
            for id in self.sessions() {
                event(rules, now, &id);
            }
        });
    }

    /// Counts input whose target the display server hides as a press in the window that has the focus.
    fn count_as_press_in_active_window(self: &Arc<Self>) {
        let follows_panel_click =
            self.last_panel_click.lock().is_some_and(|click| click.elapsed() < PANEL_CLICK_GRACE);
        if follows_panel_click || self.is_finding_active_window.swap(true, Ordering::Relaxed) {
            return;
        }
        let presence = self.clone();
        // Listing windows can be slow, and the guardian's answers must not wait behind it.
        let find_window = move || {
            threads::abort_on_panic(|| presence.on_press(|layout| layout.active));
            presence.is_finding_active_window.store(false, Ordering::Relaxed);
        };
        if let Err((find_window, _)) = threads::try_spawn(find_window) {
            find_window();
        }
    }

    /// Records the person's key press or click, in the window that `find_window` picks.
    fn on_press(&self, find_window: impl FnOnce(&Layout) -> Option<WindowKey>) {
        let pressed = Instant::now();
        let Some(screen) = self.screen.get() else { return };
        // The upkeep thread pauses the sessions of a display that does not answer.
        let Ok(layout) = screen.layout() else { return };
        let Some(window) = find_window(&layout) else { return };
        let mut presses = self.last_presses.lock();
        presses.retain(|key, _| layout.window(*key).is_some());
        presses.insert(window, pressed);
        drop(presses);
        self.coordinator.decide(|rules, _| rules.handle_user_input(Some(window.handle)));
    }

    /// Passes a click on to the rules, if it is on one of the panel's buttons.
    fn on_panel_click(&self, at: Point, source: ClickSource) {
        let hit = self.buttons.lock().iter().find(|hit| hit.area.contains(at)).cloned();
        if let Some(HitArea { session, button, .. }) = hit {
            self.coordinator.decide(|rules, now| rules.handle_panel_click(now, &session, &button, source));
        }
    }
}
