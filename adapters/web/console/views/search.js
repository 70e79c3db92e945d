// Search as you type: a quick ranking at once, and the reranked one when the typing pauses.

import { replaceAddress } from "../lib/address.js";
import { call, withQuery } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { withMatches } from "../lib/highlight.js";
import { icon } from "../lib/icons.js";
import { t } from "../lib/words.js";
import { ageNotes, placeName } from "../parts/answer.js";
import { action, empty, failure } from "../parts/widgets.js";

const QUICK_MS = 90;
const PAUSE_MS = 450;

export function searchView({ shell, query }) {
  const results = h(".results");
  const summary = h("p.summary", { role: "status" });
  const input = h("input", {
    type: "search",
    value: query.get("q"),
    "data-focus": true,
    "aria-label": t("nav.search"),
    placeholder: t("search.placeholder"),
    oninput: search,
  });
  let typing = new AbortController();

  async function search() {
    typing.abort();
    const { signal } = (typing = new AbortController());
    const text = input.value.trim();
    if (input.isConnected) replaceAddress(withQuery("#/search", { q: text }));
    shell.showTitle([text, t("nav.search")].filter(Boolean).join(" · "));
    if (!text) {
      fill(summary);
      return fill(results, empty("search", t("search.idle"), t("search.idle.text")));
    }
    try {
      for (const [wait, rerank] of [
        [QUICK_MS, false],
        [PAUSE_MS, true],
      ]) {
        await new Promise((resume) => setTimeout(resume, wait));
        const found = await call("POST", "api/search", {
          body: { query: text, k: 10, rerank },
          signal,
        });
        // Reordering results while the user is choosing one could open the wrong page.
        if (!(rerank && results.matches(":focus-within"))) show(found.results, text);
      }
    } catch (error) {
      if (signal.aborted) return;
      fill(summary);
      fill(results, failure(error, search));
    }
  }

  function show(found, text) {
    const ask = h(
      "a.link",
      { href: withQuery("#/chat", { q: text }) },
      t("search.ask"),
      icon("arrow"),
    );
    const count = found.length ? t("search.count", { count: found.length }) : t("search.none");
    fill(summary, h(found.length ? "span" : "span.unseen", count), ask);
    const result = (source) =>
      action(
        ".result",
        () => shell.panel.showPage(source),
        h("span.name", withMatches(placeName(source), text)),
        h("span.snippet", withMatches(source.snippet, text)),
        h("span.row", h("span.path", `${source.source} / ${source.path}`), ageNotes(source)),
      );
    fill(
      results,
      found.length ? found.map(result) : empty("unknown", t("search.none"), t("search.none.text")),
    );
  }

  function move(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || event.isComposing) return;
    event.preventDefault();
    const focusable = [input, ...results.querySelectorAll(".result")];
    focusable[focusable.indexOf(document.activeElement) + step]?.focus();
  }

  search();
  return h(
    ".sheet.narrow",
    { onkeydown: move },
    h("h1.unseen", t("nav.search")),
    h(".search-box", { role: "search" }, icon("search"), input),
    summary,
    results,
  );
}
