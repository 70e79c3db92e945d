// The dialog in which an admin mends an answer. After each change it asks the question again.

import { call } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { icon } from "../../lib/icons.js";
import { fromNodes } from "../../lib/nodes.js";
import { t } from "../../lib/words.js";
import { kindBadge } from "../answer.js";
import { action, failure, form, loaded, note, waiting, wording } from "../widgets.js";
import { favourPane, pinPane } from "./pages.js";
import { synonymsPane, wordingPane } from "./words.js";

// Each returns its `content`, and a function `save`.
const PANES = { pin: pinPane, favour: favourPane, synonyms: synonymsPane, wording: wordingPane };

/**
 * `asked` may have an `answer`, its `question`, and the questions that it `follows`. What it lacks
 * of those comes from `load`.
 */
export function steerButton(shell, asked, { selector = ".quiet", load, done } = {}) {
  const isSteerable = !["blocked", "smalltalk"].includes(asked.answer?.status);
  if (!shell.me.admin || !isSteerable) return null;
  const open = async () => steer(shell, { ...asked, ...(await load?.()) }, done);
  return action(selector, open, icon("steer"), t("steer.offer"));
}

/** `done` is called on closing, if anything was changed. */
export function steer(shell, { question = "", follows = [], answer, pane = "pin" }, done) {
  const input = h("input", { value: question, maxlength: 2000, autocomplete: "off" });
  const context = { me: shell.me, answer, follows, question: () => input.value.trim() };
  const [switches, body, problem] = [h(".switch"), h(".stack"), h("div")];
  const result = h("section.field.trial-answer", { "aria-live": "polite", hidden: true });
  const submit = h("button.button.primary");
  const close = action(".button", () => element.close(), t("close"));
  const panes = {};
  let isChanged = false;

  function show(name) {
    pane = name;
    panes[name] ??= PANES[name](context);
    for (const button of switches.children) button.ariaPressed = button.dataset.pane === name;
    input.required = name === "pin";
    fill(body, h("p.hint", t(`steer.${name}.text`)), panes[name].content);
    fill(submit, t(`steer.${name}.save`));
    fill(problem);
  }

  async function save() {
    fill(problem);
    try {
      await panes[pane].save();
    } catch (error) {
      return fill(problem, failure(error)).scrollIntoView({ block: "nearest" });
    }
    isChanged = true;
    if (!context.question()) return element.close();
    result.hidden = false;
    const reply = loaded(async () => {
      const content = await trial(context.question());
      requestAnimationFrame(() => result.scrollIntoView({ block: "nearest" }));
      return content;
    });
    fill(reply, waiting(t("steer.asking")));
    fill(result, h("h3", t("steer.result")), reply).scrollIntoView({ block: "nearest" });
  }

  for (const name of Object.keys(PANES)) {
    const button = action("", () => show(name), t(`steer.${name}`));
    button.dataset.pane = name;
    switches.append(button);
  }
  const onclose = () => {
    element.remove();
    if (isChanged) done?.();
  };
  const element = h(
    "dialog.wide.steering",
    { "aria-label": t("steer.title"), onclose },
    form(
      ".stack",
      save,
      h("h2", t("steer.title")),
      follows.length > 0 && [wording(question, follows), note("warning", t("steer.follows"))],
      h("label.field", h("span", t("steer.question")), input),
      switches,
      body,
      problem,
      result,
      h(".row.end", close, submit),
    ),
  );
  show(pane);
  document.body.append(element);
  element.showModal();
}

async function trial(question) {
  const { answer, nodes } = await call("POST", "api/admin/steering/trial", { body: { question } });
  const mark = (n) => h("span.mark", n);
  return h(
    ".preview",
    h(".row", kindBadge(answer)),
    h(".prose", fromNodes(nodes, mark)),
    answer.warnings.map((text) => note("warning", text)),
  );
}
