// Finding a quote in a rendered page. Only letters and digits are compared, so the markup,
// spacing and punctuation of either side do not matter.

import { h } from "./dom.js";

const LETTERS = /[\p{L}\p{N}]/gu;
const TABLE_RULE = /^\|[\s:|-]+\|$/;
const LEADING = /[^\s\p{L}\p{N}]{0,3}$/u;
const TRAILING = /^[^\s\p{L}\p{N}]{0,3}/u;

/** Mark each line of `quote`, which is Markdown, in the first of `containers` that has it. */
export function highlightQuote(containers, quote) {
  const texts = containers.map(lettersOf);
  const ranges = [];
  for (const line of linesOf(quote)) {
    const letters = texts.find((each) => each.text.includes(line));
    if (!letters) continue;
    // The lines are in order, so prefer a match after the previous line's.
    const next = letters.text.indexOf(line, letters.from);
    const start = next < 0 ? letters.text.indexOf(line) : next;
    letters.from = start + line.length;
    ranges.push(letters.positions.slice(start, letters.from));
  }
  mark(ranges);
  return ranges.length > 0;
}

/** `text` with the words of `query` marked. */
export function withMatches(text, query) {
  const words = query.match(/\p{Script=Han}{1,2}|[\p{L}\p{N}]{3,}/gu) ?? [];
  const keywords = words.filter(
    (word) => !/^(the|and|for|how|what|who|when|can|does|are|you)$/i.test(word),
  );
  if (!keywords.length) return [text];
  const stem = (word) => word.replace(/(?<=\w{4})(ing|ed|e?s)$/i, "");
  const patterns = keywords
    .slice(0, 20)
    .map((word) => (/^\w+$/.test(word) ? `\\b${stem(word)}\\w*` : word));
  const parts = text.split(new RegExp(`(${patterns.join("|")})`, "iu"));
  return parts.map((part, index) => (index % 2 ? h("mark", part) : part));
}

function linesOf(quote) {
  const lines = quote.split("\n");
  return lines
    .filter(
      (line, index) => !/^\s*(```|~~~)/.test(line) && !TABLE_RULE.test(lines[index + 1] ?? ""),
    )
    .map((line) =>
      line.replace(/^\s*\d+[.)] /, "").replace(/\]\((<[^>]*>|[^)\s]*)\)|<br\s*\/?>/g, ""),
    )
    .flatMap((line) => line.split("…"))
    .map((part) => (part.match(LETTERS) ?? []).join(""))
    .filter((part) => part.length > 1);
}

/** The container's letters, and the text node and offset of each. */
function lettersOf(container) {
  const letters = { text: "", positions: [], from: 0 };
  const walker = document.createTreeWalker(container, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode());) {
    for (const match of node.data.matchAll(LETTERS)) {
      letters.text += match[0];
      for (let unit = 0; unit < match[0].length; unit++)
        letters.positions.push([node, match.index + unit]);
    }
  }
  return letters;
}

function mark(ranges) {
  const pieces = new Map(); // for each text node, the [start, end] pairs to mark
  for (const positions of ranges) {
    const [[first, start], [last, end]] = [positions[0], positions.at(-1)];
    for (const node of new Set(positions.map(([each]) => each))) {
      // Include a currency sign before the first letter, and a full stop after the last.
      const from = node === first ? start - node.data.slice(0, start).match(LEADING)[0].length : 0;
      const to =
        node === last ? end + 1 + node.data.slice(end + 1).match(TRAILING)[0].length : node.length;
      pieces.set(node, [...(pieces.get(node) ?? []), [from, to]]);
    }
  }
  for (const [node, pairs] of pieces) {
    const parts = [];
    let done = 0;
    for (const [from, to] of pairs.sort((one, other) => one[0] - other[0])) {
      if (to <= done) continue;
      const start = Math.max(from, done);
      parts.push(node.data.slice(done, start), h("mark", node.data.slice(start, to)));
      done = to;
    }
    node.replaceWith(...parts, node.data.slice(done));
  }
}
