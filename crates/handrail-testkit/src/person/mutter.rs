//! A person's devices on mutter, through its own remote desktop interface, which asks no one and is not the portal's.

use std::collections::HashMap;
use std::process::Command;

use futures_util::StreamExt as _;
use tokio::runtime::Runtime;
use zbus::export::serde::Serialize;
use zbus::zvariant::{DynamicType, OwnedObjectPath, Value};
use zbus::{Connection, Proxy};

use super::devices::{CONTROL, Devices, EVDEV_OFFSET, LEFT_BUTTON, pack_rgb, run_with_env};

const REMOTE_DESKTOP: &str = "org.gnome.Mutter.RemoteDesktop";
const SCREEN_CAST: &str = "org.gnome.Mutter.ScreenCast";
/// The width of the monitor that `Compositor::mutter` creates.
const WIDTH: usize = 1400;

/// A person's monitor, keyboard and mouse on mutter.
pub(crate) struct MutterDevices {
    session: RemoteSession,
    /// A command that has the login session's environment.
    template: Command,
    runtime: Runtime,
}

/// A running remote desktop session of mutter's, with a screen cast of its monitor.
struct RemoteSession {
    proxy: Proxy<'static>,
    /// The object path of the screen cast's stream.
    stream_path: String,
    /// The id of the stream's PipeWire node.
    node: u32,
}

/// Returns a proxy for an object of one of mutter's services, whose interface is the service's name plus `suffix`.
async fn new_proxy(
    bus: &Connection,
    service: &'static str,
    path: OwnedObjectPath,
    suffix: &str,
) -> zbus::Result<Proxy<'static>> {
    Proxy::new_owned(bus.clone(), service, path, format!("{service}{suffix}")).await
}

/// Starts a remote desktop session with a screen cast, on the bus at this address.
async fn start_session(address: &str) -> zbus::Result<RemoteSession> {
    let bus = zbus::connection::Builder::address(address)?.build().await?;

    let remote_desktop =
        new_proxy(&bus, REMOTE_DESKTOP, "/org/gnome/Mutter/RemoteDesktop".try_into()?, "").await?;
    let session_path = remote_desktop.call("CreateSession", &()).await?;
    let session = new_proxy(&bus, REMOTE_DESKTOP, session_path, ".Session").await?;
    let session_id: String = session.get_property("SessionId").await?;

    let screen_cast = new_proxy(&bus, SCREEN_CAST, "/org/gnome/Mutter/ScreenCast".try_into()?, "").await?;
    let options = HashMap::from([("remote-desktop-session-id", Value::from(session_id))]);
    let cast_path = screen_cast.call("CreateSession", &(options,)).await?;
    let cast = new_proxy(&bus, SCREEN_CAST, cast_path, ".Session").await?;
    let stream_path = cast.call("RecordMonitor", &("", HashMap::<&str, Value>::new())).await?;
    let stream = new_proxy(&bus, SCREEN_CAST, stream_path, ".Stream").await?;

    let mut added = stream.receive_signal("PipeWireStreamAdded").await?;
    session.call_method("Start", &()).await?;
    let node = added.next().await.unwrap().body().deserialize()?;
    Ok(RemoteSession { proxy: session, stream_path: stream.path().to_string(), node })
}

impl MutterDevices {
    /// Connects to the mutter on this bus, and adds a keyboard and a pointer to its seat.
    pub fn new(bus_address: &str, template: Command) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let session = runtime.block_on(start_session(bus_address)).unwrap();
        let devices = Self { session, template, runtime };
        // mutter creates each device at its first event.
        devices.key(CONTROL, true);
        devices.key(CONTROL, false);
        devices.move_to([0, 0]);
        devices
    }

    /// Calls a method of the remote desktop session.
    fn call(&self, method: &str, arguments: &(impl Serialize + DynamicType)) {
        self.runtime.block_on(self.session.proxy.call_method(method, arguments)).unwrap();
    }
}

impl Devices for MutterDevices {
    fn screenshot(&self) -> (usize, Vec<u32>) {
        let source = format!("pipewiresrc path={} num-buffers=1", self.session.node);
        let pipeline = format!("{source} ! videoconvert ! video/x-raw,format=RGB ! fdsink sync=false");
        let rgb = run_with_env(&self.template, &format!("timeout 60 gst-launch-1.0 --quiet {pipeline}"));
        (WIDTH, pack_rgb(&rgb))
    }

    fn key(&self, code: u8, down: bool) {
        self.call("NotifyKeyboardKeycode", &(u32::from(code) - EVDEV_OFFSET, down));
    }

    fn button(&self, down: bool) {
        self.call("NotifyPointerButton", &(LEFT_BUTTON as i32, down));
    }

    fn move_to(&self, [x, y]: [i64; 2]) {
        self.call("NotifyPointerMotionAbsolute", &(&self.session.stream_path, x as f64, y as f64));
    }
}
