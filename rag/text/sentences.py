"""Splitting plain text or inline Markdown into sentences."""

import re
from collections.abc import Iterator
from itertools import pairwise

from rag.text.scripts import WIDE_CHARACTER

LONGEST_SENTENCE = 500
LINK_TARGET = re.compile(r"\]\((?:[^()\s]|\([^()\s]*\))*\)")
# No cut may fall inside an escape, code, a link or emphasis.
UNBREAKABLE = re.compile(
    r"\\.|(`+).{1,400}?\1|\[(?:\\.|[^\[\]\\]){0,400}" + LINK_TARGET.pattern + r"|<[^<>\s]+>"
    r"|(\*{1,3}|~~|(?<!\w)_{1,2})(?=\S).{0,400}?[^\s\\]\2"
)
SENTENCE_END = re.compile(r"""[.!?][*_"'”’)]*\s+(?![a-z,;])|[。！？；][*_”’）」]*\s*|\n\s*""")
ABBREVIATION = re.compile(
    r"(?:\b(?:[A-Za-z]|Mrs?|Ms|Dr|Prof|St|Jr|Sr|No|vs|Inc|Ltd|Co|Fig|approx)|^\W*\d+\\?)\.\s+$"
)
CLAUSE_END = re.compile(r"[,;:] +|[，、：]")


def reading_length(markdown: str) -> int:
    """The length in characters, counting a wide character twice and leaving out link targets."""
    text = LINK_TARGET.sub("", markdown)
    return len(text) if text.isascii() else len(text) + len(WIDE_CHARACTER.findall(text))


def sentence_ranges(text: str) -> list[tuple[int, int]]:
    """Ranges that cover the text. A very long sentence is cut at a comma or a space."""
    unbreakable = bytearray(len(text) + 1)
    for match in UNBREAKABLE.finditer(text):
        unbreakable[match.start() + 1 : match.end()] = b"\1" * (len(match[0]) - 1)
    cuts = [0]
    for match in SENTENCE_END.finditer(text):
        end = match.end()
        is_abbreviation = ABBREVIATION.search(text[max(cuts[-1], end - 12) : end])
        if end < len(text) and not unbreakable[end] and not is_abbreviation:
            cuts.append(end)
    return [
        part
        for start, end in pairwise([*cuts, len(text)])
        for part in _split_long(text, start, end, unbreakable)
    ]


def _split_long(
    text: str, start: int, end: int, unbreakable: bytearray
) -> Iterator[tuple[int, int]]:
    while reading_length(text[start : min(end, start + 8 * LONGEST_SENTENCE)]) > LONGEST_SENTENCE:
        is_wide = len(WIDE_CHARACTER.findall(text, start, start + 100)) > 30
        limit = min(start + LONGEST_SENTENCE // (2 if is_wide else 1), end - 40)
        places = (
            match.end()
            for pattern in (CLAUSE_END, re.compile(r"\s+"), re.compile("."))
            for match in reversed(list(pattern.finditer(text, (start + limit) // 2, limit)))
        )
        cut = next((place for place in places if not unbreakable[place]), None)
        cut = cut or unbreakable.find(0, limit)
        if not start < cut < end:
            break
        yield start, cut
        start = cut
    yield start, end
