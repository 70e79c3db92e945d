// What the chosen threshold would do, and changing the channel's mode.

import { call } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { icon } from "../../lib/icons.js";
import { number, percent, t } from "../../lib/words.js";
import { action, dialog, note, toast, withCode } from "../../parts/widgets.js";
import { channelName, hundredths, pathOf } from "./channels.js";

// With fewer, even a perfect score leaves the interval reaching below 80%.
const ENOUGH_MARKS = 16;
const AIM = { share: 0.9, marks: 5 };

export function decision({ channel, questions, curve, outdated }, point, choose, refresh) {
  const { answered, marked, right, low, high } = point;
  const threshold = hundredths(point.threshold);
  const isLive = channel.mode === "help" && channel.threshold === point.threshold;
  const goLive = () => setMode(channel, { mode: "help", threshold: point.threshold }, refresh);
  const label = t(channel.mode === "help" ? "pilot.move" : "pilot.live", { threshold });
  const advice =
    answered > marked
      ? t("pilot.unmarked", { count: answered - marked })
      : marked > 0 && marked < ENOUGH_MARKS && t("pilot.few");
  const isChecked = marked > 0 && marked === answered && !outdated;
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
    outdated > 0
      ? [
          note("warning", t("pilot.outdated", { count: outdated })),
          againButton(".button", pathOf(channel.id), refresh),
        ]
      : advice && note("warning", advice),
    suggestion(curve, point, choose),
    h(
      ".go",
      isLive
        ? h("p.told", icon("check"), t("pilot.mode.help", { threshold }))
        : action(isChecked ? ".button.primary" : ".button", goLive, label),
      h("p.hint", t("pilot.live.text", { name: channelName(channel), threshold })),
    ),
  ];
}

export function againButton(selector, path, refresh) {
  const again = async () => {
    await call("POST", `${path}/again`);
    await refresh();
  };
  return action(selector, again, icon("again"), t("pilot.again"));
}

/** Into shadow, or out of it again without going live. */
export function shadowButton(channel, refresh) {
  const mode = channel.mode === "shadow" ? "mention" : "shadow";
  const label = { shadow: "pilot.leave", help: "pilot.back" }[channel.mode] ?? "pilot.shadow";
  return action(".button", () => setMode(channel, { mode }, refresh), t(label));
}

/** Of the thresholds that meet the aim, the strictest that loses no right answer. */
function suggestion(curve, point, choose) {
  const fit = curve.filter(
    ({ answered, marked, right }) =>
      marked === answered && marked >= AIM.marks && right / marked >= AIM.share,
  );
  const best = fit.findLast((each) => each.right === fit[0].right);
  if (!best || best.answered === point.answered) return null;
  const values = { share: percent(AIM.share), threshold: hundredths(best.threshold) };
  return action(".link.suggested", () => choose(best.threshold), t("pilot.suggested", values));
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
