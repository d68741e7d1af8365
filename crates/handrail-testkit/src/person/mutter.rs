//! Eyes and hands through mutter's own remote desktop interface, which asks no one and is not the portal's.

use std::collections::HashMap;
use std::process::Command;

use futures_util::StreamExt as _;
use tokio::runtime::Runtime;
use zbus::Proxy;
use zbus::zvariant::{OwnedObjectPath, Value};

use super::{Body, LEFT_BUTTON, output_in, pixels_of};

const REMOTE: &str = "org.gnome.Mutter.RemoteDesktop";
const CAST: &str = "org.gnome.Mutter.ScreenCast";
const WIDTH: usize = 1400;

pub(crate) struct AtMutter {
    session: Proxy<'static>,
    stream: String,
    node: u32,
    login: Command,
    runtime: Runtime,
}

async fn start_session(address: &str) -> zbus::Result<(Proxy<'static>, String, u32)> {
    let bus = zbus::connection::Builder::address(address)?.build().await?;
    let proxy = |name: &'static str, path: OwnedObjectPath, part: &str| {
        Proxy::new_owned(bus.clone(), name, path, format!("{name}{part}"))
    };
    let root =
        |name: &'static str| proxy(name, format!("/{}", name.replace('.', "/")).try_into().unwrap(), "");
    let session = proxy(REMOTE, root(REMOTE).await?.call("CreateSession", &()).await?, ".Session").await?;
    let options = HashMap::from([(
        "remote-desktop-session-id",
        Value::from(session.get_property::<String>("SessionId").await?),
    )]);
    let cast = proxy(CAST, root(CAST).await?.call("CreateSession", &(options,)).await?, ".Session").await?;
    let stream =
        proxy(CAST, cast.call("RecordMonitor", &("", HashMap::<&str, Value>::new())).await?, ".Stream")
            .await?;
    let mut added = stream.receive_signal("PipeWireStreamAdded").await?;
    session.call_method("Start", &()).await?;
    Ok((session, stream.path().to_string(), added.next().await.unwrap().body().deserialize()?))
}

impl AtMutter {
    pub fn new(bus: &str, login: Command) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let (session, stream, node) = runtime.block_on(start_session(bus)).unwrap();
        let person = Self { session, stream, node, login, runtime };
        // Their devices appear with their first events.
        [true, false].into_iter().for_each(|down| person.key(super::CONTROL, down));
        person.move_to([0, 0]);
        person
    }

    fn notify(
        &self,
        method: &str,
        arguments: &(impl zbus::export::serde::Serialize + zbus::zvariant::DynamicType),
    ) {
        self.runtime.block_on(self.session.call_method(method, arguments)).unwrap();
    }
}

impl Body for AtMutter {
    fn picture(&self) -> (usize, Vec<u32>) {
        let pipeline = format!(
            "pipewiresrc path={} num-buffers=1 ! videoconvert ! video/x-raw,format=RGB ! fdsink sync=false",
            self.node
        );
        (WIDTH, pixels_of(&output_in(&self.login, &format!("timeout 60 gst-launch-1.0 --quiet {pipeline}"))))
    }

    fn key(&self, code: u8, down: bool) {
        self.notify("NotifyKeyboardKeycode", &(u32::from(code) - 8, down));
    }

    fn button(&self, down: bool) {
        self.notify("NotifyPointerButton", &(LEFT_BUTTON as i32, down));
    }

    fn move_to(&self, [x, y]: [i64; 2]) {
        self.notify("NotifyPointerMotionAbsolute", &(&self.stream, x as f64, y as f64));
    }
}
