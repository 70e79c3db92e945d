// Feedback on an answer: vote, tell the editors, or propose a better one.

import { call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { t } from "../lib/words.js";
import { action, dialog, iconButton, toast } from "./widgets.js";

export function feedback({ answer, helpful = null, shared = false }) {
  if (!["answered", "unsure", "abstained"].includes(answer.status)) return null;
  const votable = answer.status !== "abstained";
  const path = `api/answers/${answer.id}`;
  const up = iconButton("up", t("vote.up"), () => vote(true));
  const down = iconButton("down", t("vote.down"), () => vote(false));
  const offers = h(".row", { "aria-live": "polite" });

  async function vote(value) {
    await call("PUT", `${path}/vote`, { body: { helpful: value } });
    helpful = value;
    draw();
  }

  async function share() {
    await call("POST", `${path}/share`);
    shared = true;
    draw();
    offers.querySelector("button").focus();
  }

  function correct() {
    const words = {
      title: t("correct.title"),
      text: t("correct.text"),
      field: t("correct.field"),
      confirm: t("send"),
    };
    dialog(words, async (text) => {
      await call("POST", `${path}/correction`, { body: { text } });
      toast(t("correct.sent"));
    });
  }

  function draw() {
    up.ariaPressed = helpful === true;
    down.ariaPressed = helpful === false;
    const settled = helpful ?? answer.status === "answered";
    if (votable && settled) return fill(offers);
    fill(
      offers,
      shared
        ? h("span.told", icon("check"), t("share.done"))
        : action(".quiet", share, icon("ask"), t("share.offer")),
      action(".quiet", correct, icon("edit"), t("correct.offer")),
    );
  }

  draw();
  return [votable && [up, down], offers];
}
