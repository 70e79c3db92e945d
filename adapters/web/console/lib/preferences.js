// Preferences stored in the browser: the token, the language and the theme.

// Where storage is blocked, a choice lasts until the page is closed.
const fallback = new Map();

export function preference(name) {
  try {
    return localStorage.getItem(`wikibot.${name}`);
  } catch {
    return fallback.get(name) ?? null;
  }
}

export function setPreference(name, value) {
  try {
    if (value === null) localStorage.removeItem(`wikibot.${name}`);
    else localStorage.setItem(`wikibot.${name}`, value);
  } catch {
    fallback.set(name, value);
  }
}
