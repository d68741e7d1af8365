// Shows a scene of the aim campaign as a web page, and reports what its controls receive.

/**
 * @typedef {{kind: string, name: string, style: number, options: string[], children: Part[]}} Part
 * @typedef {{scene?: Part[], number?: number}} Command
 */

/** What has been clicked since the last report. @type {string[]} */
let clicks = [];
/** The controls by name. @type {Map<string, HTMLElement>} */
const controls = new Map();
/** The values that each field's `input` event has announced. @type {Map<string, string>} */
const values = new Map();
/** How many late changes have been started and not yet made. */
let pendingChanges = 0;
/** When anything last scrolled. */
let scrolledAt = 0;

/**
 * Creates an element.
 * @param {string} tag
 * @param {string} style
 * @param {(Node | string)[]} children
 * @returns {HTMLElement}
 */
function create(tag, style, ...children) {
  const element = document.createElement(tag);
  element.style.cssText = style;
  element.append(...children);
  return element;
}

/**
 * Registers an element as the control with this name.
 * @param {HTMLElement} element
 * @param {string} name
 * @returns {HTMLElement}
 */
function control(element, name) {
  element.dataset.control = name;
  controls.set(name, element);
  return element;
}

/**
 * Creates a button.
 * @param {string} name
 * @param {() => void} onClick
 * @returns {HTMLElement}
 */
function button(name, onClick = () => {}) {
  const element = control(create("button", "", name), name);
  element.addEventListener("click", onClick);
  return element;
}

/**
 * Registers a field, whose value counts only once the page has been told of it.
 * @param {HTMLElement} element
 * @param {string} name
 * @param {() => string} read
 * @returns {HTMLElement}
 */
function field(element, name, read = () => /** @type {HTMLInputElement} */ (element).value) {
  element.setAttribute("aria-label", name);
  values.set(name, read());
  element.addEventListener("input", () => values.set(name, read()));
  return control(element, name);
}

/**
 * Creates an `input` of this type.
 * @param {string} type
 * @returns {HTMLInputElement}
 */
function input(type) {
  return Object.assign(document.createElement("input"), { type });
}

/**
 * Records every click in a document, by the control that it reached, and notes its scrolling.
 * @param {Document} target
 */
function listenTo(target) {
  target.addEventListener("pointerdown", (event) => {
    const path = /** @type {HTMLElement[]} */ (event.composedPath());
    const name = path.find((element) => element.dataset?.control)?.dataset.control;
    if (!name) clicks.push("the background");
  }, true);
  target.addEventListener("click", (event) => {
    const path = /** @type {HTMLElement[]} */ (event.composedPath());
    const reached = path.find((element) => element.dataset?.control);
    if (reached instanceof HTMLAnchorElement) event.preventDefault();
    // A label passes its click on to its check box, which is counted then. The pad keeps its own record.
    const isCounted = reached && reached.tagName !== "LABEL" && reached.role !== "img" && (reached.tagName === "BUTTON" || !values.has(reached.dataset.control ?? ""));
    if (isCounted) clicks.push(reached.dataset.control ?? "");
  }, true);
  target.addEventListener("scroll", () => (scrolledAt = performance.now()), true);
}

/** How each kind of part is built. @type {Record<string, (part: Part, children: HTMLElement[]) => HTMLElement>} */
const builders = {
  button: (part) => create("div", `margin:4px 0 4px ${part.style % 300}px`, button(part.name)),
  disabled: (part) => create("div", "", Object.assign(button(part.name), { disabled: true })),
  link(part) {
    const link = control(Object.assign(create("a", "", part.name), { href: "#" }), part.name);
    const isRightToLeft = /[\u0590-\u05ff]/.test(part.name);
    const filler = isRightToLeft ? "מילים לפני הקישור " : "Some words before it ";
    const paragraph = create("p", `width:${170 + (part.style % 70)}px;line-height:2.2`, filler, link, ` ${filler}`);
    paragraph.dir = isRightToLeft ? "rtl" : "ltr";
    return paragraph;
  },
  checkbox(part) {
    const box = control(input("checkbox"), part.name);
    // Styled check boxes hide the real one, and leave only its label to click.
    if (part.style % 2) box.style.cssText = "position:absolute;width:1px;height:1px;clip:rect(0 0 0 0)";
    const label = create("label", "position:relative", box, part.name);
    label.dataset.control = part.name;
    return create("div", "", label);
  },
  field: (part) => create("div", "", field(input("text"), part.name)),
  date: (part) => create("div", "", field(input("date"), part.name)),
  time: (part) => create("div", "", field(input("time"), part.name)),
  editor(part) {
    if (part.style % 2) {
      const editor = Object.assign(create("div", "border:1px solid;height:60px;width:300px;overflow:auto;white-space:pre-wrap"), { contentEditable: "true" });
      return field(editor, part.name, () => editor.innerText.replaceAll("\u00a0", " ").replace(/\n$/, ""));
    }
    return create("div", "", field(create("textarea", "height:60px;width:300px"), part.name));
  },
  select(part) {
    const list = create("select", "", ...part.options.map((option) => new Option(option)));
    return create("div", "", field(list, part.name));
  },
  upload(part) {
    const chooser = input("file");
    chooser.addEventListener("change", () => values.set(part.name, chooser.files?.[0].name ?? ""));
    return create("div", "", button(part.name, () => chooser.click()));
  },
  covered(part) {
    if (part.style % 5 === 0) {
      const veiled = create("div", "position:relative;width:320px", button(part.name));
      const veil = create("style", "", "div:has(> style)::after {content: ''; position: absolute; inset: 0; background: #fdd}");
      veiled.append(veil);
      return veiled;
    }
    const cover = create("div", "position:absolute;inset:0;background:#fdd;z-index:1", part.style % 2 ? "Notice" : "");
    const both = part.style % 4 < 2 ? [cover, button(part.name)] : [button(part.name), cover];
    return create("div", "position:relative;width:320px", ...both);
  },
  half_covered(part) {
    const wide = button(part.name);
    wide.style.width = "300px";
    const cover = create("div", "position:absolute;inset:0 100px 0 0;background:#dfd", "Ribbon");
    return create("div", "position:relative;width:300px", wide, cover);
  },
  scroller(part, children) {
    const behaviour = part.style % 2 ? "smooth" : "auto";
    const bar = create("div", "position:sticky;top:0;height:30px;background:#ddf;z-index:2", "Heading");
    const area = create("div", `height:${110 + (part.style % 90)}px;overflow:auto;border:1px solid;margin:4px;scroll-behavior:${behaviour}`, ...children);
    if (part.style % 3 === 0) area.prepend(bar);
    return area;
  },
  transformed(part, children) {
    const styles = ["transform:rotate(3deg)", "transform:scale(0.8) translate(30px,10px)", "zoom:1.3", "zoom:0.75"];
    return create("div", `width:420px;margin:30px;${styles[part.style % styles.length]}`, ...children);
  },
  shadow(_part, children) {
    const host = create("div", "");
    host.attachShadow({ mode: "open" }).append(...children);
    return host;
  },
  frame(_part, children) {
    const frame = /** @type {HTMLIFrameElement} */ (create("iframe", "display:block;width:520px;height:140px"));
    frame.srcdoc = "<!doctype html><title>Frame</title>";
    pendingChanges += 1;
    frame.addEventListener("load", () => {
      const inner = /** @type {Document} */ (frame.contentDocument);
      listenTo(inner);
      inner.body.append(...children);
      pendingChanges -= 1;
    });
    return frame;
  },
  panel(part, children) {
    // It slides in from the side, by a transform or by layout, and goes at once when it is closed.
    const panel = create("div", "position:fixed;top:70px;right:0;width:440px;background:#eee;z-index:9;display:none", ...children);
    const from = part.style % 2 ? { transform: "translateX(100%)" } : { right: "-440px" };
    panel.append(button(`Close ${part.name}`, () => (panel.style.display = "none")));
    const opener = button(part.name, () => {
      panel.style.display = "block";
      panel.animate([{ ...from, offset: 0 }], { duration: 150 + (part.style % 400), easing: "ease-out" });
    });
    document.body.append(panel);
    return create("div", "", opener);
  },
  shifter(part) {
    const spacer = create("div", "height:0");
    const shift = () => {
      spacer.style.height = spacer.style.height === "0px" ? "28px" : "0px";
      pendingChanges -= 1;
    };
    return create("div", "", spacer, button(part.name, () => {
      pendingChanges += 1;
      setTimeout(shift, 20 + (part.style % 180));
    }));
  },
  hover(part) {
    const row = create("div", "", button(part.name));
    row.addEventListener("pointerenter", () => (row.style.paddingBottom = "28px"));
    row.addEventListener("pointerleave", () => (row.style.paddingBottom = "0"));
    return row;
  },
};

/**
 * Builds a part and all that is in it.
 * @param {Part} part
 * @returns {HTMLElement}
 */
function build(part) {
  return builders[part.kind](part, part.children.map(build));
}

/**
 * Creates the pad, which records which button was used on it, and how far it was dragged.
 * @returns {HTMLElement}
 */
function pad() {
  const element = create("div", "position:absolute;left:200px;top:5px;width:200px;height:30px;background:#fff;user-select:none");
  Object.assign(element, { role: "img", ariaLabel: "Pad" });
  element.dataset.control = "Pad";
  let startX = 0;
  element.addEventListener("pointerdown", (event) => (startX = event.clientX));
  element.addEventListener("pointerup", (event) => clicks.push(`Pad ${event.button ? "right" : "left"} ${Math.round(event.clientX - startX)}`));
  element.addEventListener("contextmenu", (event) => event.preventDefault());
  return element;
}

/**
 * Replaces the page's content with a scene, between two bars that stay in place.
 * @param {Part[]} scene
 * @param {number} number
 */
function show(scene, number) {
  controls.clear();
  values.clear();
  document.body.replaceChildren();
  document.documentElement.style.scrollBehavior = number % 2 ? "smooth" : "auto";
  const bar = "position:sticky;height:44px;background:#ccd;z-index:5;";
  const top = create("div", `${bar}top:0`, button(`Scene ${number}`), pad());
  document.body.append(top, ...scene.map(build), create("div", `${bar}bottom:0`, "Footer"));
}

/** Waits until nothing moves or is about to. */
async function rest() {
  const isMoving = () => pendingChanges > 0 || document.getAnimations().length > 0 || performance.now() - scrolledAt < 80;
  do {
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 10)));
  } while (isMoving());
}

/** Returns the clicks since the last report, each field's value, and where each button of the outermost page is. */
function report() {
  /** @type {Record<string, number[]>} */
  const places = {};
  for (const [name, element] of controls) {
    if (element.tagName === "BUTTON" && element.ownerDocument === document) {
      const { left, top, right, bottom } = element.getBoundingClientRect();
      places[name] = [left, top, right, bottom].map(Math.round);
    }
  }
  const state = { clicks, values: Object.fromEntries(values), places };
  clicks = [];
  return state;
}

export {};

listenTo(document);
for (;;) {
  const response = await fetch("/exchange", { method: "POST", body: JSON.stringify(report()) });
  /** @type {Command} */
  const command = await response.json();
  if (command.scene) show(command.scene, command.number ?? 0);
  await rest();
}
