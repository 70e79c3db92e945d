import { call, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { fromNodes } from "../lib/nodes.js";
import { date, label, t } from "../lib/words.js";
import { citation } from "../parts/answer.js";
import { action, badge, dialog, empty, note } from "../parts/widgets.js";

const TONES = { proposed: "cool", suspended: "warn", approved: "good" };

export async function approved({ shell, signal }, reload) {
  const { answers } = await get("api/admin/approved", {}, signal);
  if (!answers.length) return empty("shield", t("approved.none"), t("approved.none.text"));
  const rank = (answer) => Object.keys(TONES).indexOf(answer.state);
  return answers
    .sort((one, other) => rank(one) - rank(other))
    .map((answer) => entry(answer, shell.panel, reload));
}

function entry({ id, state, question, nodes, sources, ...answer }, panel, reload) {
  const change = (method, path) => async () => {
    await call(method, `api/admin/approved/${path}`);
    await reload();
  };
  const removal = {
    title: t("approved.remove.title"),
    text: question,
    confirm: t("remove"),
    danger: true,
  };
  const cite = (n) =>
    citation(
      sources.find((source) => source.n === n),
      (source) => () => panel.showPage(source),
    );
  const credits = [
    answer.author && t("approved.author", { name: answer.author }),
    answer.approved_by &&
      t("approved.by", { name: answer.approved_by, date: date(answer.approved_at) }),
  ];
  return h(
    "section.card",
    h("header", h("h2", question), badge(label("state", state), TONES[state])),
    h(".prose", fromNodes(nodes, cite)),
    state === "suspended" && note("warning", t("approved.suspended")),
    h(
      "footer",
      h("p.hint", credits.filter(Boolean).join(" · ")),
      action(".button", () => dialog(removal, change("DELETE", id)), t("remove")),
      state !== "approved" &&
        action(".button.primary", change("POST", `${id}/approve`), t("approved.approve")),
    ),
  );
}
