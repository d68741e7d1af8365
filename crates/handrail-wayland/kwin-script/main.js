// Tells Handrail where KWin's windows are, and activates them. It runs inside KWin 5 or 6 while a session is open.
//
// Nothing can call a script. So it calls Handrail, whose reply is the next request, and answers that in its next call.

const isKWin6 = typeof workspace.windowList === "function";
const ACTIVE = isKWin6 ? "activeWindow" : "activeClient";
/** @type {Map<string, number>} */
const numbers = new Map();

/**
 * Returns the number by which Handrail knows a window.
 * @param {any} window
 */
function idOf(window) {
  const uuid = String(window.internalId);
  if (!numbers.has(uuid)) numbers.set(uuid, numbers.size + 1);
  return numbers.get(uuid);
}

/**
 * Copies one of Qt's rectangles, in whole units.
 * @param {Rect} rect
 */
function roundRect(rect) {
  return { x: Math.round(rect.x), y: Math.round(rect.y), width: Math.round(rect.width), height: Math.round(rect.height) };
}

/**
 * Returns the area that two overlapping rectangles share.
 * @param {Rect} one
 * @param {Rect} other
 */
function intersection(one, other) {
  const x = Math.max(one.x, other.x);
  const y = Math.max(one.y, other.y);
  const right = Math.min(one.x + one.width, other.x + other.width);
  const bottom = Math.min(one.y + one.height, other.y + other.height);
  return { x, y, width: right - x, height: bottom - y };
}

/**
 * Lists the windows from the front.
 * @returns {any[]}
 */
function listWindows() {
  const windows = Array.from(isKWin6 ? workspace.windowList() : workspace.clientList());
  return windows.filter((window) => !window.deleted && !window.hidden).sort((one, other) => other.stackingOrder - one.stackingOrder);
}

/**
 * Returns what a window is for.
 * @param {any} window
 */
function purposeOf(window) {
  if (window.tooltip || window.dndIcon) return "tooltip";
  if (window.popupWindow || window.notification || window.criticalNotification || window.onScreenDisplay) return "popup";
  if (window.dock || window.desktopWindow) return "shell";
  return window.splash ? "splash" : "normal";
}

/**
 * Describes one window.
 * @param {any} window
 */
function describe(window) {
  const frame = window.frameGeometry;
  // The frame has KWin's title bar besides the content, and the buffer has the application's own shadow.
  const content = intersection(frame, window.bufferGeometry);
  const isHere = isKWin6 ? window.desktops.includes(workspace.currentDesktop) : window.desktop === workspace.currentDesktop;
  const isInActivity = window.activities.length === 0 || window.activities.includes(workspace.currentActivity);
  return {
    id: idOf(window),
    pid: Math.max(window.pid, 0),
    title: window.caption,
    app: String(window.resourceClass),
    kind: purposeOf(window),
    frame: roundRect(frame),
    content: roundRect(content),
    unit: 1,
    parent: window.transientFor ? idOf(window.transientFor) : null,
    is_modal: window.modal,
    is_minimized: window.minimized,
    is_on_other_workspace: !((window.onAllDesktops || isHere) && isInActivity),
  };
}

/**
 * Carries out one request, and returns its reply.
 * @param {{op: string, window?: number}} request
 */
function answer(request) {
  if (request.op === "layout") {
    return {
      windows: listWindows().map(describe),
      keyboard: workspace[ACTIVE] ? idOf(workspace[ACTIVE]) : "nobody",
      cursor: { x: Math.round(workspace.cursorPos.x), y: Math.round(workspace.cursorPos.y) },
    };
  }
  const window = listWindows().find((candidate) => idOf(candidate) === request.window);
  if (request.op === "activate" && window) workspace[ACTIVE] = window;
  return null;
}

/**
 * Sends a reply, and waits for the next request. If Handrail has gone, KWin never calls back.
 * @param {unknown} reply
 */
function exchange(reply) {
  callDBus(HANDRAIL, "/", "handrail.KWinScript", "Exchange", JSON.stringify(reply), (/** @type {string} */ request) => {
    exchange(answer(JSON.parse(request)));
  });
}

// KWin activates Handrail's panel when it is clicked, although that takes no keys.
let lastActive = workspace[ACTIVE];
workspace[isKWin6 ? "windowActivated" : "clientActivated"].connect((/** @type {any} */ window) => {
  if (!window) return;
  if (window.pid !== HANDRAIL_PID) lastActive = window;
  else if (listWindows().includes(lastActive)) workspace[ACTIVE] = lastActive;
});

exchange(null);
