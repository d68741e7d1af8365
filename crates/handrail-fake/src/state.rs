//! Everything that is true of a fake desktop at one moment.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use handrail_contract::{Key, Reason};
use handrail_desktop::{
    Capabilities, Frame, InputCode, InputDevices, KeyCode, KeyboardState, Layout, LockState, Monitor,
    Placement, Point, Popup, Rect, Result, Surface, Topology, Visibility, Window, WindowKey,
};

use crate::element::FakeElement;
use crate::event::{Call, Event, Received};
use crate::faults::{AppBehaviour, Faults};
use crate::keymap::Keymap;
use crate::window::FakeWindow;

/// The surface handle of the panel that holds the prompt and the indicator.
pub const PANEL_HANDLE: u64 = 1;
/// How many of the latest drawn areas are remembered.
const DRAWN_AREAS_KEPT: usize = 64;

/// A test's closure that runs when an element is pressed.
pub(crate) type PressHandler = Arc<dyn Fn(&mut State) + Send + Sync>;

/// The panel that holds the prompt and the indicator, as it was last shown.
#[derive(Clone, Debug)]
pub struct Panel {
    /// Its pixels, and its place on the screen.
    pub frame: Arc<Frame>,
    pub is_on_top: bool,
    /// How many frames it has shown, this one included.
    pub frames_shown: usize,
}

/// The state of the system's own screen-sharing dialog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SharingDialog {
    NotAsked,
    Open,
    Allowed,
    Denied,
}

/// The state of a guardian.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GuardianStatus {
    Running,
    /// It reads, writes and sends nothing, like a stopped process.
    Frozen,
    Killed,
    /// It ended by itself.
    Exited,
}

/// Something that was sent to an application, which has not handled it yet.
#[derive(Clone, Debug)]
pub(crate) enum Queued {
    /// A key press. Its code gets its meaning from the keymap only when it is handled, as in X11.
    KeyCode { code: KeyCode, modifiers: Vec<Key>, locks: LockState },
    /// An accessibility call, with the id of its element.
    Call { id: u64, call: Call },
    /// Anything else.
    Event(Event),
}

/// The state of a fake desktop. A test may read and change every public field.
///
/// The methods that take a window's key or an element's name panic if there is none.
pub struct State {
    /// The windows, front to back.
    pub windows: Vec<FakeWindow>,
    /// The window that has the keyboard focus.
    pub active: Option<WindowKey>,
    /// Popups beside those of open menus, such as tooltips, front to back.
    pub popups: Vec<Popup>,
    pub pointer: Point,
    /// The text that Ctrl+V pastes.
    pub clipboard: String,
    /// The keys and buttons that programs hold down, in the order of pressing.
    pub held: Vec<InputCode>,
    /// Whether the person holds a key or a button down.
    pub person_holds_input: bool,
    pub keymap: Keymap,
    /// Caps Lock and the keyboard group.
    pub locks: LockState,
    /// The monitors. [`crate::Person::set_monitors`] changes them and also sends the event.
    pub topology: Topology,
    /// Whether the screen is locked. [`crate::Person::set_locked`] changes it and also sends the event.
    pub is_locked: bool,
    pub devices: InputDevices,
    /// What the desktop says that it supports, which also limits what it reveals. At first it is everything.
    pub capabilities: Capabilities,
    pub faults: Faults,
    /// The name of this run of the display server. Setting it to `None` plays a restart.
    pub instance: Option<String>,
    /// Whether people log in on this display. At first they do not.
    pub is_login_seat: bool,
    /// Whether a host has claimed the display.
    pub is_claimed: bool,
    /// Whether the display server has gone, as it has when an isolated desktop is destroyed.
    pub is_gone: bool,
    /// The panel, while it shows.
    pub panel: Option<Panel>,
    pub sharing_dialog: SharingDialog,
    /// Everything that applications have received and handled, oldest first.
    pub received: Vec<Received>,
    /// The names of the elements that were pressed by any means, oldest first.
    pub pressed: Vec<String>,
    /// The most keys that programs have sent in a row without waiting for the application.
    pub max_keys_in_flight: usize,
    /// Every guardian that was started on this desktop, oldest first.
    pub guardians: Vec<GuardianStatus>,
    /// How many revocations guardians have handled. Wait for it to rise before opening a [`crate::Gate`].
    pub revocations: usize,
    pub(crate) keys_in_flight: usize,
    /// What applications have yet to handle, each with its window and whether the person sent it.
    pub(crate) queue: VecDeque<(WindowKey, bool, Queued)>,
    /// The window that got the last button press, and so gets the drag and the release.
    pub(crate) pointer_grab: Option<WindowKey>,
    /// The id of the element on which the left button went down.
    pub(crate) armed_element: Option<u64>,
    pub(crate) press_handlers: HashMap<String, PressHandler>,
    pub(crate) revision: u64,
    pub(crate) drawn: VecDeque<(Instant, Rect)>,
    /// By process id. An application that is not listed is responsive.
    behaviours: HashMap<u32, AppBehaviour>,
}

impl State {
    /// Creates the state of an empty desktop with one monitor of this size.
    pub(crate) fn new(width: i32, height: i32) -> Self {
        let monitor = Monitor { name: "FAKE-1".into(), area: Rect::new(0, 0, width, height) };
        Self {
            windows: Vec::new(),
            active: None,
            popups: Vec::new(),
            pointer: Point::default(),
            clipboard: String::new(),
            held: Vec::new(),
            person_holds_input: false,
            keymap: Keymap::default(),
            locks: LockState::default(),
            topology: Topology { monitors: vec![monitor], scale: 1.0 },
            is_locked: false,
            devices: InputDevices {
                masters: vec!["core pointer".into(), "core keyboard".into()],
                attachments: vec![
                    ("mouse".into(), "core pointer".into()),
                    ("keyboard".into(), "core keyboard".into()),
                ],
            },
            capabilities: Capabilities::default(),
            faults: Faults::default(),
            instance: None,
            is_login_seat: false,
            is_claimed: false,
            is_gone: false,
            panel: None,
            sharing_dialog: SharingDialog::NotAsked,
            received: Vec::new(),
            pressed: Vec::new(),
            max_keys_in_flight: 0,
            guardians: Vec::new(),
            revocations: 0,
            keys_in_flight: 0,
            queue: VecDeque::new(),
            pointer_grab: None,
            armed_element: None,
            press_handlers: HashMap::new(),
            revision: 0,
            drawn: VecDeque::new(),
            behaviours: HashMap::new(),
        }
    }

    /// Shows a window in front of the others, and gives it the focus.
    pub fn open(&mut self, window: FakeWindow) -> WindowKey {
        let key = window.key;
        self.windows.insert(0, window);
        self.active = Some(key);
        key
    }

    /// Removes a window. If it had the focus, that goes to its parent, or else to the frontmost window.
    pub fn close(&mut self, key: WindowKey) {
        let parent = self.window(key).parent;
        self.windows.retain(|window| window.key != key);
        if self.active == Some(key) {
            let parent = parent.filter(|parent| self.find_window(*parent).is_some());
            self.active = parent.or(self.windows.first().map(|window| window.key));
        }
    }

    /// Brings a window to the front and gives it the focus.
    pub fn activate(&mut self, key: WindowKey) {
        self.window_mut(key).visibility = Visibility::Shown;
        self.windows.sort_by_key(|window| window.key != key);
        self.active = Some(key);
    }

    /// Returns a window, if it is open.
    pub fn find_window(&self, key: WindowKey) -> Option<&FakeWindow> {
        self.windows.iter().find(|window| window.key == key)
    }

    /// Returns the key of the frontmost window with this title, if there is one.
    pub fn window_titled(&self, title: &str) -> Option<WindowKey> {
        self.windows.iter().find(|window| window.title == title).map(|window| window.key)
    }

    /// Returns an open window.
    pub fn window(&self, key: WindowKey) -> &FakeWindow {
        self.find_window(key).expect("the window is open")
    }

    /// Returns an open window, to change it.
    pub fn window_mut(&mut self, key: WindowKey) -> &mut FakeWindow {
        self.windows.iter_mut().find(|window| window.key == key).expect("the window is open")
    }

    /// Returns the element with this name.
    pub fn element(&self, name: &str) -> &FakeElement {
        let (window, index) = self.locate(name);
        &self.windows[window].elements[index]
    }

    /// Returns the element with this name, to change it.
    pub fn element_mut(&mut self, name: &str) -> &mut FakeElement {
        let (window, index) = self.locate(name);
        &mut self.windows[window].elements[index]
    }

    /// Removes the element with this name, but not its descendants.
    pub fn remove_element(&mut self, name: &str) {
        let (window, index) = self.locate(name);
        self.windows[window].elements.remove(index);
    }

    /// Gives the element with this name the focus within its window.
    pub fn focus_element(&mut self, name: &str) {
        let (window, index) = self.locate(name);
        let id = self.windows[window].elements[index].id;
        self.windows[window].focus_element(id);
    }

    /// Returns the value of the element with this name, even a password field's. It is empty if there is none.
    pub fn value(&self, name: &str) -> &str {
        self.element(name).value.as_deref().unwrap_or_default()
    }

    /// Returns the point on the screen at the centre of the element with this name, which must be in sight.
    pub fn centre_of(&self, name: &str) -> Point {
        let (window, _) = self.locate(name);
        self.windows[window].screen_bounds(self.element(name)).expect("the element is in sight").centre()
    }

    /// Makes `handler` run whenever an element with this name is pressed, by a click, a key or a call.
    pub fn on_press(&mut self, name: &str, handler: impl Fn(&mut State) + Send + Sync + 'static) {
        self.press_handlers.insert(name.into(), Arc::new(handler));
    }

    /// Returns how the application of a window behaves.
    pub fn behaviour(&self, window: WindowKey) -> AppBehaviour {
        self.behaviours.get(&window.pid).copied().unwrap_or_default()
    }

    /// Sets how the application of a window behaves, in all its windows.
    pub fn set_behaviour(&mut self, window: WindowKey, behaviour: AppBehaviour) {
        self.behaviours.insert(window.pid, behaviour);
    }

    /// Returns how many events and calls wait in hung applications.
    pub fn queued_events(&self) -> usize {
        self.queue.len()
    }

    /// Returns what a window has received from programs, oldest first. The person's input is left out.
    pub fn events(&self, window: WindowKey) -> Vec<Event> {
        let from_programs = self.received.iter().filter(|entry| entry.window == window && !entry.by_person);
        from_programs.map(|entry| entry.event.clone()).collect()
    }

    /// Returns the characters of all the keys that a window has received from programs.
    pub fn typed_text(&self, window: WindowKey) -> String {
        let mut text = String::new();
        for event in self.events(window) {
            if let Event::Key { key: Key::Char(character), .. } = event {
                text.push(character);
            }
        }
        text
    }

    /// Returns the layout as it really is, whatever the capabilities hide. The panel is its frontmost popup.
    pub fn layout(&self) -> Layout {
        let mut popups = Vec::new();
        if let Some(panel) = self.panel.as_ref().filter(|panel| panel.is_on_top) {
            let surface = Surface { handle: PANEL_HANDLE, frame: panel.frame.area };
            popups.push(Popup { surface, pid: std::process::id(), tooltip: false, protected: false });
        }
        popups.extend(&self.popups);
        popups.extend(self.windows.iter().flat_map(FakeWindow::popups));
        Layout {
            screen: self.screen_area(),
            windows: self.windows.iter().map(describe_window).collect(),
            popups,
            shell_areas: Vec::new(),
            active: if self.faults.keyboard_is_grabbed { None } else { self.active },
            keyboard: if self.faults.keyboard_is_grabbed {
                KeyboardState::Grabbed
            } else {
                KeyboardState::Free
            },
            cursor: Some(self.pointer),
        }
    }

    /// Returns the smallest area that holds every monitor.
    pub(crate) fn screen_area(&self) -> Rect {
        self.topology.monitors.iter().map(|monitor| monitor.area).reduce(Rect::union).unwrap_or_default()
    }

    /// Fails with `capture_lost` if the display has gone or is set to fail.
    pub(crate) fn check_display(&self) -> Result<()> {
        if self.is_gone || self.faults.display_fails {
            return Err(Reason::CaptureLost.because("the display does not answer"));
        }
        Ok(())
    }

    /// Records that an area was drawn, which raises the revision.
    pub(crate) fn mark_drawn(&mut self, area: Rect) {
        self.revision += 1;
        self.drawn.push_back((Instant::now(), area));
        if self.drawn.len() > DRAWN_AREAS_KEPT {
            self.drawn.pop_front();
        }
    }

    /// Returns the indexes of the frontmost window that has an element with this name, and of the element in it.
    fn locate(&self, name: &str) -> (usize, usize) {
        for (window_index, window) in self.windows.iter().enumerate() {
            if let Some(index) = window.elements.iter().position(|element| element.name == name) {
                return (window_index, index);
            }
        }
        panic!("no window has an element named {name:?}")
    }
}

/// Describes a fake window as the platform traits do.
fn describe_window(window: &FakeWindow) -> Window {
    Window {
        key: window.key,
        surface: window.surface(),
        content: window.frame,
        placement: Placement::Known,
        title: window.title.clone(),
        app: window.app.clone(),
        parent: window.parent,
        modal: window.modal,
        visibility: window.visibility,
        kind: window.kind,
        protected: window.protected,
    }
}
