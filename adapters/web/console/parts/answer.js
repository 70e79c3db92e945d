// An answer, with its citations and sources.

import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { fromNodes } from "../lib/nodes.js";
import { date, duration, label, t } from "../lib/words.js";
import { picture } from "./pictures.js";
import { totalTime } from "./trace.js";
import { action, badge, note } from "./widgets.js";

const OLD_SECONDS = 365 * 86400; // an older page is shown with its date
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

/** For a page that calls itself deprecated, archived or outdated. */
export function statusBadge({ status }) {
  return status && badge(label("page", status), "warn");
}

/** That, and the date of an old page. */
export function ageNotes(source) {
  const isOld = source.modified_at && Date.now() / 1000 - source.modified_at > OLD_SECONDS;
  const edited = isOld ? h("span.hint", t("page.edited", { date: date(source.modified_at) })) : null;
  return [statusBadge(source), edited];
}

export function kindBadge({ status, mode }) {
  const kind = status === "answered" ? mode : status;
  return kind in BADGES && badge(label("kind", kind), ...BADGES[kind]);
}

/** `actions` go in the row beneath. */
export function answerCard(answer, nodes, panel, ...actions) {
  panel.register(answer);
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
      ageNotes(source),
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
      kindBadge(answer),
      h(".prose", fromNodes(nodes, cite)),
      answer.sources.map((source) => (source.pictures ?? []).map((each) => picture(source, each))),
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
