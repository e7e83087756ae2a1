// Finds assets in the picture by name, and steps through them.

/** @import { Item } from "./picture.js" */
import { fill, h, icon } from "../dom.js";

/**
 * @param {() => Iterable<Item>} items
 * @param {(item: Item) => void} reveal
 * @param {(item?: Item) => void} leave hands the keyboard back to the picture
 */
export function finder(items, reveal, leave) {
  const input = h("input", { type: "search", placeholder: "Find", "aria-label": "Find in the diagram", spellcheck: "false" });
  const status = h("span", { class: "muted", role: "status" });
  /** @type {Item[]} */
  let found = [];
  let index = 0;

  function mark() {
    const text = input.value.trim().toLowerCase();
    /** @param {Item} item */
    const matches = ({ name, card }) => (card && text.includes(".") ? `${card.name}.${name}` : name).toLowerCase().includes(text);
    for (const { element } of found) element.classList.remove("hw-found");
    found = text ? [...items()].filter(matches) : [];
    for (const { element } of found) element.classList.add("hw-found");
    index = 0;
    fill(status, text && String(found.length || "None"));
  }

  /** @param {number} by */
  function step(by) {
    index = (index + by + found.length) % found.length;
    const item = found[index];
    if (!item) return;
    fill(status, `${index + 1} of ${found.length}`);
    reveal(item);
  }

  input.addEventListener("input", () => {
    mark();
    step(0);
  });
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter") step(event.shiftKey ? -1 : 1);
    if (event.key === "Escape") leave(found[index]);
  });
  return { element: h("label", { class: "find" }, icon("search"), input, status), mark };
}
