"""A quote: whole lines of one section, with a mark wherever something is left out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from agent.evidence.passage import Unit
from agent.quoting.excerpt import choose_lines
from agent.quoting.layout import Layout
from rag.library import Hit, View
from rag.pages.page import Block
from rag.pages.pieces import join

GAP = Block(kind="paragraph", markdown="…")
LONGEST_CODE = 1500  # characters; a longer listing is cut at a line


@dataclass(frozen=True)
class Quote:
    hit: Hit
    layout: Layout
    lines: tuple[int, ...]
    likeliest: tuple[str, ...]  # the Markdown of the sentences or rows to show in bold

    @cached_property
    def blocks(self) -> list[Block]:
        """With GAP between lines that are not adjacent in the page."""
        layout, blocks = self.layout, []
        previous = layout.group(self.lines[0]).start - 1
        for number, group in groupby(self.lines, key=lambda line: layout.lines[line].block):
            block, lines = layout.blocks[number], list(group)
            is_table = block.kind == "table"  # its rows stay together, under one header
            for run in [lines] if is_table else _runs(lines):
                if (layout.block(run[0]).start if is_table else run[0]) > previous + 1:
                    blocks.append(GAP)
                blocks.append(_clipped(join(block, [layout.lines[line].piece for line in run])))
                previous = layout.block(run[0])[-1] if is_table else run[-1]
        return blocks

    @property
    def markdown(self) -> str:
        return "\n\n".join(block.markdown for block in self.blocks)

    @property
    def omitted(self) -> int:
        """How many items, rows or lines of the quoted groups are not shown."""
        layout = self.layout
        grouped = {each for line in self.lines for each in layout.group(line)}
        code = (layout.blocks[layout.lines[line].block] for line in self.lines)
        clipped = sum(_line_count(each) - _line_count(_clipped(each)) for each in code)
        return len(grouped.difference(self.lines)) + clipped

    def merged(self, other: "Quote") -> "Quote | None":
        """One quote for both, if they are from the same section."""
        if (self.hit.source, self.hit.info) != (other.hit.source, other.hit.info):
            return None
        if (self.hit.chunk.headings, self.layout.blocks) != (
            other.hit.chunk.headings,
            other.layout.blocks,
        ):
            return None
        lines = tuple(sorted({*self.lines, *other.lines}))
        return replace(self, lines=lines, likeliest=self.likeliest + other.likeliest)


def quote_around(hit: Hit, likeliest: Unit, asked: set[str], view: View, room: int) -> Quote:
    """`likeliest` is a unit of the hit's chunk, and `asked` holds the question's terms."""
    layout, chunk = _locate(hit, view)
    lines = choose_lines(layout, chunk, chunk[likeliest.position], asked, room)
    return Quote(hit, layout, tuple(lines), (likeliest.markdown,))


def _locate(hit: Hit, view: View) -> tuple[Layout, list[int]]:
    """The chunk's section, and the line of each of the chunk's units. A chunk whose section is
    not found, as when its version has been pruned meanwhile, stands for a section itself."""
    page, chunk = view.page(hit.source, hit.info.path), hit.chunk
    sections = [s.blocks for s in page.sections if s.headings == chunk.headings] if page else []
    layouts = map(Layout, [*sections, chunk.blocks])
    return next((layout, lines) for layout in layouts if (lines := layout.find(chunk.blocks)))


def _runs(lines: Sequence[int]) -> list[list[int]]:
    by_offset = groupby(enumerate(lines), key=lambda each: each[1] - each[0])
    return [[line for _, line in run] for _, run in by_offset]


def _clipped(block: Block) -> Block:
    if block.kind != "code" or len(block.markdown) <= LONGEST_CODE:
        return block
    start = block.markdown[:LONGEST_CODE]
    kept = start.rpartition("\n")[0] if start.count("\n") > 1 else start
    fence = block.markdown.rpartition("\n")[2]
    return Block(kind="code", markdown=f"{kept}\n…\n{fence}")


def _line_count(block: Block) -> int:
    return block.markdown.count("\n") - block.markdown.count("\n…\n")
