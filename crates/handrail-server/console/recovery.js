// The Recovery view, which shows what was measured when a session ended, and the ways to clear a quarantine.

import { button, create, div, paragraph, setChildren } from "./dom.js";
import { sendCommand } from "./commands.js";
import { cleanupVerdict } from "./format.js";
import { mayControl } from "./status.js";

/** @import {Cleanup, Session} from "./api.js" */

/**
 * The measurements of a cleanup, each with its label.
 * @type {["no_inflight_input" | "released" | "devices_unchanged" | "app_drained", string][]}
 */
const FINDINGS = [
  ["no_inflight_input", "No input in flight"],
  ["released", "Keys and buttons released"],
  ["devices_unchanged", "Input devices unchanged"],
  ["app_drained", "Application caught up"],
];

/** What the user must check before lifting a quarantine without proof. */
const MANUAL_CHECKS = [
  "No key or button is held.",
  "On X11, no stray master device exists.",
  "On X11, your mouse and keyboard are attached to the core masters.",
  "No input process of the session remains. An application that was being launched may have child processes that were never recorded.",
  "Your documents are saved.",
];

/**
 * Creates the Recovery view of a session.
 * @param {import("./session-page.js").ViewContext} context
 */
export function recoveryView({ subscribe }) {
  const view = div("stack");
  subscribe((session) => {
    const { cleanup, state, generation } = session;
    if (!cleanup) {
      setChildren(view, paragraph("callout", "There is nothing to recover. Cleanup is measured when the session ends."));
      return;
    }
    const verdict = cleanupVerdict(cleanup);
    const heading = paragraph(`callout ${verdict.tone}`, create("strong", {}, verdict.text), `. Generation ${generation}.`);
    const mayRecover = state === "quarantined" && mayControl(session);
    setChildren(view, heading, findingsList(cleanup), mayRecover && recoveryControls(session));
  });
  return view;
}

/**
 * Creates the badge that shows the result of one measurement.
 * @param {boolean | null} result
 */
function findingBadge(result) {
  if (result === null) return create("span", { className: "badge warn" }, "not measured");
  if (result) return create("span", { className: "badge good" }, "yes");
  return create("span", { className: "badge bad" }, "no");
}

/**
 * Creates the list of a cleanup's measurements.
 * @param {Cleanup} cleanup
 */
function findingsList(cleanup) {
  const rows = FINDINGS.map(([name, label]) => {
    const description = div("", label, paragraph("quiet", cleanup.checks[name]));
    return create("li", { className: "row spread" }, description, findingBadge(cleanup[name]));
  });
  return create("ul", { className: "entries" }, ...rows);
}

/**
 * Creates the buttons and the form that can clear this session's quarantine.
 * @param {Session} session
 */
function recoveryControls(session) {
  const target = { session_id: session.session, generation: session.generation };
  if (session.machine?.includes("/")) {
    return div("stack", paragraph("", "This clears by itself, when its pool's worker proves its cleanup or is gone for good."));
  }
  if (session.machine) {
    const advice = `To recover, run \`handrail status\` on ${session.machine}. This record clears when that machine connects and proves its cleanup.`;
    const summary = create("summary", {}, "If that machine has been revoked");
    return div("stack", paragraph("", advice), create("details", {}, summary, acknowledgmentForm(session, target)));
  }
  const recoverButton = button("Recover", () => sendCommand("Recover", "/recover", target, session));
  const recoverRow = div("row", recoverButton, "Only inspects the records and the running processes.");
  if (session.desktop !== "attached") return recoverRow;
  const releaseButton = button("Release", () => sendCommand("Release", "/release", target, session), "primary");
  return div(
    "stack",
    paragraph("", "No agent may use this display. A quarantine reports a failure, and lifting it does not show that your own input works again."),
    div("row", releaseButton, "Releases the keys and buttons that the session may hold, and asks the display server to confirm it."),
    recoverRow,
    acknowledgmentForm(session, target),
  );
}

/**
 * Creates the form that lifts a quarantine on the user's typed confirmation.
 * @param {Session} session
 * @param {object} target the session's id and generation, as the API takes them
 */
function acknowledgmentForm(session, target) {
  const sentence = `ACKNOWLEDGE UNVERIFIED CLEANUP ${session.session}`;
  const isLegacy = session.recovery_reason === "legacy_runtime_identity_missing";
  const name = isLegacy ? "Acknowledge legacy record" : "Reconcile";
  const path = isLegacy ? "/acknowledge_legacy" : "/reconcile";
  const submit = create("button", { disabled: true }, name);
  const field = create("input", { autocomplete: "off", spellcheck: false });
  field.oninput = () => {
    submit.disabled = field.value !== sentence;
  };
  const form = create(
    "form",
    { className: "panel" },
    create("h2", {}, "If nothing else clears it: acknowledge without proof"),
    paragraph("", "This records your confirmation, and verifies nothing. First check these yourself, at that machine:"),
    create("ul", { className: "checks" }, ...MANUAL_CHECKS.map((check) => create("li", {}, check))),
    paragraph("quiet", "You never need to restart the desktop, kill processes by name or delete receipts."),
    create("label", {}, create("span", {}, "Type ", create("code", {}, sentence)), field),
    submit,
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    const acknowledgment = field.value;
    field.value = "";
    submit.disabled = true;
    void sendCommand(name, path, { ...target, acknowledgment }, session);
  };
  return form;
}
