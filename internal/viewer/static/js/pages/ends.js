// The End objects tab: where an asset's data begins, and where it ends up.

/** @import { Asset, View } from "../types.js" */
import { ASSET, query } from "../api.js";
import { fill, h } from "../dom.js";
import { notices } from "../notices.js";
import { chip, scopeChips } from "../scope-chips.js";
import { get, href } from "../state.js";
import { reach, traceInput } from "../trace-input.js";
import { ASSET_HEADINGS, assetRow, narrow, region, section, startOver, table, words } from "../widgets.js";

/**
 * @typedef {{origins: Asset[], destinations: Asset[], totalNodes: number, incompleteReasons: string[],
 *   savedFilter: {name: string} | null}} Ends
 */

const ENDS = `query Ends($input: TraceInput!) {
  trace(input: $input) { origins { ${ASSET} } destinations { ${ASSET} } totalNodes incompleteReasons savedFilter { name } }
}`;

/** @returns {View} */
export function endsTab() {
  const element = h("div", { class: "page" });
  const show = region(element, startOver);
  let list = () => {};
  const update = () => {
    list();
    show(href({ type: null, resource: null }), async (signal) => {
      /** @type {{trace: Ends}} */
      const { trace } = await query(ENDS, { input: { ...traceInput(), ...reach("0", "0"), expand: [] } }, signal);
      const all = [...trace.origins, ...trace.destinations];
      const lists = h("div");
      (list = () => void fill(lists, endList("Origins", trace.origins), endList("Destinations", trace.destinations)))();
      // What lies between the ends was left out on purpose.
      const incompleteReasons = trace.incompleteReasons.filter((reason) => reason !== "HOP_LIMIT");
      return [
        ...notices({ ...trace, incompleteReasons }),
        h("div", { class: "heading" },
          h("div", { class: "chips" }, await scopeChips(), filterChips(trace)),
          narrow("type", all.map(({ type }) => type)), narrow("resource", all.map(({ resource }) => resource.name))),
        lists,
      ];
    });
  };
  return { element, update };
}

/**
 * This list follows the diagram's filter, whose controls are on another tab.
 * @param {Ends} trace
 */
function filterChips({ savedFilter }) {
  const name = savedFilter?.name ?? (!["", "{}"].includes(get("filter")) && "custom");
  return [
    name && chip(`Filter: ${name}`, "Clear", { filter: "{}", savedFilter: null }),
    get("control") && chip(`Control flow: ${words(get("control")).toLowerCase()}`, "Clear", { control: null }),
  ];
}

/**
 * @param {string} title
 * @param {Asset[]} ends
 */
function endList(title, ends) {
  const shown = ends.filter(({ type, resource }) => ["", type].includes(get("type")) && ["", resource.name].includes(get("resource")));
  return section(`${title} (${shown.length < ends.length ? `${shown.length} of ` : ""}${ends.length})`,
    shown.length > 0
      ? table(ASSET_HEADINGS, h("tbody", {}, shown.map((asset) => assetRow(asset))))
      : h("p", { class: "muted" }, "None."));
}
