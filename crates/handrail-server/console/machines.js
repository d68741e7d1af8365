// The rows that describe the machines that have joined this hub.

import { create, div, paragraph, setText } from "./dom.js";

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
 * Says whether a machine has joined, and whether anything is going on there.
 * @param {Machine} machine
 */
function describeStanding({ registration, quiescent, pool }) {
  if (pool) return `A pool of ${pool.workers} ${pool.workers === 1 ? "worker" : "workers"}`;
  if (registration === "invited") return "Invited, and has not joined yet";
  return quiescent ? "Joined, and idle" : "Joined, with a session that has not closed";
}

/**
 * Creates the row for one machine.
 * @param {Machine} initial
 * @returns {import("./steady-list.js").Row<Machine>}
 */
export function machineRow({ name }) {
  const badge = create("span");
  const standing = paragraph("line");
  const limits = paragraph("quiet line");
  return {
    element: create("li", { className: "panel" }, div("row title", create("strong", {}, name), badge), div("details", standing, limits)),
    update(machine) {
      badge.className = `badge state ${machine?.connected ? "good" : ""}`;
      setText(badge, machine?.connected ? "connected" : "not connected");
      setText(standing, machine ? describeStanding(machine) : "No longer registered");
      if (machine?.pool) setText(limits, `Desktops: ${machine.pool.busy} in use, ${machine.pool.free} free. Starts that wait: ${machine.pool.queued}`);
      else if (machine) setText(limits, `This hub allows: ${describeGrant(machine.level)}. Its owner allows: ${describeGrant(machine.ceiling)}`);
    },
  };
}
