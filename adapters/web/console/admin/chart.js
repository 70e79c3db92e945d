// A bar for each day. Series are stacked, or `nested` where each includes the one before.

import { h } from "../lib/dom.js";
import { language, number, t } from "../lib/words.js";

export function chart(title, days, { series, headline, format = number, top, nested }) {
  const names = Object.keys(series);
  const columns = Object.entries(days).map(([day, figures]) => {
    const values = names.map((name) => figures[name] ?? 0);
    const lengths = values.map((value, place) => value - (nested && place ? values[place - 1] : 0));
    const told = names.map(
      (name) => `${t(`series.${name}`)} ${figures[name] === null ? "–" : format(figures[name])}`,
    );
    return { day: dayName(day), lengths, told: told.join(", ") };
  });
  const highest = Math.max(
    ...columns.map(({ lengths }) => lengths.reduce((sum, each) => sum + each)),
  );
  const scale = top ?? roundUp(highest);
  const bars = columns.map(({ day, lengths, told }) =>
    h(
      "li",
      { title: `${day}: ${told}` },
      h("span.unseen", `${day}: ${told}`),
      lengths.map(
        (length, place) =>
          length > 0 && h(`i.${series[names[place]]}`, { "--share": length / scale }),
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

/** A round figure whose half is whole too. */
function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return [2, 4, 6, 8, 10].map((step) => step * unit).find((each) => each >= value);
}
