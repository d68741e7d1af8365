//! The applications on the accessibility bus, and the connections to them.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use futures_util::future::join_all;
use handrail_desktop::{Handle, Layout, Sockets};
use parking_lot::Mutex;
use zbus::Connection;
use zbus::address::transport::{Transport, UnixSocket};
use zbus::connection::Builder;

use crate::calls::{APPLICATION, Calls, call_on};
use crate::node::LastRead;

const ROOT: &str = "/org/a11y/atspi/accessible/root";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Toolkit {
    Gtk3,
    Gtk4,
    Qt,
    Firefox,
    Chromium,
    #[default]
    Other,
}

#[derive(Default)]
pub(crate) struct App {
    pid: u32,
    /// Known once the application has answered.
    toolkit: Option<Toolkit>,
    /// A socket of the application's own, which saves each call two hops through the bus.
    direct: Option<(String, Connection)>,
    /// Connections that carried one change each, newest first. Closing one whose call still runs a dialog
    /// deadlocks GTK 3 at the next key press.
    used: VecDeque<Connection>,
    last_read: Option<LastRead>,
    /// By path.
    kinds: HashMap<String, (atspi::Role, crate::node::Interfaces)>,
}

pub(crate) struct Apps {
    sockets: Arc<dyn Sockets>,
    session: Option<Connection>,
    bus: Option<Connection>,
    known: Mutex<HashMap<String, App>>,
    /// Listened for once a Qt application has been met.
    pub shown: tokio::sync::OnceCell<crate::qt_popups::Shown>,
}

impl Apps {
    pub async fn connect(sockets: Arc<dyn Sockets>, bus: Option<&str>, session_bus: Option<&str>) -> Self {
        let join = async |address: Option<&str>| dial(&*sockets, address?)?.build().await.ok();
        let (session, mut bus) = (join(session_bus).await, join(bus).await);
        if let (None, Some(session)) = (&bus, &session) {
            let launcher = Handle { app: "org.a11y.Bus".into(), path: "/org/a11y/bus".into() };
            bus = join(
                call_on::<String>(session, &launcher, "org.a11y.Bus", "GetAddress", &()).await.as_deref(),
            )
            .await;
        }
        Self { sockets, session, bus, known: Mutex::default(), shown: Default::default() }
    }

    /// Asks only screen savers that run: calling one by name would start it.
    pub async fn shell_is_locked(&self) -> bool {
        let Some(session) = &self.session else { return false };
        let bus = bus_daemon();
        let is_active = async |name: &str| {
            let saver = Handle { app: name.into(), path: format!("/{}", name.replace('.', "/")) };
            call_on(session, &bus, &bus.app, "NameHasOwner", &name).await == Some(true)
                && call_on(session, &saver, name, "GetActive", &()).await == Some(true)
        };
        let savers = ["org.gnome.ScreenSaver", "org.freedesktop.ScreenSaver", "org.cinnamon.ScreenSaver"];
        join_all(savers.map(is_active)).await.contains(&true)
    }

    pub fn route_to(&self, app: &str) -> Option<Connection> {
        self.known
            .lock()
            .get(app)
            .and_then(|app| Some(&app.direct.as_ref()?.1))
            .or(self.bus.as_ref())
            .cloned()
    }

    /// GTK 3 runs a modal dialog inside the call that opened it, and answers nothing more on that connection
    /// until the dialog closes. So a call that may open one gets a connection that nothing else needs.
    pub async fn disposable_route_to(&self, app: &str) -> Option<Connection> {
        let direct = self.known.lock().get(app).and_then(|app| app.direct.clone());
        let Some((address, _)) = direct else { return self.bus.clone() };
        let connection = self.dial_app(&address).await?;
        self.known.lock().get_mut(app)?.used.push_front(connection.clone());
        Some(connection)
    }

    /// With no modal dialog up, earlier calls have returned. The latest may be about to open one.
    pub fn close_used_routes(&self, layout: &Layout, pid: u32) {
        const STILL_IN_DOUBT: usize = 4;
        if !layout.windows.iter().any(|window| window.modal && window.key.pid == pid) {
            let mut known = self.known.lock();
            known.values_mut().filter(|app| app.pid == pid).for_each(|app| app.used.truncate(STILL_IN_DOUBT));
        }
    }

    pub fn last_read(&self, app: &str) -> Option<LastRead> {
        self.known.lock().get(app)?.last_read
    }

    pub fn note_read(&self, app: &str, mut read: LastRead) {
        if let Some(app) = self.known.lock().get_mut(app) {
            if read.cached == 0 {
                read.cached = app.last_read.map_or(0, |last| last.cached);
            }
            app.last_read = Some(read);
        }
    }

    pub fn kind_of(&self, element: &Handle) -> Option<(atspi::Role, crate::node::Interfaces)> {
        self.known.lock().get(&element.app)?.kinds.get(&element.path).copied()
    }

    pub fn note_kind(&self, element: &Handle, kind: (atspi::Role, crate::node::Interfaces)) {
        if let Some(app) = self.known.lock().get_mut(&element.app) {
            if app.kinds.len() > handrail_contract::limits::WHOLE_TREE_ELEMENTS {
                app.kinds.clear();
            }
            app.kinds.insert(element.path.clone(), kind);
        }
    }

    pub fn toolkit_of(&self, app: &str) -> Toolkit {
        self.known.lock().get(app).and_then(|app| app.toolkit).unwrap_or_default()
    }

    async fn dial_app(&self, address: &str) -> Option<Connection> {
        dial(&*self.sockets, address)?.p2p().build().await.ok()
    }
}

fn bus_daemon() -> Handle {
    Handle { app: "org.freedesktop.DBus".into(), path: "/org/freedesktop/DBus".into() }
}

/// The address comes from the desktop's programs, so only a local socket counts, and only as they would reach it.
fn dial(sockets: &dyn Sockets, address: &str) -> Option<Builder<'static>> {
    let address: zbus::Address = address.parse().ok()?;
    let Transport::Unix(unix) = address.transport() else { return None };
    let stream = match unix.path() {
        UnixSocket::File(path) => sockets.connect(path).ok()?,
        UnixSocket::Abstract(name) => sockets.connect_abstract(name.as_encoded_bytes()).ok()?,
        _ => return None,
    };
    stream.set_nonblocking(true).ok()?;
    Some(Builder::unix_stream(tokio::net::UnixStream::from_std(stream).ok()?).user_id(sockets.user()))
}

impl Calls<'_> {
    /// Asks only the registry and the bus, so that a frozen application delays no other.
    pub async fn roots(&self) -> Vec<(Handle, u32)> {
        let roots = self.children(&Handle { app: "org.a11y.atspi.Registry".into(), path: ROOT.into() }).await;
        let bus = bus_daemon();
        for root in &roots {
            if !self.apps.known.lock().contains_key(&root.app)
                && let Some(pid) = self.call(&bus, &bus.app, "GetConnectionUnixProcessID", &root.app).await
            {
                self.apps.known.lock().insert(root.app.clone(), App { pid, ..App::default() });
            }
        }
        let mut known = self.apps.known.lock();
        if !self.timed_out() {
            known.retain(|name, _| roots.iter().any(|root| root.app == *name));
        }
        roots.into_iter().filter_map(|root| known.get(&root.app).map(|app| (root, app.pid))).collect()
    }

    pub async fn roots_of(&self, pid: u32) -> Vec<Handle> {
        self.roots().await.into_iter().filter(|(_, owner)| *owner == pid).map(|(root, _)| root).collect()
    }

    pub async fn introduce(&self, root: &Handle) {
        if self.apps.known.lock().get(&root.app).is_none_or(|app| app.toolkit.is_some()) {
            return;
        }
        let (name, version, address) = tokio::join!(
            self.property::<String>(root, APPLICATION, "ToolkitName"),
            self.property::<String>(root, APPLICATION, "Version"),
            self.call::<String>(root, APPLICATION, "GetApplicationBusAddress", &()),
        );
        let toolkit = match &*name.unwrap_or_default().to_lowercase() {
            "gtk" if version.is_some_and(|version| version.starts_with('4')) => Toolkit::Gtk4,
            "gtk" => Toolkit::Gtk3,
            "qt" => Toolkit::Qt,
            "gecko" => Toolkit::Firefox,
            "chromium" => Toolkit::Chromium,
            _ => Toolkit::Other,
        };
        if let (Toolkit::Qt, Some(bus)) = (toolkit, &self.apps.bus) {
            let listen = async || {
                let shown = crate::qt_popups::Shown::default();
                shown.listen(bus).await;
                shown
            };
            self.in_time(async { Some(self.apps.shown.get_or_init(listen).await) }).await;
        }
        let address = address.unwrap_or_default();
        let direct = self.in_time(self.apps.dial_app(&address)).await.map(|connection| (address, connection));
        if let Some(app) = self.apps.known.lock().get_mut(&root.app).filter(|_| !self.timed_out()) {
            (app.toolkit, app.direct) = (Some(toolkit), direct);
        }
    }
}
