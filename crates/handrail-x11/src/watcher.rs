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
    ChangeWindowAttributesAux, ClientMessageEvent, ConnectionExt as _, CreateWindowAux, EventMask,
    NotifyDetail, NotifyMode, Rectangle, Window,
};

use crate::display::{
    Atoms, Display, OrDisplayLost, REPLY_TIMEOUT, ShutdownGuard, display_lost, optional_reply, reply,
    reply_words,
};

/// Damage up to this width and [`CARET_HEIGHT`] is ignored.
///
/// A blinking caret damages about 3×18 pixels for ever, and must not keep the screen from settling.
const CARET_WIDTH: u16 = 6;
const CARET_HEIGHT: u16 = 64;
/// How many damaged areas are remembered.
const DAMAGE_KEPT: usize = 64;
/// How many answers to pings are remembered.
const PONGS_KEPT: usize = 64;

/// Whether a watcher also follows what is drawn on the screen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DamageTracking {
    On,
    Off,
}

/// What the events so far have shown.
#[derive(Default)]
struct EventLog {
    /// Rises whenever the screen or its windows may have changed.
    revision: u64,
    /// How many times a window has been hidden or destroyed.
    windows_removed: u64,
    /// The areas that were drawn lately, oldest first, each with its time.
    damage: VecDeque<(Instant, Rect)>,
    /// The stamps of the latest pings that were answered, newest first.
    pongs: VecDeque<u32>,
    /// How many sync requests the window manager has answered.
    syncs_answered: u64,
    /// The window of the keyboard grab that is in force, if it was being watched when the grab began.
    grab_window: Option<Window>,
    /// How many of the watcher's messages to itself have arrived.
    echoes: u32,
    /// The connection has ended.
    is_lost: bool,
}

impl EventLog {
    /// Records one event.
    fn record(&mut self, event: Event, atoms: &Atoms, sync_window: Window) {
        match event {
            Event::ClientMessage(message) if message.type_ == atoms._HANDRAIL_ECHO => self.echoes += 1,
            Event::FocusIn(focus) if focus.mode == NotifyMode::GRAB => {
                if [NotifyDetail::ANCESTOR, NotifyDetail::INFERIOR, NotifyDetail::NONLINEAR]
                    .contains(&focus.detail)
                {
                    self.grab_window = Some(focus.event);
                }
            }
            Event::FocusIn(focus) | Event::FocusOut(focus) => {
                if [NotifyMode::GRAB, NotifyMode::UNGRAB].contains(&focus.mode) {
                    self.grab_window = None;
                }
            }
            Event::ClientMessage(message) => {
                let [protocol, stamp, ..] = message.data.as_data32();
                if protocol == atoms._NET_WM_PING {
                    self.pongs.truncate(PONGS_KEPT);
                    self.pongs.push_front(stamp);
                }
            }
            Event::PropertyNotify(changed) if changed.window == sync_window => {
                if changed.atom == atoms._NET_FRAME_EXTENTS {
                    self.syncs_answered += 1;
                }
            }
            Event::DamageNotify(damage) => {
                self.revision += 1;
                self.record_damage(damage.area);
            }
            Event::UnmapNotify(_) | Event::DestroyNotify(_) => {
                self.revision += 1;
                self.windows_removed += 1;
            }
            _ => self.revision += 1,
        }
    }

    /// Records that an area was drawn, unless it is no larger than a caret.
    fn record_damage(&mut self, Rectangle { x, y, width, height }: Rectangle) {
        if width <= CARET_WIDTH && height <= CARET_HEIGHT {
            return;
        }
        if self.damage.len() == DAMAGE_KEPT {
            self.damage.pop_front();
        }
        self.damage.push_back((Instant::now(), Rect::new(x.into(), y.into(), width.into(), height.into())));
    }
}

/// The event log, shared between the thread that writes it and the callers that wait on it.
#[derive(Default)]
struct SharedLog {
    log: Mutex<EventLog>,
    changed: Condvar,
}

/// Lets callers wait for the screen to change, and for the window manager and applications to handle their input.
pub(crate) struct EventWatcher {
    shared: Arc<SharedLog>,
    /// A hidden window, on which the window manager writes its answers to sync requests.
    sync_window: Window,
    /// How many sync requests have been sent to the window manager.
    syncs_sent: Mutex<u64>,
    pings_sent: AtomicU32,
    echoes_sent: Mutex<u32>,
    /// Set once the window manager is known to answer sync requests.
    supports_sync: OnceLock<()>,
    /// Ends the thread that reads events when the watcher is dropped.
    _thread: ShutdownGuard,
}

impl EventWatcher {
    /// Opens a connection of its own to the display, and starts a thread that reads its events.
    pub fn start(address: &DisplayAddress, damage_tracking: DamageTracking) -> Result<Self> {
        let display = Display::connect(address, None)?;
        let _thread = display.shutdown_guard()?;
        let conn = &display.conn;
        let root = display.root;
        // GTK answers a ping to those who watch the root's children, and Qt to those who watch the root.
        let on_root =
            EventMask::SUBSTRUCTURE_NOTIFY | EventMask::STRUCTURE_NOTIFY | EventMask::PROPERTY_CHANGE;
        conn.change_window_attributes(
            root,
            &ChangeWindowAttributesAux::new().event_mask(on_root | EventMask::FOCUS_CHANGE),
        )
        .or_display_lost()?;
        let clients = reply_words(display.property(root, display.atoms._NET_CLIENT_LIST_STACKING))?;
        let mut windows = reply(conn.query_tree(root))?.children;
        if let Some(overlay) = display.overlay()? {
            windows
                .extend(optional_reply(conn.query_tree(overlay))?.into_iter().flat_map(|tree| tree.children));
        }
        for window in windows.into_iter().chain(clients) {
            watch_focus(&display, window);
        }
        let sync_window =
            display.create_hidden_window(&CreateWindowAux::new().event_mask(EventMask::PROPERTY_CHANGE))?;
        if damage_tracking == DamageTracking::On {
            reply(conn.damage_query_version(1, 1))?;
            conn.damage_create(
                conn.generate_id().or_display_lost()?,
                root,
                damage::ReportLevel::BOUNDING_BOX,
            )
            .or_display_lost()?;
        }
        // The round trip makes sure that the server has handled the requests above.
        reply(conn.get_input_focus())?;

        let shared = Arc::new(SharedLog::default());
        let thread_shared = shared.clone();
        std::thread::spawn(move || read_events(&display, sync_window, &thread_shared));
        Ok(Self {
            shared,
            sync_window,
            syncs_sent: Mutex::new(0),
            pings_sent: AtomicU32::new(0),
            echoes_sent: Mutex::new(0),
            supports_sync: OnceLock::new(),
            _thread,
        })
    }

    /// Returns a window of the watcher's that is never shown.
    pub fn hidden_window(&self) -> Window {
        self.sync_window
    }

    /// Returns the window of the keyboard grab that is in force, if that is known.
    ///
    /// It first sends itself a message through `display`, which arrives after the events of any grab that has begun.
    pub fn grab_window(&self, display: &Display) -> Result<Option<Window>> {
        let number = {
            let mut sent = self.echoes_sent.lock();
            let echo = ClientMessageEvent::new(32, self.sync_window, display.atoms._HANDRAIL_ECHO, [0; 5]);
            display.conn.send_event(false, self.sync_window, EventMask::NO_EVENT, echo).or_display_lost()?;
            display.conn.flush().or_display_lost()?;
            *sent += 1;
            *sent
        };
        if !self.wait_until(&Deadline::after(REPLY_TIMEOUT), |log| log.echoes >= number)? {
            return Err(display_lost());
        }
        Ok(self.shared.log.lock().grab_window)
    }

    /// Returns a number that rises whenever the screen or its windows may have changed.
    pub fn revision(&self) -> u64 {
        self.shared.log.lock().revision
    }

    /// Returns the areas that were drawn after `since`, each with its time.
    pub fn drawn_since(&self, since: Instant) -> Vec<(Instant, Rect)> {
        self.shared.log.lock().damage.iter().filter(|(at, _)| *at > since).copied().collect()
    }

    /// Waits until the revision is higher than `revision`. Returns false if the deadline comes first.
    pub fn wait_for_change(&self, revision: u64, deadline: &Deadline) -> Result<bool> {
        self.wait_until(deadline, |log| log.revision > revision)
    }

    /// Waits until the window manager, and the application of `window` if one is given, have handled all earlier input.
    ///
    /// The window manager comes first because it holds clicks and replays them, and again last because the application
    /// may have opened a window.
    pub fn drain(
        &self,
        display: &Display,
        window: Option<WindowKey>,
        deadline: &Deadline,
    ) -> Result<DrainStatus> {
        display.discard_events();
        if !self.sync_with_window_manager(display, deadline)? {
            return Ok(DrainStatus::Pending);
        }
        let Some(window) = window else { return Ok(DrainStatus::Handled) };
        let status = self.ping(display, window.handle as Window, deadline)?;
        if status == DrainStatus::Handled && !self.sync_with_window_manager(display, deadline)? {
            return Ok(DrainStatus::Pending);
        }
        Ok(status)
    }

    /// Waits until the window manager has handled all earlier events. Returns false if the deadline comes first.
    ///
    /// The sync request is `_NET_REQUEST_FRAME_EXTENTS`, which is answered in order with other events and changes nothing.
    /// A window manager that does not support it is not waited for.
    fn sync_with_window_manager(&self, display: &Display, deadline: &Deadline) -> Result<bool> {
        if self.supports_sync.get().is_none() {
            let supported = reply_words(display.property(display.root, display.atoms._NET_SUPPORTED))?;
            if !supported.contains(&display.atoms._NET_REQUEST_FRAME_EXTENTS) {
                return Ok(true);
            }
            self.supports_sync.get_or_init(|| ());
        }
        let request_number = {
            let mut sent = self.syncs_sent.lock();
            display.send_to_window_manager(
                self.sync_window,
                display.atoms._NET_REQUEST_FRAME_EXTENTS,
                [0; 5],
            )?;
            *sent += 1;
            *sent
        };
        self.wait_until(deadline, |log| log.syncs_answered >= request_number)
    }

    /// Sends `_NET_WM_PING` to a window, and waits until it answers or is destroyed.
    fn ping(&self, display: &Display, window: Window, deadline: &Deadline) -> Result<DrainStatus> {
        let atoms = &display.atoms;
        let mut windows_removed = self.shared.log.lock().windows_removed;
        let is_gone = || -> Result<bool> { Ok(optional_reply(display.conn.get_geometry(window))?.is_none()) };
        if !reply_words(display.property(window, atoms.WM_PROTOCOLS))?.contains(&atoms._NET_WM_PING) {
            return Ok(if is_gone()? { DrainStatus::Handled } else { DrainStatus::Unsupported });
        }
        // Every client sees every pong, so the stamp starts from a number that is this connection's alone.
        let count = self.pings_sent.fetch_add(1, Ordering::Relaxed) & display.conn.setup().resource_id_mask;
        let stamp = display.conn.setup().resource_id_base | count;
        let ping = ClientMessageEvent::new(
            32,
            window,
            atoms.WM_PROTOCOLS,
            [atoms._NET_WM_PING, stamp, window, 0, 0],
        );
        display.conn.send_event(false, window, EventMask::NO_EVENT, ping).or_display_lost()?;
        display.conn.flush().or_display_lost()?;
        while self
            .wait_until(deadline, |log| log.pongs.contains(&stamp) || log.windows_removed > windows_removed)?
        {
            let answered = {
                let log = self.shared.log.lock();
                windows_removed = log.windows_removed;
                log.pongs.contains(&stamp)
            };
            if answered || is_gone()? {
                return Ok(DrainStatus::Handled);
            }
        }
        Ok(DrainStatus::Pending)
    }

    /// Waits until the log satisfies `is_done`. Returns false if the deadline comes first.
    fn wait_until(&self, deadline: &Deadline, is_done: impl Fn(&EventLog) -> bool) -> Result<bool> {
        let mut log = self.shared.log.lock();
        while !is_done(&log) {
            if log.is_lost {
                return Err(display_lost());
            }
            let Some(time) = deadline.next_wait() else { return Ok(false) };
            self.shared.changed.wait_for(&mut log, time);
        }
        Ok(true)
    }
}

/// Subscribes to a window's focus events, which tell when it grabs the keyboard.
fn watch_focus(display: &Display, window: Window) {
    let attributes = ChangeWindowAttributesAux::new().event_mask(EventMask::FOCUS_CHANGE);
    // The window may have gone, which does no harm. A lost connection ends the watcher's thread.
    if let Ok(request) = display.conn.change_window_attributes(window, &attributes) {
        request.ignore_error();
    }
}

/// Records the display's events in the log until the connection ends, and wakes those who wait on it.
fn read_events(display: &Display, sync_window: Window, shared: &SharedLog) {
    while let Ok(event) = display.conn.wait_for_event() {
        if let Event::DamageNotify(damage) = &event {
            // This asks for the next report. If it fails the connection is lost, which ends the loop.
            let _ = display.conn.damage_subtract(damage.damage, x11rb::NONE, x11rb::NONE);
            let _ = display.conn.flush();
        }
        if let Event::CreateNotify(created) = &event
            && created.window != sync_window
        {
            watch_focus(display, created.window);
            let _ = display.conn.flush();
        }
        let mut log = shared.log.lock();
        log.record(event, &display.atoms, sync_window);
        shared.changed.notify_all();
    }
    shared.log.lock().is_lost = true;
    shared.changed.notify_all();
}
