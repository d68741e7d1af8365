//! The ways in which a test can make a display or an application misbehave.

/// Switches for faults of the display. All are off at first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Faults {
    /// Every call to the display fails with `capture_lost`, and no event says so.
    pub display_fails: bool,
    /// Only taking pictures fails.
    pub capture_fails: bool,
    /// Releasing a key or a button has no effect, so it stays down.
    pub releases_are_ignored: bool,
    /// Another program has grabbed the keyboard, so no window has the focus.
    pub keyboard_is_grabbed: bool,
    /// Something that the layout does not list, such as a notification, would take any click.
    pub clicks_are_intercepted: bool,
    /// Starting a guardian fails.
    pub guardian_cannot_start: bool,
    /// A call to a hung application times out at once instead of at its deadline, which keeps a test fast.
    pub time_out_at_once: bool,
}

/// How an application responds to input and to accessibility calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AppBehaviour {
    /// It handles everything at once.
    #[default]
    Responsive,
    /// It answers nothing. Its input queues up, and is handled once it has another behaviour.
    Hung,
    /// It handles everything, but has no way to say so, like xterm.
    AnswersNoPing,
    /// It answers an accessibility action by saying that it will not do it.
    DeclinesCalls,
    /// It carries out an accessibility action and goes on, but never answers it, as when the action runs a dialog.
    LeavesCallsUnanswered,
    /// It takes an accessibility action, and becomes [`Self::Hung`] before carrying it out or answering.
    HangsOnCall,
}
