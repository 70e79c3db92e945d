// A conversation.

import { replaceAddress } from "../lib/address.js";
import { ApiError, events, get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { fromNodes } from "../lib/nodes.js";
import { label, t } from "../lib/words.js";
import { answerCard } from "../parts/answer.js";
import { feedback } from "../parts/feedback.js";
import { steerButton } from "../parts/steering/dialog.js";
import { failure, note, waiting } from "../parts/widgets.js";
import { welcome } from "./welcome.js";

const POLL_MS = 1000;

export async function chatView({ shell, me, part, query, signal }) {
  let sessionId = part || null;
  const session = sessionId ? await readSession(sessionId, signal) : { turns: [], asking: "" };
  const started = session.turns.length > 0 || Boolean(session.asking);
  const thread = h(".thread", { role: "log", "aria-label": t("chat.thread") });
  const input = h("textarea", {
    rows: 1,
    "data-focus": true,
    "aria-label": t("chat.question"),
    placeholder: t(started ? "chat.follow" : "chat.placeholder"),
    onkeydown: (event) => {
      // Enter also confirms an IME candidate, which Safari reports only through `keyCode`.
      const composing = event.isComposing || event.keyCode === 229;
      if (event.key === "Enter" && !event.shiftKey && !composing) submit(event);
    },
  });
  const send = h("button.send", { "aria-label": t("send") }, icon("send"));
  const composer = h("form.composer", { onsubmit: submit }, input, send);
  const [greeting, suggested] = started
    ? []
    : welcome(me, signal, (text) => ask(text, { showSource: true }));
  const title = h("h1.unseen", t("chat.thread"));
  const view = h(".chat", greeting ?? title, thread, h(".dock", composer), suggested);
  const steer = ({ answer }) =>
    steerButton(shell, { answer }, { load: () => get(`api/answers/${answer.id}/share`) });
  const card = (turn) =>
    answerCard(turn.answer, turn.nodes, shell.panel, feedback(turn), steer(turn));
  const opening = (turn) =>
    turn.notice ? note("again", t("chat.notice")) : h("p.question", turn.question);
  const stored = (turn) => h(".turn", opening(turn), card(turn));
  const showTitle = () => shell.showTitle(thread.querySelector(".question")?.textContent.slice(0, 80));
  thread.append(...session.turns.map(stored));
  if (session.asking) awaitAnswer();
  showTitle();

  /** The question was asked before a reload or in another tab, so there is no stream to read. */
  async function awaitAnswer() {
    const reply = h("div", waiting(t("doing.answer")));
    const turn = thread.appendChild(h(".turn", h("p.question", session.asking), reply));
    send.disabled = true;
    try {
      let now = session;
      while (now.asking && !now.failed) {
        await new Promise((resume) => setTimeout(resume, POLL_MS));
        now = await readSession(sessionId, signal);
      }
      if (now.failed) throw new ApiError(t("chat.lost"), "lost");
      fill(thread, now.turns.map(stored)).lastElementChild?.scrollIntoView();
      shell.refreshSessions();
    } catch (error) {
      if (!signal.aborted) fill(reply, retrying(error, turn, session.asking));
    }
    send.disabled = false;
  }

  function retrying(error, turn, text) {
    if (error.reason === "no_session") sessionId = null;
    return failure(error, () => {
      if (send.disabled) return;
      turn.remove();
      ask(text);
    });
  }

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
    showTitle();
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
      fill(reply, retrying(error, turn, text));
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
        const isNew = sessionId !== data.session_id;
        sessionId = data.session_id;
        if (!signal.aborted) replaceAddress(`#/chat/${sessionId}`);
        if (isNew) shell.refreshSessions();
        if (!reply.querySelector(".streaming")) fill(reply, waiting(label("doing", data.step)));
      }
    }
  }

  // A URL only pre-fills the question: a link must not be able to ask on the user's behalf.
  input.value = query.get("q") ?? "";
  requestAnimationFrame(() => {
    if (!view.closest("[data-restored]")) thread.lastElementChild?.scrollIntoView();
  });
  return view;
}

async function readSession(id, signal) {
  try {
    return await get(`api/sessions/${encodeURIComponent(id)}`, {}, signal);
  } catch (error) {
    if (error.reason === "no_session") error.message = t("sessions.gone");
    throw error;
  }
}
