//! The D-Bus calls of one read or action, which share a deadline.

use std::cell::Cell;
use std::time::Duration;

use futures_util::future::join_all;
use handrail_contract::{Reason, Refusal};
use handrail_desktop::{Deadline, Handle, Point, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;
use zbus::zvariant::{DynamicType, OwnedValue, Type};

use crate::apps::Apps;
use crate::dbus::{
    ACCESSIBLE, ACTION, COMPONENT, DbusError, ObjectRef, PROPERTIES, call_method, to_handle, until_deadline,
};

/// Enough calls at once to keep an application busy, and few enough that it is free again soon after a time-out.
const MAX_CALLS_IN_FLIGHT: usize = 128;
/// How deep a tree is followed. This is deeper than any real interface, and shallow enough for the stack.
pub(crate) const MAX_NESTING: usize = 120;
/// How many of an element's actions are looked at.
const MAX_ACTIONS: i32 = 64;

/// Makes the D-Bus calls of one read or action, under one deadline, and remembers how they went wrong.
///
/// A call that fails returns `None` and not an error, because elements vanish all the time.
pub(crate) struct CallContext<'a> {
    pub apps: &'a Apps,
    deadline: &'a Deadline,
    in_flight: Semaphore,
    timed_out: Cell<bool>,
    /// The method and the error of the latest call that failed.
    last_failure: Cell<Option<(&'static str, DbusError)>>,
}

impl<'a> CallContext<'a> {
    /// Begins a series of calls that must end by `deadline`.
    pub fn new(apps: &'a Apps, deadline: &'a Deadline) -> Self {
        Self {
            apps,
            deadline,
            in_flight: Semaphore::new(MAX_CALLS_IN_FLIGHT),
            timed_out: Cell::new(false),
            last_failure: Cell::new(None),
        }
    }

    /// Whether the deadline has cut any call short.
    pub fn timed_out(&self) -> bool {
        self.timed_out.get()
    }

    /// Refuses if any call went unanswered, because what was read may then be incomplete.
    pub fn check_answered(&self) -> Result<()> {
        if self.timed_out() { Err(Reason::AppUnresponsive.into()) } else { Ok(()) }
    }

    /// Adds to a refusal what the calls have shown. If one went unanswered, that becomes the reason.
    pub fn explain(&self, refusal: Refusal) -> Refusal {
        if self.timed_out() {
            return Reason::AppUnresponsive.caused_by(refusal);
        }
        match self.last_failure.take() {
            Some((method, error)) => {
                refusal.caused_by(format!("the last D-Bus error was from {method}: {error}"))
            }
            None => refusal,
        }
    }

    /// Runs `work` under the deadline. Returns `None`, and records the time-out, if it does not finish.
    pub async fn before_deadline<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let outcome = until_deadline(self.deadline, work).await;
        if outcome.is_none() {
            self.timed_out.set(true);
        }
        outcome
    }

    /// Calls a method on `target`. Returns `None` if the call fails or is not answered in time.
    pub async fn call<R: DeserializeOwned + Type>(
        &self,
        target: &Handle,
        interface: &str,
        method: &'static str,
        arguments: &(impl Serialize + DynamicType),
    ) -> Option<R> {
        let _slot = self.in_flight.acquire().await.expect("the semaphore is never closed");
        let connection = self.apps.connection_to(&target.app)?;
        // The call is boxed, or every level of a walk would hold the state of all its calls inline.
        match Box::pin(self.before_deadline(call_method(&connection, target, interface, method, arguments)))
            .await?
        {
            Ok(reply) => Some(reply),
            Err(error) => {
                self.last_failure.set(Some((method, error)));
                None
            }
        }
    }

    /// Reads a property of `target`. Returns `None` if the call fails or the value has another type.
    pub async fn property<R: TryFrom<OwnedValue>>(
        &self,
        target: &Handle,
        interface: &str,
        name: &str,
    ) -> Option<R> {
        self.call::<OwnedValue>(target, PROPERTIES, "Get", &(interface, name)).await?.try_into().ok()
    }

    /// Calls a method that returns an element. Returns `None` if the call fails or there is no such element.
    pub async fn call_for_element(
        &self,
        target: &Handle,
        interface: &str,
        method: &'static str,
        arguments: &(impl Serialize + DynamicType),
    ) -> Option<Handle> {
        to_handle(self.call(target, interface, method, arguments).await?)
    }

    /// Returns an element's children, or none if the call fails.
    pub async fn children(&self, parent: &Handle) -> Vec<Handle> {
        let children: Option<Vec<ObjectRef>> = self.call(parent, ACCESSIBLE, "GetChildren", &()).await;
        children.into_iter().flatten().filter_map(to_handle).collect()
    }

    /// Returns an element's ancestors, nearest first, up to its application.
    pub async fn ancestors(&self, element: &Handle) -> Vec<Handle> {
        let mut ancestors: Vec<Handle> = Vec::new();
        while ancestors.len() < MAX_NESTING
            && let Some(parent) = self.parent(ancestors.last().unwrap_or(element)).await
            && parent.app == element.app
            && !parent.path.ends_with("/root")
        {
            ancestors.push(parent);
        }
        ancestors
    }

    /// Returns the names of an element's actions, in the order of their numbers.
    pub async fn action_names(&self, element: &Handle) -> Vec<String> {
        let count: i32 = self.property(element, ACTION, "NActions").await.unwrap_or(0);
        let read_name =
            async |index: i32| self.call(element, ACTION, "GetName", &index).await.unwrap_or_default();
        join_all((0..count.min(MAX_ACTIONS)).map(read_name)).await
    }

    /// Returns the element under `root` at a point, which is in the application's coordinates of this type.
    pub async fn element_at(&self, root: &Handle, point: Point, coord_type: u32) -> Option<Handle> {
        self.call_for_element(root, COMPONENT, "GetAccessibleAtPoint", &(point.x, point.y, coord_type)).await
    }

    /// Sleeps for `time`. Returns false if the deadline comes first.
    pub async fn sleep(&self, time: Duration) -> bool {
        self.before_deadline(tokio::time::sleep(time)).await.is_some()
    }

    /// Returns an element's parent.
    pub async fn parent(&self, child: &Handle) -> Option<Handle> {
        to_handle(self.property::<ObjectRef>(child, ACCESSIBLE, "Parent").await?)
    }
}
