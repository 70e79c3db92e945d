// An answer, with its citations and sources.

import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { fromNodes } from "../lib/nodes.js";
import { duration, label, t } from "../lib/words.js";
import { totalTime } from "./trace.js";
import { action, badge, note } from "./widgets.js";

const BADGES = {
  quoted: ["good", "check"],
  generated: ["good", "check"],
  approved: ["good", "shield"],
  unsure: ["warn", "warning"],
  abstained: ["plain", "unknown"],
  blocked: ["bad", "shield"],
};

export function placeName({ title, section }) {
  return [...new Set([title, ...(section ? section.split(" > ") : [])])].join(" › ");
}

/** `actions` go in the row beneath. */
export function answerCard(answer, nodes, panel, ...actions) {
  panel.register(answer);
  const kind = answer.status === "answered" ? answer.mode : answer.status;
  const open = (source) => () => panel.showPage(source, answer);
  const cite = (n) => {
    const source = answer.sources.find((each) => each.n === n);
    const rest = source.omitted > 0 && action(".link.rest", open(source), t("answer.rest"));
    return [citation(source, open), rest];
  };
  const row = (source) =>
    action(
      ".source",
      open(source),
      source.n ? h("span.mark", source.n) : icon("page"),
      h("span.name", placeName(source)),
      icon("arrow"),
    );
  const trace = action(
    ".quiet",
    () => panel.showTrace(answer),
    icon("trace"),
    t("panel.trace"),
    h("span.hint", duration(totalTime(answer))),
  );
  return h(
    "article.answer",
    { "data-status": answer.status },
    h(
      ".answer-body",
      kind in BADGES && badge(label("kind", kind), ...BADGES[kind]),
      h(".prose", fromNodes(nodes, cite)),
      answer.warnings.map((text) => note("warning", text)),
      answer.status === "unsure" && h("p.hint", t("answer.unsure")),
    ),
    answer.sources.length > 0 && h(".sources", answer.sources.map(row)),
    answer.related.length > 0 &&
      h(".sources", h("h2.eyebrow", t("answer.nearest")), answer.related.map(row)),
    answer.status !== "smalltalk" && h("footer", actions, trace),
  );
}

export function citation(source, open) {
  const mark = action(".mark", open(source), source.n);
  mark.title = placeName(source);
  mark.ariaLabel = t("answer.citation", { n: source.n, name: mark.title });
  return mark;
}
