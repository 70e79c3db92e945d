"""Cutting a block into the smallest parts that can be shown alone, and joining some of them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from rag.pages.page import Block

LONGEST_SENTENCE = 500
ITEM = re.compile(r"( *)(?:[-*+]|\d+[.)]) +")
LINK_TARGET = re.compile(r"\]\((?:[^()\s]|\([^()\s]*\))*\)")
WIDE = re.compile("[\u2e80-\ud7af\uff00-\uffef]")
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


@dataclass(frozen=True)
class Piece:
    """A sentence, a table row or a whole block of code, as a range of its block's Markdown."""

    start: int
    end: int
    line: int  # where its list item or row starts; equal to `start` for the first piece there


def size(markdown: str) -> int:
    """About how much there is to read. A Chinese character counts twice and a link's target
    not at all."""
    text = LINK_TARGET.sub("", markdown)
    return len(text) if text.isascii() else len(text) + len(WIDE.findall(text))


def split_block(block: Block) -> list[Piece]:
    """The pieces cover the block, except for a table's header, which `join` always adds."""
    text = block.markdown
    if block.kind == "code":
        return [Piece(0, len(text), 0)]
    if block.kind == "paragraph":
        return [Piece(start, end, 0) for start, end in sentence_ranges(text)]
    lines = list(re.finditer(r".+\n*", text))
    if block.kind == "table":
        rows = [Piece(line.start(), line.end(), line.start()) for line in lines[2:]]
        return rows or [Piece(len(text), len(text), len(text))]
    return [
        Piece(line.start() + start, line.start() + end, line.start())
        for line in lines
        for start, end in sentence_ranges(line[0])
    ]


def join(block: Block, pieces: Sequence[Piece]) -> Block:
    """Valid Markdown for some of a block's pieces, given in order. Those of a paragraph must
    be adjacent."""
    text = block.markdown
    if block.kind == "table":
        header = "\n".join(text.split("\n", 2)[:2])
        rows = "".join(text[piece.start : piece.end] for piece in pieces)
        return Block(kind="table", markdown=f"{header}\n{rows}".rstrip())
    if block.kind != "list":
        return Block(kind=block.kind, markdown=text[pieces[0].start : pieces[-1].end].strip())
    body, reached = "", -1
    for piece in pieces:
        if piece.start != reached:
            marker = ITEM.match(text, piece.line) if piece.start != piece.line else None
            body = f"{body.rstrip()}\n{marker[0] if marker else ''}"
        body += text[piece.start : piece.end]
        reached = piece.end
    return Block(kind="list", markdown=_outdent(body.removeprefix("\n").rstrip()))


def sentence_ranges(text: str) -> list[tuple[int, int]]:
    """Ranges that cover the text. A sentence that runs on is cut at a comma or a space."""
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
        for part in _shorten(text, start, end, unbreakable)
    ]


def _shorten(text: str, start: int, end: int, unbreakable: bytearray) -> Iterator[tuple[int, int]]:
    while size(text[start : min(end, start + 8 * LONGEST_SENTENCE)]) > LONGEST_SENTENCE:
        is_wide = len(WIDE.findall(text, start, start + 100)) > 30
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


def _outdent(markdown: str) -> str:
    """An item without its parent must not stay indented, or it would be read as code."""
    lines = []
    least = len(markdown)
    for line in markdown.split("\n"):
        least = min(least, len(line) - len(line.lstrip(" ")))
        lines.append(line[least:])
    return "\n".join(lines)
