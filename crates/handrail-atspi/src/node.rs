//! Reading one element.

use std::collections::HashMap;

use atspi::{CoordType, RelationType, Role, State, StateSet};
use handrail_contract::{LimitKind, Reason, Refusal, limits};
use handrail_desktop::{Handle, Rect, Result, TreeScope};

use crate::calls::{ACCESSIBLE, COMPONENT, Calls, Reference, SELECTION, TEXT, VALUE, handle_of};
use crate::space::Space;

/// Stands for an embedded child in the text of web pages and office documents.
const OBJECT_REPLACEMENT: char = '\u{fffc}';

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub role: Role,
    pub name: String,
    pub child_count: i32,
    interfaces: Interfaces,
}

/// One bit for each of [`Self::USED`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Interfaces(u8);

impl Interfaces {
    const USED: [&str; 5] = [crate::calls::EDITABLE_TEXT, SELECTION, crate::calls::TABLE, TEXT, VALUE];

    fn of(names: &[impl AsRef<str>]) -> Self {
        Self(
            Self::USED
                .iter()
                .fold(0, |bits, used| bits << 1 | u8::from(names.iter().any(|name| name.as_ref() == *used))),
        )
    }
}

impl Node {
    pub fn has(&self, interface: &str) -> bool {
        self.interfaces.0 & Interfaces::of(&[interface]).0 != 0
    }
}

/// What one `Cache.GetItems` call said of an application's elements. It serves one read only.
#[derive(Default)]
pub(crate) struct Snapshot {
    pub nodes: HashMap<Handle, (Node, StateSet)>,
}

/// How much of an application the last read of a tree touched.
#[derive(Clone, Copy)]
pub(crate) struct LastRead {
    pub visited: usize,
    /// How many elements its cache held, when that was last fetched.
    pub cached: usize,
    /// The most children that one element had.
    pub widest: i32,
}

impl LastRead {
    /// The cache saves five calls an element, but holds the whole application, closed menus and all, and takes
    /// time by the square of its widest element's children.
    pub fn favours_cache(self, scope: TreeScope) -> bool {
        self.widest <= 1_000 && (scope == TreeScope::All || self.cached <= 4 * self.visited)
    }
}

type CacheItem = (Reference, Reference, Reference, i32, i32, Vec<String>, String, u32, String, Vec<u32>);

pub(crate) fn gone() -> Refusal {
    Reason::TargetMissing.because("the element is gone")
}

fn states_from(words: &[u32]) -> StateSet {
    let known = (State::ReadOnly as u64) * 2 - 1;
    let bits = words.iter().take(2).rev().fold(0, |bits, word| bits << 32 | u64::from(*word));
    StateSet::from_bits(bits & known).unwrap_or_default()
}

pub(crate) fn role_from(number: u32) -> Role {
    number.try_into().unwrap_or(Role::Unknown)
}

impl Calls<'_> {
    pub async fn snapshot(&self, app: &str) -> Snapshot {
        let cache = Handle { app: app.into(), path: "/org/a11y/atspi/cache".into() };
        let items: Option<Vec<CacheItem>> = self.call(&cache, "org.a11y.atspi.Cache", "GetItems", &()).await;
        let entry = |(object, _, _, _, child_count, interfaces, name, role, _, states): CacheItem| {
            Some((
                handle_of(object)?,
                (
                    Node {
                        role: role_from(role),
                        name,
                        child_count,
                        interfaces: Interfaces::of(&interfaces),
                    },
                    states_from(&states),
                ),
            ))
        };
        Snapshot { nodes: items.into_iter().flatten().filter_map(entry).collect() }
    }

    pub async fn node(&self, handle: &Handle) -> Option<Node> {
        self.node_of_kind(handle, None).await
    }

    /// What kind of thing an element is stays the same, which saves two calls on each later read.
    pub async fn node_seen_before(&self, handle: &Handle) -> Option<Node> {
        let node = self.node_of_kind(handle, self.apps.kind_of(handle)).await?;
        // A field can become a password field.
        if !matches!(node.role, Role::Text | Role::Entry | Role::PasswordText) {
            self.apps.note_kind(handle, (node.role, node.interfaces));
        }
        Some(node)
    }

    async fn node_of_kind(&self, handle: &Handle, known: Option<(Role, Interfaces)>) -> Option<Node> {
        let kind = async {
            if known.is_some() {
                return known;
            }
            let (role, interfaces) = tokio::join!(
                self.call(handle, ACCESSIBLE, "GetRole", &()),
                self.call::<Vec<String>>(handle, ACCESSIBLE, "GetInterfaces", &())
            );
            Some((role_from(role?), Interfaces::of(&interfaces?)))
        };
        let (kind, name, child_count) = tokio::join!(
            kind,
            self.property(handle, ACCESSIBLE, "Name"),
            self.property(handle, ACCESSIBLE, "ChildCount")
        );
        let (role, interfaces) = kind?;
        Some(Node { role, name: name?, child_count: child_count?, interfaces })
    }

    pub async fn states(&self, handle: &Handle) -> Option<StateSet> {
        let words: Vec<u32> = self.call(handle, ACCESSIBLE, "GetState", &()).await?;
        Some(states_from(&words)).filter(|states| !states.contains(State::Defunct))
    }

    pub async fn extents(&self, handle: &Handle, space: Space) -> Option<Rect> {
        let (x, y, width, height) = self.call(handle, COMPONENT, "GetExtents", &coordinates(space)).await?;
        Some(Rect::new(x, y, width, height).times(space.scale).moved_by(space.origin()))
    }

    /// The name of the label that stands beside an unnamed field.
    pub async fn label_of(&self, handle: &Handle) -> Option<String> {
        let relations: Vec<(u32, Vec<Reference>)> =
            self.call(handle, ACCESSIBLE, "GetRelationSet", &()).await?;
        let (_, labels) = relations.into_iter().find(|(kind, _)| *kind == RelationType::LabelledBy as u32)?;
        self.property(&handle_of(labels.into_iter().next()?)?, ACCESSIBLE, "Name").await
    }

    /// Chromium and Firefox name the attribute differently.
    pub async fn url_of(&self, document: &Handle) -> Option<String> {
        let attribute = async |name: &str| {
            let value: String =
                self.call(document, "org.a11y.atspi.Document", "GetAttributeValue", &name).await?;
            Some(value).filter(|value| !value.is_empty())
        };
        let (chromium, firefox) = tokio::join!(attribute("URI"), attribute("DocURL"));
        chromium.or(firefox)
    }

    /// Up to `most_chars` of the element's text, number or choice, and how long the whole is.
    pub async fn value(&self, handle: &Handle, node: &Node, most_chars: usize) -> Option<(String, usize)> {
        let whole = |text: String| (text.chars().count(), text);
        let (length, text) = if node.role == Role::PasswordText {
            return None;
        } else if node.role == Role::ComboBox
            && !node.has(crate::calls::EDITABLE_TEXT)
            && let Some(choice) = self.choice_of(handle).await
        {
            whole(choice)
        } else if node.has(VALUE)
            && !(node.has(TEXT) && matches!(node.role, Role::SpinButton | Role::TableCell))
        {
            whole(self.property::<f64>(handle, VALUE, "CurrentValue").await?.to_string())
        } else if node.has(TEXT) {
            let length = usize::try_from(self.property::<i32>(handle, TEXT, "CharacterCount").await?).ok()?;
            let text: String = match length.min(most_chars) {
                0 => String::new(),
                end => self.call(handle, TEXT, "GetText", &(0, end as i32)).await?,
            };
            // Firefox pads each character that takes two UTF-16 units.
            let is_padded = self.apps.toolkit_of(&handle.app) == crate::apps::Toolkit::Firefox;
            (
                length,
                text.replace(
                    |character| character == OBJECT_REPLACEMENT || (is_padded && character == '\u{feff}'),
                    "",
                ),
            )
        } else {
            return None;
        };
        Some((text, length))
    }

    /// Browsers keep a drop-down's choice in the list under it.
    async fn choice_of(&self, chooser: &Handle) -> Option<String> {
        let chosen_in = async |list: &Handle| self.element(list, SELECTION, "GetSelectedChild", &0).await;
        let choice = match chosen_in(chooser).await {
            Some(choice) => choice,
            None => chosen_in(&self.element(chooser, ACCESSIBLE, "GetChildAtIndex", &0).await?).await?,
        };
        self.property(&choice, ACCESSIBLE, "Name").await
    }

    /// A button that shows only an icon often has a tooltip.
    pub async fn tooltip_of(&self, handle: &Handle) -> Option<String> {
        let description: String = self.property(handle, ACCESSIBLE, "Description").await?;
        // Qt's may be HTML.
        let without_tags: String = description
            .lines()
            .next()?
            .split('<')
            .map(|part| part.split_once('>').map_or(part, |it| it.1))
            .collect();
        Some(if description.starts_with('<') {
            without_tags
        } else {
            description.lines().next()?.trim().into()
        })
    }

    /// Whether it is a GTK widget, among those that LibreOffice draws itself.
    pub async fn is_native(&self, handle: &Handle) -> bool {
        let attributes: Option<HashMap<String, String>> =
            self.call(handle, ACCESSIBLE, "GetAttributes", &()).await;
        attributes.is_some_and(|attributes| attributes.contains_key("toolkit"))
    }

    /// The value, or else the name of an element that has none.
    pub async fn whole_value(&self, handle: &Handle) -> Result<String> {
        let node = self.node(handle).await.ok_or_else(gone)?;
        if node.role == Role::PasswordText {
            return Err(Reason::SecureInput.because("a secure field's value is never read"));
        }
        match self.complete(self.value(handle, &node, limits::READ_CHARS).await)? {
            Some((_, length)) if length > limits::READ_CHARS => {
                Err(LimitKind::Value
                    .exceeded(format!("at most {} characters can be read", limits::READ_CHARS)))
            }
            Some((text, _)) => Ok(text),
            None => Ok(node.name),
        }
    }
}

pub(crate) fn coordinates(space: Space) -> u32 {
    (if space.window_origin.is_some() { CoordType::Window } else { CoordType::Screen }) as u32
}
