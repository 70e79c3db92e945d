// Turns the server's tree of Markdown into elements. Only the tags listed here are allowed.

import { h } from "./dom.js";

const TAGS = new Set(
  "br hr strong em s code ul li blockquote thead tbody tr th td h2 h3 h4 h5 h6".split(" "),
);

/** `cite(n)` makes the element for a citation mark, and `addressOf(page)` a link to a page. */
export function fromNodes(nodes, cite = (n) => h("span.mark", n), addressOf = null) {
  return nodes.map((node) => {
    if (typeof node === "string") return node;
    const children = fromNodes(node.children, cite, addressOf);
    switch (node.tag) {
      case "cite":
        return cite(node.n);
      case "a":
        if (node.page && addressOf) return h("a", { href: addressOf(node.page) }, children);
        return outsideLink(node.href, "", children);
      case "p":
        return h(node.children.every((each) => each.tag === "cite") ? "p.marks" : "p", children);
      case "ol":
        return h("ol", { start: node.n }, children);
      case "h1":
        return h("h2", children);
      case "pre":
        return h("pre", { tabindex: 0 }, h("code", children));
      case "table":
        return h(".table", h("table", children));
      default:
        return h(TAGS.has(node.tag) ? node.tag : "span", children);
    }
  });
}

export function isWebAddress(url) {
  return /^(https?:\/\/|mailto:)/i.test(url ?? "");
}

export function outsideLink(url, classes, ...children) {
  if (!isWebAddress(url)) return h("span", children);
  return h(`a${classes}`, { href: url, target: "_blank", rel: "noopener noreferrer" }, children);
}
