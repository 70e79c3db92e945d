"""Choosing the few sentences, rows and steps of the best chunks that are worth quoting."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from rag.parsing.plain import plain_text

from rag.library import Hit
from rag.pages import Block
from rag.search.pieces import Piece, join, size, split_block

BUDGET = 700
STEPS_BUDGET = 1500  # half a procedure or half a command is worse than a long answer
LONGEST_CODE = 2500
MOST_QUOTES = 3
NUMBERED = re.compile(r"\d+[.)] ")


@dataclass(frozen=True)
class Quote:
    hit: Hit
    blocks: tuple[Block, ...]  # each is in the page as it stands, but for a header or a bullet

    @property
    def markdown(self) -> str:
        return "\n\n".join(block.markdown for block in self.blocks)


@dataclass(eq=False)
class Unit:
    """A piece of a chunk, and the chance that it holds the answer."""

    hit: int
    block: int
    piece: Piece
    text: str
    size: int
    worth: float = 0.0
    needs: list["Unit"] = field(default_factory=list)  # it makes no sense without these


def split_hit(number: int, hit: Hit) -> list[Unit]:
    units: list[Unit] = []
    for position, block in enumerate(hit.chunk.blocks):
        for piece in split_block(block):
            markdown = join(block, [piece]).markdown
            text = plain_text(markdown)
            units.append(Unit(number, position, piece, text, size(text) + 1))
    return units


def choose(hits: Sequence[Hit], units: Sequence[Unit]) -> list[Quote]:
    chosen = []
    room = BUDGET
    for unit in sorted(units, key=lambda unit: -unit.worth):
        if unit.size <= room or not chosen:
            chosen.append(unit)
            room -= unit.size
    quotes = []
    for number in list(dict.fromkeys(unit.hit for unit in chosen))[:2]:
        own = [unit for unit in units if unit.hit == number and unit in chosen]
        blocks = [
            join(hits[number].chunk.blocks[position], [unit.piece])
            for position, group in groupby(own, lambda unit: unit.block)
            for unit in group
        ]
        quotes.append(Quote(hits[number], tuple(blocks)))
    return quotes
