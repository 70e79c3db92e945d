import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { ago, label, t } from "../lib/words.js";
import { badge, card, form, note } from "../parts/widgets.js";

export async function access({ signal }) {
  const { actions } = await get("api/admin/actions", {}, signal);
  const outcome = h("div", { "aria-live": "polite" });
  const check = async ({ kind, id }) => {
    fill(outcome);
    fill(outcome, accessReport(await get("api/admin/access", { kind, id: id.trim() })));
  };
  const id = {
    name: "id",
    required: true,
    pattern: "\\s*(slack|discord|telegram|web):\\S+\\s*",
    title: t("access.form"),
    placeholder: "slack:C0123",
    "aria-label": t("access.id"),
  };
  const kinds = ["channel", "user"].map((kind) =>
    h("option", { value: kind }, t(`access.${kind}`)),
  );
  const rows = actions.map((each) =>
    h(
      ".line",
      h(
        "div",
        h("p.text", label("did", each.action), each.detail ? `: ${each.detail}` : null),
        h("p.hint", `${each.user} · ${ago(each.created_at)}`),
      ),
    ),
  );
  return [
    card(
      t("access.title"),
      form(
        ".inline",
        check,
        h("select", { name: "kind", "aria-label": t("drafts.kind") }, kinds),
        h("input", id),
        h("button.button.primary", t("access.check")),
      ),
      outcome,
    ),
    rows.length > 0 && card(t("log.title"), h(".log", rows)),
  ];
}

function accessReport({ visible, restricted, closed, admin, editor, mode }) {
  const line = (name, key, tone, symbol) =>
    h(".line", h("div", h("p.text", name)), badge(t(key), tone, symbol));
  return [
    visible.map((name) =>
      line(name, restricted.includes(name) ? "access.listed" : "access.visible", "good", "check"),
    ),
    closed.map((name) => line(name, "access.closed", "bad", "lock")),
    editor && note("shield", t(admin ? "access.admin" : "access.editor")),
    mode && note("ask", label("mode", mode)),
    h("p.hint", t("access.allow")),
  ];
}
