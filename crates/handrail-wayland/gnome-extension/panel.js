// Shows Handrail's prompt and indicator above everything else, the overview included. Handrail draws their pixels.

import Clutter from "gi://Clutter";
import Cogl from "gi://Cogl";
import GLib from "gi://GLib";
import Meta from "gi://Meta";
import St from "gi://St";

/**
 * Turns off or on the shortcut by which a full-screen window is shown with nothing over it.
 * @param {boolean} isAllowed
 */
function allowUnredirect(isAllowed) {
  if (global.compositor?.enable_unredirect) {
    if (isAllowed) global.compositor.enable_unredirect();
    else global.compositor.disable_unredirect();
  } else if (isAllowed) {
    Meta.enable_unredirect_for_display(global.display);
  } else {
    Meta.disable_unredirect_for_display(global.display);
  }
}

export class Panel {
  /**
   * @param {ShellObject} main The Shell's `ui/main` module.
   * @param {import("./devices.js").Devices} devices
   * @param {(event: Record<string, any>) => void} report
   */
  constructor(main, devices, report) {
    this.main = main;
    this.devices = devices;
    this.report = report;
    /** The panel's pixels for each of the stage's units. */
    this.density = 1;
    this.isPlaced = false;
    /** @type {{offset: Point, grab: ShellObject} | null} */
    this.drag = null;
    this.line = new St.Widget({ visible: false });
    this.actor = new St.Widget({ reactive: true });
    this.actor.connect("event", (/** @type {unknown} */ _, /** @type {ShellObject} */ event) => this.handle(event));
    global.stage.add_child(this.line);
    global.stage.add_child(this.actor);
    this.lockSignal = main.sessionMode.connect("updated", () => this.raise(true));
    allowUnredirect(false);
  }

  destroy() {
    allowUnredirect(true);
    this.main.sessionMode.disconnect(this.lockSignal);
    this.drag?.grab?.dismiss();
    this.actor.destroy();
    this.line.destroy();
  }

  /**
   * Shows these pixels, which are in base64. The panel first appears at `area`, and later stays where it is.
   * @param {{area: Rect, width: number, height: number, pixels: string}} request
   */
  show({ area, width, height, pixels }) {
    const content = St.ImageContent.new_with_preferred_size(width, height);
    const image = [new GLib.Bytes(GLib.base64_decode(pixels)), Cogl.PixelFormat.BGRA_8888_PRE, width, height, width * 4];
    // From version 48, the first argument is the graphics context.
    if (content.set_bytes.length > image.length) image.unshift(global.stage.context.get_backend().get_cogl_context());
    content.set_bytes(...image);
    this.density = width / area.width;
    this.actor.set_content(content);
    this.actor.set_size(area.width, area.height);
    this.moveTo(this.isPlaced ? this.actor : area);
    this.isPlaced = true;
  }

  /**
   * Keeps the panel on top, or hides it, and returns whether it shows. It never shows on the lock screen.
   * @param {boolean} onTop
   */
  raise(onTop) {
    this.actor.visible = onTop && !this.main.sessionMode.isLocked;
    if (!this.actor.visible) this.line.hide();
    if (global.stage.get_last_child() !== this.actor) global.stage.set_child_above_sibling(this.actor, null);
    this.moveTo(this.actor);
    return this.actor.visible;
  }

  /**
   * Moves the panel's corner to a point, or as near as keeps it whole on a monitor.
   * @param {Point} point
   */
  moveTo({ x, y }) {
    const { width, height } = this.actor;
    const clamp = (/** @type {number} */ value, /** @type {number} */ start, /** @type {number} */ room) =>
      Math.round(Math.max(start, Math.min(value, start + room)));
    /** @type {Point[]} */
    const places = this.main.layoutManager.monitors.map((/** @type {Rect} */ monitor) => ({
      x: clamp(x, monitor.x, monitor.width - width),
      y: clamp(y, monitor.y, monitor.height - height),
    }));
    const distance = (/** @type {Point} */ place) => Math.abs(place.x - x) + Math.abs(place.y - y);
    const [nearest] = places.sort((one, other) => distance(one) - distance(other));
    if (nearest) this.actor.set_position(nearest.x, nearest.y);
  }

  /**
   * Draws a line just inside an area, or removes it.
   * @param {{area: Rect | null, colour: number, width: number}} request
   */
  outline({ area, colour, width }) {
    this.line.visible = area !== null;
    if (area === null) return;
    const themeScale = St.ThemeContext.get_for_stage(global.stage).scale_factor;
    this.line.set_style(`border: ${width / themeScale}px solid #${colour.toString(16).padStart(6, "0")};`);
    this.line.set_position(area.x, area.y);
    this.line.set_size(area.width, area.height);
  }

  /** @returns {Rect | null} */
  area() {
    const { x, y, width, height, visible } = this.actor;
    return visible ? { x, y, width, height } : null;
  }

  /**
   * Converts a point of the stage to the panel's own pixels. Returns null if it is not on the panel.
   * @param {Point} point
   */
  toOwnPoint(point) {
    const x = point.x - this.actor.x;
    const y = point.y - this.actor.y;
    if (!this.actor.visible || x < 0 || y < 0 || x >= this.actor.width || y >= this.actor.height) return null;
    return { x: Math.floor(x * this.density), y: Math.floor(y * this.density) };
  }

  /**
   * Reports a click or a touch, and lets the person drag the panel.
   * @param {ShellObject} event
   */
  handle(event) {
    const { BUTTON_PRESS, BUTTON_RELEASE, MOTION, TOUCH_BEGIN } = Clutter.EventType;
    const type = event.type();
    if (![BUTTON_PRESS, BUTTON_RELEASE, MOTION, TOUCH_BEGIN].includes(type)) return Clutter.EVENT_PROPAGATE;
    if (this.devices.isOwn(event)) return Clutter.EVENT_STOP;
    const [x, y] = event.get_coords();
    const at = this.toOwnPoint({ x, y });
    if (at && (type === TOUCH_BEGIN || (type === BUTTON_PRESS && event.get_button() === Clutter.BUTTON_PRIMARY))) {
      this.report({ event: "panel_clicked", at, is_physical: event.get_source_device().get_device_node() !== null });
      if (type === BUTTON_PRESS) this.drag ??= { offset: { x: x - this.actor.x, y: y - this.actor.y }, grab: null };
    } else if (type === MOTION && this.drag) {
      // A grab takes the keyboard from the active window, so a plain click makes none.
      this.drag.grab ??= global.stage.grab(this.actor);
      this.moveTo({ x: x - this.drag.offset.x, y: y - this.drag.offset.y });
    } else if (type === BUTTON_RELEASE) {
      this.drag?.grab?.dismiss();
      this.drag = null;
    }
    return Clutter.EVENT_STOP;
  }
}
