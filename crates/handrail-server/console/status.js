// Polls the service's status, marks it as stale when that fails, and sends the commands that change it.

import { RefusalError, describeError, mutate, read } from "./api.js";
import { byId, notify, paragraph } from "./dom.js";

/** @import {Status} from "./api.js" */

const POLL_INTERVAL_MS = 1_000;
/** The status is marked as stale when a request for it has taken this long. */
const STALE_AFTER_MS = 2_000;
const REQUEST_TIMEOUT_MS = 10_000;

/** The latest status, or undefined if none has been read. @type {Status | undefined} */
export let status;
/** Dispatches "change" when the status differs from the previous one. */
export const statusEvents = new EventTarget();

let lastReadAt = new Date();
let pendingRequest = new AbortController();
let pollTimer = 0;

/** Cancels the request in progress and the next poll. */
export function stopPolling() {
  pendingRequest.abort();
  clearTimeout(pollTimer);
}

/** Stops polling and discards the status, as when the user signs out. */
export function clearStatus() {
  stopPolling();
  status = undefined;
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
    const response = await read("", AbortSignal.any([signal, AbortSignal.timeout(REQUEST_TIMEOUT_MS)]));
    const latest = await response.json();
    signal.throwIfAborted();
    const hasChanged = JSON.stringify(latest) !== JSON.stringify(status);
    status = latest;
    lastReadAt = new Date();
    markStale("");
    if (hasChanged) statusEvents.dispatchEvent(new Event("change"));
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
  const message = isStale ? `${age} ${reason}` : "";
  const banner = byId("old");
  document.body.classList.toggle("old", isStale);
  banner.hidden = !isStale;
  if (banner.textContent !== message) banner.textContent = message;
}

/**
 * Sends a command once, and shows a notice if it was refused or its reply was lost.
 * @param {string} name the command's name, for that notice
 * @param {string} path
 * @param {object} body
 * @returns {Promise<Status | undefined>} the status of the sessions that it affected, or undefined if it failed
 */
export async function sendCommand(name, path, body) {
  try {
    return await mutate(path, body);
  } catch (error) {
    reportFailure(name, error);
    return undefined;
  } finally {
    if (status) void refreshStatus();
  }
}

/**
 * Shows a notice that a command was refused, or that its outcome is unknown.
 * @param {string} name
 * @param {unknown} error
 */
export function reportFailure(name, error) {
  if (error instanceof RefusalError && error.reason !== "outcome_unknown") {
    notify("bad", `${name} was refused`, paragraph("", error.message));
  } else {
    const advice = "The reply was lost, so it may or may not have run. It will not be sent again. Check the result before you repeat it.";
    notify("warn", `${name}: outcome unknown`, paragraph("", advice));
  }
}
