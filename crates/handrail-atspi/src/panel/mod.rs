//! Puts the text of Handrail's own panel on the accessibility bus, where a screen reader can read it.
//!
//! The panel never has the focus, so it is a notification, which screen readers speak when it shows. It offers no
//! actions: a press through accessibility could come from any program.

mod objects;

use std::collections::HashMap;

use handrail_desktop::{PanelText, Rect};
use tokio::sync::mpsc;
use zbus::Connection;
use zbus::zvariant::{OwnedObjectPath, Value};

use self::objects::{AccessibleObject, ApplicationObject, ComponentObject};
use crate::dbus::{ObjectRef, REGISTRY};

/// The path of every application's root element.
const ROOT: &str = "/org/a11y/atspi/accessible/root";

/// What the panel shows at one moment.
pub(crate) struct PanelContent {
    pub area: Rect,
    pub texts: Vec<PanelText>,
    pub announce: bool,
}

/// The thread that answers for the panel. It leaves the bus when this is dropped.
pub(crate) struct PanelPublisher(mpsc::UnboundedSender<PanelContent>);

impl PanelPublisher {
    /// Starts the thread, which connects to the accessibility bus at this address.
    pub fn start(address: String) -> Self {
        let (sender, contents) = mpsc::unbounded_channel();
        let run = move || -> zbus::Result<()> {
            tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()?
                .block_on(serve(&address, contents))
        };
        // If there is no thread, the panel still shows.
        let _ = std::thread::Builder::new().spawn(move || {
            if let Err(error) = run() {
                tracing::warn!("screen readers cannot read the panel: {error}");
            }
        });
        Self(sender)
    }

    /// Replaces what screen readers find. It does nothing if the thread has failed.
    pub fn publish(&self, content: PanelContent) {
        let _ = self.0.send(content);
    }
}

/// Joins the bus as an application, and gives it new elements for each content, because screen readers cache the old.
async fn serve(address: &str, mut contents: mpsc::UnboundedReceiver<PanelContent>) -> zbus::Result<()> {
    let bus = zbus::connection::Builder::address(address)?
        .serve_at(ROOT, ApplicationObject::default())?
        .build()
        .await?;
    let name = bus.unique_name().map(ToString::to_string).unwrap_or_default();
    let reference =
        |path: &str| -> zbus::Result<ObjectRef> { Ok((name.clone(), OwnedObjectPath::try_from(path)?)) };
    let root = reference(ROOT)?;
    let server = bus.object_server();
    server.at(ROOT, AccessibleObject::application(root.clone())).await?;
    bus.call_method(Some(REGISTRY), ROOT, Some("org.a11y.atspi.Socket"), "Embed", &(&root,)).await?;

    let mut shown: Vec<ObjectRef> = Vec::new();
    let mut next_number = 0;
    while let Some(PanelContent { area, texts, announce }) = contents.recv().await {
        let numbers = next_number..=next_number + texts.len();
        next_number += texts.len() + 1;
        let elements: Vec<ObjectRef> = numbers
            .map(|number| reference(&format!("/org/a11y/atspi/accessible/{number}")))
            .collect::<zbus::Result<_>>()?;
        let (notification, children) = elements.split_first().expect("the notification is always there");
        server.at(&notification.1, AccessibleObject::notification(root.clone(), children.to_vec())).await?;
        server
            .at(&notification.1, ComponentObject { panel: area, area: Rect { x: 0, y: 0, ..area } })
            .await?;
        for (index, (text, (_, path))) in texts.iter().zip(children).enumerate() {
            server.at(path, AccessibleObject::text(root.clone(), notification.clone(), index, text)).await?;
            server.at(path, ComponentObject { panel: area, area: text.area }).await?;
        }
        server.interface::<_, AccessibleObject>(ROOT).await?.get_mut().await.children =
            vec![notification.clone()];
        if let Some(old) = shown.first() {
            emit(&bus, ROOT, "ChildrenChanged", "remove", 0, old.clone().into()).await?;
        }
        emit(&bus, ROOT, "ChildrenChanged", "add", 0, notification.clone().into()).await?;
        if announce {
            emit(&bus, &notification.1, "StateChanged", "showing", 1, 0.into()).await?;
        }
        for (_, path) in std::mem::replace(&mut shown, elements) {
            server.remove::<ComponentObject, _>(&path).await?;
            server.remove::<AccessibleObject, _>(&path).await?;
        }
    }
    Ok(())
}

/// Sends one of AT-SPI's events about the element at `path`.
async fn emit(
    bus: &Connection,
    path: &str,
    event: &str,
    kind: &str,
    detail: i32,
    data: Value<'_>,
) -> zbus::Result<()> {
    let body = (kind, detail, 0, data, HashMap::<&str, Value>::new());
    bus.emit_signal(None::<&str>, path, "org.a11y.atspi.Event.Object", event, &body).await
}
