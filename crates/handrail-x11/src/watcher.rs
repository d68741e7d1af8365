//! Follows the server's events on a connection of its own, so that callers can wait for them.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use handrail_desktop::{Deadline, DisplayAddress, DrainStatus, Rect, Result, WindowKey};
use parking_lot::{Condvar, Mutex};
use x11rb::connection::Connection as _;
use x11rb::protocol::Event;
use x11rb::protocol::damage::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{
    ChangeWindowAttributesAux, ClientMessageEvent, ConnectionExt as _, CreateWindowAux, EventMask, Window,
};

use crate::display::{Display, HangUp, OrLost, lost, reply, reply_if_there, words};

/// A blinking caret damages about 3×18 pixels for ever, and must not keep the screen from settling.
const CARET_WIDTH: u16 = 6;
const CARET_HEIGHT: u16 = 64;
const DRAWINGS_KEPT: usize = 64;
const PONGS_KEPT: usize = 64;

struct Seen {
    revision: u64,
    /// Rises when a window is hidden or destroyed.
    departures: u64,
    drawn: VecDeque<(Instant, Rect)>,
    pongs: VecDeque<u32>,
    manager_answers: u64,
    lost: bool,
}

struct Shared {
    seen: Mutex<Seen>,
    changed: Condvar,
}

pub(crate) struct Watcher {
    shared: Arc<Shared>,
    /// Never shown. The window manager's answers are written on it.
    mailbox: Window,
    manager_questions: Mutex<u64>,
    pings: AtomicU32,
    /// Set once the window manager is known to answer them.
    manager_answers: OnceLock<()>,
    _thread: HangUp,
}

impl Watcher {
    pub fn start(address: &DisplayAddress, follow_drawing: bool) -> Result<Self> {
        let display = Display::connect(address, None)?;
        let _thread = display.hang_up_when_dropped()?;
        let (x, root) = (&display.x, display.root);
        // GTK answers a ping to those who watch the root's children, and Qt to those who watch the root.
        let on_root =
            EventMask::SUBSTRUCTURE_NOTIFY | EventMask::STRUCTURE_NOTIFY | EventMask::PROPERTY_CHANGE;
        x.change_window_attributes(root, &ChangeWindowAttributesAux::new().event_mask(on_root)).or_lost()?;
        let mailbox =
            display.create_helper(&CreateWindowAux::new().event_mask(EventMask::PROPERTY_CHANGE))?;
        if follow_drawing {
            reply(x.damage_query_version(1, 1))?;
            x.damage_create(x.generate_id().or_lost()?, root, damage::ReportLevel::BOUNDING_BOX).or_lost()?;
        }
        reply(x.get_input_focus())?;

        let seen = Seen {
            revision: 0,
            departures: 0,
            drawn: VecDeque::new(),
            pongs: VecDeque::new(),
            manager_answers: 0,
            lost: false,
        };
        let shared = Arc::new(Shared { seen: Mutex::new(seen), changed: Condvar::new() });
        let for_thread = shared.clone();
        std::thread::spawn(move || follow(&display, mailbox, &for_thread));
        Ok(Self {
            shared,
            mailbox,
            manager_questions: Mutex::new(0),
            pings: AtomicU32::new(0),
            manager_answers: OnceLock::new(),
            _thread,
        })
    }

    pub fn revision(&self) -> u64 {
        self.shared.seen.lock().revision
    }

    pub fn drawn_since(&self, since: Instant) -> Vec<(Instant, Rect)> {
        self.shared.seen.lock().drawn.iter().filter(|(at, _)| *at > since).copied().collect()
    }

    pub fn wait_for_change(&self, revision: u64, deadline: &Deadline) -> Result<bool> {
        self.wait(deadline, |seen| seen.revision > revision)
    }

    /// The window manager comes first because it holds clicks and replays them, and again last because the
    /// application may have opened a window.
    pub fn drain(
        &self,
        display: &Display,
        window: Option<WindowKey>,
        deadline: &Deadline,
    ) -> Result<DrainStatus> {
        display.discard_events();
        if !self.ask_manager(display, deadline)? {
            return Ok(DrainStatus::Pending);
        }
        let Some(window) = window else { return Ok(DrainStatus::Handled) };
        let drain = self.ping(display, window.handle as Window, deadline)?;
        Ok(if drain == DrainStatus::Handled && !self.ask_manager(display, deadline)? {
            DrainStatus::Pending
        } else {
            drain
        })
    }

    /// Window managers answer this question in order with their other events, and it changes nothing.
    fn ask_manager(&self, display: &Display, deadline: &Deadline) -> Result<bool> {
        if self.manager_answers.get().is_none() {
            let supported = words(display.property(display.root, display.atoms._NET_SUPPORTED))?;
            if !supported.contains(&display.atoms._NET_REQUEST_FRAME_EXTENTS) {
                return Ok(true);
            }
            self.manager_answers.get_or_init(|| ());
        }
        let asked = {
            let mut questions = self.manager_questions.lock();
            display.tell_window_manager(self.mailbox, display.atoms._NET_REQUEST_FRAME_EXTENTS, [0; 5])?;
            *questions += 1;
            *questions
        };
        self.wait(deadline, |seen| seen.manager_answers >= asked)
    }

    fn ping(&self, display: &Display, window: Window, deadline: &Deadline) -> Result<DrainStatus> {
        let atoms = &display.atoms;
        let mut departures = self.shared.seen.lock().departures;
        let is_gone = || Ok(reply_if_there(display.x.get_geometry(window))?.is_none());
        if !words(display.property(window, atoms.WM_PROTOCOLS))?.contains(&atoms._NET_WM_PING) {
            return is_gone().map(|gone| if gone { DrainStatus::Handled } else { DrainStatus::Unsupported });
        }
        // Every client sees every pong, so the stamp starts from a number that is this connection's alone.
        let count = self.pings.fetch_add(1, Ordering::Relaxed) & display.x.setup().resource_id_mask;
        let stamp = display.x.setup().resource_id_base | count;
        let ping = ClientMessageEvent::new(
            32,
            window,
            atoms.WM_PROTOCOLS,
            [atoms._NET_WM_PING, stamp, window, 0, 0],
        );
        display.x.send_event(false, window, EventMask::NO_EVENT, ping).or_lost()?;
        display.x.flush().or_lost()?;
        while self.wait(deadline, |seen| seen.pongs.contains(&stamp) || seen.departures > departures)? {
            let answered = {
                let seen = self.shared.seen.lock();
                departures = seen.departures;
                seen.pongs.contains(&stamp)
            };
            if answered || is_gone()? {
                return Ok(DrainStatus::Handled);
            }
        }
        Ok(DrainStatus::Pending)
    }

    fn wait(&self, deadline: &Deadline, done: impl Fn(&Seen) -> bool) -> Result<bool> {
        let mut seen = self.shared.seen.lock();
        while !done(&seen) {
            if seen.lost {
                return Err(lost());
            }
            let Some(time) = deadline.next_wait() else { return Ok(false) };
            self.shared.changed.wait_for(&mut seen, time);
        }
        Ok(true)
    }
}

fn follow(display: &Display, mailbox: Window, shared: &Shared) {
    while let Ok(event) = display.x.wait_for_event() {
        if let Event::DamageNotify(drawn) = &event {
            let _ = display.x.damage_subtract(drawn.damage, x11rb::NONE, x11rb::NONE);
            let _ = display.x.flush();
        }
        let mut seen = shared.seen.lock();
        match event {
            Event::ClientMessage(message) => {
                let [protocol, stamp, ..] = message.data.as_data32();
                if protocol == display.atoms._NET_WM_PING {
                    seen.pongs.truncate(PONGS_KEPT);
                    seen.pongs.push_front(stamp);
                }
            }
            Event::PropertyNotify(changed) if changed.window == mailbox => {
                seen.manager_answers += u64::from(changed.atom == display.atoms._NET_FRAME_EXTENTS);
            }
            Event::DamageNotify(drawn) => {
                seen.revision += 1;
                if drawn.area.width > CARET_WIDTH || drawn.area.height > CARET_HEIGHT {
                    let area = Rect::new(
                        drawn.area.x.into(),
                        drawn.area.y.into(),
                        drawn.area.width.into(),
                        drawn.area.height.into(),
                    );
                    if seen.drawn.len() == DRAWINGS_KEPT {
                        seen.drawn.pop_front();
                    }
                    seen.drawn.push_back((Instant::now(), area));
                }
            }
            Event::UnmapNotify(_) | Event::DestroyNotify(_) => {
                seen.revision += 1;
                seen.departures += 1;
            }
            _ => seen.revision += 1,
        }
        shared.changed.notify_all();
    }
    shared.seen.lock().lost = true;
    shared.changed.notify_all();
}
