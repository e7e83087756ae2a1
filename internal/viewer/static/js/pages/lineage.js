// The Lineage tab: an asset's trace, and the controls that shape it.

/** @import { Asset, Drawable, Filter, Variables, View } from "../types.js" */
import { query } from "../api.js";
import { openContexts } from "../dialogs/contexts.js";
import { openFields } from "../dialogs/fields.js";
import { openFilters } from "../dialogs/filters.js";
import { openShare } from "../dialogs/share.js";
import { button, fill, h, icon, select } from "../dom.js";
import { chip, scopeChips } from "../scope-chips.js";
import { sliders } from "../sliders.js";
import { change, get } from "../state.js";
import { CONTROL_FLOWS, FILTER, expansion, traceInput } from "../trace-input.js";
import { EXPORT_VARIABLES, workbench } from "../workbench.js";

/**
 * @typedef {Drawable & {filter: Filter, savedFilter: {id: string, name: string} | null,
 *   sliderStops: {lineage: number[], impact: number[]},
 *   expandedPaths: {name: string, source: string, target: string}[]}} Trace
 */

const SELECTION = `totalNodes warnings { message } filter { ${FILTER} } savedFilter { id name }
  sliderStops { lineage impact } expandedPaths { name source target }`;

/**
 * @param {string} selection
 * @param {Variables} variables
 * @param {AbortSignal} [signal]
 */
async function read(selection, { atRevision, ...variables }, signal) {
  const input = { ...traceInput(), ...(atRevision ? { atRevision } : {}) };
  const document = `query Trace($input: TraceInput!, ${EXPORT_VARIABLES}) { trace(input: $input) { ${selection} } }`;
  return /** @type {{trace: Trace}} */ (await query(document, { input, ...variables }, signal)).trace;
}

/**
 * @param {Asset} seed
 * @returns {View}
 */
export function lineageTab(seed) {
  /** @type {Trace | undefined} */
  let shown;
  const reach = sliders();
  const control = select(CONTROL_FLOWS, "NONE", (value) => change({ control: value }));
  const filterName = h("span", { class: "clipped" }, "Filter");

  /** @param {Trace} trace */
  async function present(trace) {
    shown = trace;
    reach.update(trace.filter, trace.sliderStops);
    control.value = get("control") || (trace.filter.controlFlow ?? "NONE");
    const name = trace.savedFilter?.name ?? (!["", "{}"].includes(get("filter")) && "custom");
    fill(filterName, name ? `Filter: ${name}` : "Filter");
    return { chips: [...(await scopeChips()), ...expandedPaths(trace)], hint: trace.totalNodes === 1 && aloneHint(trace) };
  }

  return workbench({
    read,
    selection: SELECTION,
    present,
    linksIn: traceInput,
    handlers: { expand: (link) => change(expansion(link, true)), showMore: reach.showMore },
    exports: [button("Share or embed…", openShare)],
    tools: [
      reach.element,
      h("label", { class: "inline" }, "Control flow", control),
      ["DATASET", "PROCESS"].includes(seed.kind) && button([icon("fields"), "Fields"], () => openFields(seed)),
      button([icon("context"), "Context"], () => openContexts(seed)),
      button([icon("filter"), filterName], () => openFilters(shown?.savedFilter?.id)),
    ],
  });
}

/** @param {Trace} trace */
function expandedPaths({ expandedPaths: paths }) {
  return [
    ...paths.map((path) => chip(`Expanded: ${path.name}`, "Collapse", expansion(path, false))),
    paths.length > 1 && button("Collapse all", () => change({ expand: null }), { class: "quiet" }),
  ];
}

/**
 * A lone card could mean that there is no lineage, or only that none is shown.
 * @param {Trace} trace
 */
function aloneHint({ filter, incompleteReasons }) {
  const withControl = (get("control") || filter.controlFlow) === "COMPLETE";
  return incompleteReasons.length === 0 && h("div", { class: "notice hint" },
    h("span", {}, "No flow joins this asset to another, with the settings above."),
    !withControl && button("Follow control flows too", () => change({ control: "COMPLETE" })));
}
