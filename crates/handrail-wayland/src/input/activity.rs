//! Hearing the person, by asking to be told whenever the seat stops being idle.
//!
//! With a time-out of zero, wlroots tells of every event, ours too. It handles requests in order, so ours are exactly
//! those told of between the answers to two `sync` requests that are sent around them.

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

use crate::link::{Link, on};

/// A mouse reports a thousand times a second. The first event after a rest is always passed on at once.
const REST: Duration = Duration::from_millis(100);

#[derive(Default)]
struct Ear {
    heard: OnceLock<fn()>,
    is_ours: AtomicBool,
    has_idled: AtomicBool,
    last_told: Mutex<Option<Instant>>,
}

enum Notifier {
    Standard(ExtIdleNotifierV1, Option<ExtIdleNotificationV1>),
    /// sway before 1.8 has only this.
    Kde(OrgKdeKwinIdle, Option<OrgKdeKwinIdleTimeout>),
}

pub(super) struct Activity {
    link: Arc<Link>,
    seat: WlSeat,
    notifier: Option<Notifier>,
    ear: Arc<Ear>,
}

/// Marks input as ours.
pub(super) struct Brackets(Arc<Ear>);

impl Ear {
    fn hear(&self, is_idle: bool) {
        if is_idle {
            self.has_idled.store(true, Ordering::Relaxed);
        } else if !self.is_ours.load(Ordering::Relaxed) {
            let mut last = self.last_told.lock();
            if last.is_none_or(|last| last.elapsed() >= REST) {
                *last = Some(Instant::now());
                self.heard.get().inspect(|heard| heard());
            }
        }
    }
}

impl Brackets {
    pub fn around(&self, link: &Link, send: impl FnOnce()) {
        let mark = |is_ours| {
            let ear = self.0.clone();
            link.after_requests(move || ear.is_ours.store(is_ours, Ordering::Relaxed));
        };
        mark(true);
        send();
        mark(false);
    }
}

impl Activity {
    pub fn is_offered(link: &Link) -> bool {
        link.offers::<ExtIdleNotifierV1>() || link.offers::<OrgKdeKwinIdle>()
    }

    pub fn new(link: Arc<Link>) -> Result<Self> {
        let standard = link.get(2).map(|it| Notifier::Standard(it, None));
        let notifier = standard.or_else(|_| link.get(1).map(|it| Notifier::Kde(it, None))).ok();
        Ok(Self { seat: link.get(1)?, link, notifier, ear: Arc::default() })
    }

    pub fn brackets(&self) -> Brackets {
        Brackets(self.ear.clone())
    }

    pub fn listen(&mut self, heard: fn(), session_bus: Option<String>) -> Result<()> {
        self.ear.heard.get_or_init(|| heard);
        if let Some(bus) = session_bus.filter(|_| self.notifier.is_none()) {
            std::thread::spawn(move || {
                tokio::runtime::Builder::new_current_thread()
                    .enable_all()
                    .build()?
                    .block_on(listen_to_mutter(&bus, heard))
            });
        }
        self.can_hear().map(drop)
    }

    /// Starts listening afresh. Before the standard's second version, nothing is told while idling is inhibited.
    pub fn can_hear(&mut self) -> Result<bool> {
        let (ear, queue) = (self.ear.clone(), &self.link.queue);
        ear.has_idled.store(false, Ordering::Relaxed);
        // The earlier listener stays until the new one is there, or an event between the two would be lost.
        match &mut self.notifier {
            Some(Notifier::Standard(notifier, notification)) => {
                let hear =
                    on(move |_, event| ear.hear(matches!(event, ext_idle_notification_v1::Event::Idled)));
                let new = match notifier.version() {
                    1 => notifier.get_idle_notification(0, &self.seat, queue, hear),
                    _ => notifier.get_input_idle_notification(0, &self.seat, queue, hear),
                };
                self.link.round_trip()?;
                notification.replace(new).inspect(ExtIdleNotificationV1::destroy);
            }
            Some(Notifier::Kde(notifier, timeout)) => {
                let hear =
                    on(move |_, event| ear.hear(matches!(event, org_kde_kwin_idle_timeout::Event::Idle)));
                let new = notifier.get_idle_timeout(&self.seat, 0, queue, hear);
                self.link.round_trip()?;
                timeout.replace(new).inspect(OrgKdeKwinIdleTimeout::release);
            }
            None => {}
        }
        Ok(self.ear.has_idled.load(Ordering::Relaxed))
    }
}

/// GNOME has no such protocol. Its watch fires once, for anyone's input, and we send none there.
async fn listen_to_mutter(session_bus: &str, heard: fn()) -> zbus::Result<()> {
    const MONITOR: &str = "org.gnome.Mutter.IdleMonitor";
    let bus = zbus::connection::Builder::address(session_bus)?.build().await?;
    let monitor = zbus::Proxy::new(&bus, MONITOR, "/org/gnome/Mutter/IdleMonitor/Core", MONITOR).await?;
    let mut fired = monitor.receive_signal("WatchFired").await?;
    while monitor.call_method("AddUserActiveWatch", &()).await.is_ok() && fired.next().await.is_some() {
        heard();
        tokio::time::sleep(REST).await;
    }
    Ok(())
}
