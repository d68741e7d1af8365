// Turns the API's codes and values into text for people.

/** @import {Cleanup, Session} from "./api.js" */

/**
 * The text for each reason code that has one.
 * @type {Record<string, string>}
 */
const REASONS = {
  agent_stopped: "Ended by its agent",
  blocked_url: "Ended because a blocked page was showing",
  capture_lost: "The display stopped answering",
  consent_denied: "The owner denied it",
  consent_required: "Waiting for an answer at the screen",
  controller_lost: "Its client or the service ended",
  disabled: "Handrail was disabled",
  expired: "It was idle for too long, or the consent expired",
  guardian_lost: "Its input process was lost",
  legacy_runtime_identity_missing: "Its record names nothing that can be checked",
  machine_unavailable: "Its machine could not be reached",
  policy_stale: "Its machine lost contact with the hub",
  stranded_input: "The release of a key or button was not confirmed",
  unauthorized: "Its token was revoked",
  user_intervened: "A person has taken over",
  user_paused: "Paused by an operator",
  user_stopped: "Stopped by an operator",
};

/**
 * The CSS class that colours each session state and receipt status.
 * @type {Record<string, string>}
 */
const TONES = {
  active: "good", completed: "good",
  awaiting_consent: "warn", paused: "warn", stopping: "warn", interrupted: "warn", refused: "warn",
  quarantined: "bad", unknown: "bad",
};

/**
 * Returns a code with spaces in place of its underscores.
 * @param {string} code
 */
export const formatCode = (code) => code.replaceAll("_", " ");

/**
 * Formats a size in bytes.
 * @param {number} bytes
 */
export const formatSize = (bytes) => `${bytes.toLocaleString()} ${bytes === 1 ? "byte" : "bytes"}`;

/**
 * Returns the CSS class that colours a code, or "" if it has no colour.
 * @param {string} code a session's state, or a receipt's status
 */
export const toneForCode = (code) => TONES[code] ?? "";

/**
 * Returns the text for a reason code.
 * @param {string} reason
 */
export const describeReason = (reason) => REASONS[reason] ?? formatCode(reason);

/**
 * Returns a short name for a session: whose it is, and the start of its id.
 * @param {Session} session
 */
export const sessionName = ({ principal, session }) => `${principal ?? "local"} · ${session.slice(2, 8)}`;

/**
 * Describes a session's kind of desktop, its machine and its access.
 * @param {Session} session
 */
export function describeDesktop({ desktop, machine, access }) {
  const kind = desktop === "attached" ? "Owner's screen" : "Isolated desktop";
  const location = machine ? ` on ${machine}` : "";
  return `${kind}${location}, ${access} access`;
}

/**
 * Summarises a cleanup as a sentence and a CSS class. An operator's confirmation is never shown as a verified release.
 * @param {Cleanup | null} cleanup
 * @returns {{tone: string, text: string}}
 */
export function cleanupVerdict(cleanup) {
  if (!cleanup) return { tone: "warn", text: "Cleanup has not finished" };
  if (cleanup.resolution === "operator_acknowledged_unverified") {
    return { tone: "warn", text: "Not verified: an operator only acknowledged it" };
  }
  if (cleanup.complete !== true) return { tone: "bad", text: "Cleanup not proven: input may still be held" };
  if (cleanup.resolution === "release_verified") return { tone: "good", text: "Release verified by the display server" };
  if (cleanup.resolution === "absence_verified") return { tone: "good", text: "Cleanup complete: its processes are gone" };
  return { tone: "good", text: "Cleanup complete" };
}
