/** The arguments and replies of Handrail's tools. Later versions may add fields and codes. */

// A test writes this file from the Rust types: UPDATE_DOCS=1 cargo test --workspace --test clients types

/** The reply to any of the three tools. It has a `reason` exactly when the call failed. */
export interface Reply {
  /** The session's id. */
  session?: string;
  state?: SessionState;
  /** Why the session is not active. */
  state_reason?: Reason;
  /** A number that rises whenever the session's earlier observations and calls become void, as on a pause. */
  generation?: number;
  /** Why the call failed. */
  reason?: Reason;
  /** The argument, limit or ids that the failure is about. */
  detail?: string;
  /** Which kind of limit a `limit_exceeded` is about. */
  limit_kind?: LimitKind;
  /** A sentence that says what to do next. */
  next?: string;
  desktop?: DesktopKind;
  access?: Access;
  /** The isolated desktop can reach other machines. */
  network?: boolean;
  /** The ports of the owner's `localhost` that the isolated desktop can reach. */
  ports?: number[];
  /** The only domains that the isolated desktop can reach. */
  domains?: string[];
  /** The domains that its programs have tried in vain to reach, since the last reply that listed any. */
  refused_domains?: string[];
  /** The owner's folders that it can read and run programs from, at the same paths. */
  programs?: string[];
  /** What went wrong apart from this call, such as a program that was ended for using too much memory. */
  warnings?: string[];
  /** The latest output of launched programs. It is screen content. */
  logs?: string;
  /** The actions that this session may use. */
  capabilities?: ActionKind[];
  /** What an act did. */
  receipt?: Receipt;
  observation?: Observation;
  /** The file or folder that was copied. */
  file?: ExportedFile;
  /** What was measured when the session ended. */
  cleanup?: Cleanup;
  /** The machines on which a session can be started. */
  machines?: Machine[];
  /** The applications that an isolated desktop can run or, in the status of an attached session, the owner's. */
  apps?: App[];
  /** The sessions that the caller may see. */
  sessions?: SessionSummary[];
  /** The names of the caller's profiles on the local machine. */
  profiles?: string[];
}

export type SessionState =
  | "awaiting_consent"
  | "active"
  | "paused"
  | "stopping"
  | "closed"
  | "quarantined";

/** Why a call failed, or why a session is not active. */
export type Reason =
  | "invalid_request"
  | "limit_exceeded"
  | "not_found"
  | "unauthorized"
  | "unsupported_operation"
  | "unsupported_platform"
  | "unsupported_character"
  | "prerequisite_missing"
  | "disabled"
  | "consent_required"
  | "consent_denied"
  | "access_denied"
  | "policy_stale"
  | "person_required"
  | "secure_input"
  | "blocked_url"
  | "desktop_busy"
  | "machine_unknown"
  | "machine_unavailable"
  | "stale_observation"
  | "target_missing"
  | "target_changed"
  | "target_occluded"
  | "ambiguous_target"
  | "ambiguous_effect"
  | "foreground_required"
  | "focus_changed"
  | "window_appeared"
  | "app_unresponsive"
  | "expectation_failed"
  | "user_stopped"
  | "user_paused"
  | "user_intervened"
  | "agent_stopped"
  | "cancelled"
  | "timeout"
  | "expired"
  | "screen_locked"
  | "topology_changed"
  | "capture_lost"
  | "indicator_lost"
  | "guardian_lost"
  | "controller_lost"
  | "supervisor_lost"
  | "worker_lost"
  | "outcome_unknown"
  | "quarantined"
  | "stranded_input"
  | "stale_generation"
  | "acknowledgment_required"
  | "recovery_unavailable"
  | "legacy_runtime_identity_missing"
  | "resource_exhausted"
  | "storage_unavailable"
  | "launch_failed";

/** Which kind of limit a `limit_exceeded` is about, so that a program need not read the detail. */
export type LimitKind =
  | "concurrency"
  | "size"
  | "value";

export type DesktopKind =
  | "isolated"
  | "attached";

export type Access =
  | "observe"
  | "semantic"
  | "full";

export type ActionKind =
  | "wait"
  | "press"
  | "append_text"
  | "select"
  | "menu"
  | "focus"
  | "set_value"
  | "click"
  | "move"
  | "drag"
  | "scroll"
  | "type"
  | "key"
  | "place"
  | "close"
  | "launch"
  | "paste"
  | "choose_file"
  | "run";

/** The durable record of what an act did. What is stored of it holds no text, pixels or coordinates. */
export interface Receipt {
  status: ReceiptStatus;
  input_outcome: InputOutcome;
  /** The act had already been asked for, and did not run again. */
  duplicate: boolean;
  steps: StepResult[];
  /** Why it did not complete. */
  reason?: Reason;
}

/** How far an act got. */
export type ReceiptStatus =
  | "completed"
  | "refused"
  | "interrupted"
  | "unknown";

/** What was sent, and whether the display server then showed it released. Says nothing of the effect. */
export type InputOutcome =
  | "not_dispatched"
  | "released_verified"
  | "release_unknown";

/** The result of one action of a batch. */
export interface StepResult {
  action: ActionKind;
  /** The step ran to its end. */
  done: boolean;
  /** How much was sent: Unicode scalar values of the step's text, or presses of its keys. */
  sent?: number;
  /** Absent from a step that did not run. */
  effect?: Effect;
  /** A drag was cut short, so what it carried may have been dropped on the way. */
  may_have_dropped?: boolean;
  /** How `set_value`, `append_text` or `select` made its change, or that `click` or `press` had to use the other's way. */
  method?: Method;
  /** The field holds the letters and digits that were sent, but has changed their case, spacing or punctuation. */
  reformatted?: boolean;
  /** The step's `expect` was met by an element that is off screen. */
  off_screen?: boolean;
  /** The exit status of a `run`, or 128 plus the signal that ended it. This and the output are never stored. */
  exit_code?: number;
  /** What a `run` printed. A line in brackets marks where it was cut. */
  stdout?: string;
  stderr?: string;
}

/** Whether a step was seen to have its intended result. */
export type Effect =
  | "verified"
  | "not_satisfied"
  | "unverified";

/** How a step changed its target, for actions that have more than one way. */
export type Method =
  | "accessibility"
  | "keys"
  | "paste"
  | "pointer";

/** A picture and a tree that the agent was shown. The next act must name its id. */
export interface Observation {
  /** What to pass as `observation` to the next act. */
  id: string;
  /** The picture's width, in pixels. */
  width: number;
  /** The picture's height, in pixels. */
  height: number;
  /** The screen had stopped changing. */
  settled: boolean;
  /** The windows, front to back. */
  windows: WindowSummary[];
  /** The pointer's position in the picture. Absent where a Wayland compositor does not say. */
  cursor?: number[];
  /** The window pictured, where it is not the whole desktop. */
  window?: string;
  /** The SHA-256 of the picture's PNG bytes. */
  sha256?: string;
  /** What `read` asked for. */
  text?: string;
  /** What `cells` asked for, by row. */
  cells?: string[][];
  /** The reply was cut. Passing this as `offset` gives the next page. */
  next_offset?: number;
  /** The accessibility tree, one element a line. */
  tree?: string;
  /** The picture: a PNG, in base64. */
  image?: string;
  /** Where the command line wrote the picture. */
  image_file?: string;
}

/** One window, as an observation lists it. */
export interface WindowSummary {
  id: string;
  title: string;
  app: string;
  /** It has the keyboard focus. */
  active: boolean;
  /** Its corners in the picture, as `[x0,y0,x1,y1]`. Absent where a Wayland compositor does not say. */
  box?: number[];
  /** The window that this dialog blocks. */
  modal_for?: string;
  /** It is not on the screen. The focus action brings it there. */
  minimized?: boolean;
  /** It is on a workspace that is not showing. It is then `minimized` too. */
  other_workspace?: boolean;
  /** It is a part of the desktop's shell, such as a panel, a launcher or an overview. */
  shell?: boolean;
}

/** A file or a folder that was copied out of an isolated desktop, or into one. */
export interface ExportedFile {
  path: string;
  bytes: number;
  /** For a folder, the SHA-256 of the lines `SHA256  PATH` of its files, in the order of their paths. */
  sha256: string;
  /** How many files a folder holds. */
  files?: number;
  /** The first 100 entries of a folder that were left out, because they are links or special files. */
  skipped?: string[];
}

/** What was measured when a session ended. `None` is "not measured", with the cause under `checks`. */
export interface Cleanup {
  no_inflight_input: boolean | null;
  released: boolean | null;
  devices_unchanged: boolean | null;
  app_drained: boolean | null;
  complete: boolean | null;
  checks: Record<string, string>;
  resolution?: Resolution;
}

export type Resolution =
  | "absence_verified"
  | "release_verified"
  | "operator_acknowledged_unverified";

/** A machine on which sessions can be started: the local one, one that has joined, or a pool of workers. */
export interface Machine {
  name: string;
  /** The kinds of desktop that it offers at present. */
  desktops: DesktopKind[];
  /** This and the rest are absent for the local machine. */
  registration?: Registration;
  connected?: boolean;
  /** What the hub allows. */
  level?: Grant;
  /** What its owner allows. */
  ceiling?: Grant;
  /** Every session on it has ended, with proof. */
  quiescent?: boolean;
  /** Present if this is a pool, whose sessions each start on any worker that has room. */
  pool?: PoolStatus;
  /** For a pool: the applications of the worker that connected last. */
  apps?: App[];
}

/** Whether a machine that a hub knows has joined it yet. */
export type Registration =
  | "registered"
  | "invited";

/** What a machine may be used for. The two grants are independent. */
export interface Grant {
  /** The most access to its screen, if any. */
  screen: Access | null;
  /** Whether it offers isolated desktops. */
  isolated: boolean;
}

/** How many workers a pool has, and how full they are. */
export interface PoolStatus {
  /** The workers that are connected. */
  workers: number;
  /** The desktops that are in use. */
  busy: number;
  /** How many more sessions can start without waiting. */
  free: number;
  /** The starts that wait for a desktop. */
  queued: number;
}

/** An application that can be launched. */
export interface App {
  name: string;
  /** What to pass as `app`. */
  command: string;
}

export interface SessionSummary {
  session: string;
  desktop: DesktopKind;
  access: Access;
  state: SessionState;
  state_reason: Reason | null;
  generation: number;
  cleanup: Cleanup | null;
  /** Set on a quarantined session that only `acknowledge-legacy` can clear. */
  recovery_reason?: Reason;
  /** Who started it: `local`, or a token's name. */
  principal?: string;
  /** Absent for the local one. */
  machine?: string;
  /** When it started, as RFC 3339 in UTC. This field and those below are in the owner's status only. */
  started_at?: string;
  /** The program or the token that started it. */
  client?: string;
  /** The program that it was started with, without its arguments. */
  app?: string;
  /** What its agent said that it is for. It is not stored, so it is absent once the service has restarted. */
  purpose?: string;
  /** Who holds the desktop by a takeover: `local`, or a token's name. */
  taken_over_by?: string;
}

export type TreeMode =
  | "visible"
  | "all"
  | "none";

export interface Action {
  action: ActionKind;
  /** Target by id from the tree, such as "e7". */
  element?: string;
  /** Target by its name in the tree. Exactly one element must match. */
  name?: string;
  /** Such as "button". Narrows name, or is a target alone if one element has it. */
  role?: string;
  x?: number;
  y?: number;
  text?: string;
  /** The name of the option, tab or row to select. */
  option?: string;
  /** A menu path: `["File","Save As"]`. */
  items?: string[];
  /** A window id, such as "w1". */
  window?: string;
  button?: Button;
  /** 2 is a double click, 3 a triple. */
  count?: number;
  /** Held meanwhile: ctrl, shift, alt, super. */
  modifiers?: string[];
  /** `[[x,y],...]`, two points or more. */
  path?: number[][];
  /** Wheel clicks; positive is right. */
  dx?: number;
  /** Wheel clicks; positive is down. */
  dy?: number;
  /** One key or chord: "Enter", "ctrl+s", "alt+F4". */
  keys?: string;
  repeat?: number;
  /** How long to wait, hold the keys, take over the drag, or let run last. */
  ms?: number;
  /** `[x0,y0,x1,y1]`. */
  box?: number[];
  /** A command line. */
  app?: string;
  /** The folder to run app in. */
  cwd?: string;
  /** More environment variables for app. */
  env?: Record<string, string>;
  /** What the step should bring about: a target with any of value, checked, gone; or title, with or without gone. */
  expect?: Expect;
}

export type Button =
  | "left"
  | "right"
  | "middle"
  | "back"
  | "forward";

export interface Expect {
  element?: string;
  name?: string;
  role?: string;
  /** The element's whole value. */
  value?: string;
  checked?: boolean;
  gone?: boolean;
  /** Text in a window's title. */
  title?: string;
}

export interface StartOptions {
  /** isolated (default) is private and disposable; attached is the owner's own screen. */
  desktop?: DesktopKind;
  /** local (default), or a machine or pool that status lists. */
  machine?: string;
  /** observe only looks; semantic adds accessibility actions; full adds pointer and keyboard. Default: the most allowed. */
  access?: Access;
  /** what you are about to do, in a sentence, for the owner. */
  purpose?: string;
  /** a command line to open, such as "mousepad notes.txt". No shell runs it. */
  app?: string;
  /** the desktop's width. Default 1280. */
  width?: number;
  /** its height. Default 800. */
  height?: number;
  /** a name under which the home folder is kept for your later sessions, sign-ins included. */
  profile?: string;
  /** false uses a throwaway copy of the profile. */
  keep?: boolean;
  /** the folder in which this session's programs run. Default: the home folder. */
  cwd?: string;
  /** environment variables for this session's programs. */
  env?: Record<string, string>;
}

export interface ObserveOptions {
  /** A window id: its picture and tree, even when covered. Default: the whole desktop and the active window's tree. */
  window?: string;
  /** Zoom in on `[x0,y0,x1,y1]` of the previous picture. */
  region?: number[];
  /** false leaves the picture out. */
  image?: boolean;
  /** The picture's long edge, at most, in pixels. */
  max_size?: number;
  /** visible (default); all adds what is off screen or in closed menus. */
  tree?: TreeMode;
  /** List only elements whose name or value holds this text, off-screen ones too. */
  find?: string;
  /** An element id: its whole text comes as observation.text. */
  read?: string;
  /** With read on a table: a range such as "A1:C10", which comes as observation.cells. */
  cells?: string;
  /** Go on where a long read, find or tree was cut: the same arguments, and the reply's next_offset. */
  offset?: number;
}

export interface ActOptions {
  /** For the whole batch. Default 25000, at most 300000. */
  timeout_ms?: number;
  /** This, image, max_size and tree shape the reply's observation, as in computer_observe. */
  window?: string;
  image?: boolean;
  max_size?: number;
  tree?: TreeMode;
}

export interface WaitOptions {
  /** How long to wait, hold the keys, take over the drag, or let run last. */
  ms?: number;
  /** What the step should bring about: a target with any of value, checked, gone; or title, with or without gone. */
  expect?: Expect;
  /** For the whole batch. Default 25000, at most 300000. */
  timeout_ms?: number;
}

export interface PressOptions {
  /** Target by id from the tree, such as "e7". */
  element?: string;
  /** Target by its name in the tree. Exactly one element must match. */
  name?: string;
  /** Such as "button". Narrows name, or is a target alone if one element has it. */
  role?: string;
  /** What the step should bring about: a target with any of value, checked, gone; or title, with or without gone. */
  expect?: Expect;
  /** For the whole batch. Default 25000, at most 300000. */
  timeout_ms?: number;
}

export interface AppendTextOptions {
  /** Target by id from the tree, such as "e7". */
  element?: string;
  /** Target by its name in the tree. Exactly one element must match. */
  name?: string;
  /** Such as "button". Narrows name, or is a target alone if one element has it. */
  role?: string;
  /** What the step should bring about: a target with any of value, checked, gone; or title, with or without gone. */
  expect?: Expect;
  /** For the whole batch. Default 25000, at most 300000. */
  timeout_ms?: number;
}

export interface SelectOptions {
  /** Target by id from the tree, such as "e7". */
  element?: string;
  /** Target by its name in the tree. Exactly one element must match. */
  name?: string;
  /** Such as "button". Narrows name, or is a target alone if one element has it. */
  role?: string;
  /** What the step should bring about: a target with any of value, checked, gone; or title, with or without gone. */
  expect?: Expect;
  /** For the whole batch. Default 25000, at most 300000. */
  timeout_ms?: number;
}

export interface MenuOptions {
  /** What the step should bring about: a target with any of value, checked, gone; or title, with or without gone. */
  expect?: Expect;
  /** For the whole batch. Default 25000, at most 300000. */
  timeout_ms?: number;
}

export interface FocusOptions {
  /** What the step should bring about: a target with any of value, checked, gone; or title, with or without gone. */
  expect?: Expect;
  /** For the whole batch. Default 25000, at most 300000. */
  timeout_ms?: number;
}

export interface SetValueOptions {
  /** Target by id from the tree, such as "e7". */
  element?: string;
  /** Target by its name in the tree. Exactly one element must match. */
  name?: string;
  /** Such as "button". Narrows name, or is a target alone if one element has it. */
  role?: string;
  /** What the step should bring about: a target with any of value, checked, gone; or title, with or without gone. */
  expect?: Expect;
  /** For the whole batch. Default 25000, at most 300000. */
  timeout_ms?: number;
}

export interface ClickOptions {
  /** Target by id from the tree, such as "e7". */
  element?: string;
  /** Target by its name in the tree. Exactly one element must match. */
  name?: string;
  /** Such as "button". Narrows name, or is a target alone if one element has it. */
  role?: string;
  x?: number;
  y?: number;
  button?: Button;
  /** 2 is a double click, 3 a triple. */
  count?: number;
  /** Held meanwhile: ctrl, shift, alt, super. */
  modifiers?: string[];
  /** What the step should bring about: a target with any of value, checked, gone; or title, with or without gone. */
  expect?: Expect;
  /** For the whole batch. Default 25000, at most 300000. */
  timeout_ms?: number;
}

export interface MoveOptions {
  /** Target by id from the tree, such as "e7". */
  element?: string;
  /** Target by its name in the tree. Exactly one element must match. */
  name?: string;
  /** Such as "button". Narrows name, or is a target alone if one element has it. */
  role?: string;
  x?: number;
  y?: number;
  /** What the step should bring about: a target with any of value, checked, gone; or title, with or without gone. */
  expect?: Expect;
  /** For the whole batch. Default 25000, at most 300000. */
  timeout_ms?: number;
}

export interface DragOptions {
  button?: Button;
  /** Held meanwhile: ctrl, shift, alt, super. */
  modifiers?: string[];
  /** How long to wait, hold the keys, take over the drag, or let run last. */
  ms?: number;
  /** What the step should bring about: a target with any of value, checked, gone; or title, with or without gone. */
  expect?: Expect;
  /** For the whole batch. Default 25000, at most 300000. */
  timeout_ms?: number;
}

export interface ScrollOptions {
  /** Target by id from the tree, such as "e7". */
  element?: string;
  /** Target by its name in the tree. Exactly one element must match. */
  name?: string;
  /** Such as "button". Narrows name, or is a target alone if one element has it. */
  role?: string;
  x?: number;
  y?: number;
  /** Held meanwhile: ctrl, shift, alt, super. */
  modifiers?: string[];
  /** Wheel clicks; positive is right. */
  dx?: number;
  /** Wheel clicks; positive is down. */
  dy?: number;
  /** What the step should bring about: a target with any of value, checked, gone; or title, with or without gone. */
  expect?: Expect;
  /** For the whole batch. Default 25000, at most 300000. */
  timeout_ms?: number;
}

export interface TypeOptions {
  /** What the step should bring about: a target with any of value, checked, gone; or title, with or without gone. */
  expect?: Expect;
  /** For the whole batch. Default 25000, at most 300000. */
  timeout_ms?: number;
}

export interface KeyOptions {
  repeat?: number;
  /** How long to wait, hold the keys, take over the drag, or let run last. */
  ms?: number;
  /** What the step should bring about: a target with any of value, checked, gone; or title, with or without gone. */
  expect?: Expect;
  /** For the whole batch. Default 25000, at most 300000. */
  timeout_ms?: number;
}

export interface PlaceOptions {
  /** What the step should bring about: a target with any of value, checked, gone; or title, with or without gone. */
  expect?: Expect;
  /** For the whole batch. Default 25000, at most 300000. */
  timeout_ms?: number;
}

export interface CloseOptions {
  /** What the step should bring about: a target with any of value, checked, gone; or title, with or without gone. */
  expect?: Expect;
  /** For the whole batch. Default 25000, at most 300000. */
  timeout_ms?: number;
}

export interface LaunchOptions {
  /** The folder to run app in. */
  cwd?: string;
  /** More environment variables for app. */
  env?: Record<string, string>;
  /** What the step should bring about: a target with any of value, checked, gone; or title, with or without gone. */
  expect?: Expect;
  /** For the whole batch. Default 25000, at most 300000. */
  timeout_ms?: number;
}

export interface PasteOptions {
  /** What the step should bring about: a target with any of value, checked, gone; or title, with or without gone. */
  expect?: Expect;
  /** For the whole batch. Default 25000, at most 300000. */
  timeout_ms?: number;
}

export interface ChooseFileOptions {
  /** What the step should bring about: a target with any of value, checked, gone; or title, with or without gone. */
  expect?: Expect;
  /** For the whole batch. Default 25000, at most 300000. */
  timeout_ms?: number;
}

export interface RunOptions {
  text?: string;
  /** How long to wait, hold the keys, take over the drag, or let run last. */
  ms?: number;
  /** The folder to run app in. */
  cwd?: string;
  /** More environment variables for app. */
  env?: Record<string, string>;
  /** What the step should bring about: a target with any of value, checked, gone; or title, with or without gone. */
  expect?: Expect;
  /** For the whole batch. Default 25000, at most 300000. */
  timeout_ms?: number;
}
