// The panes that name a page: pinning one of its sections, and preferring or demoting it.

import { ApiError, call, get } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { t } from "../../lib/words.js";
import { statusBadge } from "../answer.js";
import { failure, loaded } from "../widgets.js";

const PAUSE_MS = 300;
const PAGES_SHOWN = 5;

export function pinPane(context) {
  const sections = h("div");
  let chosen = null;

  async function listSections({ source, path, section: near }) {
    const found = (await get("api/admin/steering/sections", { source, path })).sections;
    const select = h(
      "select",
      { onchange: () => choose() },
      found.map(({ section }) => h("option", section.replaceAll(" > ", " › ") || t("steer.lead"))),
    );
    const opening = h("p.hint");
    const choose = () => {
      const { section, occurrence, opening: text } = found[select.selectedIndex];
      if (picker.page()?.path === path) chosen = { source, path, section, occurrence };
      fill(opening, text);
    };
    if (!found.length) return h("p.hint", t("steer.no_sections"));
    select.selectedIndex = Math.max(0, found.findIndex(({ section }) => section === near));
    choose();
    return h("fieldset", h("label.field", h("span", t("steer.section")), select), opening);
  }

  const picker = pagePicker("pin", context, (page) => {
    chosen = null;
    fill(sections, page && loaded(() => listSections(page)));
  });
  const save = () => {
    const asked = { question: context.question(), follow_up: context.follows.length > 0 };
    return call("PUT", "api/admin/steering/pins", { body: { ...asked, ...required(chosen) } });
  };
  return { content: [picker.element, sections], save };
}

export function favourPane(context) {
  const direction = h(
    "select",
    ["demote", "prefer"].map((value) => h("option", { value }, t(`steer.${value}`))),
  );
  const scope = h("select");
  const picker = pagePicker("favour", context, (page) => {
    if (!page) return fill(scope);
    const folders = [...page.path.matchAll(/\//g)].map(({ index }) => page.path.slice(0, index + 1));
    fill(
      scope,
      h("option", { value: page.path }, t("steer.scope.page")),
      folders.reverse().map((path) => h("option", { value: path }, t("steer.scope.folder", { path }))),
      h("option", { value: "" }, t("steer.scope.source", { source: page.source })),
    );
  });
  const save = () => {
    const { source } = required(picker.page());
    const body = { direction: direction.value, source, path: scope.value };
    return call("PUT", "api/admin/steering/favours", { body });
  };
  const fields = h(
    ".pair",
    h("label.field", h("span", t("steer.direction")), direction),
    h("label.field", h("span", t("steer.scope")), scope),
  );
  return { content: [picker.element, fields], save };
}

/** Offers the pages that were quoted and those that the question finds, or those searched for. */
function pagePicker(name, { answer, question }, onChoose) {
  const quoted = (answer?.sources ?? []).filter(({ source }) => !source.startsWith("tool:"));
  const choices = h(".stack");
  const input = h("input", {
    type: "search",
    "aria-label": t("steer.find"),
    placeholder: t("steer.find"),
    oninput: () => find(PAUSE_MS),
    onkeydown: (event) => event.key === "Enter" && !event.isComposing && event.preventDefault(),
  });
  let [chosen, typing] = [null, new AbortController()];

  function choose(page) {
    chosen = page;
    onChoose(page);
  }

  async function find(wait) {
    typing.abort();
    const { signal } = (typing = new AbortController());
    const typed = input.value.trim();
    try {
      await new Promise((resume) => setTimeout(resume, wait));
      const [query, named] = [typed || question(), { contains: typed, limit: 2 }];
      const body = { query, k: PAGES_SHOWN };
      const pages = [
        ...(typed ? (await get("api/pages", named, signal)).pages : quoted),
        ...(query ? (await call("POST", "api/search", { body, signal })).results : []),
        ...(typed ? [] : (answer?.related ?? [])),
      ];
      const distinct = Map.groupBy(pages, ({ source, path }) => `${source}/${path}`);
      show([...distinct.values()].map(([first]) => first).slice(0, PAGES_SHOWN), query);
    } catch (error) {
      if (!signal.aborted) fill(choices, failure(error, () => find(0)));
    }
  }

  function show(pages, query) {
    // A pin starts with no page, or one press of Enter would pin the bad answer itself.
    const first = (name !== "pin" || input.value.trim()) && pages[0];
    const row = (page) =>
      h(
        "label.choice",
        h("input", { type: "radio", name, checked: page === first, onchange: () => choose(page) }),
        h("span.wording", h("span.text", page.title), h("span.path", `${page.source} / ${page.path}`)),
        statusBadge(page),
        quoted.includes(page) && h("span.hint", t("steer.quoted")),
      );
    fill(choices, pages.length || !query ? pages.map(row) : h("p.hint", t("search.none")));
    choose(first || null);
  }

  find(0);
  const element = h("fieldset", h("legend", t("steer.page")), input, choices);
  return { element, page: () => chosen };
}

function required(choice) {
  if (!choice) throw new ApiError(t("steer.choose"), "invalid");
  return choice;
}
