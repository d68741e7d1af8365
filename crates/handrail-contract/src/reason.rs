//! The closed set of reasons for a failure, each with its advice.

use serde::{Deserialize, Serialize};

/// Declares [`Reason`] from each code and its sentence of advice.
macro_rules! reasons {
    ($($reason:ident => $next:literal,)*) => {
        /// Why a call failed, or why a session is not active.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum Reason {
            $(#[doc = $next] $reason,)*
            /// A code from a later version.
            #[serde(other)]
            #[schemars(skip)]
            Unrecognized,
        }

        impl Reason {
            /// Every code that this version knows.
            pub const ALL: &[Self] = &[$(Self::$reason),*];

            /// Returns a fixed sentence that tells the caller what to do next.
            pub fn next(self) -> &'static str {
                match self {
                    $(Self::$reason => $next,)*
                    Self::Unrecognized => "Update this client: the service gave a reason that it does not know.",
                }
            }
        }
    };
}

reasons! {
    InvalidRequest => "Correct what the detail names, and call again.",
    LimitExceeded => "Stay within the limit that the detail names, and call again.",
    NotFound => "Check the id, name or path. The status op lists your sessions and the installed apps.",
    Unauthorized => "Call with a valid token.",
    UnsupportedOperation => "Use the supported way that the detail names.",
    UnsupportedPlatform => "Use a machine that offers this kind of desktop.",
    UnsupportedCharacter => "Take the control character out of the text, and send it with the key action.",
    PrerequisiteMissing => "Ask the owner to run `handrail doctor` and do what it says.",

    Disabled => "The owner has switched Handrail off. Tell them, and do not try another way.",
    ConsentRequired => "The owner decides at the screen. Call start again, or status with wait_ms, to go on waiting.",
    ConsentDenied => "The owner said no. Tell them what you could not do, and do not ask again.",
    AccessDenied => "Use only the machines that your token lists, and the actions that your session's access allows.",
    PolicyStale => "Wait until the machine has fresh policy, then check the session's status.",
    PersonRequired => "Ask the owner to do this step, then observe again.",
    SecureInput => "This field holds a secret. Leave it to the owner, or check its effect elsewhere.",
    BlockedUrl => "The session has ended on a blocked page. Tell the owner, and do not try another way.",
    DesktopBusy => "Wait for what is using this desktop to finish.",
    MachineUnknown => "Name a machine that the status op lists.",
    MachineUnavailable => "Wait for the machine to come back, or tell the owner.",

    StaleObservation => "Act on the newest observation. If this reply has none, observe first.",
    TargetMissing => "Look at the fresh observation, and aim at something that is there.",
    TargetChanged => "What you aimed at has moved or changed. Aim again from the fresh observation.",
    TargetOccluded => "Deal with the window in the way, or bring yours forward with the focus action.",
    AmbiguousTarget => "Name one of the candidates by its element id.",
    AmbiguousEffect => "Add an expect that is false now and that the action will make true.",
    ForegroundRequired => "Bring the window forward with the focus action first.",
    FocusChanged => "Another window has the focus. Check how much was sent before you go on.",
    WindowAppeared => "Look at the new window, then send the remaining actions if they still apply.",
    AppUnresponsive => "The application does not answer. Wait, then observe again.",
    ExpectationFailed => "The step ran, but its result was not seen. Look before you repeat it.",

    UserStopped => "The owner stopped this work. Tell them. Nothing more starts here until a new turn or, where no turn was named, until they run `handrail resume`.",
    UserPaused => "The owner paused the session. Wait for it with the status op and wait_ms, then observe.",
    UserIntervened => "The person is using the desktop. If the session is paused, wait until they resume it. Then observe.",
    AgentStopped => "This session has ended. Start another if there is more to do.",
    Cancelled => "The call was cancelled. Observe to see how far it got.",
    Timeout => "Time ran out. Check how far it got, and send the rest, with a larger timeout_ms if needed.",
    Expired => "This session has expired. Start another.",
    ScreenLocked => "Wait until the owner unlocks the screen and resumes the session.",
    TopologyChanged => "The monitors have changed. Observe again.",
    CaptureLost => "The desktop no longer answers. Wait for the owner to resume the session, or start another if it has ended.",
    IndicatorLost => "Its indicator went away or is covered. Wait for the owner to resume the session, or start another if it has ended.",
    GuardianLost => "The input process was replaced. Observe to see how far the input got.",
    ControllerLost => "The session ended with its client or its service. Start another.",
    SupervisorLost => "The session ended with the program that lent the screen. Tell the owner.",
    WorkerLost => "The pool's worker is gone, and this session's desktop and files with it. Start another, and check what the lost one had done before you repeat it.",

    OutcomeUnknown => "An act may or may not have run, so this session sends no more input. Inspect and export what you can, then decide on a new task.",
    Quarantined => "Cleanup was not proven. Ask the owner to run `handrail status`.",
    StrandedInput => "Input is held on that desktop. Ask the owner to run `handrail status`.",
    StaleGeneration => "Read the session's current generation from status, and call again.",
    AcknowledgmentRequired => "Give the exact acknowledgment sentence.",
    RecoveryUnavailable => "Recovery cannot clear this session now. Do what the detail says first.",
    LegacyRuntimeIdentityMissing => "This record names no processes to check. Use acknowledge-legacy.",
    ResourceExhausted => "The machine or the desktop has run out of something. If the detail names a cap, use less or ask the owner to raise it. Otherwise wait, and call again.",
    StorageUnavailable => "Handrail cannot keep its records. Ask the owner to run `handrail doctor`.",
    LaunchFailed => "Read the detail and the program's output in this reply's logs, mend the cause, and launch it again.",
}
