// The side panel: a cited page, or an answer's trace. The address says which.

import { keepScroll, leavePanel, panelAddress, panelState } from "../lib/address.js";
import { fill, h } from "../lib/dom.js";
import { t } from "../lib/words.js";
import { hideButton } from "./hiding.js";
import { reader } from "./reader.js";
import { traceOf } from "./trace.js";
import { action, iconButton } from "./widgets.js";

// Below this width the panel covers the view. shell.css has the same figure.
const NARROW_SCREEN = matchMedia("(max-width: 1099px)");

export class Panel {
  element = h("aside.panel", { hidden: true, tabindex: -1, "aria-label": t("panel.title") });
  title = null;
  #shell;
  #behind;
  #opener = null;
  #quietly = false;
  #showing = new AbortController();
  // What an address leaves out: the view's answers by id, and the quotes of opened places.
  #answers = new Map();
  #places = new Map();

  constructor(shell, behind) {
    this.#shell = shell;
    this.#behind = behind;
    NARROW_SCREEN.onchange = () => this.#updateInert();
  }

  get fitsBeside() {
    return !NARROW_SCREEN.matches;
  }

  /** With `answer`, tabs show its other sources and its trace. */
  showPage(source, answer = null, { quietly = false } = {}) {
    const address = addressOf(source, answer);
    this.#places.set(address, source);
    this.#quietly = quietly;
    this.#go(address);
  }

  showTrace(answer) {
    this.#go(panelAddress({ trace: answer.id }));
  }

  close() {
    if (!this.element.hidden) leavePanel();
  }

  /** A view calls this for each answer that it shows. */
  register(answer) {
    this.#answers.set(answer.id, answer);
    const state = panelState();
    if ([state.answer, state.trace].includes(answer.id)) this.update();
  }

  /** For a new view. */
  reset() {
    this.#answers.clear();
    this.#hide();
  }

  /** Show what the address names. */
  update() {
    const { open, at, to, n, trace, answer: id } = panelState();
    const answer = this.#answers.get(trace ?? id);
    if (trace && answer) return this.#open(answer, null);
    const [, source, path] = open?.match(/^([^/]+)\/(.*)$/s) ?? [];
    const place =
      (n && answer?.sources.find((each) => `${each.n}` === n)) ||
      this.#places.get(location.hash) ||
      (source && !source.startsWith("tool:") && { source, path, section: at, anchor: to });
    if (place) this.#open(answer, place);
    else this.#hide();
  }

  #go(address) {
    if (address !== location.hash) history.pushState(null, "", address);
    dispatchEvent(new Event("hashchange"));
  }

  #hide() {
    if (this.element.hidden) return;
    const focused = this.element.contains(document.activeElement);
    this.#showing.abort();
    fill(this.element).hidden = true;
    this.#setTitle(null);
    this.#updateInert();
    // The map is drawn again when the panel opens, with the same keys.
    const key = this.#opener?.dataset.key;
    if (focused) ((key && document.querySelector(`[data-key="${key}"]`)) || this.#opener)?.focus();
  }

  #open(answer, shown) {
    this.#showing.abort();
    const { signal } = (this.#showing = new AbortController());
    if (!this.element.contains(document.activeElement)) this.#opener = document.activeElement;
    const tab = (current, act, ...children) => {
      const button = action("", act, children);
      button.ariaPressed = current;
      return button;
    };
    const cited = answer?.sources.includes(shown) || !shown ? answer.sources : [shown];
    const tabs = cited.map((source) =>
      tab(
        source === shown,
        () => this.showPage(source, answer),
        t("panel.source"),
        source.n && h("span.mark", source.n),
      ),
    );
    if (answer) tabs.push(tab(!shown, () => this.showTrace(answer), t("panel.trace")));
    this.#setTitle(shown ? shown.title : t("panel.trace"));
    const content = shown
      ? reader(shown, {
          addressOf,
          onTitle: (title) => signal.aborted || this.#setTitle(title),
          actions: hideButton(this.#shell, shown),
        })
      : traceOf(answer);
    const body = h(".panel-body", { tabindex: 0 }, content);
    const close = iconButton("close", t("close"), () => this.close());
    fill(this.element, h("header", h(".tabs", tabs), close), body);
    this.element.hidden = false;
    keepScroll(body, location.hash, signal);
    this.#updateInert();
    if (!this.#quietly) this.element.focus();
    this.#quietly = false;
  }

  #setTitle(title) {
    this.title = title;
    this.#shell.showTitle();
  }

  #updateInert() {
    for (const element of this.#behind)
      element.inert = NARROW_SCREEN.matches && !this.element.hidden;
  }
}

function addressOf({ source, path, section, anchor, n }, answer = null) {
  const inAnswer = answer && { answer: answer.id, n };
  return panelAddress({ open: `${source}/${path}`, at: section, to: anchor, ...inAnswer });
}
