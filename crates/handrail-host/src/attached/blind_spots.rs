//! Keeps track of the open applications in which the person-only stops cannot work, so that the owner can be told.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use handrail_checks::blind_spots::{is_blind, is_main_window};
use handrail_checks::off_limits::OffLimits;
use handrail_desktop::{Deadline, Result, TreeQuery, TreeScope, WindowKey};

use super::display::AttachedDisplay;

/// The least time between two looks at the windows.
const INTERVAL: Duration = Duration::from_secs(2);
/// The time limit for one look, and for one window's tree within it. The rest waits for the next look.
const LOOKING_TIME: Duration = Duration::from_millis(600);
const TREE_TIME: Duration = Duration::from_millis(200);

/// What is known of which windows have a tree.
#[derive(Default)]
pub(super) struct BlindSpots {
    /// Whether each open window is blind, or `None` while that is not known.
    windows: HashMap<WindowKey, Option<bool>>,
    last_look: Option<Instant>,
    /// The names of the applications of the blind windows, in order.
    pub apps: Vec<String>,
}

impl BlindSpots {
    /// Looks at the windows again, if it is time to.
    pub fn refresh(&mut self, display: &AttachedDisplay) -> Result<()> {
        if self.last_look.is_some_and(|look| look.elapsed() < INTERVAL) {
            return Ok(());
        }
        let is_first_look = self.last_look.replace(Instant::now()).is_none();
        let deadline = Deadline::after(LOOKING_TIME);
        let layout = display.screen.layout()?;
        let pids = display.presence.off_limits_pids();
        let off_limits = OffLimits { pids: &pids, panel: display.seat.panel() };
        let earlier = std::mem::take(&mut self.windows);
        self.apps.clear();
        for window in
            layout.windows.iter().filter(|window| is_main_window(window) && !off_limits.includes(window))
        {
            let known = earlier.get(&window.key).copied();
            // A window that has just opened may not have published its tree yet.
            let is_due = known != Some(Some(false)) && (known.is_some() || is_first_look);
            let mut verdict = known.flatten();
            if is_due && !deadline.has_expired() {
                let query = TreeQuery { scope: TreeScope::Visible, value_chars: 0 };
                let tree =
                    display.accessibility.tree(&layout, window, query, &deadline.limited_to(TREE_TIME));
                verdict = tree.ok().and_then(|tree| is_blind(window, &tree)).or(verdict);
            }
            self.windows.insert(window.key, verdict);
            if verdict == Some(true) {
                self.apps.push(window.app.clone());
            }
        }
        self.apps.sort();
        self.apps.dedup();
        Ok(())
    }
}
