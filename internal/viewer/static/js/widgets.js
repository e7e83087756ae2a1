// The loading, empty and error states, and the pieces that many pages share.

/** @import { Asset, Page } from "./types.js" */
/** @import { Child, Icon } from "./dom.js" */
import { ApiError } from "./api.js";
import { button, fill, h, icon, iconButton, select } from "./dom.js";
import { amend, assetHref, freshHref, get } from "./state.js";

/** @type {Record<string, string>} */
const FAILURES = {
  NOT_FOUND: "Not found",
  AMBIGUOUS: "Which one do you mean?",
  UNAUTHENTICATED: "Not signed in",
  FORBIDDEN: "Not allowed",
  LIMIT_EXCEEDED: "Too large",
  TIMEOUT: "That took too long",
  UNAVAILABLE: "Headwater is not available",
};

/**
 * "1 asset", "2,000 assets"
 * @param {number} n
 * @param {string} noun
 */
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/**
 * ROW_CONTROL becomes "Row control".
 * @param {string} value
 */
export const words = (value) => value.charAt(0) + value.slice(1).toLowerCase().replaceAll("_", " ");

/** @param {string | null} time */
export const moment = (time) => (time ? new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }) : "");

/** @param {unknown} error */
export function messageOf(error) {
  const message = error instanceof Error ? error.message : String(error);
  return message.charAt(0).toUpperCase() + message.slice(1);
}

export const loading = () => h("div", { class: "state loading", role: "status" }, h("span", { class: "spinner" }), "Loading…");

/**
 * @param {string} title
 * @param {Child[]} advice
 */
export const empty = (title, ...advice) => h("div", { class: "state empty" }, h("h2", {}, title), advice);

/**
 * @param {unknown} error
 * @param {() => void} retry
 * @param {Child[]} ways other ways out
 */
export function failure(error, retry, ...ways) {
  const known = error instanceof ApiError ? error : new ApiError("", "");
  return h("div", { class: "state failure", role: "alert" },
    h("h2", {}, FAILURES[known.code] ?? "That did not work"),
    h("p", {}, messageOf(error)),
    known.candidates.length > 0 &&
      h("ul", { class: "plain" }, known.candidates.map((id) => h("li", {}, h("a", { href: assetHref(id) }, id)))),
    h("div", { class: "actions" }, button("Try again", retry), ways));
}

/** A way out of an error that a filter, a context or a damaged link caused. */
export function startOver() {
  const bare = freshHref({ seed: get("seed"), tab: get("tab") });
  return bare !== location.pathname + location.search && h("a", { class: "button", href: bare }, "Reset the view");
}

/**
 * Makes a function that runs the work last given to it. It stops earlier work,
 * and does nothing if the key is the same as before. The target is aria-busy meanwhile.
 * @param {HTMLElement} target
 * @param {(error: unknown, retry: () => void) => void} fail
 */
export function latest(target, fail) {
  let running = new AbortController();
  /** @type {string | undefined} */
  let done;
  /**
   * @param {unknown} key
   * @param {(signal: AbortSignal) => Promise<void>} work
   */
  return function run(key, work) {
    if (JSON.stringify(key) === done) return;
    done = JSON.stringify(key);
    running.abort();
    const { signal } = (running = new AbortController());
    const retry = () => {
      done = undefined;
      run(key, work);
    };
    target.setAttribute("aria-busy", "true");
    work(signal)
      .catch((error) => signal.aborted || fail(error, retry))
      .finally(() => signal.aborted || target.removeAttribute("aria-busy"));
  };
}

/**
 * Like latest, for work that gives the target's content.
 * @param {HTMLElement} target
 * @param {() => Child} [wayOut]
 */
export function region(target, wayOut = () => null) {
  const run = latest(target, (error, retry) => fill(target, failure(error, retry, wayOut())));
  /**
   * @param {unknown} key
   * @param {(signal: AbortSignal) => Promise<Child | Child[]>} work
   */
  return (key, work) =>
    run(key, async (signal) => {
      fill(target, loading());
      const content = await work(signal);
      if (!signal.aborted) fill(target, content);
    });
}

/**
 * An element whose content is still to come.
 * @param {() => Promise<Child | Child[]>} work
 */
export function later(work) {
  const element = h("div");
  region(element)("once", work);
  return element;
}

/**
 * Runs what a button does, and shows its error, if any, until that is dismissed.
 * @param {() => Promise<void>} work
 */
export function attempt(work) {
  document.querySelector(".toast")?.remove();
  const toast = h("div", { class: "toast", role: "status" }, h("span", { class: "spinner" }), "Working…");
  document.body.append(toast);
  work().then(
    () => toast.remove(),
    (error) => fill(toast, icon("warning"), messageOf(error), iconButton("close", "Dismiss", () => toast.remove())),
  );
}

/**
 * Lists a page in a container, and gives the line under it that says how many
 * more there are and fetches them.
 * @template T
 * @param {Element} container
 * @param {Page<T>} page
 * @param {(item: T) => Element} render
 * @param {(after: string | null) => Promise<Page<T>>} next
 */
export function paged(container, page, render, next) {
  const footer = h("div", { class: "more" });
  const run = latest(footer, (error, retry) => fill(footer, messageOf(error), button("Try again", retry)));
  let listed = 0;
  /** @param {Page<T>} added */
  const add = ({ nodes, totalCount, pageInfo }) => {
    for (const node of nodes) container.append(render(node));
    listed += nodes.length;
    const more = () => run(pageInfo.endCursor, async () => add(await next(pageInfo.endCursor)));
    const shown = `${listed.toLocaleString("en")} of ${totalCount.toLocaleString("en")}`;
    fill(footer, pageInfo.hasNextPage && [shown, button("Show more", more)]);
  };
  add(page);
  return footer;
}

/**
 * @param {string[]} headings
 * @param {HTMLElement} body
 */
export function table(headings, body) {
  const head = h("thead", {}, h("tr", {}, headings.map((heading) => h("th", { scope: "col" }, heading))));
  return h("div", { class: "table" }, h("table", {}, head, body));
}

/** @param {(Child | Child[])[]} cells */
export const row = (...cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell)));

/** @param {string} text */
export const badge = (text) => h("span", { class: "badge" }, text);

/**
 * @param {Asset} asset
 * @param {string} [label]
 */
export const assetLink = (asset, label = asset.qualifiedName) => h("a", { href: assetHref(asset.id) }, label);

export const ASSET_HEADINGS = ["Name", "Path", "Type", "Resource"];

/**
 * @param {Asset} asset
 * @param {Child[]} more cells after those of ASSET_HEADINGS
 */
export function assetRow(asset, ...more) {
  const path = h("span", { class: "muted" }, asset.qualifiedName);
  return row([assetLink(asset, asset.name), asset.virtual && badge("virtual")], path, asset.type, asset.resource.name, ...more);
}

/**
 * A choice that narrows a list of assets.
 * @param {"type" | "resource"} name
 * @param {string[]} values
 */
export function narrow(name, values) {
  /** @type {[string, string][]} */
  const options = [...new Set([...values, get(name)])].sort().filter(Boolean).map((value) => [value, value]);
  return select([["", `Any ${name}`], ...options], get(name), (value) => amend({ [name]: value }), { "aria-label": `Only this ${name}` });
}

/**
 * A titled part of a page, or nothing if it has no content.
 * @param {string} title
 * @param {(Child | Child[])[]} content
 */
export function section(title, ...content) {
  return content.flat().some(Boolean) && h("section", {}, h("h3", {}, title), ...content);
}

/** @param {string | null} text */
export const code = (text) => text && h("pre", { tabindex: 0 }, h("code", {}, text));

/**
 * A button that opens a small panel. A click outside it or on one of its buttons closes it, as does Escape.
 * @param {Icon} symbol
 * @param {string} label
 * @param {() => (Child | Child[])[]} content
 */
export function menu(symbol, label, content) {
  const panel = h("div", { class: "menu", popover: "auto" });
  const opener = h("button", { type: "button" }, icon(symbol), label);
  opener.popoverTargetElement = panel;
  panel.addEventListener("beforetoggle", () => {
    const { bottom, right } = opener.getBoundingClientRect();
    panel.style.top = `${bottom + 4}px`;
    panel.style.left = `max(8px, ${right}px - var(--menu-width))`;
    if (!panel.matches(":popover-open")) fill(panel, ...content());
  });
  panel.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("button")) panel.hidePopover();
  });
  return h("div", {}, opener, panel);
}

/**
 * Opens a modal dialog, and gives the function that closes it. Going back closes it too.
 * @param {string} title
 * @param {string} className
 * @param {Child[]} content
 */
export function openDialog(title, className, ...content) {
  const close = () => dialog.close();
  const header = h("header", {}, h("h2", {}, title), iconButton("close", "Close", close));
  const dialog = h("dialog", { class: className, "aria-label": title }, header, content);
  addEventListener("popstate", close);
  dialog.addEventListener("close", () => {
    removeEventListener("popstate", close);
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
  return close;
}

/**
 * Waits for a pause in typing.
 * @param {() => void} action
 */
export function debounced(action) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, 150);
  };
}
