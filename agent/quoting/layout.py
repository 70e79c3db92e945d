"""How a section's author grouped its text: lines, and the groups that belong together."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby, islice, pairwise

from rag.pages.page import Block
from rag.pages.pieces import ITEM, Piece, is_label, split_block
from rag.text.sentences import reading_length
from rag.text.wordlists import by_language
from rag.text.words import words

_CALLOUTS = frozenset().union(*by_language("callouts").values())
_LONGEST_PARAGRAPH = 1200  # a longer one is taken sentence by sentence
_MOST_LEAD_INS = 8  # paragraphs in a row that each introduce the next
_VISIBLE = re.compile(r"\S")
_STEP = re.compile(r"(\d+)[.)] ")


@dataclass(frozen=True)
class Line:
    """The least that is quoted: a paragraph, a list item, a table row or a block of code."""

    block: int
    piece: Piece
    kind: str
    markdown: str
    indent: int  # of its list item, or 0

    @property
    def continues_item(self) -> bool:
        """Whether it is a later sentence of a very long list item."""
        return self.kind == "list" and self.piece.start != self.piece.line

    @property
    def depth(self) -> int:
        """A later sentence counts as nested under the start of its item."""
        return self.indent + self.continues_item


@dataclass(frozen=True)
class Place:
    """Where a piece of a chunk is in its section."""

    line: int
    end: int  # in the Markdown of that line's block, after the piece's last visible character


class Layout:
    """Lines are known by their position in `lines`."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = blocks
        self.lines = [
            Line(
                number,
                piece,
                block.kind,
                block.markdown[piece.start : piece.end],
                _indent(block, piece),
            )
            for number, block in enumerate(blocks)
            for piece in _line_pieces(block)
        ]
        numbers = [line.block for line in self.lines]
        self._block_starts = [bisect_right(numbers, n - 1) for n in range(len(blocks) + 1)]
        self._group_starts = [self._block_starts[n] for n in [*_group_starts(blocks), len(blocks)]]
        self._sizes = [reading_length(line.markdown) for line in self.lines]
        self._non_paragraphs = [n for n, block in enumerate(blocks) if block.kind != "paragraph"]

    def find(self, blocks: Sequence[Block]) -> list[Place] | None:
        """The place of each piece of a chunk's blocks, or None if the chunk is not from here."""
        wanted = [_bare(block, piece) for block in blocks for piece in split_block(block)]
        own = [_bare(self.blocks[line.block], line.piece) for line in self.lines]
        if not own or (offset := "".join(own).find("".join(wanted))) < 0:
            return None
        starts = list(accumulate(map(len, own[:-1]), initial=0))
        places = []
        for text in wanted:
            number = bisect_right(starts, offset) - 1
            block, piece = self.blocks[self.lines[number].block], self.lines[number].piece
            offset += len(text)
            visible = _VISIBLE.finditer(block.markdown, _text_start(block, piece))
            ends = (match.end() for match in islice(visible, offset - starts[number]))
            places.append(Place(number, max(ends, default=piece.end)))
        return places

    def quoted_in(self, snippet: str) -> set[int]:
        """The lines that an earlier quote showed."""
        unmatched = Counter(text.strip() for text in snippet.splitlines())
        found = set()
        for number, line in enumerate(self.lines):
            texts = Counter(text.strip() for text in line.markdown.strip().splitlines())
            if texts <= unmatched:
                unmatched -= texts  # a repeated item counts only as often as it was quoted
                found.add(number)
            elif line.kind == "paragraph" and line.markdown.strip() in snippet:
                found.add(number)  # a sentence of a long paragraph
        return found

    def size(self, lines: Iterable[int]) -> int:
        return sum(self._sizes[line] for line in lines)

    def block(self, line: int) -> range:
        number = self.lines[line].block
        return range(self._block_starts[number], self._block_starts[number + 1])

    def group(self, line: int) -> range:
        """A paragraph; a list, table or command with its lead-in; a whole procedure; or a
        question with the first part of its answer."""
        position = bisect_right(self._group_starts, line)
        return range(self._group_starts[position - 1], self._group_starts[position])

    def item(self, line: int) -> range:
        """A list item with the items nested under it. Any other line stands alone."""
        end, depth = line + 1, self.lines[line].depth
        while end < self.block(line).stop and self.lines[end].depth > depth:
            end += 1
        return range(line, end)

    def introduction(self, line: int) -> list[int]:
        """What a line means nothing without: its parent items, its group's lead-in, the step
        that a command belongs to, and the bold label or question that it stands under."""
        found, group, kind = list(self._parents[line]), self.group(line), self.lines[line].kind
        if kind != "paragraph":
            first = self.lines[group.start].block
            body = self._non_paragraphs[bisect_right(self._non_paragraphs, first - 1)]
            found += [self._block_starts[n + 1] - 1 for n in range(first, body)[-_MOST_LEAD_INS:]]
            before = self.block(line).start - 1
            is_step = before in group and self.lines[before].kind == "list" and kind != "list"
            if is_step or (before in group and self.lines[before].kind == "paragraph"):
                found += [before, *self._parents[before]]
        return [*found, *self._labels[self.lines[line].block]]

    @cached_property
    def _parents(self) -> list[list[int]]:
        """For each line, the list items that it is nested in."""
        parents: list[list[int]] = []
        for number, line in enumerate(self.lines):
            earlier = [*parents[-1], number - 1] if number - 1 in self.block(number) else []
            parents.append([each for each in earlier if self.lines[each].depth < line.depth])
        return parents

    @cached_property
    def _labels(self) -> list[list[int]]:
        """For each block, the lines of the bold label, question and callout title above it."""
        labels = []
        heading: list[int] = []
        question: list[int] = []
        callout: list[int] = []
        for block, line in zip(self.blocks, self._block_starts, strict=False):
            # A callout's title covers only its own text.
            callout = [title for title in callout if title in self.group(line)]
            if is_label(block):
                if _is_callout(block):
                    callout = [line]
                elif block.markdown.rstrip("*_").endswith(("?", "？")):
                    question, callout = [line], []
                else:
                    heading, question, callout = [line], [], []
            labels.append([*heading, *question, *callout])
        return labels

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
            del starts[bisect_right(starts, last_step) :]  # the numbering goes on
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


def _indent(block: Block, piece: Piece) -> int:
    marker = ITEM.match(block.markdown, piece.line) if block.kind == "list" else None
    return len(marker[1]) if marker else 0


def _text_start(block: Block, piece: Piece) -> int:
    """Where a piece starts, after any list marker."""
    starts_item = block.kind == "list" and piece.start == piece.line
    marker = ITEM.match(block.markdown, piece.start, piece.end) if starts_item else None
    return marker.end() if marker else piece.start


def _bare(block: Block, piece: Piece) -> str:
    """Without the white space and list markers that chunking may change."""
    is_header_only = block.kind == "table" and piece.start == piece.end
    text = block.markdown[0 if is_header_only else _text_start(block, piece) : piece.end]
    return "".join(text.split())
