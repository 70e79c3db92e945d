import { call, download, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { ago, t } from "../lib/words.js";
import { action, dialog, empty, toast } from "../parts/widgets.js";
import { requestDraft } from "./drafts.js";

export async function gaps({ me, signal }, reload) {
  const found = (await get("api/admin/gaps", {}, signal)).gaps;
  if (!found.length) return empty("check", t("gaps.none"), t("gaps.none.text"));
  return [
    h(
      ".toolbar",
      h("span"),
      action(".button", () => download("api/admin/gaps.csv"), icon("download"), t("export")),
    ),
    h(
      ".card.entries",
      found.map((gap) => entry(gap, me, reload)),
    ),
  ];
}

function entry(gap, me, reload) {
  const words = {
    title: gap.question,
    text: t("gaps.answer.text"),
    field: t("correct.field"),
    confirm: t("approved.approve"),
  };
  const answer = async (text) => {
    await call("POST", "api/admin/approved", { body: { answer_id: gap.turn_id, text } });
    toast(t("approved.done"));
    await reload();
  };
  const facts = [
    t("gaps.times", { count: gap.times }),
    gap.voted_down > 0 && t("gaps.voted", { count: gap.voted_down }),
    ago(gap.last_asked_at),
  ];
  return h(
    ".line",
    h(".tally", h("strong", gap.people), t("gaps.people", { count: gap.people })),
    h(
      "div",
      h("p.text", gap.question),
      gap.variants.map((text) => h("p.variant", text)),
      h("p.hint", facts.filter(Boolean).join(" · ")),
    ),
    me.writes_answers &&
      action(
        ".button",
        () => requestDraft({ kind: "gap", subject: gap.question }),
        t("gaps.draft"),
      ),
    action(".button", () => dialog(words, answer), icon("edit"), t("gaps.answer")),
  );
}
