/* exported findCover */
// Runs in each frame of a page in Firefox, and only reads. Positions are in the screen's pixels.

/**
 * An element as accessibility describes it. One that `isPassive` may leave its clicks to an ancestor.
 * @typedef {{tag: string, id: string, area: number[], isPassive: boolean}} Wanted
 */

/** The window, with where its viewport starts on the screen. */
const frame = /** @type {Window & {mozInnerScreenX: number, mozInnerScreenY: number}} */ (/** @type {unknown} */ (window));

/**
 * Returns an element's left, top, width and height.
 * @param {Element} element
 * @returns {number[]}
 */
function areaOf(element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  const area = [left + frame.mozInnerScreenX, top + frame.mozInnerScreenY, width, height];
  return area.map((length) => Math.round(length * devicePixelRatio));
}

/**
 * Returns the elements that an event on this one passes through, starting with itself.
 * @param {Element | undefined} element
 * @returns {Element[]}
 */
function eventPath(element) {
  const path = [];
  while (element) {
    path.push(element);
    element = element.assignedSlot ?? element.parentElement ?? /** @type {ShadowRoot | null} */ (element.parentNode)?.host;
  }
  return path;
}

/**
 * Finds the wanted element in these trees. Of several in the same place, an empty one is more likely to be the cover.
 * @param {Wanted} wanted
 * @param {(Document | ShadowRoot)[]} roots
 * @returns {Element[]}
 */
function findMatches({ tag, id, area }, roots) {
  if (!tag) return [];
  const tolerance = 3 + Math.min(area[2], area[3]) / 8;
  const isInPlace = (/** @type {Element} */ element) =>
    areaOf(element).every((length, index) => Math.abs(length - area[index]) <= tolerance);
  const sameTag = roots.flatMap((root) => [...root.querySelectorAll(CSS.escape(tag))]);
  const matches = sameTag.filter((element) => element.id === id && isInPlace(element));
  const filled = matches.filter((element) => element.hasChildNodes());
  return filled.length > 0 ? filled : matches;
}

/**
 * Whether the wanted element is in a bar that stays in place, higher or lower than accessibility says.
 * Now and then Firefox keeps the place that such a bar had during a scroll.
 * @param {Wanted} wanted
 * @returns {boolean}
 */
function isLeftBehind({ tag, id, area: [left, , width, height] }) {
  if (!tag) return false;
  const isSticky = (/** @type {Element} */ element) => getComputedStyle(element).position === "sticky";
  return [...document.querySelectorAll(CSS.escape(tag))].some((element) => {
    const [ownLeft, , ownWidth, ownHeight] = areaOf(element);
    const difference = Math.max(Math.abs(ownLeft - left), Math.abs(ownWidth - width), Math.abs(ownHeight - height));
    return element.id === id && difference <= 1 && eventPath(element).some(isSticky);
  });
}

/**
 * Says, in JSON, what takes a click at a point in place of one of the wanted elements: its area, or null for an ancestor.
 * Returns undefined if the click reaches each of them that is in this frame.
 * @param {number} screenX
 * @param {number} screenY
 * @param {Wanted[]} wantedElements
 * @returns {string | undefined}
 */
function findCover(screenX, screenY, wantedElements) {
  if (document.hidden) return undefined;
  const x = screenX / devicePixelRatio - frame.mozInnerScreenX;
  const y = screenY / devicePixelRatio - frame.mozInnerScreenY;
  /** The document, and each open shadow tree at the point. @type {(Document | ShadowRoot)[]} */
  const roots = [document];
  let top = document.elementFromPoint(x, y);
  for (const root of roots) {
    for (const { shadowRoot } of root.elementsFromPoint(x, y).flatMap(eventPath)) {
      if (shadowRoot && !roots.includes(shadowRoot)) roots.push(shadowRoot);
    }
  }
  for (let inner; (inner = top?.shadowRoot?.elementFromPoint(x, y)) && inner.getRootNode() === top?.shadowRoot; ) {
    top = inner;
  }
  if (!top) return undefined;

  const reached = eventPath(top);
  const labelled = reached.map((element) => /** @type {HTMLLabelElement} */ (element).control);
  for (const wanted of wantedElements) {
    const matches = findMatches(wanted, roots);
    if (matches.length === 0 && isLeftBehind(wanted)) return JSON.stringify(null);
    if (matches.length === 0 || matches.some((match) => reached.includes(match) || labelled.some((control) => control === match))) {
      continue;
    }
    const isAncestor = matches.some((match) => eventPath(match).includes(top));
    // Text that a shadow tree shows in a slot counts as its host's.
    if (isAncestor && (wanted.isPassive || top.shadowRoot)) continue;
    return JSON.stringify(isAncestor ? null : areaOf(top));
  }
  return undefined;
}
