// The side panel: a cited page, or an answer's trace.

import { fill, h } from "../lib/dom.js";
import { t } from "../lib/words.js";
import { reader } from "./reader.js";
import { traceOf } from "./trace.js";
import { action, iconButton } from "./widgets.js";

// Below this width the panel covers the view. shell.css has the same figure.
const NARROW_SCREEN = matchMedia("(max-width: 1099px)");

export class Panel {
  element = h("aside.panel", { hidden: true, tabindex: -1, "aria-label": t("panel.title") });
  #behind;
  #opener = null;

  constructor(behind) {
    this.#behind = behind;
    NARROW_SCREEN.onchange = () => this.#updateInert();
  }

  get fitsBeside() {
    return !NARROW_SCREEN.matches;
  }

  /** With `answer`, tabs show its other sources and its trace. */
  showPage(source, answer = null, { quietly = false } = {}) {
    this.#open(answer, source, reader(source), quietly);
  }

  showTrace(answer) {
    this.#open(answer, null, traceOf(answer), false);
  }

  close() {
    if (this.element.hidden) return;
    const focused = this.element.contains(document.activeElement);
    fill(this.element).hidden = true;
    this.#updateInert();
    if (focused) this.#opener?.focus();
  }

  #open(answer, shown, content, quietly) {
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
    const close = iconButton("close", t("close"), () => this.close());
    fill(
      this.element,
      h("header", h(".tabs", tabs), close),
      h(".panel-body", { tabindex: 0 }, content),
    );
    this.element.hidden = false;
    this.#updateInert();
    if (!quietly) this.element.focus();
  }

  #updateInert() {
    for (const element of this.#behind)
      element.inert = NARROW_SCREEN.matches && !this.element.hidden;
  }
}
