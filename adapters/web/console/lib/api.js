// Calling the server. Paths are relative, so the console also works under a proxy's prefix.

import { preference } from "./preferences.js";
import { language, t } from "./words.js";

// A healthy stream sends something at least every 10 seconds.
const SILENCE_MS = 35_000;

export class ApiError extends Error {
  constructor(message, reason) {
    super(message);
    this.reason = reason;
  }
}

/** `options` may hold `body`, `query`, `signal`, and a `token` in place of the stored one. */
export async function call(method, path, options) {
  const response = await send(method, path, options);
  return response.status === 204 ? null : orUnreachable(response.json());
}

export function get(path, query, signal) {
  return call("GET", path, { query, signal });
}

/** Yield each `[event, data]` up to `done`. A stream that ends without it has failed. */
export async function* events(path, options) {
  const stop = new AbortController();
  const giveUp = () => stop.abort(unreachable());
  let timer = setTimeout(giveUp, SILENCE_MS);
  try {
    const response = await send("POST", path, { ...options, signal: stop.signal });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let buffer = ""; ;) {
      const { value, done } = await orUnreachable(reader.read());
      if (done) throw unreachable();
      clearTimeout(timer);
      timer = setTimeout(giveUp, SILENCE_MS);
      const frames = (buffer + value).split("\n\n");
      buffer = frames.pop();
      for (const frame of frames) {
        const [, event, json] = frame.match(/^event: (\w+)\ndata: (.*)$/s) ?? [];
        if (!event) continue;
        const data = JSON.parse(json);
        if (event === "error") throw new ApiError(data.detail, data.reason);
        yield [event, data];
        if (event === "done") return;
      }
    }
  } finally {
    clearTimeout(timer);
  }
}

export async function blob(path, query) {
  return orUnreachable((await send("GET", path, { query })).blob());
}

export async function download(path, query) {
  save(path.split("/").pop(), await blob(path, query));
}

export function save(name, data) {
  const link = Object.assign(document.createElement("a"), { download: name });
  link.href = URL.createObjectURL(data);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export function withQuery(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

async function send(method, path, { body, query, signal, token = preference("token") } = {}) {
  const headers = { "Accept-Language": language() };
  if (token) headers.Authorization = `Bearer ${encodeURIComponent(token)}`;
  if (body) headers["Content-Type"] = "application/json";
  const request = { method, headers, signal, body: body && JSON.stringify(body) };
  const response = await orUnreachable(fetch(withQuery(path, query), request));
  if (response.ok) return response;
  const problem = await response.json().catch(() => null);
  if (problem?.reason === "unauthorized" && token === preference("token"))
    dispatchEvent(new Event("unauthorized"));
  const message = problem?.reason
    ? problem.detail
    : t("error.status", { status: `${response.status}` });
  throw new ApiError(message, problem?.reason ?? "status");
}

async function orUnreachable(promise) {
  try {
    return await promise;
  } catch (error) {
    throw error.name === "AbortError" ? error : unreachable();
  }
}

function unreachable() {
  return new ApiError(t("error.unreachable"), "unreachable");
}
