"""Converting between Markdown and plain text."""

import re
from collections.abc import Iterable

from markdown_it import MarkdownIt
from markdown_it.token import Token

# HTML is enabled so that `reads_as` notices unescaped text that would be parsed as a tag.
_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_MAY_HOLD_MARKUP = re.compile(r"[\\`*_~\[<&|\n]|^[\s#>+-]|^\d+[.)]")
KEPT_IN_URLS = "%/:?#[]@!$&'()*+,;=~"  # for a link between angle brackets


def plain_text(markdown: str) -> str:
    """Each paragraph, list item and table row is a line, with " | " between cells."""
    if not _MAY_HOLD_MARKUP.search(markdown):
        return markdown.rstrip()
    lines: list[str] = []
    cells: list[str] | None = None
    for token in _PARSER.parse(markdown):
        if token.type == "tr_open":
            cells = []
        elif token.type == "tr_close":
            if cells and any(cells):
                lines.append(" | ".join(cells))
            cells = None
        elif token.type == "inline":
            (lines if cells is None else cells).append(_words(token.children or ()))
        elif token.content:
            lines.append(token.content.rstrip("\n"))
    return "\n".join(lines)


def escape_markdown(text: str) -> str:
    """Plain text as one line of Markdown."""
    text = " ".join(text.split("\n"))
    return re.sub(r"[\\`*\[\]<]|~(?=~)|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)", r"\\\g<0>", text)


def reads_as(markdown: str, text: str) -> bool:
    """Whether a reader of this inline Markdown sees exactly this text."""
    tokens = _PARSER.parseInline(markdown)[0].children or ()
    return all(token.type != "html_inline" for token in tokens) and _words(tokens) == text


def _words(tokens: Iterable[Token]) -> str:
    return "".join(
        "\n" if token.type in ("softbreak", "hardbreak") else token.content for token in tokens
    )
