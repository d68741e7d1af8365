//! A connection to the compositor. A background thread passes each event to the handler that its object was created with.

use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use handrail_contract::{Reason, Refusal};
use handrail_desktop::{Deadline, Result};
use handrail_os::threads::abort_on_panic;
use parking_lot::Mutex;
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::{Dispatch, Proxy, QueueHandle};

/// A compositor that takes longer than this to reply is considered to have stopped.
pub(crate) const REPLY_TIMEOUT: Duration = Duration::from_secs(2);

/// The state type of the event queue. It is empty, because each object's handler carries its own state.
pub(crate) struct Dispatcher;

/// A function that takes an object of interface `I` and one of its events.
type HandlerFn<I> = dyn Fn(&I, <I as Proxy>::Event) + Send + Sync;

/// The closure that receives a Wayland object's events, stored as that object's user data.
pub(crate) struct EventHandler<I: Proxy>(Box<HandlerFn<I>>);

/// Wraps a closure as an object's event handler. It runs on the connection's background thread.
pub(crate) fn on_event<I: Proxy>(handler: impl Fn(&I, I::Event) + Send + Sync + 'static) -> EventHandler<I> {
    EventHandler(Box::new(handler))
}

/// Returns an event handler that does nothing.
pub(crate) fn ignore_events<I: Proxy>() -> EventHandler<I> {
    on_event(|_, _| ())
}

impl<I: Proxy> Dispatch<I, EventHandler<I>> for Dispatcher {
    fn event(
        _: &mut Self,
        object: &I,
        event: I::Event,
        handler: &EventHandler<I>,
        _: &wayland_client::Connection,
        _: &QueueHandle<Self>,
    ) {
        (handler.0)(object, event);
    }
}

/// A global object that the compositor advertises in its registry.
#[derive(Clone)]
pub(crate) struct Global {
    pub name: u32,
    interface: String,
    version: u32,
}

/// A client connection to the compositor, with an up-to-date list of its globals.
pub(crate) struct Connection {
    pub queue: QueueHandle<Dispatcher>,
    pub compositor_pid: u32,
    client: wayland_client::Connection,
    socket: UnixStream,
    registry: WlRegistry,
    globals: Arc<Mutex<Vec<Global>>>,
}

/// Returns the refusal for a compositor that has gone or does not reply.
pub(crate) fn compositor_lost() -> Refusal {
    Reason::CaptureLost.because("the compositor does not answer")
}

/// Returns the deadline for a reply to a request that is sent now.
pub(crate) fn reply_deadline() -> Deadline {
    Deadline::after(REPLY_TIMEOUT)
}

impl Connection {
    /// Connects to the socket at `path`, and waits for the list of globals. `on_disconnect` runs when the connection ends.
    pub fn open(path: &Path, on_disconnect: impl FnOnce() + Send + 'static) -> Result<Arc<Self>> {
        let no_compositor = |error: &dyn std::fmt::Display| {
            Reason::PrerequisiteMissing
                .because(format!("no Wayland compositor answers at {}: {error}", path.display()))
        };
        let socket = UnixStream::connect(path).map_err(|error| no_compositor(&error))?;
        let peer = rustix::net::sockopt::socket_peercred(&socket).map_err(|error| no_compositor(&error))?;
        let client_socket = socket.try_clone().map_err(|error| no_compositor(&error))?;
        let client =
            wayland_client::Connection::from_socket(client_socket).map_err(|error| no_compositor(&error))?;
        let mut event_queue = client.new_event_queue();
        let queue = event_queue.handle();
        let globals = Arc::<Mutex<Vec<Global>>>::default();
        let registry = client.display().get_registry(&queue, registry_handler(globals.clone()));
        std::thread::spawn(move || {
            while abort_on_panic(|| event_queue.blocking_dispatch(&mut Dispatcher)).is_ok() {}
            on_disconnect();
        });
        let compositor_pid = peer.pid.as_raw_nonzero().get() as u32;
        let connection = Arc::new(Self { queue, compositor_pid, client, socket, registry, globals });
        connection.round_trip()?;
        Ok(connection)
    }

    /// Returns every global of interface `I`.
    pub fn globals<I: Proxy>(&self) -> Vec<Global> {
        self.globals.lock().iter().filter(|global| global.interface == I::interface().name).cloned().collect()
    }

    /// Whether the compositor has a global of interface `I`.
    pub fn offers<I: Proxy>(&self) -> bool {
        !self.globals::<I>().is_empty()
    }

    /// Binds the first global of interface `I` and ignores its events. It fails only if there is no such global.
    pub fn bind<I: Proxy + 'static>(&self, version: u32) -> Result<I> {
        self.bind_with(version, ignore_events())
    }

    /// Binds the first global of interface `I`, with `data` to handle its events.
    pub fn bind_with<I: Proxy + 'static, U: Send + Sync + 'static>(&self, version: u32, data: U) -> Result<I>
    where
        Dispatcher: Dispatch<I, U>,
    {
        match self.globals::<I>().first() {
            Some(global) => Ok(self.bind_global(global, version, data)),
            None => {
                Err(Reason::UnsupportedPlatform
                    .because(format!("the compositor lacks {}", I::interface().name)))
            }
        }
    }

    /// Binds a particular global, at `version` or the highest version below it that the compositor has.
    pub fn bind_global<I: Proxy + 'static, U: Send + Sync + 'static>(
        &self,
        global: &Global,
        version: u32,
        data: U,
    ) -> I
    where
        Dispatcher: Dispatch<I, U>,
    {
        self.registry.bind(global.name, version.min(global.version), &self.queue, data)
    }

    /// Runs `callback` in order with the other events, once the compositor has handled every earlier request.
    pub fn after_requests(&self, callback: impl Fn() + Send + Sync + 'static) {
        self.client.display().sync(&self.queue, on_event(move |_, _| callback()));
    }

    /// Sends the buffered requests.
    pub fn flush(&self) -> Result<()> {
        self.client.flush().map_err(|error| compositor_lost().caused_by(error))
    }

    /// Sends the buffered requests, and waits for an event handler to send a value to `replies`.
    pub fn wait_for<T>(&self, replies: &mpsc::Receiver<T>, deadline: &Deadline) -> Result<T> {
        self.flush()?;
        deadline.receive(replies).ok_or_else(compositor_lost)
    }

    /// Waits until the compositor has handled every request so far, and the resulting events have been dispatched.
    pub fn round_trip(&self) -> Result<()> {
        self.round_trip_within(&reply_deadline())
    }

    /// Makes a round trip with the caller's own deadline.
    pub fn round_trip_within(&self, deadline: &Deadline) -> Result<()> {
        let (done, replies) = mpsc::channel();
        // Sending fails only if the wait has timed out already.
        self.after_requests(move || _ = done.send(()));
        self.wait_for(&replies, deadline)
    }

    /// Disconnects, which makes the compositor destroy every object of this connection.
    pub fn close(&self) {
        // It fails only if the socket is disconnected already.
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close();
    }
}

/// Returns the handler that keeps `globals` equal to what the registry advertises.
fn registry_handler(globals: Arc<Mutex<Vec<Global>>>) -> EventHandler<WlRegistry> {
    on_event(move |_, event| match event {
        wl_registry::Event::Global { name, interface, version } => {
            globals.lock().push(Global { name, interface, version })
        }
        wl_registry::Event::GlobalRemove { name } => globals.lock().retain(|global| global.name != name),
        _ => {}
    })
}
