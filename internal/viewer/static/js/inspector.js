// What the side panel says of a selected asset or link.

/** @import { Item, Picture } from "./diagram/picture.js" */
/** @import { Asset, AssetFacts, LinkId, Page, Transformation, Variables } from "./types.js" */
import { ASSET, PAGE, query } from "./api.js";
import { button, h, iconButton } from "./dom.js";
import { FACTS, TRANSFORMATION, about, properties, transformationEntry } from "./facts.js";
import { amend, assetHref, change, get } from "./state.js";
import { expansion } from "./trace-input.js";
import { assetLink, badge, code, count, paged, section, words } from "./widgets.js";

const LISTED_LINKS = 50;

const ASSET_FACTS = `query Inspect($id: ID!, $atRevision: ID) { asset(id: $id, atRevision: $atRevision) { ${FACTS} } }`;

/** @param {LinkId} link */
export const pickLink = ({ source, target, kind }) => amend({ link: JSON.stringify({ source, target, kind }), asset: null });

/** @param {string} asset */
export const pickAsset = (asset) => amend({ asset, link: null });

/**
 * @param {string} title
 * @param {string} kind
 */
function heading(title, kind) {
  return h("header", {}, h("h2", {}, title, badge(kind)), iconButton("close", "Close the panel", () => pickAsset("")));
}

/**
 * @param {string} label
 * @param {string} url
 */
const action = (label, url) => h("a", { class: "button", href: url }, label);

/**
 * @param {Picture} picture
 * @param {Item} item
 * @param {string} atRevision
 */
export async function inspectAsset(picture, item, atRevision) {
  /** @type {{asset: AssetFacts}} */
  const { asset } = await query(ASSET_FACTS, { id: item.id, atRevision });
  return [
    heading(asset.name, asset.type),
    h("p", { class: "muted" }, asset.qualifiedName),
    h("div", { class: "actions" },
      h("a", { class: "button primary", href: assetHref(asset.id) }, "Trace from here"),
      action("Details", assetHref(asset.id, { tab: "details" })),
      action("Logic", assetHref(asset.id, { tab: "logic", context: get("context") }))),
    asset.virtual && h("p", { class: "muted" }, "This asset is virtual: a flow names it, but no import declares it."),
    ...about(asset),
    section("Definition", code(asset.expression)),
    section("Comes from", linkList(picture, item, "into")),
    section("Goes to", linkList(picture, item, "outOf")),
    properties(asset),
  ];
}

/**
 * Lists an asset's links, which is also how the keyboard reaches them.
 * @param {Picture} picture
 * @param {Item} item
 * @param {"into" | "outOf"} side
 */
function linkList(picture, item, side) {
  const links = picture.linksAt(item, side);
  /** @param {Picture["links"][number]} link */
  const entry = (link) => {
    const other = picture.items.get(side === "into" ? link.source : link.target);
    const name = h("span", {}, [other?.card?.name, other?.name].filter(Boolean).join("."));
    return button([name, link.kind !== "VALUE" && badge(words(link.kind)), link.plus && badge("indirect")], () => pickLink(link), { class: "entry" });
  };
  const list = h("div", {}, links.slice(0, LISTED_LINKS).map(entry));
  const rest = links.slice(LISTED_LINKS);
  const more = button(`Show ${rest.length} more`, () => more.replaceWith(h("div", {}, rest.map(entry))));
  return links.length > 0 ? [list, rest.length > 0 && more] : [];
}

/**
 * @template T
 * @param {Variables} input a trace that holds the link
 * @param {LinkId} link
 * @param {string} selection which may use $after
 * @param {string | null} [after]
 * @returns {Promise<T>}
 */
async function readLink(input, link, selection, after) {
  const declared = selection.includes("$after") ? ", $after: String" : "";
  const document = `query Link($input: TraceInput!, $source: ID!, $target: ID!, $kind: FlowKind!${declared}) {
    trace(input: $input) { link(source: $source, target: $target, kind: $kind) { ${selection} } }
  }`;
  /** @type {{trace: {link: T | null}}} */
  const { trace } = await query(document, { input, ...link, after });
  if (!trace.link) throw new Error("Nothing more is known of this link.");
  return trace.link;
}

/**
 * @param {Variables} input a trace that holds the link
 * @param {LinkId} link
 */
export async function inspectLink(input, link) {
  const THROUGH = `through(after: $after) { ${PAGE} nodes { ${ASSET} } }`;
  const STEPS = `transformations(after: $after) { ${PAGE} nodes { ${TRANSFORMATION} } }`;
  /**
   * @typedef {{indirect: boolean, sourceAsset: Asset, targetAsset: Asset & {expression: string | null},
   *   through: Page<Asset>, transformations: Page<Transformation>}} Answer
   * @type {(selection: string, after?: string | null) => Promise<Answer>}
   */
  const read = (selection, after) => readLink(input, link, selection, after);
  const { indirect, sourceAsset, targetAsset, through, transformations } =
    await read(`indirect sourceAsset { ${ASSET} } targetAsset { ${ASSET} expression } ${THROUGH} ${STEPS}`);
  const [steps, hidden] = [h("div"), h("ul", { class: "plain" })];
  const logic = assetHref(link.target, { tab: "logic", source: link.source, context: get("context") });
  return [
    heading("Link", link.kind === "VALUE" ? "Value flow" : words(link.kind)),
    h("dl", {}, h("dt", {}, "From"), h("dd", {}, assetLink(sourceAsset)), h("dt", {}, "To"), h("dd", {}, assetLink(targetAsset))),
    h("div", { class: "actions" },
      indirect ? button("Expand", () => change(expansion(link, true)), { class: "primary" }) : action("Logic diagram", logic)),
    section("Transformation logic",
      transformations.totalCount > 0 ? steps : !targetAsset.expression && h("p", { class: "muted" }, "No import states any for this link."),
      transformations.totalCount > 0 &&
        paged(steps, transformations, transformationEntry, async (after) => (await read(STEPS, after)).transformations)),
    section(`Definition of ${targetAsset.name}`, code(targetAsset.expression)),
    through.totalCount > 0 && section(`Passes through ${count(through.totalCount, "asset")}`, hidden,
      paged(hidden, through, (asset) => h("li", {}, assetLink(asset), badge(asset.type)), async (after) => (await read(THROUGH, after)).through)),
  ];
}
