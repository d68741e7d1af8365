//! Fetching all of an application's elements in one call, from the cache that it keeps.

use std::collections::HashMap;

use atspi::StateSet;
use handrail_desktop::Handle;

use crate::calls::CallContext;
use crate::dbus::{CACHE, ObjectRef, to_handle};
use crate::kind::Interfaces;
use crate::node::{Node, decode_role, decode_states};

/// An application's elements and their states, as one `Cache.GetItems` call reported them. It serves one read only.
pub(crate) type CacheSnapshot = HashMap<Handle, (Node, StateSet)>;

/// One entry of `Cache.GetItems`.
///
/// Its fields are the element, its application, its parent, its index in that, and then its number of children,
/// interfaces, name, role, description and states.
type CacheItem = (ObjectRef, ObjectRef, ObjectRef, i32, i32, Vec<String>, String, u32, String, Vec<u32>);

/// Fetches an application's cache. The snapshot is empty if the application keeps none.
pub(crate) async fn fetch(calls: &CallContext<'_>, app: &str) -> CacheSnapshot {
    let cache = Handle { app: app.into(), path: "/org/a11y/atspi/cache".into() };
    let items: Option<Vec<CacheItem>> = calls.call(&cache, CACHE, "GetItems", &()).await;
    items.into_iter().flatten().filter_map(decode_item).collect()
}

/// Converts an entry of the cache to one of a snapshot. Returns `None` for the null element.
fn decode_item(item: CacheItem) -> Option<(Handle, (Node, StateSet))> {
    let (object, _, _, _, child_count, interfaces, name, role, _, states) = item;
    let node =
        Node { role: decode_role(role), name, child_count, interfaces: Interfaces::from_names(&interfaces) };
    Some((to_handle(object)?, (node, decode_states(&states))))
}
