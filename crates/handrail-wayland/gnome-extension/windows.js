// Describes and arranges the windows, in the coordinates of the Shell's stage.

import Clutter from "gi://Clutter";
import Meta from "gi://Meta";
import St from "gi://St";

const { COMBO, DESKTOP, DND, DOCK, DROPDOWN_MENU, MODAL_DIALOG, POPUP_MENU, SPLASHSCREEN, TOOLTIP } = Meta.WindowType;

/**
 * Copies one of Mutter's rectangles, whose fields JSON would not see.
 * @param {Rect} rect
 * @returns {Rect}
 */
function toRect({ x, y, width, height }) {
  return { x: Math.round(x), y: Math.round(y), width: Math.round(width), height: Math.round(height) };
}

/**
 * Returns what a window is for.
 * @param {ShellObject} window
 */
function kindOf(window) {
  const type = window.get_window_type();
  if (type === TOOLTIP || type === DND) return "tooltip";
  if (window.is_override_redirect() || [COMBO, DROPDOWN_MENU, POPUP_MENU].includes(type)) return "popup";
  if (type === DOCK || type === DESKTOP) return "shell";
  return type === SPLASHSCREEN ? "splash" : "normal";
}

/**
 * Describes one window.
 * @param {ShellObject} window
 */
function describeWindow(window) {
  const frame = window.get_frame_rect();
  const hasTitleBar = window.get_client_type() === Meta.WindowClientType.X11 && window.decorated;
  // Unless the stage is in logical units, an application's own units are larger than the stage's.
  const isStageInPixels = St.ThemeContext.get_for_stage(global.stage).scale_factor > 1;
  return {
    id: window.get_stable_sequence(),
    pid: Math.max(window.get_pid(), 0),
    title: window.get_title() ?? "",
    app: window.get_wm_class() ?? "",
    kind: kindOf(window),
    frame: toRect(frame),
    content: toRect(hasTitleBar ? window.frame_rect_to_client_rect(frame) : frame),
    unit: isStageInPixels && window.get_monitor() >= 0 ? global.display.get_monitor_scale(window.get_monitor()) : 1,
    parent: window.get_transient_for()?.get_stable_sequence() ?? null,
    is_modal: window.get_window_type() === MODAL_DIALOG,
    is_minimized: !window.showing_on_its_workspace(),
    is_on_other_workspace: !window.located_on_workspace(global.workspace_manager.get_active_workspace()),
  };
}

export class Windows {
  /** @param {ShellObject} main The Shell's `ui/main` module. */
  constructor(main) {
    this.main = main;
    /** The person is moving or resizing a window, which takes the keyboard too. */
    this.isDragging = false;
    this.signals = [
      global.display.connect("grab-op-begin", (/** @type {unknown} */ _, /** @type {unknown} */ __, /** @type {number} */ kind) => {
        this.isDragging = kind !== Meta.GrabOp.WAYLAND_POPUP;
      }),
      global.display.connect("grab-op-end", () => (this.isDragging = false)),
    ];
  }

  stop() {
    for (const signal of this.signals) global.display.disconnect(signal);
  }

  /**
   * Lists the windows that have been drawn, from the front.
   * @returns {ShellObject[]}
   */
  list() {
    const actors = global.get_window_actors().filter((/** @type {ShellObject} */ actor) => !actor.is_destroyed());
    const windows = actors.map((/** @type {ShellObject} */ actor) => actor.meta_window);
    return windows.filter((/** @type {ShellObject} */ window) => window.get_frame_rect().width > 0).reverse();
  }

  /** Describes the whole layout. */
  describe() {
    const [x, y] = global.get_pointer();
    return { windows: this.list().map(describeWindow), shell_areas: this.shellAreas(), keyboard: this.keyboardHolder(), cursor: { x, y } };
  }

  /**
   * Returns where keys would go: to the window with this id, to the "shell", to "nobody", or into a "grab".
   * @returns {number | string}
   */
  keyboardHolder() {
    if (this.main.modalCount > 0) return "shell";
    if (this.isDragging) return "grab";
    const focus = global.stage.get_key_focus();
    if (focus instanceof St.Widget) return "shell";
    let window = global.display.focus_window;
    while (window && kindOf(window) === "popup") window = window.get_transient_for();
    return window?.get_stable_sequence() ?? "nobody";
  }

  /**
   * Returns the areas in which the Shell takes clicks whichever windows are there: its bars, or all of the screen.
   * @returns {Rect[]}
   */
  shellAreas() {
    if (this.main.modalCount > 0) return [{ x: 0, y: 0, width: global.stage.width, height: global.stage.height }];
    const areas = [];
    for (const { actor, affectsInputRegion } of this.main.layoutManager._trackedActors) {
      if (affectsInputRegion === false || !actor.get_paint_visibility()) continue;
      const [x, y] = actor.get_transformed_position();
      const [width, height] = actor.get_transformed_size();
      if (width > 0 && height > 0 && Number.isFinite(x + y)) areas.push(toRect({ x, y, width, height }));
    }
    return areas;
  }

  /**
   * Returns the id of the window that a click at a point would reach, or null if it would reach the Shell.
   * @param {Point} point
   * @returns {number | null}
   */
  idAt({ x, y }) {
    if (this.main.modalCount > 0) return null;
    let actor = global.stage.get_actor_at_pos(Clutter.PickMode.REACTIVE, x, y);
    while (actor && !(actor instanceof Meta.WindowActor)) actor = actor.get_parent();
    return actor?.meta_window.get_stable_sequence() ?? null;
  }

  /** @param {number} id */
  find(id) {
    return this.list().find((window) => window.get_stable_sequence() === id);
  }

  /**
   * Goes to a window's workspace, leaves the overview, and gives the window the focus.
   * @param {number} id
   */
  activate(id) {
    const window = this.find(id);
    if (window) this.main.activateWindow(window, global.display.get_current_time_roundtrip());
  }

  /**
   * @param {number} id
   * @param {Rect} frame
   */
  place(id, { x, y, width, height }) {
    const window = this.find(id);
    if (!window) return;
    window.unmake_fullscreen();
    window.unmaximize(Meta.MaximizeFlags?.BOTH);
    window.move_resize_frame(true, x, y, width, height);
  }

  /** @param {number} id */
  close(id) {
    this.find(id)?.delete(global.display.get_current_time_roundtrip());
  }
}
