//! A session's hold on the attached display, and the measuring when it ends.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use handrail_contract::Cleanup;
use handrail_desktop::{Deadline, InputDevices};
use handrail_guardian::protocol::Inspection;
use parking_lot::Mutex;

use super::{Attachment, Display};
use crate::desktop::Desktop;
use crate::slot::{DesktopHandle, cleanup_of};

/// Longer than a guardian is waited for after its job was revoked.
const BATCH_ENDING_TIME: Duration = Duration::from_millis(3_700);

pub(super) struct AttachedSlot {
    pub desktop: Arc<Desktop>,
    pub display: Arc<Mutex<Display>>,
    pub devices_at_start: InputDevices,
}

impl DesktopHandle for AttachedSlot {
    fn desktop(&self) -> Option<&Arc<Desktop>> {
        Some(&self.desktop)
    }

    /// Touches nothing of the owner's: it only measures, and leaves the display.
    fn destroy(&self, deadline: &Deadline) -> Cleanup {
        let Some(Attachment { station, member, .. }) = self.desktop.attachment() else {
            return Cleanup::default();
        };
        let batch_ended =
            station.presence.coordinator.wait_for(&deadline.limited_to(BATCH_ENDING_TIME), |state| {
                (!state.is_sending(&member.session)).then_some(())
            });
        // Asking the guardian would wait behind another session's typing, for a session that pressed nothing.
        let findings = match self.desktop.has_used_guardian.load(Ordering::Relaxed) {
            true => station.guardian.inspect(deadline),
            false => Some(Inspection { released: Some(true), app_drained: Some(true) }),
        };
        let mut cleanup =
            cleanup_of(findings, || Ok(station.screen.devices()?.is_unchanged_since(&self.devices_at_start)));
        let unanswered = *self.desktop.unanswered.lock();
        let is_past_it = |window| {
            station.screen.has_finished_calls(Some(window), &deadline.limited_to(Duration::from_millis(200)))
        };
        if findings.is_some() && (batch_ended.is_none() || !unanswered.is_none_or(is_past_it)) {
            (cleanup.no_inflight_input, cleanup.app_drained) = (Some(false), Some(false));
        }

        let mut display = self.display.lock();
        station.leave(
            member,
            [cleanup.released, cleanup.no_inflight_input, cleanup.devices_unchanged] == [Some(true); 3],
        );
        display.station = station.close_if_empty();
        cleanup
    }
}
