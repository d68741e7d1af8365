//! D-Bus calls that end with their budget. A call that fails gives `None`: elements vanish all the time.

use std::cell::Cell;

use handrail_contract::Reason;
use handrail_desktop::{Deadline, Handle, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;
use zbus::Connection;
use zbus::zvariant::{DynamicType, OwnedObjectPath, OwnedValue, Type};

use crate::apps::Apps;

pub(crate) const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
pub(crate) const ACTION: &str = "org.a11y.atspi.Action";
pub(crate) const APPLICATION: &str = "org.a11y.atspi.Application";
pub(crate) const COMPONENT: &str = "org.a11y.atspi.Component";
pub(crate) const EDITABLE_TEXT: &str = "org.a11y.atspi.EditableText";
pub(crate) const PROPERTIES: &str = "org.freedesktop.DBus.Properties";
pub(crate) const SELECTION: &str = "org.a11y.atspi.Selection";
pub(crate) const TABLE: &str = "org.a11y.atspi.Table";
pub(crate) const TEXT: &str = "org.a11y.atspi.Text";
pub(crate) const VALUE: &str = "org.a11y.atspi.Value";

/// Enough to keep an application busy, and few enough that it is free again soon after a time-out.
const CALLS_IN_FLIGHT: usize = 128;

/// An element as AT-SPI names it.
pub(crate) type Reference = (String, OwnedObjectPath);

pub(crate) fn handle_of((app, path): Reference) -> Option<Handle> {
    (!app.is_empty() && !path.ends_with("/null")).then(|| Handle { app, path: path.to_string() })
}

pub(crate) async fn within<T>(deadline: &Deadline, work: impl Future<Output = T>) -> Option<T> {
    if deadline.has_expired() {
        return None;
    }
    deadline.revoked.run_until_cancelled(tokio::time::timeout_at(deadline.at.into(), work)).await?.ok()
}

pub(crate) async fn call_on<R: DeserializeOwned + Type>(
    connection: &Connection,
    on: &Handle,
    interface: &str,
    method: &str,
    arguments: &(impl Serialize + DynamicType),
) -> Option<R> {
    let reply = connection.call_method(Some(&*on.app), &*on.path, Some(interface), method, arguments).await;
    reply.ok()?.body().deserialize().ok()
}

/// The calls of one read or change.
pub(crate) struct Calls<'a> {
    pub apps: &'a Apps,
    deadline: &'a Deadline,
    in_flight: Semaphore,
    timed_out: Cell<bool>,
}

impl<'a> Calls<'a> {
    pub fn new(apps: &'a Apps, deadline: &'a Deadline) -> Self {
        Self { apps, deadline, in_flight: Semaphore::new(CALLS_IN_FLIGHT), timed_out: Cell::new(false) }
    }

    pub fn timed_out(&self) -> bool {
        self.timed_out.get()
    }

    /// `result`, unless it rests on a call that was never answered.
    pub fn complete<T>(&self, result: T) -> Result<T> {
        if self.timed_out() { Err(Reason::AppUnresponsive.into()) } else { Ok(result) }
    }

    pub async fn in_time<T>(&self, work: impl Future<Output = Option<T>>) -> Option<T> {
        let outcome = within(self.deadline, work).await;
        self.timed_out.set(self.timed_out() || outcome.is_none());
        outcome?
    }

    pub async fn call<R: DeserializeOwned + Type>(
        &self,
        on: &Handle,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType),
    ) -> Option<R> {
        let _turn = self.in_flight.acquire().await.ok()?;
        // Boxed, or every level of a walk would hold the state of all its calls inline.
        Box::pin(self.in_time(call_on(&self.apps.route_to(&on.app)?, on, interface, method, arguments))).await
    }

    pub async fn property<R: TryFrom<OwnedValue>>(
        &self,
        on: &Handle,
        interface: &str,
        name: &str,
    ) -> Option<R> {
        self.call::<OwnedValue>(on, PROPERTIES, "Get", &(interface, name)).await?.try_into().ok()
    }

    /// A call that answers with an element.
    pub async fn element(
        &self,
        on: &Handle,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType),
    ) -> Option<Handle> {
        handle_of(self.call(on, interface, method, arguments).await?)
    }

    pub async fn children(&self, parent: &Handle) -> Vec<Handle> {
        let children: Option<Vec<Reference>> = self.call(parent, ACCESSIBLE, "GetChildren", &()).await;
        children.into_iter().flatten().filter_map(handle_of).collect()
    }
}
