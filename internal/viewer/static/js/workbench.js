// A diagram with its notices, its side panel and its exports: what the Lineage,
// Overview and Logic tabs have in common.

/** @import { Handlers } from "./diagram/canvas.js" */
/** @import { Child } from "./dom.js" */
/** @import { Drawable, LinkId, Variables, View } from "./types.js" */
import { download } from "./api.js";
import { Canvas } from "./diagram/canvas.js";
import { loadPicture } from "./diagram/picture.js";
import { button, checkbox, choice, fill, h } from "./dom.js";
import { inspectAsset, inspectLink, pickAsset, pickLink } from "./inspector.js";
import { notices } from "./notices.js";
import { assetHref, change, get, go, href, parse, writes } from "./state.js";
import { SHOW_EVERYTHING, picture } from "./trace-input.js";
import { attempt, count, failure, latest, loading, menu, region, startOver } from "./widgets.js";

/**
 * @template {Drawable} T
 * @typedef {object} Subject what a tab draws
 * @property {(selection: string, variables: Variables, signal?: AbortSignal) => Promise<T>} read asks for
 *   the answer. The selection may use $format and $picture, and variables may hold atRevision.
 * @property {string} selection what present needs besides the picture
 * @property {(answer: T) => Promise<{chips?: Child[], panel?: Child[], instead?: Child, hint?: Child}>} present
 * @property {Child[]} tools
 * @property {Child[]} [exports] more entries for the Export menu
 * @property {Partial<Handlers>} [handlers]
 * @property {() => Variables} [linksIn] the trace that holds the links, if the answer is one
 */

const EXPORT = "exportUrl(format: $format, picture: $picture)";

/** Declares the variables that a Subject's selection is given. */
export const EXPORT_VARIABLES = "$format: TraceFormat!, $picture: PictureInput";

const FORMATS = { CSV: "CSV", JSONL: "JSON Lines", DOT: "Graphviz DOT", MERMAID: "Mermaid" };

/** @returns {LinkId | null} */
function pickedLink() {
  try {
    return /** @type {LinkId | null} */ (parse(get("link") || "null"));
  } catch {
    return null; // a damaged selection is no reason to refuse the diagram
  }
}

/**
 * The least trace that holds a link of an overview or of logic.
 * @param {LinkId} link
 */
function traceInto({ target }) {
  const context = get("context") || undefined;
  return { seed: target, direction: "LINEAGE", controlFlow: "COMPLETE", maxHops: 1, filter: SHOW_EVERYTHING, context, maxNodes: 1_000_000 };
}

/**
 * @template {Drawable} T
 * @param {Subject<T>} subject
 * @returns {View}
 */
export function workbench(subject) {
  const canvas = new Canvas({ pickAsset, pickLink, open: (id) => go(assetHref(id)), ...subject.handlers });
  const [chips, warnings] = [h("div", { class: "chips" }), h("div", { class: "notices" })];
  const cover = h("div", { class: "cover" }, loading());
  const panel = h("aside", { class: "panel", "aria-label": "Selection", hidden: true });
  const body = h("div", { class: "bench" }, canvas.element, panel, cover);
  const fillPanel = region(panel);
  /** @type {{revision: string, panel?: Child[]} | undefined} */
  let shown;
  let pictures = 0;

  const run = latest(body, (error, retry) => {
    shown = undefined;
    fill(warnings);
    fill(chips);
    fill(cover, failure(error, retry, startOver()));
  });

  /** @param {AbortSignal} signal */
  async function load(signal) {
    const variables = { format: "SVG", picture: { ...picture(), legend: true } };
    const answer = await subject.read(`revision incompleteReasons ${EXPORT} ${subject.selection}`, variables, signal);
    const [drawn, extras] = await Promise.all([loadPicture(answer.exportUrl, signal), subject.present(answer)]);
    signal.throwIfAborted();
    shown = { revision: answer.revision, panel: extras.panel };
    pictures++;
    fill(chips, extras.chips);
    fill(warnings, notices(answer), extras.hint);
    fill(cover, extras.instead);
    canvas.show(drawn);
    const assets = drawn.cards.reduce((sum, { rows }) => sum + (rows.length || 1), 0);
    canvas.status.textContent = `${count(assets, "asset")} · ${count(drawn.links.length, "link")} · revision ${answer.revision}`;
    showSelection();
  }

  function showSelection() {
    const drawn = canvas.picture;
    if (!shown || !drawn) return;
    const { revision, panel: standing } = shown;
    const [item, link] = [drawn.items.get(get("asset")), pickedLink()];
    const linked = Boolean(drawn.findLink(link));
    panel.hidden = !item && !linked && !standing;
    canvas.select(get("asset"), link);
    fillPanel([item?.id, linked && link, pictures], async () => {
      if (item) return inspectAsset(drawn, item, revision);
      return link && linked ? inspectLink({ ...(subject.linksIn?.() ?? traceInto(link)), atRevision: revision }, link) : standing;
    });
  }

  /**
   * Exports what is on the screen, also if the catalog has changed since.
   * @param {string} format
   * @param {boolean} [legend]
   */
  const save = (format, legend = false) => attempt(async () => {
    const variables = { format, picture: { ...picture(), legend }, ...(shown && { atRevision: shown.revision }) };
    await download((await subject.read(EXPORT, variables)).exportUrl);
  });

  const exportMenu = menu("download", "Export", () => [
    button("SVG picture", () => save("SVG")),
    button("SVG picture with legend", () => save("SVG", true)),
    Object.entries(FORMATS).map(([format, label]) => button(label, () => save(format))),
    h("hr"),
    button("Print", () => setTimeout(() => print())),
    subject.exports,
  ]);
  const toolbar = h("div", { class: "toolbar" }, subject.tools, h("div", { class: "actions" }, viewMenu(), exportMenu));
  return {
    element: h("div", { class: "workbench" }, toolbar, chips, warnings, body),
    update() {
      run([href({ asset: null, link: null }), writes], load);
      showSelection();
    },
  };
}

function viewMenu() {
  return menu("options", "View", () => [
    choice("Compact view", checkbox(picture().compact, (compact) => change({ compact }))),
    choice("Business terms", checkbox(picture().businessTerms, (terms) => change({ terms }))),
  ]);
}
