// The console's entry point: signing in, enabling and disabling, the list of sessions, and choosing the open view.

import { describeError, isSignedIn, send, signOut, storeToken } from "./api.js";
import { byId, div, notify, paragraph, setChildren } from "./dom.js";
import { machineCard } from "./machines.js";
import { sessionCard, sessionPage, stopSessions } from "./session.js";
import { clearStatus, markStale, refreshStatus, sendCommand, status, statusEvents, stopPolling } from "./status.js";
import { cleanupVerdict, sessionName } from "./format.js";

/** @import {Session, Status} from "./api.js" */

/**
 * The cards, by session id. They are updated in place, so that a redraw never swallows a click on Stop.
 * @type {Map<string, ReturnType<typeof sessionCard>>}
 */
const cards = new Map();
/** Cancels the open view's requests when it is left. */
let viewController = new AbortController();
let isSessionOpen = false;

/** Returns the session id and the tab that the address names, as in `#/SESSION/TAB`. */
function currentRoute() {
  const [, id, tab] = location.hash.split("/");
  return { id, tab };
}

/**
 * Says whether disabling has ended every session yet.
 * @param {boolean} revoked
 */
const describeRevoked = (revoked) => (revoked ? "No session can see or act." : "A session is still being ended.");

/**
 * Says how many clients are blocked by a Stop, or returns "" if none is.
 * @param {number} count
 */
function describeStoppedClients(count) {
  if (count === 0) return "";
  if (count === 1) return "A stopped client cannot start sessions.";
  return `${count} stopped clients cannot start sessions.`;
}

/**
 * Updates the panel that says whether Handrail is enabled, and its buttons.
 * @param {Status} status
 */
function renderEnabledPanel({ enabled, revoked, stopped_clients: stoppedClients, warnings = [] }) {
  byId("switch-state").textContent = enabled ? "Agents are allowed" : "Handrail is disabled";
  byId("switch-note").textContent = enabled ? describeStoppedClients(stoppedClients) : describeRevoked(revoked);
  byId("disable").hidden = !enabled;
  byId("enable").hidden = enabled;
  byId("readmit").hidden = !enabled || stoppedClients === 0;
  byId("warnings").textContent = warnings.join(" ");
  byId("warnings").hidden = warnings.length === 0;
}

/**
 * Adds, updates and removes cards so that the list matches the sessions.
 * @param {Session[]} sessions
 */
function renderSessionList(sessions) {
  for (const [id, card] of cards) {
    if (!sessions.some((session) => session.session === id)) {
      cards.delete(id);
      card.element.remove();
    }
  }
  // Each new card goes on top, so the closed sessions are added first.
  const closedFirst = sessions.toSorted((a, b) => Number(b.state === "closed") - Number(a.state === "closed"));
  for (const session of closedFirst) {
    let card = cards.get(session.session);
    if (!card) {
      card = sessionCard(session);
      cards.set(session.session, card);
      byId("sessions").prepend(card.element);
    }
    card.update(session, session.session === currentRoute().id);
  }
}

/** Updates the page from the latest status. */
function renderStatus() {
  if (!status) return;
  renderEnabledPanel(status);
  renderSessionList(status.sessions);
  setChildren(byId("machines"), ...(status.machines ?? []).map(machineCard));
  if (!isSessionOpen) renderView();
}

/** Opens the view that the address names, and cancels the previous view's requests. */
function renderView() {
  viewController.abort();
  viewController = new AbortController();
  const { id, tab } = currentRoute();
  const session = status?.sessions.find((candidate) => candidate.session === id);
  isSessionOpen = session !== undefined;
  document.body.classList.toggle("in-session", isSessionOpen);
  if (session) {
    setChildren(byId("detail"), sessionPage(session, tab, viewController.signal));
  } else if (status) {
    const hint = status.sessions.length ? "Choose a session." : "No sessions yet. They appear when an agent starts one.";
    setChildren(byId("detail"), div("panel empty", hint));
  } else {
    setChildren(byId("detail"));
  }
}

/** Shows the console if this tab is signed in, and otherwise the sign-in form. */
function renderPage() {
  const signedIn = isSignedIn();
  byId("sign-in").hidden = signedIn;
  byId("signed-in").hidden = !signedIn;
  byId("everyone").hidden = !signedIn;
  if (signedIn) {
    void refreshStatus();
  } else {
    clearStatus();
    cards.clear();
    setChildren(byId("sessions"));
  }
  renderView();
  renderStatus();
}

/**
 * Signs in with the token that `getToken` returns, or shows why that failed.
 * @param {() => Promise<string>} getToken
 */
async function signIn(getToken) {
  try {
    storeToken(await getToken());
    setChildren(byId("notices"));
  } catch (error) {
    notify("bad", "Not signed in", paragraph("", describeError(error)));
  }
  renderPage();
}

/**
 * Exchanges the code of a one-time link for a token.
 * @param {string} code
 */
async function redeemCode(code) {
  const response = await send("/console/sign-in", code, { method: "POST" });
  const { token } = await response.json();
  return token;
}

/**
 * Returns a pasted token if the service accepts it, and throws otherwise.
 * @param {string} token
 */
async function checkToken(token) {
  await send("/api/computer", token, {});
  return token;
}

/** Shows the page that the address names, after signing in if the address is a one-time link. */
async function handleNavigation() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (code === null) {
    renderPage();
    return;
  }
  history.replaceState(null, "", "#/");
  await signIn(() => redeemCode(code));
}

/** Disables Handrail, and shows each session's cleanup until it is enabled again. */
async function disable() {
  const report = await sendCommand("Disable", "/enabled", { enabled: false });
  if (!report) return;
  const lines = report.sessions.map((session) => paragraph("", `${sessionName(session)}: ${cleanupVerdict(session.cleanup).text}.`));
  const isClean = report.revoked && report.sessions.every((session) => cleanupVerdict(session.cleanup).tone === "good");
  const notice = notify(isClean ? "good" : "bad", `Disabled. ${describeRevoked(report.revoked)}`, ...lines);
  statusEvents.addEventListener("change", () => {
    if (status?.enabled) notice.remove();
  });
}

/** Polls the status only while this tab is visible. */
function handleVisibilityChange() {
  if (!isSignedIn()) return;
  if (document.hidden) {
    stopPolling();
    markStale("This tab was hidden.");
  } else {
    void refreshStatus();
  }
}

byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  const field = /** @type {HTMLInputElement} */ (byId("token"));
  const token = field.value.trim();
  field.value = "";
  void signIn(() => checkToken(token));
};
byId("sign-out").onclick = signOut;
byId("pause-all").onclick = () => sendCommand("Pause", "/pause", {});
byId("stop-all").onclick = () => stopSessions({});
byId("readmit").onclick = () => sendCommand("Resume", "/resume", {});
byId("enable").onclick = () => sendCommand("Enable", "/enabled", { enabled: true });
byId("disable").onclick = disable;

statusEvents.addEventListener("change", renderStatus);
addEventListener("signed-out", renderPage);
addEventListener("hashchange", handleNavigation);
document.addEventListener("visibilitychange", handleVisibilityChange);
void handleNavigation();
