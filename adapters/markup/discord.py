"""Discord's Markdown. Pings are switched off when a message is sent, not here."""

import re

from adapters.markup.document import Code, Document, Line, Span
from adapters.markup.writing import (
    ZERO_WIDTH_SPACE,
    break_fences,
    count_active_markers,
    with_lookalikes,
    wrap,
)

_MARKERS = {"": "", "bold": "**", "italic": "*", "strike": "~~"}
_SPECIAL = re.compile(
    r"""[\\*~`|]
      | (?<![A-Za-z0-9])_ | _(?![A-Za-z0-9])   # snake_case is safe as it is
      | <(?!\s)                                # mentions, timestamps and emoji
      | (?<=\])\(                              # a masked link""",
    re.VERBOSE,
)
_BLOCK_MARKER = re.compile(r"^(\s*)([>#-])")


def write(document: Document) -> str:
    return "\n".join(
        f"```{item.language}\n{break_fences(item.text)}\n```"
        if isinstance(item, Code)
        else _line(item)
        for item in document
    )


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def _line(line: Line) -> str:
    text = ""
    for span in line.spans:
        written = _span(span)
        if text and written and text[-1] + written[0] in ("**", "~~", "``", "]("):
            text += ZERO_WIDTH_SPACE
        text += written
    return ("> " if line.quoted else "") + line.prefix + _BLOCK_MARKER.sub(r"\1\\\2", text)


def _span(span: Span) -> str:
    if span.url:
        text = _link(span)
    elif span.code and "`" in span.text:
        text = "`` " + re.sub("`(?=`)", "`" + ZERO_WIDTH_SPACE, span.text) + " ``"
    elif span.code:
        text = wrap("`", span.text)
    else:
        text = escape(span.text)
    return wrap(_MARKERS[span.style], text)


def _link(span: Span) -> str:
    # Angle brackets stop the preview.
    if span.is_bare_link:
        return f"<{span.readable_url}>"
    if "://" in span.text or "<" in span.text or "@" in span.text:
        return f"{escape(span.text)} (<{span.url}>)"  # such a label cannot be masked
    # Backslash escapes do not work in a label.
    paired = "".join(marker for marker in "*_~|" if count_active_markers(marker, span.text) > 1)
    label = with_lookalikes(span.text, paired + "`").translate(str.maketrans("[]\\", "()∖"))
    return f"[{label}](<{span.url}>)"
