// The account view: the current user, and what the bot stores about them.

import { call, get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { setPreference } from "../lib/preferences.js";
import { t } from "../lib/words.js";
import {
  action,
  card,
  dialog,
  form,
  heading,
  iconButton,
  loaded,
  note,
  withCode,
} from "../parts/widgets.js";

export function accountView({ shell, me }) {
  async function signOut() {
    try {
      await call("POST", "api/logout");
    } finally {
      setPreference("token", null);
      await shell.restart("#/chat");
    }
  }

  const erase = () =>
    dialog(
      { title: t("erase.title"), text: t("erase.text"), confirm: t("erase.offer"), danger: true },
      async () => {
        await call("DELETE", "api/me");
        await shell.restart();
      },
    );
  const kept = me.retention_days ? t("data.days", { count: me.retention_days }) : t("data.forever");
  const mcp = new URL("mcp", location.href).href;
  const news = h(".stack", { role: "status" });
  return h(
    ".sheet.narrow.stack",
    me.signed_in
      ? heading(
          me.user,
          t(me.admin ? "account.admin" : me.editor ? "account.editor" : "account.user"),
          action(".button", signOut, t("account.signout")),
        )
      : heading(
          t("account.local"),
          t("account.local.text"),
          h("a.button.primary", { href: "#/signin" }, t("nav.signin")),
        ),
    card(
      t("memory.title"),
      h("p.hint", t(me.signed_in ? "memory.text" : "memory.local")),
      me.signed_in && [loaded((reload) => memory(news, reload)), news],
    ),
    card(
      t("data.title"),
      h("p.hint", kept, " ", t(me.admins_read_direct_messages ? "data.open" : "data.closed")),
      h(".row", action(".button.danger", erase, t("erase.offer"))),
    ),
    card(
      t("connect.title"),
      h("p.hint", withCode(t("connect.text", { url: mcp }))),
      h(".row", h("a.button", { href: "#/docs" }, t("nav.docs"))),
    ),
  );
}

/** `news` says which facts the last change removed. */
async function memory(news, reload) {
  const [{ facts }, { questions }] = await Promise.all([
    get("api/memory/facts"),
    get("api/memory"),
  ]);
  const changed = (key, texts = []) => {
    fill(
      news,
      texts.map((text) => note("trash", t(key, { text }))),
    );
    return reload();
  };
  const add = async (body) => {
    const { displaced } = await call("POST", "api/memory/facts", { body });
    await changed("memory.displaced", displaced);
  };
  const eraseAll = async () => {
    await call("DELETE", "api/memory");
    await changed();
  };
  const fact = ({ id, text }) => {
    const forget = async () => {
      await call("DELETE", `api/memory/facts/${id}`);
      await changed("memory.deleted", [text]);
    };
    return [h("span", text), iconButton("trash", t("memory.delete", { text }), forget)];
  };
  const erasing = {
    title: t("memory.erase.title"),
    text: t("memory.erase.text"),
    confirm: t("memory.erase"),
    danger: true,
  };
  const list = (entries) =>
    h(
      "ul.lines",
      entries.map((entry) => h("li", entry)),
    );
  return h(
    ".stack",
    facts.length > 0 && list(facts.map(fact)),
    questions.length > 0 &&
      h(
        "details",
        h("summary", t("memory.questions", { count: questions.length })),
        list(questions),
      ),
    form(
      ".inline",
      add,
      h("input", {
        name: "fact",
        required: true,
        "aria-label": t("memory.field"),
        placeholder: t("memory.example"),
      }),
      h("button.button", t("memory.add")),
    ),
    facts.length + questions.length > 0 &&
      h(".row", action(".button.danger", () => dialog(erasing, eraseAll), t("memory.erase"))),
  );
}
