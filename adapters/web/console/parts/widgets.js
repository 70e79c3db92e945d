// Small components shared by the views.

import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { t } from "../lib/words.js";

const TOAST_MS = 6000;

export function failure(error, retry) {
  if (!error.reason) console.error(error);
  return h(
    ".failure",
    { role: "alert" },
    icon("warning"),
    h("div", h("strong", t("error.title")), h("p", withCode(error.message))),
    retry &&
      h("button.button", { type: "button", onclick: retry }, icon("again"), t("error.retry")),
  );
}

/** Render the parts of `text` between backticks as code. */
export function withCode(text) {
  return text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));
}

export function waiting(text = t("loading")) {
  return h("p.waiting", { role: "status" }, h("span.spinner"), text);
}

export function empty(symbol, title, text) {
  return h(".empty", icon(symbol), h("h2", title), text && h("p", withCode(text)));
}

export function badge(text, tone = "plain", symbol = null) {
  return h(`span.badge.${tone}`, symbol && icon(symbol), text);
}

export function note(symbol, text) {
  return h("p.note", icon(symbol), h("span", withCode(text)));
}

/** A question, under the questions that it follows. */
export function wording(text, follows) {
  return h(
    ".wording",
    follows.map((earlier) => h("p.follows", earlier)),
    h("p.text", text),
  );
}

export function heading(title, text, ...actions) {
  return h(
    "header.heading",
    h("div", h("h1", title), text && h("p", withCode(text))),
    h(".row", actions),
  );
}

export function card(title, ...children) {
  return h("section.card", h("h2", title), children);
}

export function table(columns, rows) {
  const head = h(
    "tr",
    columns.map((name) => (name ? h("th", { scope: "col" }, name) : h("td"))),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      cells.map((cell) => h("td", cell)),
    ),
  );
  return h(".grid-table", h("table", h("thead", head), h("tbody", body)));
}

/** Links that look like tabs. Each entry is `[href, text, isCurrent]`. */
export function tabs(classes, name, entries) {
  const links = entries.map(([href, text, current]) =>
    h("a", { href, "aria-current": current && "page" }, text),
  );
  return h(`nav${classes}`, { "aria-label": name }, links);
}

/** A container that `load` fills. It shows a loading state, or the error if `load` fails. */
export function loaded(load) {
  const container = h(".loaded", { tabindex: -1 }, waiting());
  async function reload() {
    try {
      const content = await load(reload);
      // The focused button is about to be removed, so keep the keyboard focus in the container.
      if (container.contains(document.activeElement)) container.focus({ preventScroll: true });
      fill(container, content);
    } catch (error) {
      if (error.name !== "AbortError") fill(container, failure(error, reload));
    }
  }
  reload();
  return container;
}

/** A button that ignores presses while `act` runs, and shows an error if it fails. */
export function action(selector, act, ...children) {
  const button = h(
    `button${selector}`,
    { type: "button", onclick: () => runWhileBusy(button, act) },
    children,
  );
  return button;
}

export function iconButton(symbol, name, act) {
  const button = action(".icon-button", act, icon(symbol));
  button.title = button.ariaLabel = name;
  return button;
}

export function form(selector, submit, ...children) {
  const element = h(`form${selector}`, children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    runWhileBusy(element, () => submit(Object.fromEntries(new FormData(element))));
  });
  return element;
}

export function toast(text, tone = "plain") {
  const message = h(
    `.toast.${tone}`,
    { role: tone === "bad" ? "alert" : "status" },
    withCode(text),
  );
  document.querySelector(".toast")?.remove();
  document.body.append(message);
  setTimeout(() => message.remove(), TOAST_MS);
}

/** A confirmation dialog. `field` adds a text input, whose `value` is kept if `act` fails. */
export function dialog({ title, text, content, confirm, danger, field, value, wide }, act) {
  const problem = h("div");
  const submit = async (values) => {
    try {
      await act(values.text);
      element.close();
    } catch (error) {
      fill(problem, failure(error)).scrollIntoView({ block: "nearest" });
    }
  };
  const element = h(
    wide ? "dialog.wide" : "dialog",
    { "aria-label": title, onclose: () => element.remove() },
    form(
      ".stack",
      submit,
      h("h2", title),
      text && h("p", text),
      content,
      field &&
        h(
          "textarea",
          { name: "text", rows: 5, required: true, "aria-label": field, placeholder: field },
          value,
        ),
      problem,
      h(
        ".row.end",
        action(".button", () => element.close(), t("cancel")),
        h(`button.button.${danger ? "danger" : "primary"}`, confirm),
      ),
    ),
  );
  document.body.append(element);
  element.showModal();
  return element;
}

async function runWhileBusy(element, act) {
  // Not `disabled`, which would lose the keyboard focus.
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await act();
  } catch (error) {
    if (!error.reason) console.error(error);
    toast(error.message, "bad");
  } finally {
    element.ariaBusy = null;
  }
}
