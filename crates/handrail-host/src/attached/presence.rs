//! What the person does at the screen, turned into events for the rules.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use handrail_contract::{Reason, SessionState};
use handrail_core::{ConsentAnswer, ProcessIdentity, Rules, SessionId};
use handrail_desktop::{Layout, Monitor, Point, Screen, SeatEvent, Secrets, WindowKey};
use parking_lot::Mutex;

use super::cards::Press;
use super::draw::Hit;
use crate::coordinator::Coordinator;
use crate::guardian::GuardianEvent;
use crate::processes;

/// Programs that only pass a command on, and so do not say who is asking.
const GO_BETWEENS: &[&str] = &[
    "handrail",
    "sh",
    "bash",
    "dash",
    "zsh",
    "fish",
    "env",
    "sudo",
    "timeout",
    "login",
    "cmd",
    "powershell",
    "pwsh",
];

/// After a click on the panel, the button still comes up and the hand leaves the mouse.
const CLICK_AFTERMATH: Duration = Duration::from_secs(1);

/// One session on the display.
pub(crate) struct Member {
    pub session: SessionId,
    /// From the kernel, not from the client's own word.
    pub asker: String,
    pub purpose: String,
    /// The monitors that it may see. Before consent, those ticked in the prompt.
    pub monitors: Mutex<Vec<Monitor>>,
    /// The person has allowed viewing, and the system's own dialog is still to be answered.
    pub awaits_system: AtomicBool,
}

impl Member {
    pub fn new(
        session: SessionId,
        token: Option<&str>,
        programs: &[(u32, String)],
        purpose: &str,
        monitors: Vec<Monitor>,
    ) -> Self {
        let asker = programs.iter().skip(1).find(|(_, name)| !GO_BETWEENS.contains(&&**name));
        let asker = token.or(asker.map(|(_, name)| &**name)).unwrap_or("A program").into();
        Self {
            session,
            asker,
            purpose: purpose.into(),
            monitors: Mutex::new(monitors),
            awaits_system: AtomicBool::new(false),
        }
    }
}

pub(crate) struct Presence {
    pub coordinator: Arc<Coordinator>,
    /// Taken after the governor's lock, never before it.
    pub members: Mutex<Vec<Arc<Member>>>,
    pub guardian: Mutex<Option<ProcessIdentity>>,
    /// The panel's buttons as they show now.
    pub hits: Mutex<Vec<Hit>>,
    /// The panel or the screen needs another look.
    pub has_changed: AtomicBool,
    /// Set once the display is connected to, which may already bring events.
    pub sees: OnceLock<(Arc<dyn Screen>, Secrets)>,
    trust_xtest: bool,
    last_panel_click: Mutex<Option<Instant>>,
    is_blaming: AtomicBool,
    last_input: Mutex<Option<Instant>>,
    last_presses: Mutex<HashMap<WindowKey, Instant>>,
}

impl Presence {
    pub fn new(coordinator: Arc<Coordinator>, trust_xtest: bool) -> Self {
        Self {
            coordinator,
            members: Mutex::default(),
            guardian: Mutex::default(),
            hits: Mutex::default(),
            has_changed: AtomicBool::new(true),
            sees: OnceLock::new(),
            trust_xtest,
            last_panel_click: Mutex::default(),
            is_blaming: AtomicBool::new(false),
            last_input: Mutex::default(),
            last_presses: Mutex::default(),
        }
    }

    pub fn sessions(&self) -> Vec<SessionId> {
        self.members.lock().iter().map(|member| member.session.clone()).collect()
    }

    pub fn for_all(&self, event: impl Fn(&mut Rules, &SessionId)) {
        self.coordinator.decide(|rules, _| self.sessions().iter().for_each(|id| event(rules, id)));
    }

    pub fn still_for(&self) -> Duration {
        self.last_input.lock().map_or(Duration::MAX, |last| last.elapsed())
    }

    pub fn has_pressed_in(&self, window: WindowKey, since: Instant) -> bool {
        self.last_presses.lock().get(&window).is_some_and(|pressed| *pressed > since)
    }

    pub fn on_guardian(self: &Arc<Self>, event: GuardianEvent) {
        match event {
            GuardianEvent::Started(pid) => {
                let Some(process) = processes::identify(pid) else { return };
                *self.guardian.lock() = Some(process.clone());
                self.for_all(|rules, id| rules.handle_process_started(id, process.clone()));
            }
            GuardianEvent::PersonActive => {
                self.on_seat(SeatEvent::PersonActive);
                self.blame_active_window();
            }
            GuardianEvent::Lost => self.for_all(Rules::handle_guardian_replaced),
        }
    }

    pub fn on_seat(&self, event: SeatEvent) {
        match event {
            SeatEvent::PersonActive => {
                *self.last_input.lock() = Some(Instant::now());
                self.coordinator.decide(|rules, _| rules.handle_user_input(None));
            }
            SeatEvent::PersonPressed { surface } => {
                self.on_press(|layout| Some(layout.owner_of(surface)?.key))
            }
            SeatEvent::StopShortcut => self.coordinator.decide(Rules::handle_owner_stop_of_all),
            SeatEvent::PressedOverPanel { at } => self.on_click(at, |press| press == Press::Stop),
            SeatEvent::PanelClicked { at, by_person } => {
                *self.last_panel_click.lock() = Some(Instant::now());
                let is_trusted = self.trust_xtest || self.secrets().input;
                let is_person = by_person || (is_trusted && !self.is_sending());
                self.on_click(at, |press| is_person || !press.grants());
            }
            SeatEvent::Changed => self.look_again(),
            SeatEvent::InputMonitoringLost => {
                self.for_all(|rules, id| rules.handle_pause(id, Reason::CaptureLost))
            }
            SeatEvent::SystemAllowed => self.coordinator.decide(|rules, now| {
                self.sessions()
                    .iter()
                    .for_each(|id| rules.handle_answer(now, id, ConsentAnswer::AllowViewing));
            }),
            SeatEvent::SystemEnded(Reason::UserStopped) => {
                self.for_all(|rules, id| rules.handle_final_stop(id, Reason::UserStopped))
            }
            SeatEvent::SystemEnded(reason) => self.for_all(|rules, id| rules.handle_end(id, reason)),
            SeatEvent::PanelHidden => self.for_all(|rules, id| rules.handle_pause(id, Reason::IndicatorLost)),
            SeatEvent::PanelLost => self.for_all(|rules, id| rules.handle_end(id, Reason::IndicatorLost)),
            SeatEvent::DisplayLost => self.for_all(|rules, id| {
                let is_attended = rules.consent(id).is_some_and(|consent| consent.attended);
                rules.handle_end(id, if is_attended { Reason::IndicatorLost } else { Reason::CaptureLost });
            }),
        }
    }

    fn look_again(&self) {
        self.coordinator.decide(|_, _| self.has_changed.store(true, Ordering::Relaxed));
    }

    /// Where the input went is a secret, so it counts as a press in the window that has the focus.
    fn blame_active_window(self: &Arc<Self>) {
        let follows_click =
            self.last_panel_click.lock().is_some_and(|click| click.elapsed() < CLICK_AFTERMATH);
        if !follows_click && !self.is_blaming.swap(true, Ordering::Relaxed) {
            let presence = self.clone();
            // Listing windows can be slow, and the guardian's answers must not wait behind it.
            std::thread::spawn(move || {
                presence.on_press(|layout| layout.active);
                presence.is_blaming.store(false, Ordering::Relaxed);
            });
        }
    }

    /// Whether a batch of any session here is running.
    pub fn is_sending(&self) -> bool {
        self.coordinator.look(|state| self.sessions().iter().any(|id| state.is_sending(id)))
    }

    fn secrets(&self) -> Secrets {
        self.sees.get().map(|(_, secrets)| *secrets).unwrap_or_default()
    }

    fn on_press(&self, pressed_in: impl FnOnce(&Layout) -> Option<WindowKey>) {
        let pressed = Instant::now();
        let Some(layout) = self.sees.get().and_then(|(screen, _)| screen.layout().ok()) else { return };
        let Some(window) = pressed_in(&layout) else { return };
        let mut presses = self.last_presses.lock();
        presses.retain(|key, _| layout.window(*key).is_some());
        presses.insert(window, pressed);
        drop(presses);
        self.coordinator.decide(|rules, _| rules.handle_user_input(Some(window.handle)));
    }

    fn on_click(&self, at: Point, counts: impl Fn(Press) -> bool) {
        let hit = self.hits.lock().iter().find(|hit| hit.area.contains(at) && counts(hit.press)).cloned();
        let Some(Hit { session, press, monitor, .. }) = hit else { return };
        let member = self.members.lock().iter().find(|member| member.session == session).cloned();
        self.coordinator.decide(|rules, now| match press {
            Press::Stop => rules.handle_final_stop(&session, Reason::UserStopped),
            Press::Pause => rules.handle_pause(&session, Reason::UserPaused),
            Press::ConsentAnswer(ConsentAnswer::AllowViewing) if self.secrets().pixels => {
                let is_asked =
                    rules.record(&session).is_some_and(|it| it.state == SessionState::AwaitingConsent);
                member.inspect(|member| member.awaits_system.store(is_asked, Ordering::Relaxed));
            }
            Press::ConsentAnswer(answer) => rules.handle_answer(now, &session, answer),
            Press::Tick => {
                let is_choosing = rules.record(&session).is_some_and(super::cards::chooses_monitors);
                if let Some((member, monitor)) = member.zip(monitor).filter(|_| is_choosing) {
                    let mut ticked = member.monitors.lock();
                    let was_ticked = ticked.extract_if(.., |other| other.name == monitor.name).count() > 0;
                    ticked.extend((!was_ticked).then_some(monitor));
                }
            }
        });
    }
}
