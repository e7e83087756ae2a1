// Readers of an asset's paged lists.

/** @import { Asset, Page } from "./types.js" */
import { PAGE, query } from "./api.js";
import { atRevision } from "./trace-input.js";

/**
 * Makes the reader of the pages of one of an asset's lists.
 * @template T
 * @param {Asset} asset
 * @param {"children" | "fields" | "contexts"} list
 * @param {string} selection
 * @returns {(after: string | null, namePrefix?: string) => Promise<Page<T>>}
 */
export function pagesOf(asset, list, selection) {
  const [declared, passed] = list === "contexts" ? ["", ""] : [", $namePrefix: String", ", namePrefix: $namePrefix"];
  const document = `query List($id: ID!, $atRevision: ID, $after: String${declared}) {
    asset(id: $id, atRevision: $atRevision) { list: ${list}(after: $after${passed}) { ${PAGE} nodes { ${selection} } } }
  }`;
  return async (after, namePrefix) => {
    /** @type {{asset: {list: Page<T>}}} */
    const data = await query(document, { id: asset.id, atRevision: atRevision(), after, namePrefix });
    return data.asset.list;
  };
}

/**
 * @template T
 * @param {(after: string | null) => Promise<Page<T>>} next
 */
export async function allOf(next) {
  let page = await next(null);
  const nodes = [...page.nodes];
  while (page.pageInfo.hasNextPage) {
    page = await next(page.pageInfo.endCursor);
    nodes.push(...page.nodes);
  }
  return nodes;
}
