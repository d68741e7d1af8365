// Turns the API's reason codes into words.

import { RefusalError } from "./api.js";

/**
 * Why a session is not active, for each reason code that can say so.
 * @type {Record<string, string>}
 */
const STATE_REASONS = {
  access_denied: "Its machine no longer allows this kind of desktop",
  agent_stopped: "Ended by its agent",
  blocked_url: "Ended because a blocked page was showing",
  cancelled: "Its start was cancelled",
  capture_lost: "The display stopped answering",
  consent_denied: "The owner denied it",
  consent_required: "Waiting for an answer at the screen",
  controller_lost: "Its client or the service ended",
  disabled: "Handrail was disabled",
  expired: "It was idle for too long, or the consent expired",
  guardian_lost: "Its input process was lost",
  indicator_lost: "Its indicator went away or is covered",
  launch_failed: "Its application failed to start",
  legacy_runtime_identity_missing: "Its record names nothing that can be checked",
  machine_unavailable: "Its machine could not be reached",
  policy_stale: "Its machine lost contact with the hub",
  resource_exhausted: "It ran out of memory, disk or processes",
  screen_locked: "The screen is locked",
  stranded_input: "The release of a key or button was not confirmed",
  supervisor_lost: "The program that lent the screen ended",
  topology_changed: "The monitors have changed",
  unauthorized: "Its token was revoked",
  user_intervened: "A person has taken over",
  user_paused: "Paused by an operator",
  user_stopped: "Stopped by an operator",
  worker_lost: "Its pool's worker was lost",
};

/**
 * Why an act or a command failed, where that differs from the reason for a state.
 * @type {Record<string, string>}
 */
const FAILURES = {
  access_denied: "The session's access does not allow it",
  ambiguous_effect: "Its result could not have been told from what was there already",
  ambiguous_target: "More than one control matches the target",
  app_unresponsive: "The application did not answer",
  cancelled: "The agent cancelled the call",
  desktop_busy: "Something else was using the desktop",
  expectation_failed: "The result that the agent expected did not appear",
  focus_changed: "Another window took the focus",
  foreground_required: "The window was not in front",
  invalid_request: "The request had a mistake",
  launch_failed: "The program failed to start",
  limit_exceeded: "The request was over a limit",
  not_found: "What it named does not exist",
  outcome_unknown: "It is not known how much of it ran",
  person_required: "Only a person may use that control",
  quarantined: "An earlier cleanup is not proven",
  secure_input: "The field holds a secret",
  stale_generation: "The session has changed in the meantime",
  stale_observation: "The agent acted on a picture that was out of date",
  storage_unavailable: "Handrail could not write its records",
  target_changed: "The target had moved or changed",
  target_missing: "The target was not there",
  target_occluded: "Something covered the target",
  timeout: "Time ran out",
  unsupported_character: "The text has a character that cannot be typed",
  unsupported_operation: "The control is disabled, or it or this desktop does not support that",
  window_appeared: "A new window appeared",
};

/**
 * Returns a code with spaces in place of its underscores.
 * @param {string} code
 */
export const formatCode = (code) => code.replaceAll("_", " ");

/**
 * Returns text with a capital first letter.
 * @param {string} text
 */
export const capitalise = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * Says why a session is in its state.
 * @param {string} reason
 */
export const describeStateReason = (reason) => STATE_REASONS[reason] ?? FAILURES[reason] ?? capitalise(formatCode(reason));

/**
 * Says why an act or a command failed.
 * @param {string} reason
 */
export const describeFailure = (reason) => FAILURES[reason] ?? describeStateReason(reason);

/**
 * Returns the sentence to show for a request that failed.
 * @param {unknown} error
 */
export function describeError(error) {
  if (!(error instanceof RefusalError)) return "The service did not answer.";
  if (error.message === "" || error.reason === "stale_generation") return `${describeFailure(error.reason)}.`;
  return `${capitalise(error.message).replace(/\.$/, "")}.`;
}
