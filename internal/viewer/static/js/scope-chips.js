// Chips that name what narrows a view, each with the way to undo it.

/** @import { Changes } from "./state.js" */
import { query } from "./api.js";
import { button, h, icon } from "./dom.js";
import { change, get, getAll } from "./state.js";
import { NEW_PICTURE } from "./trace-input.js";
import { count } from "./widgets.js";

/**
 * @param {string} text
 * @param {string} action
 * @param {Changes} undo
 */
export function chip(text, action, undo) {
  const element = button([h("span", {}, text), icon("close")], () => change(undo), { class: "chip", title: action });
  element.setAttribute("aria-label", `${action}: ${text}`);
  return element;
}

/** The drill-down, the context and the configuration, which all of an asset's tabs share. */
export async function scopeChips() {
  const [fields, context, configuration] = [getAll("field"), get("context"), get("configuration")];
  const drilled = get("allFields") ? "all fields" : fields.length > 0 && count(fields.length, "field");
  return [
    drilled && chip(`Drill-down: ${drilled}`, "Reset", { ...NEW_PICTURE, field: null, allFields: null }),
    context && chip(`Context: ${await contextName(context)}`, "Clear", { context: null }),
    configuration && chip(`Configuration: ${configuration}`, "Clear", { configuration: null }),
  ];
}

/**
 * The id serves where the context is gone from the newest revision.
 * @param {string} id
 */
async function contextName(id) {
  /** @type {Promise<{context: {name: string}}>} */
  const reply = query("query ContextName($id: ID!) { context(id: $id) { name } }", { id });
  return reply.then(({ context }) => context.name, () => id);
}
