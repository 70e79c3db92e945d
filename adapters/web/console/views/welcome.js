// What an empty conversation shows: what the bot is for, and questions to try.

import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { t } from "../lib/words.js";
import { action, failure, waiting } from "../parts/widgets.js";

const POLL_MS = 1500;
const FEATURE_ICONS = { cited: "check", honest: "unknown", everywhere: "ask" };

/** Returns what goes above the question box, and what goes below it. */
export function welcome(me, signal, ask) {
  const state = h(".state");
  const suggestions = h(
    ".suggestions",
    [1, 2, 3, 4].map(() => h(".suggestion.pending")),
  );

  async function suggest() {
    const { total } = await get("api/pages", { limit: 1 }, signal);
    fill(
      state,
      h("a.chip", { href: "#/pages" }, h("span.dot.good"), t("welcome.pages", { count: total })),
    );
    const found = await get("api/suggestions", {}, signal);
    const button = ({ question, title }) =>
      action(
        ".suggestion",
        () => ask(question),
        h("span.text", question),
        h("span.hint", icon("page"), title),
      );
    fill(suggestions, found.suggestions.map(button));
  }

  // A first index takes a while, and answers by keywords before it is complete.
  async function pollStatus(suggested = false) {
    try {
      const { ready, complete } = await (await fetch("ready", { signal })).json();
      if (complete || (ready && !suggested)) await suggest();
      if (complete) return;
      fill(state, waiting(t(ready ? "welcome.embedding" : "welcome.reading")));
      setTimeout(() => state.isConnected && pollStatus(ready), POLL_MS);
    } catch (error) {
      if (signal.aborted) return;
      const cause = error.reason
        ? error
        : { reason: "unreachable", message: t("error.unreachable") };
      const retry = () => {
        fill(suggestions);
        pollStatus();
      };
      fill(suggestions, failure(cause, retry));
    }
  }

  pollStatus();
  const [before, marked, after] = t("welcome.title").split("*");
  const promises = Object.entries(FEATURE_ICONS).map(([name, symbol]) =>
    h("li", h("h2", icon(symbol), t(`promise.${name}`)), h("p", t(`promise.${name}.text`))),
  );
  return [
    h(
      "header.greeting",
      state,
      h("h1", before, h("mark", marked), after),
      h("p", t(me.writes_answers ? "welcome.written" : "welcome.quoted")),
    ),
    h(".below", suggestions, h("ul.promises", promises)),
  ];
}
