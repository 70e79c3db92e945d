// The page browser.

import { call, get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { t } from "../lib/words.js";
import { wikiMap } from "../parts/map.js";
import { pageAddress, reader } from "../parts/reader.js";
import { action, dialog, empty, heading, loaded, tabs, toast } from "../parts/widgets.js";

export function pagesView({ shell, part, signal }) {
  const asList = part === "list";
  const views = tabs(".switch", t("nav.pages"), [
    ["#/pages", t("pages.map"), !asList],
    ["#/pages/list", t("pages.list"), asList],
  ]);
  const map = async () => {
    const drawn = await get("api/map", {}, signal);
    return drawn.topics.length ? wikiMap(drawn, (page) => shell.panel.showPage(page)) : noPages();
  };
  return h(
    ".sheet",
    heading(t("nav.pages"), t(asList ? "pages.list.text" : "pages.map.text"), views),
    asList ? list(signal) : loaded(map),
  );
}

export function pageView({ me, query }) {
  const place = { source: query.get("source") ?? "", path: query.get("path") ?? "" };
  const words = {
    title: t("hide.title"),
    text: t("hide.text"),
    confirm: t("hide.offer"),
    danger: true,
  };
  const hide = async () => {
    await call("PUT", "api/admin/hidden", { body: { ...place, hidden: true } });
    location.hash = "#/pages/list";
    toast(t("hide.done"));
  };
  const hiding =
    me.admin && action(".quiet", () => dialog(words, hide), icon("lock"), t("hide.offer"));
  return h(".sheet.narrow", reader(place, hiding));
}

function list(signal) {
  const place = h("div");
  const filter = h("input.filter", {
    type: "search",
    "aria-label": t("pages.filter"),
    placeholder: t("pages.filter"),
    oninput: show,
  });

  function show() {
    const pages = [];
    const loadMore = async (again) => {
      const found = await get(
        "api/pages",
        { contains: filter.value, offset: pages.length },
        signal,
      );
      pages.push(...found.pages);
      const more = pages.length < found.total && action(".button", again, t("more"));
      return pages.length ? [folders(pages), more] : noPages();
    };
    fill(place, loaded(loadMore));
  }

  show();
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
