"""Slack's mrkdwn: https://docs.slack.dev/messaging/formatting-message-text"""

import html
import re
from collections.abc import Iterator
from dataclasses import replace

from adapters.markup.document import Code, Document, Line, Span, merged
from adapters.markup.writing import (
    ZERO_WIDTH_SPACE,
    break_fences,
    count_active_markers,
    with_lookalikes,
    wrap,
)

_MARKERS = {"": "", "bold": "*", "italic": "_", "strike": "~"}
_ASCII_WORD = re.compile(r"([!-_a-~]+)")  # without backticks


def write(document: Document) -> str:
    return "\n".join(
        f"```\n{escape(break_fences(item.text))}\n```" if isinstance(item, Code) else _line(item)
        for item in document
    )


def escape(text: str) -> str:
    """Every ping and link starts with `<`, so this also prevents those."""
    return html.escape(text, quote=False)


def _line(line: Line) -> str:
    text = ""
    after_marker = False
    for span in _protect_literal_markers(line):
        written = _span(span)
        marked = bool(span.style or span.code)
        # A marker counts only at the edge of a word, and Chinese has no spaces to make one.
        if text and (marked or after_marker) and _needs_separator(text[-1], written[0]):
            text += ZERO_WIDTH_SPACE
        text += written
        after_marker = marked
    if text.lstrip().startswith("&gt;"):
        text = ZERO_WIDTH_SPACE + text
    return ("> " if line.quoted else "") + line.prefix + text


def _needs_separator(left: str, right: str) -> bool:
    return not (left.isspace() or right.isspace() or left == "(" or right in ".,:;!?)")


def _protect_literal_markers(line: Line) -> tuple[Span, ...]:
    """Mrkdwn has no escape, so a word whose `*`, `_` or `~` could pair up is shown as code."""
    prose = [span for span in line.spans if not span.code and not span.is_bare_link]
    used = {_MARKERS[span.style] for span in line.spans}
    risky = [
        marker
        for marker in "*_~"
        if sum(count_active_markers(marker, span.text) for span in prose) + (marker in used) > 1
    ]
    spans = line.spans
    if risky:
        spans = merged(piece for span in spans for piece in _neutralize_markers(span, risky))
    if sum(span.code or span.text.count("`") for span in spans) < 2:
        return spans
    return tuple(
        span
        if span.code or span.is_bare_link
        else replace(span, text=with_lookalikes(span.text, "`"))
        for span in spans
    )


def _neutralize_markers(span: Span, risky: list[str]) -> Iterator[Span]:
    if span.code or span.is_bare_link:
        yield span
    elif span.url:
        yield replace(span, text=with_lookalikes(span.text, "".join(risky)))
    else:
        for word in _ASCII_WORD.split(span.text):
            code = any(count_active_markers(marker, word) for marker in risky)
            yield Span(word, span.style, code)


def _span(span: Span) -> str:
    text = escape(span.text)
    if span.is_bare_link:
        text = f"<{escape(span.readable_url)}>"
    elif span.url:
        text = f"<{escape(span.url)}|{text}>"
    elif span.code and "`" in text:
        text = f"``` {break_fences(text)} ```"  # the only code that can hold a backtick
    elif span.code:
        text = wrap("`", text)
    return wrap(_MARKERS[span.style], text)
