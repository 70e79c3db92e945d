// Usage for each channel, beside its mode and threshold.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number, percent, t } from "../lib/words.js";
import { card, table } from "../parts/widgets.js";
import { addressOf, channelName, modeBadge } from "./pilot/channels.js";

export async function channelUsage(period, signal) {
  const { channels } = await get("api/admin/usage/channels", period, signal);
  const columns = ["pilot.channel", "pilot.mode", "chart.questions", "chart.rate"];
  const names = [...columns, "series.helpful", "series.not_helpful"].map((key) => t(key));
  return channels.length > 0 && card(t("pilot.usage"), table(names, channels.map(row)));
}

function row({ channel, questions, answered, unsure, abstained, helpful, not_helpful }) {
  const looked = answered + unsure + abstained;
  return [
    h("a.link", { href: addressOf(channel.id) }, channelName(channel)),
    modeBadge(channel),
    number(questions),
    looked ? percent(answered / looked) : "–",
    number(helpful),
    number(not_helpful),
  ];
}
