/* exported rateAsPage, survey */
// Runs in a frame of a page in Chromium, apart from the page's own scripts, and only reads.

/** Left, top, width and height on the screen. @typedef {number[]} Area */
/** The six numbers of the matrix that takes a frame's coordinates to the screen's. @typedef {number[]} ToScreen */
/**
 * What is reported of a node. Only a node that accessibility may misplace has a `place`, and only a frame has `inner`.
 * @typedef {{place?: {extents: Area, shown: Area | null}, inner?: ToScreen}} Finding
 */
/**
 * What a node gets from its ancestors.
 * @typedef {object} Inherited
 * @property {DOMMatrix} shape How they scale and turn it.
 * @property {boolean} canScroll Whether one of them can scroll.
 * @property {boolean} inStaticScroller Whether the nearest that can is not positioned.
 * @property {boolean} isMisplaced
 * @property {DOMRect} clip The area outside which it does not show.
 * @property {DOMRect} absoluteClip The same, if it is absolutely positioned.
 */

/** The most nodes that are reported of one frame. */
const MAX_FINDINGS = 10_000;
/** The parts of a drawing that can have a place in the accessibility tree. */
const MEANINGFUL_SHAPES = "a, text, foreignObject, [role], [aria-label], [tabindex], :has(> title)";
/** The elements whose accessible children a script cannot find by their place. */
const HAS_HIDDEN_PARTS = "area, audio, canvas, details, input, select, video";

/**
 * Says how likely it is that this is the page that shows in an area of the screen. Zero means that it is not.
 * @param {Area} area
 * @returns {number}
 */
function rateAsPage([left, top, width, height]) {
  const isInWindow = left >= screenX && top >= screenY && left < screenX + outerWidth && top < screenY + outerHeight;
  // A scroll bar may or may not be counted.
  const difference = Math.max(Math.abs(innerWidth * devicePixelRatio - width), Math.abs(innerHeight * devicePixelRatio - height));
  if (document.hidden || !isInWindow || difference > 32) return 0;
  return document.hasFocus() ? 2 : 1;
}

/**
 * Returns how an element's style scales, turns or skews it. That is all of its transform but the translation.
 * @param {CSSStyleDeclaration} style
 * @returns {DOMMatrix | undefined}
 */
function shapeOf({ rotate, scale, transform }) {
  if (rotate === "none" && scale === "none" && transform === "none") return undefined;
  const angle = parseFloat(rotate.split(" ").at(-1) ?? "") || 0;
  const [across, down = across] = scale === "none" ? [1] : scale.split(" ").map(Number);
  const { a, b, c, d } = new DOMMatrix(transform);
  const shape = new DOMMatrix().rotate(angle).scale(across, down).multiply(new DOMMatrix([a, b, c, d, 0, 0]));
  return shape.isIdentity ? undefined : shape;
}

/**
 * Whether an element's content is larger than it is.
 * @param {Element} element
 * @returns {boolean}
 */
function overflows(element) {
  return element.scrollHeight > element.clientHeight || element.scrollWidth > element.clientWidth;
}

/**
 * Returns what two rectangles share, which has no size if they are apart.
 * @param {DOMRect} one
 * @param {DOMRect} other
 * @returns {DOMRect}
 */
function intersect(one, other) {
  const left = Math.max(one.left, other.left);
  const top = Math.max(one.top, other.top);
  const width = Math.min(one.right, other.right) - left;
  const height = Math.min(one.bottom, other.bottom) - top;
  return new DOMRect(left, top, Math.max(width, 0), Math.max(height, 0));
}

/**
 * Returns where a rectangle of the frame is on the screen, and how much of it shows through a clip.
 * @param {DOMRect} rect
 * @param {DOMRect} clip
 * @param {DOMMatrix} toScreen
 * @returns {{extents: Area, shown: Area | null}}
 */
function placeOf(rect, clip, toScreen) {
  const convert = (/** @type {DOMRect} */ part) => {
    const { p1, p2, p3, p4 } = DOMQuad.fromRect(part);
    const corners = [p1, p2, p3, p4].map((corner) => toScreen.transformPoint(corner));
    const { left, top, width, height } = new DOMQuad(...corners).getBounds();
    return [left, top, width, height].map(Math.round);
  };
  const shown = intersect(rect, clip);
  return { extents: convert(rect), shown: shown.width && shown.height ? convert(shown) : null };
}

/**
 * Returns the matrix for the content of a frame element. A transform leaves the centre of its rectangle the centre.
 * @param {HTMLIFrameElement} element
 * @param {DOMMatrix} shape
 * @param {DOMMatrix} toScreen
 * @returns {ToScreen}
 */
function enterFrame(element, shape, toScreen) {
  const { x, y, width, height } = element.getBoundingClientRect();
  const { paddingLeft, paddingTop } = getComputedStyle(element);
  const left = element.clientLeft + parseFloat(paddingLeft) - element.offsetWidth / 2;
  const top = element.clientTop + parseFloat(paddingTop) - element.offsetHeight / 2;
  const atCentre = toScreen.translate(x + width / 2, y + height / 2);
  const { a, b, c, d, e, f } = atCentre.multiply(shape).scale(element.currentCSSZoom).translate(left, top);
  return [a, b, c, d, e, f];
}

/**
 * Returns the element that takes a click at a point of the frame, and all that hold it. A label stands for its control.
 * @param {DOMPoint} point
 * @returns {Set<Element>}
 */
function pathAt({ x, y }) {
  let top = document.elementFromPoint(x, y);
  for (let inner; (inner = top?.shadowRoot?.elementFromPoint(x, y)) && inner.getRootNode() === top?.shadowRoot; ) {
    top = inner;
  }
  const taker = top?.closest("a[href], button, input, select, textarea, label");
  let element = (taker instanceof HTMLLabelElement && taker.control) || top;
  /** @type {Set<Element>} */
  const path = new Set();
  while (element) {
    path.add(element);
    element = element.assignedSlot ?? element.parentElement ?? /** @type {ShadowRoot | null} */ (element.parentNode)?.host ?? null;
  }
  return path;
}

/**
 * Whether the elements on a path take a click outside one of their own rectangles, as a link that is stretched over a
 * card does. The browser's hit test then answers with a guess.
 * @param {Set<Element>} path
 * @param {DOMPoint} point
 * @returns {boolean}
 */
function reachesBeyond(path, { x, y }) {
  const [top] = path;
  // Only the browser knows the parts of these.
  if (!top || top.matches(HAS_HIDDEN_PARTS) || (top.localName.includes("-") && !top.shadowRoot)) return false;
  return [...path].some((element) => {
    const rect = element.getBoundingClientRect();
    const isOutside = x < rect.left || x > rect.right || y < rect.top || y > rect.bottom;
    return isOutside && !element.matches("html, body") && element.getClientRects().length > 0;
  });
}

/**
 * Returns the nodes that are drawn as an element's children.
 * @param {Element} element
 * @returns {Iterable<Node>}
 */
function childrenOf(element) {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  return assigned.length > 0 ? assigned : (element.shadowRoot ?? element).childNodes;
}

/**
 * Finds the nodes that accessibility may misplace, the frames that show, and the ancestors of both.
 * If a point on the screen is given, it finds the elements that a click there would reach instead.
 * Returns the findings in JSON, followed by their nodes. The first is the document's.
 * @param {ToScreen | null} matrix The outermost frame has none.
 * @param {Area} page
 * @param {boolean} isMisplaced Whether the frame itself is.
 * @param {number[] | null} point
 * @returns {(string | Node)[]}
 */
function survey(matrix, page, isMisplaced, point) {
  const toScreen = new DOMMatrix(matrix ?? [devicePixelRatio, 0, 0, devicePixelRatio, page[0], page[1]]);
  const inFrame = point && toScreen.inverse().transformPoint({ x: point[0], y: point[1] });
  const path = inFrame && pathAt(inFrame);
  if (path && reachesBeyond(path, inFrame)) isMisplaced = true;
  const viewport = new DOMRect(0, 0, innerWidth, innerHeight);
  let shownCount = 0;
  const range = document.createRange();
  /** @type {Map<Node, Finding>} */
  const findings = new Map([[document, isMisplaced ? { place: placeOf(viewport, viewport, toScreen) } : {}]]);

  /** @type {(node: Node, inherited: Inherited) => void} */
  const visit = (node, inherited) => {
    if ((path && !(node instanceof Element && path.has(node))) || findings.size > MAX_FINDINGS) return;
    if (node instanceof Text && inherited.isMisplaced && node.data.trim()) {
      range.selectNodeContents(node);
      findings.set(node, { place: placeOf(range.getBoundingClientRect(), inherited.clip, toScreen) });
    }
    if (!(node instanceof Element)) return;
    const style = getComputedStyle(node);
    if (style.display === "none" || (node.ariaHidden === "true" && !path)) return;

    const { position } = style;
    const clip = position === "fixed" ? viewport : position === "absolute" ? inherited.absoluteClip : inherited.clip;
    const ownShape = shapeOf(style);
    // A drawing scales its parts with no help from styles.
    const isPartOfDrawing = node instanceof SVGElement && node.ownerSVGElement !== null;
    const mayBeScaled = isPartOfDrawing ? node.matches(MEANINGFUL_SHAPES) : ownShape !== undefined;
    const forChildren = { ...inherited, clip };
    forChildren.isMisplaced ||= mayBeScaled && inherited.canScroll;
    forChildren.isMisplaced ||= position === "absolute" && inherited.inStaticScroller;
    if (ownShape) forChildren.shape = inherited.shape.multiply(ownShape);
    // The outermost elements give their overflow to the viewport.
    if (style.overflow !== "visible" && node.clientHeight > 0 && !node.matches("html, body")) {
      forChildren.clip = intersect(clip, node.getBoundingClientRect());
    }
    if (style.overflow !== "visible" && overflows(node)) {
      forChildren.canScroll = true;
      forChildren.inStaticScroller = position === "static" && node !== document.documentElement;
    }
    if (position !== "static" || ownShape) forChildren.absoluteClip = forChildren.clip;

    const sizeBefore = findings.size;
    const shownBefore = shownCount;
    for (const child of childrenOf(node)) visit(child, forChildren);
    /** @type {Finding} */
    const finding = {};
    if (forChildren.isMisplaced) {
      finding.place = placeOf(node.getBoundingClientRect(), clip, toScreen);
      // One that only holds what shows is given no size, so that it is looked into.
      if (!finding.place.shown && shownCount > shownBefore) finding.place.extents = [0, 0, 0, 0];
      if (finding.place.shown) shownCount += 1;
    }
    if (node instanceof HTMLIFrameElement && placeOf(node.getBoundingClientRect(), clip, toScreen).shown) {
      finding.inner = enterFrame(node, forChildren.shape, toScreen);
    }
    if (path || finding.place || finding.inner || findings.size > sizeBefore) findings.set(node, finding);
  };

  visit(document.documentElement, {
    shape: new DOMMatrix(),
    canScroll: overflows(document.scrollingElement ?? document.documentElement),
    inStaticScroller: false,
    isMisplaced,
    clip: viewport,
    absoluteClip: viewport,
  });
  return [JSON.stringify([...findings.values()]), ...findings.keys()];
}
