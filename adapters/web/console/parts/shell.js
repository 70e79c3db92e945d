// The frame around every view: the sidebar with its conversations, and the side panel.

import { viewAddress } from "../lib/address.js";
import { call, get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { preference, setPreference } from "../lib/preferences.js";
import { language, t } from "../lib/words.js";
import { Panel } from "./panel.js";
import { action, dialog, iconButton, note, waiting } from "./widgets.js";

const NAV_ICONS = { chat: "ask", search: "search", pages: "pages", admin: "admin" };

export class Shell {
  #sessions = h("ul.sessions");
  #main = h("main", { tabindex: -1 });
  #sidebar;
  #title = null;
  #opener = iconButton("menu", t("nav.menu"), () => this.#openMenu(true));

  constructor(me, restart) {
    this.me = me;
    this.restart = restart;
    this.#sidebar = this.#buildSidebar();
    const bar = h("header.topbar", this.#opener, brand());
    const skip = action(".button.skip", () => this.#focusView(), t("nav.skip"));
    const backdrop = h(".backdrop", { onclick: () => this.#openMenu(false) });
    this.panel = new Panel(this, [skip, bar, this.#sidebar, this.#main]);
    this.element = h(".shell", skip, bar, this.#sidebar, backdrop, this.#main, this.panel.element);
    this.refreshSessions();
  }

  enter(name) {
    document.querySelector("dialog")?.close();
    this.panel.reset();
    this.#openMenu(false);
    for (const link of this.#sidebar.querySelectorAll("[data-view]")) {
      link.ariaCurrent = link.dataset.view === (name === "page" ? "pages" : name) ? "page" : null;
    }
    this.#markSession();
    this.showTitle(t(`nav.${name}`));
    fill(this.#main, h(".sheet", waiting()));
  }

  /** A view names its state here. The panel's title comes before it. */
  showTitle(title = this.#title) {
    this.#title = title;
    document.title = [this.panel.title, title, "wikibot"].filter(Boolean).join(" · ");
  }

  present(view, moved) {
    fill(this.#main, view).scrollTop = 0;
    // On a phone, focusing a field would cover half the view with the keyboard.
    const field = matchMedia("(hover: hover)").matches && view.querySelector("[data-focus]");
    if (field) field.focus();
    else if (moved) this.#main.focus();
  }

  onKey(event) {
    if (document.querySelector("dialog")) return;
    if (event.key === "Escape") {
      this.panel.close();
      this.#openMenu(false);
    } else if (event.key === "k" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      location.hash = "#/search";
    }
  }

  async refreshSessions() {
    if (!this.me) return;
    try {
      const { sessions } = await get("api/sessions");
      const rows = sessions.map((session) => this.#sessionRow(session));
      fill(this.#sessions, rows.length ? rows : h("li.hint", t("sessions.none")));
      this.#markSession();
    } catch {
      if (this.#sessions.querySelector("a")) return; // keep showing the previous list
      fill(
        this.#sessions,
        h(
          "li",
          action(".link.bad", () => this.refreshSessions(), t("sessions.failed")),
        ),
      );
    }
  }

  #buildSidebar() {
    const places = Object.entries(NAV_ICONS).map(([name, symbol]) =>
      h("a", { href: `#/${name}`, "data-view": name }, icon(symbol), t(`nav.${name}`)),
    );
    const fresh = iconButton("plus", t("sessions.new"), () => this.#newSession());
    const who = this.me?.signed_in ? this.me.user : t(this.me ? "account.local" : "nav.signin");
    const other = language() === "zh" ? "en" : "zh";
    const translate = () => {
      setPreference("language", other);
      return this.restart();
    };
    return h(
      "header.sidebar",
      { onclick: (event) => event.target.closest("a") && this.#openMenu(false) },
      brand(),
      h("nav.places", { "aria-label": t("nav.menu") }, places),
      h(
        "nav.history",
        { "aria-label": t("sessions.title") },
        this.me && [h("header", h("h2", t("sessions.title")), fresh), this.#sessions],
      ),
      h(
        "footer",
        h("a.who", { href: "#/account", "data-view": "account" }, icon("user"), h("span", who)),
        action(".icon-button.language", translate, h("span", { lang: other }, t("nav.language"))),
        iconButton("theme", t("nav.theme"), switchTheme),
      ),
    );
  }

  #sessionRow({ id, title, asking }) {
    const name = title || asking.slice(0, 80) || t("sessions.untitled");
    const remove = async () => {
      await call("DELETE", `api/sessions/${id}`);
      if (viewAddress() === `#/chat/${id}`) location.hash = "#/chat";
      await this.refreshSessions();
    };
    const confirm = async () => {
      const { shared, proposed } = await get(`api/sessions/${id}/shared`);
      const content = [
        shared > 0 && note("warning", t("sessions.delete.shared", { count: shared })),
        proposed > 0 && note("warning", t("sessions.delete.proposed", { count: proposed })),
        h("p.hint", t("sessions.delete.text")),
      ];
      const words = { title: t("sessions.delete.title"), text: name, confirm: t("delete") };
      dialog({ ...words, content, danger: true }, remove);
    };
    return h(
      "li",
      h("a", { href: `#/chat/${id}`, title: name }, name),
      iconButton("trash", t("sessions.delete", { name }), confirm),
    );
  }

  #newSession() {
    this.#openMenu(false);
    if (viewAddress() === "#/chat") this.#focusView();
    else location.hash = "#/chat";
  }

  #markSession() {
    for (const link of this.#sessions.querySelectorAll("a")) {
      link.ariaCurrent = link.hash === viewAddress() ? "page" : null;
    }
  }

  #focusView() {
    (this.#main.querySelector("[data-focus]") ?? this.#main).focus();
  }

  #openMenu(open) {
    if (open === this.element.classList.contains("menu-open")) return;
    this.element.classList.toggle("menu-open", open);
    this.#opener.ariaExpanded = open;
    this.#main.inert = open;
    (open ? this.#sidebar.querySelector(".places a") : this.#opener).focus();
  }
}

function brand() {
  return h(
    "a.brand",
    { href: "#/chat" },
    h("img", { src: "console/icon.svg", alt: "" }),
    "wikibot",
  );
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (preference("theme") ?? system) === "dark" ? "light" : "dark";
  setPreference("theme", next === system ? null : next);
  document.documentElement.dataset.theme = preference("theme") ?? "";
}
