"""Splits a document into messages within a platform's size limit, without truncating."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby

from adapters.markup.document import BLANK, Code, Document, Line, Span
from adapters.markup.parsing import parse

Fits = Callable[[Line | Code], bool]

_MAX_CHARACTERS = 4096  # the largest limit of any platform; bounds the search for a cut
# Where to cut a line, best first.
_BREAK_PATTERNS = (re.compile(r"[.!?] (?!\[\d)|\d\] |[。！？](?!\[\d)"), re.compile(r"[\s，、；]"))


def split(markdown: str, share: Callable[[Line | Code], float]) -> list[Document]:
    """Return at least one part. A paragraph, list or code block is cut only if it has to be.

    `share` gives the fraction of a message that an item and its line break take up.
    """

    def fits(item: Line | Code) -> bool:
        return len(item.text) <= _MAX_CHARACTERS and share(item) <= 1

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
    return filled or [[Line((Span("…"),))]]  # no platform accepts an empty message


def utf16_length(text: str) -> int:
    """The strictest way in which platforms count characters."""
    return len(text.encode("utf-16-le")) // 2


def _cut(item: Line | Code, fits: Fits) -> Iterator[Line | Code]:
    if fits(item):
        yield item
        return
    if isinstance(item, Line):
        spans = (piece for span in item.spans for piece in _expand_oversized_link(span, item, fits))
        item = replace(item, spans=tuple(spans))
    while item.text and not fits(item):
        head, item = _split_at(item, _cut_position(_split_at(item, _MAX_CHARACTERS)[0], fits))
        yield head
    yield item


def _expand_oversized_link(span: Span, line: Line, fits: Fits) -> list[Span]:
    """Turn a link too long for one message into its label and URL, so that it can be cut."""
    if not span.url or fits(replace(line, spans=(span,))):
        return [span]
    address = Span(span.url, url=span.url)
    if not fits(replace(line, spans=(address,))):
        address = Span(span.url, code=True)
    return [address] if span.is_bare_link else [Span(span.text + " ", span.style), address]


def _cut_position(item: Line | Code, fits: Fits) -> int:
    def head_fits(offset: int) -> bool:
        return fits(_split_at(item, offset)[0])

    all_offsets = range(1, len(item.text) + 1)
    longest = max(1, bisect_left(all_offsets, True, key=lambda offset: not head_fits(offset)))
    if isinstance(item, Code):
        offsets = [item.text.rfind("\n", 0, longest) + 1]
    else:
        found = (
            list(pattern.finditer(item.text, longest // 2, longest)) for pattern in _BREAK_PATTERNS
        )
        offsets = [matches[-1].end() for matches in found if matches]
    return next((offset for offset in offsets if offset and head_fits(offset)), longest)


def _split_at(item: Line | Code, offset: int) -> tuple[Line | Code, Line | Code]:
    if isinstance(item, Code):
        head, tail = item.text[:offset].removesuffix("\n"), item.text[offset:]
        return replace(item, text=head), replace(item, text=tail)
    before: list[Span] = []
    after: list[Span] = []
    for span in item.spans:
        if offset >= len(span.text) or (span.url and not before):
            before.append(span)
        elif offset <= 0 or span.url or (span.code and before):
            after.append(span)
        else:
            before.append(replace(span, text=span.text[:offset]))
            after.append(replace(span, text=span.text[offset:]))
        offset -= len(span.text)
    return replace(item, spans=tuple(before)), Line(tuple(after), quoted=item.quoted)
