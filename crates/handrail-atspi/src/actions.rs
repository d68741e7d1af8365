//! Changes are prepared with reads alone, so that whatever can be refused is refused before anything is sent.

use std::time::Duration;

use atspi::{Role, State};
use futures_util::future::join_all;
use handrail_contract::{Reason, Refusal};
use handrail_desktop::{ActionOutcome, Deadline, Element, Handle, Result};
use serde::Serialize;
use zbus::Connection;
use zbus::zvariant::{DynamicType, Value};

use crate::apps::Toolkit;
use crate::calls::{
    ACCESSIBLE, ACTION, Calls, EDITABLE_TEXT, PROPERTIES, Reference, SELECTION, TABLE, TEXT, VALUE,
    handle_of, within,
};
use crate::node::{Node, gone};

/// Action 0 is not always a click, so actions are chosen by name, in this order.
const PRESSES: &[&str] = &[
    "click",
    "press",
    "toggle",
    "jump",
    "check",
    "uncheck",
    "activate",
    "open",
    "select",
    "showmenu",
    "dodefault",
    "default.activate",
];
const MOST_ACTIONS: i32 = 64;
/// Qt answers a press only when the modal dialog that it opened has closed.
const PRESS_PATIENCE: Duration = Duration::from_secs(1);
const CHANGE_PATIENCE: Duration = Duration::from_secs(5);

enum Call {
    DoAction(i32),
    SelectChild(i32),
    SelectRow(i32),
    Insert { at: i32, text: String, length: i32 },
    SetText(String),
    SetNumber(f64),
}

pub(crate) struct Change {
    route: Connection,
    on: Handle,
    call: Call,
}

impl Change {
    pub async fn send(self) -> ActionOutcome {
        // Once it is out a revocation cannot recall it, and only the answer shows what became of it.
        let deadline = Deadline::after(match self.call {
            Call::DoAction(_) => PRESS_PATIENCE,
            _ => CHANGE_PATIENCE,
        });
        match &self.call {
            Call::DoAction(index) => self.ask(ACTION, "DoAction", index, &deadline).await,
            Call::SelectChild(index) => self.ask(SELECTION, "SelectChild", index, &deadline).await,
            Call::SelectRow(row) => self.ask(TABLE, "AddRowSelection", row, &deadline).await,
            Call::Insert { at, text, length } => {
                self.ask(EDITABLE_TEXT, "InsertText", &(at, text, length), &deadline).await
            }
            Call::SetText(text) => self.ask(EDITABLE_TEXT, "SetTextContents", text, &deadline).await,
            Call::SetNumber(number) => {
                self.ask(PROPERTIES, "Set", &(VALUE, "CurrentValue", Value::F64(*number)), &deadline).await
            }
        }
    }

    async fn ask(
        &self,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType),
        deadline: &Deadline,
    ) -> ActionOutcome {
        let call =
            self.route.call_method(Some(&*self.on.app), &*self.on.path, Some(interface), method, arguments);
        match within(deadline, call).await {
            None => ActionOutcome::Unanswered,
            Some(Ok(reply)) if reply.body().deserialize().ok() == Some(false) => ActionOutcome::Declined,
            Some(Err(zbus::Error::MethodError(name, ..))) if !name.ends_with(".NoReply") => {
                ActionOutcome::Declined
            }
            // An application that exits, as on Quit, has finished with the call too.
            Some(_) => ActionOutcome::Answered,
        }
    }
}

impl Calls<'_> {
    pub async fn prepare_press(&self, element: &Handle) -> Result<Change> {
        self.node(element).await.ok_or_else(gone)?;
        let change = match self.by_action(element).await {
            Some(change) => Some(change),
            None => self.by_selection(element, None).await,
        };
        change.ok_or_else(|| unsupported("this element offers no press; click it"))
    }

    pub async fn prepare_select(&self, chooser: &Handle, option: &Element) -> Result<Change> {
        let node = self.node(chooser).await.ok_or_else(gone)?;
        let change = match (option.cell, self.apps.toolkit_of(&chooser.app)) {
            (Some([row, _]), _) if node.has(TABLE) => self.prepare(chooser, Call::SelectRow(row)).await,
            (_, Toolkit::Gtk3) if node.role == Role::ComboBox => {
                self.by_selection(&option.handle, Some(chooser)).await
            }
            _ => return self.prepare_press(&option.handle).await,
        };
        change.ok_or_else(|| unsupported("this option cannot be selected; click it"))
    }

    pub async fn prepare_append(&self, element: &Handle, text: &str) -> Result<Change> {
        let node = self.node(element).await.ok_or_else(gone)?;
        self.require_editable(element, &node).await?;
        let at = self.property(element, TEXT, "CharacterCount").await.ok_or_else(gone)?;
        // GTK counts the length in bytes and would cut the text short; Qt counts UTF-16 units and would pad it.
        let length = match self.apps.toolkit_of(&element.app) {
            Toolkit::Qt => text.encode_utf16().count(),
            _ => text.len(),
        };
        self.prepare(element, Call::Insert { at, text: text.into(), length: length as i32 })
            .await
            .ok_or_else(gone)
    }

    pub async fn prepare_replace(&self, element: &Handle, text: &str) -> Result<Change> {
        let node = self.node(element).await.ok_or_else(gone)?;
        let call = if node.has(VALUE)
            && matches!(node.role, Role::Slider | Role::SpinButton | Role::ScrollBar | Role::Dial)
        {
            let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
            Call::SetNumber(
                number.ok_or(Reason::InvalidRequest.because("this element takes a number as text"))?,
            )
        } else {
            self.require_editable(element, &node).await?;
            Call::SetText(text.into())
        };
        self.prepare(element, call).await.ok_or_else(gone)
    }

    async fn require_editable(&self, element: &Handle, node: &Node) -> Result<()> {
        if !self.states(element).await.ok_or_else(gone)?.contains(State::Editable) {
            return Err(unsupported("this element is not editable"));
        }
        if node.has(EDITABLE_TEXT) {
            Ok(())
        } else {
            Err(unsupported("this field takes keystrokes only; click it and type"))
        }
    }

    async fn by_action(&self, element: &Handle) -> Option<Change> {
        let count: i32 = self.property(element, ACTION, "NActions").await?;
        let name_of = async |index: i32| {
            self.call::<String>(element, ACTION, "GetName", &index).await.unwrap_or_default()
        };
        let names = join_all((0..count.min(MOST_ACTIONS)).map(name_of)).await;
        let index = PRESSES
            .iter()
            .find_map(|press| names.iter().position(|name| name.eq_ignore_ascii_case(press)))?;
        self.prepare(element, Call::DoAction(index as i32)).await
    }

    /// Selects the element in its parent, or in `chooser` where that stands in for the parent.
    async fn by_selection(&self, element: &Handle, chooser: Option<&Handle>) -> Option<Change> {
        let mut element = element.clone();
        let parent_of =
            async |it: &Handle| handle_of(self.property::<Reference>(it, ACCESSIBLE, "Parent").await?);
        // The row of a list has no name of its own: its label has.
        while !self.states(&element).await?.contains(State::Selectable) {
            let is_part_of_row =
                matches!(self.node(&element).await?.role, Role::Label | Role::Filler | Role::Panel);
            element = parent_of(&element).await.filter(|parent| is_part_of_row && *parent != element)?;
        }
        let holder = match chooser {
            Some(chooser) => chooser.clone(),
            None => parent_of(&element).await?,
        };
        self.node(&holder).await.filter(|node| node.has(SELECTION))?;
        self.prepare(
            &holder,
            Call::SelectChild(self.call(&element, ACCESSIBLE, "GetIndexInParent", &()).await?),
        )
        .await
    }

    async fn prepare(&self, on: &Handle, call: Call) -> Option<Change> {
        let route = self.in_time(self.apps.disposable_route_to(&on.app)).await?;
        Some(Change { route, on: on.clone(), call })
    }
}

fn unsupported(detail: &str) -> Refusal {
    Reason::UnsupportedOperation.because(detail)
}
