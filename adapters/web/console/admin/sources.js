import { call, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { ago, duration, label, t } from "../lib/words.js";
import { action, badge, card, dialog, note, waiting } from "../parts/widgets.js";

const POLL_MS = 1000;
const PATHS_SHOWN = 50;
const SIGNS = { added: "+", changed: "~", removed: "−" };

export async function sources({ signal }, reload) {
  const state = await get("api/admin/overview", {}, signal);
  const change = (method, path, body) => async () => {
    await call(method, `api/admin/${path}`, { body });
    await reload();
  };
  if (state.reindexing) setTimeout(reload, POLL_MS);
  const needsConfirmation = Object.values(state.receipts[0]?.sources ?? {}).some(
    (source) => source.needs_confirmation,
  );
  const confirming = {
    title: t("reindex.confirm"),
    text: t("reindex.confirm.text"),
    confirm: t("reindex"),
    danger: true,
  };
  const pausing = {
    title: t("pause.title"),
    text: t("pause.text"),
    confirm: t("pause"),
    danger: true,
  };
  return [
    h(
      ".toolbar",
      state.reindexing
        ? waiting(t("reindex.running"))
        : badge(t(state.paused ? "paused" : "answering"), state.paused ? "warn" : "good"),
      h(
        ".row",
        state.paused
          ? action(".button", change("PUT", "paused", { paused: false }), t("resume"))
          : action(
              ".button",
              () => dialog(pausing, change("PUT", "paused", { paused: true })),
              t("pause"),
            ),
        needsConfirmation &&
          action(
            ".button.danger",
            () => dialog(confirming, change("POST", "reindex", { confirmed: true })),
            t("reindex.confirm"),
          ),
        action(".button.primary", change("POST", "reindex", {}), icon("again"), t("reindex")),
      ),
    ),
    state.held_version &&
      h(
        ".line.obstacle",
        h("div", note("warning", t("rollback.held", { id: `${state.held_version}` }))),
        action(".button", change("POST", "reindex", {}), t("rollback.lift")),
      ),
    state.config_error && note("warning", state.config_error),
    h(".pair", card(t("sources.title"), h("div", state.sources.map(source))), connections(state)),
    card(t("versions.title"), versions(state.versions, change)),
    state.hidden.length > 0 &&
      card(
        t("hidden.title"),
        h(
          "div",
          state.hidden.map((page) => hidden(page, change)),
        ),
      ),
    card(t("receipts.title"), h("div", state.receipts.map(receipt))),
  ];
}

function source({ name, type, visible_to, read_at, failing, pages }) {
  const readers =
    visible_to && ([...visible_to.channels, ...visible_to.users].join(", ") || t("sources.nobody"));
  const facts = [
    type,
    pages === null ? t("sources.closed") : t("sources.pages", { count: pages }),
    read_at && t("sources.read", { when: ago(read_at) }),
  ];
  return h(
    ".line",
    h(
      "div",
      h("p.text", name),
      h("p.hint", facts.filter(Boolean).join(" · ")),
      readers && h("p.hint", t("sources.readers", { readers })),
    ),
    failing && badge(t("sources.failing"), "bad"),
    visible_to ? badge(t("sources.restricted"), "cool", "lock") : badge(t("sources.open")),
  );
}

function connections({ connections: platforms, model }) {
  const line = ({ platform, configured, connected, error }) => {
    const [state, tone] = connected
      ? ["up", "good"]
      : configured
        ? ["down", "bad"]
        : ["off", "plain"];
    const name = platform[0].toUpperCase() + platform.slice(1);
    const advice = configured ? error : t("connections.how", { guide: `docs/${platform}.md` });
    return h(
      ".line",
      h("div", h("p.text", name), advice && h("p.hint", advice)),
      badge(t(`connections.${state}`), tone),
    );
  };
  return card(
    t("connections.title"),
    h(
      "div",
      platforms.map(line),
      h(
        ".line",
        h(
          "div",
          h("p.text", t("connections.model")),
          h("p.hint", model ?? t("connections.model.none")),
        ),
      ),
    ),
  );
}

function versions(kept, change) {
  const rows = kept.map(({ id, created_at, trigger, pages, embedding_model, active }) => {
    const words = {
      title: t("rollback.title", { id }),
      text: t("rollback.text"),
      confirm: t("rollback"),
    };
    const facts = [
      ago(created_at),
      label("trigger", trigger),
      t("sources.pages", { count: pages }),
      embedding_model?.split("/").pop() ?? t("versions.keywords"),
    ];
    const rollBack = () => dialog(words, change("POST", "rollback", { version: id }));
    return h(
      ".line",
      h("div", h("p.text", t("versions.number", { id: `${id}` })), h("p.hint", facts.join(" · "))),
      active ? badge(t("versions.active"), "good") : action(".button", rollBack, t("rollback")),
    );
  });
  return h(".versions", rows);
}

function hidden([source, path], change) {
  const show = change("PUT", "hidden", { source, path, hidden: false });
  return h(
    ".line",
    h("div", h("p.path", `${source} / ${path}`)),
    action(".button", show, t("hidden.show")),
  );
}

function receipt({ trigger, started_at, seconds, sources: read, embedded, error, held }) {
  const count = (kind) =>
    Object.values(read).reduce((sum, each) => sum + Object.keys(each[kind]).length, 0);
  const counts = Object.fromEntries(
    [...Object.keys(SIGNS), "skipped"].map((kind) => [kind, count(kind)]),
  );
  const errors = [
    error,
    ...Object.entries(read).map(([name, each]) => each.error && `${name}: ${each.error}`),
  ].filter(Boolean);
  const paths = Object.entries(read).flatMap(([name, each]) => [
    ...Object.entries(each.skipped).map(([path, reason]) => `! ${name}/${path}: ${reason}`),
    ...Object.entries(SIGNS).flatMap(([kind, sign]) =>
      each[kind].map((path) => `${sign} ${name}/${path}`),
    ),
  ]);
  const facts = [
    label("trigger", trigger),
    ago(started_at),
    duration(seconds * 1000),
    held ? t("receipts.held") : t("receipts.embedded", { count: embedded }),
  ];
  return h(
    "details.entry",
    { open: errors.length > 0 },
    h(
      "summary",
      h("div", h("p.text", t("receipts.counts", counts)), h("p.hint", facts.join(" · "))),
      errors.length > 0 && badge(t("receipts.failed"), "bad"),
    ),
    errors.map((text) => note("warning", text)),
    h(
      "ul.paths",
      paths.slice(0, PATHS_SHOWN).map((text) => h("li.path", text)),
    ),
    paths.length > PATHS_SHOWN &&
      h("p.hint", t("receipts.more", { count: paths.length - PATHS_SHOWN })),
  );
}
