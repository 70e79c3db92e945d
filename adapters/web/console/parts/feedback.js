// Feedback on an answer: vote, tell the editors, or propose a better one.

import { call, get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { t } from "../lib/words.js";
import { action, dialog, iconButton, wording } from "./widgets.js";

export function feedback({ answer, helpful = null, shared = false, proposal = null }) {
  if (!["answered", "unsure", "abstained"].includes(answer.status)) return null;
  const votable = answer.status !== "abstained";
  const path = `api/answers/${answer.id}`;
  const up = iconButton("up", t("vote.up"), () => vote(true));
  const down = iconButton("down", t("vote.down"), () => vote(false));
  const offers = h(".row", { "aria-live": "polite" });
  const proposed = h(".proposal", { "aria-live": "polite" });

  async function vote(value) {
    await call("PUT", `${path}/vote`, { body: { helpful: value } });
    helpful = value;
    draw();
  }

  async function share() {
    const send = async () => {
      await call("POST", `${path}/share`);
      shared = true;
      draw();
      setTimeout(() => offers.querySelector("button")?.focus());
    };
    const { question, follows } = await get(`${path}/share`);
    if (!follows.length) return send();
    const words = { title: t("share.title"), text: t("share.text"), confirm: t("share.offer") };
    dialog({ ...words, content: wording(question, follows) }, send);
  }

  async function correct() {
    const { question, follows } = await get(`${path}/share`);
    const words = {
      title: t("correct.title"),
      text: t("correct.text"),
      content: wording(question, follows),
      field: t("correct.field"),
      value: proposal?.text,
      confirm: t("send"),
    };
    dialog(words, async (text) => {
      await call("POST", `${path}/correction`, { body: { text } });
      proposal = { text, approved: false };
      draw();
    });
  }

  function draw() {
    up.ariaPressed = helpful === true;
    down.ariaPressed = helpful === false;
    proposed.hidden = !proposal;
    fill(
      proposed,
      proposal && [
        h("p.hint", t(proposal.approved ? "correct.approved" : "correct.sent")),
        h("p.as-typed", proposal.text),
        !proposal.approved && action(".link", correct, t("correct.change")),
      ],
    );
    const settled = !answer.partial && (helpful ?? answer.status === "answered");
    if (votable && settled) return fill(offers);
    fill(
      offers,
      shared
        ? h("span.told", icon("check"), t("share.done"))
        : action(".quiet", share, icon("ask"), t("share.offer")),
      !proposal && action(".quiet", correct, icon("edit"), t("correct.offer")),
    );
  }

  draw();
  return [votable && [up, down], offers, proposed];
}
