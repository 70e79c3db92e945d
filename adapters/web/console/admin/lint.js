import { replaceAddress } from "../lib/address.js";
import { get, withQuery } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { label, t } from "../lib/words.js";
import { placeName } from "../parts/answer.js";
import { action, badge, empty } from "../parts/widgets.js";

const TONES = { conflict: "bad", suspicious: "bad", broken_link: "warn", stale: "warn" };

export async function lint({ shell, query, signal }) {
  const { findings, counts } = await get("api/admin/lint", {}, signal);
  if (!findings.length) return empty("check", t("lint.none"), t("lint.none.text"));
  const list = h(".stack");
  // Filtered here, since the server would read every page again.
  const kinds = [null, ...Object.keys(counts)];
  const name = (kind) =>
    kind ? `${label("finding", kind)} · ${counts[kind]}` : t("questions.all");
  const filters = kinds.map((kind) => action("", () => show(kind), name(kind)));

  function show(kind) {
    replaceAddress(withQuery("#/admin/lint", { kind }));
    filters.forEach((filter, index) => (filter.ariaPressed = kinds[index] === kind));
    const wanted = findings.filter((finding) => !kind || finding.kind === kind);
    fill(
      list,
      wanted.map((finding) => entry(finding, shell.panel)),
    );
  }

  show(kinds.find((kind) => kind === query.get("kind")) ?? null);
  return [
    h(".toolbar", h(".switch", { role: "group", "aria-label": t("lint.filter") }, filters)),
    list,
  ];
}

function entry({ kind, description, places }, panel) {
  const place = (each) =>
    action(
      ".place",
      () => panel.showPage({ ...each, snippet: each.quote }),
      h("span.name", placeName(each)),
      h("span.path", `${each.source} / ${each.path}`),
      each.quote && h("q", each.quote),
    );
  return h(
    "section.card",
    h("header", h("h2", description), badge(label("finding", kind), TONES[kind])),
    h(".places-found", places.map(place)),
  );
}
