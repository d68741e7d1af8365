// Polls the service's status, marks it as stale when that fails, and knows what the signed-in token may do.

import { readJson } from "./api.js";
import { byId, setText } from "./dom.js";
import { describeError } from "./reasons.js";
import { keepSteady } from "./steady.js";

/** @import {Session, Status, Viewer} from "./api.js" */

const POLL_INTERVAL_MS = 1_000;
/** The status is marked as stale when a request for it has taken this long. */
const STALE_AFTER_MS = 2_000;
const REQUEST_TIMEOUT_MS = 10_000;

/** The latest status, or undefined if none has been read. @type {Status | undefined} */
export let status;
/** What the token may do. It is read before the first status. @type {Viewer | undefined} */
export let viewer;
/** Dispatches "change" when the status differs from the previous one. */
export const statusEvents = new EventTarget();

let lastReadAt = new Date();
let pendingRequest = new AbortController();
let pollTimer = 0;

/**
 * Whether the token is for this machine. A worker's name is POOL/WORKER, and a token lists the pool.
 * @param {string} machine
 */
export const reaches = (machine) => viewer !== undefined && (viewer.machines?.includes(machine.replace(/\/.*/, "")) ?? true);

/**
 * Whether the token may pause, resume and stop a session.
 * @param {Session} session
 */
export const mayControl = (session) => reaches(session.machine ?? "local");

/**
 * Says why the token may not see a session's pictures and files, or returns "" if it may.
 * @param {Session} session
 */
export function explainNotWatchable(session) {
  if (session.principal === viewer?.name) return "";
  if (!viewer?.watch) return "Your token may not see other clients' pictures and files. That needs a token made with --watch.";
  return mayControl(session) ? "" : "Your token is not for this session's machine.";
}

/**
 * Returns a session as the latest status lists it.
 * @param {string} id
 */
export const findSession = (id) => status?.sessions.find((session) => session.session === id);

/** Cancels the request in progress and the next poll. */
export function stopPolling() {
  pendingRequest.abort();
  clearTimeout(pollTimer);
}

/** Stops polling and discards the status, as when the user signs out. */
export function clearStatus() {
  stopPolling();
  status = undefined;
  viewer = undefined;
  markStale("");
}

/**
 * Reads the status at once, and then keeps polling.
 * It cancels any request in progress, whose answer could be older than what has just happened.
 */
export async function refreshStatus() {
  stopPolling();
  pendingRequest = new AbortController();
  const { signal } = pendingRequest;
  const staleTimer = setTimeout(() => {
    if (!signal.aborted) markStale("The service is slow to answer.");
  }, STALE_AFTER_MS);
  try {
    const requestSignal = AbortSignal.any([signal, AbortSignal.timeout(REQUEST_TIMEOUT_MS)]);
    viewer ??= await readJson("/viewer", requestSignal);
    const latest = await readJson("", requestSignal);
    const hasChanged = JSON.stringify(latest) !== JSON.stringify(status);
    status = latest;
    lastReadAt = new Date();
    markStale("");
    if (hasChanged) keepSteady(() => statusEvents.dispatchEvent(new Event("change")));
  } catch (error) {
    if (!signal.aborted) markStale(describeError(error));
  }
  clearTimeout(staleTimer);
  if (!signal.aborted) pollTimer = setTimeout(refreshStatus, POLL_INTERVAL_MS);
}

/**
 * Shows the banner which says that the status is out of date, or hides it.
 * @param {string} reason why it is out of date, or "" if it is up to date
 */
export function markStale(reason) {
  const isStale = reason !== "";
  const age = status ? `This status is old: it was read at ${lastReadAt.toLocaleTimeString()}.` : "There is no status.";
  document.body.classList.toggle("old", isStale);
  setText(byId("old"), isStale ? `${age} ${reason}` : "");
}
