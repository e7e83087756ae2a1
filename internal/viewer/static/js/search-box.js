// The search field in the top bar, with suggestions as one types.

/** @import { Asset, Page } from "./types.js" */
import { ASSET, query } from "./api.js";
import { assign, fill, h, icon } from "./dom.js";
import { assetHref, freshHref, go } from "./state.js";
import { badge, debounced, latest, messageOf } from "./widgets.js";

const SUGGESTED = 8;

// The API orders by id, where a table's columns would crowd out the next table.
const SUGGEST = `query Suggest($text: String!) {
  tables: assets(search: $text, kinds: [DATASET, PROCESS, CONTAINER], first: 100) { totalCount nodes { ${ASSET} } }
  fields: assets(search: $text, kinds: [FIELD, PORT], first: 50) { totalCount nodes { ${ASSET} } }
}`;

/**
 * Puts whole names first, then beginnings of names, then the rest.
 * @param {Asset[]} assets
 * @param {string} text
 */
function best(assets, text) {
  const typed = text.toLowerCase();
  /** @param {Asset} asset */
  const rank = ({ name, qualifiedName }) => {
    const own = name.toLowerCase();
    return [`.${qualifiedName.toLowerCase()}`.endsWith(`.${typed}`), own.startsWith(typed), own.includes(typed), true].indexOf(true);
  };
  return assets.toSorted((a, b) => rank(a) - rank(b)).slice(0, SUGGESTED);
}

export function searchBox() {
  const list = h("div", { class: "suggestions", id: "suggestions", role: "listbox", "aria-label": "Suggestions", hidden: true });
  const input = h("input", {
    type: "search", role: "combobox", placeholder: "Search tables, columns, jobs and reports", autocomplete: "off",
    spellcheck: "false", "aria-label": "Search", "aria-controls": "suggestions", "aria-expanded": "false",
  });
  const run = latest(list, (error) => show([h("p", { class: "problem" }, messageOf(error))]));
  const options = () => [...list.querySelectorAll("a")];
  let active = -1;

  /** @param {HTMLElement[]} entries */
  function show(entries) {
    fill(list, entries).hidden = entries.length === 0;
    input.setAttribute("aria-expanded", String(!list.hidden));
    activate(-1);
  }

  /** @param {number} index */
  function activate(index) {
    active = index;
    options().forEach((option, i) => assign(option, { id: `suggestion-${i}`, "aria-selected": String(i === index) }));
    assign(input, { "aria-activedescendant": options()[index]?.id });
  }

  const close = () => run("", async () => show([]));

  function suggest() {
    const text = input.value.trim();
    if (!text || document.activeElement !== input) return close();
    return run(text, async (signal) => {
      /** @type {{tables: Page<Asset>, fields: Page<Asset>}} */
      const { tables, fields } = await query(SUGGEST, { text }, signal);
      const total = tables.totalCount + fields.totalCount;
      const entries = best([...tables.nodes, ...fields.nodes], text).map(suggestion);
      const all = h("a", { role: "option", tabindex: -1, href: freshHref({ q: text }) }, `All results (${total.toLocaleString("en")})`);
      show(total > 0 ? [...entries, all] : [h("p", { class: "muted" }, "No asset has that in its name.")]);
    });
  }

  input.addEventListener("input", debounced(suggest));
  input.addEventListener("focus", suggest);
  input.addEventListener("blur", close);
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      activate(Math.max(-1, Math.min(active + step, options().length - 1)));
    } else if (event.key === "Enter" && !event.isComposing) {
      go(options()[active]?.getAttribute("href") ?? freshHref({ q: input.value.trim() }));
      input.blur();
    } else if (event.key === "Escape") {
      input.blur();
    }
  });
  // Without this, a press on a suggestion would close the list before the click.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  list.addEventListener("click", () => input.blur());
  return h("div", { class: "search", role: "search" }, icon("search"), input, list);
}

/** @param {Asset} asset */
function suggestion(asset) {
  return h("a", { role: "option", tabindex: -1, href: assetHref(asset.id) },
    h("span", {}, h("strong", {}, asset.name), badge(asset.type)),
    h("span", { class: "muted" }, `${asset.qualifiedName} · ${asset.resource.name}`));
}
