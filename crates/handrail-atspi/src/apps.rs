//! What is remembered about the applications on the accessibility bus, and the connections to them.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use handrail_contract::limits;
use handrail_desktop::{Handle, Layout, Sockets, TreeScope, Window};
use parking_lot::Mutex;
use tokio::sync::OnceCell;
use zbus::Connection;

use crate::chromium::TruePlaces;
use crate::dbus::{self, DbusError};
use crate::gtk3_places::RememberedPlaces;
use crate::kind::ElementKind;
use crate::qt_popups::RecentlyShown;

/// How many of an application's latest action connections always stay open, since their calls may yet open a dialog.
const ACTION_CONNECTIONS_KEPT: usize = 4;

/// The user interface library of an application. Each has quirks of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Toolkit {
    Gtk3,
    Gtk4,
    Qt,
    Firefox,
    Chromium,
    /// GNOME Shell's.
    Clutter,
    #[default]
    Other,
}

/// How much of an application the last read of a tree touched.
#[derive(Clone, Copy)]
pub(crate) struct ReadStats {
    /// How many elements were visited.
    pub visited: usize,
    /// How many elements the application's cache held, when that was last fetched.
    pub cached: usize,
    /// The most children that one element had.
    pub max_children: i32,
}

impl ReadStats {
    /// Whether the next read is likely to be faster if it first fetches the application's cache.
    ///
    /// The cache saves five calls for each element. But it holds the whole application, closed menus and all, and its
    /// time grows with the square of the largest number of children.
    pub fn favours_cache(self, scope: TreeScope) -> bool {
        self.max_children <= 1_000 && (scope == TreeScope::All || self.cached <= 4 * self.visited)
    }
}

/// A connection to an application's own socket, which saves each call two hops through the bus.
pub(crate) struct DirectConnection {
    pub address: String,
    pub connection: Connection,
}

/// What is remembered about one application.
#[derive(Default)]
struct AppRecord {
    pid: u32,
    /// It is `None` until the application has answered.
    toolkit: Option<Toolkit>,
    direct: Option<DirectConnection>,
    /// Connections that carried one action each, newest first. They are kept because closing one whose call still runs
    /// a dialog deadlocks GTK 3 at the next key press.
    action_connections: VecDeque<Connection>,
    last_read: Option<ReadStats>,
    has_shown_page: bool,
    /// The kinds of the elements that have been read, by object path.
    kinds: HashMap<String, ElementKind>,
}

/// The connections to a desktop's buses, and a record of each application by its bus name.
pub(crate) struct Apps {
    sockets: Arc<dyn Sockets>,
    pub session_bus: Option<Connection>,
    pub gtk3_places: RememberedPlaces,
    pub true_places: TruePlaces,
    accessibility_bus: Option<Connection>,
    /// The address at which the accessibility bus was reached.
    pub accessibility_address: Option<String>,
    records: Mutex<HashMap<String, AppRecord>>,
    /// It is set up when the first Qt application is met.
    recently_shown: OnceCell<RecentlyShown>,
}

impl Apps {
    /// Connects to those of the two buses that can be reached. The session bus can name the accessibility bus.
    pub async fn connect(sockets: Arc<dyn Sockets>, bus: Option<&str>, session_bus: Option<&str>) -> Self {
        let session_bus = try_connect(&*sockets, session_bus, "session").await;
        let mut address = bus.map(String::from);
        let mut accessibility_bus = try_connect(&*sockets, bus, "accessibility").await;
        if accessibility_bus.is_none()
            && let Some(session_bus) = &session_bus
        {
            address = find_accessibility_bus(session_bus).await;
            accessibility_bus = try_connect(&*sockets, address.as_deref(), "accessibility").await;
        }
        Self {
            sockets,
            session_bus,
            accessibility_address: accessibility_bus.as_ref().and(address),
            accessibility_bus,
            gtk3_places: RememberedPlaces::default(),
            true_places: TruePlaces::default(),
            records: Mutex::default(),
            recently_shown: OnceCell::new(),
        }
    }

    /// Returns the way to the desktop's sockets.
    pub fn sockets(&self) -> &dyn Sockets {
        &*self.sockets
    }

    /// Returns the connection on which to read from an application: its direct one, or else the bus.
    pub fn connection_to(&self, app: &str) -> Option<Connection> {
        match self.records.lock().get(app).and_then(|record| record.direct.as_ref()) {
            Some(direct) => Some(direct.connection.clone()),
            None => self.accessibility_bus.clone(),
        }
    }

    /// Opens a connection to an application's own socket.
    pub async fn connect_directly(&self, address: &str) -> Result<Connection, DbusError> {
        dbus::connect_to_peer(&*self.sockets, address).await
    }

    /// Returns a connection on which to send one action: a new direct one, or else the bus.
    ///
    /// GTK 3 runs a modal dialog inside the call that opened it, and answers nothing more on that connection until the
    /// dialog closes. So a call that may open one gets a connection that nothing else needs.
    pub async fn open_action_connection(&self, app: &str) -> Option<Connection> {
        let address =
            self.records.lock().get(app).and_then(|record| Some(record.direct.as_ref()?.address.clone()));
        let Some(address) = address else { return self.accessibility_bus.clone() };
        let connection = match self.connect_directly(&address).await {
            Ok(connection) => connection,
            Err(error) => {
                tracing::warn!(%error, "could not connect to an application to send an action");
                return None;
            }
        };
        self.records.lock().get_mut(app)?.action_connections.push_front(connection.clone());
        Some(connection)
    }

    /// Closes a process's older action connections if it shows no modal dialog, because their calls have then returned.
    pub fn close_action_connections(&self, layout: &Layout, pid: u32) {
        if layout.windows.iter().any(|window| window.modal && window.key.pid == pid) {
            return;
        }
        for record in self.records.lock().values_mut() {
            if record.pid == pid {
                record.action_connections.truncate(ACTION_CONNECTIONS_KEPT);
            }
        }
    }

    /// Starts a record for an application that has appeared on the bus.
    pub fn add(&self, app: &str, pid: u32) {
        self.records.lock().insert(app.into(), AppRecord { pid, ..AppRecord::default() });
    }

    /// Forgets every application but those that own one of `roots`.
    pub fn retain(&self, roots: &[Handle]) {
        self.records.lock().retain(|app, _| roots.iter().any(|root| root.app == *app));
    }

    /// Returns an application's pid, or `None` if it has no record.
    pub fn pid(&self, app: &str) -> Option<u32> {
        Some(self.records.lock().get(app)?.pid)
    }

    /// Returns an application's toolkit, which is [`Toolkit::Other`] until it is known.
    pub fn toolkit(&self, app: &str) -> Toolkit {
        self.records.lock().get(app).and_then(|record| record.toolkit).unwrap_or_default()
    }

    /// Whether an application has a record, but has not yet said which toolkit it uses.
    pub fn is_unidentified(&self, app: &str) -> bool {
        self.records.lock().get(app).is_some_and(|record| record.toolkit.is_none())
    }

    /// Records an application's toolkit, and its direct connection if it offers one.
    pub fn set_identity(&self, app: &str, toolkit: Toolkit, direct: Option<DirectConnection>) {
        if let Some(record) = self.records.lock().get_mut(app) {
            record.toolkit = Some(toolkit);
            record.direct = direct;
        }
    }

    /// Returns the figures of the last read of one of an application's trees.
    pub fn last_read(&self, app: &str) -> Option<ReadStats> {
        self.records.lock().get(app)?.last_read
    }

    /// Whether a tree of one of this process's applications has been read.
    pub fn has_read_process(&self, pid: u32) -> bool {
        self.records.lock().values().any(|record| record.pid == pid && record.last_read.is_some())
    }

    /// Whether a web page of this application's has been read.
    pub fn has_shown_page(&self, app: &str) -> bool {
        self.records.lock().get(app).is_some_and(|record| record.has_shown_page)
    }

    /// Records that a web page of this application's has been read. Returns whether it is the first.
    pub fn record_page(&self, app: &str) -> bool {
        let mut records = self.records.lock();
        records.get_mut(app).is_some_and(|record| !std::mem::replace(&mut record.has_shown_page, true))
    }

    /// Records the figures of a read. If it did not use the cache, the cache's last known size is kept.
    pub fn record_read(&self, app: &str, mut stats: ReadStats) {
        if let Some(record) = self.records.lock().get_mut(app) {
            if stats.cached == 0 {
                stats.cached = record.last_read.map_or(0, |last| last.cached);
            }
            record.last_read = Some(stats);
        }
    }

    /// Returns the kind that was recorded for an element.
    pub fn known_kind(&self, element: &Handle) -> Option<ElementKind> {
        self.records.lock().get(&element.app)?.kinds.get(&element.path).copied()
    }

    /// Records an element's kind. An application's kinds are all forgotten once they outnumber the largest tree.
    pub fn record_kind(&self, element: &Handle, kind: ElementKind) {
        if let Some(record) = self.records.lock().get_mut(&element.app) {
            if record.kinds.len() > limits::WHOLE_TREE_ELEMENTS {
                record.kinds.clear();
            }
            record.kinds.insert(element.path.clone(), kind);
        }
    }

    /// Starts to note which elements applications show, unless that has started already.
    pub async fn track_shown_elements(&self) {
        if let Some(bus) = &self.accessibility_bus {
            self.recently_shown.get_or_init(|| RecentlyShown::subscribe(bus)).await;
        }
    }

    /// Returns the elements that an application has lately shown, since [`Self::track_shown_elements`].
    pub fn recently_shown(&self, app: &str) -> Vec<Handle> {
        self.recently_shown.get().map(|shown| shown.in_app(app)).unwrap_or_default()
    }
}

/// Connects to a bus, if there is an address. A failure is logged under `bus_name`, and the desktop goes without that bus.
async fn try_connect(sockets: &dyn Sockets, address: Option<&str>, bus_name: &str) -> Option<Connection> {
    match dbus::connect_to_bus(sockets, address?).await {
        Ok(connection) => Some(connection),
        Err(error) => {
            tracing::warn!(%error, "could not connect to the {bus_name} bus");
            None
        }
    }
}

/// Asks the session bus for the accessibility bus's address.
async fn find_accessibility_bus(session_bus: &Connection) -> Option<String> {
    let launcher = Handle { app: "org.a11y.Bus".into(), path: "/org/a11y/bus".into() };
    match dbus::call_method(session_bus, &launcher, "org.a11y.Bus", "GetAddress", &()).await {
        Ok(address) => Some(address),
        Err(error) => {
            tracing::warn!(%error, "the session bus names no accessibility bus");
            None
        }
    }
}

/// Whether a window is one of LibreOffice's, which on the bus looks like any GTK 3 application.
pub(crate) fn is_libreoffice(window: &Window) -> bool {
    window.app.starts_with("libreoffice") || window.app.starts_with("soffice")
}
