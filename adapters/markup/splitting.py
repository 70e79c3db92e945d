"""Divide a document into messages that fit, losing nothing."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace

from adapters.markup.document import BLANK, Code, Document, Line, Span
from adapters.markup.parsing import parse

Fits = Callable[[Document], bool]

_MOST = 4096  # characters or lines in a message of any platform; it bounds each search
# Where to cut a line, best first.
_PAUSES = (re.compile(r"[.!?] (?!\[\d)|\d\] |[。！？](?!\[\d)"), re.compile(r"[\s，、；]"))


def split(markdown: str, fits: Fits) -> list[Document]:
    """Return at least one part. A paragraph, list or code block is cut only if it has to be."""
    rest = [piece for item in parse(markdown) for piece in _cut(item, fits)]
    parts: list[Document] = []
    while rest := _without_leading_blanks(rest):
        count = _count_for_next_part(rest, fits)
        parts.append(_without_leading_blanks(rest[:count][::-1])[::-1])
        rest = rest[count:]
    return parts or [[Line((Span("…"),))]]  # no platform takes an empty message


def utf16_length(text: str) -> int:
    """The strictest way in which platforms count characters."""
    return len(text.encode("utf-16-le")) // 2


def _without_leading_blanks(items: list[Line | Code]) -> list[Line | Code]:
    for position, item in enumerate(items):
        if item.text.strip():
            return items[position:]
    return []


def _longest(most: int, fits: Callable[[int], bool]) -> int:
    counts = range(1, min(most, _MOST) + 1)
    return max(1, bisect_left(counts, True, key=lambda count: not fits(count)))


def _count_for_next_part(items: list[Line | Code], fits: Fits) -> int:
    if len(items) <= _MOST and fits(items):
        return len(items)
    count = _longest(len(items), lambda count: fits(items[:count]))
    blanks = [position for position, item in enumerate(items) if item == BLANK]
    start = max((position for position in blanks if position <= count), default=0)
    end = min((position for position in blanks if position > count), default=len(items))
    return start if start and fits(items[start + 1 : end]) else count


def _cut(item: Line | Code, fits: Fits) -> Iterator[Line | Code]:
    if isinstance(item, Line) and not fits([item]):
        spans = (piece for span in item.spans for piece in _shortened_link(span, item, fits))
        item = replace(item, spans=tuple(spans))
    while len(item.text) > _MOST or (item.text and not fits([item])):
        head, item = _halves(item, _place_to_cut(item, fits))
        yield head
    yield item


def _shortened_link(span: Span, line: Line, fits: Fits) -> list[Span]:
    """Spell out a link that no message could hold, so that it can be cut like other text."""
    if not span.url or fits([replace(line, spans=(span,))]):
        return [span]
    address = Span(span.url, url=span.url)
    if not fits([replace(line, spans=(address,))]):
        address = Span(span.url, code=True)
    return [address] if span.is_bare_link else [Span(span.text + " ", span.style), address]


def _place_to_cut(item: Line | Code, fits: Fits) -> int:
    def head_fits(place: int) -> bool:
        return fits([_halves(item, place)[0]])

    longest = _longest(len(item.text), head_fits)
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
