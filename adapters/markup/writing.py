"""What the writers of the platforms' markups share."""

import re

from adapters.markup.document import Code, Document, Line, Span

GAP = "\u200b"  # a zero-width space, which keeps two characters from being read as one sign

MOST_CALLED = 10  # people or groups in one message, so that room is left for its text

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


def between(marker: str, text: str) -> str:
    """Put markers around text. They only work when they touch it, so spaces stay outside."""
    words = text.strip()
    return text.replace(words, marker + words + marker, 1) if words else text


def without_fences(code: str) -> str:
    """Keep code from closing the block that it stands in."""
    return re.sub(r"`{3,}", lambda run: GAP.join(run[0]), code)


def active_markers(marker: str, text: str) -> int:
    """Count where a marker could open or close a style: not inside a word, nor between spaces."""
    if marker not in text:
        return 0
    sign = re.escape(marker)
    idle = re.findall(rf"(?<=[A-Za-z0-9]){sign}(?=[A-Za-z0-9])|(?<= ){sign}(?= )", text)
    return text.count(marker) - len(idle)


def disguised(text: str, markers: str) -> str:
    """Swap markers for lookalikes: the last resort, where a platform offers no escape."""
    return text.translate({ord(marker): _LOOKALIKES[marker] for marker in markers})
