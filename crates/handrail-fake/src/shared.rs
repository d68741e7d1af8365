//! The state of a desktop behind its lock, and the listeners that are told of its events.

use std::sync::{Arc, Weak};
use std::time::Duration;

use handrail_desktop::{Deadline, Result, SeatEvent, WindowKey};
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::application;
use crate::faults::AppBehaviour;
use crate::state::State;

/// A host's listener for a seat's events.
pub(crate) type SeatListener = Mutex<Box<dyn Fn(SeatEvent) + Send>>;
/// A guardian's listener for the person's input.
pub(crate) type PersonListener = Arc<dyn Fn() + Send + Sync>;
/// A closure that runs once.
pub(crate) type Callback = Box<dyn FnOnce() + Send>;

/// What every handle to one desktop shares.
pub(crate) struct Shared {
    state: Mutex<State>,
    changed: Condvar,
    /// Each lives as long as its seat.
    pub seat_listeners: Mutex<Vec<Weak<SeatListener>>>,
    /// The latest guardian's.
    pub person_listener: Mutex<Option<PersonListener>>,
    /// Each with the number of presses that are still to come before it runs.
    pub key_hooks: Mutex<Vec<(usize, Callback)>>,
    /// Runs when an isolated desktop is gone.
    pub on_end: Mutex<Option<Callback>>,
}

impl Shared {
    /// Puts a state behind a lock, with no listeners.
    pub fn new(state: State) -> Arc<Self> {
        Arc::new(Self {
            state: Mutex::new(state),
            changed: Condvar::new(),
            seat_listeners: Mutex::default(),
            person_listener: Mutex::default(),
            key_hooks: Mutex::default(),
            on_end: Mutex::default(),
        })
    }

    /// Locks the state. Whoever changes it through the guard must call [`Self::notify`].
    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// Locks the state, or fails as a call to the display would.
    pub fn lock_display(&self) -> Result<MutexGuard<'_, State>> {
        let state = self.lock();
        state.check_display()?;
        Ok(state)
    }

    /// Wakes everything that waits for a change.
    pub fn notify(&self) {
        self.changed.notify_all();
    }

    /// Changes the state, lets applications catch up, redraws the screen if it changed, and wakes waiters.
    pub fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.lock();
        let before = (state.windows.clone(), state.popups.clone(), state.active, state.screen_area());
        let result = change(&mut state);
        application::handle_queue(&mut state);
        let screen = state.screen_area();
        if (&before.0, &before.1, before.2, before.3) != (&state.windows, &state.popups, state.active, screen)
        {
            state.mark_drawn(screen);
        }
        self.notify();
        result
    }

    /// Blocks until `condition` holds, with no time-out, and returns the locked state.
    pub fn wait(&self, condition: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let mut state = self.lock();
        self.changed.wait_while(&mut state, |state| !condition(state));
        state
    }

    /// Blocks until `condition` holds or `timeout` has passed. Returns whether it holds.
    pub fn wait_for(&self, timeout: Duration, mut condition: impl FnMut(&State) -> bool) -> bool {
        let mut state = self.lock();
        !self.changed.wait_while_for(&mut state, |state| !condition(state), timeout).timed_out()
    }

    /// Blocks until `condition` holds or the deadline expires. Returns whether it holds.
    pub fn wait_within(&self, deadline: &Deadline, condition: impl Fn(&State) -> bool) -> bool {
        let mut state = self.lock();
        while !condition(&state) {
            let Some(wait) = deadline.next_wait() else { return false };
            self.changed.wait_for(&mut state, wait);
        }
        true
    }

    /// Waits until a window's application is not hung. Returns false if that timed out.
    pub fn wait_for_app(&self, window: WindowKey, deadline: &Deadline) -> bool {
        let answers = |state: &State| {
            state.behaviour(window) != AppBehaviour::Hung || state.find_window(window).is_none()
        };
        self.wait_within(deadline, |state| answers(state) || state.faults.time_out_at_once);
        answers(&self.lock())
    }

    /// Passes an event to every connected seat's listener, on this thread. The state must not be locked.
    pub fn emit(&self, event: SeatEvent) {
        let listeners: Vec<_> = self.seat_listeners.lock().iter().filter_map(Weak::upgrade).collect();
        for listener in listeners {
            listener.lock()(event);
        }
    }

    /// Counts one press towards every hook, and runs those that are due. The state must not be locked.
    pub fn run_key_hooks(&self) {
        let mut hooks = self.key_hooks.lock();
        for (presses_left, _) in hooks.iter_mut() {
            *presses_left -= 1;
        }
        let due: Vec<_> = hooks.extract_if(.., |(presses_left, _)| *presses_left == 0).collect();
        drop(hooks);
        for (_, hook) in due {
            hook();
        }
    }

    /// Ends the display server with its windows and held keys, and runs `on_end` on a thread, as a real sandbox does.
    pub fn end_display(&self) {
        self.update(|state| {
            state.is_gone = true;
            state.windows.clear();
            state.active = None;
            state.held.clear();
        });
        if let Some(on_end) = self.on_end.lock().take() {
            std::thread::spawn(on_end);
        }
    }
}
