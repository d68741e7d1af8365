//! The tools' arguments. The doc comments on fields are the descriptions that a model reads.
//!
//! The types themselves have plain comments, because a doc comment would become part of a tool's schema.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Declares an enum of the choices for an argument.
///
/// Those that replies carry have `Unrecognized`, for what a later version adds. `Access` is ordered, and will not grow.
macro_rules! choices {
    ($(#[$attribute:meta])* $name:ident { $($variants:tt)* }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum $name { $($variants)* }
    };
}

/// Declares a struct of arguments. Absent fields are left out, so that an older peer is not sent one that was added later.
macro_rules! arguments {
    ($name:ident { $($fields:tt)* }) => {
        crate::macros::record!(#[serde(deny_unknown_fields)] $name { $($fields)* });
    };
}

// The operations of `computer_session`.
choices!(SessionOp {
    Start,
    #[default]
    Status,
    Export,
    Stop,
    Put,
    Logs
});
// Whether a session has a private desktop or uses the owner's own screen.
choices!(DesktopKind {
    #[default]
    Isolated,
    Attached,
    #[serde(other)]
    #[schemars(skip)]
    Unrecognized
});
// How much a session may do, from least to most.
choices!(
    #[derive(PartialOrd, Ord)]
    Access {
        Observe,
        Semantic,
        #[default]
        Full
    }
);
// How much of a window's tree an observation lists.
choices!(TreeMode {
    #[default]
    Visible,
    All,
    None
});
// A mouse button.
choices!(Button {
    #[default]
    Left,
    Right,
    Middle,
    Back,
    Forward
});
// The kinds of action in a batch.
choices!(ActionKind {
    #[default]
    Wait,
    Press,
    AppendText,
    Select,
    Menu,
    Focus,
    SetValue,
    Click,
    Move,
    Drag,
    Scroll,
    Type,
    Key,
    Place,
    Close,
    Launch,
    Paste,
    ChooseFile,
    Run,
    #[serde(other)]
    #[schemars(skip)]
    Unrecognized,
});

impl ActionKind {
    /// Returns the least access that allows this action.
    pub fn least_access(self) -> Access {
        match self {
            Self::Wait => Access::Observe,
            Self::Press
            | Self::AppendText
            | Self::Select
            | Self::Menu
            | Self::Focus
            | Self::SetValue
            | Self::Launch => Access::Semantic,
            _ => Access::Full,
        }
    }
}

// The arguments of `computer_session`, which starts, queries and stops sessions, and copies files in and out.
arguments!(SessionRequest {
    op: SessionOp;
    /// The id that start gave. Needed by every op but start and status.
    session: String,
    /// start: isolated (default) is private and disposable; attached is the owner's own screen.
    desktop: DesktopKind,
    /// start: local (default), or a machine or pool that status lists.
    machine: String,
    /// start: observe only looks; semantic adds accessibility actions; full adds pointer and keyboard. Default: the most allowed.
    access: Access,
    /// start: what you are about to do, in a sentence, for the owner.
    purpose: String,
    /// start: a command line to open, such as "mousepad notes.txt". No shell runs it.
    app: String,
    /// start: the desktop's width. Default 1280.
    width: u32,
    /// start: its height. Default 800.
    height: u32,
    /// status: wait up to this long for the session's state to change.
    wait_ms: u32,
    /// export, put: a path in the desktop's home folder, /home/agent.
    path: String,
    /// put: the file's content.
    text: String,
    /// put: its content, if that is not text.
    base64: String,
    /// start: a name under which the home folder is kept for your later sessions, sign-ins included.
    profile: String,
    /// start: false uses a throwaway copy of the profile.
    keep: bool,
    /// start: the folder in which this session's programs run. Default: the home folder.
    cwd: String,
    /// start: environment variables for this session's programs.
    env: BTreeMap<String, String>,
});

// The arguments of `computer_observe`, which returns a picture and a tree.
arguments!(ObserveRequest {
    session: String;
    /// A window id: its picture and tree, even when covered. Default: the whole desktop and the active window's tree.
    window: String,
    /// Zoom in on `[x0,y0,x1,y1]` of the previous picture.
    region: [f64; 4],
    /// false leaves the picture out.
    image: bool,
    /// The picture's long edge, at most, in pixels.
    max_size: u32,
    /// visible (default); all adds what is off screen or in closed menus.
    tree: TreeMode,
    /// List only elements whose name or value holds this text, off-screen ones too.
    find: String,
    /// An element id: its whole text comes as observation.text.
    read: String,
    /// With read on a table: a range such as "A1:C10", which comes as observation.cells.
    cells: String,
    /// Go on where a long read, find or tree was cut: the same arguments, and the reply's next_offset.
    offset: u32,
});

// The arguments of `computer_act`, which runs a batch of actions.
arguments!(ActRequest {
    session: String,
    /// The id of the observation that you are acting on.
    observation: String,
    /// Up to 64, run in order.
    actions: Vec<Action>;
    /// For the whole batch. Default 25000, at most 300000.
    timeout_ms: u32,
    /// This, image, max_size and tree shape the reply's observation, as in computer_observe.
    window: String,
    image: bool,
    max_size: u32,
    tree: TreeMode,
});

// One action of a batch. Which fields apply depends on its kind.
arguments!(Action {
    action: ActionKind;
    /// Target by id from the tree, such as "e7".
    element: String,
    /// Target by its name in the tree. Exactly one element must match.
    name: String,
    /// Such as "button". Narrows name, or is a target alone if one element has it.
    role: String,
    x: f64,
    y: f64,
    text: String,
    /// The name of the option, tab or row to select.
    option: String,
    /// A menu path: `["File","Save As"]`.
    items: Vec<String>,
    /// A window id, such as "w1".
    window: String,
    button: Button,
    /// 2 is a double click, 3 a triple.
    count: u32,
    /// Held meanwhile: ctrl, shift, alt, super.
    modifiers: Vec<String>,
    /// `[[x,y],...]`, two points or more.
    path: Vec<[f64; 2]>,
    /// Wheel clicks; positive is right.
    dx: i32,
    /// Wheel clicks; positive is down.
    dy: i32,
    /// One key or chord: "Enter", "ctrl+s", "alt+F4".
    keys: String,
    repeat: u32,
    /// How long to wait, hold the keys, take over the drag, or let run last.
    ms: u32,
    /// `[x0,y0,x1,y1]`.
    #[serde(rename = "box")]
    bounds: [f64; 4],
    /// A command line.
    app: String,
    /// The folder to run app in.
    cwd: String,
    /// More environment variables for app.
    env: BTreeMap<String, String>,
    /// What the step should bring about: a target with any of value, checked, gone; or title, with or without gone.
    expect: Expect,
});

// A condition that an action should bring about, and that is waited for.
arguments!(Expect {
    ;
    element: String,
    name: String,
    role: String,
    /// The element's whole value.
    value: String,
    checked: bool,
    gone: bool,
    /// Text in a window's title.
    title: String,
});
