// The pilot: choosing a channel, and then its questions, plot and mode.

import { replaceAddress } from "../../lib/address.js";
import { call, download, get } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { icon } from "../../lib/icons.js";
import { t } from "../../lib/words.js";
import { action, dialog, note, waiting, withCode } from "../../parts/widgets.js";
import { addButtons, firstSteps } from "./adding.js";
import { addressOf, channelList, channelName, modeBadge, pathOf } from "./channels.js";
import { againButton, decision, shadowButton } from "./deciding.js";
import { markingList } from "./marking.js";
import { thresholdPlot } from "./plot.js";

const POLL_MS = { working: 1500, idle: 10_000 };
// A large pilot takes a while to send, and that must not slow the answers down.
const REST_PER_WORK = 8;

export async function pilot({ query, shell, signal }) {
  const id = query.get("channel");
  if (!id) return channelList(signal);
  const path = pathOf(id);
  let data = await get(path, {}, signal);
  shell.showTitle(`${channelName(data.channel)} · ${t("admin.pilot")}`);
  let threshold = nearest(data.curve, Number(query.get("threshold")) || data.channel.threshold);
  const chosen = { threshold: query.get("threshold"), question: query.get("question") };
  let [timer, saving, marks] = [null, Promise.resolve(), 0];

  const [top, status, verdict, start, foot] = [".toolbar", ".stack", ".verdict", "", ""].map(
    (selector) => h(selector),
  );
  const plot = thresholdPlot(choose);
  const list = markingList(shell, signal, {
    first: query.get("question"),
    onOpen: (question) => noteAddress({ question: question.id }),
    save: mark,
  });
  const results = h(
    ".pilot-results",
    h("section.card.outcome", plot.element, verdict),
    h(".stack", list.element, foot),
  );

  function choose(value) {
    threshold = value;
    noteAddress({ threshold });
    showThreshold();
  }

  function noteAddress(change) {
    replaceAddress(addressOf(id, Object.assign(chosen, change)));
  }

  function show() {
    const { channel, questions } = data;
    const hasBegun = questions.length > 0 || data.waiting > 0;
    fill(top, title(channel), hasBegun && h(".row", tools()));
    fill(status, notes());
    fill(start, !hasBegun && firstSteps(channel, refresh)).hidden = hasBegun;
    fill(foot, footer(path, questions, refresh));
    results.hidden = questions.length === 0;
    list.show(questions, data.waiting === 0);
    showThreshold();
  }

  function showThreshold() {
    const point = data.curve.find((each) => each.threshold === threshold);
    plot.show(data, point);
    list.showThreshold(point);
    fill(verdict, decision(data, point, choose, refresh));
  }

  function tools() {
    return [shadowButton(data.channel, refresh), addButtons(data.channel, refresh)];
  }

  function notes() {
    return [
      data.waiting > 0 &&
        (data.paused
          ? note("warning", t("pilot.paused", { count: data.waiting }))
          : waiting(t("pilot.waiting", { count: data.waiting }))),
      data.withheld > 0 && note("lock", t("pilot.withheld", { count: data.withheld })),
      data.older > 0 && note("unknown", t("pilot.older", { count: data.older })),
    ];
  }

  /** Marks are saved in the order of the keys, however fast those come. */
  function mark(question, value) {
    marks += 1;
    const saved = saving.then(async () => {
      const body = { mark: value };
      data.curve = (await call("PUT", `${path}/questions/${question.id}`, { body })).curve;
      fill(foot, footer(path, data.questions, refresh));
      showThreshold();
    });
    saving = saved.catch(() => {});
    return saved;
  }

  async function refresh() {
    clearTimeout(timer);
    const started = performance.now();
    try {
      const before = marks;
      await saving;
      const fresh = await get(path, {}, signal);
      // A mark made meanwhile is not in it.
      if (before === marks && JSON.stringify(fresh) !== JSON.stringify(data)) {
        data = fresh;
        show();
      }
    } finally {
      poll(REST_PER_WORK * (performance.now() - started));
    }
  }

  function poll(least = 0) {
    clearTimeout(timer);
    if (signal.aborted) return;
    // A failure is not shown, since the next try follows by itself.
    const again = () => (document.hidden ? poll() : refresh().catch(() => {}));
    timer = setTimeout(again, Math.max(least, data.waiting ? POLL_MS.working : POLL_MS.idle));
  }

  show();
  poll();
  return h(".pilot.stack", top, status, start, results);
}

function title(channel) {
  return h(
    ".pilot-title",
    h("a.link", { href: "#/admin/pilot" }, t("admin.pilot")),
    h("span.hint", { "aria-hidden": "true" }, "›"),
    h("h2", channelName(channel)),
    modeBadge(channel),
  );
}

function footer(path, questions, refresh) {
  const count = questions.filter((each) => each.mark).length;
  const clear = () =>
    dialog(
      {
        title: t("pilot.clear.title"),
        text: t("pilot.clear.text"),
        confirm: t("delete"),
        danger: true,
      },
      async () => {
        await call("DELETE", `${path}/questions`);
        await refresh();
      },
    );
  const save = action(
    ".button",
    () => download(`${path}/questions.jsonl`),
    icon("download"),
    t("pilot.file.save", { count }),
  );
  save.disabled = count === 0;
  return h(
    ".stack",
    h(
      "section.card",
      h("h2", t("pilot.file")),
      h("p.hint", withCode(t("pilot.file.text"))),
      h(".row", save),
    ),
    h(
      ".row.end",
      againButton(".quiet", path, refresh),
      action(".quiet", clear, icon("trash"), t("pilot.clear")),
    ),
  );
}

function nearest(curve, threshold) {
  const distance = (point) => Math.abs(point.threshold - threshold);
  return curve.reduce((best, each) => (distance(each) < distance(best) ? each : best)).threshold;
}
