// Handrail's virtual keyboard and pointer. Each request is answered once the Shell has passed its event on.

import Clutter from "gi://Clutter";
import GLib from "gi://GLib";

const { KEYBOARD_DEVICE, POINTER_DEVICE } = Clutter.InputDeviceType;
/** How long to wait for an event before finding out whether Mutter has dropped it. */
const DROP_SUSPECTED_MS = 50;
/** How long to wait for an event that Mutter does not drop. */
const GIVE_UP_MS = 1500;
/** The flag by which IBus tells a key's release from its press. */
const IBUS_RELEASE_MASK = 1 << 30;

/**
 * @typedef {object} KeyRequest
 * @property {number} keysym
 * @property {boolean} down
 * @property {string | null} text What the key types, where it is pressed alone.
 * @property {number | null} us_code Its evdev code in the US layout, which stands for it in a shortcut.
 */

/** One virtual device, and the device that its events name. */
class VirtualDevice {
  /**
   * @param {ShellObject} seat
   * @param {number} type
   */
  constructor(seat, type) {
    /** @type {ShellObject} */
    this.source = null;
    /** @type {Promise<void>} */
    this.ready = new Promise((resolve) => {
      const signal = seat.connect("device-added", (/** @type {unknown} */ _, /** @type {ShellObject} */ device) => {
        if (device.get_device_type() !== type || device.get_device_node() !== null) return;
        seat.disconnect(signal);
        this.source = device;
        resolve();
      });
    });
    this.sender = seat.create_virtual_device(type);
  }
}

export class Devices {
  /** @param {ShellObject} main The Shell's `ui/main` module. */
  constructor(main) {
    this.main = main;
    this.seat = (global.stage.context?.get_backend() ?? Clutter.get_default_backend()).get_default_seat();
    /** @type {{keyboard: VirtualDevice, pointer: VirtualDevice} | null} */
    this.plugged = null;
    /**
     * What is down, by "key" or "button" and a number. It stays until its release has been seen.
     * @type {Map<string, {client: object, release: () => Promise<unknown>}>}
     */
    this.held = new Map();
    /** @type {Set<(event: ShellObject) => void>} */
    this.waiters = new Set();
  }

  /** Returns what is held down, and whether Caps Lock is on. */
  describe() {
    return { held: [...this.held.keys()], has_caps_lock: this.seat.get_keymap().get_caps_lock_state() };
  }

  /**
   * Whether an event comes from one of these devices.
   * @param {ShellObject} event
   */
  isOwn(event) {
    const source = event.get_source_device();
    return this.plugged !== null && [this.plugged.keyboard.source, this.plugged.pointer.source].includes(source);
  }

  /**
   * Takes note that the Shell is handling an event of these devices.
   * @param {ShellObject} event
   */
  onOwnEvent(event) {
    for (const waiter of [...this.waiters]) waiter(event);
  }

  /** Adds the devices to the seat, unless they are there, and returns their senders. */
  async plugIn() {
    this.plugged ??= { keyboard: new VirtualDevice(this.seat, KEYBOARD_DEVICE), pointer: new VirtualDevice(this.seat, POINTER_DEVICE) };
    const { keyboard, pointer } = this.plugged;
    await Promise.all([keyboard.ready, pointer.ready]);
    return { keyboard: keyboard.sender, pointer: pointer.sender };
  }

  /** Removes the devices from the seat, unless they hold something down. */
  unplug() {
    if (this.held.size > 0) return;
    this.plugged?.keyboard.sender.run_dispose();
    this.plugged?.pointer.sender.run_dispose();
    this.plugged = null;
  }

  /**
   * Sends an event, and waits until the Shell has handled it.
   *
   * Mutter drops a key that the layout lacks, and a press or release of what the person holds too. A motion of no
   * length goes through the same queue, so an event that has not come before that one has been dropped.
   * @param {(time: number) => void} send
   * @param {(event: ShellObject) => boolean} isIt
   * @returns {Promise<"sent" | "dropped" | "unconfirmed">}
   */
  deliver(send, isIt) {
    return new Promise((resolve) => {
      let hasAsked = false;
      const finish = (/** @type {"sent" | "dropped" | "unconfirmed"} */ outcome) => {
        this.waiters.delete(waiter);
        clearTimeout(timer);
        // The Shell tells of an event before it passes it on.
        GLib.idle_add(GLib.PRIORITY_DEFAULT, () => void resolve(outcome));
      };
      const waiter = (/** @type {ShellObject} */ event) => {
        if (isIt(event)) finish("sent");
        else if (hasAsked && event.type() === Clutter.EventType.MOTION && event.get_time() === askedAt) finish("dropped");
      };
      let askedAt = 0;
      let timer = setTimeout(() => {
        const now = GLib.get_monotonic_time();
        hasAsked = true;
        askedAt = Math.floor(now / 1000) >>> 0;
        this.plugged?.pointer.sender.notify_relative_motion(now, 0, 0);
        timer = setTimeout(() => finish("unconfirmed"), GIVE_UP_MS);
      }, DROP_SUSPECTED_MS);
      this.waiters.add(waiter);
      send(GLib.get_monotonic_time());
    });
  }

  /**
   * Delivers a key's event, and waits until the input method has handed it back.
   *
   * Keys go by way of IBus and modifiers do not, so a Shift that was released sooner would be lost from its letter.
   * IBus answers in order, and does nothing with the release of a key that has no symbol.
   * @param {(time: number) => void} send
   * @param {(event: ShellObject) => boolean} isIt
   */
  async deliverKey(send, isIt) {
    const outcome = await this.deliver(send, isIt);
    const { currentFocus, _context: context } = this.main.inputMethod;
    if (outcome !== "sent" || !currentFocus || !context) return outcome;
    await new Promise((resolve) => {
      context.process_key_event_async(Clutter.KEY_VoidSymbol, 0, IBUS_RELEASE_MASK, GIVE_UP_MS, null, resolve);
    });
    await new Promise((resolve) => GLib.idle_add(GLib.PRIORITY_DEFAULT, () => void resolve(null)));
    return outcome;
  }

  /**
   * Presses something, and records how to release it.
   * @param {object} client
   * @param {string} name
   * @param {(down: boolean) => Promise<string>} set
   */
  async hold(client, name, set) {
    if (this.main.sessionMode.isLocked) return "locked";
    this.held.set(name, { client, release: () => set(false) });
    return set(true);
  }

  /**
   * Releases something, if it is down.
   * @param {string} name
   */
  async release(name) {
    const outcome = (await this.held.get(name)?.release()) ?? "sent";
    if (outcome === "unconfirmed") return outcome;
    this.held.delete(name);
    return "sent";
  }

  /**
   * Releases what a client holds, last first.
   * @param {object} client
   */
  async releaseAllOf(client) {
    for (const [name, holder] of [...this.held].reverse()) {
      if (holder.client === client) await this.release(name);
    }
  }

  /**
   * Presses or releases a key, in the person's own layout. Text that this lacks goes through the input method.
   * @param {object} client
   * @param {KeyRequest} request
   */
  async key(client, { keysym, down, text, us_code: usCode }) {
    const name = `key ${keysym}`;
    if (!down) return this.release(name);
    const { keyboard } = await this.plugIn();
    const canCommit = text !== null && Boolean(this.main.inputMethod.currentFocus) && !this.main.sessionMode.isLocked;
    // Mutter presses the wrong key for a character that needs both Shift and AltGr, which no ASCII one does.
    if (canCommit && keysym > 0x7f) return this.commit(text);

    const isKey = (/** @type {ShellObject} */ event, /** @type {boolean} */ isDown) =>
      event.type() === (isDown ? Clutter.EventType.KEY_PRESS : Clutter.EventType.KEY_RELEASE) &&
      (event.get_flags() & Clutter.EventFlags.FLAG_REPEATED) === 0;
    const state = (/** @type {boolean} */ isDown) => (isDown ? Clutter.KeyState.PRESSED : Clutter.KeyState.RELEASED);
    /** @type {number | null} */
    let pressedCode = null;
    let pressedSymbol = 0;
    const isThisKey = (/** @type {ShellObject} */ event, /** @type {boolean} */ isDown) => {
      if (!isKey(event, isDown)) return false;
      if (!isDown) return event.get_key_code() === pressedCode;
      pressedSymbol = event.get_key_symbol();
      // Mutter first presses Shift or AltGr, for a character that needs it.
      const isLevelKey = [Clutter.KEY_Shift_L, Clutter.KEY_ISO_Level3_Shift].includes(pressedSymbol);
      if (isLevelKey && pressedSymbol !== keysym) return false;
      pressedCode = event.get_key_code();
      return true;
    };
    const outcome = await this.hold(client, name, (isDown) =>
      this.deliverKey((time) => keyboard.notify_keyval(time, keysym, state(isDown)), (event) => isThisKey(event, isDown)),
    );
    if (outcome === "sent" && text !== null && pressedSymbol !== keysym) return "other_character";
    if (outcome !== "dropped") return outcome;
    await this.release(name);
    if (canCommit) return this.commit(text);
    if (text !== null || usCode === null) return outcome;
    return this.hold(client, name, (isDown) =>
      this.deliverKey((time) => keyboard.notify_key(time, usCode, state(isDown)), (event) => isKey(event, isDown)),
    );
  }

  /**
   * Enters text as an input method does. Mutter sends it when it is next idle.
   * @param {string} text
   * @returns {Promise<string>}
   */
  commit(text) {
    this.main.inputMethod.commit(text);
    return new Promise((resolve) => GLib.idle_add(GLib.PRIORITY_DEFAULT_IDLE + 1, () => void resolve("sent")));
  }

  /**
   * @param {object} client
   * @param {number} button Clutter's number for it.
   * @param {boolean} down
   */
  async button(client, button, down) {
    const name = `button ${button}`;
    if (!down) return this.release(name);
    const { pointer } = await this.plugIn();
    return this.hold(client, name, (isDown) =>
      this.deliver(
        (time) => pointer.notify_button(time, button, isDown ? Clutter.ButtonState.PRESSED : Clutter.ButtonState.RELEASED),
        (event) => event.type() === (isDown ? Clutter.EventType.BUTTON_PRESS : Clutter.EventType.BUTTON_RELEASE),
      ),
    );
  }

  /** @param {"up" | "down" | "left" | "right"} direction */
  async wheel(direction) {
    if (this.main.sessionMode.isLocked) return "locked";
    const { pointer } = await this.plugIn();
    const way = Clutter.ScrollDirection[direction.toUpperCase()];
    return this.deliver(
      (time) => pointer.notify_discrete_scroll(time, way, Clutter.ScrollSource.WHEEL),
      (event) => event.type() === Clutter.EventType.SCROLL,
    );
  }

  /** @param {Point} point */
  async move({ x, y }) {
    if (this.main.sessionMode.isLocked) return "locked";
    const { pointer } = await this.plugIn();
    return this.deliver((time) => pointer.notify_absolute_motion(time, x, y), (event) => event.type() === Clutter.EventType.MOTION);
  }
}
