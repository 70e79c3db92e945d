// An admin's button that hides a page from the bot. It also works while the bot is paused.

import { viewAddress } from "../lib/address.js";
import { call } from "../lib/api.js";
import { icon } from "../lib/icons.js";
import { t } from "../lib/words.js";
import { action, dialog, toast } from "./widgets.js";

/** Afterwards `next` is shown, or else the current view again, without its panel. */
export function hideButton(shell, { source, path }, next = null) {
  if (!shell.me.admin) return null;
  const words = {
    title: t("hide.title"),
    text: t("hide.text"),
    confirm: t("hide.offer"),
    danger: true,
  };
  const hide = async () => {
    await call("PUT", "api/admin/hidden", { body: { source, path, hidden: true } });
    await shell.restart(next ?? viewAddress());
    toast(t("hide.done"));
  };
  return action(".quiet", () => dialog(words, hide), icon("lock"), t("hide.offer"));
}
