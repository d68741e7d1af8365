//! The D-Bus objects that stand for the panel and its pieces of text. Their methods are AT-SPI's.

use std::collections::HashMap;

use atspi::{CoordType, Role, State, StateSet};
use handrail_desktop::{PanelRole, PanelText, Point, Rect};
use zbus::zvariant::ObjectPath;
use zbus::{fdo, interface};

use crate::dbus::{ACCESSIBLE, APPLICATION, COMPONENT, ObjectRef};

/// The name of the application, and of its notification.
const NAME: &str = "Handrail";

/// One element: the application, the notification, or a piece of text in it.
pub(super) struct AccessibleObject {
    role: Role,
    name: String,
    is_checked: bool,
    application: ObjectRef,
    parent: ObjectRef,
    index_in_parent: i32,
    pub children: Vec<ObjectRef>,
}

impl AccessibleObject {
    /// Creates the application's root element.
    pub fn application(application: ObjectRef) -> Self {
        let parent = (String::new(), ObjectPath::from_static_str_unchecked("/org/a11y/atspi/null").into());
        Self {
            role: Role::Application,
            name: NAME.into(),
            is_checked: false,
            application,
            parent,
            index_in_parent: -1,
            children: Vec::new(),
        }
    }

    /// Creates the element for the whole panel.
    pub fn notification(application: ObjectRef, children: Vec<ObjectRef>) -> Self {
        Self {
            role: Role::Notification,
            parent: application.clone(),
            index_in_parent: 0,
            children,
            ..Self::application(application)
        }
    }

    /// Creates the element for a piece of text.
    pub fn text(application: ObjectRef, parent: ObjectRef, index: usize, text: &PanelText) -> Self {
        let role = match text.role {
            PanelRole::Title | PanelRole::Line => Role::Label,
            PanelRole::Button => Role::Button,
            PanelRole::CheckBox { .. } => Role::CheckBox,
        };
        let is_checked = text.role == PanelRole::CheckBox { is_ticked: true };
        Self {
            role,
            name: text.text.clone(),
            is_checked,
            parent,
            index_in_parent: index as i32,
            ..Self::application(application)
        }
    }
}

#[interface(name = "org.a11y.atspi.Accessible")]
impl AccessibleObject {
    #[zbus(property)]
    fn name(&self) -> &str {
        &self.name
    }

    #[zbus(property)]
    fn description(&self) -> &str {
        ""
    }

    #[zbus(property)]
    fn parent(&self) -> ObjectRef {
        self.parent.clone()
    }

    #[zbus(property)]
    fn child_count(&self) -> i32 {
        self.children.len() as i32
    }

    fn get_child_at_index(&self, index: i32) -> fdo::Result<(ObjectRef,)> {
        match self.children.get(index as usize) {
            Some(child) => Ok((child.clone(),)),
            None => Err(fdo::Error::InvalidArgs("there is no such child".into())),
        }
    }

    fn get_children(&self) -> Vec<ObjectRef> {
        self.children.clone()
    }

    fn get_index_in_parent(&self) -> i32 {
        self.index_in_parent
    }

    fn get_relation_set(&self) -> Vec<(u32, Vec<ObjectRef>)> {
        Vec::new()
    }

    fn get_role(&self) -> u32 {
        self.role as u32
    }

    fn get_role_name(&self) -> &str {
        self.role.name()
    }

    fn get_state(&self) -> StateSet {
        let mut states = StateSet::new(State::Enabled | State::Sensitive | State::Showing | State::Visible);
        if self.is_checked {
            states.insert(State::Checked);
        }
        states
    }

    fn get_attributes(&self) -> HashMap<String, String> {
        HashMap::new()
    }

    fn get_application(&self) -> (ObjectRef,) {
        (self.application.clone(),)
    }

    fn get_interfaces(&self) -> Vec<&str> {
        vec![ACCESSIBLE, if self.role == Role::Application { APPLICATION } else { COMPONENT }]
    }
}

/// The application as a whole.
#[derive(Default)]
pub(super) struct ApplicationObject {
    /// The number that the registry gives it.
    id: i32,
}

#[interface(name = "org.a11y.atspi.Application")]
impl ApplicationObject {
    #[zbus(property)]
    fn toolkit_name(&self) -> &str {
        NAME
    }

    #[zbus(property)]
    fn version(&self) -> &str {
        env!("CARGO_PKG_VERSION")
    }

    #[zbus(property)]
    fn id(&self) -> i32 {
        self.id
    }

    #[zbus(property)]
    fn set_id(&mut self, id: i32) {
        self.id = id;
    }
}

/// An element's place.
pub(super) struct ComponentObject {
    /// The panel's area on the screen.
    pub panel: Rect,
    /// The element's area within the panel.
    pub area: Rect,
}

#[interface(name = "org.a11y.atspi.Component")]
impl ComponentObject {
    fn get_extents(&self, coord_type: u32) -> ((i32, i32, i32, i32),) {
        let corner = if coord_type == CoordType::Screen as u32 {
            Point { x: self.panel.x, y: self.panel.y }
        } else {
            Point::default()
        };
        let Rect { x, y, width, height } = self.area.moved_by(corner);
        ((x, y, width, height),)
    }
}
