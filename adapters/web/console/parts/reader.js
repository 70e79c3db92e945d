// A wiki page, opened at a heading or with a quote highlighted in it.

import { get, withQuery } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { highlightQuote } from "../lib/highlight.js";
import { icon } from "../lib/icons.js";
import { fromNodes, isWebAddress, outsideLink } from "../lib/nodes.js";
import { date, t } from "../lib/words.js";
import { statusBadge } from "./answer.js";
import { picture } from "./pictures.js";
import { action, loaded, note } from "./widgets.js";

export function pageAddress({ source, path, anchor }) {
  return withQuery("#/page", { source, path, anchor });
}

/**
 * `place` has `source` and `path`, and may have an `anchor`, or the `section`, `snippet` and `url`
 * of a quote. `addressOf(place)` is where a link to another page leads.
 */
export function reader(place, { addressOf = pageAddress, onTitle, actions }) {
  if (place.source.startsWith("tool:")) return toolResult(place);
  return loaded(async () => {
    const body = h(".prose");
    const sections = []; // in order, since several may have the same headings
    const more = action(".button", loadMore, t("page.more"));
    let page;

    async function loadMore() {
      page = await get("api/page", { source: place.source, path: place.path, offset: page?.next });
      for (const { section: name, anchor, nodes, pictures } of page.passages) {
        if (!sections.length || sections.at(-1).name !== name || /^h\d$/.test(nodes[0]?.tag))
          sections.push({ name, anchor, element: body.appendChild(h("section")) });
        sections.at(-1).element.append(...fromNodes(nodes, undefined, addressOf));
        sections.at(-1).element.append(...pictures.map((each) => picture(place, each) || ""));
      }
      more.hidden = page.next === null;
    }

    const named = () => sections.filter(({ name }) => name === place.section);
    const locate = () => {
      if (place.anchor) return anchored(sections, place.anchor)?.element;
      if (!place.snippet) return named()[0]?.element;
      // Until the cited section is loaded, do not match the same words in another section.
      const within = [...named().map((each) => each.element), ...(more.hidden ? [body] : [])];
      return highlightQuote(within, place.snippet) && body.querySelector("mark");
    };

    let found;
    do {
      await loadMore();
      found = locate();
    } while (!found && !more.hidden && (place.anchor || place.snippet || place.section));
    onTitle(page.title);
    requestAnimationFrame(() => reveal(found || named()[0]?.element));
    return h(
      "article.page",
      header(page, place.url ?? page.url, actions),
      place.n && !found ? note("warning", t("page.changed")) : null,
      body,
      more,
      neighbours(page, addressOf),
    );
  });
}

/** Sites make anchors in different ways, so failing the exact one, compare letters and digits. */
function anchored(sections, anchor) {
  const letters = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  return (
    sections.find((each) => each.anchor === anchor) ??
    sections.find(({ name, anchor: own }) =>
      [own, name.split(" > ").at(-1)].some((text) => letters(text) === letters(anchor)),
    )
  );
}

function header(page, url, actions) {
  return h(
    "header",
    h("p.path", `${page.source} / ${page.path}`),
    h("h1", page.title),
    h(
      ".row",
      isWebAddress(url) && outsideLink(url, ".link", t("page.original"), icon("outside")),
      statusBadge(page),
      page.modified_at && h("span.hint", t("page.edited", { date: date(page.modified_at) })),
      actions,
    ),
  );
}

function neighbours({ neighbours: pages }, addressOf) {
  if (!pages.length) return null;
  const links = pages.map((page) => h("a.chip", { href: addressOf(page) }, page.title));
  return h("footer", h("h2.eyebrow", t("page.linked")), h(".row", links));
}

function reveal(element) {
  const scroller = element?.closest(".panel-body, main");
  if (!scroller || scroller.hasAttribute("data-restored")) return;
  const [spot, frame] = [element.getBoundingClientRect(), scroller.getBoundingClientRect()];
  // A quote is shown with the text that leads up to it.
  const above = element.matches("mark") ? frame.height / 3 : 16;
  if (spot.top > frame.top + frame.height * 0.6) scroller.scrollTop += spot.top - frame.top - above;
}

function toolResult({ source, title, snippet, url }) {
  return h(
    "article.page",
    h("header", h("p.path", source), h("h1", title), outsideLink(url, ".link", url)),
    note("outside", t("page.tool")),
    h("p.as-typed", snippet),
  );
}
