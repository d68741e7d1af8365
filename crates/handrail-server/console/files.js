// The Files view, which lists an isolated desktop's home folder.

import { describeError, read } from "./api.js";
import { button, create, div, notify, paragraph, setChildren } from "./dom.js";
import { refreshableList } from "./listing.js";
import { formatSize } from "./format.js";

/**
 * Creates the Files view of a session.
 * @param {import("./session.js").ViewContext} context
 */
export function filesView({ id, signal, subscribe }) {
  /**
   * Downloads a file from the desktop through the browser.
   * @param {string} path
   */
  async function download(path) {
    try {
      const response = await read(`/sessions/${id}/files/${encodeURIComponent(path)}`, signal);
      const href = URL.createObjectURL(await response.blob());
      create("a", { href, download: path.split("/").at(-1) }).click();
      signal.addEventListener("abort", () => URL.revokeObjectURL(href));
    } catch (error) {
      if (!signal.aborted) notify("bad", "The file was not exported", paragraph("", describeError(error)));
    }
  }

  /**
   * Creates one row for each file, with its Export button.
   * @param {{files: {path: string, bytes: number}[]}} reply
   */
  function createRows(reply) {
    return reply.files.map(({ path, bytes }) => {
      const name = div("", create("code", {}, path), paragraph("quiet", formatSize(bytes)));
      return create("li", { className: "row spread" }, name, button("Export", () => download(path)));
    });
  }

  const view = div("");
  subscribe(({ desktop, state }) => {
    if (desktop === "attached") {
      setChildren(view, paragraph("callout", "The console has no access to the owner's files."));
    } else if (state !== "active" && state !== "paused") {
      setChildren(view, paragraph("callout", "The files were destroyed with the desktop."));
    } else {
      setChildren(view, refreshableList(`/sessions/${id}/files`, signal, "No files yet.", createRows));
    }
  });
  return view;
}
