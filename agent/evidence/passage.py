"""A numbered passage as the model reads it, and the units in which review quotes it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from agent.answer import Source
from agent.review.wording import Wording
from rag.pages.page import Block
from rag.pages.pieces import ITEM, Piece, join, split_block
from rag.pages.plain import plain_text

TOOL = "tool:"
"""Starts the `source` of a passage that a tool gave, which is no page of the wiki."""


@dataclass(frozen=True, eq=False)
class Unit:
    """A sentence, a list item, a table row or a block of code."""

    passage: "Passage"
    position: int
    block: int
    piece: Piece
    wording: Wording  # a row with its column names, an item with what introduces it


@dataclass(frozen=True, eq=False)
class Passage:
    source: Source
    blocks: tuple[Block, ...]
    # Set for a result that the bot worked out: the words in which a sentence may report it.
    vocabulary: str = ""

    @property
    def place(self) -> tuple[str, str, str]:
        """The same for all chunks of one section, which an answer cites as one source."""
        return self.source.source, self.source.path, self.source.section

    @property
    def is_from_wiki(self) -> bool:
        return not self.source.source.startswith(TOOL)

    @property
    def heading(self) -> str:
        return " > ".join(filter(None, [self.source.title, self.source.section]))

    @cached_property
    def markdown(self) -> str:
        return "\n\n".join(block.markdown for block in self.blocks)

    @cached_property
    def text(self) -> str:
        return "\n".join(plain_text(block.markdown) for block in self.blocks)

    @cached_property
    def heading_wording(self) -> Wording:
        return Wording(self.heading.replace(" > ", ". "))

    @cached_property
    def units(self) -> list[Unit]:
        units: list[Unit] = []
        lead_in = ""
        for number, block in enumerate(self.blocks):
            text = ""
            for piece, text in _read(block):
                whole = text if block.kind == "paragraph" else f"{lead_in} {text}".strip()
                units.append(Unit(self, len(units), number, piece, Wording(whole)))
            if block.kind == "paragraph":
                lead_in = text[:-1] if text.endswith((":", "：")) else ""
        return units

    def quote(self, units: Iterable[Unit]) -> str:
        """These units as Markdown from the page."""
        parts = []
        ordered = sorted(set(units), key=lambda unit: unit.position)
        for number, group in groupby(ordered, key=lambda unit: unit.block):
            block = self.blocks[number]
            runs = _runs([unit.piece for unit in group], together=block.kind == "table")
            gap = " … " if block.kind == "paragraph" else "\n"
            parts.append(gap.join(join(block, run).markdown for run in runs))
        return "\n\n".join(parts)


def _read(block: Block) -> Iterator[tuple[Piece, str]]:
    parents: dict[int, str] = {}
    for piece in split_block(block):
        markdown = join(block, [piece]).markdown
        text = plain_text(markdown)
        if block.kind == "table" and "\n" in text:
            header, row = (line.split(" | ") for line in text.split("\n", 1))
            cells = zip(header, row, strict=True) if len(header) == len(row) else [("", text)]
            text = "; ".join(_cell(name, cell) for name, cell in cells if cell)
        elif block.kind == "list" and (marker := ITEM.match(block.markdown, piece.line)):
            depth = len(marker[1])
            parents = {level: parent for level, parent in parents.items() if level < depth}
            own = re.sub("[:：]$", "", text)
            text = " ".join([*parents.values(), text])
            parents[depth] = own
        yield piece, text


def _cell(column: str, cell: str) -> str:
    denial = {"no": "not ", "✗": "not ", "❌": "not ", "否": "不"}.get(cell.lower())
    return denial + column.lower() if denial else f"{column} {cell}".strip()


def _runs(pieces: Sequence[Piece], *, together: bool) -> list[list[Piece]]:
    runs = [[pieces[0]]]
    for piece in pieces[1:]:
        if together or piece.start == runs[-1][-1].end:
            runs[-1].append(piece)
        else:
            runs.append([piece])
    return runs
