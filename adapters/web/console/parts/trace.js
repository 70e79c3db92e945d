// An answer's trace: each step, its share of the time, and what it found.

import { h } from "../lib/dom.js";
import { duration, label, percent, t } from "../lib/words.js";

const PASSAGE = /^(\d\.\d\d) (.+) \(([^()]+)\)$/;

export function totalTime(answer) {
  return answer.trace.reduce((sum, step) => sum + step.latency_ms, 0);
}

export function traceOf(answer) {
  const total = totalTime(answer);
  const facts = {
    [t("trace.time")]: duration(total),
    [t("trace.confidence")]: percent(answer.confidence),
    [t("trace.review")]: answer.review ? label("review", answer.review) : "–",
    [t("trace.tokens")]: answer.tokens,
  };
  let elapsed = 0;
  const steps = answer.trace.map(({ step, detail, latency_ms }) => {
    const bar = h("i", { "--from": elapsed / (total || 1), "--share": latency_ms / (total || 1) });
    elapsed += latency_ms;
    return h(
      "li",
      h(
        "header",
        h("h2", label("step", step)),
        h("span.timeline", bar),
        h("span.hint", duration(latency_ms)),
      ),
      detail.split("\n").filter(Boolean).map(line),
    );
  });
  return h(
    ".trace",
    h(
      "dl.facts",
      Object.entries(facts).map(([name, value]) => h("div", h("dt", name), h("dd", value))),
    ),
    h("ol.steps", steps),
    h("p.hint", t("trace.id"), " ", h("code", answer.id)),
  );
}

function line(text) {
  const [, score, place, path] = text.match(PASSAGE) ?? [];
  if (!score) return h("p", text);
  return h(
    "p.passage",
    { title: path },
    h("span.score", { "--share": score }, score),
    place.replaceAll(" > ", " › "),
  );
}
