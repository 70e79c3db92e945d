// What the chosen threshold would do, and changing the channel's mode.

import { call } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { icon } from "../../lib/icons.js";
import { number, percent, t } from "../../lib/words.js";
import { action, dialog, note, toast, withCode } from "../../parts/widgets.js";
import { channelName, hundredths, pathOf } from "./channels.js";

// With fewer, even a perfect score leaves the interval reaching below 80%.
const ENOUGH_MARKS = 16;

export function decision({ channel, questions }, point, refresh) {
  const { answered, marked, right, low, high } = point;
  const threshold = hundredths(point.threshold);
  const isLive = channel.mode === "help" && channel.threshold === point.threshold;
  const goLive = () => setMode(channel, { mode: "help", threshold: point.threshold }, refresh);
  const label = t(channel.mode === "help" ? "pilot.move" : "pilot.live", { threshold });
  const advice =
    answered > marked
      ? t("pilot.unmarked", { count: answered - marked })
      : marked > 0 && marked < ENOUGH_MARKS && t("pilot.few");
  return [
    h(
      ".figures",
      { "aria-live": "polite" },
      figure(
        t("pilot.would_answer"),
        number(answered),
        t("pilot.of_questions", { count: questions.length }),
      ),
      figure(
        t("pilot.were_right"),
        marked ? percent(right / marked) : "–",
        marked ? t("pilot.of_marked", { right, marked }) : t("pilot.no_marks"),
        marked > 0 && t("pilot.likely", { low: percent(low), high: percent(high) }),
      ),
    ),
    advice && note("warning", advice),
    h(
      ".go",
      isLive
        ? h("p.told", icon("check"), t("pilot.mode.help", { threshold }))
        : action(".button.primary", goLive, label),
      h("p.hint", t("pilot.live.text", { name: channelName(channel), threshold })),
    ),
  ];
}

export function shadowButton(channel, refresh) {
  const change = () => setMode(channel, { mode: "shadow" }, refresh);
  return action(".button", change, t(channel.mode === "help" ? "pilot.back" : "pilot.shadow"));
}

function figure(name, value, ...details) {
  return h(
    "div",
    h("h3", name),
    h("p", h("strong", value), " ", h("span", details[0])),
    details[1] && h("p.hint", details[1]),
  );
}

async function setMode(channel, body, refresh) {
  try {
    await call("PUT", `${pathOf(channel.id)}/mode`, { body });
  } catch (error) {
    if (error.reason !== "set_in_file") throw error;
    return showLines(channel, body, refresh);
  }
  toast(t(`pilot.now.${body.mode}`, { name: channelName(channel) }));
  await refresh();
}

/** The config file wins, so the change has to be made there. */
function showLines(channel, { mode, threshold }, refresh) {
  const lines = ["channels:", `  "${channel.id}":`, `    mode: ${mode}`];
  if (threshold) lines.push(`    strict_confidence: ${threshold}`);
  const options = {
    title: t("pilot.in_file"),
    text: withCode(t("pilot.in_file.text")),
    content: h("pre.config-lines", { tabindex: 0 }, lines.join("\n")),
    confirm: t("pilot.in_file.done"),
  };
  dialog(options, async () => {
    await call("PUT", `${pathOf(channel.id)}/mode`, { body: { mode, threshold } });
    await refresh();
  });
}
