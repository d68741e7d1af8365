// The cards that describe the machines that have joined this hub.

import { create, div, paragraph } from "./dom.js";

/** @import {Grant, Machine} from "./api.js" */

/**
 * Describes what a level or a ceiling allows.
 * @param {Grant | undefined} grant
 */
function describeGrant(grant) {
  if (!grant) return "not known yet";
  const allowed = [];
  if (grant.screen) allowed.push(`screen with ${grant.screen} access`);
  if (grant.isolated) allowed.push("isolated desktops");
  return allowed.join(", ") || "nothing";
}

/**
 * Creates the card for one machine.
 * @param {Machine} machine
 */
export function machineCard({ name, registration, connected, quiescent, level, ceiling }) {
  const badge = create("span", { className: `badge state ${connected ? "good" : ""}` }, connected ? "connected" : "not connected");
  const registered = quiescent ? "Registered, quiescent" : "Registered, not quiescent";
  const details = div(
    "",
    paragraph("", registration === "invited" ? "Invited" : registered),
    paragraph("quiet", `Level: ${describeGrant(level)}`),
    paragraph("quiet", `Its owner's ceiling: ${describeGrant(ceiling)}`),
  );
  return div("panel", div("row spread", create("h2", {}, name), badge), details);
}
