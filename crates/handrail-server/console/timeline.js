// The Timeline view, which lists a session's receipts and changes of state, newest first.

import { describeError, read } from "./api.js";
import { button, create, div, paragraph, setChildren } from "./dom.js";
import { refreshableList } from "./listing.js";
import { describeReason, formatCode, formatSize, toneForCode } from "./format.js";

/**
 * @typedef {{action: string, done: boolean, sent?: number, effect?: string, method?: string, reformatted?: boolean,
 *   off_screen?: boolean, may_have_dropped?: boolean}} Step
 * @typedef {{status: string, input_outcome: string, reason?: string, steps: Step[]}} Receipt
 * @typedef {{at: string, event: string, reason?: string, resolution?: string, observation?: string, receipt?: Receipt,
 *   bytes?: number}} AuditEntry
 */

/**
 * Creates the Timeline view of a session.
 * @param {import("./session.js").ViewContext} context
 */
export function timelineView({ id, signal }) {
  /** @param {{entries: AuditEntry[]}} log */
  const createRows = ({ entries }) => entries.toReversed().map((entry) => entryRow(entry, signal));
  return refreshableList(`/audit?session_id=${id}&limit=500`, signal, "Nothing has happened yet.", createRows);
}

/**
 * Creates the row for one entry of the audit log.
 * @param {AuditEntry} entry
 * @param {AbortSignal} signal
 */
function entryRow({ at, event, reason, resolution, observation, receipt, bytes }, signal) {
  const facts = [];
  const reasonCode = receipt?.reason ?? reason;
  if (reasonCode) facts.push(describeReason(reasonCode));
  if (receipt) facts.push(`Input: ${formatCode(receipt.input_outcome)}`);
  if (resolution) facts.push(formatCode(resolution));
  if (bytes !== undefined) facts.push(formatSize(bytes));

  const code = receipt?.status ?? event;
  const time = create("time", { dateTime: at, title: at }, new Date(at).toLocaleTimeString());
  const badge = create("span", { className: `badge ${toneForCode(code)}` }, receipt ? `act ${code}` : formatCode(code));
  const heading = div("row", time, badge, facts.join(". "));
  const steps = receipt?.steps.length ? paragraph("", receipt.steps.map(describeStep).join(" → ")) : undefined;
  return create("li", { className: "stack" }, heading, steps, observation && evidenceButton(observation, signal));
}

/**
 * Describes one step of a receipt, such as "type (12 sent, effect verified)".
 * @param {Step} step
 */
function describeStep({ action, done, sent, effect, method, reformatted, off_screen: offScreen, may_have_dropped: mayHaveDropped }) {
  const facts = [];
  if (!done) facts.push("not done");
  if (sent !== undefined) facts.push(`${sent} sent`);
  if (effect) facts.push(`effect ${formatCode(effect)}`);
  if (method) facts.push(`by ${formatCode(method)}`);
  if (reformatted) facts.push("the field holds the text in another form");
  if (offScreen) facts.push("what was expected is off screen");
  if (mayHaveDropped) facts.push("may have dropped what it was dragging");
  return `${formatCode(action)} (${facts.join(", ")})`;
}

/**
 * Creates a button that, when pressed, is replaced by the picture of an observation.
 * @param {string} observation the observation's id
 * @param {AbortSignal} signal
 */
function evidenceButton(observation, signal) {
  /** Loads the picture and shows it, or shows why it could not be loaded. */
  async function load() {
    try {
      const response = await read(`/evidence/${observation}`, signal);
      const src = URL.createObjectURL(await response.blob());
      signal.addEventListener("abort", () => URL.revokeObjectURL(src));
      setChildren(container, create("img", { src, className: "evidence", alt: "The picture that the agent acted on" }));
    } catch (error) {
      setChildren(container, paragraph("callout", describeError(error)));
    }
  }
  const container = div("stack", button("Show what it saw", load));
  return container;
}
