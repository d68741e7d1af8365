//! A connection to the compositor. A thread of its own hands each event to the closure that its object was made with.

use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use handrail_contract::{Reason, Refusal};
use handrail_desktop::{Deadline, Result};
use parking_lot::Mutex;
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::{Connection, Dispatch, Proxy, QueueHandle};

/// A compositor that takes longer than this over an answer has stopped.
pub(crate) const PATIENCE: Duration = Duration::from_secs(2);

pub(crate) struct Events;

type Handler<I> = dyn Fn(&I, <I as Proxy>::Event) + Send + Sync;

pub(crate) struct On<I: Proxy>(Box<Handler<I>>);

pub(crate) fn on<I: Proxy>(handle: impl Fn(&I, I::Event) + Send + Sync + 'static) -> On<I> {
    On(Box::new(handle))
}

pub(crate) fn ignore<I: Proxy>() -> On<I> {
    on(|_, _| ())
}

impl<I: Proxy> Dispatch<I, On<I>> for Events {
    fn event(_: &mut Self, object: &I, event: I::Event, on: &On<I>, _: &Connection, _: &QueueHandle<Self>) {
        (on.0)(object, event);
    }
}

#[derive(Clone)]
pub(crate) struct Global {
    pub name: u32,
    interface: String,
    version: u32,
}

pub(crate) struct Link {
    pub queue: QueueHandle<Events>,
    /// The compositor's.
    pub pid: u32,
    connection: Connection,
    socket: UnixStream,
    registry: WlRegistry,
    globals: Arc<Mutex<Vec<Global>>>,
}

pub(crate) fn lost() -> Refusal {
    Reason::CaptureLost.because("the compositor does not answer")
}

pub(crate) fn patience() -> Deadline {
    Deadline::after(PATIENCE)
}

impl Link {
    pub fn open(path: &Path, on_end: impl FnOnce() + Send + 'static) -> Result<Arc<Self>> {
        let missing = |error: &dyn std::fmt::Display| {
            Reason::PrerequisiteMissing
                .because(format!("no Wayland compositor answers at {}: {error}", path.display()))
        };
        let socket = UnixStream::connect(path).map_err(|error| missing(&error))?;
        let peer = rustix::net::sockopt::socket_peercred(&socket).map_err(|error| missing(&error))?;
        let for_connection = socket.try_clone().map_err(|error| missing(&error))?;
        let connection = Connection::from_socket(for_connection).map_err(|error| missing(&error))?;
        let (mut events, globals) = (connection.new_event_queue(), Arc::<Mutex<Vec<Global>>>::default());
        let (queue, known) = (events.handle(), globals.clone());
        let note = on(move |_, event| match event {
            wl_registry::Event::Global { name, interface, version } => {
                known.lock().push(Global { name, interface, version })
            }
            wl_registry::Event::GlobalRemove { name } => known.lock().retain(|global| global.name != name),
            _ => {}
        });
        let registry = connection.display().get_registry(&queue, note);
        std::thread::spawn(move || {
            while events.blocking_dispatch(&mut Events).is_ok() {}
            on_end();
        });
        let link = Arc::new(Self {
            queue,
            pid: peer.pid.as_raw_nonzero().get() as u32,
            connection,
            socket,
            registry,
            globals,
        });
        link.round_trip().map(|()| link)
    }

    pub fn all<I: Proxy>(&self) -> Vec<Global> {
        self.globals.lock().iter().filter(|global| global.interface == I::interface().name).cloned().collect()
    }

    pub fn offers<I: Proxy>(&self) -> bool {
        !self.all::<I>().is_empty()
    }

    /// The first of its kind, at `version` or the highest below it.
    pub fn bind<I: Proxy + 'static, U: Send + Sync + 'static>(&self, version: u32, data: U) -> Result<I>
    where
        Events: Dispatch<I, U>,
    {
        let lacking =
            || Reason::UnsupportedPlatform.because(format!("the compositor lacks {}", I::interface().name));
        Ok(self.bind_global(self.all::<I>().first().ok_or_else(lacking)?, version, data))
    }

    /// For one whose events say nothing of use.
    pub fn get<I: Proxy + 'static>(&self, version: u32) -> Result<I> {
        self.bind(version, ignore())
    }

    pub fn bind_global<I: Proxy + 'static, U: Send + Sync + 'static>(
        &self,
        global: &Global,
        version: u32,
        data: U,
    ) -> I
    where
        Events: Dispatch<I, U>,
    {
        self.registry.bind(global.name, version.min(global.version), &self.queue, data)
    }

    /// Runs `then` in its turn among the events, once the compositor has handled every request before this.
    pub fn after_requests(&self, then: impl Fn() + Send + Sync + 'static) {
        self.connection.display().sync(&self.queue, on(move |_, _| then()));
    }

    pub fn flush(&self) -> Result<()> {
        self.connection.flush().map_err(|_| lost())
    }

    pub fn wait_for<T>(&self, answer: &mpsc::Receiver<T>, deadline: &Deadline) -> Result<T> {
        self.flush()?;
        deadline.receive(answer).ok_or_else(lost)
    }

    pub fn round_trip(&self) -> Result<()> {
        self.round_trip_within(&patience())
    }

    pub fn round_trip_within(&self, deadline: &Deadline) -> Result<()> {
        let (done, answer) = mpsc::channel();
        self.after_requests(move || _ = done.send(()));
        self.wait_for(&answer, deadline)
    }

    /// The compositor then destroys all that was made here.
    pub fn close(&self) {
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.close();
    }
}
