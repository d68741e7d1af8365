//! Actions on elements. Each is prepared with reads alone, so that a refusal always comes before anything is sent.

use std::time::Duration;

use atspi::{Role, State};
use handrail_contract::Reason;
use handrail_desktop::{ActionOutcome, Deadline, Element, ElementAction, Handle, Point, Result};
use serde::Serialize;
use zbus::Connection;
use zbus::zvariant::{DynamicType, Value};

use crate::apps::Toolkit;
use crate::calls::CallContext;
use crate::dbus::{
    ACCESSIBLE, ACTION, COMPONENT, EDITABLE_TEXT, PROPERTIES, SELECTION, TABLE, TEXT, VALUE, call_method,
    until_deadline,
};
use crate::firefox;
use crate::node::{self, Node, element_gone};

/// The names of the AT-SPI actions that press an element, the best first. Action 0 is not always a click.
const PRESS_ACTIONS: &[&str] = &[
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
/// How long a press waits for its answer.
///
/// It is short, because Qt answers only once a modal dialog that the press opened has closed.
const PRESS_TIMEOUT: Duration = Duration::from_secs(1);
/// How long any other action waits for its answer.
const CHANGE_TIMEOUT: Duration = Duration::from_secs(5);
/// How long GTK 4 shows a button as pressed, after it has answered the call and before it tells the application.
const GTK4_PRESS_DELAY: Duration = Duration::from_millis(250);
/// The same for Qt, whose timer of 100 ms may be a twentieth late.
const QT_PRESS_DELAY: Duration = Duration::from_millis(110);

/// An AT-SPI method that changes something, with its arguments.
pub(crate) enum Method {
    /// Presses a button, which takes effect only after this delay.
    DoDelayedAction(i32, Duration),
    GrabFocus,
    /// Scrolls an element into view, at the place with this number in AT-SPI's `ScrollType`.
    ScrollTo(u32),
    /// Scrolls an element's top left corner to this point on the screen.
    ScrollToPoint(Point),
    DoAction(i32),
    SelectChild(i32),
    SelectRow(i32),
    InsertText {
        position: i32,
        text: String,
        length: i32,
    },
    SetText(String),
    SetNumber(f64),
}

/// A D-Bus call that changes something, ready to be sent.
pub(crate) struct PreparedCall {
    connection: Connection,
    target: Handle,
    method: Method,
}

impl PreparedCall {
    /// Gets a connection for a call on `target`. Returns `None` if its application cannot be reached.
    pub async fn new(calls: &CallContext<'_>, target: &Handle, method: Method) -> Option<Self> {
        let connection = calls.before_deadline(calls.apps.open_action_connection(&target.app)).await??;
        Some(Self { connection, target: target.clone(), method })
    }

    /// Sends the call, and waits for its answer.
    pub async fn send(self) -> ActionOutcome {
        match &self.method {
            Method::DoAction(index) => self.call(ACTION, "DoAction", index).await,
            Method::DoDelayedAction(index, delay) => self.press_and_wait(*index, *delay).await,
            Method::GrabFocus => self.call(COMPONENT, "GrabFocus", &()).await,
            Method::ScrollTo(place) => self.call(COMPONENT, "ScrollTo", place).await,
            Method::ScrollToPoint(point) => {
                self.call(COMPONENT, "ScrollToPoint", &(0u32, point.x, point.y)).await
            }
            Method::SelectChild(index) => self.call(SELECTION, "SelectChild", index).await,
            Method::SelectRow(row) => self.call(TABLE, "AddRowSelection", row).await,
            Method::InsertText { position, text, length } => {
                self.call(EDITABLE_TEXT, "InsertText", &(position, text, length)).await
            }
            Method::SetText(text) => self.call(EDITABLE_TEXT, "SetTextContents", text).await,
            Method::SetNumber(number) => {
                self.call(PROPERTIES, "Set", &(VALUE, "CurrentValue", Value::F64(*number))).await
            }
        }
    }

    /// Presses a button that acts after a delay, and waits until its application has been told.
    async fn press_and_wait(&self, index: i32, delay: Duration) -> ActionOutcome {
        let outcome = self.call(ACTION, "DoAction", &index).await;
        if outcome == ActionOutcome::Answered {
            tokio::time::sleep(delay).await;
            // The timer is due by now, and an application runs its due timers between two calls. The calls fail if
            // the press has removed the button.
            for _ in 0..2 {
                let call = call_method::<u32>(&self.connection, &self.target, ACCESSIBLE, "GetRole", &());
                until_deadline(&Deadline::after(PRESS_TIMEOUT), call).await;
            }
        }
        outcome
    }

    /// Calls a method on the target, and interprets the answer or the lack of one.
    async fn call(
        &self,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType),
    ) -> ActionOutcome {
        // No revocation ends this wait: a call that is out cannot be recalled, and only the answer shows what became of it.
        let deadline = Deadline::after(match self.method {
            Method::DoAction(_) | Method::DoDelayedAction(..) => PRESS_TIMEOUT,
            _ => CHANGE_TIMEOUT,
        });
        let Handle { app, path } = &self.target;
        let call = self.connection.call_method(
            Some(app.as_str()),
            path.as_str(),
            Some(interface),
            method,
            arguments,
        );
        match until_deadline(&deadline, call).await {
            None => ActionOutcome::Unanswered,
            Some(Ok(reply)) if matches!(reply.body().deserialize(), Ok(false)) => ActionOutcome::Declined,
            Some(Err(zbus::Error::MethodError(name, ..))) if !name.ends_with(".NoReply") => {
                tracing::warn!(method, error = %name, "an application declined an action");
                ActionOutcome::Declined
            }
            // An application that exits, as on Quit, has finished with the call too.
            Some(_) => ActionOutcome::Answered,
        }
    }
}

/// Works out the call that performs `action` on an element, or refuses an action that the element does not offer.
pub(crate) async fn prepare(
    calls: &CallContext<'_>,
    element: &Handle,
    action: ElementAction<'_>,
) -> Result<PreparedCall> {
    match action {
        ElementAction::Press => prepare_press(calls, element).await,
        ElementAction::Select(option) => prepare_select(calls, element, option).await,
        ElementAction::Append(text) => prepare_append(calls, element, text).await,
        ElementAction::Replace(text) => prepare_replace(calls, element, text).await,
        ElementAction::Focus if calls.apps.toolkit(&element.app) == Toolkit::Gtk4 => {
            Err(Reason::UnsupportedOperation.because("click it to focus it"))
        }
        ElementAction::Focus => {
            PreparedCall::new(calls, element, Method::GrabFocus).await.ok_or_else(element_gone)
        }
    }
}

/// Prepares to press an element through one of its actions, or else to select it in its parent.
async fn prepare_press(calls: &CallContext<'_>, element: &Handle) -> Result<PreparedCall> {
    node::read(calls, element).await.ok_or_else(element_gone)?;
    let call = match calls.apps.toolkit(&element.app) {
        Toolkit::Firefox => {
            firefox::ask_until_answered(calls, async || prepare_press_action(calls, element).await).await
        }
        _ => prepare_press_action(calls, element).await,
    };
    if let Some(call) = call {
        return Ok(call);
    }
    let call = prepare_select_child(calls, element, None).await;
    call.ok_or_else(|| Reason::UnsupportedOperation.because("this element offers no press; click it"))
}

/// Prepares to choose `option` in `chooser`, which is a table, a list or a drop-down.
async fn prepare_select(calls: &CallContext<'_>, chooser: &Handle, option: &Element) -> Result<PreparedCall> {
    let node = node::read(calls, chooser).await.ok_or_else(element_gone)?;
    let call = if let Some([row, _]) = option.cell
        && node.implements(TABLE)
    {
        PreparedCall::new(calls, chooser, Method::SelectRow(row)).await
    } else if node.role == Role::ComboBox && calls.apps.toolkit(&chooser.app) == Toolkit::Gtk3 {
        prepare_select_child(calls, &option.handle, Some(chooser)).await
    } else {
        return prepare_press(calls, &option.handle).await;
    };
    call.ok_or_else(|| Reason::UnsupportedOperation.because("this option cannot be selected; click it"))
}

/// Prepares to insert `text` at the end of a field.
async fn prepare_append(calls: &CallContext<'_>, element: &Handle, text: &str) -> Result<PreparedCall> {
    let node = node::read(calls, element).await.ok_or_else(element_gone)?;
    require_editable(calls, element, &node).await?;
    let position = calls.property(element, TEXT, "CharacterCount").await.ok_or_else(element_gone)?;
    // GTK counts the length in bytes and would cut the text short; Qt counts UTF-16 units and would pad it.
    let length = match calls.apps.toolkit(&element.app) {
        Toolkit::Qt => text.encode_utf16().count(),
        _ => text.len(),
    };
    let method = Method::InsertText { position, text: text.into(), length: length as i32 };
    PreparedCall::new(calls, element, method).await.ok_or_else(element_gone)
}

/// Prepares to replace a field's text, or the number of a slider or a similar control.
async fn prepare_replace(calls: &CallContext<'_>, element: &Handle, text: &str) -> Result<PreparedCall> {
    let node = node::read(calls, element).await.ok_or_else(element_gone)?;
    let takes_number = node.implements(VALUE)
        && matches!(node.role, Role::Slider | Role::SpinButton | Role::ScrollBar | Role::Dial);
    let method = if takes_number {
        match text.trim().parse::<f64>() {
            Ok(number) if number.is_finite() => Method::SetNumber(number),
            _ => return Err(Reason::InvalidRequest.because("this element takes a number as text")),
        }
    } else {
        require_editable(calls, element, &node).await?;
        Method::SetText(text.into())
    };
    PreparedCall::new(calls, element, method).await.ok_or_else(element_gone)
}

/// Refuses an element whose text cannot be changed through accessibility.
async fn require_editable(calls: &CallContext<'_>, element: &Handle, node: &Node) -> Result<()> {
    let states = node::read_states(calls, element).await.ok_or_else(element_gone)?;
    if !states.contains(State::Editable) {
        return Err(Reason::UnsupportedOperation.because("this element is not editable; target a text field"));
    }
    if !node.implements(EDITABLE_TEXT) {
        return Err(
            Reason::UnsupportedOperation.because("this field takes keystrokes only, which need full access")
        );
    }
    Ok(())
}

/// Prepares the element's best action from [`PRESS_ACTIONS`]. Returns `None` if it has none of them.
async fn prepare_press_action(calls: &CallContext<'_>, element: &Handle) -> Option<PreparedCall> {
    let names = calls.action_names(element).await;
    let index = PRESS_ACTIONS
        .iter()
        .find_map(|press| names.iter().position(|name| name.eq_ignore_ascii_case(press)))?;
    let method = match (calls.apps.toolkit(&element.app), names[index].as_str()) {
        (Toolkit::Gtk4, "click") => Method::DoDelayedAction(index as i32, GTK4_PRESS_DELAY),
        (Toolkit::Qt, "Press") => Method::DoDelayedAction(index as i32, QT_PRESS_DELAY),
        _ => Method::DoAction(index as i32),
    };
    PreparedCall::new(calls, element, method).await
}

/// Prepares to select an element in its parent, or in `chooser` where that stands in for the parent.
async fn prepare_select_child(
    calls: &CallContext<'_>,
    element: &Handle,
    chooser: Option<&Handle>,
) -> Option<PreparedCall> {
    let item = find_selectable(calls, element).await?;
    let container = match chooser {
        Some(chooser) => chooser.clone(),
        None => calls.parent(&item).await?,
    };
    if !node::read(calls, &container).await?.implements(SELECTION) {
        return None;
    }
    let index = calls.call(&item, ACCESSIBLE, "GetIndexInParent", &()).await?;
    PreparedCall::new(calls, &container, Method::SelectChild(index)).await
}

/// Returns the element if it can be selected, or else the selectable row that it is a part of.
///
/// The row of a list has no name of its own, so an agent names its label.
async fn find_selectable(calls: &CallContext<'_>, element: &Handle) -> Option<Handle> {
    let mut element = element.clone();
    while !node::read_states(calls, &element).await?.contains(State::Selectable) {
        let is_part_of_row =
            matches!(node::read(calls, &element).await?.role, Role::Label | Role::Filler | Role::Panel);
        let parent = calls.parent(&element).await?;
        if !is_part_of_row || parent == element {
            return None;
        }
        element = parent;
    }
    Some(element)
}
