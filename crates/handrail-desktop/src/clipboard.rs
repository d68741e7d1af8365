//! Lending the clipboard for one paste.

use crate::Deadline;

/// Text that is on the clipboard for the time being. Dropping this puts back what the clipboard held before.
///
/// If no application has read the text by then, that is put off for some seconds. A paste may still be waiting in an
/// application's queue, and must not get the owner's own clipboard.
pub trait ClipboardOffer {
    /// Waits until an application has read the text. Returns false if the deadline expires first.
    fn wait_until_read(&self, deadline: &Deadline) -> bool;
}
