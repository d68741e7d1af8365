//! The handle through which a test sets up a desktop, interferes with it, and judges it.

use std::io;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use handrail_desktop::{Accessibility, GuardianProcess, Point, Screen, SeatEvent, WindowKey};

use crate::accessibility::FakeAccessibility;
use crate::guardian;
use crate::input::FakeInput;
use crate::person::Person;
use crate::screen::FakeScreen;
use crate::shared::Shared;
use crate::state::{GuardianStatus, State};
use crate::window::FakeWindow;

/// How long a test waits before it fails. It is generous, because only a failing test waits that long.
pub const WAIT_TIMEOUT: Duration = Duration::from_secs(30);

/// A handle to an in-memory desktop. Its clones share that desktop.
#[derive(Clone)]
pub struct FakeDesktop {
    pub(crate) shared: Arc<Shared>,
}

impl Default for FakeDesktop {
    fn default() -> Self {
        Self::new()
    }
}

impl FakeDesktop {
    /// Creates an empty desktop with one monitor of 1024 by 768 pixels.
    pub fn new() -> Self {
        Self::with_size(1024, 768)
    }

    /// Creates an empty desktop with one monitor of this size.
    pub fn with_size(width: i32, height: i32) -> Self {
        Self { shared: Shared::new(State::new(width, height)) }
    }

    /// Reads the state.
    pub fn read<T>(&self, read: impl FnOnce(&State) -> T) -> T {
        read(&self.shared.lock())
    }

    /// Changes the state, as an application or the system would. The revision rises if anything visible changed.
    pub fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        self.shared.update(change)
    }

    /// Blocks until `condition` holds, and panics if it does not within [`WAIT_TIMEOUT`].
    #[track_caller]
    pub fn wait_until(&self, condition: impl FnMut(&State) -> bool) {
        if !self.shared.wait_for(WAIT_TIMEOUT, condition) {
            let received = self.read(|state| state.received.clone());
            panic!("the desktop never reached the expected state; its applications received {received:?}");
        }
    }

    /// Shows a window in front of the others, and gives it the focus.
    pub fn open(&self, window: FakeWindow) -> WindowKey {
        self.update(|state| state.open(window))
    }

    /// Makes `handler` run whenever an element with this name is pressed, by a click, a key or a call.
    pub fn on_press(&self, name: &str, handler: impl Fn(&mut State) + Send + Sync + 'static) {
        self.update(|state| state.on_press(name, handler));
    }

    /// Returns the value of the element with this name. See [`State::value`].
    pub fn value(&self, name: &str) -> String {
        self.read(|state| state.value(name).to_owned())
    }

    /// Returns the point on the screen at the centre of the element with this name.
    pub fn centre_of(&self, name: &str) -> Point {
        self.read(|state| state.centre_of(name))
    }

    /// Returns the means to play the person at this screen.
    pub fn person(&self) -> Person {
        Person::new(self.shared.clone())
    }

    /// Connects to its screen.
    pub fn screen(&self) -> Arc<dyn Screen> {
        Arc::new(FakeScreen(self.shared.clone()))
    }

    /// Connects to its applications' accessibility trees.
    pub fn accessibility(&self) -> Arc<dyn Accessibility> {
        Arc::new(FakeAccessibility(self.shared.clone()))
    }

    /// Connects to its pointer and keyboard directly, with no guardian.
    pub fn input(&self) -> FakeInput {
        FakeInput::new(self.shared.clone(), None)
    }

    /// Runs the real guardian for this desktop on a thread. The ledger file must exist.
    pub fn spawn_guardian(&self, ledger: &Path) -> io::Result<GuardianProcess> {
        guardian::spawn(&self.shared, ledger)
    }

    /// Kills the latest guardian. It is cut off from the desktop at once, and what it holds stays held.
    pub fn kill_guardian(&self) {
        self.set_guardian_status(GuardianStatus::Killed);
    }

    /// Freezes the latest guardian: it reads, answers and sends nothing until it is thawed or killed.
    pub fn freeze_guardian(&self) {
        self.set_guardian_status(GuardianStatus::Frozen);
    }

    /// Lets a frozen guardian go on.
    pub fn thaw_guardian(&self) {
        self.set_guardian_status(GuardianStatus::Running);
    }

    /// Runs `hook` once, when a program presses the `nth` key or button from now on, counted from 1.
    ///
    /// Modifiers do not count. The hook runs on the sender's thread, just after the application has received the
    /// press, while the key is still down. It may block, and it may call the desktop that it is given.
    pub fn on_key(&self, nth: usize, hook: impl FnOnce(&FakeDesktop) + Send + 'static) {
        assert!(nth > 0, "keys are counted from 1");
        let desktop = Arc::downgrade(&self.shared);
        let run = move || {
            if let Some(shared) = desktop.upgrade() {
                hook(&FakeDesktop { shared });
            }
        };
        self.shared.key_hooks.lock().push((nth, Box::new(run)));
    }

    /// Blocks the sender of the `nth` key or button from now on, with it down, until the gate is opened or dropped.
    pub fn pause_at_key(&self, nth: usize) -> Gate {
        let (reached_sender, reached) = mpsc::channel();
        let (keep_closed, opened) = mpsc::channel::<()>();
        self.on_key(nth, move |_| {
            // Either fails only because the gate has been dropped, which is what opens it.
            let _ = reached_sender.send(());
            let _ = opened.recv();
        });
        Gate { reached, _keep_closed: keep_closed }
    }

    /// Passes any event to the connected seats, such as `PanelLost`, and changes nothing else.
    pub fn emit(&self, event: SeatEvent) {
        self.shared.emit(event);
    }

    /// Ends the display server for good. Seats hear `DisplayLost`, and an isolated desktop's `on_end` runs.
    pub fn lose_display(&self) {
        self.shared.end_display();
        self.shared.emit(SeatEvent::DisplayLost);
    }

    /// Changes the status of the latest guardian, unless it has ended.
    fn set_guardian_status(&self, status: GuardianStatus) {
        let latest = self.read(|state| state.guardians.len().checked_sub(1)).expect("a guardian has started");
        guardian::set_status(&self.shared, latest, status);
    }
}

/// Holds a sender of input at one key. See [`FakeDesktop::pause_at_key`].
#[must_use = "dropping a gate opens it"]
pub struct Gate {
    reached: mpsc::Receiver<()>,
    _keep_closed: mpsc::Sender<()>,
}

impl Gate {
    /// Blocks until the sender is held at the gate, and panics if it is not within [`WAIT_TIMEOUT`]. Call it once.
    #[track_caller]
    pub fn wait_until_reached(&self) {
        self.reached.recv_timeout(WAIT_TIMEOUT).expect("the key is pressed");
    }

    /// Lets the sender go on.
    pub fn open(self) {}
}
