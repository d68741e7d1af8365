//! A session's hold on the attached display, and the measuring when it ends.

use std::sync::Arc;
use std::time::Duration;

use handrail_contract::Cleanup;
use handrail_core::SessionId;
use handrail_desktop::{Deadline, InputDevices};
use handrail_executor::{Desktop, DesktopBackend};
use handrail_guardian::protocol::Inspection;

use super::display::{AttachedDisplay, CurrentDisplay};
use super::shared_screen::SharedScreen;
use crate::desktop_handle::{DesktopHandle, SessionDesktop, cleanup_report};

/// How long a fenced batch gets to end. It is longer than a guardian is waited for after its job was revoked.
const BATCH_END_TIMEOUT: Duration = Duration::from_millis(3_700);
/// How long an application gets to show that it has got past a call that it never answered.
const PING_TIMEOUT: Duration = Duration::from_millis(200);

/// One session's share of the attached display.
pub(super) struct AttachedHandle {
    session: SessionId,
    desktop: Arc<SessionDesktop>,
    display: Arc<AttachedDisplay>,
    current: CurrentDisplay,
    devices_at_start: InputDevices,
}

impl AttachedHandle {
    /// Gives a session a view of the display that shows only what the owner shares with it.
    pub fn new(
        display: Arc<AttachedDisplay>,
        current: CurrentDisplay,
        session: SessionId,
        off_limits_pids: Vec<u32>,
        devices_at_start: InputDevices,
    ) -> Self {
        let screen =
            Arc::new(SharedScreen { display: display.clone(), session: session.clone(), off_limits_pids });
        let executor = Desktop::new(
            DesktopBackend::Attached(screen.clone()),
            display.capabilities.clone(),
            screen,
            display.accessibility.clone(),
            display.guardian.clone(),
        );
        let desktop = Arc::new(SessionDesktop::new(executor, display.guardian.clone(), None));
        Self { session, desktop, display, current, devices_at_start }
    }

    /// Whether an application may still carry out an accessibility call that it never answered.
    fn has_call_in_flight(&self, deadline: &Deadline) -> bool {
        match self.desktop.executor.window_with_unanswered_call() {
            Some(window) => {
                !self.display.screen.has_finished_calls(Some(window), &deadline.limited_to(PING_TIMEOUT))
            }
            None => false,
        }
    }
}

impl DesktopHandle for AttachedHandle {
    fn desktop(&self) -> Option<&Arc<SessionDesktop>> {
        Some(&self.desktop)
    }

    /// Touches nothing of the owner's: it only measures, and leaves the display.
    fn destroy(&self, deadline: &Deadline) -> Cleanup {
        let display = &self.display;
        let has_batch_ended = display
            .coordinator
            .wait_until(&deadline.limited_to(BATCH_END_TIMEOUT), |rules| !rules.is_sending(&self.session));
        let inspection = if self.desktop.executor.has_used_guardian() {
            display.guardian.inspect(deadline)
        } else {
            // This session pressed nothing, and asking the guardian would wait behind another session's typing.
            Some(Inspection { released: Some(true), app_drained: Some(true) })
        };
        let mut cleanup = cleanup_report(inspection, || {
            Ok(display.screen.devices()?.is_unchanged_since(&self.devices_at_start))
        });
        if inspection.is_some() && (!has_batch_ended || self.has_call_in_flight(deadline)) {
            cleanup.no_inflight_input = Some(false);
            cleanup.app_drained = Some(false);
        }

        let is_clean =
            [cleanup.released, cleanup.no_inflight_input, cleanup.devices_unchanged] == [Some(true); 3];
        let mut current = self.current.lock();
        display.remove_session(&self.session, is_clean);
        *current = display.close_if_empty();
        cleanup
    }
}
