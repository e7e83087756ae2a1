// A picture from the server, with an index of what is in it. This relies only on
// the classes and data- attributes that the docs promise to every page.

/** @import { LinkId } from "../types.js" */
import { fetchExport } from "../api.js";

/**
 * @typedef {{x: number, y: number, width: number, height: number}} Rect
 * @typedef {{id: string, name: string, element: SVGElement, rect: Rect, rows: Item[], card?: Item}} Item a card or a row
 * @typedef {LinkId & {element: SVGElement, plus?: SVGElement}} Link
 */

/**
 * @param {Element} parent
 * @param {string} selector
 */
const all = (parent, selector) => /** @type {SVGGraphicsElement[]} */ ([...parent.querySelectorAll(selector)]);

/**
 * @param {Element | null} element
 * @param {string} name
 */
const number = (element, name) => Number(element?.getAttribute(name));

/**
 * @param {SVGElement} element a link, or its plus
 * @returns {LinkId}
 */
export function linkOf({ dataset: { source = "", target = "", kind = "" } }) {
  return { source, target, kind };
}

/**
 * @param {string} url an exportUrl of an SVG
 * @param {AbortSignal} signal
 */
export async function loadPicture(url, signal) {
  const text = await (await fetchExport(url, signal)).text();
  const root = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
  if (!(root instanceof SVGSVGElement) || root.querySelector("parsererror")) throw new Error("The picture did not arrive whole.");
  return new Picture(root);
}

export class Picture {
  /** @param {SVGSVGElement} root */
  constructor(root) {
    /** The whole picture as it came, for printing. */
    this.original = /** @type {SVGSVGElement} */ (root.cloneNode(true));
    this.graph = /** @type {SVGGElement} */ (root.querySelector(".hw-graph"));
    this.keys = all(root, ".hw-key");
    this.root = root;
    root.replaceChildren(this.graph);
    /** @type {Rect} */
    this.bounds = { x: 0, y: 0, width: number(this.graph, "data-width"), height: number(this.graph, "data-height") };
    this.cards = all(root, ".hw-card").map(readCard);
    this.items = new Map(this.cards.flatMap((card) => [card, ...card.rows]).map((item) => [item.id, item]));
    const pluses = new Map(all(root, ".hw-plus").map((plus) => [JSON.stringify(linkOf(plus)), plus]));
    /** @type {Link[]} */
    this.links = all(root, ".hw-link").map((element) => ({ ...linkOf(element), element, plus: pluses.get(JSON.stringify(linkOf(element))) }));
    this.into = groupBy(this.links, "target");
    this.outOf = groupBy(this.links, "source");
    this.seed = this.cards.find(({ element }) => element.classList.contains("hw-seed")) ?? this.cards[0];
  }

  /**
   * The links at an asset on one side, with those of its rows.
   * @param {Item} item
   * @param {"into" | "outOf"} side
   */
  linksAt(item, side) {
    return [item, ...item.rows].flatMap(({ id }) => this[side].get(id) ?? []);
  }

  /** @param {LinkId | null} link */
  findLink(link) {
    return link ? this.outOf.get(link.source)?.find(({ target, kind }) => target === link.target && kind === link.kind) : undefined;
  }

  /**
   * Lights an asset with all that flows into and out of it, or one link, and dims the rest.
   * @param {string} asset
   * @param {LinkId | null} link
   */
  highlight(asset, link) {
    for (const element of all(this.root, ".hw-lit, .hw-picked")) element.classList.remove("hw-lit", "hw-picked");
    const item = this.items.get(asset);
    const picked = this.findLink(link);
    const links = item ? [...this.flow(item, "into"), ...this.flow(item, "outOf")] : picked ? [picked] : [];
    this.root.classList.toggle("hw-dimmed", Boolean(item ?? picked));
    (item ?? picked)?.element.classList.add("hw-picked");
    const ends = links.flatMap(({ source, target }) => [this.items.get(source), this.items.get(target)]);
    for (const lit of [...links, ...[item, ...ends].flatMap((end) => [end, end?.card])]) lit?.element.classList.add("hw-lit");
    for (const { plus } of links) plus?.classList.add("hw-lit");
  }

  /**
   * The links that lead on from an asset on one side, never turning round.
   * @param {Item} item
   * @param {"into" | "outOf"} side
   */
  flow(item, side) {
    const found = new Set(this.linksAt(item, side));
    const reached = new Set();
    for (const link of found) {
      const next = side === "into" ? link.source : link.target;
      if (!reached.has(next)) this[side].get(next)?.forEach((each) => found.add(each));
      reached.add(next);
    }
    return found;
  }
}

/**
 * Sizes come from attributes, since asking the browser would make it lay out the picture first.
 * @param {SVGGraphicsElement} element
 * @returns {Item}
 */
function readCard(element) {
  const { e: x, f: y } = element.transform.baseVal.getItem(0).matrix;
  const box = element.querySelector(".hw-box");
  const card = item(element, { x, y, width: number(box, "width"), height: number(box, "height") });
  card.rows = all(element, ".hw-row").map((row) => {
    const band = row.querySelector(".hw-band");
    return { ...item(row, { ...card.rect, y: y + number(band, "y"), height: number(band, "height") }), card };
  });
  return card;
}

/**
 * @param {SVGElement} element
 * @param {Rect} rect
 * @returns {Item}
 */
function item(element, rect) {
  element.setAttribute("tabindex", "-1");
  return { id: element.dataset.asset ?? "", name: element.querySelector(".hw-name")?.textContent ?? "", element, rect, rows: [] };
}

/**
 * @param {Link[]} links
 * @param {"source" | "target"} end
 */
function groupBy(links, end) {
  /** @type {Map<string, Link[]>} */
  const groups = new Map();
  for (const link of links) {
    if (!groups.get(link[end])?.push(link)) groups.set(link[end], [link]);
  }
  return groups;
}
