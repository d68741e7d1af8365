// The extension's entry point in GNOME Shell 43 and 44, where it is a script and not a module.
/* exported init */

/** Returns the object that the Shell enables and disables. */
function init() {
  const extension = imports.misc.extensionUtils.getCurrentExtension();
  /** @type {Promise<typeof import("./service.js")>} */
  const loading = import(`${extension.dir.get_uri()}/service.js`);
  /** @type {Promise<import("./service.js").Service | null> | null} */
  let service = null;
  return {
    enable() {
      service = loading.then(({ Service }) => Service.start(imports.ui.main, extension.metadata["handrail-program"]));
      service.catch(console.error);
    },
    disable() {
      service?.then((started) => started?.stop());
      service = null;
    },
  };
}
