"""Helpers shared by the platforms' renderers."""

import re

from adapters.markup.document import Code, Document, Line, Span

ZERO_WIDTH_SPACE = "\u200b"  # keeps two characters from being parsed as one marker

MAX_MENTIONS = 10  # people or groups in one message, so that room is left for its text

_LOOKALIKES = {"*": "∗", "_": "ˍ", "~": "∼", "`": "ˋ", "|": "∣"}


def plain_text(document: Document) -> str:
    """Write with no markup, for when a platform rejects the marked-up form."""
    return "\n".join(
        item.text if isinstance(item, Code) else _plain_line(item) for item in document
    )


def _plain_line(line: Line) -> str:
    return ("> " if line.quoted else "") + line.prefix + "".join(map(_plain_span, line.spans))


def _plain_span(span: Span) -> str:
    text = f"{span.text} ({span.url})" if span.url and not span.is_bare_link else span.text
    return f"~{text}~" if span.style == "strike" else text


def wrap(marker: str, text: str) -> str:
    """Put markers around text. They only work when they touch it, so spaces stay outside."""
    words = text.strip()
    return text.replace(words, marker + words + marker, 1) if words else text


def break_fences(code: str) -> str:
    """Break up runs of backticks, so that code cannot close its own code block."""
    return re.sub(r"`{3,}", lambda run: ZERO_WIDTH_SPACE.join(run[0]), code)


def count_active_markers(marker: str, text: str) -> int:
    """Count where a marker could open or close a style: not inside a word, nor between spaces."""
    if marker not in text:
        return 0
    escaped = re.escape(marker)
    inactive = re.findall(rf"(?<=[A-Za-z0-9]){escaped}(?=[A-Za-z0-9])|(?<= ){escaped}(?= )", text)
    return text.count(marker) - len(inactive)


def with_lookalikes(text: str, markers: str) -> str:
    """Swap markers for lookalikes: the last resort, where a platform offers no escape."""
    return text.translate({ord(marker): _LOOKALIKES[marker] for marker in markers})
