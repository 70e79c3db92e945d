// A bar for each day. Series are stacked, or `nested` where each includes the one before.

import { h } from "../lib/dom.js";
import { language, number, t } from "../lib/words.js";

export function chart(title, days, { series, headline, format = number, top, nested }) {
  const names = Object.keys(series);
  const columns = Object.entries(days).map(([day, figures]) => {
    const values = names.map((name) => figures[name] ?? 0);
    const lengths = values.map((value, index) => value - (nested && index ? values[index - 1] : 0));
    const summary = names.map(
      (name) => `${t(`series.${name}`)} ${figures[name] === null ? "–" : format(figures[name])}`,
    );
    return { day: dayName(day), lengths, summary: summary.join(", ") };
  });
  const highest = Math.max(
    ...columns.map(({ lengths }) => lengths.reduce((sum, each) => sum + each)),
  );
  const scale = top ?? roundUp(highest);
  const bars = columns.map(({ day, lengths, summary }) =>
    h(
      "li",
      { title: `${day}: ${summary}` },
      h("span.unseen", `${day}: ${summary}`),
      lengths.map(
        (length, index) =>
          length > 0 && h(`i.${series[names[index]]}`, { "--share": length / scale }),
      ),
    ),
  );
  return h(
    "figure.card.chart",
    h(
      "figcaption",
      h(
        "div",
        h("h2", title),
        h("strong", typeof headline === "number" ? format(headline) : (headline ?? "–")),
      ),
      names.length > 1 &&
        h(
          ".legend",
          names.map((name) => h("span", h(`i.${series[name]}`), t(`series.${name}`))),
        ),
    ),
    h(
      ".plot",
      h(
        ".scale",
        { "aria-hidden": "true" },
        highest > 0 && [scale, scale / 2].map((value) => h("span", format(value))),
      ),
      h("ol.bars", bars),
      highest === 0 && h("p.nothing", t("usage.nothing")),
    ),
    h(".days", { "aria-hidden": "true" }, h("span", columns[0].day), h("span", columns.at(-1).day)),
  );
}

function dayName(day) {
  return new Date(`${day}T12:00`).toLocaleDateString(language(), {
    month: "short",
    day: "numeric",
  });
}

/** Round up to a scale maximum whose half is also a round number. */
function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return [2, 4, 6, 8, 10].map((step) => step * unit).find((each) => each >= value);
}
