//! Delivers seat events on a thread of their own, so that the host can query the compositor while it handles one.

use std::sync::mpsc;

use handrail_desktop::SeatEvent;
use handrail_os::threads::abort_on_panic;

/// Queues seat events for the host. A queued `None` ends the delivery thread.
#[derive(Clone)]
pub(crate) struct SeatEventSender(mpsc::Sender<Option<SeatEvent>>);

/// Holds queued seat events until their delivery starts.
pub(crate) struct SeatEventReceiver(mpsc::Receiver<Option<SeatEvent>>);

/// Creates the two ends of a queue of seat events.
pub(crate) fn channel() -> (SeatEventSender, SeatEventReceiver) {
    let (sender, receiver) = mpsc::channel();
    (SeatEventSender(sender), SeatEventReceiver(receiver))
}

impl SeatEventSender {
    /// Queues an event, which is dropped if delivery has ended.
    pub fn send(&self, event: SeatEvent) {
        let _ = self.0.send(Some(event));
    }

    /// Ends delivery after the events that are already queued. It does nothing if delivery has ended.
    pub fn close(&self) {
        let _ = self.0.send(None);
    }
}

impl SeatEventReceiver {
    /// Starts the thread that calls `on_event` with each event.
    pub fn spawn_delivery(self, on_event: Box<dyn Fn(SeatEvent) + Send>) {
        let receiver = self.0;
        std::thread::spawn(move || {
            while let Ok(Some(event)) = receiver.recv() {
                abort_on_panic(|| on_event(event));
            }
        });
    }
}
