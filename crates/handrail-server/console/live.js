// The Live view, for watching an isolated desktop and taking it over. No frame is requested until a button is pressed.

import { describeError, read } from "./api.js";
import { button, create, delay, div, paragraph, setChildren, waitUntilVisible } from "./dom.js";
import { createInputForwarder } from "./input.js";
import { sendCommand } from "./status.js";

/** @typedef {{image: string, width: number, height: number, windows: {title: string, active: boolean}[]}} Frame */

const FRAME_INTERVAL_MS = 80;
const IDLE_NOTE = "Nothing is captured until you watch. Take over pauses the agent, and passes your mouse and keyboard to the desktop.";
const TAKEOVER_NOTE = "You have the desktop, and the agent is paused. Shift+Esc moves the keyboard focus out of it.";

/**
 * Returns the sentence that says why a session cannot be watched, or "" if it can.
 * @param {import("./api.js").Session} session
 */
function explainUnwatchable({ desktop, machine, state }) {
  if (desktop === "attached") return "The console neither shows the owner's screen nor sends input to it.";
  if (state !== "active" && state !== "paused") return "The desktop was destroyed when its session ended.";
  if (machine) return `Watch this desktop from the console on ${machine}.`;
  return "";
}

/**
 * Creates the Live view of a session.
 * @param {import("./session.js").ViewContext} context
 */
export function liveView({ id, signal, subscribe }) {
  const canvas = create("canvas", { hidden: true, role: "img", ariaLabel: "The desktop" });
  const note = paragraph("callout");
  const titles = create("ul", { className: "checks quiet", ariaLabel: "Windows" });
  const watchButton = button("Watch", () => (watching ? stopWatching() : startWatching()), "primary");
  const takeOverButton = button("Take over", takeOver);
  const handBackButton = button("Hand back", handBack);
  const buttons = div("row", watchButton, takeOverButton, handBackButton);
  const forwarder = createInputForwarder(id, canvas, () => handBackButton.focus());
  /** Cancels the requests for frames. It is undefined while nobody is watching. @type {AbortController | undefined} */
  let watching;
  /** Why the session cannot be watched, or "" if it can. */
  let unwatchableReason = "";
  /** Whether the session has been taken over, in this view or in an earlier one. */
  let isTakenOver = false;

  /** Updates the note and the buttons, and shows the error message if there is one. */
  function render(errorMessage = "") {
    const isForwarding = forwarder.generation !== undefined;
    let message = "";
    let tone = "";
    if (errorMessage) {
      message = errorMessage;
      tone = "bad";
    } else if (isForwarding) {
      message = TAKEOVER_NOTE;
      tone = "warn";
    } else if (!watching) {
      message = IDLE_NOTE;
    }
    note.textContent = unwatchableReason || message;
    note.className = `callout ${tone}`;
    watchButton.textContent = watching ? "Stop watching" : "Watch";
    buttons.hidden = unwatchableReason !== "";
    takeOverButton.disabled = isForwarding;
    handBackButton.disabled = !isForwarding && !isTakenOver;
  }

  /** Stops requesting frames, and clears the picture. */
  function stopWatching(errorMessage = "") {
    watching?.abort();
    watching = undefined;
    // A frame that stayed on the page could be mistaken for a live one.
    canvas.hidden = true;
    canvas.width = 0;
    setChildren(titles);
    render(errorMessage);
  }

  /** Requests and draws frames until watching stops or the view is left. */
  async function startWatching() {
    watching = new AbortController();
    const watchSignal = AbortSignal.any([signal, watching.signal]);
    render();
    let query = "";
    try {
      while (true) {
        await waitUntilVisible();
        const response = await read(`/sessions/${id}/frame${query}`, watchSignal);
        const { revision, frame } = await response.json();
        query = `?seen=${revision}`;
        if (frame) await drawFrame(frame, watchSignal);
        await delay(FRAME_INTERVAL_MS);
      }
    } catch (error) {
      if (!watchSignal.aborted) stopWatching(describeError(error));
    }
  }

  /**
   * Draws a frame on the canvas, and lists its windows' titles.
   * @param {Frame} frame
   * @param {AbortSignal} watchSignal
   */
  async function drawFrame({ image, width, height, windows }, watchSignal) {
    const bytes = Uint8Array.from(atob(image), (character) => character.charCodeAt(0));
    const picture = await createImageBitmap(new Blob([bytes]));
    watchSignal.throwIfAborted();
    Object.assign(canvas, { width, height, hidden: false });
    canvas.getContext("2d")?.drawImage(picture, 0, 0);
    picture.close();
    setChildren(titles, ...windows.map(({ title, active }) => create("li", {}, title, active && " (active)")));
  }

  /** Pauses the agent, and starts forwarding the user's input to the desktop. */
  async function takeOver() {
    const reply = await sendCommand("Take over", `/sessions/${id}/take_over`, {});
    if (!reply || signal.aborted) return;
    forwarder.start(reply.sessions[0].generation);
    if (!watching) void startWatching();
    render();
    const focusTarget = canvas.hidden ? handBackButton : canvas;
    focusTarget.focus({ preventScroll: true });
  }

  /** Stops forwarding input, waits until the last of it has been sent, and resumes the agent. */
  async function handBack() {
    await forwarder.stop();
    render();
    takeOverButton.focus();
    await sendCommand("Hand back", "/resume", { session_id: id });
  }

  subscribe((session) => {
    isTakenOver = session.state_reason === "user_intervened";
    unwatchableReason = explainUnwatchable(session);
    // A later generation means that something else has ended the takeover.
    if (forwarder.generation !== undefined && session.generation > forwarder.generation) void forwarder.stop();
    if (unwatchableReason) stopWatching();
    render();
  });
  return div("stack", buttons, note, forwarder.form, canvas, titles);
}
