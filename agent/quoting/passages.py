"""A hit as a row of units that can be quoted, and what each needs beside it to make sense."""

import re
from dataclasses import dataclass, replace
from itertools import groupby, zip_longest

from rag.library import Hit
from rag.pages.page import Block
from rag.pages.pieces import ITEM, Piece, join, split_block
from rag.pages.plain import plain_text
from rag.text.scripts import WIDE_CHARACTER
from rag.text.sentences import reading_length

LONGEST_LABEL = 60
REFERS_BACK = re.compile(
    r"(?:This|That|These|Those|It|They|He|She|His|Her|Their|Its|Otherwise|However|But|Then|So"
    r"|Instead|If not|If so|In that case|For example|Also)\b|[(（]|这|该|此|其|但|否则|然后"
)


@dataclass(frozen=True)
class Unit:
    """A sentence, a table row or a block of code."""

    block: int
    piece: Piece
    text: str  # without markup; a row names its columns
    size: int  # characters in a message, where a Chinese one counts twice


class Passage:
    def __init__(self, hit: Hit) -> None:
        self.hit = hit
        self.blocks = hit.chunk.blocks
        self.units = [
            unit for number, block in enumerate(self.blocks) for unit in _units(number, block)
        ]
        # For the reader: the headings, then each unit at its offset.
        self.text = hit.chunk.heading_path(hit.info.title) + ":"
        self.offsets = []
        for unit in self.units:
            self.offsets.append(len(self.text))
            self.text += " " + unit.text

    def complete(self, first: int, last: int) -> list[int]:
        """A run of units, after whatever introduces it and before whatever it introduces."""
        while self.is_lead_in(last):
            last += 1
        shown = list(range(first, last + 1))
        if self._refers_back(first):
            shown.insert(0, first - 1)
        while (before := self._introduction(shown[0])) is not None:
            shown.insert(0, before)
        return shown

    def size(self, shown: list[int]) -> int:
        tables = {self.units[i].block for i in shown if self.kind(i) == "table"}
        headers = ("".join(self.blocks[n].markdown.split("\n", 2)[:2]) for n in tables)
        return sum(self.units[i].size for i in shown) + sum(map(reading_length, headers))

    def quote(self, shown: list[int]) -> list[Block]:
        by_block = groupby((self.units[i] for i in shown), lambda unit: unit.block)
        return [join(self.blocks[n], [unit.piece for unit in units]) for n, units in by_block]

    def kind(self, index: int) -> str:
        return self.blocks[self.units[index].block].kind

    def markdown(self, index: int) -> str:
        unit = self.units[index]
        return self.blocks[unit.block].markdown[unit.piece.start : unit.piece.end]

    def siblings(self, index: int) -> list[int]:
        """The units of the same block."""
        return [i for i, unit in enumerate(self.units) if unit.block == self.units[index].block]

    def is_lead_in(self, index: int) -> bool:
        if index + 1 == len(self.units):
            return False
        unit, following = self.units[index : index + 2]
        if unit.text.endswith((":", "：")):
            return self.kind(index) != "code"
        if unit.text.endswith("；"):  # the sentence goes on
            return (unit.block, unit.piece.line) == (following.block, following.piece.line)
        return unit.block != following.block and self._is_label(index)

    def _is_label(self, index: int) -> bool:
        """A line such as "**Eligibility**", which stands in for a heading."""
        unit = self.units[index]
        is_whole = self.kind(index) == "paragraph" and len(self.siblings(index)) == 1
        is_bold = self.blocks[unit.block].markdown.startswith("**")
        return is_whole and is_bold and unit.size < LONGEST_LABEL and unit.text[-1:] not in ".。!！"

    def _refers_back(self, index: int) -> bool:
        unit = self.units[index]
        return unit.piece.start != unit.piece.line and bool(REFERS_BACK.match(unit.text))

    def _introduction(self, index: int) -> int | None:
        """The start of a list item, the item above a nested one, or the line before a block."""
        unit, siblings = self.units[index], self.siblings(index)
        if self.kind(index) == "list":
            depth = self.depth(index)
            for earlier in range(index - 1, siblings[0] - 1, -1):
                piece = self.units[earlier].piece
                is_own_item = piece.line == unit.piece.line
                if piece.start == piece.line and (is_own_item or self.depth(earlier) < depth):
                    return earlier
        before = siblings[0] - 1
        if before < 0 or self.kind(before) in ("table", "code"):
            return None
        if self.kind(index) == "code":
            return before
        adjoins = self.kind(index) != "paragraph" or index == siblings[0]
        return before if adjoins and self.is_lead_in(before) else None

    def depth(self, index: int) -> int:
        unit = self.units[index]
        marker = ITEM.match(self.blocks[unit.block].markdown, unit.piece.line)
        return len(marker[1]) if marker else 0


def _units(number: int, block: Block) -> list[Unit]:
    units = []
    pieces = split_block(block)
    if block.kind == "table" and block.markdown.partition("\n")[0].count("|") > 3 * len(pieces) + 4:
        # A table much wider than long runs sideways, and one row of it says nothing.
        pieces = [replace(pieces[0], end=pieces[-1].end)]
    for piece in pieces:
        text = plain_text(join(block, [piece]).markdown)
        if block.kind == "table" and text.count("\n") == 1:
            header, row = (line.split(" | ") for line in text.split("\n", 1))
            cells = zip_longest(header, row, fillvalue="")
            text = ", ".join(f"{name}: {cell}".lstrip(": ") for name, cell in cells if cell) + "."
        markdown = block.markdown[piece.start : piece.end]
        units.append(
            Unit(number, piece, text, len(markdown) + len(WIDE_CHARACTER.findall(markdown)))
        )
    return units
