// The page browser.

import { replaceAddress } from "../lib/address.js";
import { get, withQuery } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { t } from "../lib/words.js";
import { hideButton } from "../parts/hiding.js";
import { wikiMap } from "../parts/map.js";
import { pageAddress, reader } from "../parts/reader.js";
import { action, empty, heading, loaded, tabs } from "../parts/widgets.js";

export function pagesView({ shell, part, query, signal }) {
  const asList = part === "list";
  const views = tabs(".switch", t("nav.pages"), [
    ["#/pages", t("pages.map"), !asList],
    ["#/pages/list", t("pages.list"), asList],
  ]);
  shell.showTitle(`${t("pages.map")} · ${t("nav.pages")}`);
  const map = async () => {
    const drawn = await get("api/map", {}, signal);
    return drawn.topics.length ? wikiMap(drawn, (page) => shell.panel.showPage(page)) : noPages();
  };
  return h(
    ".sheet",
    heading(t("nav.pages"), t(asList ? "pages.list.text" : "pages.map.text"), views),
    asList ? list(shell, query, signal) : loaded(map),
  );
}

export function pageView({ shell, query, signal }) {
  const place = Object.fromEntries(
    ["source", "path", "anchor"].map((name) => [name, query.get(name) ?? ""]),
  );
  return h(
    ".sheet.narrow",
    reader(place, {
      onTitle: (title) => signal.aborted || shell.showTitle(title),
      actions: hideButton(shell, place, "#/pages/list"),
    }),
  );
}

function list(shell, query, signal) {
  const place = h("div");
  const filter = h("input.filter", {
    type: "search",
    value: query.get("filter"),
    "aria-label": t("pages.filter"),
    placeholder: t("pages.filter"),
    oninput: () => show(0),
  });

  /** `wanted` is how many pages were listed when the address was noted. */
  function show(wanted) {
    const [pages, contains] = [[], filter.value];
    const note = (shown) => replaceAddress(withQuery("#/pages/list", { filter: contains, shown }));
    const loadMore = async (again) => {
      let found;
      do {
        found = await get("api/pages", { contains, offset: pages.length }, signal);
        pages.push(...found.pages);
      } while (found.pages.length && pages.length < Math.min(wanted, found.total));
      if (pages.length > found.pages.length && contains === filter.value) note(pages.length);
      const more = pages.length < found.total && action(".button", again, t("more"));
      return pages.length ? [folders(pages), more] : noPages();
    };
    note(wanted || null);
    shell.showTitle([contains, t("pages.list"), t("nav.pages")].filter(Boolean).join(" · "));
    fill(place, loaded(loadMore));
  }

  show(Number(query.get("shown")));
  return [filter, place];
}

function folders(pages) {
  const groups = Map.groupBy(pages, ({ source, path }) =>
    [source, ...path.split("/").slice(0, -1)].join(" / "),
  );
  const link = (page) => h("li", h("a", { href: pageAddress(page) }, icon("page"), page.title));
  return h(
    ".folders",
    [...groups].map(([name, inside]) =>
      h("section.card", h("h2.path", name), h("ul", inside.map(link))),
    ),
  );
}

function noPages() {
  return empty("pages", t("pages.none"));
}
