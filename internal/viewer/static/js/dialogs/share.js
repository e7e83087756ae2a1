// Makes a link to this one trace that needs no sign-in.

import { query } from "../api.js";
import { button, h, select } from "../dom.js";
import { traceInput } from "../trace-input.js";
import { moment, openDialog, region } from "../widgets.js";

const SHARE = `mutation Share($input: TraceInput!, $expiresAt: Time) {
  shareTrace(input: $input, expiresAt: $expiresAt) { id embedUrl expiresAt }
}`;

const DAY = 24 * 60 * 60 * 1000;

/**
 * @param {string} label
 * @param {string} value
 */
function copyable(label, value) {
  const input = h("input", { readonly: true, value, onfocus: () => input.select() });
  return h("label", { class: "field" }, label, input);
}

export function openShare() {
  const life = select([["1", "A day"], ["30", "30 days"], ["365", "A year"], ["", "Until it is revoked"]], "30", () => {});
  const result = h("div");
  const show = region(result);

  /** @param {string} id */
  const revoke = (id) => show(["revoke", id], async () => {
    await query("mutation Revoke($id: ID!) { revokeShare(id: $id) }", { id });
    return h("p", {}, "The link is revoked.");
  });

  const create = () => show(Date.now(), async () => {
    const expiresAt = life.value ? new Date(Date.now() + Number(life.value) * DAY).toISOString() : null;
    /** @type {{shareTrace: {id: string, embedUrl: string, expiresAt: string | null}}} */
    const { shareTrace: share } = await query(SHARE, { input: traceInput(), expiresAt });
    const url = new URL(share.embedUrl, location.href).href;
    return [
      copyable("Link", url),
      copyable("For a page or a BI tool", `<iframe src="${url}" title="Lineage" width="100%" height="480"></iframe>`),
      h("p", { class: "muted" }, share.expiresAt && `It works until ${moment(share.expiresAt)}. `,
        "Only sites named in the server's --frame-ancestors can frame it."),
      button("Revoke", () => revoke(share.id), { class: "danger" }),
    ];
  });

  openDialog("Share or embed", "",
    h("div", { class: "body" },
      h("p", {}, "Anyone with the link can see this trace, kept up to date, with your rights and no sign-in."),
      h("label", { class: "field" }, "Lasts", life),
      result),
    h("footer", {}, button("Create link", create, { class: "primary" })));
}
