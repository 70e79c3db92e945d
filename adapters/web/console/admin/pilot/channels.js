// Channels: the list to choose from, and how one is named.

import { get, withQuery } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { icon } from "../../lib/icons.js";
import { number, t } from "../../lib/words.js";
import { badge, form } from "../../parts/widgets.js";

const TONES = { shadow: "cool", help: "good", mention: "plain", off: "plain" };

export async function channelList(signal) {
  const { channels } = await get("api/admin/pilot", {}, signal);
  const open = async ({ id }) => {
    await get(pathOf(id.trim())); // so that a wrong id is explained here, and stays to be mended
    location.hash = addressOf(id.trim());
  };
  return [
    h(
      "ol.pilot-steps",
      ["gather", "mark", "live"].map((step) =>
        h("li", h("h2", t(`pilot.step.${step}`)), h("p.hint", t(`pilot.step.${step}.text`))),
      ),
    ),
    channels.length > 0 && h(".card.entries", channels.map(row)),
    h(
      "section.card",
      h("h2", t(channels.length ? "pilot.other" : "pilot.first")),
      h("p.hint", t("pilot.other.text")),
      form(
        ".inline",
        open,
        h("input", {
          name: "id",
          required: true,
          placeholder: "slack:C0123ABCD",
          "aria-label": t("pilot.id"),
        }),
        h("button.button", t("pilot.open")),
      ),
    ),
  ];
}

export function pathOf(id) {
  return `api/admin/pilot/${encodeURIComponent(id)}`;
}

export function addressOf(id, more = {}) {
  return withQuery("#/admin/pilot", { channel: id, ...more });
}

export function channelName({ id, name }) {
  return name ? `#${name}` : id;
}

export function modeBadge({ mode, threshold }) {
  return badge(t(`pilot.mode.${mode}`, { threshold: hundredths(threshold) }), TONES[mode]);
}

export function hundredths(value) {
  return number(value, { minimumFractionDigits: 2, maximumFractionDigits: 2 });
}

function row(channel) {
  return h(
    "a.line.pilot-channel",
    { href: addressOf(channel.id) },
    h("div", h("p.text", channelName(channel)), channel.name && h("p.path", channel.id)),
    channel.questions > 0 && h("span.hint", t("pilot.count", { count: channel.questions })),
    modeBadge(channel),
    icon("arrow"),
  );
}
