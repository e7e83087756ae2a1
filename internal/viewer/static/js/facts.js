// What an asset says of itself, as its page and the side panel both show it.

/** @import { AssetFacts, Context, Property, Transformation } from "./types.js" */
import { ASSET } from "./api.js";
import { h } from "./dom.js";
import { assetLink, badge, code, moment, section, words } from "./widgets.js";

export const FACTS = `${ASSET} description expression url tags traits statedBy properties { key value }
  owners { name email } businessTerms { name description }`;

export const TRANSFORMATION = `operation expression process { ${ASSET} } context { id name }`;

/** @param {Property[]} properties */
export function propertyList(properties) {
  const given = properties.filter(({ value }) => value);
  return given.length > 0 && h("dl", {}, given.flatMap(({ key, value }) => [h("dt", {}, key), h("dd", {}, value)]));
}

/** @param {AssetFacts} asset */
export function about(asset) {
  // An imported URL may be javascript: or the like.
  const url = /^https?:\/\//i.test(asset.url ?? "") && asset.url;
  return [
    section("Description", asset.description && h("p", { class: "prose" }, asset.description)),
    url && h("p", {}, h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, "Open in its own system")),
    section("Owners", asset.owners.map(({ name, email }) =>
      h("p", {}, name, " ", email && h("a", { href: `mailto:${encodeURIComponent(email).replace("%40", "@")}` }, email)))),
    section("Business terms", asset.businessTerms.map(({ name, description }) =>
      h("p", {}, h("strong", {}, name), " ", description && h("span", { class: "muted" }, description)))),
    section("Tags", asset.tags.length > 0 && h("p", { class: "badges" }, asset.tags.map(badge))),
  ];
}

/** @param {AssetFacts} asset */
export function properties(asset) {
  const { name, type } = asset.resource;
  return section("Properties", propertyList([
    { key: "Id", value: asset.id },
    { key: "Resource", value: type ? `${name} (${type})` : name },
    { key: "Traits", value: asset.traits.map(words).join(", ") },
    { key: "Stated by", value: asset.statedBy.join(", ") },
    ...asset.properties,
  ]));
}

/** @param {Transformation} transformation */
export function transformationEntry({ operation, expression, process, context }) {
  return h("div", { class: "transformation" },
    h("p", { class: "badges" }, operation && badge(operation), process && assetLink(process),
      context && h("span", { class: "muted" }, `in ${context.name}`)),
    code(expression));
}

/** @param {Context} context */
export function contextLine({ name, state, startedAt }) {
  return [h("strong", {}, name), state && badge(words(state)), h("span", { class: "muted" }, moment(startedAt))];
}
