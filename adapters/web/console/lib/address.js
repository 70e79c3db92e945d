// An address names a view and, in its last parameters, what the side panel shows:
// #/search?q=vpn&open=wiki/vpn.md. Each entry of the history remembers how far it was scrolled.

import { withQuery } from "./api.js";

const PANEL_KEYS = ["open", "at", "to", "answer", "n", "trace"];
const RESTORE_MS = 8000;

const positions = new Map();
// `key` is shared by the entries of one visit to a view. `depth` counts the entries since the one
// without a panel, and is null if there is none to go back to.
let entry = {};
let shownView = null;

export function viewAddress(hash = location.hash) {
  const [path, query] = split(hash);
  for (const key of PANEL_KEYS) query.delete(key);
  return withQuery(path, Object.fromEntries(query));
}

export function panelState() {
  return Object.fromEntries([...split(location.hash)[1]].filter(([k]) => PANEL_KEYS.includes(k)));
}

/** The current view, with the panel showing `state`. */
export function panelAddress(state) {
  const [path, query] = split(viewAddress());
  return withQuery(path || "#/chat", { ...Object.fromEntries(query), ...state });
}

/** Call it when the address has changed. Returns whether only the panel's part has. */
export function arrive() {
  const sameView = viewAddress() === shownView;
  const hasPanel = Object.keys(panelState()).length > 0;
  const deeper = sameView && entry.depth != null ? entry.depth + 1 : null;
  entry = history.state ?? {
    key: sameView ? entry.key : Math.random(),
    depth: hasPanel ? deeper : 0,
  };
  history.replaceState(entry, "");
  shownView = viewAddress();
  return sameView;
}

/** Note a change within a view, such as its filter, without a new entry in the history. */
export function replaceAddress(address) {
  if (viewAddress(address) === shownView) return;
  const [[path, query], state] = [split(address), panelState()];
  if (entry.depth) entry = { ...entry, depth: null }; // the entries before have the old address
  history.replaceState(entry, "", withQuery(path, { ...Object.fromEntries(query), ...state }));
  shownView = viewAddress();
}

/** Go back to where the panel was opened, so that Back then leaves the view. */
export function leavePanel() {
  if (entry.depth) return history.go(-entry.depth);
  history.replaceState({ ...entry, depth: 0 }, "", viewAddress());
  dispatchEvent(new Event("hashchange"));
}

/** Scroll `element` to where it was in this entry, once it is long enough, and keep track. */
export function keepScroll(element, name, signal) {
  const key = `${entry.key} ${name}`;
  const [top, started] = [positions.get(key), performance.now()];
  element.toggleAttribute("data-restored", top !== undefined);
  const restore = () => {
    if (signal.aborted) return;
    const fits = element.scrollHeight - element.clientHeight >= top - 1;
    if (top && !fits && !element.scrollTop && performance.now() - started < RESTORE_MS)
      return requestAnimationFrame(restore);
    if (top && fits) element.scrollTop = top;
    element.addEventListener("scroll", () => positions.set(key, element.scrollTop), { signal });
  };
  restore();
}

function split(hash) {
  const [, path, query] = hash.match(/^([^?]*)\??(.*)$/s);
  return [path, new URLSearchParams(query)];
}
