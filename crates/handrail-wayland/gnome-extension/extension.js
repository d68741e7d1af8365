// The extension's entry point in GNOME Shell 45 and later.

import { Extension } from "resource:///org/gnome/shell/extensions/extension.js";
import * as Main from "resource:///org/gnome/shell/ui/main.js";

import { Service } from "./service.js";

export default class HandrailExtension extends Extension {
  enable() {
    this.service = Service.start(Main, this.metadata["handrail-program"]);
  }

  disable() {
    this.service?.stop();
    this.service = null;
  }
}
