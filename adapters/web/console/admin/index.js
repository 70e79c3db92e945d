// The admin pages, one per tab.

import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { t } from "../lib/words.js";
import { empty, heading, loaded, note, tabs } from "../parts/widgets.js";
import { signInView } from "../views/signin.js";
import { access } from "./access.js";
import { approved } from "./approved.js";
import { drafts } from "./drafts.js";
import { gaps } from "./gaps.js";
import { lint } from "./lint.js";
import { pilot } from "./pilot/index.js";
import { questions } from "./questions.js";
import { settings } from "./settings.js";
import { sources } from "./sources.js";
import { steering } from "./steering.js";
import { usage } from "./usage.js";

// Each takes the view's context and a function that reloads it.
const PAGES = {
  usage,
  pilot,
  questions,
  gaps,
  approved,
  steering,
  lint,
  drafts,
  sources,
  settings,
  access,
};
const FOR_EDITORS = ["gaps", "approved", "lint", "drafts"];

export function adminView(context) {
  const { me, part, shell } = context;
  if (!me.signed_in) return signInView(context, true);
  if (!me.editor)
    return h(".sheet", empty("lock", t("admin.closed"), t("admin.closed.text", { user: me.user })));
  const names = me.admin ? Object.keys(PAGES) : FOR_EDITORS;
  const name = names.includes(part) ? part : names[0];
  shell.showTitle(`${t(`admin.${name}`)} · ${t("nav.admin")}`);
  const entries = names.map((each) => [
    `#/admin/${each}`,
    t(`admin.${each}`),
    each === name,
  ]);
  const row = tabs(".tabs", t("nav.admin"), entries);
  requestAnimationFrame(() =>
    row.querySelector("[aria-current]").scrollIntoView({ inline: "center", block: "nearest" }),
  );
  return h(
    ".sheet.admin",
    row,
    me.admin && restartNotice(context.signal),
    heading(t(`admin.${name}`), t(`admin.${name}.text`)),
    loaded((reload) => PAGES[name](context, reload)),
  );
}

/** If this fails, so does the page below it, which says why. */
function restartNotice(signal) {
  const place = h(".obstacle.restart", { role: "status" });
  const show = ({ needs_restart: keys }) =>
    keys.length && fill(place, note("warning", t("admin.restart", { keys: keys.join(", ") })));
  get("api/admin/overview", {}, signal).then(show, () => {});
  return place;
}
