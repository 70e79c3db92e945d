// Writing a draft can take minutes, so the server is asked how far it has got.

import { call, get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { duration, label } from "../lib/words.js";
import { waiting } from "../parts/widgets.js";

const POLL_MS = 600;

let requests = 0;

/** Send a request that has the model write. */
export async function writing(path, body) {
  requests++;
  dispatchEvent(new Event("drafting"));
  try {
    await call("POST", path, { body });
  } finally {
    requests--;
  }
}

/** Shows each draft of this user that is being written, also after a reload. */
export function progress(signal, onFinished = () => {}) {
  const element = h(".progress");
  const rows = new Map();
  let polling = false;

  function row({ subject, step, started_at }) {
    if (!rows.has(started_at)) rows.set(started_at, waiting(h("span")));
    const passed = Math.max(1, Math.round(Date.now() / 1000 - started_at));
    const time = h("span", { "aria-hidden": "true" }, ` · ${duration(passed * 1000)}`);
    fill(rows.get(started_at).lastChild, h("strong", subject), " · ", label("writing", step), time);
    return rows.get(started_at);
  }

  async function poll() {
    if (polling) return;
    polling = true;
    let wrote = requests > 0;
    while (!signal.aborted) {
      const found = await get("api/admin/drafts/writing", {}, signal).catch(() => null);
      const shown = found?.writing.map(row) ?? [];
      if (shown.length !== element.children.length || shown.some((each) => !each.parentNode))
        fill(element, shown);
      if (!shown.length && !requests) break;
      wrote = true;
      await new Promise((resume) => setTimeout(resume, POLL_MS));
    }
    polling = false;
    if (wrote && !signal.aborted) onFinished();
  }

  addEventListener("drafting", poll, { signal });
  poll();
  return element;
}
