//! wlroots' foreign-toplevel protocol, which reports every window's title and state, but not its position or process.

use std::sync::Arc;

use handrail_desktop::Result;
use parking_lot::Mutex;
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_client::{Dispatch, Proxy as _, QueueHandle, event_created_child};
use wayland_protocols_wlr::foreign_toplevel::v1::client::zwlr_foreign_toplevel_handle_v1::{
    Event, State, ZwlrForeignToplevelHandleV1 as Handle,
};
use wayland_protocols_wlr::foreign_toplevel::v1::client::zwlr_foreign_toplevel_manager_v1::{
    self as manager, ZwlrForeignToplevelManagerV1 as Manager,
};

use crate::connection::{Connection, Dispatcher};

/// A window, as the foreign-toplevel protocol describes it.
#[derive(Clone, Default)]
pub(super) struct Toplevel {
    /// An id that is never reused, unlike the protocol's own.
    pub id: u64,
    pub title: String,
    pub app: String,
    pub active: bool,
    pub minimized: bool,
}

/// The handles of the windows that the compositor has announced, oldest first.
#[derive(Default)]
struct HandleList {
    last_id: u64,
    handles: Vec<Handle>,
}

/// Tracks the compositor's windows through the foreign-toplevel protocol.
pub(super) struct Toplevels {
    connection: Arc<Connection>,
    seat: WlSeat,
    list: Arc<Mutex<HandleList>>,
}

impl Toplevels {
    /// Starts to track windows. It fails only if the compositor lacks the protocol or a seat.
    pub fn bind(connection: &Arc<Connection>) -> Result<Self> {
        let list = Arc::<Mutex<HandleList>>::default();
        connection.bind_with::<Manager, _>(1, list.clone())?;
        Ok(Self { connection: connection.clone(), seat: connection.bind(1)?, list })
    }

    /// Returns the open windows, oldest first.
    pub fn list(&self) -> Result<Vec<Toplevel>> {
        self.connection.round_trip()?;
        let mut list = self.list.lock();
        list.handles.retain(Handle::is_alive);
        Ok(list.handles.iter().filter_map(read_toplevel).collect())
    }

    /// Asks the compositor to activate the window with this id.
    pub fn activate(&self, id: u64) -> Result<()> {
        for handle in &self.list.lock().handles {
            if read_toplevel(handle).is_some_and(|toplevel| toplevel.id == id) {
                handle.activate(&self.seat);
            }
        }
        self.connection.flush()
    }
}

/// Returns what the compositor has reported so far about a handle's window.
fn read_toplevel(handle: &Handle) -> Option<Toplevel> {
    Some(handle.data::<Mutex<Toplevel>>()?.lock().clone())
}

impl Dispatch<Manager, Arc<Mutex<HandleList>>> for Dispatcher {
    fn event(
        _: &mut Self,
        _: &Manager,
        event: manager::Event,
        list: &Arc<Mutex<HandleList>>,
        _: &wayland_client::Connection,
        _: &QueueHandle<Self>,
    ) {
        if let manager::Event::Toplevel { toplevel: handle } = event {
            let mut list = list.lock();
            list.last_id += 1;
            if let Some(toplevel) = handle.data::<Mutex<Toplevel>>() {
                toplevel.lock().id = list.last_id;
            }
            list.handles.push(handle);
        }
    }

    event_created_child!(Dispatcher, Manager, [manager::EVT_TOPLEVEL_OPCODE => (Handle, Mutex::<Toplevel>::default())]);
}

impl Dispatch<Handle, Mutex<Toplevel>> for Dispatcher {
    fn event(
        _: &mut Self,
        handle: &Handle,
        event: Event,
        toplevel: &Mutex<Toplevel>,
        _: &wayland_client::Connection,
        _: &QueueHandle<Self>,
    ) {
        let mut toplevel = toplevel.lock();
        match event {
            Event::Title { title } => toplevel.title = title,
            Event::AppId { app_id } => toplevel.app = app_id.to_lowercase(),
            Event::State { state } => {
                let has_state =
                    |wanted: State| state.chunks(4).any(|entry| entry == u32::from(wanted).to_ne_bytes());
                toplevel.active = has_state(State::Activated);
                toplevel.minimized = has_state(State::Minimized);
            }
            Event::Closed => handle.destroy(),
            _ => {}
        }
    }
}
