// Identifies the user, and shows the view for the current URL.

import { adminView } from "./admin/index.js";
import { arrive, keepScroll } from "./lib/address.js";
import { call, get } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { preference, setPreference } from "./lib/preferences.js";
import { language, t } from "./lib/words.js";
import { Shell } from "./parts/shell.js";
import { failure, toast } from "./parts/widgets.js";
import { accountView } from "./views/account.js";
import { chatView } from "./views/chat.js";
import { docsView } from "./views/docs.js";
import { pagesView, pageView } from "./views/pages.js";
import { searchView } from "./views/search.js";
import { signInView } from "./views/signin.js";

const VIEWS = {
  chat: chatView,
  search: searchView,
  pages: pagesView,
  page: pageView,
  account: accountView,
  admin: adminView,
  signin: signInView,
  docs: docsView,
};
const WITHOUT_TOKEN = ["signin", "docs"];

let shell;
let viewController = new AbortController();

/** Rebuild the whole page, as after a change of user or language. */
async function start(address) {
  if (address) history.replaceState(null, "", address);
  document.documentElement.lang = language();
  document.documentElement.dataset.theme = preference("theme") ?? "";
  viewController.abort();
  shell = null;
  try {
    const problem = await redeemLink();
    shell = new Shell(await identify(), start);
    fill(document.body, shell.element);
    arrive();
    await show({ problem });
  } catch (error) {
    fill(
      document.body,
      h(
        "main.sheet.narrow",
        failure(error, () => start()),
      ),
    );
  }
}

/** Returns the error if the URL is a sign-in link that no longer works. */
async function redeemLink() {
  const [, code] = location.hash.match(/^#\/login\/(\w+)/) ?? [];
  if (!code) return null;
  try {
    const { token } = await call("POST", "api/login", { body: { code } });
    setPreference("token", token);
    history.replaceState(null, "", (await get("api/me")).editor ? "#/admin" : "#/chat");
    return null;
  } catch (error) {
    if (error.reason !== "spent_link") throw error;
    history.replaceState(null, "", "#/signin");
    return error;
  }
}

/** Null if the server requires a token. */
async function identify() {
  try {
    return await get("api/me");
  } catch (error) {
    if (error.reason !== "unauthorized") throw error;
    if (!preference("token")) return null;
    setPreference("token", null);
    const me = await identify();
    setTimeout(() => toast(t("signin.expired")));
    return me;
  }
}

async function show({ problem, moved } = {}) {
  viewController.abort();
  const { signal } = (viewController = new AbortController());
  const address = location.hash.slice(2) || (location.pathname.endsWith("/docs") ? "docs" : "");
  const [, wanted, part, query] = address.match(/^([^/?]*)\/?([^?]*)\??(.*)$/s);
  let name = Object.hasOwn(VIEWS, wanted) ? wanted : "chat";
  if (!shell.me && !WITHOUT_TOKEN.includes(name)) name = "signin";
  const context = { shell, me: shell.me, part, query: new URLSearchParams(query), signal, problem };
  shell.enter(name);
  let view;
  try {
    view = await VIEWS[name](context);
  } catch (error) {
    const retry = () => show();
    view = signal.aborted || h(".sheet.narrow", failure(error, retry));
  }
  if (signal.aborted) return;
  shell.present(view, moved);
  keepScroll(document.querySelector("main"), "view", signal);
  shell.panel.update();
}

addEventListener("hashchange", () => {
  if (!shell || location.hash.startsWith("#/login/")) start();
  else if (arrive()) shell.panel.update();
  else show({ moved: true });
});
// Another tab has signed in or out, so this one still shows the previous user's data.
addEventListener("storage", (event) => event.key === "wikibot.token" && start());
addEventListener("unauthorized", () => shell && start());
addEventListener("keydown", (event) => shell?.onKey(event));
start();
