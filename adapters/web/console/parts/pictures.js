// The pictures of a page. They are fetched with the reader's token, which an <img> cannot send.

import { blob } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { isWebAddress, outsideLink } from "../lib/nodes.js";
import { t } from "../lib/words.js";

/** `page` has `source` and `path`. A picture on another site is only linked, never loaded. */
export function picture({ source, path }, { id, caption, url }) {
  const name = caption || t("page.picture");
  if (!id) return isWebAddress(url) && h("p.picture", outsideLink(url, ".link", name));
  const figure = h("figure.picture");
  blob("api/picture", { source, path, id }).then(
    (data) => {
      const src = URL.createObjectURL(data);
      const image = h("img", { src, alt: name, onload: () => URL.revokeObjectURL(src) });
      const enlarge = () => {
        button.ariaExpanded = `${button.ariaExpanded !== "true"}`;
      };
      const button = h("button", { type: "button", "aria-expanded": "false", onclick: enlarge }, image);
      figure.append(button);
    },
    () => figure.remove(), // the page has changed since, or is no longer visible
  );
  return figure;
}
