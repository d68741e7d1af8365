//! What a desktop can do and what it reveals, which differs between display servers.

use handrail_contract::{Access, ActionKind, Reason};

use crate::Result;

/// What one desktop supports. Shared code asks this, and never which platform it runs on.
///
/// The default is a desktop that supports everything, as X11 does.
#[derive(Clone, Debug)]
pub struct Capabilities {
    /// Whether the pointer and keyboard can be used within the rules. The error says why not, and what works instead.
    pub full_access: Result<()>,
    /// Whether a window can be brought to the front. The error says why not.
    pub focus: Result<()>,
    /// Text can be put on the clipboard for a paste.
    pub has_clipboard: bool,
    /// The display server reports which device input comes from, what it is, and what is held.
    ///
    /// Without this, the guardian detects the person's input, and there is no Stop shortcut.
    pub identifies_input: bool,
    /// The positions of windows are known, and so is the monitor that each is on.
    pub locates_windows: bool,
    /// Menus and other popups are listed in the layout. Otherwise only the accessibility tree tells of them.
    pub lists_popups: bool,
    /// Windows that have no accessibility tree are listed too.
    pub lists_all_windows: bool,
    /// The indicator's panel can be kept above other windows. Otherwise it is a window like any other.
    pub keeps_panel_on_top: bool,
    /// Pictures can be taken without the person answering the system's own screen-sharing dialog.
    pub captures_without_dialog: bool,
    /// A browser that has a tree also has its page in it. Otherwise it lists its own controls some time before its page.
    pub exposes_pages_at_once: bool,
}

impl Default for Capabilities {
    fn default() -> Self {
        Self {
            full_access: Ok(()),
            focus: Ok(()),
            has_clipboard: true,
            identifies_input: true,
            locates_windows: true,
            lists_popups: true,
            lists_all_windows: true,
            keeps_panel_on_top: true,
            captures_without_dialog: true,
            exposes_pages_at_once: true,
        }
    }
}

impl Capabilities {
    /// Refuses an action that this desktop does not support.
    pub fn check(&self, action: ActionKind) -> Result<()> {
        if action == ActionKind::Paste && !self.has_clipboard && self.full_access.is_ok() {
            return Err(
                Reason::UnsupportedOperation.because("paste is offered only on X11; use set_value or type")
            );
        }
        let support = if action == ActionKind::Focus {
            &self.focus
        } else if action.least_access() == Access::Full {
            &self.full_access
        } else {
            return Ok(());
        };
        let Err(refusal) = support else { return Ok(()) };
        let why = refusal.detail.as_deref().unwrap_or_default();
        Err(refusal.reason.because(format!("{action} is not offered: {why}")))
    }
}
