"""The arguments and replies of Handrail's tools. Later versions may add fields and codes."""

# A test writes this file from the Rust types: UPDATE_DOCS=1 cargo test --workspace --test clients types

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, TypedDict

if TYPE_CHECKING:
    from typing_extensions import NotRequired


class Reply(TypedDict):
    """The reply to any of the three tools. It has a `reason` exactly when the call failed."""
    session: NotRequired[str]
    """The session's id."""
    state: NotRequired[SessionState]
    state_reason: NotRequired[Reason]
    """Why the session is not active."""
    generation: NotRequired[int]
    """A number that rises whenever the session's earlier observations and calls become void, as on a pause."""
    reason: NotRequired[Reason]
    """Why the call failed."""
    detail: NotRequired[str]
    """The argument, limit or ids that the failure is about."""
    limit_kind: NotRequired[LimitKind]
    """Which kind of limit a `limit_exceeded` is about."""
    next: NotRequired[str]
    """A sentence that says what to do next."""
    desktop: NotRequired[DesktopKind]
    access: NotRequired[Access]
    network: NotRequired[bool]
    """The isolated desktop can reach other machines."""
    ports: NotRequired[list[int]]
    """The ports of the owner's `localhost` that the isolated desktop can reach."""
    domains: NotRequired[list[str]]
    """The only domains that the isolated desktop can reach."""
    refused_domains: NotRequired[list[str]]
    """The domains that its programs have tried in vain to reach, since the last reply that listed any."""
    programs: NotRequired[list[str]]
    """The owner's folders that it can read and run programs from, at the same paths."""
    warnings: NotRequired[list[str]]
    """What went wrong apart from this call, such as a program that was ended for using too much memory."""
    logs: NotRequired[str]
    """The latest output of launched programs. It is screen content."""
    capabilities: NotRequired[list[ActionKind]]
    """The actions that this session may use."""
    receipt: NotRequired[Receipt]
    """What an act did."""
    observation: NotRequired[Observation]
    file: NotRequired[ExportedFile]
    """The file or folder that was copied."""
    cleanup: NotRequired[Cleanup]
    """What was measured when the session ended."""
    machines: NotRequired[list[Machine]]
    """The machines on which a session can be started."""
    apps: NotRequired[list[App]]
    """The applications that an isolated desktop can run or, in the status of an attached session, the owner's."""
    sessions: NotRequired[list[SessionSummary]]
    """The sessions that the caller may see."""
    profiles: NotRequired[list[str]]
    """The names of the caller's profiles on the local machine."""


SessionState = Literal[
    "awaiting_consent",
    "active",
    "paused",
    "stopping",
    "closed",
    "quarantined",
]


Reason = Literal[
    "invalid_request",
    "limit_exceeded",
    "not_found",
    "unauthorized",
    "unsupported_operation",
    "unsupported_platform",
    "unsupported_character",
    "prerequisite_missing",
    "disabled",
    "consent_required",
    "consent_denied",
    "access_denied",
    "policy_stale",
    "person_required",
    "secure_input",
    "blocked_url",
    "desktop_busy",
    "machine_unknown",
    "machine_unavailable",
    "stale_observation",
    "target_missing",
    "target_changed",
    "target_occluded",
    "ambiguous_target",
    "ambiguous_effect",
    "foreground_required",
    "focus_changed",
    "window_appeared",
    "app_unresponsive",
    "expectation_failed",
    "user_stopped",
    "user_paused",
    "user_intervened",
    "agent_stopped",
    "cancelled",
    "timeout",
    "expired",
    "screen_locked",
    "topology_changed",
    "capture_lost",
    "indicator_lost",
    "guardian_lost",
    "controller_lost",
    "supervisor_lost",
    "worker_lost",
    "outcome_unknown",
    "quarantined",
    "stranded_input",
    "stale_generation",
    "acknowledgment_required",
    "recovery_unavailable",
    "legacy_runtime_identity_missing",
    "resource_exhausted",
    "storage_unavailable",
    "launch_failed",
]
"""Why a call failed, or why a session is not active."""


LimitKind = Literal[
    "concurrency",
    "size",
    "value",
]
"""Which kind of limit a `limit_exceeded` is about, so that a program need not read the detail."""


DesktopKind = Literal[
    "isolated",
    "attached",
]


Access = Literal[
    "observe",
    "semantic",
    "full",
]


ActionKind = Literal[
    "wait",
    "press",
    "append_text",
    "select",
    "menu",
    "focus",
    "set_value",
    "click",
    "move",
    "drag",
    "scroll",
    "type",
    "key",
    "place",
    "close",
    "launch",
    "paste",
    "choose_file",
    "run",
]


class Receipt(TypedDict):
    """The durable record of what an act did. What is stored of it holds no text, pixels or coordinates."""
    status: ReceiptStatus
    input_outcome: InputOutcome
    duplicate: bool
    """The act had already been asked for, and did not run again."""
    steps: list[StepResult]
    reason: NotRequired[Reason]
    """Why it did not complete."""


ReceiptStatus = Literal[
    "completed",
    "refused",
    "interrupted",
    "unknown",
]
"""How far an act got."""


InputOutcome = Literal[
    "not_dispatched",
    "released_verified",
    "release_unknown",
]
"""What was sent, and whether the display server then showed it released. Says nothing of the effect."""


class StepResult(TypedDict):
    """The result of one action of a batch."""
    action: ActionKind
    done: bool
    """The step ran to its end."""
    sent: NotRequired[int]
    """How much was sent: Unicode scalar values of the step's text, or presses of its keys."""
    effect: NotRequired[Effect]
    """Absent from a step that did not run."""
    may_have_dropped: NotRequired[bool]
    """A drag was cut short, so what it carried may have been dropped on the way."""
    method: NotRequired[Method]
    """How `set_value`, `append_text` or `select` made its change, or that `click` or `press` had to use the other's way."""
    reformatted: NotRequired[bool]
    """The field holds the letters and digits that were sent, but has changed their case, spacing or punctuation."""
    off_screen: NotRequired[bool]
    """The step's `expect` was met by an element that is off screen."""
    exit_code: NotRequired[int]
    """The exit status of a `run`, or 128 plus the signal that ended it. This and the output are never stored."""
    stdout: NotRequired[str]
    """What a `run` printed. A line in brackets marks where it was cut."""
    stderr: NotRequired[str]


Effect = Literal[
    "verified",
    "not_satisfied",
    "unverified",
]
"""Whether a step was seen to have its intended result."""


Method = Literal[
    "accessibility",
    "keys",
    "paste",
    "pointer",
]
"""How a step changed its target, for actions that have more than one way."""


class Observation(TypedDict):
    """A picture and a tree that the agent was shown. The next act must name its id."""
    id: str
    """What to pass as `observation` to the next act."""
    width: int
    """The picture's width, in pixels."""
    height: int
    """The picture's height, in pixels."""
    settled: bool
    """The screen had stopped changing."""
    windows: list[WindowSummary]
    """The windows, front to back."""
    cursor: NotRequired[list[int]]
    """The pointer's position in the picture. Absent where a Wayland compositor does not say."""
    window: NotRequired[str]
    """The window pictured, where it is not the whole desktop."""
    sha256: NotRequired[str]
    """The SHA-256 of the picture's PNG bytes."""
    text: NotRequired[str]
    """What `read` asked for."""
    cells: NotRequired[list[list[str]]]
    """What `cells` asked for, by row."""
    next_offset: NotRequired[int]
    """The reply was cut. Passing this as `offset` gives the next page."""
    tree: NotRequired[str]
    """The accessibility tree, one element a line."""
    image: NotRequired[str]
    """The picture: a PNG, in base64."""
    image_file: NotRequired[str]
    """Where the command line wrote the picture."""


class WindowSummary(TypedDict):
    """One window, as an observation lists it."""
    id: str
    title: str
    app: str
    active: bool
    """It has the keyboard focus."""
    box: NotRequired[list[int]]
    """Its corners in the picture, as `[x0,y0,x1,y1]`. Absent where a Wayland compositor does not say."""
    modal_for: NotRequired[str]
    """The window that this dialog blocks."""
    minimized: NotRequired[bool]
    """It is not on the screen. The focus action brings it there."""
    other_workspace: NotRequired[bool]
    """It is on a workspace that is not showing. It is then `minimized` too."""
    shell: NotRequired[bool]
    """It is a part of the desktop's shell, such as a panel, a launcher or an overview."""


class ExportedFile(TypedDict):
    """A file or a folder that was copied out of an isolated desktop, or into one."""
    path: str
    bytes: int
    sha256: str
    """For a folder, the SHA-256 of the lines `SHA256  PATH` of its files, in the order of their paths."""
    files: NotRequired[int]
    """How many files a folder holds."""
    skipped: NotRequired[list[str]]
    """The first 100 entries of a folder that were left out, because they are links or special files."""


class Cleanup(TypedDict):
    """What was measured when a session ended. `None` is \"not measured\", with the cause under `checks`."""
    no_inflight_input: bool | None
    released: bool | None
    devices_unchanged: bool | None
    app_drained: bool | None
    complete: bool | None
    checks: dict[str, str]
    resolution: NotRequired[Resolution]


Resolution = Literal[
    "absence_verified",
    "release_verified",
    "operator_acknowledged_unverified",
]


class Machine(TypedDict):
    """A machine on which sessions can be started: the local one, one that has joined, or a pool of workers."""
    name: str
    desktops: list[DesktopKind]
    """The kinds of desktop that it offers at present."""
    registration: NotRequired[Registration]
    """This and the rest are absent for the local machine."""
    connected: NotRequired[bool]
    level: NotRequired[Grant]
    """What the hub allows."""
    ceiling: NotRequired[Grant]
    """What its owner allows."""
    quiescent: NotRequired[bool]
    """Every session on it has ended, with proof."""
    pool: NotRequired[PoolStatus]
    """Present if this is a pool, whose sessions each start on any worker that has room."""
    apps: NotRequired[list[App]]
    """For a pool: the applications of the worker that connected last."""


Registration = Literal[
    "registered",
    "invited",
]
"""Whether a machine that a hub knows has joined it yet."""


class Grant(TypedDict):
    """What a machine may be used for. The two grants are independent."""
    screen: Access | None
    """The most access to its screen, if any."""
    isolated: bool
    """Whether it offers isolated desktops."""


class PoolStatus(TypedDict):
    """How many workers a pool has, and how full they are."""
    workers: int
    """The workers that are connected."""
    busy: int
    """The desktops that are in use."""
    free: int
    """How many more sessions can start without waiting."""
    queued: int
    """The starts that wait for a desktop."""


class App(TypedDict):
    """An application that can be launched."""
    name: str
    command: str
    """What to pass as `app`."""


class SessionSummary(TypedDict):
    session: str
    desktop: DesktopKind
    access: Access
    state: SessionState
    state_reason: Reason | None
    generation: int
    cleanup: Cleanup | None
    recovery_reason: NotRequired[Reason]
    """Set on a quarantined session that only `acknowledge-legacy` can clear."""
    principal: NotRequired[str]
    """Who started it: `local`, or a token's name."""
    machine: NotRequired[str]
    """Absent for the local one."""
    started_at: NotRequired[str]
    """When it started, as RFC 3339 in UTC. This field and those below are in the owner's status only."""
    client: NotRequired[str]
    """The program or the token that started it."""
    app: NotRequired[str]
    """The program that it was started with, without its arguments."""
    purpose: NotRequired[str]
    """What its agent said that it is for. It is not stored, so it is absent once the service has restarted."""
    taken_over_by: NotRequired[str]
    """Who holds the desktop by a takeover: `local`, or a token's name."""


TreeMode = Literal[
    "visible",
    "all",
    "none",
]


class Action(TypedDict):
    action: ActionKind
    element: NotRequired[str]
    """Target by id from the tree, such as \"e7\"."""
    name: NotRequired[str]
    """Target by its name in the tree. Exactly one element must match."""
    role: NotRequired[str]
    """Such as \"button\". Narrows name, or is a target alone if one element has it."""
    x: NotRequired[float]
    y: NotRequired[float]
    text: NotRequired[str]
    option: NotRequired[str]
    """The name of the option, tab or row to select."""
    items: NotRequired[list[str]]
    """A menu path: `[\"File\",\"Save As\"]`."""
    window: NotRequired[str]
    """A window id, such as \"w1\"."""
    button: NotRequired[Button]
    count: NotRequired[int]
    """2 is a double click, 3 a triple."""
    modifiers: NotRequired[list[str]]
    """Held meanwhile: ctrl, shift, alt, super."""
    path: NotRequired[list[list[float]]]
    """`[[x,y],...]`, two points or more."""
    dx: NotRequired[int]
    """Wheel clicks; positive is right."""
    dy: NotRequired[int]
    """Wheel clicks; positive is down."""
    keys: NotRequired[str]
    """One key or chord: \"Enter\", \"ctrl+s\", \"alt+F4\"."""
    repeat: NotRequired[int]
    ms: NotRequired[int]
    """How long to wait, hold the keys, take over the drag, or let run last."""
    box: NotRequired[list[float]]
    """`[x0,y0,x1,y1]`."""
    app: NotRequired[str]
    """A command line."""
    cwd: NotRequired[str]
    """The folder to run app in."""
    env: NotRequired[dict[str, str]]
    """More environment variables for app."""
    expect: NotRequired[Expect]
    """What the step should bring about: a target with any of value, checked, gone; or title, with or without gone."""


Button = Literal[
    "left",
    "right",
    "middle",
    "back",
    "forward",
]


class Expect(TypedDict):
    element: NotRequired[str]
    name: NotRequired[str]
    role: NotRequired[str]
    value: NotRequired[str]
    """The element's whole value."""
    checked: NotRequired[bool]
    gone: NotRequired[bool]
    title: NotRequired[str]
    """Text in a window's title."""


class StartOptions(TypedDict):
    desktop: NotRequired[DesktopKind]
    """isolated (default) is private and disposable; attached is the owner's own screen."""
    machine: NotRequired[str]
    """local (default), or a machine or pool that status lists."""
    access: NotRequired[Access]
    """observe only looks; semantic adds accessibility actions; full adds pointer and keyboard. Default: the most allowed."""
    purpose: NotRequired[str]
    """what you are about to do, in a sentence, for the owner."""
    app: NotRequired[str]
    """a command line to open, such as \"mousepad notes.txt\". No shell runs it."""
    width: NotRequired[int]
    """the desktop's width. Default 1280."""
    height: NotRequired[int]
    """its height. Default 800."""
    profile: NotRequired[str]
    """a name under which the home folder is kept for your later sessions, sign-ins included."""
    keep: NotRequired[bool]
    """false uses a throwaway copy of the profile."""
    cwd: NotRequired[str]
    """the folder in which this session's programs run. Default: the home folder."""
    env: NotRequired[dict[str, str]]
    """environment variables for this session's programs."""


class ObserveOptions(TypedDict):
    window: NotRequired[str]
    """A window id: its picture and tree, even when covered. Default: the whole desktop and the active window's tree."""
    region: NotRequired[list[float]]
    """Zoom in on `[x0,y0,x1,y1]` of the previous picture."""
    image: NotRequired[bool]
    """false leaves the picture out."""
    max_size: NotRequired[int]
    """The picture's long edge, at most, in pixels."""
    tree: NotRequired[TreeMode]
    """visible (default); all adds what is off screen or in closed menus."""
    find: NotRequired[str]
    """List only elements whose name or value holds this text, off-screen ones too."""
    read: NotRequired[str]
    """An element id: its whole text comes as observation.text."""
    cells: NotRequired[str]
    """With read on a table: a range such as \"A1:C10\", which comes as observation.cells."""
    offset: NotRequired[int]
    """Go on where a long read, find or tree was cut: the same arguments, and the reply's next_offset."""


class ActOptions(TypedDict):
    timeout_ms: NotRequired[int]
    """For the whole batch. Default 25000, at most 300000."""
    window: NotRequired[str]
    """This, image, max_size and tree shape the reply's observation, as in computer_observe."""
    image: NotRequired[bool]
    max_size: NotRequired[int]
    tree: NotRequired[TreeMode]


class WaitOptions(TypedDict):
    ms: NotRequired[int]
    """How long to wait, hold the keys, take over the drag, or let run last."""
    expect: NotRequired[Expect]
    """What the step should bring about: a target with any of value, checked, gone; or title, with or without gone."""
    timeout_ms: NotRequired[int]
    """For the whole batch. Default 25000, at most 300000."""


class PressOptions(TypedDict):
    element: NotRequired[str]
    """Target by id from the tree, such as \"e7\"."""
    name: NotRequired[str]
    """Target by its name in the tree. Exactly one element must match."""
    role: NotRequired[str]
    """Such as \"button\". Narrows name, or is a target alone if one element has it."""
    expect: NotRequired[Expect]
    """What the step should bring about: a target with any of value, checked, gone; or title, with or without gone."""
    timeout_ms: NotRequired[int]
    """For the whole batch. Default 25000, at most 300000."""


class AppendTextOptions(TypedDict):
    element: NotRequired[str]
    """Target by id from the tree, such as \"e7\"."""
    name: NotRequired[str]
    """Target by its name in the tree. Exactly one element must match."""
    role: NotRequired[str]
    """Such as \"button\". Narrows name, or is a target alone if one element has it."""
    expect: NotRequired[Expect]
    """What the step should bring about: a target with any of value, checked, gone; or title, with or without gone."""
    timeout_ms: NotRequired[int]
    """For the whole batch. Default 25000, at most 300000."""


class SelectOptions(TypedDict):
    element: NotRequired[str]
    """Target by id from the tree, such as \"e7\"."""
    name: NotRequired[str]
    """Target by its name in the tree. Exactly one element must match."""
    role: NotRequired[str]
    """Such as \"button\". Narrows name, or is a target alone if one element has it."""
    expect: NotRequired[Expect]
    """What the step should bring about: a target with any of value, checked, gone; or title, with or without gone."""
    timeout_ms: NotRequired[int]
    """For the whole batch. Default 25000, at most 300000."""


class MenuOptions(TypedDict):
    expect: NotRequired[Expect]
    """What the step should bring about: a target with any of value, checked, gone; or title, with or without gone."""
    timeout_ms: NotRequired[int]
    """For the whole batch. Default 25000, at most 300000."""


class FocusOptions(TypedDict):
    expect: NotRequired[Expect]
    """What the step should bring about: a target with any of value, checked, gone; or title, with or without gone."""
    timeout_ms: NotRequired[int]
    """For the whole batch. Default 25000, at most 300000."""


class SetValueOptions(TypedDict):
    element: NotRequired[str]
    """Target by id from the tree, such as \"e7\"."""
    name: NotRequired[str]
    """Target by its name in the tree. Exactly one element must match."""
    role: NotRequired[str]
    """Such as \"button\". Narrows name, or is a target alone if one element has it."""
    expect: NotRequired[Expect]
    """What the step should bring about: a target with any of value, checked, gone; or title, with or without gone."""
    timeout_ms: NotRequired[int]
    """For the whole batch. Default 25000, at most 300000."""


class ClickOptions(TypedDict):
    element: NotRequired[str]
    """Target by id from the tree, such as \"e7\"."""
    name: NotRequired[str]
    """Target by its name in the tree. Exactly one element must match."""
    role: NotRequired[str]
    """Such as \"button\". Narrows name, or is a target alone if one element has it."""
    x: NotRequired[float]
    y: NotRequired[float]
    button: NotRequired[Button]
    count: NotRequired[int]
    """2 is a double click, 3 a triple."""
    modifiers: NotRequired[list[str]]
    """Held meanwhile: ctrl, shift, alt, super."""
    expect: NotRequired[Expect]
    """What the step should bring about: a target with any of value, checked, gone; or title, with or without gone."""
    timeout_ms: NotRequired[int]
    """For the whole batch. Default 25000, at most 300000."""


class MoveOptions(TypedDict):
    element: NotRequired[str]
    """Target by id from the tree, such as \"e7\"."""
    name: NotRequired[str]
    """Target by its name in the tree. Exactly one element must match."""
    role: NotRequired[str]
    """Such as \"button\". Narrows name, or is a target alone if one element has it."""
    x: NotRequired[float]
    y: NotRequired[float]
    expect: NotRequired[Expect]
    """What the step should bring about: a target with any of value, checked, gone; or title, with or without gone."""
    timeout_ms: NotRequired[int]
    """For the whole batch. Default 25000, at most 300000."""


class DragOptions(TypedDict):
    button: NotRequired[Button]
    modifiers: NotRequired[list[str]]
    """Held meanwhile: ctrl, shift, alt, super."""
    ms: NotRequired[int]
    """How long to wait, hold the keys, take over the drag, or let run last."""
    expect: NotRequired[Expect]
    """What the step should bring about: a target with any of value, checked, gone; or title, with or without gone."""
    timeout_ms: NotRequired[int]
    """For the whole batch. Default 25000, at most 300000."""


class ScrollOptions(TypedDict):
    element: NotRequired[str]
    """Target by id from the tree, such as \"e7\"."""
    name: NotRequired[str]
    """Target by its name in the tree. Exactly one element must match."""
    role: NotRequired[str]
    """Such as \"button\". Narrows name, or is a target alone if one element has it."""
    x: NotRequired[float]
    y: NotRequired[float]
    modifiers: NotRequired[list[str]]
    """Held meanwhile: ctrl, shift, alt, super."""
    dx: NotRequired[int]
    """Wheel clicks; positive is right."""
    dy: NotRequired[int]
    """Wheel clicks; positive is down."""
    expect: NotRequired[Expect]
    """What the step should bring about: a target with any of value, checked, gone; or title, with or without gone."""
    timeout_ms: NotRequired[int]
    """For the whole batch. Default 25000, at most 300000."""


class TypeOptions(TypedDict):
    expect: NotRequired[Expect]
    """What the step should bring about: a target with any of value, checked, gone; or title, with or without gone."""
    timeout_ms: NotRequired[int]
    """For the whole batch. Default 25000, at most 300000."""


class KeyOptions(TypedDict):
    repeat: NotRequired[int]
    ms: NotRequired[int]
    """How long to wait, hold the keys, take over the drag, or let run last."""
    expect: NotRequired[Expect]
    """What the step should bring about: a target with any of value, checked, gone; or title, with or without gone."""
    timeout_ms: NotRequired[int]
    """For the whole batch. Default 25000, at most 300000."""


class PlaceOptions(TypedDict):
    expect: NotRequired[Expect]
    """What the step should bring about: a target with any of value, checked, gone; or title, with or without gone."""
    timeout_ms: NotRequired[int]
    """For the whole batch. Default 25000, at most 300000."""


class CloseOptions(TypedDict):
    expect: NotRequired[Expect]
    """What the step should bring about: a target with any of value, checked, gone; or title, with or without gone."""
    timeout_ms: NotRequired[int]
    """For the whole batch. Default 25000, at most 300000."""


class LaunchOptions(TypedDict):
    cwd: NotRequired[str]
    """The folder to run app in."""
    env: NotRequired[dict[str, str]]
    """More environment variables for app."""
    expect: NotRequired[Expect]
    """What the step should bring about: a target with any of value, checked, gone; or title, with or without gone."""
    timeout_ms: NotRequired[int]
    """For the whole batch. Default 25000, at most 300000."""


class PasteOptions(TypedDict):
    expect: NotRequired[Expect]
    """What the step should bring about: a target with any of value, checked, gone; or title, with or without gone."""
    timeout_ms: NotRequired[int]
    """For the whole batch. Default 25000, at most 300000."""


class ChooseFileOptions(TypedDict):
    expect: NotRequired[Expect]
    """What the step should bring about: a target with any of value, checked, gone; or title, with or without gone."""
    timeout_ms: NotRequired[int]
    """For the whole batch. Default 25000, at most 300000."""


class RunOptions(TypedDict):
    text: NotRequired[str]
    ms: NotRequired[int]
    """How long to wait, hold the keys, take over the drag, or let run last."""
    cwd: NotRequired[str]
    """The folder to run app in."""
    env: NotRequired[dict[str, str]]
    """More environment variables for app."""
    expect: NotRequired[Expect]
    """What the step should bring about: a target with any of value, checked, gone; or title, with or without gone."""
    timeout_ms: NotRequired[int]
    """For the whole batch. Default 25000, at most 300000."""
