// Says why an answer is not whole, and what can be done about it.

/** @import { Child } from "./dom.js" */
import { button, h, icon } from "./dom.js";
import { change } from "./state.js";
import { maxNodes } from "./trace-input.js";
import { count, words } from "./widgets.js";

/**
 * @param {string} text
 * @param {Child} [action]
 */
export const notice = (text, action) => h("div", { class: "notice", role: "status" }, icon("warning"), h("span", {}, text), action);

/**
 * @param {{incompleteReasons: string[], totalNodes?: number, warnings?: {message: string}[]}} answer
 * @param {boolean} [adjustable] whether the reader can ask for more, as in all but a share
 */
export function notices({ incompleteReasons, totalNodes = 0, warnings = [] }, adjustable = true) {
  /** @param {string} reason */
  const explain = (reason) => {
    switch (reason) {
      case "NODE_LIMIT":
        return adjustable
          ? notice(`Only ${maxNodes().toLocaleString("en")} of ${count(totalNodes, "asset")} are shown. Showing all may be slow.`,
            button("Proceed anyway", () => change({ maxNodes: totalNodes })))
          : notice(`Only some of ${count(totalNodes, "asset")} are shown.`);
      case "HOP_LIMIT":
        return notice("A hop limit hides some assets.",
          adjustable && button("Show all", () => change({ lineage: "all", impact: "all" })));
      case "ACCESS":
        return notice("This passes through assets that you may not view. They are left out.");
      case "NO_COLUMN_LINEAGE":
        return notice("Some flows have no column lineage, so these fields may reach further than shown.");
      default:
        return notice(`This is not the whole answer. ${words(reason)}.`);
    }
  };
  return [...incompleteReasons.map(explain), ...warnings.map(({ message }) => notice(message))];
}
