// The drill-down: choose the fields to trace at column level.

/** @import { Asset, Page } from "../types.js" */
/** @import { Changes } from "../state.js" */
import { ASSET } from "../api.js";
import { button, checkbox, choice, h } from "../dom.js";
import { pagesOf } from "../lists.js";
import { change, getAll } from "../state.js";
import { NEW_PICTURE } from "../trace-input.js";
import { count, debounced, empty, openDialog, paged, region } from "../widgets.js";

/** @param {Asset} seed */
export function openFields(seed) {
  const chosen = new Set(getAll("field"));
  /** @param {Changes} changes */
  const apply = (changes) => {
    close();
    change({ ...NEW_PICTURE, field: null, allFields: null, source: null, ...changes });
  };
  const traceChosen = button("", () => apply({ field: [...chosen] }), { class: "primary" });
  const traceAll = button("Trace all fields", () => apply({ allFields: true }));
  const recount = () => {
    traceChosen.textContent = `Trace ${count(chosen.size, "field")}`;
    traceChosen.disabled = chosen.size === 0;
  };

  /** @param {Asset} field */
  const entry = (field) => {
    const prefix = `${seed.qualifiedName}.`;
    const name = field.qualifiedName.startsWith(prefix) ? field.qualifiedName.slice(prefix.length) : field.name;
    return choice(name, checkbox(chosen.has(field.id), (on) => {
      chosen[on ? "add" : "delete"](field.id);
      recount();
    }));
  };

  /** @type {(after: string | null, namePrefix?: string) => Promise<Page<Asset>>} */
  const read = pagesOf(seed, "fields", ASSET);
  const search = h("input", { type: "search", placeholder: "Name starts with…", "aria-label": "Name starts with", autofocus: true });
  const body = h("div", { class: "body" });
  const show = region(body);
  const list = () => {
    const prefix = search.value.trim() || undefined;
    show([prefix], async () => {
      const first = await read(null, prefix);
      if (!prefix) traceAll.disabled = first.totalCount === 0;
      if (first.totalCount === 0) return empty(prefix ? "No field starts with that" : "No import states its fields");
      const boxes = h("div");
      return [boxes, paged(boxes, first, entry, (after) => read(after, prefix))];
    });
  };
  search.addEventListener("input", debounced(list));

  const footer = h("footer", {}, button("Reset", () => apply({}), { class: "quiet" }), traceAll, traceChosen);
  const close = openDialog(`Drill down into ${seed.name}`, "", h("div", { class: "lead" }, search), body, footer);
  recount();
  list();
}
