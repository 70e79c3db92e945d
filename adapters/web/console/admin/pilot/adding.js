// Getting questions into a pilot: from the channel's history, pasted, or by listening in shadow.

import { ApiError, call } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { icon } from "../../lib/icons.js";
import { t } from "../../lib/words.js";
import { action, dialog, toast } from "../../parts/widgets.js";
import { pathOf } from "./channels.js";
import { shadowButton } from "./deciding.js";

const SPANS = [7, 30, 90];

export function addButtons(channel, refresh) {
  return [
    channel.can_replay && replayButton(".button", channel, refresh),
    pasteButton(channel, refresh),
  ];
}

/** For a pilot that has no questions yet. */
export function firstSteps(channel, refresh) {
  const way = (name, control) =>
    h(
      "section.card",
      h("h2", t(`pilot.way.${name}`)),
      h("p.hint", t(`pilot.way.${name}.text`)),
      h(".row", control),
    );
  const listening = h("p.told", icon("check"), t("pilot.listening"));
  return h(
    ".pilot-ways",
    channel.can_replay && way("replay", replayButton(".button.primary", channel, refresh)),
    way("paste", pasteButton(channel, refresh)),
    way("shadow", [channel.mode === "shadow" && listening, shadowButton(channel, refresh)]),
  );
}

function replayButton(selector, channel, refresh) {
  const open = () => {
    const days = h(
      "select",
      SPANS.map((count) =>
        h("option", { value: count, selected: count === 30 }, t("usage.days", { count })),
      ),
    );
    const options = {
      title: t("pilot.way.replay"),
      text: t("pilot.replay.text"),
      content: h("label.field", h("span", t("pilot.replay.period")), days),
      confirm: t("pilot.replay.confirm"),
    };
    dialog(options, () => add(channel, "replay", { days: Number(days.value) }, refresh));
  };
  return action(selector, open, icon("again"), t("pilot.replay"));
}

function pasteButton(channel, refresh) {
  const open = () => {
    const text = h("textarea", { rows: 8, placeholder: t("pilot.paste.example") });
    const file = h("input", { type: "file", accept: ".txt,.csv,.tsv,.json,.jsonl" });
    const options = {
      title: t("pilot.way.paste"),
      content: [
        h("label.field", h("span", t("pilot.paste.lines")), text),
        h("label.field", h("span", t("pilot.paste.file")), file),
      ],
      confirm: t("pilot.paste.confirm"),
      wide: true,
    };
    dialog(options, async () => {
      const [chosen] = file.files;
      if (chosen && text.value.trim()) throw new ApiError(t("pilot.paste.both"), "invalid");
      const body = chosen ? { file: await base64(chosen) } : { text: text.value };
      await add(channel, "questions", body, refresh);
    });
  };
  return action(".button", open, icon("plus"), t("pilot.paste"));
}

async function add(channel, route, body, refresh) {
  const { added } = await call("POST", `${pathOf(channel.id)}/${route}`, { body });
  toast(added ? t("pilot.added", { count: added }) : t("pilot.added.none"));
  await refresh();
}

/** As bytes, since a spreadsheet's export may be in any encoding. */
function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}
