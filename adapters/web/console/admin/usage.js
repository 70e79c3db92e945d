import { download, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { duration, number, percent, t } from "../lib/words.js";
import { action, tabs } from "../parts/widgets.js";
import { channelUsage } from "./channel-usage.js";
import { chart } from "./chart.js";

const SPANS = [7, 14, 30, 90];

export async function usage({ query, signal }) {
  const span = SPANS.find((days) => days === Number(query.get("days"))) ?? 14;
  const period = { days: span, utc_offset: -new Date().getTimezoneOffset() };
  const { total, days } = await get("api/admin/usage", period, signal);
  const votes = total.helpful + total.not_helpful;
  const compact = (value) => number(value, { notation: "compact" });
  const charts = {
    questions: {
      series: { answered: "good", unsure: "warn", abstained: "plain", blocked: "bad" },
      headline: number(total.questions),
    },
    rate: { series: { answer_rate: "good" }, headline: total.answer_rate, format: percent, top: 1 },
    feedback: {
      series: { helpful: "good", not_helpful: "bad" },
      headline: votes ? percent(total.helpful / votes) : null,
    },
    latency: {
      series: { median_ms: "cool", p95_ms: "faint" },
      headline: total.median_ms,
      format: duration,
      nested: true,
    },
    tokens: { series: { tokens: "cool" }, headline: total.tokens, format: compact },
  };
  const spans = SPANS.map((count) => [
    `#/admin/usage?days=${count}`,
    t("usage.days", { count }),
    count === span,
  ]);
  return [
    h(
      ".toolbar",
      tabs(".switch", t("usage.period"), spans),
      action(
        ".button",
        () => download("api/admin/usage.csv", period),
        icon("download"),
        t("export"),
      ),
    ),
    h(
      ".charts",
      Object.entries(charts).map(([name, options]) => chart(t(`chart.${name}`), days, options)),
    ),
    await channelUsage(period, signal),
  ];
}
