// The interactive diagram that the viewer and the embed share.

/** @import { Item, Picture } from "./picture.js" */
/** @import { LinkId } from "../types.js" */
import { assign, fill, h, iconButton, isTyping, svg } from "../dom.js";
import { finder } from "./find.js";
import { minimap } from "./minimap.js";
import { linkOf } from "./picture.js";
import { neighbour } from "./steps.js";
import { Viewport, middle } from "./viewport.js";

/**
 * @typedef {object} Handlers
 * @property {(id: string) => void} pickAsset with "" when the selection is cleared
 * @property {(link: LinkId) => void} pickLink
 * @property {(id: string) => void} [open] a double click
 * @property {(link: LinkId) => void} [expand]
 * @property {(side: "lineage" | "impact") => void} [showMore]
 */

const ZOOM_STEP = 1.25;
const PAN_STEP = 80;

/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Canvas {
  /** @type {Picture | undefined} */
  picture;
  #frame = h("div", {
    class: "frame", tabindex: 0, role: "application",
    "aria-label": "Diagram. Arrow keys move between assets, Enter selects, plus and minus zoom.",
  });
  #viewport = new Viewport(this.#frame, () => this.#paint());
  #minimap = minimap(this.#viewport);
  #finder = finder(() => this.picture?.items.values() ?? [], ({ rect }) => this.#viewport.centreOn(rect), (item) => this.#focus(item));
  #legend = h("ul", { class: "legend plain hw-diagram", "aria-label": "Legend", hidden: true });
  #percent = h("span", { class: "percent muted" });
  /** The asset under the first click of what may become a double click. */
  #clicked = "";
  #printed = h("div", { class: "printed" });
  /** What the picture holds, in a few words. */
  status = h("span", { class: "status muted" });

  /** @param {Handlers} handlers */
  constructor(handlers) {
    this.handlers = handlers;
    this.element = h("div", { class: handlers.expand ? "canvas expandable" : "canvas" },
      h("div", { class: "stage" }, this.#frame, this.#legend, this.#minimap.element), this.#controls(), this.#printed);
    this.#frame.addEventListener("click", (event) => this.#click(event));
    this.#frame.addEventListener("dblclick", () => this.#clicked && handlers.open?.(this.#clicked));
    this.#frame.addEventListener("keydown", (event) => !isTyping(event) && this.#key(event) && event.preventDefault());
    new ResizeObserver(() => this.#resized()).observe(this.#frame);
  }

  #controls() {
    const legend = iconButton("legend", "Legend", () => {
      this.#legend.hidden = !this.#legend.hidden;
      legend.setAttribute("aria-pressed", String(!this.#legend.hidden));
    });
    return h("div", { class: "controls", role: "group", "aria-label": "Diagram controls" },
      iconButton("minus", "Zoom out", () => this.#viewport.zoom(1 / ZOOM_STEP)),
      this.#percent,
      iconButton("plus", "Zoom in", () => this.#viewport.zoom(ZOOM_STEP)),
      iconButton("fit", "Fit", () => this.#viewport.fit()),
      iconButton("centre", "Centre on the seed", () => this.#centreOnSeed()),
      assign(legend, { "aria-pressed": "false" }),
      this.#finder.element,
      this.status);
  }

  /**
   * Shows a picture. If the reader has moved the view, the card nearest its middle stays where it is.
   * @param {Picture} picture
   */
  show(picture) {
    const view = this.#viewport;
    /** @param {Item} card */
    const offset = ({ rect }) => Math.hypot(middle(rect).x - view.centre.x, middle(rect).y - view.centre.y);
    const before = this.picture?.cards.filter(({ id }) => picture.items.has(id)).sort((a, b) => offset(a) - offset(b))[0];
    const after = before && picture.items.get(before.id);
    const hadFocus = this.#frame.contains(document.activeElement);

    this.picture = picture;
    view.bounds = picture.bounds;
    fill(this.#frame, assign(picture.root, { width: "100%", height: "100%" }));
    fill(this.#legend, picture.keys.map(legendEntry));
    fill(this.#printed, picture.original);
    this.#minimap.draw(picture);
    this.#finder.mark();
    if (view.chosen && before && after) {
      view.moveTo({ x: view.centre.x + after.rect.x - before.rect.x, y: view.centre.y + after.rect.y - before.rect.y });
    } else {
      view.open(picture.seed?.rect ?? picture.bounds);
    }
    if (hadFocus) this.#frame.focus();
  }

  /**
   * @param {string} asset
   * @param {LinkId | null} link
   */
  select(asset, link) {
    this.picture?.highlight(asset, link);
    this.#keepPickedInSight();
  }

  #resized() {
    if (!this.picture || this.#frame.clientWidth === 0) return;
    const view = this.#viewport;
    // A panel that opens for a selection must not make the picture jump away from it.
    const steady = view.chosen || (!view.fitsLegibly && this.picture.root.classList.contains("hw-dimmed"));
    if (steady) view.holdStill();
    else view.open(this.picture.seed?.rect ?? this.picture.bounds);
    this.#keepPickedInSight();
  }

  #keepPickedInSight() {
    const item = this.#itemAt(this.#frame.querySelector(".hw-picked"));
    if (item) this.#reveal(item);
  }

  /** @param {Item} item */
  #reveal({ rect }) {
    const topLine = { ...rect, height: Math.min(rect.height, 40) };
    if (this.#frame.clientWidth > 0 && !this.#viewport.shows(topLine)) this.#viewport.moveTo(middle(topLine));
  }

  #paint() {
    const { x, y, width, height } = this.#viewport.visible;
    this.picture?.root.setAttribute("viewBox", `${x} ${y} ${width} ${height}`);
    this.#percent.textContent = `${Math.round(this.#viewport.scale * 100)}%`;
    this.#minimap.update();
  }

  #centreOnSeed() {
    if (this.picture?.seed) this.#viewport.centreOn(this.picture.seed.rect);
  }

  /** @param {EventTarget | null} target */
  #itemAt(target) {
    const id = target instanceof Element && target.closest("[data-asset]")?.getAttribute("data-asset");
    return id ? this.picture?.items.get(id) : undefined;
  }

  /** @param {Item} [item] */
  #focus(item) {
    (item?.element ?? this.#frame).focus({ preventScroll: true });
    if (item) this.#reveal(item);
  }

  /** @param {MouseEvent} event */
  #click({ target, detail }) {
    // The second click of a double click may land elsewhere, once the first has opened a panel.
    if (!(target instanceof Element) || detail > 1) return;
    const { pickAsset, pickLink, expand, showMore } = this.handlers;
    this.#clicked = "";
    const mark = target.closest("[data-mark]")?.getAttribute("data-mark");
    const link = target.closest("[data-source]");
    if (link instanceof SVGElement) (mark === "expand" && expand ? expand : pickLink)(linkOf(link));
    else if (mark?.startsWith("more-") && showMore) showMore(mark === "more-lineage" ? "lineage" : "impact");
    else pickAsset((this.#clicked = this.#itemAt(target)?.id ?? ""));
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} whether the key means something here
   */
  #key({ key, shiftKey, target }) {
    const [item, arrow, view] = [this.#itemAt(target), ARROWS[key], this.#viewport];
    if (arrow && shiftKey) view.pan(-arrow[0] * PAN_STEP, -arrow[1] * PAN_STEP);
    else if (arrow && this.picture) this.#focus(item ? (neighbour(this.picture, item, ...arrow) ?? item) : this.picture.seed);
    else if (item && (key === "Enter" || key === " ")) this.handlers.pickAsset(item.id);
    else if (key === "Escape") this.handlers.pickAsset("");
    else if (key === "+" || key === "=") view.zoom(ZOOM_STEP);
    else if (key === "-") view.zoom(1 / ZOOM_STEP);
    else if (key === "0") view.fit();
    else if (key === "c") this.#centreOnSeed();
    else return false;
    return true;
  }
}

/**
 * The server's legend lies under the picture, where nobody would pan to it, so its entries are moved to a panel.
 * @param {SVGElement} key
 */
function legendEntry(key) {
  const sample = svg("svg", { viewBox: "-20 -10 40 20", "stroke-linecap": "round", "aria-hidden": "true" }, key.querySelector(".hw-sample"));
  return h("li", {}, sample, key.querySelector(".hw-label")?.textContent);
}
