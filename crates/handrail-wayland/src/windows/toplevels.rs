//! wlroots' foreign-toplevel: every window's title and state, but neither its place nor its process.

use std::sync::Arc;

use handrail_desktop::Result;
use parking_lot::Mutex;
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_client::{Connection, Dispatch, Proxy as _, QueueHandle, event_created_child};
use wayland_protocols_wlr::foreign_toplevel::v1::client::zwlr_foreign_toplevel_handle_v1::{
    Event, State, ZwlrForeignToplevelHandleV1 as Handle,
};
use wayland_protocols_wlr::foreign_toplevel::v1::client::zwlr_foreign_toplevel_manager_v1::{
    self as manager, ZwlrForeignToplevelManagerV1 as Manager,
};

use crate::link::{Events, Link};

#[derive(Clone, Default)]
pub(super) struct Toplevel {
    /// Never used again, unlike the protocol's own.
    pub number: u64,
    pub title: String,
    pub app: String,
    pub active: bool,
    pub minimized: bool,
}

/// With how many there have been.
type Known = Arc<Mutex<(u64, Vec<Handle>)>>;

pub(super) struct Toplevels {
    link: Arc<Link>,
    seat: WlSeat,
    known: Known,
}

impl Toplevels {
    pub fn follow(link: &Arc<Link>) -> Result<Self> {
        let known = Known::default();
        link.bind::<Manager, _>(1, known.clone())?;
        Ok(Self { link: link.clone(), seat: link.get(1)?, known })
    }

    /// Oldest first.
    pub fn list(&self) -> Result<Vec<Toplevel>> {
        self.link.round_trip()?;
        let (_, handles) = &mut *self.known.lock();
        handles.retain(Handle::is_alive);
        Ok(handles.iter().filter_map(told_of).collect())
    }

    pub fn activate(&self, number: u64) -> Result<()> {
        let is_it = |handle: &&Handle| told_of(handle).is_some_and(|it| it.number == number);
        self.known.lock().1.iter().filter(is_it).for_each(|handle| handle.activate(&self.seat));
        self.link.flush()
    }
}

fn told_of(handle: &Handle) -> Option<Toplevel> {
    Some(handle.data::<Mutex<Toplevel>>()?.lock().clone())
}

impl Dispatch<Manager, Known> for Events {
    fn event(
        _: &mut Self,
        _: &Manager,
        event: manager::Event,
        known: &Known,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        if let manager::Event::Toplevel { toplevel } = event {
            let (count, handles) = &mut *known.lock();
            *count += 1;
            toplevel.data::<Mutex<Toplevel>>().inspect(|told| told.lock().number = *count);
            handles.push(toplevel);
        }
    }

    event_created_child!(Events, Manager, [manager::EVT_TOPLEVEL_OPCODE => (Handle, Mutex::<Toplevel>::default())]);
}

impl Dispatch<Handle, Mutex<Toplevel>> for Events {
    fn event(
        _: &mut Self,
        handle: &Handle,
        event: Event,
        told: &Mutex<Toplevel>,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        let mut told = told.lock();
        match event {
            Event::Title { title } => told.title = title,
            Event::AppId { app_id } => told.app = app_id.to_lowercase(),
            Event::State { state } => {
                let has = |wanted: State| state.chunks(4).any(|it| it == u32::from(wanted).to_ne_bytes());
                (told.active, told.minimized) = (has(State::Activated), has(State::Minimized));
            }
            Event::Closed => handle.destroy(),
            _ => {}
        }
    }
}
