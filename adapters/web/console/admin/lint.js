import { get, withQuery } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { label, t } from "../lib/words.js";
import { placeName } from "../parts/answer.js";
import { action, badge, empty, tabs } from "../parts/widgets.js";

const TONES = { conflict: "bad", suspicious: "bad", broken_link: "warn", stale: "warn" };

export async function lint({ shell, query, signal }) {
  const kind = query.get("kind") ?? "";
  const { findings, counts } = await get("api/admin/lint", { kind }, signal);
  if (!Object.keys(counts).length) return empty("check", t("lint.none"), t("lint.none.text"));
  const filters = ["", ...Object.keys(counts)].map((each) => [
    withQuery("#/admin/lint", { kind: each }),
    each ? `${label("finding", each)} ${counts[each]}` : t("questions.all"),
    each === kind,
  ]);
  const place = (each) =>
    action(
      ".place",
      () => shell.panel.showPage({ ...each, snippet: each.quote }),
      h("span.name", placeName(each)),
      each.quote && h("q", each.quote),
    );
  const entry = (finding) =>
    h(
      "section.card",
      h("header", h("h2", finding.description), badge(label("finding", finding.kind), TONES[finding.kind])),
      h(".places-found", finding.places.map(place)),
    );
  return [h(".toolbar", tabs(".switch", t("lint.filter"), filters)), findings.map(entry)];
}
