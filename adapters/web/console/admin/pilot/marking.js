// The questions, most confident first. One is open at a time, and a key marks it.

import { fill, h } from "../../lib/dom.js";
import { icon } from "../../lib/icons.js";
import { ago, t } from "../../lib/words.js";
import { answerCard } from "../../parts/answer.js";
import { steerButton } from "../../parts/steering/dialog.js";
import { badge, note, toast } from "../../parts/widgets.js";
import { hundredths } from "./channels.js";
import { summary, toneOf } from "./plot.js";

const MARKS = {
  right: { key: "r", symbol: "check" },
  wrong: { key: "w", symbol: "close" },
  uncovered: { key: "n", symbol: "unknown" },
};
const MOVES = { j: 1, k: -1 };
const LEAST_SHOWN = 120; // pixels
const TYPING = "textarea, select, input:not([type=range])";

/** `first` is the id of the question to open. `save(question, mark)` returns a promise. */
export function markingList(shell, signal, { first, onOpen, save }) {
  let [questions, openId, watching] = [[], first, []];
  const [rows, drawn] = [new Map(), new WeakMap()];
  const [progress, reading] = [h("span.hint"), h("span.reading")];
  const [list, cut] = [h("ol.card.trials"), h("li.cut")];
  const element = h(
    "section.marking",
    h(
      "header",
      h("div", h("h2", t("pilot.questions")), progress),
      reading,
      h("p.keys", kbd("j k"), t("mark.move")),
    ),
    list,
  );

  /** Rows that have not changed stay as they are, so that reading goes on while answers arrive. */
  function show(fresh, isComplete) {
    questions = fresh;
    // The open question never changes by itself, or a key could mark one that nobody has read.
    if (!current() && isComplete) openId = (questions.find(needsMark) ?? questions[0])?.id;
    for (const [id, row] of rows) {
      if (withId(id)) continue;
      row.remove();
      rows.delete(id);
    }
    cut.remove();
    questions.forEach((each, position) => {
      if (!rows.has(each.id)) rows.set(each.id, h("li.trial"));
      const [row, there] = [rows.get(each.id), list.children[position]];
      if (row !== there) list.insertBefore(row, there ?? null);
      draw(each);
    });
  }

  function showThreshold(point) {
    const isPosted = ({ answer }) => answer?.confidence >= point.threshold;
    const firstSilent = questions.find((each) => !isPosted(each));
    for (const each of questions) rows.get(each.id).classList.toggle("silent", !isPosted(each));
    fill(cut, t("pilot.cut", { threshold: hundredths(point.threshold) }));
    if (firstSilent) rows.get(firstSilent.id).before(cut);
    else cut.remove();
    const marked = questions.filter((each) => each.mark).length;
    fill(progress, t("pilot.progress", { marked, count: questions.length }));
    fill(reading, summary(point));
  }

  function draw(question) {
    const isOpen = question.id === openId;
    const row = rows.get(question.id);
    const state = JSON.stringify([question, isOpen]);
    if (drawn.get(row) === state) return;
    drawn.set(row, state);
    row.classList.toggle("open", isOpen);
    if (isOpen) keepInSight(row);
    const head = h(
      "button",
      { type: "button", "aria-expanded": `${isOpen}`, onclick: () => open(withId(question.id)) },
      confidence(question),
      h("span.text", question.question),
      question.mark &&
        badge(t(`mark.${question.mark}`), toneOf(question.mark), MARKS[question.mark].symbol),
    );
    fill(row, head, isOpen && detail(question, shell, mark));
  }

  function open(question) {
    const before = current();
    openId = question.id;
    onOpen(question);
    [before ?? question, question].forEach(draw);
    const row = rows.get(openId);
    row.firstChild.focus({ preventScroll: true });
    row.scrollIntoView({ block: "start" });
  }

  /** The same mark again takes it away. */
  async function mark(name) {
    const question = current();
    if (!question || (!question.answer && name !== "uncovered")) return;
    const before = question.mark;
    question.mark = before === name ? null : name;
    const later = questions.slice(questions.indexOf(question) + 1);
    open((question.mark && [...later, ...questions].find(needsMark)) || question);
    try {
      await save(question, question.mark);
    } catch (error) {
      question.mark = before;
      draw(question);
      toast(error.message, "bad");
    }
  }

  function current() {
    return withId(openId);
  }

  function withId(id) {
    return questions.find((each) => each.id === id);
  }

  function onKey(event) {
    const isBusy = document.querySelector("dialog") || event.target.closest(TYPING);
    const isChord = event.ctrlKey || event.metaKey || event.altKey;
    if (isBusy || isChord || list.closest("[inert]")) return;
    const key = event.key.toLowerCase();
    const name = Object.keys(MARKS).find((each) => MARKS[each].key === key);
    const next = key in MOVES && questions[questions.indexOf(current()) + MOVES[key]];
    // A question that is out of sight is shown first, and not marked unread.
    if (name && current() && !isInSight(rows.get(openId))) open(current());
    else if (name && !event.repeat) mark(name);
    else if (next) open(next);
  }

  /** The side panel narrows the view, and the plot then pushes the list down. */
  function keepInSight(row) {
    let [wasInSight, width] = [false, row.offsetWidth];
    const observers = [
      new IntersectionObserver((entries) => (wasInSight = entries.at(-1).isIntersecting)),
      new ResizeObserver(() => {
        if (wasInSight && row.offsetWidth !== width) row.scrollIntoView({ block: "start" });
        width = row.offsetWidth;
      }),
    ];
    for (const each of watching) each.disconnect();
    for (const each of (watching = observers)) each.observe(row);
  }

  addEventListener("keydown", onKey, { signal });
  return { element, show, showThreshold };
}

function isInSight(row) {
  const { top, bottom } = row.getBoundingClientRect();
  return bottom > LEAST_SHOWN && top < innerHeight - LEAST_SHOWN;
}

function needsMark(question) {
  return question.answer && !question.mark;
}

function confidence({ answer }) {
  // Rounded down, so that no figure below the line reads as the threshold itself.
  const text = answer ? hundredths(Math.floor(answer.confidence * 100 + 1e-6) / 100) : "–";
  return h("span.confidence", h("span.unseen", t("pilot.confidence")), text);
}

function detail(question, shell, mark) {
  const { answer, nodes, replies, origin } = question;
  const button = ([name, { key, symbol }]) =>
    h(
      `button.button.${toneOf(name)}`,
      {
        type: "button",
        "aria-pressed": `${question.mark === name}`,
        "aria-keyshortcuts": key,
        disabled: !answer && name !== "uncovered",
        onclick: () => mark(name),
      },
      icon(symbol),
      t(`mark.${name}`),
      kbd(key),
    );
  const steer = steerButton(shell, question);
  const said = (reply) =>
    h("li.as-typed", h("strong", { title: ago(reply.created_at) }, reply.user), " ", reply.text);
  return h(
    ".trial-detail",
    h("p.hint", [question.user, ago(question.created_at), t(`origin.${origin}`)].join(" · ")),
    h(
      ".compared",
      origin !== "pasted" &&
        h(
          "section",
          h("h3.eyebrow", t("pilot.colleagues")),
          replies.length
            ? h("ul.replies", { tabindex: 0 }, replies.map(said))
            : h("p.hint", t("pilot.no_replies")),
        ),
      h(
        "section",
        h("h3.eyebrow", t("pilot.bot")),
        answer
          ? answerCard(answer, nodes, shell.panel, steer)
          : [note("unknown", t("pilot.bot.nothing")), h(".row", steer)],
      ),
    ),
    h(".marking-buttons", Object.entries(MARKS).map(button)),
  );
}

function kbd(letters) {
  return letters.split(" ").map((key) => h("kbd", { "aria-hidden": "true" }, key.toUpperCase()));
}
