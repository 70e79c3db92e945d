"""Divide a document into messages that fit, losing nothing."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby

from adapters.markup.document import BLANK, Code, Document, Line, Span
from adapters.markup.parsing import parse

Fits = Callable[[Line | Code], bool]

_MOST = 4096  # characters in a message of any platform; it bounds each search
# Where to cut a line, best first.
_PAUSES = (re.compile(r"[.!?] (?!\[\d)|\d\] |[。！？](?!\[\d)"), re.compile(r"[\s，、；]"))


def split(markdown: str, share: Callable[[Line | Code], float]) -> list[Document]:
    """Return at least one part. A paragraph, list or code block is cut only if it has to be.

    `share` tells how much of a message an item takes up, with its line break: 1 is all of it.
    """

    def fits(item: Line | Code) -> bool:
        return len(item.text) <= _MOST and share(item) <= 1

    items = [piece for item in parse(markdown) for piece in _cut(item, fits)]
    parts: list[list[Line | Code]] = [[]]
    used = 0.0
    for _, run in groupby(items, lambda item: item == BLANK):
        block = [(item, share(item)) for item in run]
        whole = sum(size for _, size in block)
        for position, (item, size) in enumerate(block):
            if used + (whole if position == 0 and whole <= 1 else size) > 1:
                parts.append([])
                used = 0
            if parts[-1] or item.text.strip():
                parts[-1].append(item)
                used += size
    filled: list[Document] = [part[:-1] if part[-1] == BLANK else part for part in parts if part]
    return filled or [[Line((Span("…"),))]]  # no platform takes an empty message


def utf16_length(text: str) -> int:
    """The strictest way in which platforms count characters."""
    return len(text.encode("utf-16-le")) // 2


def _cut(item: Line | Code, fits: Fits) -> Iterator[Line | Code]:
    if fits(item):
        yield item
        return
    if isinstance(item, Line):
        spans = (piece for span in item.spans for piece in _shortened_link(span, item, fits))
        item = replace(item, spans=tuple(spans))
    while item.text and not fits(item):
        head, item = _halves(item, _place_to_cut(_halves(item, _MOST)[0], fits))
        yield head
    yield item


def _shortened_link(span: Span, line: Line, fits: Fits) -> list[Span]:
    """Spell out a link that no message could hold, so that it can be cut like other text."""
    if not span.url or fits(replace(line, spans=(span,))):
        return [span]
    address = Span(span.url, url=span.url)
    if not fits(replace(line, spans=(address,))):
        address = Span(span.url, code=True)
    return [address] if span.is_bare_link else [Span(span.text + " ", span.style), address]


def _place_to_cut(item: Line | Code, fits: Fits) -> int:
    def head_fits(place: int) -> bool:
        return fits(_halves(item, place)[0])

    every_place = range(1, len(item.text) + 1)
    longest = max(1, bisect_left(every_place, True, key=lambda place: not head_fits(place)))
    if isinstance(item, Code):
        places = [item.text.rfind("\n", 0, longest) + 1]
    else:
        found = (list(pause.finditer(item.text, longest // 2, longest)) for pause in _PAUSES)
        places = [matches[-1].end() for matches in found if matches]
    return next((place for place in places if place and head_fits(place)), longest)


def _halves(item: Line | Code, place: int) -> tuple[Line | Code, Line | Code]:
    if isinstance(item, Code):
        head, tail = item.text[:place].removesuffix("\n"), item.text[place:]
        return replace(item, text=head), replace(item, text=tail)
    before: list[Span] = []
    after: list[Span] = []
    for span in item.spans:
        if place >= len(span.text) or (span.url and not before):
            before.append(span)
        elif place <= 0 or span.url or (span.code and before):
            after.append(span)
        else:
            before.append(replace(span, text=span.text[:place]))
            after.append(replace(span, text=span.text[place:]))
        place -= len(span.text)
    return replace(item, spans=tuple(before)), Line(tuple(after), quoted=item.quoted)
