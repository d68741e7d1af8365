// Answers Handrail's requests, one JSON value a line, on a socket in the user's runtime folder.
//
// It uses no bus, because sandboxed applications may be allowed to call the Shell there. It serves only the Handrail
// program that installed it. What a connection holds down or shows goes away with that connection.

import Clutter from "gi://Clutter";
import Gio from "gi://Gio";
import GLib from "gi://GLib";
import Meta from "gi://Meta";

import { Devices } from "./devices.js";
import { InputMonitor } from "./monitor.js";
import { Panel } from "./panel.js";
import { Windows } from "./windows.js";

/** The version of the requests and replies. Handrail uses the extension only if it has the same. */
const PROTOCOL = 1;

/** One connection from Handrail. */
class Client {
  /** @param {ShellObject} connection */
  constructor(connection) {
    this.connection = connection;
    this.lines = new Gio.DataInputStream({ base_stream: connection.get_input_stream() });
    this.isListening = false;
    /** @type {Panel | null} */
    this.panel = null;
  }

  /**
   * Returns the next request, or null once the connection has ended.
   * @returns {Promise<any>}
   */
  async receive() {
    const result = await new Promise((resolve) => {
      this.lines.read_line_async(GLib.PRIORITY_DEFAULT, null, (/** @type {unknown} */ _, /** @type {unknown} */ done) => resolve(done));
    });
    const [line] = this.lines.read_line_finish_utf8(result);
    return line === null ? null : JSON.parse(line);
  }

  /**
   * Sends a message. The Shell must never wait, so a client that has stopped reading is cut off.
   * @param {unknown} message
   */
  send(message) {
    const bytes = new TextEncoder().encode(`${JSON.stringify(message)}\n`);
    try {
      if (this.connection.socket.send_with_blocking(bytes, false, null) === bytes.length) return;
    } catch {
      // Its buffer is full, or it has gone.
    }
    this.cutOff();
  }

  /** Ends the connection, after which `receive` returns null. */
  cutOff() {
    this.isListening = false;
    try {
      this.connection.socket.shutdown(true, true);
    } catch {
      // It has ended already.
    }
  }

  /**
   * Whether the other end runs this program. An upgrade may have replaced its file meanwhile.
   * @param {string} program
   */
  runs(program) {
    const pid = this.connection.socket.get_credentials().get_unix_pid();
    return [program, `${program} (deleted)`].includes(GLib.file_read_link(`/proc/${pid}/exe`));
  }
}

export class Service {
  /**
   * Starts to listen. Returns null on X11, where Handrail needs no help.
   * @param {ShellObject} main The Shell's `ui/main` module.
   * @param {string} program The path of the Handrail program.
   */
  static start(main, program) {
    return Meta.is_wayland_compositor?.() === false ? null : new Service(main, program);
  }

  /**
   * @param {ShellObject} main
   * @param {string} program
   */
  constructor(main, program) {
    this.main = main;
    this.program = program;
    /** @type {Set<Client>} */
    this.clients = new Set();
    this.windows = new Windows(main);
    this.devices = new Devices(main);
    this.monitor = new InputMonitor(this.devices, this.windows, (event) => this.broadcast(event));

    const pid = new Gio.Credentials().get_unix_pid();
    this.path = `${GLib.get_user_runtime_dir()}/handrail-shell.${pid}.sock`;
    GLib.unlink(this.path);
    this.listener = new Gio.SocketService();
    const address = Gio.UnixSocketAddress.new(this.path);
    this.listener.add_address(address, Gio.SocketType.STREAM, Gio.SocketProtocol.DEFAULT, null);
    this.listener.connect("incoming", (/** @type {unknown} */ _, /** @type {ShellObject} */ connection) => {
      this.serve(new Client(connection)).catch(console.error);
      return true;
    });
  }

  /** Stops listening, and ends every connection. */
  stop() {
    this.listener.stop();
    this.listener.close();
    GLib.unlink(this.path);
    this.windows.stop();
    for (const client of this.clients) client.cutOff();
  }

  /**
   * Answers one client's requests in order, and then undoes what it has left.
   * @param {Client} client
   */
  async serve(client) {
    try {
      if (!client.runs(this.program)) return;
      this.clients.add(client);
      this.monitor.start();
      for (let request; (request = await client.receive()) !== null; ) {
        client.send((await this.answer(client, request)) ?? null);
      }
    } catch (error) {
      // A client that is killed with a reply unread resets the connection.
      if (!(error instanceof GLib.Error)) throw error;
    } finally {
      client.connection.close(null);
      client.panel?.destroy();
      await this.devices.releaseAllOf(client);
      this.clients.delete(client);
      if (this.clients.size === 0) {
        this.devices.unplug();
        this.monitor.stop();
      }
    }
  }

  /**
   * Carries out one request, and returns its reply.
   * @param {Client} client
   * @param {any} request
   */
  answer(client, request) {
    const { devices, windows } = this;
    switch (request.op) {
      case "hello":
        return PROTOCOL;
      case "listen":
        client.isListening = true;
        return null;
      case "layout":
        return { ...windows.describe(), panel: this.findPanel()?.area() ?? null };
      case "window_at":
        return windows.idAt(request.point);
      case "focus":
        return windows.keyboardHolder();
      case "activate":
        return windows.activate(request.window);
      case "place":
        return windows.place(request.window, request.frame);
      case "close":
        return windows.close(request.window);
      case "state":
        return { is_locked: this.main.sessionMode.isLocked, is_held_by_person: this.monitor.isHeld(), ...devices.describe() };
      case "show_panel":
        client.panel ??= new Panel(this.main, devices, (event) => this.broadcast(event));
        return client.panel.show(request);
      case "raise_panel":
        return client.panel?.raise(request.on_top) ?? false;
      case "move_panel":
        return client.panel?.moveTo(request.point);
      case "outline":
        return client.panel?.outline(request);
      case "key":
        if (request.down && request.focus !== null && request.focus !== windows.keyboardHolder()) return "focus_changed";
        return request.down && request.text !== null ? this.typeCharacter(client, request) : devices.key(client, request);
      case "button":
        return devices.button(client, request.button, request.down);
      case "wheel":
        return devices.wheel(request.direction);
      case "move":
        return devices.move(request.point);
      case "unplug":
        return devices.unplug();
      default:
        throw new Error("Handrail sent an unknown request");
    }
  }

  /**
   * Presses a character's key. If another window takes the focus while it is on its way, the Shell swallows it.
   * @param {Client} client
   * @param {any} request
   */
  async typeCharacter(client, request) {
    const sink = new Clutter.Actor({ reactive: true });
    /** @type {ShellObject} */
    let grab = null;
    let pressesBefore = 0;
    const signal = global.display.connect("notify::focus-window", () => {
      if (grab) return;
      pressesBefore = this.monitor.keyPresses;
      global.stage.add_child(sink);
      grab = global.stage.grab(sink);
    });
    try {
      const outcome = await this.devices.key(client, request);
      if (!grab || this.monitor.keyPresses === pressesBefore) return outcome;
      await this.devices.release(`key ${request.keysym}`);
      return "focus_changed";
    } finally {
      global.display.disconnect(signal);
      grab?.dismiss();
      sink.destroy();
    }
  }

  /** Returns the panel that is showing, if there is one. */
  findPanel() {
    return [...this.clients].reverse().find((client) => client.panel)?.panel;
  }

  /**
   * Sends an event to every client that has asked for them.
   * @param {Record<string, any>} event
   */
  broadcast(event) {
    const at = event.point && this.findPanel()?.toOwnPoint(event.point);
    const message = at ? { event: "pressed_over_panel", at } : event;
    for (const client of this.clients) {
      if (client.isListening) client.send(message);
    }
  }
}
