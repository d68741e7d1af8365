//! How input reaches the fake applications, and what they do with it.

use handrail_contract::{Button, Key, NamedKey};
use handrail_desktop::{Point, Role, WindowKey};

use crate::event::{Call, Event, Received};
use crate::faults::AppBehaviour;
use crate::state::{Queued, State};

/// Sends something to a window's application, which handles it at once unless it is hung.
pub(crate) fn send(state: &mut State, window: WindowKey, by_person: bool, queued: Queued) {
    state.queue.push_back((window, by_person, queued));
    handle_queue(state);
}

/// Sends a button press to the window under the pointer, and activates that window, unless a modal dialog blocks it.
pub(crate) fn send_button_down(state: &mut State, button: Button, modifiers: Vec<Key>, by_person: bool) {
    state.pointer_grab = window_under_pointer(state);
    let Some(window) = state.pointer_grab else { return };
    state.activate(window);
    let event = Event::ButtonDown { button, at: state.pointer, modifiers };
    send(state, window, by_person, Queued::Event(event));
}

/// Sends a button's release to the window that got its press.
pub(crate) fn send_button_up(state: &mut State, button: Button, by_person: bool) {
    if let Some(window) = state.pointer_grab.take() {
        let event = Event::ButtonUp { button, at: state.pointer };
        send(state, window, by_person, Queued::Event(event));
    }
}

/// Returns the window that takes pointer input at the pointer's position.
pub(crate) fn window_under_pointer(state: &State) -> Option<WindowKey> {
    let layout = state.layout();
    let surface = layout.surface_at(state.pointer)?;
    let owner = state
        .windows
        .iter()
        .find(|window| window.key.handle == surface.handle || window.element(surface.handle).is_some())?;
    match layout.blocking_dialog(layout.window(owner.key)?) {
        Some(_) => None,
        None => Some(owner.key),
    }
}

/// Lets every application that is not hung handle what is queued for it, in order.
pub(crate) fn handle_queue(state: &mut State) {
    while let Some(index) =
        state.queue.iter().position(|(window, ..)| state.behaviour(*window) != AppBehaviour::Hung)
    {
        let (window, by_person, queued) = state.queue.remove(index).expect("the index was just found");
        if state.find_window(window).is_some() {
            handle(state, window, by_person, queued);
        }
    }
}

/// Logs one event for an open window, and reacts to it.
fn handle(state: &mut State, window: WindowKey, by_person: bool, queued: Queued) {
    state.mark_drawn(state.window(window).frame);
    let event = match queued {
        Queued::Event(event) => event,
        Queued::KeyCode { code, modifiers, locks } => {
            let Some(key) = state.keymap.translate(code, modifiers.iter().any(is_shift), locks) else {
                return;
            };
            Event::Key { key, modifiers }
        }
        Queued::Call { id, call } => return handle_call(state, window, id, call),
    };
    state.received.push(Received { window, by_person, event: event.clone() });
    match event {
        Event::Key { key, modifiers } => handle_key(state, window, key, &modifiers),
        Event::ButtonDown { button: Button::Left, at, .. } => handle_button_down(state, window, at),
        Event::ButtonUp { button: Button::Left, at } => {
            let under = state.window(window).element_at(at).map(|element| element.id);
            if let Some(id) = state.armed_element.take()
                && under == Some(id)
            {
                press_element(state, window, id);
            }
        }
        Event::CloseRequest if state.window(window).closes_on_request => state.close(window),
        _ => {}
    }
}

/// Whether a key is either Shift key.
fn is_shift(key: &Key) -> bool {
    matches!(key, Key::Named(NamedKey::Shift | NamedKey::RightShift))
}

/// Focuses the element under a left button press. A press outside the open popups closes them.
fn handle_button_down(state: &mut State, key: WindowKey, at: Point) {
    let window = state.window_mut(key);
    let element = window.element_at(at).cloned();
    if element.as_ref().is_none_or(|element| element.popup_owner.is_none()) {
        window.close_popups();
    }
    if let Some(element) = element.as_ref().filter(|element| element.is_focusable()) {
        window.focus_element(element.id);
    }
    state.armed_element = element.map(|element| element.id);
}

/// Reacts to a key: edits the focused text box, moves the focus, or presses a control.
fn handle_key(state: &mut State, window: WindowKey, key: Key, modifiers: &[Key]) {
    if edit_text(state, window, key, modifiers) || !modifiers.iter().all(is_shift) {
        return;
    }
    let elements = &state.window(window).elements;
    let focused = elements.iter().find(|element| element.states.focused);
    let default = elements.iter().find(|element| element.states.default);
    let to_press = match key {
        Key::Char(' ') => focused,
        Key::Named(NamedKey::Enter | NamedKey::KeypadEnter) => {
            focused.filter(|element| element.role == Role::Button).or(default)
        }
        Key::Named(NamedKey::Tab) => return move_focus(state, window, !modifiers.is_empty()),
        Key::Named(NamedKey::Escape) => return state.window_mut(window).close_popups(),
        _ => None,
    };
    if let Some(id) = to_press.map(|element| element.id) {
        press_element(state, window, id);
    }
}

/// Applies a key to the focused text box. Returns false if there is none, or if the key does not edit text.
fn edit_text(state: &mut State, window: WindowKey, key: Key, modifiers: &[Key]) -> bool {
    let clipboard = state.clipboard.clone();
    let elements = &mut state.window_mut(window).elements;
    let Some(field) = elements.iter_mut().find(|element| element.states.focused && element.states.editable)
    else {
        return false;
    };
    if key == Key::Char('a') && modifiers == [Key::Named(NamedKey::Control)] {
        field.is_text_selected = true;
        return true;
    }
    let typed = match key {
        Key::Char('v') if modifiers == [Key::Named(NamedKey::Control)] => Some(clipboard),
        _ if !modifiers.iter().all(is_shift) => return false,
        Key::Char(character) | Key::Keypad(character) => Some(character.into()),
        Key::Named(NamedKey::Enter) if field.states.multi_line => Some("\n".into()),
        Key::Named(NamedKey::Backspace) => None,
        _ => return false,
    };
    let text = field.value.get_or_insert_default();
    if std::mem::take(&mut field.is_text_selected) {
        text.clear();
    }
    if let Some(typed) = typed {
        text.extend(typed.chars().take(field.max_chars - text.chars().count()));
    } else {
        text.pop();
    }
    true
}

/// Moves the focus to the next focusable element, or to the previous one, and wraps around.
fn move_focus(state: &mut State, key: WindowKey, backwards: bool) {
    let window = state.window_mut(key);
    let mut order: Vec<_> = window.elements.iter().filter(|element| element.is_focusable()).collect();
    if backwards {
        order.reverse();
    }
    let after_focused = order.iter().skip_while(|element| !element.states.focused).nth(1);
    if let Some(id) = after_focused.or(order.first()).map(|element| element.id) {
        window.focus_element(id);
    }
}

/// Logs an accessibility call and carries it out, unless the application declines calls.
fn handle_call(state: &mut State, window: WindowKey, id: u64, call: Call) {
    let Some(element) = state.window(window).element(id) else { return };
    let event = Event::Call { element: element.name.clone(), call: call.clone() };
    state.received.push(Received { window, by_person: false, event });
    if state.behaviour(window) == AppBehaviour::DeclinesCalls {
        return;
    }
    let element = state.window_mut(window).element_mut(id).expect("the element was just found");
    match call {
        Call::Press => press_element(state, window, id),
        Call::Focus => state.window_mut(window).focus_element(id),
        Call::ScrollIntoView => element.bounds = element.scrolled_to,
        Call::Select(option) => choose_option(state, window, id, &option),
        Call::Append(text) => element.value.get_or_insert_default().push_str(&text),
        Call::Replace(text) => element.value = Some(text),
    }
}

/// Presses an element, unless it is disabled or a text box, and then runs the test's handler for it.
fn press_element(state: &mut State, key: WindowKey, id: u64) {
    let window = state.window_mut(key);
    let Some(element) = window.element_mut(id) else { return };
    if element.states.disabled || element.states.editable {
        return;
    }
    match element.role {
        Role::CheckBox | Role::ToggleButton => element.states.checked = !element.states.checked,
        Role::Radio => element.states.checked = true,
        Role::Menu | Role::ComboBox => element.states.expanded = true,
        _ => {}
    }
    let element = element.clone();
    if let Some(owner) = element.popup_owner
        && !element.has_popup()
    {
        window.close_popups();
        if window.element(owner).is_some_and(|owner| owner.role == Role::ComboBox) {
            choose_option(state, key, owner, &element.name);
        }
    }
    state.pressed.push(element.name.clone());
    if let Some(handler) = state.press_handlers.get(&element.name).cloned() {
        handler(state);
    }
}

/// Makes `option` the value of a combo box or a list, and its only selected descendant.
fn choose_option(state: &mut State, key: WindowKey, chooser: u64, option: &str) {
    let window = state.window_mut(key);
    let options: Vec<u64> = window.descendants(chooser).iter().map(|element| element.id).collect();
    for element in &mut window.elements {
        if element.id == chooser {
            element.value = Some(option.into());
        } else if options.contains(&element.id) {
            element.states.selected = element.name == option;
        }
    }
}
