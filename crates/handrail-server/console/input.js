// Forwards the user's mouse and keyboard to an isolated desktop during a takeover.
// Each click, drag or key is sent as one whole action, so that nothing stays held if this page goes away.

import { mutate } from "./api.js";
import { button, create } from "./dom.js";
import { reportFailure } from "./status.js";

/** @typedef {{action: string, text?: string, [argument: string]: unknown}} Action */

/** The API's names for the mouse buttons, indexed by `MouseEvent.button`. */
const BUTTONS = ["left", "middle", "right", "back", "forward"];
/** Keys that are not forwarded when they are pressed by themselves. */
const IGNORED_KEYS = ["Shift", "Control", "Alt", "AltGraph", "Meta", "CapsLock", "NumLock", "Dead", "Process", "Unidentified"];
/** A press that moves less than this many pixels is a click, not a drag. */
const DRAG_THRESHOLD = 5;
const PIXELS_PER_WHEEL_CLICK = 100;
/** The API's limit on the actions in one request. */
const MAX_ACTIONS = 64;
/** The API's limit on the points in a drag, less one for the point of release. */
const MAX_DRAG_POINTS = 999;

/**
 * Returns the API's names for the modifier keys that were down during an event.
 * @param {MouseEvent | KeyboardEvent} event
 */
function heldModifiers({ ctrlKey, altKey, shiftKey, metaKey }) {
  const modifiers = [];
  if (ctrlKey) modifiers.push("ctrl");
  if (altKey) modifiers.push("alt");
  if (shiftKey) modifiers.push("shift");
  if (metaKey) modifiers.push("super");
  return modifiers;
}

/**
 * Converts a fraction of the desktop's width or height to a pixel that lies on the desktop.
 * @param {number} fraction
 * @param {number} size
 */
const toPixel = (fraction, size) => Math.max(0, Math.min(size - 1, Math.round(fraction * size)));

/**
 * Creates the object that forwards input on the live view's canvas to a session's desktop. It starts switched off.
 * @param {string} id the session's id
 * @param {HTMLCanvasElement} canvas
 * @param {() => void} moveFocusOut moves the keyboard focus out of the canvas
 */
export function createInputForwarder(id, canvas, moveFocusOut) {
  /** The actions that have not been sent yet. @type {Action[]} */
  let queue = [];
  /** The points that the pointer has passed since a button went down. @type {number[][] | undefined} */
  let path;
  /** Resolves when everything that was queued so far has been sent. */
  let sending = Promise.resolve();
  /** Scrolling, in pixels, that has not yet added up to a whole wheel click. */
  let wheelRemainder = [0, 0];

  /**
   * Queues an action. It merges consecutive typing, and drops a pointer move that the action supersedes.
   * @param {Action} action
   */
  function enqueue(action) {
    const generation = forwarder.generation;
    if (generation === undefined) return;
    const last = queue.at(-1);
    if (last?.action === "type" && action.action === "type") {
      last.text = `${last.text}${action.text}`;
    } else {
      if (last?.action === "move") queue.pop();
      queue.push(action);
    }
    sending = sending.then(() => sendQueued(generation));
  }

  /**
   * Sends as many of the queued actions as fit in one request.
   * @param {number} generation
   */
  async function sendQueued(generation) {
    const actions = queue.splice(0, MAX_ACTIONS);
    if (actions.length === 0) return;
    try {
      await mutate(`/sessions/${id}/input`, { generation, actions });
    } catch (error) {
      // The rest of the queue is dropped, because it was meant for a screen that may have changed.
      const wasOnlyHovering = [...actions, ...queue].every(({ action }) => action === "move");
      queue = [];
      if (!wasOnlyHovering) reportFailure("Your input", error);
    }
  }

  /**
   * Returns an event's position in the desktop's pixels.
   * @param {MouseEvent} event
   */
  function toDesktopPoint({ clientX, clientY }) {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    return [toPixel((clientX - left) / width, canvas.width), toPixel((clientY - top) / height, canvas.height)];
  }

  /**
   * Handles an event of the canvas, in place of the browser's default, while input is being forwarded.
   * @template {keyof HTMLElementEventMap} Name
   * @param {Name} name
   * @param {(event: HTMLElementEventMap[Name]) => void} handle
   */
  function on(name, handle) {
    /** @param {HTMLElementEventMap[Name]} event */
    const listener = (event) => {
      if (forwarder.generation === undefined) return;
      event.preventDefault();
      handle(event);
    };
    canvas.addEventListener(name, listener, { passive: false });
  }

  on("contextmenu", () => {});
  on("pointercancel", () => {
    path = undefined;
  });
  on("pointerdown", (event) => {
    canvas.focus({ preventScroll: true });
    canvas.setPointerCapture(event.pointerId);
    path = [toDesktopPoint(event)];
  });
  on("pointermove", (event) => {
    const [x, y] = toDesktopPoint(event);
    if (!path) {
      enqueue({ action: "move", x, y });
    } else if (path.length < MAX_DRAG_POINTS) {
      path.push([x, y]);
    }
  });
  on("pointerup", (event) => {
    if (!path) return;
    const points = [...path, toDesktopPoint(event)];
    path = undefined;
    const [x, y] = points[0];
    const isDrag = points.some(([toX, toY]) => Math.hypot(toX - x, toY - y) >= DRAG_THRESHOLD);
    const gesture = isDrag ? { action: "drag", path: points } : { action: "click", x, y };
    enqueue({ ...gesture, button: BUTTONS[event.button], modifiers: heldModifiers(event) });
  });
  on("wheel", (event) => {
    const [x, y] = toDesktopPoint(event);
    const scrolled = [wheelRemainder[0] + event.deltaX, wheelRemainder[1] + event.deltaY];
    const [dx, dy] = scrolled.map((pixels) => Math.trunc(pixels / PIXELS_PER_WHEEL_CLICK));
    wheelRemainder = scrolled.map((pixels) => pixels % PIXELS_PER_WHEEL_CLICK);
    if (dx || dy) enqueue({ action: "scroll", x, y, dx, dy, modifiers: heldModifiers(event) });
  });
  on("keydown", (event) => {
    const { key, ctrlKey, altKey, metaKey } = event;
    const isShortcut = (ctrlKey || altKey || metaKey) && !event.getModifierState("AltGraph");
    if (key === "Escape" && event.shiftKey) {
      moveFocusOut();
    } else if ([...key].length === 1 && !isShortcut) {
      enqueue({ action: "type", text: key });
    } else if (!IGNORED_KEYS.includes(key)) {
      enqueue({ action: "key", keys: [...heldModifiers(event), key === " " ? "space" : key].join("+") });
    }
  });

  // This form is for phones, input methods and pasted passwords, none of which produce key events.
  const label = "Text to type on the desktop";
  const field = create("input", { type: "password", autocomplete: "off", placeholder: label, ariaLabel: label });
  const keys = ["Enter", "Tab", "Backspace"].map((name) => button(name, () => enqueue({ action: "key", keys: name })));
  const form = create("form", { className: "row", hidden: true }, field, create("button", {}, "Type"), ...keys);
  form.onsubmit = (event) => {
    event.preventDefault();
    if (field.value) enqueue({ action: "type", text: field.value });
    field.value = "";
  };

  /**
   * Switches forwarding on for a generation of the session, or off if that is undefined.
   * @param {number | undefined} generation
   */
  function setGeneration(generation) {
    const isForwarding = generation !== undefined;
    forwarder.generation = generation;
    form.hidden = !isForwarding;
    canvas.tabIndex = isForwarding ? 0 : -1;
    canvas.className = isForwarding ? "taken-over" : "";
    canvas.role = isForwarding ? "application" : "img";
  }

  const forwarder = {
    form,
    /** The session's generation at the takeover, or undefined while input is not forwarded. @type {number | undefined} */
    generation: undefined,
    /**
     * Starts forwarding input.
     * @param {number} generation the session's generation at the takeover
     */
    start(generation) {
      setGeneration(generation);
    },
    /** Stops forwarding input. The result resolves once the actions that are already queued have been sent. */
    stop() {
      setGeneration(undefined);
      return sending;
    },
  };
  return forwarder;
}
