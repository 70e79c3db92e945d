import { download, get, withQuery } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { ago, list, t } from "../lib/words.js";
import { steerButton } from "../parts/steering/dialog.js";
import { action, badge, empty, tabs, wording } from "../parts/widgets.js";
import { answerEditor } from "./answer-editor.js";
import { writing } from "./draft-progress.js";

const VARIANTS_SHOWN = 5;

export async function gaps({ me, shell, query, signal }, reload) {
  const found = (await get("api/admin/gaps", {}, signal)).gaps;
  if (!found.length) return empty("check", t("gaps.none"), t("gaps.none.text"));
  const owners = [...new Set(found.flatMap((gap) => gap.owners))].sort(
    (one, other) => (other === me.user) - (one === me.user) || one.localeCompare(other),
  );
  const chosen = owners.find((owner) => owner === query.get("owner"));
  const of = (owner) => found.filter((gap) => !owner || gap.owners.includes(owner));
  const name = (owner) => (owner === me.user ? t("gaps.mine") : (owner ?? t("questions.all")));
  const filters = [undefined, ...owners].map((owner) => [
    withQuery("#/admin/gaps", { owner }),
    `${name(owner)} · ${of(owner).length}`,
    owner === chosen,
  ]);
  return [
    h(
      ".toolbar",
      owners.length ? tabs(".switch", t("gaps.owner"), filters) : h("span"),
      action(".button", () => download("api/admin/gaps.csv"), icon("download"), t("export")),
    ),
    h(
      ".card.entries",
      of(chosen).map((gap) => entry(gap, me, shell, reload)),
    ),
  ];
}

function entry(gap, me, shell, reload) {
  const [first, ...others] = gap.wordings;
  const facts = [
    t("gaps.times", { count: gap.times }),
    gap.voted_down > 0 && t("gaps.voted", { count: gap.voted_down }),
    others.length > VARIANTS_SHOWN && t("gaps.wordings", { count: gap.wordings.length }),
    ago(gap.last_asked_at),
  ];
  const draft = () => {
    const subject = [...first.follows, first.text].join(" ").slice(-200);
    location.hash = "#/admin/drafts";
    return writing("api/admin/drafts", { kind: "gap", subject });
  };
  const asked = { question: first.text, follows: first.follows };
  const nearest = () => shell.panel.showPage(gap.page);
  return h(
    ".line",
    h(".tally", h("strong", gap.people), t("gaps.people", { count: gap.people })),
    h(
      "div",
      wording(first.text, first.follows),
      others
        .slice(0, VARIANTS_SHOWN)
        .map(({ text, follows }) => h("p.variant", [...follows, text].join(" → "))),
      h("p.hint", facts.filter(Boolean).join(" · ")),
      gap.page &&
        h(
          ".row",
          action(".link", nearest, icon("page"), t("gaps.nearest", { title: gap.page.title })),
          gap.owners.length > 0 && badge(list(gap.owners), "cool", "user"),
        ),
    ),
    steerButton(shell, asked, { selector: ".button", done: reload }),
    me.writes_answers && action(".button", draft, t("gaps.draft")),
    action(
      ".button",
      () => answerEditor({ asked: gap.wordings }, reload),
      icon("edit"),
      t("gaps.answer"),
    ),
  );
}
