"""How a section's author grouped its text: lines, and the groups that belong together."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise

from rag.pages.page import Block
from rag.pages.pieces import ITEM, Piece, is_label, split_block
from rag.text.sentences import reading_length
from rag.text.wordlists import by_language
from rag.text.words import words

_CALLOUTS = frozenset().union(*by_language("callouts").values())
_LONGEST_PARAGRAPH = 1200  # a longer one is taken sentence by sentence
_STEP = re.compile(r"(\d+)[.)] ")


@dataclass(frozen=True)
class Line:
    """The least that is quoted: a paragraph, a list item, a table row or a block of code."""

    block: int
    piece: Piece
    kind: str
    markdown: str

    @property
    def indent(self) -> int:
        marker = ITEM.match(self.markdown) if self.kind == "list" else None
        return len(marker[1]) if marker else 0


class Layout:
    """Lines are known by their position in `lines`."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = blocks
        self.lines = [
            Line(number, piece, block.kind, block.markdown[piece.start : piece.end])
            for number, block in enumerate(blocks)
            for piece in _line_pieces(block)
        ]
        numbers = [line.block for line in self.lines]
        self._block_starts = [bisect_right(numbers, n - 1) for n in range(len(blocks) + 1)]
        self._group_starts = [self._block_starts[n] for n in _group_starts(blocks)]
        self._sizes = [reading_length(line.markdown) for line in self.lines]

    def find(self, blocks: Sequence[Block]) -> list[int] | None:
        """The line of each piece of a chunk's blocks, or None if the chunk is not from here."""
        wanted = [_bare(block, piece) for block in blocks for piece in split_block(block)]
        own = [_bare(self.blocks[line.block], line.piece) for line in self.lines]
        if not own or (start := "".join(own).find("".join(wanted))) < 0:
            return None
        ends = list(accumulate(map(len, own)))
        offsets = list(accumulate(map(len, wanted), initial=start))[:-1]
        return [min(bisect_right(ends, offset), len(own) - 1) for offset in offsets]

    def size(self, lines: Iterable[int]) -> int:
        return sum(self._sizes[line] for line in lines)

    def block(self, line: int) -> range:
        number = self.lines[line].block
        return range(self._block_starts[number], self._block_starts[number + 1])

    def group(self, line: int) -> range:
        """A paragraph; a list, table or command with its lead-in; a whole procedure; or a
        question with the first part of its answer."""
        starts = [*self._group_starts, len(self.lines)]
        position = bisect_right(starts, line)
        return range(starts[position - 1], starts[position])

    def item(self, line: int) -> range:
        """A list item with the items nested under it. Any other line stands alone."""
        end, indent = line + 1, self.lines[line].indent
        while end < self.block(line).stop and self.lines[end].indent > indent:
            end += 1
        return range(line, end)

    def introduction(self, line: int) -> list[int]:
        """What a line means nothing without: its parent items, its group's lead-in, and the
        bold label or question that it stands under."""
        found, indent = [], self.lines[line].indent
        for earlier in reversed(range(self.block(line).start, line)):
            if indent and self.lines[earlier].indent < indent:
                found.append(earlier)
                indent = self.lines[earlier].indent
        if self.lines[line].kind != "paragraph":
            first = self.group(line).start
            while self.lines[first].kind == "paragraph":
                found += self.block(first)[-1:]
                first = self.block(first).stop
            before = self.block(line).start - 1
            if before in self.group(line) and self.lines[before].kind == "paragraph":
                found.append(before)
        for number in reversed(range(self.lines[line].block + 1)):
            # A callout's title covers only its own text.
            is_own = self._block_starts[number] in self.group(line)
            if is_label(self.blocks[number]) and (is_own or not _is_callout(self.blocks[number])):
                return [*found, self._block_starts[number]]
        return found

    def is_procedure(self, group: range) -> bool:
        """Whether it tells someone what to do: numbered steps, or a command."""
        lines = self.lines[group.start : group.stop]
        return any(line.kind == "code" or _STEP.match(line.markdown) for line in lines)

    def is_paragraph(self, line: int) -> bool:
        """Whether there is such a line, and it is a paragraph that introduces nothing."""
        return 0 <= line < len(self.lines) and self.lines[self.group(line)[-1]].kind == "paragraph"


def _line_pieces(block: Block) -> list[Piece]:
    pieces = split_block(block)
    if block.kind == "table":
        return pieces
    lines = []
    for start, group in groupby(pieces, key=lambda piece: piece.line):
        sentences = list(group)
        whole = Piece(start, sentences[-1].end, start)
        fits = reading_length(block.markdown[whole.start : whole.end]) <= _LONGEST_PARAGRAPH
        lines += [whole] if fits else sentences
    return lines


def _group_starts(blocks: Sequence[Block]) -> list[int]:
    starts, last_step = [0], None
    for number, (before, block) in enumerate(pairwise(blocks), 1):
        if before.kind == "list" and _STEP.match(before.markdown):
            last_step = number - 1
        step = _STEP.match(block.markdown) if block.kind == "list" else None
        if step and int(step[1]) > 1 and last_step is not None:
            starts = [start for start in starts if start <= last_step]  # the numbering goes on
        elif block.kind == "paragraph" and not _introduces(before):
            following = [each.kind for each in blocks[number + 1 : number + 2]]
            next_command = before.kind == "code" and following == ["code"]
            if is_label(block) or not next_command:
                starts.append(number)
    return starts


def _introduces(block: Block) -> bool:
    ends_open = block.markdown.rstrip("*_").endswith((":", "："))
    return block.kind == "paragraph" and (ends_open or is_label(block))


def _is_callout(label: Block) -> bool:
    return "".join(words(label.markdown)) in _CALLOUTS


def _bare(block: Block, piece: Piece) -> str:
    """Without the white space and list markers that chunking may change."""
    text = block.markdown[piece.start : piece.end]
    marker = ITEM.match(text) if block.kind == "list" and piece.start == piece.line else None
    return "".join(text[marker.end() if marker else 0 :].split())
