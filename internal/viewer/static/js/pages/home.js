// The first page: what the catalog holds, or the results of a search.

/** @import { Asset, Facet, Page, View } from "../types.js" */
import { ASSET, PAGE, query } from "../api.js";
import { h } from "../dom.js";
import { freshHref, get } from "../state.js";
import { ASSET_HEADINGS, assetRow, code, count, empty, moment, narrow, paged, region, table } from "../widgets.js";

/** @typedef {{resources: {name: string, type: string, updatedAt: string}[], assetTypes: Facet[]}} Catalog */

const CATALOG = "query Catalog { resources { name type updatedAt } assetTypes { value count } }";

const SEARCH = `query Search($text: String, $kinds: [AssetKind!], $types: [String!], $resources: [String!], $after: String) {
  assets(search: $text, kinds: $kinds, types: $types, resources: $resources, after: $after) { ${PAGE} nodes { ${ASSET} } }
}`;

/** @returns {View} */
export function homePage() {
  const element = h("div", { class: "page" });
  const show = region(element);
  const update = () =>
    show([get("q"), get("type"), get("resource")], async (signal) => {
      document.title = get("q") ? `${get("q")} · Headwater` : "Headwater";
      /** @type {Catalog} */
      const catalog = await query(CATALOG, {}, signal);
      if (catalog.assetTypes.length === 0) return howToImport();
      return get("q") || get("type") || get("resource") ? results(catalog) : [contents(catalog), await results(catalog)].flat();
    });
  return { element, update };
}

function howToImport() {
  const server = location.origin + location.pathname.replace(/\/$/, "");
  return h("div", { class: "welcome" },
    h("h1", {}, "There is nothing here yet"),
    h("p", { class: "muted" }, "The catalog is empty, or holds nothing that you may view. Import some lineage to begin."),
    h("h3", {}, "A dbt project"),
    code(`headwater import --server ${server} --resource postgres://db:5432 target/manifest.json`),
    h("h3", {}, "SQL scripts, mapping sheets, EDC or Manta exports"),
    code(`headwater import --server ${server} --resource warehouse FILE...`),
    h("h3", {}, "Airflow, Spark or anything else that sends OpenLineage"),
    code(`export OPENLINEAGE_URL=${server}`),
    h("h3", {}, "Or look around a demo catalog first"),
    code("headwater serve --demo"));
}

/** @param {Catalog} catalog */
function contents({ resources, assetTypes }) {
  const total = assetTypes.reduce((sum, facet) => sum + facet.count, 0);
  return [
    h("h1", {}, "Where did this come from, and what depends on it?"),
    h("p", { class: "muted" }, `Search or browse ${count(total, "asset")} in ${count(resources.length, "resource")}.`),
    h("div", { class: "resources" }, resources.map(({ name, type, updatedAt }) =>
      h("a", { class: "card", href: freshHref({ resource: name }), title: `Updated ${moment(updatedAt)}` },
        h("strong", {}, name),
        h("span", { class: "muted" }, type)))),
  ];
}

/** @param {Catalog} catalog */
async function results({ resources, assetTypes }) {
  const [text, type, resource] = [get("q"), get("type"), get("resource")];
  const variables = {
    text: text || undefined,
    // Columns would swamp a list that nothing narrows.
    kinds: text || type ? undefined : ["DATASET", "PROCESS"],
    types: type ? [type] : undefined,
    resources: resource ? [resource] : undefined,
  };
  /** @type {(after: string | null) => Promise<Page<Asset>>} */
  const search = async (after) => /** @type {{assets: Page<Asset>}} */ (await query(SEARCH, { ...variables, after })).assets;
  const first = await search(null);
  const title = text ? `${count(first.totalCount, "result")} for “${text}”` : type ? count(first.totalCount, "asset") : "Datasets and processes";
  const body = h("tbody");
  return [
    h("div", { class: "heading" }, h("h2", {}, title),
      narrow("type", assetTypes.map(({ value }) => value)), narrow("resource", resources.map(({ name }) => name))),
    first.totalCount > 0
      ? table(ASSET_HEADINGS, body)
      : empty("Nothing matches", h("p", {}, "Search looks for a part of a name, such as orders or public.orders.total.")),
    paged(body, first, (asset) => assetRow(asset), search),
  ];
}
