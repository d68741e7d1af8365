// How one session is shown: its card in the list, and its page with the four views.

import { button, create, div, notify, paragraph } from "./dom.js";
import { filesView } from "./files.js";
import { liveView } from "./live.js";
import { recoveryView } from "./recovery.js";
import { sendCommand, status, statusEvents } from "./status.js";
import { timelineView } from "./timeline.js";
import { cleanupVerdict, describeDesktop, describeReason, formatCode, sessionName, toneForCode } from "./format.js";

/**
 * @import {Session} from "./api.js"
 * @typedef {object} ViewContext what each of a session's views is given
 * @property {string} id the session's id
 * @property {AbortSignal} signal aborted when the view is left
 * @property {(render: (session: Session) => void) => void} subscribe calls `render` at once, and whenever the session changes
 */

/**
 * The functions that create the views, by the name of their tab.
 * @type {Record<string, (context: ViewContext) => HTMLElement>}
 */
const VIEWS = { live: liveView, timeline: timelineView, files: filesView, recovery: recoveryView };

/**
 * Stops one session, or all if `target` names none, and warns about each that was not cleaned up.
 * @param {{session_id?: string}} target
 */
export async function stopSessions(target) {
  const reply = await sendCommand("Stop", "/stop", target);
  if (!reply) return;
  for (const session of reply.sessions) {
    if (session.state === "closed") continue;
    const details = paragraph("", `${cleanupVerdict(session.cleanup).text}. See its Recovery view.`);
    notify("bad", `${sessionName(session)} is stopped, but its cleanup is not proven`, details);
  }
}

/**
 * Explains a session's state: the reason for it, how to resume it, and the result of its cleanup.
 * @param {Session} session
 */
function explainState({ state, state_reason: reason, desktop, cleanup }) {
  const sentences = [];
  if (reason) sentences.push(describeReason(reason));
  if (state === "paused" && desktop === "attached") sentences.push("Only its owner can resume it, at the screen");
  if (cleanup) sentences.push(cleanupVerdict(cleanup).text);
  return sentences.join(". ");
}

/**
 * Creates the elements that show a session's state, its buttons, and the function that updates them.
 * Each button keeps its position, so that a second click on Pause never lands on Resume.
 * @param {string} id
 */
function sessionControls(id) {
  const target = { session_id: id };
  const badge = create("span");
  const desktop = paragraph("quiet");
  const explanation = paragraph("");
  const resume = button("Resume", () => sendCommand("Resume", "/resume", target));
  const pause = button("Pause", () => sendCommand("Pause", "/pause", target));
  const buttons = div("row", resume, pause, button("Stop", () => stopSessions(target), "danger"));

  /**
   * Updates the elements from the session's latest status.
   * @param {Session} session
   */
  function update(session) {
    const { state } = session;
    badge.className = `badge state ${toneForCode(state)}`;
    badge.textContent = formatCode(state);
    desktop.textContent = describeDesktop(session);
    explanation.textContent = explainState(session);
    resume.disabled = state !== "paused";
    pause.disabled = state !== "active";
    buttons.hidden = state === "closed" || state === "quarantined";
  }

  return { badge, desktop, explanation, buttons, update };
}

/**
 * Creates a session's card for the list. Returns its element, and the function that updates it.
 * @param {Session} initial
 */
export function sessionCard(initial) {
  const { badge, desktop, explanation, buttons, update } = sessionControls(initial.session);
  const link = create("a", { href: `#/${initial.session}` }, sessionName(initial));
  return {
    element: create("li", { className: "panel" }, div("row spread", link, badge), desktop, buttons, explanation),
    /**
     * @param {Session} session
     * @param {boolean} isSelected
     */
    update(session, isSelected) {
      link.ariaCurrent = String(isSelected);
      update(session);
    },
  };
}

/**
 * Returns the tab to open when the address names none.
 * @param {Session} session
 */
function defaultTab({ state, desktop }) {
  if (state === "quarantined") return "recovery";
  if (desktop === "isolated" && state !== "closed") return "live";
  return "timeline";
}

/**
 * Creates a session's page, with one of its tabs open.
 * @param {Session} initial
 * @param {string | undefined} tab
 * @param {AbortSignal} signal aborted when the page is left
 */
export function sessionPage(initial, tab, signal) {
  const id = initial.session;

  /** @type {ViewContext["subscribe"]} */
  const subscribe = (render) => {
    let rendered = initial;
    const renderIfChanged = () => {
      const session = status?.sessions.find((candidate) => candidate.session === id);
      if (!session || JSON.stringify(session) === JSON.stringify(rendered)) return;
      rendered = session;
      render(session);
    };
    statusEvents.addEventListener("change", renderIfChanged, { signal });
    render(initial);
  };

  const openTab = tab && Object.hasOwn(VIEWS, tab) ? tab : defaultTab(initial);
  const tabs = Object.keys(VIEWS).map((name) =>
    create("a", { href: `#/${id}/${name}`, ariaCurrent: name === openTab ? "page" : null }, name[0].toUpperCase() + name.slice(1)),
  );
  // The link that was followed no longer exists, so the keyboard focus would otherwise go back to the top of the page.
  queueMicrotask(() => tabs.find((link) => link.ariaCurrent)?.focus({ preventScroll: true }));

  const { badge, desktop, explanation, buttons, update } = sessionControls(id);
  subscribe(update);
  const heading = div("", div("row", create("h1", {}, sessionName(initial)), badge), desktop);
  const view = VIEWS[openTab]({ id, signal, subscribe });
  const panel = div("panel", div("row spread", heading, buttons), explanation, div("tabs", ...tabs), view);
  const backLink = create("a", { className: "back", href: "#/" }, "← All sessions");
  return div("stack", backLink, panel, paragraph("quiet", create("code", {}, id)));
}
