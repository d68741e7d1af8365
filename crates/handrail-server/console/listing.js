// A list that is loaded by one request, and shown with the time of that request and a Refresh button.

import { describeError, read } from "./api.js";
import { button, create, div, paragraph, setChildren } from "./dom.js";

/**
 * Creates the list, and starts to load it.
 * @template Reply
 * @param {string} path the route to read, under /api/computer
 * @param {AbortSignal} signal
 * @param {string} emptyMessage what to show if there are no rows
 * @param {(reply: Reply) => HTMLElement[]} createRows
 */
export function refreshableList(path, signal, emptyMessage, createRows) {
  const note = paragraph("quiet");
  const content = div("");
  let pendingRequest = new AbortController();

  /** Loads the rows, after cancelling any earlier request. */
  async function load() {
    pendingRequest.abort();
    pendingRequest = new AbortController();
    const requestSignal = AbortSignal.any([signal, pendingRequest.signal]);
    note.textContent = "Loading…";
    try {
      const response = await read(path, requestSignal);
      const rows = createRows(await response.json());
      setChildren(content, rows.length ? create("ol", { className: "entries" }, ...rows) : paragraph("empty", emptyMessage));
      note.textContent = `Loaded at ${new Date().toLocaleTimeString()}`;
    } catch (error) {
      if (requestSignal.aborted) return;
      setChildren(content, paragraph("callout bad", describeError(error)));
      note.textContent = "Not loaded";
    }
  }

  void load();
  return div("stack", div("row spread", note, button("Refresh", load)), content);
}
