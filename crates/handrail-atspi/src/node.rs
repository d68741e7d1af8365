//! Reading one element's role, name, states and position.

use std::collections::HashMap;

use atspi::{RelationType, Role, State, StateSet};
use handrail_contract::{Reason, Refusal};
use handrail_desktop::{Handle, Rect};

use crate::calls::CallContext;
use crate::coordinates::CoordinateSpace;
use crate::dbus::{ACCESSIBLE, COMPONENT, ObjectRef, TEXT, to_handle};
use crate::kind::{ElementKind, Interfaces};

/// The basic facts about an element, as AT-SPI reports them.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub role: Role,
    pub name: String,
    pub child_count: i32,
    pub interfaces: Interfaces,
}

impl Node {
    /// Whether the element implements the AT-SPI interface of this name.
    pub fn implements(&self, interface: &str) -> bool {
        self.interfaces.contains(interface)
    }
}

/// Returns the refusal for an element that no longer exists.
pub(crate) fn element_gone() -> Refusal {
    Reason::TargetMissing.because("the element is gone")
}

/// Decodes a state set from its two 32-bit words. States that the `atspi` crate does not know are dropped.
pub(crate) fn decode_states(words: &[u32]) -> StateSet {
    let known = (State::ReadOnly as u64) * 2 - 1;
    let bits = words.iter().take(2).rev().fold(0, |bits, word| bits << 32 | u64::from(*word));
    StateSet::from_bits(bits & known).unwrap_or_default()
}

/// Decodes a role from its number. One that the `atspi` crate does not know becomes `Unknown`.
pub(crate) fn decode_role(number: u32) -> Role {
    number.try_into().unwrap_or(Role::Unknown)
}

/// Reads an element afresh. Returns `None` if it is gone.
pub(crate) async fn read(calls: &CallContext<'_>, handle: &Handle) -> Option<Node> {
    read_with_kind(calls, handle, None).await
}

/// Reads an element, and remembers its kind, which saves two calls each time that it is read again.
pub(crate) async fn read_remembering_kind(calls: &CallContext<'_>, handle: &Handle) -> Option<Node> {
    let node = read_with_kind(calls, handle, calls.apps.known_kind(handle)).await?;
    // A field's kind is never remembered, because it can become a password field.
    if !matches!(node.role, Role::Text | Role::Entry | Role::PasswordText) {
        calls.apps.record_kind(handle, ElementKind { role: node.role, interfaces: node.interfaces });
    }
    Some(node)
}

/// Reads an element's name and number of children, and also its kind unless that is `known`.
async fn read_with_kind(
    calls: &CallContext<'_>,
    handle: &Handle,
    known: Option<ElementKind>,
) -> Option<Node> {
    let kind = async {
        if known.is_some() {
            return known;
        }
        let (role, interfaces) = tokio::join!(
            calls.call(handle, ACCESSIBLE, "GetRole", &()),
            calls.call::<Vec<String>>(handle, ACCESSIBLE, "GetInterfaces", &())
        );
        Some(ElementKind { role: decode_role(role?), interfaces: Interfaces::from_names(&interfaces?) })
    };
    let (kind, name, child_count) = tokio::join!(
        kind,
        calls.property(handle, ACCESSIBLE, "Name"),
        calls.property(handle, ACCESSIBLE, "ChildCount")
    );
    let ElementKind { role, interfaces } = kind?;
    Some(Node { role, name: name?, child_count: child_count?, interfaces })
}

/// Reads an element's states. Returns `None` if it is gone or defunct.
pub(crate) async fn read_states(calls: &CallContext<'_>, handle: &Handle) -> Option<StateSet> {
    let words: Vec<u32> = calls.call(handle, ACCESSIBLE, "GetState", &()).await?;
    let states = decode_states(&words);
    if states.contains(State::Defunct) { None } else { Some(states) }
}

/// Reads an element's rectangle, and converts it from `space` to the screen's coordinates.
///
/// Where Chromium may be wrong about it, the place that its page last gave is taken instead.
pub(crate) async fn read_extents(
    calls: &CallContext<'_>,
    handle: &Handle,
    space: CoordinateSpace,
) -> Option<Rect> {
    match calls.apps.true_places.find(handle) {
        Some(place) => Some(space.to_screen(place.extents)),
        None => read_reported_extents(calls, handle, space).await,
    }
}

/// Reads the rectangle that an element reports, and converts it from `space` to the screen's coordinates.
pub(crate) async fn read_reported_extents(
    calls: &CallContext<'_>,
    handle: &Handle,
    space: CoordinateSpace,
) -> Option<Rect> {
    let (x, y, width, height) = calls.call(handle, COMPONENT, "GetExtents", &space.coord_type()).await?;
    Some(space.to_screen(Rect::new(x, y, width, height)))
}

/// Reads the rectangle of the character with this index, and converts it from `space` to the screen's coordinates.
pub(crate) async fn read_character_extents(
    calls: &CallContext<'_>,
    handle: &Handle,
    index: i32,
    space: CoordinateSpace,
) -> Option<Rect> {
    let (x, y, width, height) =
        calls.call(handle, TEXT, "GetCharacterExtents", &(index, space.coord_type())).await?;
    Some(space.to_screen(Rect::new(x, y, width, height)))
}

/// Reads where an element is. Returns `None` if that is not known, as GTK does not say it of what is scrolled away.
pub(crate) async fn read_place(
    calls: &CallContext<'_>,
    handle: &Handle,
    space: CoordinateSpace,
) -> Option<Rect> {
    let is_known = |place: &Rect| !place.is_empty() && place.x > i32::MIN / 2;
    if let Some(place) = read_extents(calls, handle, space).await.filter(is_known) {
        return Some(place);
    }
    let remembered =
        calls.apps.gtk3_places.find(handle).filter(|remembered| remembered.path[0] == *handle)?;
    remembered.follow(read_extents(calls, &remembered.content, space).await.filter(is_known)?)
}

/// Whether an element of LibreOffice is a real GTK widget, and not one that LibreOffice draws itself.
pub(crate) async fn is_native_widget(calls: &CallContext<'_>, handle: &Handle) -> bool {
    read_attributes(calls, handle).await.contains_key("toolkit")
}

/// Reads the attributes that a toolkit gives an element, such as its `id` on a web page. One that is gone has none.
pub(crate) async fn read_attributes(calls: &CallContext<'_>, handle: &Handle) -> HashMap<String, String> {
    calls.call(handle, ACCESSIBLE, "GetAttributes", &()).await.unwrap_or_default()
}

/// Whether an element of GTK 4 is a window or a popover. Only those have this action, and their roles do not tell.
pub(crate) async fn is_gtk4_surface(calls: &CallContext<'_>, handle: &Handle) -> bool {
    calls.action_names(handle).await.iter().any(|name| name == "default.activate")
}

/// Reads the elements that an element is labelled by.
pub(crate) async fn read_labels(calls: &CallContext<'_>, handle: &Handle) -> Vec<Handle> {
    let relations: Vec<(u32, Vec<ObjectRef>)> =
        calls.call(handle, ACCESSIBLE, "GetRelationSet", &()).await.unwrap_or_default();
    let labels = relations.into_iter().filter(|(kind, _)| *kind == RelationType::LabelledBy as u32);
    labels.flat_map(|(_, labels)| labels).filter_map(to_handle).collect()
}

/// Reads an element's role. One that is gone has the role `Invalid`.
pub(crate) async fn read_role(calls: &CallContext<'_>, handle: &Handle) -> Role {
    calls.call(handle, ACCESSIBLE, "GetRole", &()).await.map_or(Role::Invalid, decode_role)
}
