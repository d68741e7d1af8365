// Turns sessions, sizes and times into text for people.

/** @import {Cleanup, Session} from "./api.js" */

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
 * Returns the CSS class that colours a code, or "" if it has no colour.
 * @param {string} code a session's state, or a receipt's status
 */
export const toneForCode = (code) => TONES[code] ?? "";

/**
 * Returns a number with its noun, which takes an "s" unless the number is 1.
 * @param {number} number
 * @param {string} noun
 */
export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

/**
 * Formats a size in bytes.
 * @param {number} bytes
 */
export function formatSize(bytes) {
  if (bytes < 1e3) return count(bytes, "byte");
  if (bytes < 1e6) return `${(bytes / 1e3).toFixed(1)} kB`;
  return `${(bytes / 1e6).toFixed(1)} MB`;
}

/**
 * Formats a time with its date, in the browser's language and time zone.
 * @param {string} time as RFC 3339
 */
export const formatTime = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

/**
 * Returns the name to show for a principal.
 * @param {string} principal "local", or a token's name
 */
export const personName = (principal) => (principal === "local" ? "the owner" : principal);

/**
 * Returns a short name for a session: its client, its application, and the start of its id.
 * @param {Session} session
 */
export function sessionName({ client, principal, app, session }) {
  return [client ?? principal, app, session.slice(2, 8)].filter(Boolean).join(" · ");
}

/**
 * Describes a session's kind of desktop, its machine, its access and when it started.
 * @param {Session} session
 */
export function describeDesktop({ desktop, machine, access, started_at: startedAt }) {
  const kind = desktop === "attached" ? "Owner's screen" : "Isolated desktop";
  const location = machine ? ` on ${machine}` : "";
  const start = startedAt ? `. Started ${formatTime(startedAt)}` : "";
  return `${kind}${location}, ${access} access${start}`;
}

/**
 * Whether a session still has a desktop that its agent may come back to.
 * @param {Session} session
 */
export const isOpen = ({ state }) => state === "active" || state === "paused" || state === "awaiting_consent";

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
  if (cleanup.complete === null) return { tone: "bad", text: "Cleanup not measured" };
  if (cleanup.complete !== true) return { tone: "bad", text: "Cleanup not proven: input may still be held" };
  if (cleanup.resolution === "release_verified") return { tone: "good", text: "Release verified by the display server" };
  if (cleanup.resolution === "absence_verified") return { tone: "good", text: "Cleanup complete: its processes are gone" };
  return { tone: "good", text: "Cleanup complete" };
}
