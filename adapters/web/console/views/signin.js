// Signing in with a token. A link from chat or the terminal needs no form.

import { call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { setPreference } from "../lib/preferences.js";
import { t } from "../lib/words.js";
import { failure, form, withCode } from "../parts/widgets.js";

export function signInView({ shell, problem }, forAdmin = false) {
  const outcome = h("div", problem && failure({ ...problem, message: t("signin.spent") }));

  async function signIn(values) {
    const token = values.token.trim();
    try {
      await call("GET", "api/me", { token });
    } catch (error) {
      if (error.reason === "unauthorized") error.message = t("signin.wrong");
      return fill(outcome, failure(error));
    }
    setPreference("token", token);
    await shell.restart(location.hash === "#/signin" ? "#/chat" : null);
  }

  const ways = { ...(forAdmin && { terminal: "admin" }), chat: "ask", token: "lock" };
  const field = {
    type: "password",
    name: "token",
    required: true,
    autocomplete: "off",
    placeholder: "wkb_…",
  };
  return h(
    ".sheet.signin",
    h("h1", t(forAdmin ? "signin.admin" : "nav.signin")),
    h("p.lead", t(forAdmin ? "signin.admin.text" : "signin.text")),
    outcome,
    h(
      ".card.stack",
      Object.entries(ways).map(([way, symbol]) =>
        h(
          ".way",
          icon(symbol),
          h("div", h("h2", t(`signin.${way}`)), h("p", withCode(t(`signin.${way}.text`)))),
        ),
      ),
      form(
        ".inline",
        signIn,
        h("input", { ...field, "aria-label": t("signin.field"), "data-focus": true }),
        h("button.button.primary", t("nav.signin")),
      ),
    ),
  );
}
