// A wiki page, with a quote highlighted in it.

import { get, withQuery } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { highlightQuote } from "../lib/highlight.js";
import { icon } from "../lib/icons.js";
import { fromNodes, isWebAddress, outsideLink } from "../lib/nodes.js";
import { date, t } from "../lib/words.js";
import { action, loaded, note } from "./widgets.js";

export function pageAddress({ source, path }) {
  return withQuery("#/page", { source, path });
}

/** `place` has `source` and `path`, and may have the `section`, `snippet` and `url` of a quote. */
export function reader(place, ...actions) {
  if (place.source.startsWith("tool:")) return toolResult(place);
  return loaded(async () => {
    const body = h(".prose");
    const sections = new Map();
    const more = action(".button", loadMore, t("page.more"));
    let page;

    async function loadMore() {
      page = await get("api/page", { source: place.source, path: place.path, offset: page?.next });
      for (const { section, nodes } of page.passages) {
        if (!sections.has(section)) sections.set(section, body.appendChild(h("section")));
        sections.get(section).append(...fromNodes(nodes));
      }
      keepLinksInside(body, page.neighbours);
      more.hidden = page.next === null;
    }

    await loadMore();
    let found = false;
    while (place.snippet) {
      // Until the cited section is loaded, do not match the same words in another section.
      const cited = sections.get(place.section);
      const elsewhere = page.next === null ? [body] : [];
      found = highlightQuote([cited ?? [], elsewhere].flat(), place.snippet);
      if (found || page.next === null) break;
      await loadMore();
    }
    requestAnimationFrame(() => reveal(body.querySelector("mark") ?? sections.get(place.section)));
    return h(
      "article.page",
      header(page, place.url ?? page.url, actions),
      place.n && !found ? note("warning", t("page.changed")) : null,
      body,
      more,
      neighbours(page),
    );
  });
}

function header(page, url, actions) {
  return h(
    "header",
    h("p.path", `${page.source} / ${page.path}`),
    h("h1", page.title),
    h(
      ".row",
      isWebAddress(url) && outsideLink(url, ".link", t("page.original"), icon("outside")),
      page.modified_at && h("span.hint", t("page.edited", { date: date(page.modified_at) })),
      actions,
    ),
  );
}

function neighbours({ neighbours: pages }) {
  if (!pages.length) return null;
  const links = pages.map((page) => h("a.chip", { href: pageAddress(page) }, page.title));
  return h("footer", h("h2.eyebrow", t("page.linked")), h(".row", links));
}

function keepLinksInside(body, pages) {
  const byUrl = new Map(pages.map((page) => [page.url, page]));
  for (const link of body.querySelectorAll("a[target]")) {
    const page = byUrl.get(link.getAttribute("href").split("#")[0]);
    if (!page) continue;
    link.href = pageAddress(page);
    link.removeAttribute("target");
  }
}

function reveal(element) {
  const scroller = element?.closest(".panel-body");
  if (!scroller) return;
  const [spot, frame] = [element.getBoundingClientRect(), scroller.getBoundingClientRect()];
  if (spot.top > frame.top + frame.height * 0.6)
    scroller.scrollTop += spot.top - frame.top - frame.height / 3;
}

function toolResult({ source, title, snippet, url }) {
  return h(
    "article.page",
    h("header", h("p.path", source), h("h1", title), outsideLink(url, ".link", url)),
    note("outside", t("page.tool")),
    h("p.as-typed", snippet),
  );
}
