// The recovery inspector: what was measured, and the ways out of a quarantine.

import { box, button, fill, make, text } from "./dom.js";
import { command } from "./status.js";
import { verdict } from "./words.js";

/** @import {Cleanup, Session} from "./api.js" */

/** @type {["no_inflight_input" | "released" | "devices_unchanged" | "app_drained", string][]} */
const FINDINGS = [
  ["no_inflight_input", "No input in flight"],
  ["released", "Keys and buttons released"],
  ["devices_unchanged", "Input devices unchanged"],
  ["app_drained", "Application caught up"],
];

const CHECKS = [
  "No key or button is held.",
  "On X11, no stray master device exists.",
  "On X11, your mouse and keyboard are on the core masters.",
  "No worker remains. A launch in progress may have children that were never recorded.",
  "Your documents are saved.",
];

/** @param {import("./session.js").Context} context */
export function recovery({ follow }) {
  const view = box("stack");
  follow((session) => {
    const { cleanup, state, generation } = session;
    if (!cleanup) return fill(view, text("callout", "Nothing to recover. Cleanup is measured when the session ends."));
    const [tone, words] = verdict(cleanup);
    const heading = text(`callout ${tone}`, make("strong", {}, words), `. Generation ${generation}.`);
    fill(view, heading, findings(cleanup), state === "quarantined" && remedies(session));
  });
  return view;
}

/** @param {Cleanup} cleanup */
function findings(cleanup) {
  const rows = FINDINGS.map(([name, label]) => {
    const [tone, answer] = cleanup[name] === null ? ["warn", "not measured"] : cleanup[name] ? ["good", "yes"] : ["bad", "no"];
    const about = box("", label, text("quiet", cleanup.checks[name]));
    return make("li", { className: "row spread" }, about, make("span", { className: `badge ${tone}` }, answer));
  });
  return make("ul", { className: "entries" }, ...rows);
}

/** @param {Session} session */
function remedies(session) {
  const which = { session_id: session.session, generation: session.generation };
  if (session.machine) {
    const advice = `Recovery runs on ${session.machine}, with \`handrail status\`. Its proof clears this record when it connects.`;
    const revoked = make("summary", {}, "If that machine has been revoked");
    return box("stack", text("", advice), make("details", {}, revoked, attestation(session, which)));
  }
  const recover = box("row", button("Recover", () => command("Recover", "/recover", which)), "Only looks at the records and the processes.");
  if (session.desktop !== "attached") return recover;
  const release = button("Release", () => command("Release", "/release", which), "primary");
  return box(
    "stack",
    text("", "This display admits no agent. Quarantine reports a failure: lifting it does not show that your own input works again."),
    box("row", release, "Lets go of what the session may hold, and asks the display server to confirm it."),
    recover,
    attestation(session, which),
  );
}

/** @param {Session} session @param {object} which */
function attestation(session, which) {
  const sentence = `ACKNOWLEDGE UNVERIFIED CLEANUP ${session.session}`;
  const isLegacy = session.recovery_reason === "legacy_runtime_identity_missing";
  const [name, path] = isLegacy ? ["Acknowledge legacy record", "/acknowledge_legacy"] : ["Reconcile", "/reconcile"];
  const field = make("input", { autocomplete: "off", spellcheck: false, oninput: () => (submit.disabled = field.value !== sentence) });
  const submit = make("button", { disabled: true }, name);
  const form = make(
    "form",
    { className: "panel" },
    make("h3", {}, "If neither clears it: acknowledge without proof"),
    text("", "This records your word, and verifies nothing. First check for yourself, at that machine:"),
    make("ul", { className: "checks" }, ...CHECKS.map((check) => make("li", {}, check))),
    text("quiet", "You never need to restart the desktop, kill processes by name or delete receipts."),
    make("label", {}, make("span", {}, "Type ", make("code", {}, sentence)), field),
    submit,
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    const acknowledgment = field.value;
    [field.value, submit.disabled] = ["", true];
    void command(name, path, { ...which, acknowledgment });
  };
  return form;
}
