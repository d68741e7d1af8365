//! Detects the person's input, by asking the compositor to report whenever the seat stops being idle.
//!
//! With a time-out of zero, wlroots reports every event, Handrail's own too. It handles requests in order, so Handrail's
//! are exactly those reported between the replies to two `sync` requests that are sent around them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use futures_util::StreamExt as _;
use handrail_desktop::Result;
use parking_lot::Mutex;
use wayland_client::Proxy as _;
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_protocols::ext::idle_notify::v1::client::ext_idle_notification_v1::{
    self, ExtIdleNotificationV1,
};
use wayland_protocols::ext::idle_notify::v1::client::ext_idle_notifier_v1::ExtIdleNotifierV1;
use wayland_protocols_plasma::idle::client::org_kde_kwin_idle::OrgKdeKwinIdle;
use wayland_protocols_plasma::idle::client::org_kde_kwin_idle_timeout::{self, OrgKdeKwinIdleTimeout};

use crate::connection::{Connection, on_event};

/// The least time between two reports, since a mouse moves a thousand times a second. The first is never delayed.
const MIN_REPORT_INTERVAL: Duration = Duration::from_millis(100);

/// The state that decides whether an idle event is reported as the person's input.
#[derive(Default)]
struct IdleState {
    on_input: OnceLock<Box<dyn Fn() + Send + Sync>>,
    /// Whether the events that arrive at the moment are caused by Handrail's own input.
    is_own_input: AtomicBool,
    /// Whether the seat has been reported idle since the last subscription.
    has_idled: AtomicBool,
    last_report: Mutex<Option<Instant>>,
}

/// The idle protocol that the compositor offers, with the current subscription.
enum IdleProtocol {
    Standard(ExtIdleNotifierV1, Option<ExtIdleNotificationV1>),
    /// sway before 1.8 has only this one.
    Kde(OrgKdeKwinIdle, Option<OrgKdeKwinIdleTimeout>),
}

/// Watches the seat's idle state, in order to report the person's input.
pub(super) struct IdleMonitor {
    connection: Arc<Connection>,
    seat: WlSeat,
    protocol: Option<IdleProtocol>,
    state: Arc<IdleState>,
}

/// Marks input as Handrail's own, so that the idle monitor does not report it as the person's.
pub(super) struct OwnInputMarker(Arc<IdleState>);

impl IdleState {
    /// Handles an event which says that the seat has become idle, or has stopped being idle.
    fn handle_idle_change(&self, is_idle: bool) {
        if is_idle {
            self.has_idled.store(true, Ordering::Relaxed);
        } else if !self.is_own_input.load(Ordering::Relaxed) {
            let mut last_report = self.last_report.lock();
            if last_report.is_none_or(|last| last.elapsed() >= MIN_REPORT_INTERVAL) {
                *last_report = Some(Instant::now());
                self.report_input();
            }
        }
    }

    /// Calls the listener, if there is one.
    fn report_input(&self) {
        if let Some(on_input) = self.on_input.get() {
            on_input();
        }
    }
}

impl OwnInputMarker {
    /// Runs `send` between two `sync` requests, so that the activity which it causes counts as Handrail's own.
    pub fn mark(&self, connection: &Connection, send: impl FnOnce()) {
        let set_own_input = |is_own_input| {
            let state = self.0.clone();
            connection.after_requests(move || state.is_own_input.store(is_own_input, Ordering::Relaxed));
        };
        set_own_input(true);
        send();
        set_own_input(false);
    }
}

impl IdleMonitor {
    /// Binds the seat and the compositor's idle protocol, if it has one. It subscribes to nothing yet.
    pub fn new(connection: Arc<Connection>) -> Result<Self> {
        let protocol = if let Ok(notifier) = connection.bind(2) {
            Some(IdleProtocol::Standard(notifier, None))
        } else if let Ok(notifier) = connection.bind(1) {
            Some(IdleProtocol::Kde(notifier, None))
        } else {
            None
        };
        Ok(Self { seat: connection.bind(1)?, connection, protocol, state: Arc::default() })
    }

    /// Returns the marker with which the virtual devices send their input.
    pub fn own_input_marker(&self) -> OwnInputMarker {
        OwnInputMarker(self.state.clone())
    }

    /// Starts to call `on_input` for the person's input. With no idle protocol, it asks Mutter on the session bus.
    pub fn listen(
        &mut self,
        on_input: Box<dyn Fn() + Send + Sync>,
        session_bus: Option<String>,
    ) -> Result<()> {
        self.state.on_input.get_or_init(|| on_input);
        if self.protocol.is_none()
            && let Some(session_bus) = session_bus
        {
            let state = self.state.clone();
            std::thread::spawn(move || {
                if let Err(error) = watch_mutter(&session_bus, &state) {
                    tracing::warn!("Mutter's idle monitor does not report the person's input: {error}");
                }
            });
        }
        self.resubscribe()?;
        Ok(())
    }

    /// Subscribes to idle events afresh, and returns whether the compositor sends them.
    ///
    /// Before the standard protocol's second version, it sends none while a program inhibits idling.
    pub fn resubscribe(&mut self) -> Result<bool> {
        let state = self.state.clone();
        let queue = &self.connection.queue;
        state.has_idled.store(false, Ordering::Relaxed);
        // The old subscription stays until the new one is in place, or an event between the two would be lost.
        match &mut self.protocol {
            Some(IdleProtocol::Standard(notifier, subscription)) => {
                let handler = on_event(move |_, event| {
                    state.handle_idle_change(matches!(event, ext_idle_notification_v1::Event::Idled))
                });
                let new = match notifier.version() {
                    1 => notifier.get_idle_notification(0, &self.seat, queue, handler),
                    _ => notifier.get_input_idle_notification(0, &self.seat, queue, handler),
                };
                self.connection.round_trip()?;
                if let Some(old) = subscription.replace(new) {
                    old.destroy();
                }
            }
            Some(IdleProtocol::Kde(notifier, subscription)) => {
                let handler = on_event(move |_, event| {
                    state.handle_idle_change(matches!(event, org_kde_kwin_idle_timeout::Event::Idle))
                });
                let new = notifier.get_idle_timeout(&self.seat, 0, queue, handler);
                self.connection.round_trip()?;
                if let Some(old) = subscription.replace(new) {
                    old.release();
                }
            }
            None => {}
        }
        Ok(self.state.has_idled.load(Ordering::Relaxed))
    }
}

/// Reports input through Mutter's D-Bus idle monitor until that goes away. GNOME has no idle protocol.
///
/// Each watch fires once, for anyone's input. Handrail sends none under GNOME, so it is always the person's.
fn watch_mutter(session_bus: &str, state: &IdleState) -> zbus::Result<()> {
    const MONITOR: &str = "org.gnome.Mutter.IdleMonitor";
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let bus = zbus::connection::Builder::address(session_bus)?.build().await?;
        let monitor = zbus::Proxy::new(&bus, MONITOR, "/org/gnome/Mutter/IdleMonitor/Core", MONITOR).await?;
        let mut fired = monitor.receive_signal("WatchFired").await?;
        loop {
            monitor.call_method("AddUserActiveWatch", &()).await?;
            if fired.next().await.is_none() {
                return Ok(());
            }
            state.report_input();
            tokio::time::sleep(MIN_REPORT_INTERVAL).await;
        }
    })
}
