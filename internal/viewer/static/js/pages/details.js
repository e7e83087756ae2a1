// The Details tab: an asset's properties, what it holds, and its contexts.

/** @import { Asset, AssetFacts, Context, Page, Property, View } from "../types.js" */
import { ASSET, PAGE, download, query, save } from "../api.js";
import { button, h, icon } from "../dom.js";
import { FACTS, about, contextLine, properties, propertyList } from "../facts.js";
import { allOf, pagesOf } from "../lists.js";
import { href } from "../state.js";
import { atRevision } from "../trace-input.js";
import { assetLink, attempt, code, later, moment, paged, region, row, section, table } from "../widgets.js";

/** @typedef {Asset & {description: string | null}} Member */

const MEMBER = `${ASSET} description`;
const CONTEXT = "id name state startedAt endedAt properties { key value }";

/**
 * @template T
 * @param {Asset} asset
 * @param {string} selection
 * @returns {Promise<T>}
 */
async function read(asset, selection) {
  const document = `query Details($id: ID!, $atRevision: ID) { asset(id: $id, atRevision: $atRevision) { ${selection} } }`;
  return /** @type {{asset: T}} */ (await query(document, { id: asset.id, atRevision: atRevision() })).asset;
}

/**
 * @param {Asset} asset
 * @returns {View}
 */
export function detailsTab(asset) {
  const element = h("div", { class: "page" });
  // A signed link is short-lived, so it is asked for when it is wanted.
  const downloadProperties = async () =>
    download(/** @type {{propertiesUrl: string}} */ (await read(asset, "propertiesUrl")).propertiesUrl);
  region(element)("once", async () => {
    const [facts, held, ran] = await Promise.all([
      /** @type {Promise<AssetFacts>} */ (read(asset, FACTS)),
      members(asset),
      asset.kind === "PROCESS" && contexts(asset),
    ]);
    return h("div", { class: "details" },
      h("div", { class: "card" }, about(facts), properties(facts),
        button([icon("download"), "Download properties"], () => attempt(downloadProperties))),
      h("div", {}, section("Definition", code(facts.expression)), ran, held));
  });
  return { element, update() {} };
}

/** @param {Asset} asset */
async function members(asset) {
  /** @type {(after: string | null) => Promise<Page<Member>>} */
  const next = pagesOf(asset, "children", MEMBER);
  const first = await next(null);
  const body = h("tbody");
  /** @param {Member} member */
  const render = (member) => row(assetLink(member, member.name), member.type, h("span", { class: "muted" }, member.description));
  return first.totalCount > 0 && section(`${asset.kind === "DATASET" ? "Fields" : "Contents"} (${first.totalCount})`,
    table(["Name", "Type", "Description"], body), paged(body, first, render, next));
}

/** @param {Asset} process */
async function contexts(process) {
  /** @type {(after: string | null) => Promise<Page<Context & {properties: Property[]}>>} */
  const next = pagesOf(process, "contexts", CONTEXT);
  const first = await next(null);
  const downloadAll = async () => {
    const text = JSON.stringify(await allOf(next), null, 2);
    save(new Blob([text], { type: "application/json" }), `${process.name}-contexts.json`);
  };
  const list = h("div", { class: "contexts" });
  return first.totalCount > 0 && section(`Contexts (${first.totalCount})`,
    list, paged(list, first, contextEntry, next), button([icon("download"), "Download contexts"], () => attempt(downloadAll)));
}

/** @param {Context & {properties: Property[]}} context */
function contextEntry(context) {
  const entry = h("details", {}, h("summary", {}, contextLine(context)));
  const facts = propertyList([{ key: "Id", value: context.id }, { key: "Ended", value: moment(context.endedAt) }, ...context.properties]);
  const trace = h("a", { class: "button", href: href({ tab: null, context: context.id }) }, "Trace this context");
  const open = () => entry.append(h("div", {}, facts, contextEnds(context, "sources"), contextEnds(context, "targets"), trace));
  entry.addEventListener("toggle", open, { once: true });
  return entry;
}

/**
 * @param {Context} context
 * @param {"sources" | "targets"} side
 */
function contextEnds({ id }, side) {
  const document = `query Ends($id: ID!, $after: String) { context(id: $id) { list: ${side}(after: $after) { ${PAGE} nodes { ${ASSET} } } } }`;
  /** @param {string | null} after */
  const next = async (after) => /** @type {{context: {list: Page<Asset>}}} */ (await query(document, { id, after })).context.list;
  return later(async () => {
    const first = await next(null);
    const list = h("ul", { class: "plain" });
    const footer = paged(list, first, (asset) => h("li", {}, assetLink(asset)), next);
    return first.totalCount > 0 && section(side === "sources" ? "Read" : "Wrote", list, footer);
  });
}
