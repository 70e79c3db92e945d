// The config keys that were set in the console.

import { call, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, t } from "../lib/words.js";
import { action, badge, dialog, empty } from "../parts/widgets.js";

export async function settings({ signal }, reload) {
  const found = (await get("api/admin/settings", {}, signal)).settings;
  if (!found.length) return empty("admin", t("settings.none"), t("settings.none.text"));
  return h(
    ".card.entries",
    found.map((each) => row(each, reload)),
  );
}

function row({ key, item, value, author, created_at, overridden }, reload) {
  const remove = () =>
    dialog(
      { title: t("settings.remove"), text: t("settings.remove.text", { key }), confirm: t("remove") },
      async () => {
        await call("DELETE", "api/admin/settings", { query: { key, item } });
        await reload();
      },
    );
  return h(
    ".line",
    h(
      "div",
      h("p.path", key),
      h("p.text.as-typed", typeof value === "string" ? value : JSON.stringify(value)),
      h("p.hint", t("settings.by", { author, when: ago(created_at) })),
    ),
    overridden && badge(t("settings.overridden"), "warn"),
    action(".button", remove, t("remove")),
  );
}
