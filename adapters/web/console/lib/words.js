// Translated text, numbers and dates in the user's language.

import { preference } from "./preferences.js";

// The server joins the files in locales/, so a new view's file needs listing nowhere.
const LOCALES = await (await fetch("console/words.json")).json();
const { en } = LOCALES;
const UNITS = { day: 86400, hour: 3600, minute: 60 };

export function language() {
  const wanted = [preference("language"), ...navigator.languages].map((tag) => tag?.split("-")[0]);
  return wanted.find((code) => Object.hasOwn(LOCALES, code)) ?? "en";
}

/** An entry is a template, or a [singular, plural] pair chosen by `count`. */
export function t(key, values = {}) {
  const entry = LOCALES[language()][key] ?? en[key];
  const template = Array.isArray(entry) ? entry[values.count === 1 ? 0 : 1] : entry;
  return template.replace(/\{(\w+)\}/g, (_, name) =>
    typeof values[name] === "number" ? number(values[name]) : values[name],
  );
}

/** Translate a value from the server. A new value with no translation is shown as it is. */
export function label(group, value) {
  return `${group}.${value}` in en ? t(`${group}.${value}`) : value;
}

export function number(value, options = {}) {
  return new Intl.NumberFormat(language(), options).format(value);
}

export function list(names) {
  return new Intl.ListFormat(language()).format(names);
}

export function percent(share) {
  return number(share, { style: "percent" });
}

export function duration(ms) {
  if (ms < 1000) return t("unit.ms", { value: ms < 1 ? "<1" : Math.round(ms) });
  return t("unit.s", { value: number(ms / 1000, { maximumFractionDigits: 1 }) });
}

export function date(seconds) {
  return new Date(seconds * 1000).toLocaleDateString(language(), { dateStyle: "medium" });
}

export function ago(seconds) {
  const passed = Date.now() / 1000 - seconds;
  if (passed > 14 * UNITS.day) return date(seconds);
  const unit = Object.keys(UNITS).find((name) => passed >= UNITS[name]);
  if (!unit) return t("time.now");
  return new Intl.RelativeTimeFormat(language()).format(-Math.floor(passed / UNITS[unit]), unit);
}
