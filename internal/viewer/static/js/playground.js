// Starts GraphiQL on example queries for the demo catalog.

import { h } from "./dom.js";
import { keptToken } from "./session.js";

/**
 * What the scripts from the CDN define, if they arrived.
 * @typedef {object} Libraries
 * @property {{createElement(component: unknown, props: object): unknown}} [React]
 * @property {{createRoot(element: Element): {render(node: unknown): void}}} [ReactDOM]
 * @property {{createFetcher(options: object): unknown}} [GraphiQL]
 */

const { React, ReactDOM, GraphiQL } = /** @type {Libraries} */ (globalThis);

// Each example begins with a comment after an empty line.
const examples = (await (await fetch("static/examples.graphql")).text()).trim().split(/\n\n(?=#)/);

if (React && ReactDOM && GraphiQL) {
  const token = keptToken();
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  ReactDOM.createRoot(document.body.appendChild(h("div", { class: "playground" }))).render(React.createElement(GraphiQL, {
    fetcher: GraphiQL.createFetcher({ url: "graphql", headers, enableIncrementalDelivery: false }),
    defaultTabs: examples.map((query) => ({ query })),
  }));
} else {
  document.body.append(h("main", { class: "offline" },
    h("h1", {}, "GraphiQL could not be loaded"),
    h("p", {}, "This page, alone in Headwater, needs cdn.jsdelivr.net. Any GraphQL client can send these examples to ",
      h("code", {}, new URL("graphql", location.href).href), "."),
    examples.map((query) => h("pre", {}, query))));
}
