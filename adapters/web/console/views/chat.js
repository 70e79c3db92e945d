// A conversation.

import { events, get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { fromNodes } from "../lib/nodes.js";
import { label, t } from "../lib/words.js";
import { answerCard } from "../parts/answer.js";
import { feedback } from "../parts/feedback.js";
import { failure, note, waiting } from "../parts/widgets.js";
import { welcome } from "./welcome.js";

export async function chatView({ shell, me, part, query, signal }) {
  let sessionId = part || null;
  const turns = sessionId ? await earlierTurns(sessionId, signal) : [];
  const thread = h(".thread", { role: "log", "aria-label": t("chat.thread") });
  const input = h("textarea", {
    rows: 1,
    "data-focus": true,
    "aria-label": t("chat.question"),
    placeholder: t(turns.length ? "chat.follow" : "chat.placeholder"),
    onkeydown: (event) => {
      // Enter also confirms an IME candidate, which Safari reports only through `keyCode`.
      const composing = event.isComposing || event.keyCode === 229;
      if (event.key === "Enter" && !event.shiftKey && !composing) submit(event);
    },
  });
  const send = h("button.send", { "aria-label": t("send") }, icon("send"));
  const composer = h("form.composer", { onsubmit: submit }, input, send);
  const [greeting, suggested] = turns.length
    ? []
    : welcome(me, signal, (text) => ask(text, { showSource: true }));
  const title = h("h1.unseen", t("chat.thread"));
  const view = h(".chat", greeting ?? title, thread, h(".dock", composer), suggested);
  const card = (turn) => answerCard(turn.answer, turn.nodes, shell.panel, feedback(turn));
  const opening = (turn) =>
    turn.notice ? note("again", t("chat.notice")) : h("p.question", turn.question);
  thread.append(...turns.map((turn) => h(".turn", opening(turn), card(turn))));

  function submit(event) {
    event.preventDefault();
    const text = input.value.trim();
    if (!text || send.disabled) return;
    input.value = "";
    ask(text);
  }

  async function ask(text, { showSource = false } = {}) {
    if (send.disabled) return;
    const reply = h("div", waiting(label("doing", "guard")));
    const turn = thread.appendChild(h(".turn", h("p.question", text), reply));
    greeting?.replaceWith(title);
    suggested?.remove();
    if (document.activeElement === document.body && shell.panel.fitsBeside) input.focus();
    input.placeholder = t("chat.follow");
    send.disabled = true;
    reply.ariaBusy = "true";
    turn.scrollIntoView();
    try {
      const answer = await stream(text, reply);
      fill(reply, card({ answer, nodes: answer.nodes }));
      if (showSource && answer.sources.length && shell.panel.fitsBeside && !signal.aborted) {
        shell.panel.showPage(answer.sources[0], answer, { quietly: true });
      }
    } catch (error) {
      if (error.reason === "no_session") sessionId = null;
      const retry = () => {
        if (send.disabled) return;
        turn.remove();
        ask(text);
      };
      fill(reply, failure(error, retry));
    }
    reply.ariaBusy = null;
    send.disabled = false;
    turn.scrollIntoView();
    shell.refreshSessions();
  }

  async function stream(message, reply) {
    const options = { body: { message, session_id: sessionId }, query: { nodes: true } };
    for await (const [event, data] of events("api/chat/stream", options)) {
      if (event === "done") return data;
      if (event === "token") {
        fill(
          reply,
          h(
            ".answer.streaming",
            h(".answer-body", h(".prose", fromNodes(data.nodes)), waiting(t("doing.answer"))),
          ),
        );
      } else if (event === "progress") {
        sessionId = data.session_id;
        if (!signal.aborted) history.replaceState(null, "", `#/chat/${sessionId}`);
        if (!reply.querySelector(".streaming")) fill(reply, waiting(label("doing", data.step)));
      }
    }
  }

  // A URL only pre-fills the question: a link must not be able to ask on the user's behalf.
  input.value = query.get("q") ?? "";
  requestAnimationFrame(() => thread.lastElementChild?.scrollIntoView());
  return view;
}

async function earlierTurns(id, signal) {
  try {
    return (await get(`api/sessions/${encodeURIComponent(id)}`, {}, signal)).turns;
  } catch (error) {
    if (error.reason === "no_session") error.message = t("sessions.gone");
    throw error;
  }
}
