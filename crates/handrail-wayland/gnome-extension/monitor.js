// Watches all input, to confirm Handrail's own events and to report the person's. It never reports which key they press.
//
// Event filters see nothing over applications' windows. But Mutter's idle monitor calls a watch for activity while each
// event is being handled, and the watch can then ask for that event.

import Clutter from "gi://Clutter";
import GLib from "gi://GLib";

const { BUTTON_PRESS, BUTTON_RELEASE, KEY_PRESS, KEY_RELEASE, TOUCH_BEGIN } = Clutter.EventType;
const STOP_KEYS = [Clutter.KEY_End, Clutter.KEY_KP_End, Clutter.KEY_KP_1];
const STOP_MODIFIERS = Clutter.ModifierType.CONTROL_MASK | Clutter.ModifierType.MOD1_MASK;
/** The modifiers and buttons that the seat reports as held. Locks are left out. */
const HELD_MASK = ["SHIFT", "CONTROL", "MOD1", "MOD4", "MOD5", "BUTTON1", "BUTTON2", "BUTTON3"]
  .map((name) => Clutter.ModifierType[`${name}_MASK`])
  .reduce((all, one) => all | one);
/** The least time between two reports of mere motion, in microseconds. */
const REPORT_INTERVAL = 20_000;

export class InputMonitor {
  /**
   * @param {import("./devices.js").Devices} devices
   * @param {import("./windows.js").Windows} windows
   * @param {(event: Record<string, any>) => void} report
   */
  constructor(devices, windows, report) {
    this.devices = devices;
    this.windows = windows;
    this.report = report;
    this.idleMonitor = global.backend.get_core_idle_monitor();
    this.watch = 0;
    this.lastReport = 0;
    /** How many key presses the Shell has handled, those that an input method hands back included. */
    this.keyPresses = 0;
  }

  start() {
    this.watch ||= this.idleMonitor.add_user_active_watch(() => {
      // A watch fires only once.
      this.watch = 0;
      this.start();
      this.handle(Clutter.get_current_event());
    });
  }

  stop() {
    if (this.watch) this.idleMonitor.remove_watch(this.watch);
    this.watch = 0;
  }

  /** Whether the person holds a modifier or a button down. Any other key that they hold repeats, and so is reported. */
  isHeld() {
    const [, , state] = global.get_pointer();
    return (state & HELD_MASK) !== 0 && this.devices.held.size === 0;
  }

  /** @param {ShellObject} event It is null when a program has only asked to keep the screen awake. */
  handle(event) {
    if (!event) return;
    if (event.type() === KEY_PRESS) this.keyPresses += 1;
    if (this.devices.isOwn(event)) return this.devices.onOwnEvent(event);
    // An input method hands each key back to the Shell, as a new event.
    if (event.get_flags() & Clutter.EventFlags.FLAG_INPUT_METHOD) return;

    const type = event.type();
    if (type === KEY_PRESS && STOP_KEYS.includes(event.get_key_symbol()) && (event.get_state() & STOP_MODIFIERS) === STOP_MODIFIERS) {
      this.report({ event: "stop_shortcut" });
    }
    const now = GLib.get_monotonic_time();
    if (now - this.lastReport >= REPORT_INTERVAL || [KEY_PRESS, KEY_RELEASE, BUTTON_PRESS, BUTTON_RELEASE].includes(type)) {
      this.lastReport = now;
      this.report({ event: "active" });
    }
    if (type === KEY_PRESS) {
      const holder = this.windows.keyboardHolder();
      this.report({ event: "pressed", window: typeof holder === "number" ? holder : null });
    } else if (type === BUTTON_PRESS || type === TOUCH_BEGIN) {
      const [x, y] = event.get_coords();
      const isLeft = type === TOUCH_BEGIN || event.get_button() === Clutter.BUTTON_PRIMARY;
      this.report({ event: "pressed", window: this.windows.idAt({ x, y }), point: isLeft ? { x, y } : undefined });
    }
  }
}
