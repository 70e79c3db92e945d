"""Rewrites site generators' Markdown extensions as plain Markdown and HTML.

Code is left as it is. Every pattern here is bounded or possessive, so none is quadratic.
"""

import re
from bisect import bisect_right
from collections.abc import Mapping
from html import escape
from typing import Any
from urllib.parse import quote

from rag.parsing.callouts import warning_title
from rag.parsing.front_matter import text_field
from rag.parsing.gitbook import rewrite_block
from rag.parsing.sites import Site

_QUOTED = re.compile(r""""([^"]*+)"|'([^']*+)'""")
_CONSTRUCT = re.compile(
    r"(?P<escape>\\[`%{<\[\\])"
    r"|(?P<ticks>`++)"
    r"|(?P<comment><!--|%%|\{/\*|\{::comment\}|\{%-?\s*+comment\s*+-?%\})"
    r"|(?P<raw>\{%-?\s*+raw\s*+-?%\})"
    r"|\{%-?(?P<tag>(?:[^%{]|%(?!\})|\{(?!%)){1,2000}+)%\}"
    r"|\{\{[<%](?P<shortcode>[^{}]{1,2000}+)\}\}"
    r"|(?<!\$)\{\{(?P<variable>[^{}\n]{1,200}+)\}\}"
    r"|\[\^(?P<footnote>[^\s\[\]]{1,50}+)\](?P<definition>:[ \t]*+)?"
    r"|^(?P<indent>[ \t>]*+):{3,}+(?P<container>.*)"
    r"""|^(?P<module>(?:import (?:[^\n{]{0,200}|\{[^{}]{0,1000}+\} from )['"][^'"\n]++['"];?"""
    r"|export (?:const \w++ ?=|default |function ).*(?:\n.+)*+)$)"
    r"|(?P<noise>\{::?[ \t.#\w/][^{}\n]{0,200}+\}|\{ ?\.[a-zA-Z][^{}\n]{0,200}+\}"
    r"|(?<=[)\]])\{ ?(?:width|height|target|loading|align|style)=[^{}\n]{0,200}+\}"
    r"|^(?:\[\[_?(?i:toc)_?\]\]|\[TOC\]|[*-] TOC(?=\n\{:toc)|--8<--.*|\*\[[^\]\n]{1,50}+\]:.*)$"
    r"| \^[a-zA-Z0-9-]{5,40}+$)"
    r"|(?<=> )\[!(?P<alert>[A-Za-z-]{2,20}+)\][+-]?",
    re.MULTILINE,
)
# Every construct contains one of these, and a substring search is much faster than the regex.
_HINTS = (
    "<!--",
    "%%",
    "{%",
    "{{",
    "{:",
    "{.",
    "{ .",
    "{/*",
    "){",
    "]{",
    "[^",
    "[!",
    ":::",
    "TOC",
    "toc]",
    "--8<--",
    "\n*[",
    " ^",
    "\nimport ",
    "\nexport ",
)
_COMMENT_ENDS = {
    "<!--": re.compile("-->"),
    "%%": re.compile("%%"),
    "{/*": re.compile(r"\*/\}"),
    "{::comment}": re.compile(r"\{:/(?:comment)?\}"),
}
_LIQUID_COMMENT_END = re.compile(r"\{%-?\s*+endcomment\s*+-?%\}")
_RAW_END = re.compile(r"\{%-?\s*+endraw\s*+-?%\}")
_SITE_VARIABLE = re.compile(r"(?:site|page|base|config|layout|include|\$\w+)\.|.*\|\s*\w+_url")
_CALLOUTS = ("alert", "note", "tip", "hint", "warning", "callout", "admonition", "notice")
_LINKS = ("link", "page", "post_url", "ref", "relref", "url", "download")


def needs_rewriting(text: str) -> bool:
    text = f"\n{text}"
    return any(hint in text for hint in _HINTS)


class Rewriter:
    """Rewrites one text. `code` holds the start and end of each code block in it, in order."""

    def __init__(
        self,
        text: str,
        code: list[tuple[int, int]],
        fields: Mapping[str, Any],
        *,
        is_mdx: bool,
        site: Site,
        omitted: set[str],
    ) -> None:
        self._text = text
        self._code = code
        self._fields = dict(fields)
        self._is_mdx = is_mdx
        self._is_obsidian = site.style == "obsidian"
        self._is_gitbook = site.is_gitbook
        self._omitted = omitted
        self._footnotes = set(re.findall(r"^ {0,3}\[\^([^\s\[\]]++)\]:", text, re.MULTILINE))
        self._container_ends: list[str] = []
        self._not_found: set[re.Pattern[str]] = set()

    def rewrite(self) -> str:
        text, parts, position = self._text, [], 0
        while match := _CONSTRUCT.search(text, position):
            parts.append(text[position : match.start()])
            replacement, position = self._replace(match)
            if not replacement and self._is_whole_line(match.start(), position):
                # Leave no blank line, which would cut a table or a paragraph in two.
                parts[-1] = parts[-1].rstrip(" \t")
                position += 1
            elif not replacement and text[position : position + 1] in (".", ","):
                parts[-1] = parts[-1].rstrip(" ")
            parts.append(replacement)
        return "".join(parts) + text[position:]

    def _is_whole_line(self, start: int, end: int) -> bool:
        return self._text[end : end + 1] == "\n" and self._starts_line(start)

    def _starts_line(self, position: int) -> bool:
        return not self._text[max(position - 40, 0) : position].rpartition("\n")[2].strip()

    def _replace(self, match: re.Match[str]) -> tuple[str, int]:
        """The replacement for a construct, and the position at which to resume."""
        start, end = match.span()
        index = bisect_right(self._code, (start, len(self._text) + 1)) - 1
        if index >= 0 and start < (end_of_code := self._code[index][1]):
            return self._text[start:end_of_code], end_of_code
        if match["ticks"]:
            end = self._end_of_code_span(match)
            return self._text[start:end], end
        if match["comment"]:
            return self._comment(match)
        if match["raw"]:
            closing = self._find(_RAW_END, end)
            return (self._text[end : closing.start()], closing.end()) if closing else ("", end)
        if match["tag"] and self._is_gitbook and (block := self._gitbook_block(match)):
            return block
        return self._simple(match), end

    def _gitbook_block(self, tag: re.Match[str]) -> tuple[str, int] | None:
        block = rewrite_block(tag["tag"], self._text, tag.end(), self._omitted)
        if block is None:
            return None
        before = self._text[max(tag.start() - 40, 0) : tag.start()].rpartition("\n")[2]
        indent = "" if before.strip(" >") else before
        return "".join(f"\n{indent}{line}" for line in (*block[0], "")), block[1]

    def _simple(self, match: re.Match[str]) -> str:
        if call := match["tag"] or match["shortcode"]:
            before = self._text[max(match.start() - 12, 0) : match.start()].rstrip()
            return _tag(call, is_url=before.endswith(("](", "]:", '="', "='")))
        if match["variable"]:
            return self._variable(match["variable"].strip(" -"), match[0])
        if match["footnote"] in self._footnotes:
            if match["definition"] and self._starts_line(match.start()):
                return "\n"
            return match["definition"] or ""
        if match["container"] is not None:
            return "\n".join(
                match["indent"] + line
                for line in ("", self._container(match["container"].strip()), "")
            )
        if match["module"]:
            return "" if self._is_mdx or re.search("""['"]@(theme|site)/""", match[0]) else match[0]
        if match["alert"]:
            return _bold(warning_title(match["alert"]))
        return "" if match["noise"] else match[0]

    def _find(self, pattern: re.Pattern[str], position: int) -> re.Match[str] | None:
        match = None if pattern in self._not_found else pattern.search(self._text, position)
        if match is None:
            self._not_found.add(pattern)
        return match

    def _end_of_code_span(self, opening: re.Match[str]) -> int:
        nearby = self._text[opening.end() : opening.end() + 1000].partition("\n\n")[0]
        closing = (ticks for ticks in re.finditer("`+", nearby) if ticks[0] == opening[0])
        return opening.end() + next((ticks.end() for ticks in closing), 0)

    def _comment(self, opening: re.Match[str]) -> tuple[str, int]:
        start, end = opening.span()
        closing = self._find(_COMMENT_ENDS.get(opening[0], _LIQUID_COMMENT_END), end)
        if opening[0] == "%%" and not self._is_obsidian:
            # Outside Obsidian this may be "100%%" in a format string or "%%i" in a batch file.
            after = self._text[closing.start() - 1 : closing.end() + 1] if closing else ""
            if not closing or self._text[start - 1 : start].isdigit() or re.match(r" %%\w", after):
                return opening[0], end
        if closing is None:
            hides_the_rest = opening[0] == "%%" or self._starts_line(start)
            return ("", len(self._text)) if hides_the_rest else (opening[0], end)
        inside = self._text[end : closing.start()].strip()
        if opening[0] == "{/*" and re.fullmatch(r"#\S+", inside):
            return f"{{{inside}}}", closing.end()
        return "", closing.end()

    def _variable(self, expression: str, original: str) -> str:
        """Substitute front matter variables. A placeholder such as {{name}} is kept."""
        if literal := re.match(r"""(["'])(.*?)\1""", expression):
            return literal[2]
        scope, _, key = expression.partition(".")
        value = text_field(self._fields, (key or scope).lower())
        if value and (scope in ("page", "$frontmatter") or not key):
            return value[:200]
        return "" if _SITE_VARIABLE.match(expression) else original

    def _container(self, opening: str) -> str:
        """A line of "::: tip Title" or the ":::" that ends it."""
        if not opening:
            return self._container_ends.pop() if self._container_ends else ""
        kind, title = re.split(r"(?![\w{}-])", opening, maxsplit=1)
        title = title.strip().removesuffix(":::").strip()
        if title.startswith(("[", "{")):
            title = title[1:].partition("]")[0] if title[0] == "[" else ""
        folds = kind in ("details", "tab")
        self._container_ends.append("</details>" if folds else "")
        if folds:
            return f"<details><summary>{title}</summary>"
        return _bold(title or warning_title(kind))


def _bold(title: str) -> str:
    return f"**{title}**" if title else ""


def _tag(call: str, *, is_url: bool) -> str:
    """The replacement for a Liquid tag or Hugo shortcode. Most are dropped: their output is not
    in the file."""
    name, _, rest = " ".join(call.strip("-%>/ \n").split()).partition(" ")
    arguments = [double or single for double, single in _QUOTED.findall(rest)]
    first = arguments[0] if arguments else rest
    if is_url:
        is_from_root = name in _LINKS and "ref" not in name and not re.match(r"/|\w+:", first)
        return "/" * is_from_root + quote(first, safe="%/:?#@&=+,;", errors="replace")
    if name in ("highlight", "endhighlight"):
        return f"```{rest.partition(' ')[0]}"
    if "channel" in name and arguments:
        return "#" + first.lstrip("#")
    if name.startswith(("image", "img", "figure")):
        caption = re.search(r'(?:caption|title|alt)="([^"]*+)"', rest)
        text = caption[1] if caption else arguments[-1] if len(arguments) > 1 else ""
        src = re.search(r'src="([^"]*+)"', rest)
        return f'<img alt="{escape(text)}" data-src="{escape(src[1] if src else "")}">'
    if name in _CALLOUTS and " " in first and arguments:
        return f"**{first.strip()}**\n"
    if name in _CALLOUTS and not call.lstrip("-%< ").startswith("/"):
        title = warning_title(first) or warning_title(name)
        return title and f"**{title}**\n"
    return first if name in _LINKS and first.startswith("http") else ""
