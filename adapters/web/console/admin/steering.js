// All that steers answers, and where each thing was set.

import { call, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { ago, t } from "../lib/words.js";
import { placeName, statusBadge } from "../parts/answer.js";
import { steer } from "../parts/steering/dialog.js";
import { action, badge, card, dialog } from "../parts/widgets.js";

export async function steering({ me, shell, signal }, reload) {
  const found = await get("api/admin/steering", {}, signal);
  const open = (page, text) => action(".link", () => shell.panel.showPage(page), icon("page"), text);

  /** `made` is null for what the config file says. */
  function line(name, detail, made, ...badges) {
    const remove = async () => {
      const path = made.key.includes(".") ? "api/admin/settings" : "api/admin/steering";
      await call("DELETE", path, { query: { key: made.key, item: made.item } });
      await reload();
    };
    const words = { title: t("settings.remove"), text: name, confirm: t("remove"), danger: true };
    const origin = made
      ? t("settings.by", { author: made.author, when: ago(made.created_at) })
      : t("steering.in_file");
    return h(
      ".line",
      h("div", h("p.text.as-typed", name), detail, h("p.hint", origin)),
      badges,
      made && action(".button", () => dialog(words, remove), t("remove")),
    );
  }

  function group(pane, lines) {
    const add = action(".button", () => steer(shell, { pane }, reload), t(`steering.${pane}.add`));
    return h(
      "section.card",
      h("header", h("h2", t(`steering.${pane}`)), add),
      lines.length ? h("div", lines) : h("p.hint", t(`steer.${pane}.text`)),
    );
  }

  const pin = ({ question, made, ...page }) =>
    line(
      question,
      page.title ? open(page, placeName(page)) : h("p.path", `${page.source} / ${page.path}`),
      made,
      page.section === null && badge(t(page.title ? "steering.lost" : "state.withdrawn"), "warn"),
    );
  const favour = ({ direction, source, paths, pages, made }) =>
    line(
      `${source} / ${paths.join(", ") || "*"}`,
      null,
      made,
      badge(t("steering.pages", { count: pages }), pages ? "plain" : "warn"),
      badge(t(`steering.${direction}`), direction === "prefer" ? "good" : "cool"),
    );
  const synonyms = ({ phrases, unused, made }) =>
    line(phrases.join(" = "), null, made, unused && badge(t("steering.unused"), "warn"));
  const wording = ({ key, text, in_file, made }) =>
    line(
      text,
      h("p.path", key),
      in_file ? null : made,
      key === "llm.instructions" && !me.writes_answers && badge(t("steering.no_model"), "warn"),
    );
  const labelled = (page) =>
    h(
      ".line",
      h("div", open(page, page.title), h("p.path", `${page.source} / ${page.path}`)),
      statusBadge(page),
    );

  return [
    group("pin", found.pins.map(pin)),
    group("favour", found.favours.map(favour)),
    group("synonyms", found.synonyms.map(synonyms)),
    group("wording", found.wording.filter(({ text }) => text).map(wording)),
    found.labelled.length > 0 &&
      card(
        t("steering.labelled"),
        h("p.hint", t("steering.labelled.text")),
        h("div", found.labelled.map(labelled)),
      ),
  ];
}
